"""Synthetic rows, which the original labels so that a student sees it between the real ones.

Rows are given by the original's used columns, shaped (features, rows).
"""

from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy.spatial import cKDTree

from boostprune.core.kernel import kernel
from boostprune.shrinking.solver.bins import Bins, Feature
from boostprune.shrinking.solver.settings import Settings

_COMPARED_FEATURES, _COMPARED_ROWS, _NEIGHBOURS = 32, 8, 3
_FEWEST_COPIES, _BLOCK_CELLS = 4, 4_000_000


class Block(NamedTuple):
    """Synthetic rows, the real row that each started from, and its weight against that one's."""

    columns: np.ndarray
    sources: np.ndarray
    factors: np.ndarray


def near_rows(
    columns: np.ndarray,
    bins: Bins,
    count: int,
    weight: float,
    settings: Settings,
    rng: np.random.Generator,
) -> Iterator[Block]:
    """Yield `count` rows that together have `weight` times that of the real ones.

    Most are drawn towards a near neighbour. The others get a cell or two of a random row.
    """
    n_features, n_rows = columns.shape
    neighbours = neighbours_of(columns, bins, rng)
    every_source = np.sort(np.resize(rng.permutation(n_rows), count))
    for sources in np.array_split(every_source, -(-count * n_features // _BLOCK_CELLS)):
        is_between = rng.random(len(sources)) < settings.share_between
        near = neighbours[rng.integers(len(neighbours), size=len(sources)), sources]
        partners = np.where(is_between, near, rng.integers(n_rows, size=len(sources)))
        swapped = rng.integers(n_features, size=(2, len(sources)))
        swapped[1] = np.where(rng.random(len(sources)) < 0.5, *swapped)
        made, other = columns.take(sources, axis=1), columns.take(partners, axis=1)
        places, rows = np.nonzero(made != other)
        start, end, is_near = made[places, rows], other[places, rows], is_between[rows]
        is_swapped = (swapped[0, rows] == places) | (swapped[1, rows] == places)
        step = np.where(is_near, settings.reach * rng.random(len(rows)), is_swapped)
        with np.errstate(invalid="ignore", over="ignore"):
            between = start + step * (end - start)
        is_smooth = is_near & np.isfinite(between) & ~bins.is_categorical[places]
        made[places, rows] = np.where(is_smooth, between, np.where(step > 0.5, end, start))
        yield Block(made, sources, np.full(len(sources), weight * n_rows / count))


def lacking_rows(
    columns: np.ndarray,
    bins: Bins,
    profiles: list,
    most: int,
    settings: Settings,
    rng: np.random.Generator,
) -> Iterator[Block]:
    """Yield copies of real rows with a value that the original tells apart, but no real row has.

    Without them, a student could predict anything for such a value. `profiles` are those of
    `Format.category_profiles`.
    """
    n_rows = columns.shape[1]
    found: list[tuple] = [
        ([place], [value], share)
        for place, feature in enumerate(bins.features)
        for value, share in _lacking(feature, columns[place], settings)
    ]
    for of_original, values in profiles:
        found += _lacking_profiles(columns, bins, of_original, values, settings)
    if not found:
        return
    shares = np.array([share for *_, share in found])
    shares = shares * min(settings.all_lacking / shares.sum(), 1)
    fewest = np.clip(most // len(found), 1, _FEWEST_COPIES)
    copies = np.maximum((shares * most).astype(int), fewest)
    every_kind = np.repeat(np.arange(len(found)), copies)
    for kinds in np.array_split(every_kind, len(every_kind) * len(columns) // _BLOCK_CELLS + 1):
        sources = rng.integers(n_rows, size=len(kinds))
        made = columns.take(sources, axis=1)
        for kind, start, count in zip(
            *np.unique(kinds, return_index=True, return_counts=True), strict=True
        ):
            places, values, _ = found[kind]
            made[places, start : start + count] = np.array(values)[:, None]
        yield Block(made, sources, (shares * n_rows / copies)[kinds])


def _lacking_profiles(
    columns: np.ndarray, bins: Bins, of_original: np.ndarray, values: np.ndarray, settings: Settings
) -> list:
    is_used = np.isin(of_original, bins.columns)
    places = bins.columns.searchsorted(of_original[is_used])
    if not len(places):
        return []
    counts = Counter(map(tuple, columns[places].T.tolist()))
    share = min(np.median(list(counts.values())) / columns.shape[1], settings.lacking_category)
    known = dict.fromkeys(map(tuple, values[:, is_used].tolist()))
    return [(places, profile, share) for profile in known if profile not in counts]


def _lacking(
    feature: Feature, cells: np.ndarray, settings: Settings
) -> Iterator[tuple[float, float]]:
    """Yield values that the cells lack, each with the share of the rows that it deserves."""
    counts, edges = (
        np.bincount(feature.bins(cells), minlength=len(feature.edges) + 2),
        feature.edges,
    )
    if feature.is_categorical:
        usual = np.median(counts[counts > 0]) / len(cells)
        yield from (
            (code, min(usual, settings.lacking_category)) for code in edges[counts[:-2] == 0]
        )
        if not counts[-2]:
            yield -1, min(usual, settings.lacking_others)
        return
    n_below = np.cumsum(counts[:-2])
    for side, is_empty in enumerate((n_below == 0, n_below == counts[:-1].sum())):
        takes_missing = (feature.missing_left != side) & (counts[-1] > 0)
        beyond = np.flatnonzero(is_empty & ~takes_missing & (np.abs(edges) < 1e30))
        reach = feature.reach[side, beyond]
        for edge, share in zip(edges[beyond], reach, strict=True):
            yield np.nextafter(edge, np.inf) if side else edge, share * reach.max() / reach.sum()


def neighbours_of(columns: np.ndarray, bins: Bins, rng: np.random.Generator) -> np.ndarray:
    """Return a few near rows for each: the nearest of those beside it in a random k-d tree."""
    importances = np.array([feature.importance for feature in bins.features])
    compared = np.argsort(-importances, kind="stable")[:_COMPARED_FEATURES]
    points = np.empty((columns.shape[1], len(compared)), np.float32)
    for axis, place in enumerate(compared):
        cells = bins.features[place].bins(columns[place])
        ranks = np.cumsum(counts := np.bincount(cells)) - counts / 2
        scale = (importances[place] / (importances.max() or 1)) ** 0.25
        points[:, axis] = ranks[cells] / len(cells) * scale
    found = np.empty((_NEIGHBOURS, len(points)), np.int64)
    for nearest in found:
        order = cKDTree(points * rng.lognormal(0, 0.5, len(compared)), leafsize=8).indices
        nearest[order] = order[_nearest_beside(points[order], _COMPARED_ROWS)]
    return found


@kernel
def _nearest_beside(points: np.ndarray, window: int) -> np.ndarray:
    """Return for each of (rows, axes) the nearest that is at most `window` rows away."""
    best, least = np.arange(len(points)), np.full(len(points), np.inf)
    for row in range(len(points)):
        for other in range(row + 1, min(row + window + 1, len(points))):
            distance = 0.0
            for axis in range(points.shape[1]):
                distance += (points[row, axis] - points[other, axis]) ** 2
            if distance < least[row]:
                least[row], best[row] = distance, other
            if distance < least[other]:
                least[other], best[other] = distance, row
    return best
