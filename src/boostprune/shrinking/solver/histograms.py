"""Sum the loss's slopes over a leaf's rows, in each bin of each feature.

`slopes` is shaped (rows, width + 1): a gradient for each output, and then the curvature. A
histogram is shaped (bins, width + 1), and feature f has the bins from `first[f]`.
"""

import numpy as np

from boostprune.core.kernel import add_pair, kernel
from boostprune.core.threads import in_parts, spans
from boostprune.shrinking.solver.bins import Bins

SPARSE_BELOW = 0.2  # share of the cells that are not in their feature's commonest bin
CELLS_PER_PART = 150_000


class Cells:
    """The bins of all rows, `by_feature` and `by_row`. Sparse ones are also listed row by row."""

    def __init__(self, by_feature: np.ndarray, bins: Bins) -> None:
        self.by_feature, self.by_row = by_feature, np.ascontiguousarray(by_feature.T)
        self.first, glance = bins.first, by_feature[:, :: by_feature.shape[1] // 2000 + 1]
        commonest = np.array([np.bincount(cells).argmax() for cells in glance], by_feature.dtype)
        self.is_sparse = np.mean(glance != commonest[:, None]) < SPARSE_BELOW
        per_row, self.n_bins = len(by_feature), int(self.first[-1])
        if self.is_sparse:
            rows, features = np.nonzero(self.by_row != commonest)
            self.listed = (self.first[features] + self.by_row[rows, features]).astype(np.uint32)
            self.starts = np.searchsorted(rows, np.arange(len(self.by_row) + 1))
            self.commonest = self.first[:-1] + commonest
            per_row = len(rows) // len(self.by_row) + 1
        self.rows_per_part = max(CELLS_PER_PART, 8 * self.n_bins) // per_row + 1

    def histogram(self, rows: np.ndarray, slopes: np.ndarray) -> np.ndarray:
        """Return the sums over some rows."""
        if len(rows) <= self.rows_per_part:
            return self._of_part(rows, slopes)
        parts = spans(len(rows), self.rows_per_part)
        first, *others = in_parts(lambda span: self._of_part(rows[span], slopes), parts)
        return sum(others, first)

    def _of_part(self, rows: np.ndarray, slopes: np.ndarray) -> np.ndarray:
        sums = np.zeros((self.n_bins, slopes.shape[1]))
        if self.is_sparse:
            _add_listed(rows, self.starts, self.listed, slopes, self.first, self.commonest, sums)
        elif slopes.shape[1] == 2:
            _add_pairs(rows, self.by_row, slopes, self.first, sums)
        else:
            _add_cells(rows, self.by_row, slopes, self.first, sums)
        return sums


@kernel
def _add_cells(
    rows: np.ndarray, cells: np.ndarray, slopes: np.ndarray, first: np.ndarray, sums: np.ndarray
) -> None:
    for row in rows:
        for feature in range(np.uint64(cells.shape[1])):
            place = np.uint64(first[feature]) + cells[row, feature]
            for k in range(sums.shape[1]):
                sums[place, k] += slopes[row, k]


@kernel
def _add_pairs(
    rows: np.ndarray, cells: np.ndarray, slopes: np.ndarray, first: np.ndarray, sums: np.ndarray
) -> None:
    """Do what `_add_cells` does for one output, on four rows at a time, which is quicker."""
    n_features, n_fours = np.uint64(cells.shape[1]), len(rows) // 4 * 4
    for place in range(0, n_fours, 4):
        a, b, c, d = rows[place], rows[place + 1], rows[place + 2], rows[place + 3]
        gradients = slopes[a, 0], slopes[b, 0], slopes[c, 0], slopes[d, 0]
        curvatures = slopes[a, 1], slopes[b, 1], slopes[c, 1], slopes[d, 1]
        for feature in range(n_features):
            start = np.uint64(first[feature])
            add_pair(sums, start + cells[a, feature], gradients[0], curvatures[0])
            add_pair(sums, start + cells[b, feature], gradients[1], curvatures[1])
            add_pair(sums, start + cells[c, feature], gradients[2], curvatures[2])
            add_pair(sums, start + cells[d, feature], gradients[3], curvatures[3])
    for row in rows[n_fours:]:
        for feature in range(n_features):
            start = np.uint64(first[feature])
            add_pair(sums, start + cells[row, feature], slopes[row, 0], slopes[row, 1])


@kernel
def _add_listed(
    rows: np.ndarray,
    starts: np.ndarray,
    listed: np.ndarray,
    slopes: np.ndarray,
    first: np.ndarray,
    commonest: np.ndarray,
    sums: np.ndarray,
) -> None:
    """Each feature's commonest bin gets what the others leave of the total."""
    for k in range(sums.shape[1]):
        total = size = 0.0
        for row in rows:
            slope = slopes[row, k]
            total, size = total + slope, size + abs(slope)
            for place in listed[starts[row] : starts[row + 1]]:
                sums[place, k] += slope
        for feature in range(len(commonest)):
            rest = total
            for place in range(first[feature], first[feature + 1]):
                rest -= sums[place, k]
            sums[commonest[feature], k] = rest if abs(rest) > 1e-11 * size else 0.0
