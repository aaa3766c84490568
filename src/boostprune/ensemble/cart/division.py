"""Hand a node's rows, and its entries or cells, down to its children.

Dividing loops write to both sides and advance one: a branch would be mispredicted half the time.
"""

import numpy as np
from numba import int64, uint32, uint64

from boostprune.core.kernel import inner_kernel, never_inline
from boostprune.ensemble.cart.binning import Bins
from boostprune.ensemble.cart.split_search import LEFT, ONE, Split
from boostprune.ensemble.cart.sweeps import Layout, Sweeps


@inner_kernel
def mark_by_category(
    bins: Bins, feature: int, category_side: np.ndarray, rows: np.ndarray, goes_left: np.ndarray
) -> None:
    """Set `goes_left` for the rows of a categorical split."""
    for row in rows:
        goes_left[row] = category_side[bins.of_row[uint64(feature), row]] == LEFT


@inner_kernel
def mark_by_threshold(
    bins: Bins, split: Split, rows: np.ndarray, goes_left: np.ndarray, spare: np.ndarray
) -> tuple[float, bool]:
    """Set `goes_left` for a numeric split. Return its threshold, and if a value was missing."""
    bin_of_row, missing = bins.of_row[split.feature], bins.first[split.feature + 1] - 1
    also_left = missing if split.missing_left else -1
    for place in range(uint64(len(rows))):
        spare[place] = bin_ = bin_of_row[rows[place]]
        goes_left[rows[place]] = (bin_ <= split.last_left) | (bin_ == also_left)
    # A gap on the wrong side of the cut is negative, and so huge when unsigned.
    gap_below = gap_above = uint32(len(bins.value))
    highest, last_left = uint32(0), split.last_left
    for place in range(uint64(len(rows))):
        gap_below = min(gap_below, uint32(last_left - spare[place]))
        gap_above = min(gap_above, uint32(spare[place] - last_left - 1))
        highest = max(highest, spare[place])
    below, above = split.last_left - int64(gap_below), split.last_left + 1 + int64(gap_above)
    if below < 0 or above >= missing:
        return -np.inf if below < 0 else np.inf, highest == missing
    low, high = bins.value[below], bins.value[above]
    midpoint = low / 2 + high / 2
    return midpoint if low <= midpoint < high else low, highest == missing


@inner_kernel
def divide_rows(rows: np.ndarray, goes_left: np.ndarray, spare: np.ndarray) -> int:
    """Move the rows that go left to the front, and return their number."""
    n_left = n_right = uint64(0)
    for row in rows:
        left = uint64(goes_left[row])
        rows[n_left] = spare[n_right] = row
        n_left += left
        n_right += ONE - left
    for place in range(n_right):
        rows[n_left + place] = spare[place]
    return int64(n_left)


@inner_kernel
def divide_entries(
    sweeps: Sweeps, entries: np.ndarray, goes_left: np.ndarray, left: np.ndarray, right: np.ndarray
) -> None:
    """Copy entries to two sides, in order. Each needs one spare place; one may be `entries`."""
    row_mask = (1 << sweeps.layout.class_shift) - 1
    n_left = uint64(0)
    for index in range(uint64(len(entries))):
        entry = entries[index]
        left[n_left] = right[index - n_left] = entry
        n_left += uint64(goes_left[uint64(entry & row_mask)])


@inner_kernel
def divide_cells(
    layout: Layout,
    cells: np.ndarray,
    weights: np.ndarray,
    count: int,
    part: np.ndarray,
    lists_part: bool,
) -> tuple[int, int]:
    """Take the histogram `part` out of the first `count` cells, and leave it empty.

    The cells that keep some weight stay at the front. If `lists_part`, those of `part` are
    listed from `count` + 1 on. Return the lengths of the two lists.
    """
    never_inline()
    cell_mask = (1 << layout.class_shift) - 1
    n_kept, stop = uint64(0), uint64(count + 1)
    for index in range(uint64(count)):
        cell = cells[index]
        number = uint64(cell & cell_mask)
        taken, part[number] = part[number], 0
        kept = weights[index] - taken
        cells[n_kept], weights[n_kept] = cell, kept
        n_kept += uint64(kept != 0)
        if lists_part:
            cells[stop], weights[stop] = cell, taken
            stop += uint64(taken != 0)
    return int64(n_kept), int64(stop) - count - 1


@inner_kernel
def count_entries(sweeps: Sweeps, rows: np.ndarray) -> int:
    """Return how many entries the rows have."""
    count = uint64(0)
    for place in range(uint64(len(rows))):
        count += sweeps.row_start[rows[place] + ONE] - sweeps.row_start[rows[place]]
    return int64(count)


@inner_kernel
def weigh_classes(rows: np.ndarray, y: np.ndarray, w: np.ndarray, weights: np.ndarray) -> None:
    """Sum the weight of the rows by class."""
    for code in range(uint64(len(weights))):
        weights[code] = 0
    for row in rows:
        weights[uint64(y[row])] += w[row]


@inner_kernel
def fill_histogram(sweeps: Sweeps, rows: np.ndarray, w: np.ndarray, histogram: np.ndarray) -> None:
    """Add the weight of the rows to their cells."""
    for row in rows:
        weight = w[row]
        for entry in range(sweeps.row_start[row], sweeps.row_start[row + ONE]):
            histogram[sweeps.cells_by_row[entry]] += weight


@inner_kernel
def subtract(whole: np.ndarray, part: np.ndarray) -> None:
    """Take `part` from `whole`, in place."""
    for index in range(uint64(len(whole))):
        whole[index] -= part[index]
