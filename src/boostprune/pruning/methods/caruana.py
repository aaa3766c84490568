"""Ensemble selection (Caruana, Niculescu-Mizil, Crew and Ksikes, 2004), on squared error."""

import numpy as np

from boostprune.core.checks import check_between, check_count
from boostprune.pruning.mean import Mean
from boostprune.pruning.problem import Problem
from boostprune.pruning.products import residual_products
from boostprune.pruning.selection import Proposal


def caruana(
    problem: Problem,
    k: int,
    rng: np.random.Generator,
    *,
    max_repeats: int | None = None,
    start: int | None = None,
    bags: int = 20,
    bag_share: float = 0.5,
) -> Proposal:
    """Select with replacement from random parts of the pool, and keep the k most selected.

    Each of `bags` parts holds `bag_share` of the members, and at least k. It begins with its
    `start` best (default k / 4), and adds to their average until k distinct ones are in. It makes
    at most `max_repeats` repeats (default k), and none while the vote makes no error. A member's
    vote weight is its mean count, rounded. With `bags=1`, the one part is the whole pool.
    """
    repeats = k if max_repeats is None else check_count("max_repeats", max_repeats, 0)
    start = -(-k // 4) if start is None else min(check_count("start", start), k)
    check_between("bag_share", bag_share, 0, 1, ends=True)
    n = problem.n_members
    size = n if check_count("bags", bags) == 1 else max(round(bag_share * n), k)
    products = residual_products(problem)
    products = (products / (products.diagonal().max() or 1)).round(12)  # so that ties are ties
    counts = np.zeros(n)
    for _ in range(bags):
        bag = np.sort(rng.permutation(n)[:size])
        counts[bag] += _select(problem, bag, products[np.ix_(bag, bag)], k, start, repeats)
    members = np.lexsort((products.diagonal(), -counts))[:k]
    return Proposal(members, weights=np.maximum(np.round(counts[members] / bags), 1))


def _select(
    problem: Problem, bag: np.ndarray, products: np.ndarray, k: int, start: int, repeats: int
) -> np.ndarray:
    """Return how often each member of the bag is added."""
    best_first = list(np.argsort(products.diagonal(), kind="stable")[:start])
    mean, counts, increase = Mean(problem), np.zeros(len(bag)), products.diagonal().copy()
    while np.count_nonzero(counts) < k:
        if best_first:
            place = best_first.pop(0)
        else:
            allowed = (counts == 0) | (repeats > 0 and not mean.is_faultless())
            place = np.where(allowed, increase, np.inf).round(10).argmin()
        repeats -= bool(counts[place])
        counts[place] += 1
        increase += 2 * products[place]
        mean.add(bag[place], 1.0)
    return counts
