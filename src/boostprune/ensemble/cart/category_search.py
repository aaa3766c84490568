"""The best subset of a categorical feature's categories.

A split's score is sum_c L_c^2 / L + sum_c R_c^2 / R, which is highest at the lowest Gini impurity.
"""

from typing import NamedTuple

import numpy as np
from numba import int64, uint64

from boostprune.core.kernel import inner_kernel, trailing_zeros

ALL_SUBSETS_UP_TO = 10  # categories present in a node
TIE = 1 + 1e-13  # a later split must win by more than rounding, so the first feature wins ties


class Node(NamedTuple):
    """What a search knows of its node. Each class that is present has a slot."""

    n_slots: int
    classes: np.ndarray  # by slot
    totals: np.ndarray  # weight by slot
    total: float
    min_leaf: float


class Categories(NamedTuple):
    """Scratch arrays for the categories of one feature that are present in a node."""

    weights: np.ndarray  # (categories, slots)
    order: np.ndarray
    shares: np.ndarray
    side: np.ndarray  # one side's weight by slot
    goes_left: np.ndarray  # the answer, by category

    @classmethod
    def empty(cls, n_categories: int, n_classes: int) -> "Categories":
        """Allocate for up to `n_categories` categories."""
        return cls(
            np.zeros((n_categories, n_classes)),
            np.zeros(n_categories, np.uint64),
            np.zeros(n_categories),
            np.zeros(n_classes),
            np.zeros(n_categories, np.bool_),
        )


@inner_kernel
def best_subset(categories: Categories, n_categories: int, node: Node, best: float) -> float:
    """Return the score to beat. If a subset beat `best`, it is in `categories.goes_left`."""
    if n_categories <= 2 or (node.n_slots > 2 and n_categories <= ALL_SUBSETS_UP_TO):
        return _try_all_subsets(categories, n_categories, node, best)
    for category in range(uint64(n_categories)):
        categories.order[category] = category
    # For two classes one ordering holds the best subset (Breiman et al. 1984, Theorem 4.5).
    for slot in range(uint64(1 if node.n_slots == 2 else node.n_slots)):
        _order_by_share(categories, n_categories, slot, node.n_slots)
        best = _try_prefixes(categories, n_categories, node, best)
    return best


@inner_kernel
def _move(categories: Categories, category: int, sign: float, node: Node, best: float) -> float:
    """Add a category to one side, or take it away. Return the score to beat after that split."""
    near = near_squares = far_squares = 0.0
    for slot in range(uint64(node.n_slots)):
        moved = categories.side[slot] + sign * categories.weights[category, slot]
        categories.side[slot] = moved
        near += moved
        near_squares += moved * moved
        far_squares += (node.totals[slot] - moved) ** 2
    far = node.total - near
    scaled = near_squares * far + far_squares * near
    if scaled > best * (near * far) and near >= node.min_leaf and far >= node.min_leaf:
        return scaled / (near * far) * TIE
    return best


@inner_kernel
def _try_all_subsets(categories: Categories, n_categories: int, node: Node, best: float) -> float:
    for slot in range(uint64(node.n_slots)):
        categories.side[slot] = 0.0
    subset = found = 0
    for count in range(1, 1 << (n_categories - 1)):  # in Gray-code order
        category = trailing_zeros(count)
        subset ^= 1 << category
        score = _move(
            categories, uint64(category), 1.0 if subset >> category & 1 else -1.0, node, best
        )
        if score > best:
            best, found = score, subset
    if found:
        for category in range(n_categories):
            categories.goes_left[category] = found >> category & 1
    return best


@inner_kernel
def _try_prefixes(categories: Categories, n_categories: int, node: Node, best: float) -> float:
    for slot in range(uint64(node.n_slots)):
        categories.side[slot] = 0.0
    found = -1
    for place in range(uint64(n_categories - 1)):
        score = _move(categories, categories.order[place], 1.0, node, best)
        if score > best:
            best, found = score, int64(place)
    if found >= 0:
        for place in range(uint64(n_categories)):
            categories.goes_left[categories.order[place]] = int64(place) <= found
    return best


@inner_kernel
def _order_by_share(categories: Categories, n_categories: int, slot: int, n_slots: int) -> None:
    """Insertion-sort `categories.order` by the categories' share of one class."""
    order, shares = categories.order, categories.shares
    for place in range(n_categories):
        category, weight = order[place], 0.0
        for other in range(uint64(n_slots)):
            weight += categories.weights[category, other]
        share = categories.weights[category, slot] / weight
        gap = place
        while gap and shares[gap - 1] > share:
            order[gap], shares[gap] = order[gap - 1], shares[gap - 1]
            gap -= 1
        order[gap], shares[gap] = category, share
