"""Give each output, or each class that is set against the rest, an ordinary task of its own."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from boostprune.core.warn import warn
from boostprune.shrinking.budget import Budget
from boostprune.shrinking.objective import BesideLabels, Labels
from boostprune.shrinking.outputs.each import called, has_default_score, naming, never_varies
from boostprune.shrinking.outputs.units import by_column
from boostprune.shrinking.rows import Reader, Rows
from boostprune.shrinking.task import Task
from boostprune.shrinking.tolerance import check_decidable
from boostprune.trees.formats.base import OWN_STEPS

WEIGHTED = "The outputs weigh the rows differently, and share their trees."
_PROBED_ROWS = 200


def with_outputs(task: Task, read: Callable[..., Task]) -> Task:
    """Return a task with those of its outputs. `read` is `read_task`."""
    model, rows = task.format, task.everything
    if not model.parts:
        return task
    if model.has_own_steps and task.budget.max_features is not None:
        raise ValueError(f"max_features cannot be counted, since {OWN_STEPS}.")
    held_out = None if task.validation is None else task.validation.rows
    if held_out and rows.names and held_out.names and rows.names != held_out.names:
        raise ValueError(
            f"y has the columns {list(rows.names)}, and y of validation has {list(held_out.names)}."
        )
    names: Any = rows.names or range(len(model.parts))
    if model.classes is not None:
        names = model.classes[-len(model.parts) :].tolist()
    outputs, rng = {}, task.rng()
    for place, (name, reader) in enumerate(zip(names, _readers(task), strict=True)):
        with naming(task, name):
            outputs[name] = read(
                reader,
                _of_output(rows, place),
                held_out and _of_output(held_out, place),
                _budget_of_each(task),
                random_state=int(rng.integers(2**63)),
                settings=task.settings,
                criteria=task.criteria,
            )
    return with_doubts(_imitating_the_weak(replace(task, outputs=outputs)))


def with_doubts(task: Task) -> Task:
    """Let the whole distrust its labels for any reason that one of its outputs has."""
    outputs = task.outputs.values()
    doubts, reasons = [own.doubt for own in outputs], [own.withheld for own in outputs]
    if task.format.shares_trees:
        reasons += [WEIGHTED for own in outputs if own.training.class_weights is not None]
    doubt, withheld = (next(filter(None, found), "") for found in (doubts, reasons))
    return replace(task, doubt=doubt, withheld=withheld)


def _imitating_the_weak(task: Task) -> Task:
    """Hold an output whose labels decide nothing to the original, if the rows serve the others.

    One rare label among many would otherwise refuse the call. A user's score needs the labels.
    """
    if not (task.format.is_several and task.has_tolerance and has_default_score(task)):
        return task
    varied = {name: own for name, own in task.outputs.items() if not never_varies(own)}
    weak = {
        name: own.held_out
        for name, own in varied.items()
        if isinstance(own.held_out, Labels) and not _is_decidable(own)
    }
    if not 0 < len(weak) < len(varied):
        return task
    warn(
        f"On the validation rows, the model does not beat a constant in {called(task, [*weak])}. "
        "There, the small model must stay close to the original's answers, or be shown to be no "
        "worse on the labels."
    )
    imitating = {
        name: replace(varied[name], validation=BesideLabels.of(labels))
        for name, labels in weak.items()
    }
    return replace(task, outputs=task.outputs | imitating)


def _is_decidable(output: Task) -> bool:
    try:
        check_decidable(output)
    except ValueError:
        return False
    return True


def _readers(task: Task) -> list[Reader]:
    model, shell, rows = task.format, task.shell, task.training.rows
    transformers: list = [None] * len(model.parts)
    if shell.target_transformer is not None:
        transformers = by_column(shell.target_transformer, rows.answers[rows.spaced(_PROBED_ROWS)])
    return [task.reader.of_part(*each) for each in enumerate(transformers)]


def _of_output(rows: Rows, place: int) -> dict[str, Any]:
    """Labels that never vary teach nothing, and so that output is imitated."""
    y = None if rows.y is None else rows.reader.format.divided(rows.y)[place]
    is_varied = y is not None and np.any(y != y[0])
    return {"X": rows.table.X, "y": y if is_varied else None, "sample_weight": rows.weights}


def _budget_of_each(task: Task) -> Budget:
    """Keep what holds for each output by itself. `max_leaves` only sets the size of a sample."""
    budget = task.budget
    if not task.format.is_several:  # the tolerances are about all classes together
        return Budget(
            max_leaves=budget.max_leaves,
            max_depth=budget.max_depth,
            header=budget.header,
            form=budget.form,
        )
    of_the_whole = (
        "max_bytes",
        "size",
        "max_flash",
        "max_comparisons",
        "max_trees",
        "max_features",
    )
    return replace(budget, **dict.fromkeys(of_the_whole))  # type: ignore[arg-type]
