"""What shrinking is set against: the original's first rounds, and retraining a small model.

`RETRAINING` is the one definition of the retrained rival. The study runs all of it, and the curve
and the benchmarks run the parts that are named here.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import product
from typing import Any, NamedTuple

import numpy as np

from boostprune.shrinking.objective import Score
from boostprune.shrinking.rows import Rows
from boostprune.shrinking.task import Task
from boostprune.trees.formats.base import Format, Training
from boostprune.trees.tree_sum import TreeSum


@dataclass(frozen=True)
class Grid:
    """Boosting at each learning rate and each number of leaves a tree, stopped at any round."""

    leaves: tuple[int, ...]
    rates: tuple[float, ...]
    most_rounds: int

    def part(self, leaves: range, rates: tuple[float, ...], most_rounds: int) -> "Grid":
        """Return the trials of this grid that are within some others, in ascending order."""
        return Grid(
            tuple(sorted(count for count in self.leaves if count in leaves)),
            tuple(sorted(rate for rate in self.rates if rate in rates)),
            min(self.most_rounds, most_rounds),
        )


# What most often passes comes first, since a model that has passed cuts the later trials short.
RETRAINING = Grid(leaves=(16, 8, 32, 4, 64, 2, 128), rates=(0.3, 0.5, 0.15, 0.8), most_rounds=1000)
IMITATING = replace(RETRAINING, rates=(0.5,))  # on the original's answers
QUICK = RETRAINING.part(range(4, 33), RETRAINING.rates, 250)  # for the curve
FOR_FLASH = RETRAINING.part(range(2, 65), (0.15, 0.3, 0.5), 400)
_QUICK_LEAVES = 4000  # for each output
_FOREST_LEAVES, _FOREST_TREES = (8, 32, 128, 512, 2048), 32  # a forest has no rate


class Candidate(NamedTuple):
    """A model with its score on the validation rows, and the format that can write it."""

    tree_sum: TreeSum
    score: float
    writer: Format

    def outputs(self, rows: Rows) -> np.ndarray:
        """Return the outputs, for which rows may be encoded otherwise than for the original."""
        model, writer = self.tree_sum, self.writer
        raw = np.vstack([model.raw(writer.encode(block.inner)) for block in rows.table.blocks()])
        offset = 0 if rows.offset is None else writer.raw_offset(rows.offset)
        return model.link.outputs(raw + offset)


def first_rounds(model: Format, score: Score, sizes: list[int]) -> list[Candidate]:
    """Return the longest start of a model within each size."""
    rows, used = score.objective.rows, model.tree_sum.used_columns
    columns = np.hstack([model.encode(block.inner)[used] for block in rows.table.blocks()])
    whole = model.tree_sum.with_only(used)
    offset = 0 if rows.offset is None else model.raw_offset(rows.offset)
    counts, candidates = whole.rounds_within(sizes), []
    for count, raw in zip(counts, whole.raw_by_rounds(columns, counts), strict=True):
        found = score.of_outputs(whole.link.outputs(raw + offset)).value
        candidates.append(Candidate(model.tree_sum.first_rounds(count), found, model))
    return candidates


def quick_trials(model: Format, n_leaves: int) -> Iterator[dict[str, Any]]:
    """Yield the arguments of `Format.retrained` for each trial, with rounds for `n_leaves`."""
    if model.is_forest:
        for leaves in _FOREST_LEAVES:
            yield {"leaves": leaves, "rounds": min(_FOREST_TREES, n_leaves // leaves + 1)}
        return
    most = min(_QUICK_LEAVES, n_leaves // model.tree_sum.n_groups)
    for leaves, rate in product(QUICK.leaves, QUICK.rates):
        yield {"leaves": leaves, "rate": rate, "rounds": min(QUICK.most_rounds, most // leaves + 1)}


def retrained(task: Task, sizes: list[int]) -> list[Candidate]:
    """Return the starts of small models that the original's library trains on all labelled rows."""
    training = as_training(task, task.everything)
    trained = (task.writer.retrained(training, **t) for t in quick_trials(task.writer, sizes[-1]))
    return [start for model in trained for start in first_rounds(model, task.scores[0], sizes)]


def as_training(task: Task, rows: Rows) -> Training:
    """Return the rows, weights, offset and constraints that a retrained model gets."""
    signs = np.zeros(task.format.n_features, int)
    for column, sign in task.limits.monotone.items():
        signs[task.format.features_of(column)] = sign
    if rows.queries is not None:
        rows = rows.take(np.argsort(rows.queries, kind="stable"))
    labels, is_transformed = task.training.on(rows), task.shell.target_transformer is not None
    return Training(
        rows.table.inner,
        labels.truth.reshape(np.asarray(rows.y).shape) if is_transformed else np.asarray(rows.y),
        None if (labels.weights == 1).all() else labels.weights,
        rows.offset,
        signs if signs.any() else None,
        rows.queries,
    )
