"""A problem's votes as the pruned ensemble will count them, for pruners that read predictions."""

from collections.abc import Callable, Iterable, Iterator
from functools import cached_property

import numpy as np

from boostprune.core.kernel import allow_interrupt, kernel
from boostprune.pruning.mean import Mean
from boostprune.pruning.objective import row_blocks
from boostprune.pruning.problem import Problem


class Votes:
    """Who is right on each row, alone or voting together. A row with no vote counts as wrong."""

    def __init__(self, problem: Problem) -> None:
        self.problem = problem
        self.codes, self.y = problem.codes, problem.y_codes
        n_rows = len(self.y)
        weights = np.ones(n_rows) if problem.row_weights is None else problem.row_weights
        self.row_weights = weights / weights.mean()
        self.mean = Mean(problem)
        self.member_weights, self.support = self.mean.member_weights, self.mean.total
        self.votes_on = np.ones(self.codes.shape, bool)
        if problem.out_of_bag is not None:
            self.votes_on &= problem.out_of_bag

    @cached_property
    def _soft(self) -> np.ndarray:
        probabilities = self.problem.probabilities
        return np.empty((0, 0, 0)) if probabilities is None else probabilities

    @cached_property
    def right(self) -> np.ndarray:
        """Whether each member votes on each row, and votes for its label."""
        return (self.codes == self.y) & self.votes_on

    @cached_property
    def signatures(self) -> np.ndarray:
        """Each member's signature (Eq. 27): 1 where it is right, -1 if wrong, 0 if it abstains."""
        return 2 * self.right.view(np.int8) - self.votes_on.view(np.int8)

    def times(self, matrix: np.ndarray, vector: np.ndarray) -> np.ndarray:
        """Return `matrix @ vector` without holding all of a small-typed matrix as floats."""
        return np.sum([matrix[:, rows] @ vector[rows] for rows in self.blocks()], axis=0)

    def blocks(self) -> Iterator[slice]:
        """Cut the rows so that a float for every member and row of a block is little memory."""
        return row_blocks(len(self.y), 2 * len(self.codes))

    def error_rates(self) -> np.ndarray:
        """Return each member's error on the rows on which it votes."""
        return self.problem.cost.diagonal().copy()

    def winners(self) -> np.ndarray:
        """Return each row's winning code, or -1."""
        return np.where(self.support.any(axis=1), self.support.argmax(axis=1), -1)

    def error_of(self, members: Iterable[int], weights: np.ndarray | None = None) -> float:
        """Start afresh with `members`, and return the weight of the rows that they get wrong."""
        self.mean.clear()
        says = self.member_weights if weights is None else weights * self.member_weights
        for member in members:
            self.mean.add(member, says[member])
        return float(self.row_weights @ (self.winners() != self.y))

    def errors_if_added(self) -> np.ndarray:
        """Return, for each member, the weight of the rows that would be wrong with its vote."""
        members = self.codes, self._soft, self.votes_on, self.member_weights
        return _errors_if_added(self.support, self.winners(), *members, self.y, self.row_weights)

    def grow(self, start: list[int], k: int, losses: Callable[[], np.ndarray]) -> np.ndarray:
        """Order k members: `start`, then always the one with the least loss, earliest first."""
        order: list[int] = []
        while len(order) < k:
            if len(order) < len(start):
                order.append(start[len(order)])
            else:
                current = losses().round(9)  # so that ties are ties
                current[order] = np.inf
                order.append(int(current.argmin()))
            self.mean.add(order[-1])
        return np.array(order)


@kernel
def _errors_if_added(
    support: np.ndarray,
    winners: np.ndarray,
    codes: np.ndarray,
    soft: np.ndarray,
    votes_on: np.ndarray,
    member_weights: np.ndarray,
    y: np.ndarray,
    row_weights: np.ndarray,
) -> np.ndarray:
    errors = np.zeros(len(codes))
    for member, weight in enumerate(member_weights):
        if member % 64 == 63:
            allow_interrupt()
        for row in range(len(y)):
            winner = winners[row]
            if votes_on[member, row] and len(soft):
                most = 0.0
                for code in range(support.shape[1]):
                    total = support[row, code] + weight * soft[member, row, code]
                    if total > most:
                        winner, most = code, total
            elif votes_on[member, row]:
                code = codes[member, row]
                lead = support[row, code] + weight - support[row, winner]
                if lead > 0 or (lead == 0 and code < winner):
                    winner = code
            errors[member] += row_weights[row] * (winner != y[row])
    return errors
