"""Ask of every output what is otherwise asked of a model's only one."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
import pandas as pd

from boostprune.shrinking.objective import Labels
from boostprune.shrinking.outputs.units import is_constant
from boostprune.shrinking.task import Task
from boostprune.trees.tree_sum import TreeSum

Test = Callable[[TreeSum], bool]
_NAMED = 5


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


def never_varies(output: Task) -> bool:
    """Whether the original gives one answer to all rows, which any small model then gives too."""
    return all(
        is_constant(output.format, o.rows.answers) for o in (output.training, output.held_out)
    )


def check_each(task: Task, check: Callable[[Task], None]) -> None:
    """Run a check on every output that varies."""
    for name, output in task.outputs.items():
        if not never_varies(output):
            with naming(task, name):
                check(output)


def failing(task: Task, test_for: Callable[[Task], Test]) -> Callable[[TreeSum], Iterator]:
    """Return a function that yields the names of the outputs in which a model fails a test."""
    tests = {name: test_for(own) for name, own in task.outputs.items() if not never_varies(own)}

    def names(model: TreeSum) -> Iterator:
        for name, part in zip(task.outputs, task.format.split(model), strict=True):
            if name in tests and not tests[name](part):
                yield name

    return names


def holding_for_each(task: Task, test_for: Callable[[Task], Test]) -> Test:
    """Return the test that a model passes if each of its outputs passes its own."""
    names = failing(task, test_for)
    return lambda model: not any(True for _ in names(model))


def where(task: Task, model: TreeSum, test_for: Callable[[Task], Test]) -> str:
    """Return a sentence that names the outputs in which a model fails, if there are several."""
    names = list(failing(task, test_for)(model)) if task.format.is_several else []
    return f" It misses in {called(task, names)}." if names else ""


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
        before, after = score.original, score(part)
        is_imitated = not isinstance(score.objective, Labels)
        rows.append(
            {
                "leaves": np.nan if task.format.shares_trees else part.n_leaves,
                "scoring": score.name + " against the original" * is_imitated,
                "before": before.value,
                "after": after.value,
                "difference": after.value - before.value,
                "interval": (after - before).margin(),
            }
        )
    table = pd.DataFrame(rows, pd.Index(list(task.outputs), name="output", tupleize_cols=False))
    return table.drop(columns="leaves") if task.format.shares_trees else table
