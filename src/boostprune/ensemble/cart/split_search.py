"""A node's best split, from its entries or cells (see sweeps.py).

Small nodes are the most numerous, and a loop per feature would spend their time on mispredicted
branches. So a block of entries, whatever its features, passes through two flat loops without
branches: one sums the weight that each step has moved, and a vectorised one scores the steps.
Indices are unsigned, which spares Numba's check for negative ones.
"""

from typing import NamedTuple

import numpy as np
from numba import float64, int64, uint64

from boostprune.core.kernel import inner_kernel
from boostprune.ensemble.cart.binning import MAX_CATEGORIES, Bins
from boostprune.ensemble.cart.category_search import TIE, Categories, Node, best_subset
from boostprune.ensemble.cart.sweeps import (
    CATEGORICAL,
    FLAG_BITS,
    FROM_ABOVE,
    MISSING_FIRST,
    Layout,
)

BLOCK = 1024  # entries, so that the sums of their steps stay in the cache
LANES = 8  # steps are scored in multiples of this, which leaves vector loops no scalar remainder
WIDTH = np.uint64(
    BLOCK + MAX_CATEGORIES + 8 * LANES
)  # a block may run on to a categorical feature's end
CONTENDER = 1 - 1e-11  # well beyond TIE: a step this far behind another cannot matter
NO_ENTRY = 2**63 - 1  # in a sweep of its own
ONE = np.uint64(1)
ABSENT, LEFT, RIGHT = 0, 1, 2


class Split(NamedTuple):
    """A feature, or -1 for no split. A categorical feature's rule is in `Search.category_side`."""

    feature: int
    last_left: int  # bin
    missing_left: bool


class Search(NamedTuple):
    """Scratch arrays, most by step of a block. Place 0 holds the step before the block."""

    steps: np.ndarray  # an entry of each
    continues: np.ndarray  # a mask of ones if the step before is in the same sweep
    sums: np.ndarray  # (classes, steps), flat: the weight moved so far; zero between blocks
    near: np.ndarray  # the same over all classes
    near_squares: np.ndarray
    far_squares: np.ndarray
    scores: np.ndarray  # 0 where a side is too light; -inf where categories need a search
    score_bits: np.ndarray  # `scores` as integers, whose maximum vectorises
    classes: np.ndarray  # room for those of a `Node`
    totals: np.ndarray
    carried: np.ndarray  # by slot: the sums of the step before the block
    categories: Categories
    category_side: np.ndarray  # by bin: LEFT, RIGHT, or ABSENT from the node

    @classmethod
    def for_data(cls, bins: Bins, n_classes: int) -> "Search":
        """Allocate for the given training rows."""
        scores = np.zeros(WIDTH)
        return cls(
            steps=np.zeros(WIDTH, np.int64),
            continues=np.zeros(WIDTH, np.int64),
            sums=np.zeros(n_classes * int(WIDTH), np.int64),
            near=np.zeros(WIDTH),
            near_squares=np.zeros(WIDTH),
            far_squares=np.zeros(WIDTH),
            scores=scores,
            score_bits=scores.view(np.int64),
            classes=np.zeros(n_classes, np.uint64),
            totals=np.zeros(n_classes),
            carried=np.zeros(n_classes, np.int64),
            categories=Categories.empty(
                np.diff(bins.first)[bins.categorical].max(initial=0), n_classes
            ),
            category_side=np.zeros(len(bins.value), np.uint8),
        )


@inner_kernel
def best_split(
    bins: Bins, layout: Layout, search: Search, entries: np.ndarray, w: np.ndarray, node: Node
) -> Split:
    """Return the first of the best splits. `w` weighs the rows or cells that `entries` name."""
    best, split = 0.0, Split(-1, 0, False)
    start, search.steps[0] = 0, NO_ENTRY
    while start < len(entries) and best < node.total:  # pure children cannot be beaten
        stop = _block_end(layout, entries, start)
        if node.n_slots == 2:
            n_steps = _sum_two_classes(layout, search, entries[start:stop], w, node)
        else:
            n_steps = _sum_classes(layout, search, entries[start:stop], w, node)
        best = max(best, _score_steps(layout, search, n_steps, node) * CONTENDER)
        best, split = _choose(bins, layout, search, n_steps, node, best, split)
        for slot in range(uint64(node.n_slots)):
            offset = node.classes[slot] * WIDTH + ONE
            for place in range(n_steps):
                search.sums[offset + place] = 0
        start, search.steps[0] = stop, search.steps[n_steps]
    return split


@inner_kernel
def _block_end(layout: Layout, entries: np.ndarray, start: int) -> int:
    """Take BLOCK entries, and gallop to the end of the last one's step or categorical feature."""
    inside = start + BLOCK - 1
    if inside >= len(entries):
        return len(entries)
    categorical = entries[inside] >> layout.sweep_shift & CATEGORICAL
    last = entries[inside] | ((1 << (layout.sweep_shift if categorical else layout.step_shift)) - 1)
    stride = 1
    while stride:
        if inside + stride < len(entries) and entries[inside + stride] <= last:
            inside += stride
            stride *= 2
        else:
            stride >>= 1
    return inside + 1


@inner_kernel
def _same_field(entry: int, other: int, shift: int) -> int:
    """Return a mask of ones if the entries agree from bit `shift` up, and else 0."""
    return ((entry ^ other) - (1 << shift)) >> 63


@inner_kernel
def _padded(n_steps: int) -> int:
    return (n_steps + uint64(LANES - 1)) & ~uint64(LANES - 1)


@inner_kernel
def _sum_two_classes(
    layout: Layout, search: Search, entries: np.ndarray, w: np.ndarray, node: Node
) -> int:
    """Do as `_sum_classes` in one pass, for the commonest kind of node."""
    row_mask, class_mask = (1 << layout.class_shift) - 1, (1 << layout.step_shift) - 1
    second_class = int64(node.classes[1]) << layout.class_shift
    first_at, second_at = node.classes[0] * WIDTH, node.classes[1] * WIDTH
    first, both = search.carried[0], search.carried[1]
    previous, place = search.steps[0], uint64(0)
    for index in range(uint64(len(entries))):
        entry = entries[index]
        place += uint64(entry ^ previous > class_mask)
        same_sweep = _same_field(entry, previous, layout.sweep_shift)
        weight = w[uint64(entry & row_mask)]
        first = (first & same_sweep) + (weight if entry & class_mask < second_class else 0)
        both = (both & same_sweep) + weight
        search.steps[place] = previous = entry
        search.sums[first_at + place], search.sums[second_at + place] = first, both - first
    search.carried[0], search.carried[1] = first, both
    return place


@inner_kernel
def _sum_classes(
    layout: Layout, search: Search, entries: np.ndarray, w: np.ndarray, node: Node
) -> int:
    """Fill `steps` and `sums`, and return the number of steps."""
    steps, sums = search.steps, search.sums
    row_mask, class_mask = (1 << layout.class_shift) - 1, (1 << layout.step_shift) - 1
    previous, place, in_cell = steps[0], uint64(0), 0
    for index in range(uint64(len(entries))):
        entry = entries[index]
        place += uint64(entry ^ previous > class_mask)
        in_cell &= _same_field(entry, previous, layout.class_shift)
        in_cell += w[uint64(entry & row_mask)]
        steps[place] = previous = entry
        sums[uint64((entry & class_mask) >> layout.class_shift) * WIDTH + place] = in_cell
    n_steps, continues = place, search.continues
    for place in range(ONE, _padded(n_steps) + ONE):
        continues[place] = _same_field(steps[place], steps[place - ONE], layout.sweep_shift)
    for slot in range(0, node.n_slots, 2):  # two at a time hide each other's latency
        other = min(slot + 1, node.n_slots - 1)
        first_at, second_at = node.classes[slot] * WIDTH, node.classes[other] * WIDTH
        first, second = search.carried[slot], search.carried[other]
        for place in range(ONE, n_steps + ONE):
            same_sweep = continues[place]
            first = (first & same_sweep) + sums[first_at + place]
            second = (second & same_sweep) + sums[second_at + place]
            sums[first_at + place], sums[second_at + place] = first, second
        search.carried[slot], search.carried[other] = first, second
    return n_steps


@inner_kernel
def _score_steps(layout: Layout, search: Search, n_steps: int, node: Node) -> float:
    """Fill `scores` and the arrays behind it; return the highest score."""
    steps, sums, scores = search.steps, search.sums, search.scores
    near, near_squares, far_squares = search.near, search.near_squares, search.far_squares
    padded = _padded(n_steps)
    first_at, second_at = node.classes[0] * WIDTH, node.classes[1] * WIDTH
    all_first, all_second = node.totals[0], node.totals[1]
    for place in range(ONE, padded + ONE):
        first, second = float64(sums[first_at + place]), float64(sums[second_at + place])
        near[place] = first + second
        near_squares[place] = first * first + second * second
        far_squares[place] = (all_first - first) ** 2 + (all_second - second) ** 2
    for slot in range(2, node.n_slots):
        offset, whole = node.classes[slot] * WIDTH, node.totals[slot]
        for place in range(ONE, padded + ONE):
            moved = float64(sums[offset + place])
            near[place] += moved
            near_squares[place] += moved * moved
            far_squares[place] += (whole - moved) ** 2
    steps[n_steps + ONE] = NO_ENTRY
    for place in range(ONE, padded + ONE):
        step, far = steps[place], node.total - near[place]
        score = (near_squares[place] * far + far_squares[place] * near[place]) / (near[place] * far)
        score = score if (near[place] >= node.min_leaf) & (far >= node.min_leaf) else 0.0
        has_neighbour = _same_field(step, steps[place - ONE], layout.sweep_shift)
        has_neighbour |= _same_field(step, steps[place + ONE], layout.sweep_shift)
        scores[place] = (
            -np.inf if has_neighbour & step >> layout.sweep_shift & CATEGORICAL else score
        )
    highest = 0
    for place in range(ONE, padded + ONE):  # the padding moved nothing, so it scores 0 or -inf
        highest = max(highest, search.score_bits[place])
    return np.int64(highest).view(np.float64)


@inner_kernel
def _choose(
    bins: Bins, layout: Layout, search: Search, n_steps: int, node: Node, best: float, split: Split
) -> tuple[float, Split]:
    """Visit the block's few contenders in order. Return the score to beat and its split."""
    search.scores[n_steps + ONE] = np.inf
    place = uint64(0)
    while best < node.total:
        # Read as unsigned bits, -inf exceeds every score.
        bar = np.float64(best * CONTENDER).view(np.uint64)
        place += ONE
        while uint64(search.score_bits[place]) <= bar:
            place += ONE
        if place > n_steps:
            break
        sweep, step = _sweep_and_step(layout, search.steps[place])
        feature = sweep >> FLAG_BITS
        if sweep & CATEGORICAL:
            start = place
            while search.steps[place + ONE] >> layout.sweep_shift == sweep:
                place += ONE
            score = _split_categories(bins, layout, search, start, place + ONE, node, best)
            if score > best:
                best, split = score, Split(feature, 0, False)
            continue
        near, far = search.near[place], node.total - search.near[place]
        scaled = search.near_squares[place] * far + search.far_squares[place] * near
        # Two sweeps start with "missing against known"; it counts in the one from above.
        if scaled > best * (near * far) and (step or sweep & FROM_ABOVE):
            best, missing_near = search.scores[place] * TIE, sweep & MISSING_FIRST != 0
            if sweep & FROM_ABOVE:
                split = Split(feature, bins.first[feature + 1] - step - 2, not missing_near)
            else:
                split = Split(feature, bins.first[feature] + step - 1, missing_near)
    return best, split


@inner_kernel
def _sweep_and_step(layout: Layout, entry: int) -> tuple[int, int]:
    below_sweep = entry & ((1 << layout.sweep_shift) - 1)
    return entry >> layout.sweep_shift, below_sweep >> layout.step_shift


@inner_kernel
def _split_categories(
    bins: Bins, layout: Layout, search: Search, start: int, stop: int, node: Node, best: float
) -> float:
    """Search subsets of a sweep's categories and the common one. Return the score to beat."""
    categories, n_steps = search.categories, stop - start
    for slot in range(uint64(node.n_slots)):
        offset, before = node.classes[slot] * WIDTH + start, 0
        for category in range(n_steps):
            categories.weights[category, slot] = search.sums[offset + category] - before
            before = search.sums[offset + category]
        categories.weights[n_steps, slot] = node.totals[slot] - before
    has_common = search.near[stop - ONE] < node.total
    score = best_subset(categories, int64(n_steps) + has_common, node, best)
    if score > best:
        feature = search.steps[start] >> layout.sweep_shift >> FLAG_BITS
        for bin_ in range(bins.first[feature], bins.first[feature + 1]):
            search.category_side[bin_] = ABSENT
        for category in range(n_steps):
            step = _sweep_and_step(layout, search.steps[start + category])[1]
            bin_ = bins.first[feature] + step - 1
            search.category_side[bin_] = LEFT if categories.goes_left[category] else RIGHT
        if has_common:
            search.category_side[bins.common[feature]] = (
                LEFT if categories.goes_left[n_steps] else RIGHT
            )
    return score
