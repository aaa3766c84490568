"""The best subset of a nominal feature's levels.

A split's score is sum_c L_c^2 / L + sum_c R_c^2 / R, which is highest at the lowest Gini impurity.
"""

from typing import NamedTuple

import numpy as np
from numba import int64, uint64
from numba.cpython.unsafe.numbers import trailing_zeros

from boostprune.core.kernel import inner_kernel

ALL_SUBSETS_UP_TO = 10  # levels present in a node
TIE = 1 + 1e-13  # a later split must win by more than rounding, so the first feature wins ties


class Node(NamedTuple):
    """What a search knows of its node. Each class that is present has a slot."""

    n_slots: int
    classes: np.ndarray  # by slot
    totals: np.ndarray  # weight by slot
    total: float
    min_leaf: float


class Levels(NamedTuple):
    """Scratch arrays for the levels of one feature that are present in a node."""

    weights: np.ndarray  # (levels, slots)
    order: np.ndarray
    shares: np.ndarray
    side: np.ndarray  # one side's weight by slot
    goes_left: np.ndarray  # the answer, by level

    @classmethod
    def empty(cls, n_levels: int, n_classes: int) -> "Levels":
        """Allocate for up to `n_levels` levels."""
        return cls(
            np.zeros((n_levels, n_classes)),
            np.zeros(n_levels, np.uint64),
            np.zeros(n_levels),
            np.zeros(n_classes),
            np.zeros(n_levels, np.bool_),
        )


@inner_kernel
def best_subset(levels: Levels, n_levels: int, node: Node, best: float) -> float:
    """Return the score to beat. If a subset beat `best`, it is in `levels.goes_left`."""
    if n_levels <= 2 or (node.n_slots > 2 and n_levels <= ALL_SUBSETS_UP_TO):
        return _try_all_subsets(levels, n_levels, node, best)
    for level in range(uint64(n_levels)):
        levels.order[level] = level
    # For two classes one ordering holds the best subset (Breiman et al. 1984, Theorem 4.5).
    for slot in range(uint64(1 if node.n_slots == 2 else node.n_slots)):
        _order_by_share(levels, n_levels, slot, node.n_slots)
        best = _try_prefixes(levels, n_levels, node, best)
    return best


@inner_kernel
def _move(levels: Levels, level: int, sign: float, node: Node, best: float) -> float:
    """Add a level to one side, or take it away. Return the score to beat after that split."""
    near = near_squares = far_squares = 0.0
    for slot in range(uint64(node.n_slots)):
        moved = levels.side[slot] + sign * levels.weights[level, slot]
        levels.side[slot] = moved
        near += moved
        near_squares += moved * moved
        far_squares += (node.totals[slot] - moved) ** 2
    far = node.total - near
    scaled = near_squares * far + far_squares * near
    if scaled > best * (near * far) and near >= node.min_leaf and far >= node.min_leaf:
        return scaled / (near * far) * TIE
    return best


@inner_kernel
def _try_all_subsets(levels: Levels, n_levels: int, node: Node, best: float) -> float:
    for slot in range(uint64(node.n_slots)):
        levels.side[slot] = 0.0
    subset = found = 0
    for count in range(1, 1 << (n_levels - 1)):  # in Gray-code order
        level = trailing_zeros(count)
        subset ^= 1 << level
        score = _move(levels, uint64(level), 1.0 if subset >> level & 1 else -1.0, node, best)
        if score > best:
            best, found = score, subset
    if found:
        for level in range(n_levels):
            levels.goes_left[level] = found >> level & 1
    return best


@inner_kernel
def _try_prefixes(levels: Levels, n_levels: int, node: Node, best: float) -> float:
    for slot in range(uint64(node.n_slots)):
        levels.side[slot] = 0.0
    found = -1
    for place in range(uint64(n_levels - 1)):
        score = _move(levels, levels.order[place], 1.0, node, best)
        if score > best:
            best, found = score, int64(place)
    if found >= 0:
        for place in range(uint64(n_levels)):
            levels.goes_left[levels.order[place]] = int64(place) <= found
    return best


@inner_kernel
def _order_by_share(levels: Levels, n_levels: int, slot: int, n_slots: int) -> None:
    """Insertion-sort `levels.order` by the levels' share of one class."""
    order, shares = levels.order, levels.shares
    for place in range(n_levels):
        level, weight = order[place], 0.0
        for other in range(uint64(n_slots)):
            weight += levels.weights[level, other]
        share = levels.weights[level, slot] / weight
        gap = place
        while gap and shares[gap - 1] > share:
            order[gap], shares[gap] = order[gap - 1], shares[gap - 1]
            gap -= 1
        order[gap], shares[gap] = level, share
