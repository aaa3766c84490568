"""How large a model is, in each of the ways that a budget can count."""

import math
from typing import Any

from boostprune.shrinking.task import Task
from boostprune.shrinking.write import native_model
from boostprune.trees.formats.base import Format
from boostprune.trees.tree_sum import TreeSum


def n_bytes(task: Task, core: Any) -> int:
    """Return the size of a native model, by the user's own function if there is one."""
    if task.budget.size is not None:
        return int(task.budget.size(task.rebuild(core)))
    return (task.format if core is task.shell.core else task.writer).n_bytes(core)


def flash(task: Task, model: TreeSum, model_format: Format) -> int:
    """Return a bound on the compiled size of a model's header, or raise why it has none."""
    if task.calibration:
        raise TypeError("A CalibratedClassifierCV cannot be exported, so it takes no max_flash.")
    return task.header.flash(model, model_format)


def features_used(task: Task, model: TreeSum) -> list[int]:
    """Return the positions of the features that a model needs."""
    return sorted({f for c in model.used_columns.tolist() for f in task.format.features_of(c)})


def fits(task: Task, model: TreeSum) -> bool:
    """Whether the original, or a part of it, is within all sizes and limits."""
    budget = task.budget
    if not task.limits.admit_whole(model) or model.n_leaves > (budget.max_leaves or math.inf):
        return False
    if len(features_used(task, model)) > (budget.max_features or math.inf):
        return False
    if budget.max_flash is not None:
        # A leaf takes more than a bit, which spares laying out a large model.
        is_possible = model.n_leaves - len(model.trees) < 8 * budget.max_flash
        return is_possible and flash(task, model, task.format) <= budget.max_flash
    if budget.max_bytes is None:
        return True
    core = task.shell.core if model is task.original else native_model(task, model)
    return n_bytes(task, core) <= budget.max_bytes
