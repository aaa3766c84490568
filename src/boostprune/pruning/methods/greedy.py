"""Ordered aggregation by g̃ (Algorithm 3)."""

import numpy as np

from boostprune.core.kernel import kernel
from boostprune.pruning.problem import Problem


def greedy(problem: Problem, k: int, rng: np.random.Generator) -> np.ndarray:
    """Add the member that raises g̃ least, k times. A tie goes to the earliest member."""
    return greedy_order(problem.cost, k)


@kernel
def greedy_order(cost: np.ndarray, k: int) -> np.ndarray:
    """Return the first k members in greedy order."""
    increase = np.diag(cost).copy()
    order = np.empty(k, np.int64)
    for step in range(k):
        order[step] = member = increase.argmin()
        for other in range(len(cost)):
            increase[other] += 2 * cost[member, other]
        increase[member] = np.inf
    return order
