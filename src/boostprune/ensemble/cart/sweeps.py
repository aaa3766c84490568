"""Sort the training rows once, for all the trees that will be grown on them.

A *sweep* moves a feature's bins to one side of a split, a *step* at a time, and every step is a
candidate split. Sweeps start at both ends and stop short of the commonest bin, so sparse data is
cheap. Step s is the s-th bin from the sweep's end, and step 0 is the missing bin.

An *entry* says that a step moves a row: it packs (sweep, step, class, row) into one integer. In
ascending order, a node's entries list all its candidates, and one flat loop weighs them.

A *cell* merges the entries that differ only in their row. It is packed like them, with its own
number for a row, so the same loop reads either. A *histogram* holds a weight for every cell.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from boostprune.ensemble.cart.binning import Bins

# A sweep's number is its feature's, followed by these flags.
FROM_ABOVE, MISSING_FIRST, CATEGORICAL = 1, 2, 4
FLAG_BITS = 3
ENTRY_BITS = 62
MAX_CELLS = 2**17  # a histogram is filled at random, so it pays only while it fits the cache
CELLS_PER_ENTRY = 0.7  # beyond which merging saves less than it costs


class Layout(NamedTuple):
    """Where the fields of an entry start; the row has the lowest bits."""

    class_shift: int
    step_shift: int
    sweep_shift: int


class Sweeps(NamedTuple):
    """The entries of all training rows and, where merging them pays, their cells."""

    layout: Layout
    entries: np.ndarray
    row_start: np.ndarray  # (rows + 1,) how many entries the earlier rows have
    cells: np.ndarray
    cells_by_row: np.ndarray  # each entry's cell, row after row


def sort_rows(bins: Bins, y: np.ndarray, missing_is_largest: bool) -> Sweeps:
    """Lay out every feature's sweeps over rows with the class codes `y`."""
    layout = _fit_layout(bins, y)
    tails = y.astype(np.int64) << layout.class_shift | np.arange(len(y))
    entries = np.concatenate(
        [
            (feature << FLAG_BITS | flags) << layout.sweep_shift
            | step << layout.step_shift
            | tails[rows]
            for feature in range(len(bins.common))
            for flags, step, rows in _steps(bins, feature, missing_is_largest)
        ]
    )
    entries.sort()
    key, row = entries >> layout.class_shift, entries & ((1 << layout.class_shift) - 1)
    row_start = np.append(0, np.bincount(row, minlength=len(y)).cumsum()).astype(np.uint64)
    opens_cell = np.diff(key, prepend=-1) > 0
    n_cells = np.count_nonzero(opens_cell)
    if n_cells > min(MAX_CELLS, CELLS_PER_ENTRY * len(entries)):
        return Sweeps(layout, entries, row_start, np.empty(0, np.int64), np.empty(0, np.uint32))
    cells = key[opens_cell] << layout.class_shift | np.arange(n_cells)
    by_row = np.sort(row * MAX_CELLS + opens_cell.cumsum() - 1) % MAX_CELLS
    return Sweeps(layout, entries, row_start, cells, by_row.astype(np.uint32))


def _fit_layout(bins: Bins, y: np.ndarray) -> Layout:
    n_features, n_rows = bins.of_row.shape
    class_shift = (max(n_rows, MAX_CELLS) - 1).bit_length()
    step_shift = class_shift + int(y.max()).bit_length()
    sweep_shift = step_shift + int(np.diff(bins.first).max()).bit_length()
    n_bits = sweep_shift + FLAG_BITS + (n_features - 1).bit_length()
    if n_bits > ENTRY_BITS:
        raise ValueError(
            f"Numbering {n_rows:,} rows, {n_features:,} features, their values and "
            f"{y.max() + 1} classes takes {n_bits} bits; the limit is {ENTRY_BITS}. "
            "Round the features or use fewer rows."
        )
    return Layout(class_shift, step_shift, sweep_shift)


def _steps(
    bins: Bins, feature: int, missing_is_largest: bool
) -> Iterator[tuple[np.ndarray | int, np.ndarray | int, np.ndarray]]:
    """Yield the flags, steps and rows of a feature's entries."""
    rows = np.flatnonzero(bins.of_row[feature] != bins.common[feature])
    bin_, missing = bins.of_row[feature, rows].astype(np.int64), bins.first[feature + 1] - 1
    from_below = bin_ - bins.first[feature] + 1
    if bins.categorical[feature]:  # one sweep, in which "missing" is the last category
        yield CATEGORICAL, from_below, rows
        return
    above, known = bin_ > bins.common[feature], bin_ != missing
    flags, step = FROM_ABOVE * above, np.where(above, missing - bin_, from_below)
    if missing_is_largest:  # the missing rows open the sweep from above, and no other
        yield flags | MISSING_FIRST * above, step, rows
        return
    yield flags[known], step[known], rows[known]
    if not known.all():  # both sweeps again, with the missing rows on the other side
        yield MISSING_FIRST | flags, step, rows
        yield MISSING_FIRST, 0, rows[~known]
