"""What a model decides, and how far each row is from another decision."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from boostprune.shrinking.rows import Rows
from boostprune.shrinking.task import Task
from boostprune.shrinking.write import native_model
from boostprune.trees.formats.base import Format
from boostprune.trees.tree_sum import TreeSum


@dataclass(frozen=True)
class Rule:
    """The likeliest class, or whether a probability or a value reaches the budget's threshold."""

    task: Task

    @cached_property
    def yes(self) -> int:
        """The column of the outputs that a threshold is for: that of the later class by default."""
        classes, named = self.task.format.classes, self.task.budget.threshold_class
        if classes is None:
            return 0
        return int(np.argsort(classes)[-1]) if named is None else classes.tolist().index(named)

    @property
    def description(self) -> str:
        """What is decided, in words."""
        classes, threshold = self.task.format.classes, self.task.budget.threshold
        if threshold is None:
            return "the likeliest class"
        what = "prediction" if classes is None else f"probability of class {classes[self.yes]}"
        return f"whether the {what} is at least {threshold:g}"

    def named(self, decision: int) -> str:
        """Return one decision in words."""
        classes = self.task.format.classes
        if classes is not None:
            return f"for class {classes[decision]}"
        side = "at least" if decision == self.yes else "below"
        return f"that the prediction is {side} {self.task.budget.threshold:g}"

    def of_original(self, rows: Rows) -> np.ndarray:
        """Return the decisions of the original, as its own library makes them."""
        task = self.task
        if task.calibration:
            return self._decide(task.calibration.folds.model.predict_proba(rows.table.X))
        return self._of_native(task.format, task.format.as_read, task.original, rows)

    def of_written(self, trees: TreeSum, rows: Rows) -> np.ndarray:
        """Return the decisions of a small model, as its own library makes them."""
        task, trees = self.task, self._as_released(trees)
        core = native_model(task, trees)
        if task.calibration:
            return self._decide(task.rebuild(core).predict_proba(rows.table.X))
        return self._of_native(task.writer, core, trees, rows)

    def of_trees(self, trees: TreeSum, rows: Rows) -> np.ndarray:
        """Return the decisions of a small model quickly. Rounding can settle a tie otherwise."""
        if self.task.calibration:
            return self.of_written(trees, rows)
        return self._decide(rows.outputs(self._as_released(trees)))

    def boundary(self, model: TreeSum) -> np.ndarray:
        """Return a raw sum of some model at which its decision changes."""
        task, threshold, n_outputs = self.task, self.task.budget.threshold, len(model.base)
        classes = task.format.classes
        if classes is None:
            at, transformer = np.array([[threshold]], float), task.shell.target_transformer
            at = at if transformer is None else np.reshape(transformer.transform(at), (1, 1))
            return model.link.raw_of(np.nan_to_num(at))[0]
        outputs = np.full((1, len(classes)), 1 / len(classes))
        if task.calibration and len(classes) == 2:
            outputs = self._uncalibrated
        elif threshold is not None:
            outputs = np.where(np.arange(2) == self.yes, threshold, 1 - threshold)[None]
        return model.link.raw_of(outputs[:, -n_outputs:])[0]

    @cached_property
    def _uncalibrated(self) -> np.ndarray:
        """The trees' probabilities that divide the rows of X as the calibrated model does."""
        rows = self.task.training.rows
        share = np.mean(self.of_original(rows) == self.yes)
        of_yes = np.quantile(rows.answers[:, self.yes], 1 - share)
        return np.where(np.arange(2) == self.yes, of_yes, 1 - of_yes)[None]

    def _as_released(self, trees: TreeSum) -> TreeSum:
        """Round the leaves as `write` will, for a header with integer inputs."""
        header = self.task.header
        return header.in_whole_steps(trees, self.task.writer) if header.options.is_whole else trees

    def _of_native(self, of: Format, core: Any, trees: TreeSum, rows: Rows) -> np.ndarray:
        if rows.offset is not None:  # which each library takes in its own way
            return self._decide(rows.outputs(trees))
        blocks = rows.table.blocks()
        return self._decide(np.vstack([of.outputs(core, block.inner) for block in blocks]))

    def _decide(self, outputs: np.ndarray) -> np.ndarray:
        threshold, transformer = self.task.budget.threshold, self.task.shell.target_transformer
        if threshold is None:
            return outputs.argmax(axis=1)
        if transformer is not None:
            outputs = np.reshape(transformer.inverse_transform(outputs), (-1, 1))
        is_yes = np.asarray(outputs[:, self.yes], float) >= threshold
        return np.where(is_yes, self.yes, 1 - self.yes)


def distances(centred: np.ndarray) -> np.ndarray:
    """Return how far each raw sum, less the boundary's, is from another decision."""
    if centred.shape[1] == 1:
        return np.abs(centred[:, 0])
    second, first = np.partition(centred, -2, axis=1)[:, -2:].T
    return first - second


def sides(centred: np.ndarray) -> np.ndarray:
    """Return the decision for each raw sum, less the boundary's."""
    return 1 * (centred[:, 0] > 0) if centred.shape[1] == 1 else centred.argmax(axis=1)
