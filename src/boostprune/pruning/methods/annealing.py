"""Simulated annealing with swap moves (Algorithm 6)."""

import numpy as np

from boostprune.core.checks import check_between, check_count
from boostprune.core.kernel import allow_interrupt, inner_kernel, kernel
from boostprune.pruning.problem import Problem

FROZEN_EPOCHS = 5  # in a row without a change of g̃
FINAL_TEMPERATURE = 1e-7  # as a share of the first


def annealing(
    problem: Problem,
    k: int,
    rng: np.random.Generator,
    *,
    runs: int = 10,
    cooling: float = 0.9,
    moves_per_member: int = 20,
) -> np.ndarray:
    """Return the best of `runs` runs, each with `moves_per_member` x T moves per temperature."""
    runs, cooling = check_count("runs", runs), check_between("cooling", cooling, 0, 1)
    epoch = check_count("moves_per_member", moves_per_member) * problem.n_members
    if k == problem.n_members:
        return np.arange(k)
    subsets = np.empty((runs, k), np.int64)
    values = [
        _anneal(problem.cost, rng.permutation(problem.n_members), best, cooling, epoch, rng)
        for best in subsets
    ]
    return subsets[np.argmin(values)]


@inner_kernel
def _swap_change(cost: np.ndarray, field: np.ndarray, leaving: int, entering: int) -> float:
    pair = cost[leaving, leaving] + cost[entering, entering] - 2 * cost[leaving, entering]
    return 2 * (field[entering] - field[leaving]) + pair


@kernel
def _anneal(
    cost: np.ndarray,
    members: np.ndarray,
    best: np.ndarray,
    cooling: float,
    epoch: int,
    rng: np.random.Generator,
) -> float:
    """One run from `members[:k]`, which fills `best` and returns its g̃."""
    n, k = len(cost), len(best)
    field = cost[members[:k]].sum(axis=0)  # each member's summed cost with the subset
    value = lowest = field[members[:k]].sum()
    best[:] = members[:k]
    # Start at the mean size of a move, so that scaling the matrix changes nothing.
    first = 0.0
    for _ in range(200):
        leaving, entering = members[rng.integers(0, k)], members[rng.integers(k, n)]
        first += abs(_swap_change(cost, field, leaving, entering)) / 200
    temperature = first = first if first > 0 else np.abs(cost).max()
    frozen = 0
    while frozen < FROZEN_EPOCHS and temperature > FINAL_TEMPERATURE * first:
        frozen += 1
        for move in range(epoch):
            if not move % 4096:
                allow_interrupt()
            draw = rng.random() * k
            inside = int(draw)
            outside = k + int((draw - inside) * (n - k))  # the fraction is a second draw
            leaving, entering = members[inside], members[outside]
            change = _swap_change(cost, field, leaving, entering)
            if change > 0 and (
                change > 20 * temperature or change > temperature * rng.standard_exponential()
            ):
                continue  # Eq. 45; past 20 temperatures the chance is 2e-9
            members[inside], members[outside] = entering, leaving
            for other in range(n):
                field[other] += cost[entering, other] - cost[leaving, other]
            value += change
            if abs(change) > 1e-9 * first:
                frozen = 0
            if value < lowest - 1e-9 * first:
                lowest = value
                best[:] = members[:k]
        temperature *= cooling
    return lowest
