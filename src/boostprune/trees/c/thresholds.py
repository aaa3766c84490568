"""Carry a split's threshold back through the pipeline, and into the header's type of input.

The *edge* of a split is the last double that the whole model sends left. Doubles use it as it is.
Among floats, one cell can hold doubles of both sides, and it goes where the user's values in it go.
"""

from typing import Any, NamedTuple

import numpy as np
from sklearn.utils import _safe_indexing as take_rows  # public despite its name

from boostprune.trees.c import floats, readings
from boostprune.trees.c.features import Features
from boostprune.trees.c.readings import Reading
from boostprune.trees.c.steps import SCALES_HALF_FLOATS

OBSERVED_ROWS = 500
# Floats are too coarse if their shared cells are more than this share of a feature's range.
MOST_SHARED, BINS = 3e-3, 255


class Placed(NamedTuple):
    """For each split, the last input that goes left, and what is known of the values beside it."""

    thresholds: np.ndarray
    is_decimal: np.ndarray  # that the model gets them as short decimals
    is_too_coarse: np.ndarray  # that floats cannot keep the two sides apart
    is_in_floats: np.ndarray  # that the pipeline gets them, and so computes, in 32 bits


class Thresholds:
    """The thresholds of one model's features. With `X`, its rows decide what they can."""

    def __init__(self, features: Features, dtype: Any, X: Any = None) -> None:
        self.features, self.dtype, self.X = features, dtype, X
        self._found: dict[Any, dict[tuple[int, float], float]] = {np.float32: {}, np.float64: {}}
        self._readings: dict[int, Reading | None] = {}
        self._sorted: dict[int, tuple[np.ndarray, np.ndarray]] = {}

    def place(self, columns: np.ndarray, limits: np.ndarray) -> Placed:
        """Place all of a model's distinct numeric splits, since they explain each other."""
        is_standardised = [self.features.source_of(c).is_standardised for c in columns.tolist()]
        if _are_half_floats(limits[np.array(is_standardised, bool)]):
            raise TypeError(SCALES_HALF_FLOATS)
        placed = self._place(columns, limits)
        # Histograms part infinity from the numbers by a threshold such as 1e300.
        is_at_the_end = np.isposinf(placed.thresholds) & np.isfinite(limits)
        thresholds = np.where(is_at_the_end, np.finfo(self.dtype).max, placed.thresholds)
        return placed._replace(thresholds=thresholds)

    def _place(self, columns: np.ndarray, limits: np.ndarray) -> Placed:
        features, none = self.features, np.zeros(len(limits), bool)
        edges = self.last_left(columns, limits, np.float64)
        if not len(limits) or (features.format.compares_floats and not features.has_steps):
            found = edges if self.dtype is np.float64 else floats.nearest(edges)
            return Placed(found, ~none, none, none)
        sources = {column: features.source_of(column) for column in set(columns.tolist())}
        owners = np.array([sources[column].feature for column in columns.tolist()])
        grid = readings.find_grid(edges, owners)
        by_feature = readings.infer_readings(features, columns, limits, owners, grid)
        by_feature |= {s.feature: readings.FLOATS for s in sources.values() if s.saw_floats}
        self._study_rows(columns)
        observed = {column: self._readings.get(column) for column in sources}
        by_feature |= {sources[c].feature: r for c, r in observed.items() if r is not None}
        read = [by_feature.get(feature) for feature in owners.tolist()]

        def has(*wanted: Reading) -> np.ndarray:
            return np.array([reading in wanted for reading in read])

        in_floats = self.last_left(columns, limits, np.float32)
        is_seen = np.array([observed.get(column) is not None for column in columns.tolist()])
        is_float = has(readings.FLOATS, readings.WIDENED)
        if self.dtype is np.float64:
            is_rounded = (has(readings.FLOATS) & features.has_steps) | (is_float & is_seen)
            rounded = np.where(has(readings.FLOATS), in_floats, floats.at_most(edges))
            found = np.where(is_rounded, floats.top_of_cell(rounded), edges)
            return Placed(found, ~is_rounded, none, has(readings.FLOATS))
        is_between = not features.format.touching_side
        is_decimal = (has(readings.DECIMALS) & (grid.is_on | is_seen)) | (is_between & ~is_float)
        found = np.select(
            [has(readings.FLOATS), has(readings.WIDENED), is_decimal],
            [in_floats, floats.at_most(edges), _for_decimals(edges)],
            self._for_touching_values(columns, limits, owners, edges, in_floats),
        )
        is_multiple = has(readings.MULTIPLES) & grid.is_on
        found = np.where(
            is_multiple, _keeping(found, grid.values(readings.MULTIPLES), edges), found
        )
        kept = self._keeping_rows(columns, limits, found)
        # A library that compares doubles puts its thresholds on a true grid exactly.
        is_exact = np.isclose(edges, grid.values(readings.DECIMALS), 1e-12, 1e-30)
        is_on_grid = grid.is_on & (is_exact | is_float | features.format.compares_floats)
        is_too_coarse = _merges_whole_numbers(edges) | (_is_dense(edges, columns) & ~is_on_grid)
        if not features.has_steps:  # behind which an edge is sought only among the floats
            is_too_coarse |= (abs(edges) > np.finfo(np.float32).max) & (abs(edges) < 1e299)
        is_decimal &= (kept == found) & ~is_multiple
        return Placed(kept, is_decimal, is_too_coarse & ~(is_seen & is_float), has(readings.FLOATS))

    def last_left(self, columns: np.ndarray, limits: np.ndarray, dtype: Any) -> np.ndarray:
        """Return the last number that keeps each column within its limit, as the model gets it."""
        features, found = self.features, self._found[dtype]
        if not features.has_steps:
            rounded = floats.at_most(limits)
            if dtype is np.float32:
                return rounded
            return floats.top_of_cell(rounded) if features.format.compares_floats else limits
        keys = list(zip(columns.tolist(), limits.tolist(), strict=True))
        if new := [key for key in dict.fromkeys(keys) if key not in found]:
            at, within = (np.array(field) for field in zip(*new, strict=True))

            def holds(values: np.ndarray) -> np.ndarray:
                cells = features.scaled(at.repeat(values.shape[1]), values.ravel(), dtype)
                return cells.reshape(values.shape) <= within[:, None]

            last = floats.last_that(holds, len(new), dtype)
            found.update(zip(new, last.tolist(), strict=True))
        return np.array([found[key] for key in keys], dtype)

    def _for_touching_values(
        self,
        columns: np.ndarray,
        limits: np.ndarray,
        owners: np.ndarray,
        edges: np.ndarray,
        in_floats: np.ndarray,
    ) -> np.ndarray:
        """Give the shared cell to the side on which the library puts the value that it split at.

        If every threshold of a feature is what some float becomes, those floats are kept too.
        """
        is_finite = np.isfinite(in_floats)
        is_right = self.features.format.touching_side == "right"
        if is_right:
            found = floats.below(floats.nearest(floats.above(edges)))
            touching, wanted = floats.above(in_floats), floats.above(floats.nearest(limits))
        else:
            found, touching, wanted = floats.nearest(edges), in_floats, limits
        found = _keeping(_keeping(found, np.floor(edges), edges), np.floor(edges) + 1, edges)
        made = self.features.scaled(columns, np.where(is_finite, touching, 0), np.float32)
        hits = np.bincount(owners, (made == wanted) | ~is_finite) / np.bincount(owners).clip(1)
        wider = np.minimum(found, in_floats) if is_right else np.maximum(found, in_floats)
        return np.where(is_finite & (hits[owners] >= 0.5), wider, found)

    def _study_rows(self, columns: np.ndarray) -> None:
        """Note how X's values are read in some columns, and sort their cells with those values."""
        features, X = self.features, self.X
        if X is None or not (new := sorted(set(columns.tolist()) - set(self._sorted))):
            return
        sources = [features.source_of(column) for column in new]
        owners, parts = [source.feature for source in sources], []
        for block in features.blocks(X.shape[0]):
            rows = take_rows(X, block)
            cells = np.hstack([part[new] for _, part in features.column_parts(rows)])
            parts.append((features.coded(rows).T[owners], cells))
        x, cells = map(np.hstack, zip(*parts, strict=True))
        first = (table[:, :OBSERVED_ROWS] for table in (x, cells))
        found = readings.observed_readings(features, np.array(new), *first)
        self._readings.update(zip(new, found, strict=True))
        for column, source, values, own in zip(new, sources, x, cells, strict=True):
            is_plain = np.isfinite(values) & np.isfinite(own) & (values != source.marker)
            order = np.lexsort((values[is_plain], own[is_plain]))
            ascending = np.pad(floats.nearest(values[is_plain][order]), 1)
            ascending[[0, -1]] = -np.inf, np.inf
            self._sorted[column] = own[is_plain][order], ascending

    def _keeping_rows(
        self, columns: np.ndarray, limits: np.ndarray, found: np.ndarray
    ) -> np.ndarray:
        """Move each threshold as little as puts the rows of X on their own sides."""
        if self.X is None:
            return found
        last_left, first_right = np.zeros((2, len(found)), np.float32)
        for column in set(columns.tolist()):
            (cells, ascending), here = self._sorted[column], columns == column
            count = cells.searchsorted(limits[here], "right")
            last_left[here], first_right[here] = ascending[count], ascending[count + 1]
        moved = np.where(first_right < np.inf, np.minimum(found, floats.below(first_right)), found)
        return np.where(last_left < first_right, np.maximum(moved, last_left), found)


def _are_half_floats(limits: np.ndarray) -> bool:
    """Whether most thresholds have the 11 bits of a float16, or the 12 of a middle between two.

    A `StandardScaler` does not record that type. Rounder numbers, such as 1, show nothing.
    """
    digits = np.frexp(np.unique(limits[(abs(limits) > 1e-3) & (abs(limits) < 1e5)]))[0]
    has_12, has_6 = (abs(digits - np.rint(digits * n) / n) < 2.0**-23 for n in (2**12, 2**6))
    return bool((has_12 & ~has_6).sum() >= max(3, (~has_6).sum() / 2))


def _for_decimals(edges: np.ndarray) -> np.ndarray:
    shared = floats.nearest(edges)
    return np.where(floats.as_typed(shared) <= edges, shared, floats.below(shared))


def _keeping(thresholds: np.ndarray, values: np.ndarray, edges: np.ndarray) -> np.ndarray:
    """Move each threshold as little as leaves one double on its own side, once that is a float."""
    rounded = floats.nearest(values)
    left, right = np.maximum(thresholds, rounded), np.minimum(thresholds, floats.below(rounded))
    return np.where(abs(edges) < 2**24, np.where(values <= edges, left, right), thresholds)


def _merges_whole_numbers(edges: np.ndarray) -> np.ndarray:
    whole = np.floor(edges)
    return (floats.nearest(whole) == floats.nearest(whole + 1)) & (abs(edges) < 1e30)


def _is_dense(edges: np.ndarray, columns: np.ndarray) -> np.ndarray:
    """Whether a column varies so little for its size that ordinary rows fall in shared cells."""
    is_dense = np.zeros(len(edges), bool)
    for column in np.unique(columns):
        own = np.flatnonzero((columns == column) & (abs(edges) < 1e30))
        # LightGBM has a threshold on each side of zero, and a scaler makes the two one number.
        if len(own) < 2 or np.allclose(edges[own], edges[own[0]], 1e-13, 0):
            continue
        cells = np.spacing(abs(floats.nearest(edges[own]))).astype(float)
        # Thresholds on floats, or halfway between two, were learnt from floats.
        halves = 2 * edges[own] / cells
        holds_floats = np.mean(abs(halves - np.rint(halves)) < 0.01) > 0.75
        shared, span = min(len(own), BINS) * np.median(cells), np.ptp(edges[own])
        is_dense[own] = shared > MOST_SHARED * span and not holds_floats
    return is_dense
