"""Choose a model that is shown, on the validation rows, to change few enough decisions.

Of many models that are tested, one would pass by luck. So they are tested in an order that is fixed
without those rows, from large to small, and the first failure ends the tests. A model beyond the
limit can then be accepted only if the first such model in the order passes, which has the risk of
one test. This is fixed-sequence testing. Where a second sequence may be needed, the two share the
risk.
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from boostprune.scoring.share import more_rows, most_flips, upper_bound
from boostprune.shrinking import sizes
from boostprune.shrinking.accept import accept_at_once, missed_tolerance
from boostprune.shrinking.budget import LIMITS, SIZES
from boostprune.shrinking.comparison.result import percent
from boostprune.shrinking.flips.checks import check_decides, check_fresh, too_few
from boostprune.shrinking.flips.decisions import Rule
from boostprune.shrinking.flips.examples import focus_on
from boostprune.shrinking.flips.sequences import Sequences
from boostprune.shrinking.flips.settings import FlipSettings
from boostprune.shrinking.flips.students import Students, deciding, keeping_outputs
from boostprune.shrinking.rows import Rows
from boostprune.shrinking.search import Tick, best_of_size
from boostprune.shrinking.task import Task
from boostprune.shrinking.tolerance import tolerance_test
from boostprune.shrinking.tune import Plan, within_features
from boostprune.shrinking.write import Choice
from boostprune.trees.tree_sum import TreeSum


@dataclass(frozen=True)
class FlipTest:
    """The validation rows, of which each counts once, and the limit on their flips."""

    rule: Rule
    rows: Rows
    limit: float
    risk: float

    @cached_property
    def wanted(self) -> np.ndarray:
        """The original's decisions."""
        return self.rule.of_original(self.rows)

    def allowed(self, share_of_risk: float = 1.0) -> int:
        """Return the most flips that pass."""
        return most_flips(self.limit, len(self.rows), share_of_risk * self.risk)

    def count(self, model: TreeSum) -> int:
        """Return the flips of a tree sum."""
        return int(np.sum(self.rule.of_trees(model, self.rows) != self.wanted))

    def count_as_written(self, model: TreeSum) -> int:
        """Return the flips of the library's own model, which are the ones that a user gets."""
        return int(np.sum(self.rule.of_written(model, self.rows) != self.wanted))

    def described(self, n_flips: int) -> str:
        """Return a count in words."""
        n_rows = len(self.rows)
        return f"{n_flips:,} of {n_rows:,} validation rows ({percent(n_flips / n_rows)})"


def choose_alike(task: Task, tick: Tick, settings: FlipSettings | None = None) -> Choice:
    """Return the smallest model within `max_flips`, or with a size the best, if it is within."""
    settings, task = settings or FlipSettings(), _without_labels_to_calibrate(task)
    test = read_test(task)
    choice = accept_at_once(task)
    if choice and choice.trees is None:
        return choice
    if choice:
        return _of_one(test, choice.tree_sum)
    rule, budget = test.rule, task.budget
    focus = focus_on(rule.boundary(task.original), task, settings)
    # Bytes are counted while a student learns, so it must have the library's own link.
    needs_outputs = task.has_tolerance or task.calibration or budget.max_bytes or budget.max_flash
    paths, finished = (keeping_outputs if needs_outputs else deciding)(rule, focus, settings)
    paths = within_features(task, paths, budget.max_leaves or task.original.n_leaves // 4)
    if task.is_sized:
        blind = replace(task, validation=None)
        return _of_one(test, finished(best_of_size(Plan(blind, paths), tick)))
    passable = test.allowed() / len(test.rows)
    students = [Students(paths, finished)]
    if not needs_outputs:
        sharp = deciding(rule, focus, replace(settings, sharpness=settings.sharp))
        students.append(sharp._replace(paths=replace(sharp.paths, limits=paths.limits)))
    return _smallest(test, Sequences(rule, students, focus.pilot, passable, settings, tick))


def _without_labels_to_calibrate(task: Task) -> Task:
    """A calibration on labels would move the boundary, so the original's answers stand in."""
    if not (calibration := task.calibration):
        return task
    wanted = calibration.folds.model.predict_proba(calibration.rows.table.X)
    return replace(task, calibration=replace(calibration, wanted=wanted))


def read_test(task: Task) -> FlipTest:
    """Refuse rows that can show nothing."""
    check_decides(task)
    limit, risk = task.budget.max_flips, 1 - task.criteria.confidence
    assert task.validation is not None
    assert limit is not None
    if reason := too_few(len(task.validation.rows), limit, risk):
        raise ValueError(reason)
    check_fresh(task.validation.rows, task.training.rows)
    return FlipTest(Rule(task), task.validation.rows, limit, risk)


def miss_of_a_copy(task: Task) -> str:
    """Say so if a copy flips too many rows once it is rounded for a header's integer inputs."""
    if task.budget.max_flips is None or not task.will_round(task.original):
        return ""
    test = read_test(_without_labels_to_calibrate(task))
    if test.count_as_written(task.original) <= test.allowed():
        return ""
    return _missed(test, "The original, as rounded for integer inputs,", task.original).miss


def _of_one(test: FlipTest, model: TreeSum) -> Choice:
    """Test the only candidate."""
    task, n_flips = test.rule.task, test.count_as_written(model)
    if n_flips <= test.allowed() and _other_test(task)(model):
        return _accepted(test, model, n_flips)
    return _missed(test, f"The best model within {task.budget.spelt(SIZES + LIMITS)}", model)


def _smallest(test: FlipTest, sequences: Sequences) -> Choice:
    task, spare = test.rule.task, sequences.settings.spare_risk
    if test.allowed(1 - spare) >= 0 and (first := sequences.from_safe_start()):
        planned = [(lambda: first, 1 - spare), (sequences.from_the_top, spare)]
    else:
        planned = [(sequences.from_the_top, 1.0)]
    tried: list[TreeSum] = []
    for sequence, share_of_risk in planned:
        allowed = test.allowed(share_of_risk)
        passed = _passed(test, sequence(), allowed, tried)
        for model in sorted(passed, key=lambda model: model.n_leaves):
            if (n_flips := test.count_as_written(model)) <= allowed:
                return _accepted(test, model, n_flips)
    kind = "smaller model" if sizes.fits(task, task.original) else "model that keeps to the limits"
    closest = min(tried, key=test.count, default=task.original)
    return _missed(test, f"The closest {kind}", closest)


def _passed(
    test: FlipTest, sequence: Iterable[TreeSum], allowed: int, tried: list[TreeSum]
) -> list[TreeSum]:
    """Return the models before the first with too many flips, if within any other tolerance."""
    task, passed, failures = test.rule.task, [], 0
    is_within = _other_test(task)
    for model in sequence:
        tried.append(model)
        if test.count(model) > allowed:
            break
        failures = 0 if is_within(model) else failures + 1
        if not failures:
            passed.append(model)
        elif failures > task.settings.patience:
            break
    return passed


def _other_test(task: Task) -> Callable[[TreeSum], bool]:
    return tolerance_test(task) if task.has_tolerance else lambda model: True


def _accepted(test: FlipTest, model: TreeSum, n_flips: int) -> Choice:
    task = test.rule.task
    notes = [
        f"The decision is {test.rule.description}. It flips on {test.described(n_flips)}, so with "
        f"{1 - test.risk:.0%} confidence on at most {100 * test.limit:g}% of rows like them."
    ]
    if not task.has_tolerance:
        what = "values" if task.format.classes is None else "probabilities"
        notes.append(f"Only that decision is kept: the {what} are not. Add a tolerance for those.")
    return Choice(task, model, notes=tuple(notes))


def _missed(test: FlipTest, subject: str, model: TreeSum) -> Choice:
    task, n_flips, n_rows = test.rule.task, test.count_as_written(model), len(test.rows)
    if n_flips <= test.allowed() and not _other_test(task)(model):
        miss = missed_tolerance(task, subject, model)
    else:
        bound = upper_bound(n_flips, n_rows, test.risk)
        reason = f"leaves up to {bound:.2%} plausible"
        if bound <= test.limit:
            reason = "is too near the limit once the other sizes that were tried are allowed for"
        advice = more_rows(n_flips, n_rows, test.limit, test.risk) or "Allow more."
        miss = (
            f"{subject} is not shown to be within max_flips={test.limit:g}. It flips "
            f"{test.described(n_flips)}, which {reason}. {advice}"
        )
    return Choice(task, None, miss=miss, closest=model)
