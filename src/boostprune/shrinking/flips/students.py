"""The two kinds of student: one that only decides alike, and one that keeps the outputs too."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from boostprune.shrinking.flips.decisions import Rule
from boostprune.shrinking.flips.examples import Focus
from boostprune.shrinking.flips.settings import FlipSettings
from boostprune.shrinking.solver.datafit import Datafit
from boostprune.shrinking.solver.distillation import Examples, make_datafit
from boostprune.shrinking.solver.path import Paths
from boostprune.trees.links import LOGISTIC, SOFTMAX
from boostprune.trees.losses import LogLoss
from boostprune.trees.tree_sum import TreeSum


class Students(NamedTuple):
    """The paths, and how a student's model becomes one that the library can hold."""

    paths: Paths
    finished: Callable[[TreeSum], TreeSum]


def keeping_outputs(rule: Rule, focus: Focus, settings: FlipSettings) -> Students:
    """Imitate the original under its own loss, with more weight near the boundary."""
    task, rows = rule.task, rule.task.training.rows
    weights = focus.weights * (1 + settings.emphasis * focus.nearness)
    offset = None if rows.raw_offset is None else rows.raw_offset[focus.sources]
    answers = task.original.link.response(focus.raw)
    examples = Examples(focus.cells, focus.sources, len(rows), answers, weights, offset)
    if task.format.counts_votes:
        examples = examples.sharpened(task.settings.vote_log_odds)
    template, loss = task.writer.tree_sum, task.training.loss
    paths = Paths(task.original, template, task.bins, examples, loss, task.limits, task.settings)
    return Students(paths, lambda model: model)


def deciding(rule: Rule, focus: Focus, settings: FlipSettings) -> Students:
    """Learn the original's distance from the boundary, magnified, as the log odds of a decision.

    Under the log loss, a row far from the boundary then costs nothing while it stays on its side.
    """
    task, rows = rule.task, rule.task.training.rows
    original, written = task.original, task.writer.tree_sum
    boundary, scale = rule.boundary(original), settings.sharpness / focus.band
    columns = np.eye(len(boundary))
    if original.width == 2 and original.link.is_average:  # one column says all
        columns = np.array([[-1.0], [1.0]])
    link = LOGISTIC if columns.shape[1] == 1 else SOFTMAX

    def magnified(model: TreeSum, by: np.ndarray) -> TreeSum:
        trees = [
            replace(tree, value=scale * (tree.value @ by if model.width > 1 else tree.value))
            for tree in model.trees
        ]
        return replace(model, base=scale * (model.base - boundary) @ by, trees=trees, link=link)

    teacher = template = magnified(original, columns)
    if written.width < teacher.width:  # the free form, in which the original's trees cannot stand
        teacher, template = original, replace(written, link=link)
    elif written is not original:
        template = replace(written, link=link)
    answers = link.response(scale * (focus.raw - boundary) @ columns)
    offset = None if rows.raw_offset is None else scale * rows.raw_offset[focus.sources]
    examples = Examples(focus.cells, focus.sources, len(rows), answers, focus.weights, offset)
    ridge = settings.ridge * (focus.weights.sum() / settings.largest_pool) ** 0.5
    ridge /= focus.weights[: len(rows)].mean()  # the unit of a student's weights
    tuned = replace(task.settings, ridge=ridge, iterations=settings.iterations)
    paths = _FixedRidge(teacher, template, task.bins, examples, LogLoss(link), task.limits, tuned)
    # A forest's shares are about a quarter of the log odds that a free form has for them.
    unit = 1 / scale if written.link == original.link else len(boundary) / scale
    return Students(paths, lambda model: _restored(model, written, rule.boundary(written), unit))


@dataclass(frozen=True)
class _FixedRidge(Paths):
    """The answers are on one scale whatever the original, so the ridge need not follow them."""

    @cached_property
    def datafit(self) -> Datafit:
        usual = make_datafit(self.examples, self.template, self.loss, self.settings)
        return replace(usual, ridge=self.settings.ridge)


def _restored(student: TreeSum, like: TreeSum, boundary: np.ndarray, unit: float) -> TreeSum:
    """Return a model with the link of `like` that decides as a student does.

    Near the boundary, it has about the original's outputs. The exception is a forest whose leaves
    must be distributions or positive: its outputs are drawn towards the boundary until they are.
    """
    if not like.link.is_average:
        trees = [replace(tree, value=unit * tree.value) for tree in student.trees]
        return replace(student, base=boundary + unit * student.base, trees=trees, link=like.link)
    n_trees = len(student.trees)
    moves = [n_trees * tree.value + student.base for tree in student.trees]
    if like.width == 2:
        moves = [np.hstack([-move, move]) / 2 for move in moves]
    elif like.width > 2:
        moves = [move - move.mean(axis=1, keepdims=True) for move in moves]
    falls = np.max(
        [-m[t.left < 0].min(axis=0) for m, t in zip(moves, student.trees, strict=True)], 0
    )
    unit = min(unit, *(0.999 * boundary / falls.clip(1e-300)))
    trees = [
        replace(tree, value=(boundary + unit * move) / n_trees)
        for tree, move in zip(student.trees, moves, strict=True)
    ]
    return replace(student, base=np.zeros(like.width), trees=trees, link=like.link)
