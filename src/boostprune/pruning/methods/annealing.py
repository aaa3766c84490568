"""Simulated annealing with swap moves (Algorithm 6)."""

import numpy as np
from numba import uint64

from boostprune.core.checks import check_between, check_count
from boostprune.core.kernel import allow_interrupt, inner_kernel, outer_kernel
from boostprune.pruning.problem import Problem

PROBES = 200  # swaps whose mean size is the first temperature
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
    values = []
    for best in subsets:
        members = rng.permutation(problem.n_members)
        probes = rng.integers([0, k], [k, problem.n_members], (PROBES, 2))
        field = np.zeros(problem.n_members)
        values.append(_anneal(problem.cost, members, best, probes, field, cooling, epoch, rng))
    return subsets[np.argmin(values)]


@inner_kernel
def _swap_change(cost: np.ndarray, field: np.ndarray, leaving: int, entering: int) -> float:
    pair = cost[leaving, leaving] + cost[entering, entering] - 2 * cost[leaving, entering]
    return 2 * (field[entering] - field[leaving]) + pair


@outer_kernel
def _anneal(
    cost: np.ndarray,
    members: np.ndarray,
    best: np.ndarray,
    probes: np.ndarray,
    field: np.ndarray,
    cooling: float,
    epoch: int,
    rng: np.random.Generator,
) -> float:
    """One run from `members[:k]`, which fills `best` and returns its g̃.

    `field` gets each member's summed cost with the subset. Loops stand for array expressions, which
    are slow to compile, and unsigned indices spare Numba's check for negative ones.
    """
    n, k = len(cost), len(best)
    for place in range(k):
        best[place] = members[place]
        for other in range(n):
            field[other] += cost[members[place], other]
    value = 0.0
    for member in best:
        value += field[member]
    lowest = value
    # Start at the mean size of a move, so that scaling the matrix changes nothing.
    first = 0.0
    for probe in range(PROBES):
        leaving, entering = uint64(members[probes[probe, 0]]), uint64(members[probes[probe, 1]])
        first += abs(_swap_change(cost, field, leaving, entering)) / PROBES
    if first == 0:
        for entry in cost.flat:
            first = max(first, abs(entry))
    temperature, frozen = first, 0
    while frozen < FROZEN_EPOCHS and temperature > FINAL_TEMPERATURE * first:
        frozen += 1
        for move in range(epoch):
            if not move % 4096:
                allow_interrupt()
            draw = rng.random() * k
            inside = int(draw)
            outside = k + int((draw - inside) * (n - k))  # the fraction is a second draw
            leaving, entering = uint64(members[uint64(inside)]), uint64(members[uint64(outside)])
            change = _swap_change(cost, field, leaving, entering)
            if change > 0 and (
                change > 20 * temperature or change > temperature * rng.standard_exponential()
            ):
                continue  # Eq. 45; past 20 temperatures the chance is 2e-9
            members[uint64(inside)], members[uint64(outside)] = entering, leaving
            for other in range(n):
                field[other] += cost[entering, other] - cost[leaving, other]
            value += change
            if abs(change) > 1e-9 * first:
                frozen = 0
            if value < lowest - 1e-9 * first:
                lowest = value
                for place in range(k):
                    best[place] = members[place]
        temperature *= cooling
    return lowest
