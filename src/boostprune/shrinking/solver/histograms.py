"""Sum the loss's slopes over a leaf's rows, in each bin of each feature.

`slopes` is shaped (rows, width + 1): a gradient for each output, and then the curvature. A
histogram is shaped (bins, width + 1), and feature f has the bins from `first[f]`.
"""

import numpy as np

from boostprune.core.kernel import kernel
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
        self.per_row = len(by_feature)
        if self.is_sparse:
            rows, features = np.nonzero(self.by_row != commonest)
            self.listed = (self.first[features] + self.by_row[rows, features]).astype(np.uint32)
            self.starts = np.searchsorted(rows, np.arange(len(self.by_row) + 1))
            self.commonest = self.first[:-1] + commonest
            self.per_row = len(rows) // len(self.by_row) + 1

    def histogram(self, rows: np.ndarray, slopes: np.ndarray) -> np.ndarray:
        """Return the sums over some rows."""

        def of_part(span: slice) -> np.ndarray:
            sums = np.zeros((self.first[-1], slopes.shape[1]))
            if self.is_sparse:
                _add_listed(
                    rows[span], self.starts, self.listed, slopes, self.first, self.commonest, sums
                )
            else:
                _add_cells(rows[span], self.by_row, slopes, self.first.view(np.uint64), sums)
            return sums

        size = max(CELLS_PER_PART, 8 * self.first[-1]) // self.per_row + 1
        if len(rows) <= size:
            return of_part(slice(None))
        first, *others = in_parts(of_part, spans(len(rows), size))
        return sum(others, first)


@kernel
def _add_cells(
    rows: np.ndarray, cells: np.ndarray, slopes: np.ndarray, first: np.ndarray, sums: np.ndarray
) -> None:
    n_features, n_sums, flat = np.uint64(cells.shape[1]), sums.shape[1], sums.reshape(-1)
    for row in rows:
        if n_sums == 2:
            gradient, curvature = slopes[row, 0], slopes[row, 1]
            for feature in range(n_features):
                place = np.uint64(2) * (first[feature] + cells[row, feature])
                flat[place] += gradient
                flat[place + np.uint64(1)] += curvature
        else:
            for feature in range(n_features):
                place = first[feature] + cells[row, feature]
                for k in range(n_sums):
                    sums[place, k] += slopes[row, k]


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
