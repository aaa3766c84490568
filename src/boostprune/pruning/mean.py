"""The vote of a subset on the selection rows, kept as a running mean while the subset grows."""

from collections.abc import Iterable

import numpy as np

from boostprune.core.kernel import kernel
from boostprune.pruning.problem import Problem


class Mean:
    """Mean probabilities, shares of the vote or mean values, shaped (rows, columns).

    A row on which nobody votes gets the classes' shares, or the mean target. `total` holds the
    weighted sums behind the mean.
    """

    def __init__(self, problem: Problem) -> None:
        self.problem, n_rows = problem, len(problem.y)
        self.row_weights = np.ones(n_rows) if problem.row_weights is None else problem.row_weights
        self._counts_labels, weights = problem.counts_labels, problem.member_weights
        self.member_weights = np.ones(problem.n_members) if weights is None else weights
        if problem.is_regression:
            self.truth = problem.y
            self._prior = np.array([np.average(problem.y, weights=self.row_weights)])
        else:
            self.truth = problem.y_codes
            totals = np.bincount(self.truth, self.row_weights, len(problem.classes))
            self._prior = totals / totals.sum()
        self.total, self._mass = np.zeros((n_rows, len(self._prior))), np.zeros(n_rows)
        self._everywhere, self._buffer = np.ones(n_rows, bool), np.empty_like(self.total)

    def add(self, member: int, weight: float | None = None) -> None:
        """Count a member's output, by default with its own vote weight."""
        weight = self.member_weights[member] if weight is None else weight
        state = self.total, self._mass, self._votes_on(member), weight
        if self._counts_labels:
            _add_labels(self.problem.codes[member], *state)
        else:
            _add_values(self.problem.output_of(member), *state)

    def of(self, members: Iterable[int], weights: np.ndarray | None = None) -> np.ndarray:
        """Start afresh with `members`, and return their outputs. `weights` replace their own."""
        self.clear()
        for place, member in enumerate(members):
            self.add(member, None if weights is None else weights[place])
        return self.average()

    def clear(self) -> None:
        """Forget the members added so far."""
        self.total[:], self._mass[:] = 0, 0

    def average(self) -> np.ndarray:
        """Return the outputs of the members added so far."""
        average = np.tile(self._prior, (len(self._mass), 1))
        return np.divide(self.total, self._mass[:, None], average, where=self._mass[:, None] > 0)

    def average_with(self, member: int) -> np.ndarray:
        """Return the outputs that adding a member would give. The next call overwrites them."""
        problem, weight = self.problem, self.member_weights[member]
        state = self.total, self._mass, self._prior, self._votes_on(member), weight, self._buffer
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
        wrong = self.total.argmax(axis=1) != self.truth
        return not (wrong & (self._mass > 0) & (self.row_weights > 0)).any()

    def _votes_on(self, member: int) -> np.ndarray:
        mask = self.problem.out_of_bag
        return self._everywhere if mask is None else mask[member]


@kernel
def _add_values(
    values: np.ndarray, total: np.ndarray, mass: np.ndarray, votes_on: np.ndarray, weight: float
) -> None:
    for row in range(len(mass)):
        say = weight * votes_on[row]
        mass[row] += say
        for column in range(total.shape[1]):
            total[row, column] += say * values[row, column]


@kernel
def _add_labels(
    codes: np.ndarray, total: np.ndarray, mass: np.ndarray, votes_on: np.ndarray, weight: float
) -> None:
    for row in range(len(mass)):
        say = weight * votes_on[row]
        mass[row] += say
        total[row, codes[row]] += say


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
