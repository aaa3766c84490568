"""Grow Gini trees from per-node histograms over the bins that a node's rows occupy.

Weights are multiples of 2^-52 that sum to at most 1, so every sum and difference is exact.
A split's score is sum_c L_c^2 / L + sum_c R_c^2 / R, which is highest at the lowest impurity.
"""

from typing import NamedTuple

import numpy as np
from numba import int64, uint64
from numba.cpython.unsafe.numbers import trailing_zeros

from boostprune.core.kernel import inner_kernel, kernel
from boostprune.ensemble.binning import Bins
from boostprune.ensemble.tree import Tree

ALL_SUBSETS_UP_TO = 10  # levels present in a node
TIE = 1 + 1e-13  # a later split must win by more than rounding, so the first feature wins ties


class Workspace(NamedTuple):
    """Scratch arrays, allocated once for all trees. The first two are zero between nodes."""

    histogram: np.ndarray  # weight by (class present in the node, bin)
    marks: np.ndarray  # bit set of occupied bins
    occupied: np.ndarray  # the same bins, ascending
    rows: np.ndarray
    spare_rows: np.ndarray
    pending: np.ndarray  # (nodes, 3) start, stop and depth
    class_slot: np.ndarray
    totals: np.ndarray  # the node's weight by class slot
    side: np.ndarray  # one side's weight by class slot
    levels: np.ndarray  # the bins of one nominal feature
    shares: np.ndarray
    level_side: np.ndarray  # by bin, for the best nominal split: 1 left, 2 right, 0 absent

    @classmethod
    def for_data(cls, bins: Bins, n_classes: int) -> "Workspace":
        """Allocate for the given training rows."""
        n_bins, n_rows = len(bins.value), bins.of_cell.shape[1]
        most_levels = np.diff(bins.first)[bins.nominal].max(initial=0)
        return cls(
            np.zeros((n_classes, n_bins)),
            np.zeros(n_bins // 64 + 1, np.uint64),
            np.zeros(n_bins + 1, np.uint32),
            np.zeros(n_rows, np.uint32),
            np.zeros(n_rows, np.uint32),
            np.zeros((2 * n_rows + 1, 3), np.int64),
            np.zeros(n_classes, np.uint64),
            np.zeros(n_classes),
            np.zeros(n_classes),
            np.zeros(most_levels, np.uint32),
            np.zeros(most_levels),
            np.zeros(n_bins, np.uint8),
        )


@kernel
def _fill_histogram(
    bins: Bins, work: Workspace, y: np.ndarray, w: np.ndarray, rows: np.ndarray
) -> int:
    """Add the rows to the histogram, list the occupied bins and return their count."""
    histogram, marks, occupied, entries = work.histogram, work.marks, work.occupied, bins.entries
    n_bins = len(bins.value)
    expected = len(rows) * len(entries) // (len(bins.row_start) - 1)
    dense = expected > 4 * n_bins  # nearly every bin is occupied, so marking would be wasted
    sparse = expected * 16 < len(marks)  # reading every mark would make growth quadratic
    count = 0
    for row in rows:
        slot, weight = work.class_slot[uint64(y[row])], w[row]
        start, stop = bins.row_start[row], bins.row_start[row + uint64(1)]
        if dense:
            for entry in range(start, stop):
                histogram[slot, entries[entry]] += weight
            continue
        for entry in range(start, stop):
            bin_ = uint64(entries[entry])
            histogram[slot, bin_] += weight
            word, bit = bin_ >> uint64(6), uint64(1) << (bin_ & uint64(63))
            if sparse and not marks[word] & bit:
                occupied[count] = bin_
                count += 1
            marks[word] |= bit
    if dense:
        for feature in range(len(bins.common)):
            for bin_ in range(bins.first[feature], bins.first[feature + 1]):
                occupied[uint64(count)] = bin_
                count += bin_ != bins.common[feature]
    elif sparse:
        occupied[:count].sort()
        for position in range(count):
            marks[occupied[position] >> 6] = 0
    else:
        for word in range(len(marks)):
            bits = marks[word]
            marks[word] = 0
            while bits:
                occupied[uint64(count)] = 64 * word + int64(trailing_zeros(bits))
                count += 1
                bits &= bits - uint64(1)
    return count


@inner_kernel
def _bin_weight(work: Workspace, bin_: int, n_slots: int) -> float:
    weight = 0.0
    for slot in range(n_slots):
        weight += work.histogram[slot, uint64(bin_)]
    return weight


@inner_kernel
def _scan(
    work: Workspace,
    order: np.ndarray,
    span: tuple[int, int, int],
    seed: int,
    node: tuple[int, float, float],
    best: float,
) -> tuple[float, int]:
    """Move the bins `order[range(*span)]` to one side, which starts with bin `seed` (or -1).

    Return the score to beat and the last position moved, or -1 if nothing beat `best`.
    A side's impurity only grows, so the scan ends once that alone exceeds the best split's.
    """
    n_slots, total, min_leaf = node
    histogram, side, totals = work.histogram, work.side, work.totals
    position, stop, step = span
    found = -1
    if n_slots == 2:  # most nodes; the running sums stay in registers
        first = histogram[0, seed] if seed >= 0 else 0.0
        second = histogram[1, seed] if seed >= 0 else 0.0
        all_first, all_second = totals[0], totals[1]
        while position != stop:
            bin_ = order[uint64(position)]
            first += histogram[0, bin_]
            second += histogram[1, bin_]
            near = first + second
            far = total - near
            near_squares = first * first + second * second
            far_squares = (all_first - first) ** 2 + (all_second - second) ** 2
            scaled = near_squares * far + far_squares * near
            if scaled > best * (near * far) and near >= min_leaf and far >= min_leaf:
                best, found = scaled / (near * far) * TIE, position
            if near_squares < (near + best - total) * near:
                break
            position += step
        return best, found
    for slot in range(n_slots):
        side[slot] = histogram[slot, seed] if seed >= 0 else 0.0
    while position != stop:
        bin_ = order[uint64(position)]
        near = near_squares = far_squares = 0.0
        for slot in range(uint64(n_slots)):
            moved = side[slot] + histogram[slot, bin_]
            side[slot] = moved
            near += moved
            near_squares += moved * moved
            far_squares += (totals[slot] - moved) ** 2
        far = total - near
        scaled = near_squares * far + far_squares * near
        if scaled > best * (near * far) and near >= min_leaf and far >= min_leaf:
            best, found = scaled / (near * far) * TIE, position
        if near_squares < (near + best - total) * near:
            break
        position += step
    return best, found


@inner_kernel
def _scan_subsets(
    work: Workspace, n_levels: int, node: tuple[int, float, float], best: float
) -> tuple[float, int]:
    """Try every subset of `work.levels` in Gray-code order; return the best as a bit set."""
    n_slots, total, min_leaf = node
    for slot in range(n_slots):
        work.side[slot] = 0.0
    subset, found = 0, -1
    for step in range(1, 1 << (n_levels - 1)):
        level = trailing_zeros(step)
        subset ^= 1 << level
        sign = 1.0 if subset >> level & 1 else -1.0
        near = near_squares = far_squares = 0.0
        for slot in range(n_slots):
            work.side[slot] += sign * work.histogram[slot, work.levels[level]]
            near += work.side[slot]
            near_squares += work.side[slot] ** 2
            far_squares += (work.totals[slot] - work.side[slot]) ** 2
        far = total - near
        scaled = near_squares * far + far_squares * near
        if scaled > best * (near * far) and near >= min_leaf and far >= min_leaf:
            best, found = scaled / (near * far) * TIE, subset
    return best, found


@inner_kernel
def _order_levels(work: Workspace, n_levels: int, slot: int, n_slots: int) -> None:
    """Insertion-sort `work.levels` by their share of one class."""
    levels, shares = work.levels, work.shares
    for position in range(n_levels):
        bin_ = levels[position]
        share = work.histogram[slot, bin_] / _bin_weight(work, bin_, n_slots)
        gap = position
        while gap and shares[gap - 1] > share:
            levels[gap], shares[gap] = levels[gap - 1], shares[gap - 1]
            gap -= 1
        levels[gap], shares[gap] = bin_, share


@inner_kernel
def _split_nominal(
    bins: Bins, work: Workspace, start: int, stop: int, node: tuple[int, float, float], best: float
) -> float:
    """Search subsets of the levels `occupied[start:stop]`; a new best goes to `level_side`."""
    n_slots, histogram = node[0], work.histogram
    feature = bins.feature[work.occupied[start]]
    common = bins.common[feature]
    for slot in range(n_slots):
        rest = work.totals[slot]
        for position in range(start, stop):
            rest -= histogram[slot, work.occupied[position]]
        histogram[slot, common] = rest
    n_levels = 0
    for position in range(start, stop + 1):
        bin_ = work.occupied[position] if position < stop else common
        if _bin_weight(work, bin_, n_slots) > 0:
            work.levels[n_levels] = bin_
            n_levels += 1
    all_subsets = n_levels <= 2 or (n_slots > 2 and n_levels <= ALL_SUBSETS_UP_TO)
    # For two classes one ordering holds the best subset (Breiman et al. 1984, Theorem 4.5).
    for slot in range(1 if all_subsets or n_slots == 2 else n_slots):
        if all_subsets:
            best, found = _scan_subsets(work, n_levels, node, best)
        else:
            _order_levels(work, n_levels, slot, n_slots)
            best, found = _scan(work, work.levels, (0, n_levels, 1), -1, node, best)
        if found >= 0:
            for bin_ in range(bins.first[feature], bins.first[feature + 1]):
                work.level_side[bin_] = 0
            for level in range(n_levels):
                goes_left = found >> level & 1 if all_subsets else level <= found
                work.level_side[work.levels[level]] = 1 if goes_left else 2
    for slot in range(n_slots):
        histogram[slot, common] = 0.0
    return best


@inner_kernel
def _first_from(occupied: np.ndarray, start: int, stop: int, bin_: int) -> int:
    """Return the first position in `occupied[start:stop]` that holds `bin_` or more."""
    size = stop - start
    while size > 1:
        half = size >> 1
        start += half * (occupied[uint64(start + half - 1)] < bin_)
        size -= half
    return start + (size == 1 and occupied[uint64(start)] < bin_)


@kernel
def _best_split(
    bins: Bins, work: Workspace, n_occupied: int, node: tuple[int, float, float]
) -> tuple[int, int, bool]:
    """Return the feature (-1 for none), the last bin on the left, and whether missing goes left."""
    occupied = work.occupied
    best, choice = 0.0, (-1, 0, False)
    stop = 0
    while stop < n_occupied and best < node[1]:  # pure children cannot be beaten
        start = stop
        feature = int64(bins.feature[occupied[start]])
        missing = bins.first[feature + 1] - 1
        furthest = min(n_occupied, start + missing - bins.first[feature])
        stop = _first_from(occupied, start, furthest, missing + 1)
        if bins.nominal[feature]:
            score = _split_nominal(bins, work, start, stop, node, best)
            if score > best:
                best, choice = score, (feature, 0, False)
            continue
        known_stop = stop - (occupied[stop - 1] == missing)
        has_missing = known_stop < stop and _bin_weight(work, missing, node[0]) > 0
        # Scanning inward from both ends never needs the common bin's weight.
        middle = _first_from(occupied, start, known_stop, bins.common[feature])
        for seeded in range(1 + has_missing):
            seed = missing if seeded else -1
            best, found = _scan(work, occupied, (start, middle, 1), seed, node, best)
            if found >= 0:
                choice = (feature, int64(occupied[found]), seeded == 1)
            # Starting at the missing bin also tries missing against known.
            span = (known_stop - 1 + seeded, middle - 1, -1)
            best, found = _scan(work, occupied, span, -1, node, best)
            if found >= 0:
                choice = (feature, int64(occupied[found]) - 1, seeded == 0)
    return choice


@kernel
def _apply_split(
    bins: Bins,
    work: Workspace,
    tree: Tree,
    node: int,
    choice: tuple[int, int, bool],
    rows: np.ndarray,
    w: np.ndarray,
) -> int:
    """Partition `rows` in place, write the node's rule and return how many went left."""
    feature, last_left, missing_left = choice
    of_row, nominal = bins.of_cell[feature], bins.nominal[feature]
    missing = bins.first[feature + 1] - 1
    n_left = n_right = 0
    below, above, saw_missing, balance = -1, missing, False, 0.0
    for row in rows:
        bin_ = int64(of_row[row])
        if nominal:
            goes_left = 2 - int64(work.level_side[uint64(bin_)])
        elif bin_ == missing:
            goes_left = int64(missing_left)
        else:
            # Arithmetic in place of branches, which would be mispredicted half the time.
            left_mask = (bin_ - last_left - 1) >> 63
            goes_left = -left_mask
            below = max(below, bin_ | ~left_mask)
            above = min(above, bin_ + (missing & left_mask))
        saw_missing |= bin_ == missing
        balance += w[row] * (2 * goes_left - 1)
        rows[uint64(n_left)] = work.spare_rows[uint64(n_right)] = row
        n_left += goes_left
        n_right += 1 - goes_left
    for position in range(n_right):
        rows[n_left + position] = work.spare_rows[position]

    # What the node has not seen, missing values or levels, follows the heavier side.
    tree.feature[node] = feature
    tree.left_levels[node, :] = ~uint64(0) if nominal and balance >= 0 else uint64(0)
    if nominal:
        missing_left = work.level_side[missing] == 1
        tree.threshold[node] = np.nan
        for bin_ in range(bins.first[feature], missing):
            if work.level_side[bin_] == (2 if balance >= 0 else 1):
                level = int64(bins.value[bin_])
                tree.left_levels[node, level >> 6] ^= uint64(1) << uint64(level & 63)
    elif below < 0 or above == missing:
        tree.threshold[node] = -np.inf if below < 0 else np.inf
    else:
        low, high = bins.value[below], bins.value[above]
        midpoint = low / 2 + high / 2
        tree.threshold[node] = midpoint if low <= midpoint < high else low
    tree.missing_left[node] = missing_left if saw_missing else balance >= 0
    return n_left


@inner_kernel
def _weigh_classes(
    work: Workspace, y: np.ndarray, w: np.ndarray, rows: np.ndarray
) -> tuple[int, int, float, float, float]:
    """Give each class present a slot in `totals`.

    Return their count, the heaviest class, its weight, the total and the Gini risk.
    """
    totals = work.totals
    for code in range(len(totals)):
        totals[code] = 0.0
    run_class, run_weight = y[rows[0]], 0.0  # rows tend to come class by class
    for row in rows:
        if y[row] != run_class:
            totals[run_class] += run_weight
            run_class, run_weight = y[row], 0.0
        run_weight += w[row]
    totals[run_class] += run_weight
    n_slots, label, heaviest, total, squares = 0, 0, 0.0, 0.0, 0.0
    for code in range(len(totals)):
        weight = totals[code]
        if weight > 0:
            work.class_slot[code] = n_slots
            totals[n_slots] = weight
            n_slots += 1
            total += weight
            squares += weight * weight
            if weight > heaviest:
                label, heaviest = code, weight
    return n_slots, label, heaviest, total, total - squares / total if n_slots > 1 else 0.0


@kernel
def grow_trees(
    bins: Bins,
    work: Workspace,
    trees: Tree,
    risk: np.ndarray,
    y: np.ndarray,
    w: np.ndarray,
    fold: np.ndarray,
    n_folds: int,
    min_leaf: float,
    max_depth: int,
) -> np.ndarray:
    """Grow one tree on all rows, then one without each fold, end to end in `trees`.

    `risk` gets each node's Gini impurity times its share of its tree's weight.
    Return the roots, followed by the number of nodes.
    """
    roots = np.zeros(n_folds + 2, np.int64)
    pending = work.pending
    for index in range(n_folds + 1):
        n_rows, tree_weight = 0, 0.0
        for row in range(len(y)):
            if w[row] > 0 and fold[row] != index - 1:
                work.rows[n_rows] = row
                tree_weight += w[row]
                n_rows += 1
        root = node = roots[index]
        pending[0, 0], pending[0, 1], pending[0, 2] = 0, n_rows, 0
        end = root + 1
        while node < end:
            start, stop, depth = pending[node - root]
            rows = work.rows[start:stop]
            n_slots, label, heaviest, total, gini = _weigh_classes(work, y, w, rows)
            trees.left[node], trees.label[node], risk[node] = 0, label, gini / tree_weight
            # With other classes below half a leaf's weight, no split could change a label.
            if total >= 2 * min_leaf and 2 * (total - heaviest) >= min_leaf and depth < max_depth:
                n_occupied = _fill_histogram(bins, work, y, w, rows)
                choice = _best_split(bins, work, n_occupied, (n_slots, total, min_leaf))
                _clear_histogram(work, n_occupied, len(bins.value), n_slots)
                if choice[0] >= 0:
                    middle = start + _apply_split(bins, work, trees, node, choice, rows, w)
                    trees.left[node] = end
                    pending[end - root] = start, middle, depth + 1
                    pending[end - root + 1] = middle, stop, depth + 1
                    end += 2
            node += 1
        roots[index + 1] = end
    return roots


@inner_kernel
def _clear_histogram(work: Workspace, n_occupied: int, n_bins: int, n_slots: int) -> None:
    if 8 * n_occupied > n_bins:  # one sweep is cheaper than many scattered writes
        for slot in range(n_slots):
            for bin_ in range(n_bins):
                work.histogram[slot, bin_] = 0.0
    else:
        for slot in range(n_slots):
            for position in range(n_occupied):
                work.histogram[slot, work.occupied[position]] = 0.0
