"""Ordered aggregation by g̃ (Algorithm 3)."""

import numpy as np

from boostprune.core.kernel import kernel
from boostprune.pruning.problem import Problem


def greedy(problem: Problem, k: int, rng: np.random.Generator) -> np.ndarray:
    """Add the member that raises g̃ least, k times. A tie goes to the earliest member."""
    return greedy_order(problem.cost, k)


def greedy_order(cost: np.ndarray, k: int) -> np.ndarray:
    """Return the first k members in greedy order."""
    order = np.empty(k, np.int64)
    _fill_order(cost, cost.diagonal().copy(), order)
    return order


@kernel
def _fill_order(cost: np.ndarray, increase: np.ndarray, order: np.ndarray) -> None:
    for step in range(len(order)):
        member = 0
        for other in range(len(cost)):
            if increase[other] < increase[member]:
                member = other
        for other in range(len(cost)):
            increase[other] += 2 * cost[member, other]
        order[step], increase[member] = member, np.inf
