"""Ask of every output what is otherwise asked of a model's only one."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
import pandas as pd

from boostprune.scoring.estimate import FEWEST_FOR_A_BOUND
from boostprune.shrinking.objective import BesideLabels, Labels
from boostprune.shrinking.outputs.units import is_constant
from boostprune.shrinking.task import Task
from boostprune.trees.formats.base import Format
from boostprune.trees.tree_sum import TreeSum

Test = Callable[[TreeSum], bool]
_NAMED = 5
_CLEAR_SKILL = 1.25  # standard errors of the gain over a constant, or 2.5 of a correlation


@contextmanager
def naming(task: Task, name: Any) -> Iterator[None]:
    """Say which output an error is about."""
    try:
        yield
    except ValueError as error:
        raise ValueError(f"For {called(task, [name])}: {error}") from None


def called(task: Task, names: list) -> str:
    """Return words for some outputs."""
    nouns = ("output", "outputs") if task.format.is_several else ("class", "classes")
    more = f" and {len(names) - _NAMED} more" * (len(names) > _NAMED)
    return f"the {nouns[len(names) > 1]} {', '.join(map(repr, names[:_NAMED]))}{more}"


def tree_for_each(model: Format, count: int) -> str:
    """Return words for the fewest trees that a model can have, which are so many."""
    if not model.is_several:
        return "a tree of each class"
    return "a tree of each output" + " and class" * (count > len(model.parts))


def never_varies(output: Task) -> bool:
    """Whether the original gives one answer to all rows, which any small model then gives too."""
    return all(
        is_constant(output.format, o.rows.answers) for o in (output.training, output.held_out)
    )


def has_default_score(task: Task) -> bool:
    """Whether any tolerance is on the model's own loss, and is a share of it."""
    return task.budget.tolerance is None and all(each is None for each in task.budget.scorings)


def no_worse_on_noise(output: Task) -> Test:
    """Return the second way to pass, for an output in which the original shows no clear skill.

    Its answers there may be noise, which no small model can imitate. A rare label has no such way,
    since its few rows would not show a skill that the original has.
    """
    labels, confidence = _labels_of(output), output.criteria.confidence
    if labels is None or not has_default_score(output) or labels.n_cases < FEWEST_FOR_A_BOUND:
        return lambda model: False
    answers = labels.rows.answers
    gain = labels.mean_loss(labels.constant) - labels.mean_loss(labels.recalibrated(answers))
    if gain.value > _CLEAR_SKILL * gain.standard_error:
        return lambda model: False
    before = labels.mean_loss(answers)
    return lambda model: (before - labels.loss_of(model)).is_surely_above(0, confidence)


def _labels_of(output: Task) -> Labels | None:
    own = output.validation
    if isinstance(own, BesideLabels):
        return own.labels
    return own if isinstance(own, Labels) and not output.doubt else None


def check_each(task: Task, check: Callable[[Task], None]) -> None:
    """Run a check on every output that varies."""
    for name, output in task.outputs.items():
        if not never_varies(output):
            with naming(task, name):
                check(output)


def failing(task: Task, test_for: Callable[[Task], Test]) -> Callable[[TreeSum], Iterator]:
    """Return a function that yields the names of the outputs in which a model fails a test."""
    varied = {name: own for name, own in task.outputs.items() if not never_varies(own)}
    tests = {name: (no_worse_on_noise(own), test_for(own)) for name, own in varied.items()}

    def names(model: TreeSum) -> Iterator:
        for name, part in zip(task.outputs, task.format.split(model), strict=True):
            if name in tests and not any(test(part) for test in tests[name]):
                yield name

    return names


def holding_for_each(task: Task, test_for: Callable[[Task], Test]) -> Test:
    """Return the test that a model passes if each of its outputs passes its own."""
    names = failing(task, test_for)
    return lambda model: not any(True for _ in names(model))


def where(task: Task, model: TreeSum, test_for: Callable[[Task], Test], subject: str = "It") -> str:
    """Return a sentence that names the outputs in which a model fails, if there are several."""
    names = list(failing(task, test_for)(model)) if task.format.is_several else []
    return f" {subject} misses in {called(task, names)}." if names else ""


def said_of_each(
    task: Task, model: TreeSum, say: Callable[[Task, TreeSum], str | None]
) -> str | None:
    """Return a warning about a model. Of several outputs, it is the first one's that has any."""
    if not task.format.is_several:
        return say(task, model)
    parts = zip(task.outputs.items(), task.format.split(model), strict=True)
    said = {
        name: text
        for (name, own), part in parts
        if not never_varies(own) and (text := say(own, part))
    }
    if not said:
        return None
    first, *others = said
    alike = f" Much the same goes for {called(task, others)}." if others else ""
    return f"For {called(task, [first])}: {said[first]}{alike}"


def table_of_outputs(task: Task, model: TreeSum) -> pd.DataFrame | None:
    """Return each output's leaves and scores, or None if there is only one."""
    if not task.format.is_several:
        return None
    rows = []
    for output, part in zip(task.outputs.values(), task.format.split(model), strict=True):
        score = output.scores[0]
        if isinstance(weak := output.validation, BesideLabels) and no_worse_on_noise(output)(part):
            score = weak.labels.score()
        before, after = score.original, score(part)
        answers = score.objective.rows.answers, score.objective.rows.outputs(part)
        if is_constant(output.format, np.vstack(answers)):
            after = before  # since they differ only by rounding
        is_same, change = after is before or np.array_equal(*answers), after - before
        is_imitated = not isinstance(score.objective, Labels)
        rows.append(
            {
                "leaves": np.nan if task.format.shares_trees else part.n_leaves,
                "scoring": score.name + " against the original" * is_imitated,
                "before": before.value,
                "after": after.value,
                "difference": after.value - before.value,
                "interval": change.margin() if is_same else change.safe_margin(),
            }
        )
    table = pd.DataFrame(rows, pd.Index(list(task.outputs), name="output", tupleize_cols=False))
    return table.drop(columns="leaves") if task.format.shares_trees else table
