"""The fifth stage: turn the chosen trees into a model of their library, and check that."""

import copy
from dataclasses import dataclass, replace
from typing import Any

from boostprune.shrinking.task import Task
from boostprune.trees.formats.dispatch import open_model
from boostprune.trees.tree_sum import TreeSum


@dataclass(frozen=True)
class Choice:
    """The accepted trees, or None if the original stays as it is.

    `warnings` are for the user, and `notes` only for the report. `miss` says why there are no
    trees, if none are shown to meet the budget, and `closest` then has those that came nearest.
    """

    task: Task
    trees: TreeSum | None
    warnings: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()
    miss: str = ""
    closest: TreeSum | None = None

    @property
    def tree_sum(self) -> TreeSum:
        """The trees of the result, which may be the original's."""
        return self.trees or self.task.original


@dataclass(frozen=True)
class Result:
    """A choice as the library's own `core`, and as the whole `model` within its wrappers."""

    choice: Choice
    core: Any
    model: Any


def write(choice: Choice) -> Result:
    """Return new models, which share nothing with the original."""
    choice = _in_whole_steps(choice)
    task, trees = choice.task, choice.trees
    if task.limits.excess_comparisons(choice.tree_sum) > 0:
        raise RuntimeError("The small model exceeds max_comparisons. This is a bug in boostprune.")
    core = copy.deepcopy(task.shell.core) if trees is None else native_model(task, trees)
    if task.budget.needs_header:
        task.header.check(open_model(core, missing=task.missing), task.budget.max_flash)
    if task.calibration and trees is None:
        return Result(choice, core, copy.deepcopy(task.calibration.folds.model))
    return Result(choice, core, task.rebuild(core))


def _in_whole_steps(choice: Choice) -> Choice:
    """Give the result the very numbers of a header with integer inputs, if it is to have one."""
    task, notes = choice.task, choice.notes
    if not task.will_round(choice.tree_sum):
        return choice
    if choice.trees is None:
        notes += ("Its leaves are rounded to the header's whole steps.",)
    trees = task.header.in_whole_steps(choice.tree_sum, task.writer)
    return replace(choice, trees=trees, notes=notes)


def native_model(task: Task, trees: TreeSum) -> Any:
    """Return the library's model without wrappers, once it has been reloaded and checked."""
    writer, rows = task.writer, task.training.rows
    model = writer.write(trees.recounted(rows.table.columns, task.reader.used))
    if 0 < (getattr(model, "max_depth", None) or 0) < trees.depth:
        model.max_depth = trees.depth
    rows.check_trees(writer, writer.reloaded(model), trees, "As written")
    return model
