"""Notice that a boosted model was trained with an offset that the caller has left out.

The labels then hold an effect that the model was never meant to have, and a student would learn
it. Any of three signs gives that away, and each is rare from underfitting or overfitting alone:

- One split explains far more of the errors than any of the model's last rounds. Boosting is
  greedy, so it would have taken that split.
- So does one of the model's own first rounds, though it was still learning when it stopped. That
  is the trace of an offset that is an earlier model's answer.
- The model is overconfident on the very rows that its last rounds were fitted to.

A split that explains much without that lead cannot tell a lost offset from a model that stopped
short. Then an offset is only possible.

Evidence is the z value of a score test: the labels' pull along a direction, in standard errors.
"""

from dataclasses import replace
from enum import Enum, auto

import numpy as np

from boostprune.shrinking.objective import Labels
from boostprune.shrinking.rows import Rows
from boostprune.trees import structure
from boostprune.trees.formats.parts import OneOutput
from boostprune.trees.tree_sum import Tree

_TESTED_CELLS, _TESTED_ROWS = 10_000_000, 2000  # whichever is more
_COMPARED_ROUNDS = 10  # at each end
_DROWNED = 0.25  # of the largest variance among the outputs
_SMALLEST_SIDE = 0.05  # of a split, as a share of the rows
_CLEAR_SPLIT, _CLEAR_SLOPE, _CLEAR_FIT = 5.5, 4, 3  # z values; the first is the best of many
_SPLIT_LEAD, _ROUND_LEAD = 1.5, 1.3  # of a z value over the last rounds'
# The least correlation of a sign with the errors. On new rows, any model's own mistakes show too.
_ON_TRAINING_ROWS, _ON_NEW_ROWS = 0.1, 0.3


class LostOffset(Enum):
    """What the labels say of an offset that was left out."""

    UNSEEN = auto()
    POSSIBLE = auto()
    SHOWN = auto()


def lost_offset(labels: Labels) -> LostOffset:
    """Return whether rows without an offset show that the model was trained with one."""
    rows, original = labels.rows, labels.rows.reader.format.tree_sum
    model = rows.reader.format  # of which any parts are each asked
    could_have_one = model.takes_offset and not original.is_mean and not model.parts
    if rows.offset is not None or not could_have_one or not labels.loss.fits_the_mean:
        return LostOffset.UNSEEN
    if _is_drowned(rows):
        return LostOffset.UNSEEN
    most = max(_TESTED_CELLS // (len(rows.reader.used) * len(original.base)), _TESTED_ROWS)
    labels = labels.take(rows.spaced(most))
    rows, pull = labels.rows, _pull(labels, labels.rows.answers)
    split, slope = _best_split(rows, pull), _along(pull, rows.table.raw)
    if split < _CLEAR_SPLIT and abs(slope) < _CLEAR_SLOPE:
        return LostOffset.UNSEEN

    step = original.n_groups
    rounds = [original.trees[first : first + step] for first in range(0, len(original.trees), step)]
    rounds = [trees for trees in rounds if any(tree.n_leaves > 1 for tree in trees)]
    first, last = (
        max((_along(pull, _sum(rows, trees)) for trees in end), default=0)
        for end in (rounds[:_COMPARED_ROUNDS], rounds[-_COMPARED_ROUNDS:])
    )
    last_quarter = [tree for trees in rounds[len(rounds) * 3 // 4 :] for tree in trees]
    recalibrated = _pull(labels, labels.recalibrated(rows.answers))
    fit = _along(recalibrated, _sum(rows, last_quarter))
    is_seen = fit > _CLEAR_FIT

    squares = np.square(pull).sum(axis=1)
    n_effective = squares.sum() ** 2 / np.square(squares).sum()  # few, if a class is rare
    least = (_ON_TRAINING_ROWS if is_seen else _ON_NEW_ROWS) * n_effective**0.5
    # Where classes are separable, all errors have one sign, and any early tree explains them.
    is_early_round_usable = last > _CLEAR_FIT and first < n_effective**0.5
    if (
        split > max(_CLEAR_SPLIT, _SPLIT_LEAD * last, least)
        or (is_early_round_usable and first > max(_CLEAR_SPLIT, _ROUND_LEAD * last, least))
        or (is_seen and -slope > max(_CLEAR_SLOPE, least))
    ):
        return LostOffset.SHOWN
    # After few rounds a model is merely too unsure, and any split between classes shows that.
    if split > max(_CLEAR_SPLIT, least) and _best_split(rows, recalibrated) > _CLEAR_SPLIT:
        return LostOffset.POSSIBLE
    return LostOffset.UNSEEN


def _is_drowned(rows: Rows) -> bool:
    """Whether these are one output's rows, and its trees were grown for another in larger units.

    Then much is left to learn in any case, and only that other output can show an offset.
    """
    part = rows.reader.format
    if not isinstance(part, OneOutput) or not part.like.shares_trees or part.classes is not None:
        return False
    some = rows.table.take(rows.spaced(_TESTED_ROWS)).inner
    variances = part.like.outputs(part.model, some).var(axis=0)
    return bool(variances[part.span].max() < _DROWNED * variances.max())


def _pull(labels: Labels, outputs: np.ndarray) -> np.ndarray:
    """Return the weighted negative gradient of the loss, in the shape of the raw sum."""
    pull = labels.loss.pull(labels.truth, outputs) * labels.weights[:, None]
    return pull[:, -labels.rows.table.raw.shape[1] :]


def _sum(rows: Rows, trees: list[Tree]) -> np.ndarray:
    part = replace(rows.reader.format.tree_sum, trees=trees)
    return rows.table.sum_of(part) if trees else 0 * rows.table.raw


def _along(pull: np.ndarray, direction: np.ndarray) -> float:
    terms = (pull * (direction - direction.mean(axis=0))).sum(axis=1)
    return float(terms.sum() / max(np.linalg.norm(terms), 1e-300))


def _best_split(rows: Rows, pull: np.ndarray) -> float:
    """Return the evidence for the best threshold or category that the model was free to use."""
    model, n_rows = rows.reader.format, len(rows)
    original = model.tree_sum
    constrained = structure.monotone_columns(original) if model.monotone is None else model.monotone
    categorical = {tree.feature[node] for tree in original.trees for node in tree.categories}
    centred, best = pull - pull.mean(axis=0), 0.0
    for column, cells in zip(rows.reader.used.tolist(), rows.table.columns, strict=True):
        if column in constrained:
            continue
        order = np.argsort(cells)
        _, starts, counts = np.unique(cells[order], return_index=True, return_counts=True)
        sums, squares = (np.add.reduceat(part[order], starts) for part in (centred, centred**2))
        total = squares.sum(axis=0)
        if column not in categorical:
            counts, sums, squares = (part.cumsum(axis=0) for part in (counts, sums, squares))
        share = counts[:, None] / n_rows
        variance = (1 - share) ** 2 * squares + share**2 * (total - squares)
        z = np.abs(sums) / np.sqrt(variance.clip(1e-300))
        is_wide = np.minimum(share, 1 - share)[:, 0] >= _SMALLEST_SIDE
        best = max(best, z[is_wide].max(initial=0))
    return best
