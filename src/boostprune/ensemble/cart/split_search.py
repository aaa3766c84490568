"""A node's best split, from its entries or cells (see sweeps.py).

Small nodes are the most numerous, and a loop per feature would spend their time on mispredicted
branches. So a block of entries, whatever its features, passes through flat loops without
branches. One sums the weight that each step has moved. It cannot be vectorised, so it does nothing
else: vectorised loops unpack the entries before it, and score the steps after it.
Indices are unsigned, which spares Numba's check for negative ones.
"""

from typing import NamedTuple

import numpy as np
from numba import int64, uint32, uint64

from boostprune.core.kernel import inner_kernel, never_inline
from boostprune.ensemble.cart.binning import MAX_CATEGORIES, Bins
from boostprune.ensemble.cart.category_search import TIE, Categories, Node, best_subset
from boostprune.ensemble.cart.sweeps import (
    CATEGORICAL,
    FLAG_BITS,
    FROM_ABOVE,
    MISSING_FIRST,
    Layout,
    Sweeps,
)

BLOCK = 496  # entries, so that the sums of their steps stay in the cache
PART = 512  # entries that are unpacked at once; a block that runs on has several parts
LANES = 8  # steps are scored in multiples of this, which leaves vector loops no scalar remainder
WIDTH = np.uint64(
    BLOCK + MAX_CATEGORIES + 8 * LANES
)  # a block may run on to a categorical feature's end
CONTENDER = 1 - 1e-11  # well beyond TIE: a step this far behind another cannot matter
NO_ENTRY = 2**63 - 1  # in a sweep of its own
BITS_OF_2_52 = int(np.float64(2**52).view(np.int64))
ONE = np.uint64(1)
ABSENT, LEFT, RIGHT = 0, 1, 2


class Split(NamedTuple):
    """A feature, or -1 for no split. A categorical feature's rule is in `Search.category_side`."""

    feature: int
    last_left: int  # bin
    missing_left: bool


class Unpacked(NamedTuple):
    """Scratch arrays, by entry of a part of a block."""

    weight: np.ndarray
    opens: np.ndarray  # 1 if the entry is the first of its step
    same_sweep: np.ndarray  # a mask of ones if the entry before is in the same sweep
    of_first: np.ndarray  # its weight if it has the first of two classes, and else 0
    offset: np.ndarray  # of its class in `Search.sums`


class Search(NamedTuple):
    """Scratch arrays, most by step of a block. Place 0 holds the step before the block."""

    unpacked: Unpacked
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
    has_categories: bool
    category_side: np.ndarray  # by bin: LEFT, RIGHT, or ABSENT from the node

    @classmethod
    def for_data(cls, bins: Bins, n_classes: int) -> "Search":
        """Allocate for the given training rows."""
        scores = np.zeros(WIDTH)
        return cls(
            unpacked=Unpacked(*np.zeros((len(Unpacked._fields), PART + LANES), np.int64)),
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
            has_categories=bool(bins.categorical.any()),
            category_side=np.zeros(len(bins.value), np.uint8),
        )


@inner_kernel
def best_split(
    bins: Bins, sweeps: Sweeps, search: Search, entries: np.ndarray, w: np.ndarray, node: Node
) -> Split:
    """Return the first of the best splits. `w` weighs each of these cells, or else each row."""
    best, split, layout = 0.0, Split(-1, 0, False), sweeps.layout
    start, search.steps[0] = int64(0), NO_ENTRY
    while start < len(entries) and best < node.total:  # pure children cannot be beaten
        stop, n_steps = _block_end(layout, entries, start), uint64(0)
        while start < stop:  # more than once only if the block runs on
            part = entries[start : min(start + PART, stop)]
            weights = w[start:] if len(sweeps.cells) else search.unpacked.weight
            if not len(sweeps.cells):
                _look_up(layout, part, w, weights)
            if node.n_slots == 2:
                n_steps = _sum_two_classes(layout, search, part, weights, node, n_steps)
            else:
                n_steps = _add_by_class(layout, search, part, weights, n_steps)
            start += len(part)
        if node.n_slots > 2:
            _sum_classes(layout, search, n_steps, node)
        _score_steps(search, n_steps, node)
        if search.has_categories:
            _mark_categories(layout, search, n_steps)
        highest = _highest_score(search, n_steps)
        if highest > best * CONTENDER or search.has_categories:
            best = max(best, highest * CONTENDER)
            best, split = _choose(bins, layout, search, n_steps, node, best, split)
        for slot in range(uint64(node.n_slots)):
            offset = node.classes[slot] * WIDTH + ONE
            for place in range(n_steps):
                search.sums[offset + place] = 0
        search.steps[0] = search.steps[n_steps]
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
def _look_up(layout: Layout, entries: np.ndarray, w: np.ndarray, weights: np.ndarray) -> None:
    row_mask = (1 << layout.class_shift) - 1
    for index in range(uint64(len(entries))):
        weights[index] = w[uint64(entries[index] & row_mask)]


@inner_kernel
def _sum_two_classes(
    layout: Layout, search: Search, entries: np.ndarray, w: np.ndarray, node: Node, place: int
) -> int:
    """Do as `_add_by_class` and `_sum_classes` at once, for the commonest kind of node."""
    _, opens, same_sweep, of_first, _ = search.unpacked
    below_step, below_sweep = (1 << layout.step_shift) - 1, (1 << layout.sweep_shift) - 1
    second_class = int64(node.classes[1]) << layout.class_shift
    previous = search.steps[place]
    for index in range(uint64(len(entries))):
        entry = entries[index]
        opens[index] = entry ^ previous > below_step
        same_sweep[index] = -int64(entry ^ previous <= below_sweep)
        of_first[index] = w[index] & -int64(entry & below_step < second_class)
        previous = entry
    firsts, seconds = search.sums[node.classes[0] * WIDTH :], search.sums[node.classes[1] * WIDTH :]
    return _run_two_sums(
        entries, w, search.unpacked, search.steps, firsts, seconds, search.carried, place
    )


@inner_kernel
def _run_two_sums(
    entries: np.ndarray,
    w: np.ndarray,
    unpacked: Unpacked,
    steps: np.ndarray,
    firsts: np.ndarray,
    seconds: np.ndarray,
    carried: np.ndarray,
    place: int,
) -> int:
    never_inline()
    first, both = carried[0], carried[1]
    for index in range(uint64(len(entries))):
        place += uint64(unpacked.opens[index])
        first = (first & unpacked.same_sweep[index]) + unpacked.of_first[index]
        both = (both & unpacked.same_sweep[index]) + w[index]
        steps[place], firsts[place], seconds[place] = entries[index], first, both - first
    carried[0], carried[1] = first, both
    return place


@inner_kernel
def _add_by_class(
    layout: Layout, search: Search, entries: np.ndarray, w: np.ndarray, place: int
) -> int:
    """Put in `sums` what each step after `place` moves, fill `steps`, and return the last place."""
    opens, offsets = search.unpacked.opens, search.unpacked.offset
    below_step, previous = (1 << layout.step_shift) - 1, search.steps[place]
    for index in range(uint64(len(entries))):
        entry = entries[index]
        opens[index] = entry ^ previous > below_step
        offsets[index] = uint32((entry & below_step) >> layout.class_shift) * WIDTH
        previous = entry
    return _add_to_steps(entries, w, opens, offsets, search.steps, search.sums, place)


@inner_kernel
def _add_to_steps(
    entries: np.ndarray,
    w: np.ndarray,
    opens: np.ndarray,
    offsets: np.ndarray,
    steps: np.ndarray,
    sums: np.ndarray,
    place: int,
) -> int:
    never_inline()
    for index in range(uint64(len(entries))):
        place += uint64(opens[index])
        steps[place] = entries[index]
        sums[uint64(offsets[index]) + place] += w[index]
    return place


@inner_kernel
def _sum_classes(layout: Layout, search: Search, n_steps: int, node: Node) -> None:
    """Turn `sums` into running sums along each sweep."""
    steps, sums, continues = search.steps, search.sums, search.continues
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


@inner_kernel
def _as_float(weight: int) -> float:
    """Convert a whole number below 2^53 exactly. Unlike a cast, this vectorises on any x86."""
    # Floats count up by 1 from 2^52, and by 2 from 2^53.
    shifted = np.int64(weight + BITS_OF_2_52).view(np.float64)
    return min(shifted - 2.0**52, shifted / 2)


@inner_kernel
def _score_steps(search: Search, n_steps: int, node: Node) -> None:
    """Fill `scores` and the arrays behind it."""
    sums, scores = search.sums, search.scores
    near, near_squares, far_squares = search.near, search.near_squares, search.far_squares
    padded = _padded(n_steps)
    first_at, second_at = node.classes[0] * WIDTH, node.classes[1] * WIDTH
    all_first, all_second = node.totals[0], node.totals[1]
    for place in range(ONE, padded + ONE):
        first, second = _as_float(sums[first_at + place]), _as_float(sums[second_at + place])
        near[place] = first + second
        near_squares[place] = first * first + second * second
        far_squares[place] = (all_first - first) ** 2 + (all_second - second) ** 2
    for slot in range(2, node.n_slots):
        offset, whole = node.classes[slot] * WIDTH, node.totals[slot]
        for place in range(ONE, padded + ONE):
            moved = _as_float(sums[offset + place])
            near[place] += moved
            near_squares[place] += moved * moved
            far_squares[place] += (whole - moved) ** 2
    for place in range(ONE, padded + ONE):
        far = node.total - near[place]
        score = (near_squares[place] * far + far_squares[place] * near[place]) / (near[place] * far)
        scores[place] = score if (near[place] >= node.min_leaf) & (far >= node.min_leaf) else 0.0


@inner_kernel
def _highest_score(search: Search, n_steps: int) -> float:
    highest = 0
    for place in range(ONE, _padded(n_steps) + ONE):  # the padding scores 0 or -inf
        highest = max(highest, search.score_bits[place])
    return np.int64(highest).view(np.float64)


@inner_kernel
def _mark_categories(layout: Layout, search: Search, n_steps: int) -> None:
    """Give a score of -inf to the steps of a categorical sweep that has several."""
    steps, scores = search.steps, search.scores
    steps[n_steps + ONE] = NO_ENTRY
    for place in range(ONE, _padded(n_steps) + ONE):
        step = steps[place]
        has_neighbour = _same_field(step, steps[place - ONE], layout.sweep_shift)
        has_neighbour |= _same_field(step, steps[place + ONE], layout.sweep_shift)
        is_marked = has_neighbour & step >> layout.sweep_shift & CATEGORICAL
        scores[place] = -np.inf if is_marked else scores[place]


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
