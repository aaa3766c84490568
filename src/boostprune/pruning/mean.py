"""The running average of a growing subset's outputs."""

import numpy as np

from boostprune.core.kernel import kernel
from boostprune.pruning.problem import Problem


class Mean:
    """Mean probabilities, shares of the vote or mean values, shaped (rows, columns).

    A row on which nobody votes gets the classes' shares, or the mean target.
    """

    def __init__(self, problem: Problem) -> None:
        self.problem, n_rows = problem, len(problem.y)
        self.row_weights = np.ones(n_rows) if problem.row_weights is None else problem.row_weights
        weights = problem.member_weights
        self.member_weights = np.ones(problem.n_members) if weights is None else weights
        if problem.is_regression:
            self.truth = problem.y
            self._prior = np.array([np.average(problem.y, weights=self.row_weights)])
        else:
            self.truth = problem.y_codes
            totals = np.bincount(self.truth, self.row_weights, len(problem.classes))
            self._prior = totals / totals.sum()
        self._total, self._mass = np.zeros((n_rows, len(self._prior))), np.zeros(n_rows)
        self._everywhere, self._buffer = np.ones(n_rows, bool), np.empty_like(self._total)

    def add(self, member: int, weight: float | None = None) -> None:
        """Count a member's output, by default with its own vote weight."""
        weight = self.member_weights[member] if weight is None else weight
        say = weight * self._votes_on(member)
        self._total += say[:, None] * self.problem.output_of(member)
        self._mass += say

    def average(self) -> np.ndarray:
        """Return the outputs of the members added so far."""
        average = np.tile(self._prior, (len(self._mass), 1))
        return np.divide(self._total, self._mass[:, None], average, where=self._mass[:, None] > 0)

    def average_with(self, member: int) -> np.ndarray:
        """Return the outputs that adding a member would give. The next call overwrites them."""
        problem, weight = self.problem, self.member_weights[member]
        state = self._total, self._mass, self._prior, self._votes_on(member), weight, self._buffer
        if problem.is_regression:
            _mix_values(problem.predictions[member, :, None], *state)
        elif problem.probabilities is not None:
            _mix_values(problem.probabilities[member], *state)
        else:
            _mix_labels(problem.codes[member], *state)
        return self._buffer

    def is_faultless(self) -> bool:
        """Whether the vote is right on every row that counts."""
        if self.problem.is_regression:
            return False
        wrong = self._total.argmax(axis=1) != self.truth
        return not (wrong & (self._mass > 0) & (self.row_weights > 0)).any()

    def _votes_on(self, member: int) -> np.ndarray:
        mask = self.problem.out_of_bag
        return self._everywhere if mask is None else mask[member]


@kernel
def _mix_values(
    values: np.ndarray,
    total: np.ndarray,
    mass: np.ndarray,
    prior: np.ndarray,
    votes_on: np.ndarray,
    weight: float,
    mixed: np.ndarray,
) -> None:
    for row in range(len(mass)):
        say = weight * votes_on[row]
        whole = mass[row] + say
        for column in range(len(prior)):
            summed = total[row, column] + say * values[row, column]
            mixed[row, column] = summed / whole if whole > 0 else prior[column]


@kernel
def _mix_labels(
    codes: np.ndarray,
    total: np.ndarray,
    mass: np.ndarray,
    prior: np.ndarray,
    votes_on: np.ndarray,
    weight: float,
    mixed: np.ndarray,
) -> None:
    for row in range(len(mass)):
        say = weight * votes_on[row]
        whole = mass[row] + say
        for column in range(len(prior)):
            summed = total[row, column] + say * (codes[row] == column)
            mixed[row, column] = summed / whole if whole > 0 else prior[column]
