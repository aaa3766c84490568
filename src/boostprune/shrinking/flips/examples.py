"""Rows near the boundary between decisions, where a student that must decide alike needs them.

Few rows of X lie there. So the original answers a large pool of synthetic rows, and the nearer one
is to the boundary, the likelier it is kept. Weights undo that choice.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import chain

import numpy as np

from boostprune.shrinking.flips.decisions import distances
from boostprune.shrinking.flips.settings import FlipSettings
from boostprune.shrinking.rows import BLOCK_CELLS, Rows
from boostprune.shrinking.solver.synthetic import Block, lacking_rows, near_rows
from boostprune.shrinking.task import Task


@dataclass(frozen=True)
class Focus:
    """The rows of X, and then synthetic ones, with the original's raw sums.

    Attributes
    ----------
    cells : ndarray of shape (features, rows)
    sources : ndarray of shape (rows,)
        The row of X that each is, or started from.
    raw : ndarray of shape (rows, outputs)
        With any offset.
    weights : ndarray of shape (rows,)
        For how many rows of the pool each stands.
    nearness : ndarray of shape (rows,)
        1 on the boundary, and near 0 far from it.
    band : float
        As in `FlipSettings`.
    pilot : Rows
        Other synthetic rows, which no student learns from.
    """

    cells: np.ndarray
    sources: np.ndarray
    raw: np.ndarray
    weights: np.ndarray
    nearness: np.ndarray
    band: float
    pilot: Rows


def focus_on(boundary: np.ndarray, task: Task, settings: FlipSettings) -> Focus:
    """Return examples around a raw sum of the original. No validation row has a part in them."""
    rows, bins, rng = task.training.rows, task.bins, task.rng()
    teacher, columns = task.original.with_only(bins.columns), rows.table.columns
    making = replace(task.settings, reach=settings.reach, share_between=settings.share_between)

    def near(count: int) -> Iterator[Block]:
        return near_rows(columns, bins, count, count / len(rows), making, rng)

    def with_offset(raw: np.ndarray, sources: np.ndarray) -> np.ndarray:
        return raw if rows.raw_offset is None else raw + rows.raw_offset[sources]

    n_pool = max(settings.pool_per_row * len(rows), settings.smallest_pool)
    n_pool = min(n_pool, settings.largest_pool, settings.pool_cells // len(columns))
    first = next(near(min(int(settings.pilot_share * n_pool), BLOCK_CELLS // len(columns))))
    pilot = rows.take(first.sources).moved_to(first.columns)
    gaps = distances(with_offset(pilot.table.raw, first.sources) - boundary)
    band = _band(gaps, task.budget.max_flips or 0, settings)

    def nearness(gaps: np.ndarray) -> np.ndarray:
        return 1 / (1 + (gaps / band).clip(0, 1e9) ** 4)

    scale = settings.kept_share / (nearness(gaps).mean() + settings.far_chance)
    everyone = np.arange(len(rows))
    real = with_offset(rows.table.raw, everyone)
    parts = [(bins.encode(columns).T, everyone, real, np.full(len(rows), settings.real_weight))]
    profiles, n_lacking = task.format.category_profiles(), n_pool // 20
    lacking = lacking_rows(columns, bins, profiles, n_lacking, making, rng)
    for made, sources, factors in chain(near(n_pool), lacking):
        raw = with_offset(teacher.raw(made), sources)
        chances = np.minimum(scale * (nearness(distances(raw - boundary)) + settings.far_chance), 1)
        kept = np.flatnonzero(rng.random(len(chances)) < chances)
        cells = bins.encode(made[:, kept]).T
        parts.append((cells, sources[kept], raw[kept], factors[kept] / chances[kept]))
    cells, sources, raw, factors = map(np.concatenate, zip(*parts, strict=True))
    weights = factors * rows.weights[sources] / rows.weights.mean()
    closeness = nearness(distances(raw - boundary))
    return Focus(np.ascontiguousarray(cells.T), sources, raw, weights, closeness, band, pilot)


def _band(gaps: np.ndarray, max_flips: float, settings: FlipSettings) -> float:
    """Return the band's width. Rows that lie exactly on the boundary do not make it vanish."""
    apart = gaps[gaps > 1e-9 * gaps.max()]
    share = min(settings.band_rows * max_flips, settings.widest_band)
    return float(np.quantile(apart, share)) if len(apart) else 1.0
