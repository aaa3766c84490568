"""Hold `max_flips` for each of several outputs, or for classes that are set against the rest.

An output with trees of its own goes the usual way. Otherwise, models of the whole are tested in an
order that is fixed without the validation rows, and the first failure in any output ends the tests.
Either way, each output's bound has the risk of one test.
"""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from boostprune.shrinking.accept import accept, accept_at_once
from boostprune.shrinking.budget import LIMITS, SIZES, TOLERANCES
from boostprune.shrinking.flips.choose import FlipTest, choose_alike, read_test
from boostprune.shrinking.flips.settings import FlipSettings
from boostprune.shrinking.outputs.apart import Apart, choose_apart, may_stay, within_limits
from boostprune.shrinking.outputs.each import called, naming, where
from boostprune.shrinking.search import Tick, search
from boostprune.shrinking.solver.path import sizes_between
from boostprune.shrinking.task import Task
from boostprune.shrinking.tolerance import tolerance_test
from boostprune.shrinking.tune import tune
from boostprune.shrinking.write import Choice
from boostprune.trees.tree_sum import TreeSum


class FlipTests:
    """One test for each output. A classifier that is made of parts has one, for the whole."""

    def __init__(self, task: Task) -> None:
        self.task, self.tests = task, dict[Any, FlipTest]()
        if not task.format.is_several:
            self.tests[None] = read_test(task)
            return
        for name, output in task.outputs.items():
            with naming(task, name):
                self.tests[name] = read_test(output)

    def each(self, model: TreeSum) -> Iterator[tuple[Any, FlipTest, TreeSum]]:
        """Yield each output's name and test, with its part of a model."""
        parts = self.task.format.split(model) if self.task.format.is_several else [model]
        return zip(self.tests, self.tests.values(), parts, strict=True)

    def failing(self, model: TreeSum) -> dict[Any, int]:
        """Return the flips of the library's own model, in the outputs that have too many."""
        counts = ((name, test, test.count_as_written(own)) for name, test, own in self.each(model))
        return {name: count for name, test, count in counts if count > test.allowed()}

    def load(self, model: TreeSum) -> float:
        """Return the worst output's flips on synthetic rows, as a share of what would pass."""
        loads = []
        for _, test, own in self.each(model):
            rule, rows = test.rule, test.rule.task.between.rows
            flips = rule.of_trees(own, rows) != rule.of_trees(rule.task.original, rows)
            loads.append(np.mean(flips) * len(test.rows) / max(test.allowed(), 0.5))
        return float(max(loads))

    def described(self, model: TreeSum) -> str:
        """Say what an accepted model is shown to keep."""
        counts = [(test.count_as_written(own), test) for _, test, own in self.each(model)]
        count, test = max(counts, key=lambda found: found[0])
        each = " In each output, it flips on at most" if len(counts) > 1 else " It flips on"
        text = (
            f"The decision is {test.rule.description}.{each} {test.described(count)}, so with "
            f"{1 - test.risk:.0%} confidence on at most {100 * test.limit:g}% of rows like them."
        )
        if self.task.has_tolerance:
            return text
        return f"{text} Only decisions are kept. Add a tolerance for the numbers behind them."


def choose_each_alike(task: Task, tick: Tick) -> Choice:
    """Return the smallest model within `max_flips`, or with a size the best, if it is within."""
    if task.calibration:
        raise ValueError(
            "max_flips takes no calibration around a OneVsRestClassifier. Pass the model inside it."
        )
    if task.format.is_several and task.header.options.is_whole:
        raise ValueError(
            "max_flips takes no header with integer inputs for several outputs. Shrink for that "
            "header within a size, and count the flips with `compare_models`."
        )
    tests = FlipTests(task)
    if (choice := accept_at_once(task)) and choice.trees is None:
        return choice
    if choice:
        return _first_that_passes(tests, [choice.tree_sum])
    if task.is_sized:
        blind = _blind(task)
        best = (
            choose_apart(blind, tick) if task.format.is_apart else accept(search(tune(blind), tick))
        )
        return _first_that_passes(tests, [best.tree_sum])
    if task.format.is_apart and task.format.is_several:
        return _each_by_itself(tests, tick)
    return _smallest(tests, tick)


def _each_by_itself(tests: FlipTests, tick: Tick) -> Choice:
    """An output that misses keeps its own trees, if they are within the limits."""
    task = tests.task
    choices = [choose_alike(own, tick) for own in within_limits(task)]
    missed = {name: own for name, own in zip(task.outputs, choices, strict=True) if own.miss}
    misses = [f"For {called(task, [name])}: {own.miss}" for name, own in missed.items()]
    if len(missed) == len(choices) or not all(may_stay(own.task) for own in missed.values()):
        closest = task.format.join([own.closest or own.tree_sum for own in choices])
        return Choice(task, None, miss=misses[0], closest=closest)
    model = task.format.join([own.tree_sum for own in choices])
    kept = f" So the trees of {called(task, [*missed])} are as they were."
    return Choice(task, model, tuple(miss + kept for miss in misses[:1]), (tests.described(model),))


def _smallest(tests: FlipTests, tick: Tick) -> Choice:
    """Grow until a model should pass easily, and test the way back down."""
    settings, grown, loads = FlipSettings(), [], []
    for model in _growing(_blind(tests.task), tick):
        grown.append(model)
        loads.append(tests.load(model))
        is_large = model.n_leaves > settings.grown_up_to * len(model.base) ** 0.5
        if loads[-1] <= settings.safe_flips or is_large:
            break
    if not grown:  # since the original is hardly more than a constant
        return _first_that_passes(tests, [tests.task.original.as_constant()])
    descent, passed = grown[int(np.argmin(loads)) :: -1], []
    for model in descent:
        if any(test.count(own) > test.allowed() for _, test, own in tests.each(model)):
            break
        passed.append(model)
    return _first_that_passes(tests, passed[::-1] or descent[:1])


def _growing(task: Task, tick: Tick) -> Iterator[TreeSum]:
    if task.format.is_apart:
        yield from Apart(task, tick).path()
        return
    paths = tune(task).paths
    sizes = sizes_between(paths.template.n_groups, task.original.n_leaves, task.settings.step)
    for student in paths.growing(sizes[:-1]):
        tick(student.n_leaves)
        yield student.model()


def _first_that_passes(tests: FlipTests, models: list[TreeSum]) -> Choice:
    """If none passes, say how the last one misses."""
    task, budget = tests.task, tests.task.budget
    is_within = tolerance_test(task) if task.has_tolerance else lambda model: True
    for model in models:
        if is_within(model) and not tests.failing(model):
            return Choice(task, model, notes=(tests.described(model),))
    subject = "The closest smaller model"
    if task.is_sized:
        subject = f"The best model within {budget.spelt(SIZES + LIMITS)}"
    if failing := tests.failing(model):
        name = max(failing, key=lambda name: failing[name])
        whose = f" in {called(task, [name])}" * task.format.is_several
        flips = tests.tests[name].described(failing[name])
        why = f"max_flips={budget.max_flips:g}. It flips {flips}{whose}."
    else:
        why = f"{budget.spelt(TOLERANCES)}.{where(task, model, tolerance_test)}"
    miss = f"{subject} is not shown to be within {why} Allow more, or give more rows."
    return Choice(task, None, miss=miss, closest=model)


def _blind(task: Task) -> Task:
    """Return a task that imitates the original within its sizes, and has no validation rows."""
    unset: dict[str, Any] = dict.fromkeys([*TOLERANCES, "max_flips", "threshold"])
    return replace(
        task,
        budget=replace(task.budget, scorings=(None,), **unset),
        training=task.training.imitation,
        validation=None,
        outputs={name: _blind(own) for name, own in task.outputs.items()},
    )
