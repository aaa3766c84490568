"""Tabu search over swaps: the quickest way here to a low g̃."""

import numpy as np
from numba import int64

from boostprune.core.checks import check_count
from boostprune.core.kernel import allow_interrupt, inner_kernel, kernel
from boostprune.pruning.methods.greedy import greedy_order
from boostprune.pruning.problem import Problem

ROUNDS = 40
SHORTLIST = 8  # members on each side whose swaps are compared in a step
PATIENCE = 100  # steps without progress that end a round


def tabu(problem: Problem, k: int, rng: np.random.Generator, *, rounds: int = ROUNDS) -> np.ndarray:
    """Search from the greedy subset, then again from shaken copies of the best one.

    Every step takes the best swap, even uphill, among members that have not moved lately.
    The search ends after `rounds` rounds in a row bring nothing better.
    """
    return tabu_search(problem.cost, k, rng, check_count("rounds", rounds))


def tabu_search(cost: np.ndarray, k: int, rng: np.random.Generator, rounds: int) -> np.ndarray:
    """Return k members whose block of a symmetric matrix has a low sum, by tabu search."""
    members = greedy_order(cost, len(cost))
    n = len(cost)
    if k == n:
        return members
    best, noise = members.copy(), 1e-11 * k * max(cost.max(), -cost.min())
    prices = np.empty((2, n))  # the change in g̃ if a member alone left, or alone entered
    free_from, shortlists = np.empty(n, np.int64), np.empty((2, SHORTLIST), np.int64)
    _search(cost, members, best, k, rounds, noise, prices, free_from, shortlists, rng)
    return best[:k]


@inner_kernel
def _shortlist(
    members: np.ndarray,
    span: tuple[int, int],
    price: np.ndarray,
    free_from: np.ndarray,
    step: int,
    places: np.ndarray,
) -> int:
    """Put the cheapest places in `span` whose members may move in `places`; return how many."""
    count, dearest = 0, np.inf
    for place in range(span[0], span[1]):
        member_price = price[np.uint64(members[place])]
        if member_price < dearest and free_from[members[place]] <= step:
            gap = min(count, len(places) - 1)
            count = gap + 1
            while gap and price[members[places[gap - 1]]] > member_price:
                places[gap] = places[gap - 1]
                gap -= 1
            places[gap] = place
            if count == len(places):
                dearest = price[members[places[-1]]]
    return count


@inner_kernel
def _swap(
    cost: np.ndarray, members: np.ndarray, prices: np.ndarray, inside: int, outside: int
) -> float:
    """Swap two places and return the change in g̃."""
    leaving, entering = members[inside], members[outside]
    change = prices[0, leaving] + prices[1, entering] - 2 * cost[leaving, entering]
    members[inside], members[outside] = entering, leaving
    for other in range(len(cost)):
        shift = 2 * (cost[entering, other] - cost[leaving, other])
        prices[0, other] -= shift
        prices[1, other] += shift
    return change


@kernel
def _search(
    cost: np.ndarray,
    members: np.ndarray,
    best: np.ndarray,
    k: int,
    rounds: int,
    noise: float,
    prices: np.ndarray,
    free_from: np.ndarray,
    shortlists: np.ndarray,
    rng: np.random.Generator,
) -> None:
    """Improve `best` in place. Loops stand for array expressions, which are slow to compile."""
    n, smaller_side = len(cost), min(k, len(cost) - k)
    leavers, enterers = shortlists[0], shortlists[1]
    idle_rounds, lowest = 0, np.inf
    while idle_rounds <= rounds:
        allow_interrupt()
        for place in range(n):
            members[place], free_from[place], prices[0, place] = best[place], 0, 0.0
        for place in range(k):
            for other in range(n):
                prices[0, other] += cost[members[place], other]
        value = 0.0
        for place in range(k):
            value += prices[0, members[place]]
        for other in range(n):
            self_cost, field = cost[other, other], prices[0, other]
            prices[0, other], prices[1, other] = self_cost - 2 * field, self_cost + 2 * field
        lowest = min(lowest, value)
        for _ in range(rng.integers(1, min(smaller_side, 40) + 1) if idle_rounds else 0):
            value += _swap(cost, members, prices, rng.integers(0, k), rng.integers(k, n))
        idle_rounds += 1
        step, last_gain, round_lowest = int64(0), 0, np.inf
        while step - last_gain < PATIENCE:
            if value < round_lowest - noise:
                round_lowest, last_gain = value, step
            if value < lowest - noise:
                lowest, idle_rounds = value, 1
                for place in range(n):
                    best[place] = members[place]
            n_leavers = _shortlist(members, (int64(0), k), prices[0], free_from, step, leavers)
            n_enterers = _shortlist(members, (k, n), prices[1], free_from, step, enterers)
            least, inside, outside = np.inf, int64(-1), int64(-1)
            for a in range(n_leavers):
                for b in range(n_enterers):
                    i, j = members[leavers[a]], members[enterers[b]]
                    change = prices[0, i] + prices[1, j] - 2 * cost[i, j]
                    if change < least:
                        least, inside, outside = change, leavers[a], enterers[b]
            step += 1
            if inside >= 0:
                free_from[members[inside]] = step + 1 + int(rng.random() * min(n - k, 20) / 2)
                free_from[members[outside]] = step + int(rng.random() * min(k, 20) / 3)
                value += _swap(cost, members, prices, inside, outside)
