"""Take a sample of many rows that keeps the rare ones, with weights that undo the choice."""

from dataclasses import replace

import numpy as np

from boostprune.shrinking.rows import Reader, Rows
from boostprune.shrinking.solver.settings import Settings


def sample_size(reader: Reader, max_leaves: int | None, settings: Settings) -> int:
    """Return on how many rows trees are grown. Without a size, a twentieth is expected to stay."""
    original = reader.format.tree_sum
    wanted = settings.rows_per_leaf * (max_leaves or original.n_leaves // 20)
    affordable = settings.sample_cells // max(len(reader.used), 8 * len(original.base))
    return min(max(wanted, settings.smallest_sample), settings.largest_sample, affordable)


def sample(rows: Rows, count: int, rng: np.random.Generator) -> tuple[Rows, np.ndarray]:
    """Return about `count` rows, or all if there are no more, and their positions.

    Half are drawn by weight. The other half give each class, or the events of a count, an equal
    part, both by the labels and by the original's answers.
    """
    if len(rows) <= count:
        return rows, np.arange(len(rows))
    if rows.queries is not None:  # whole queries, in a random order
        turns = rng.permutation(rows.queries.max() + 1)[rows.queries]
        kept = np.flatnonzero(turns <= np.partition(turns, count)[count])
        return rows.take(kept), kept
    chances = rows.weights / rows.weights.sum()
    if rows.reader.format.tree_sum.link.is_positive:
        signs = [rows.answers] if rows.truth is None else [rows.answers, rows.truth]
        rarity = sum(sign @ _reciprocal(rows.weights @ sign) for sign in signs) * rows.weights
        chances = chances + rarity / rarity.sum()
    chances = _scaled_to(chances, count)
    # A systematic sample of a random order: each row has its chance, and the count is exact.
    order = rng.permutation(len(rows))
    marks = np.floor(np.cumsum(chances[order]) + (start := rng.random()))
    kept = np.sort(order[np.diff(marks, prepend=np.floor(start)) > 0])
    taken = rows.take(kept)
    return replace(taken, weights=taken.weights / chances[kept]), kept


def _reciprocal(totals: np.ndarray) -> np.ndarray:
    return np.divide(1, totals, out=np.zeros(len(totals)), where=totals > 0)


def _scaled_to(chances: np.ndarray, count: int) -> np.ndarray:
    """Scale chances so that they sum to `count`, with none above one."""
    descending = -np.sort(-chances)
    rest = np.cumsum(descending[::-1])[::-1][:count]
    scales = (count - np.arange(count)) / rest  # if that many of the largest are certain
    return np.minimum(chances * scales[np.argmax(descending[:count] * scales <= 1)], 1)
