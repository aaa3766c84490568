"""Decide on validation rows whether a smaller model is as good as the original."""

import math
from collections.abc import Callable

import numpy as np

from boostprune.scoring.estimate import FEWEST_FOR_A_BOUND, Estimate
from boostprune.scoring.metrics import RAREST_PRECISION
from boostprune.shrinking.criteria import Criteria
from boostprune.shrinking.objective import Labels, Objective, Ranking, Score
from boostprune.shrinking.outputs.each import check_each, holding_for_each
from boostprune.shrinking.task import Task
from boostprune.shrinking.write import native_model
from boostprune.trees.tree_sum import TreeSum

Test = Callable[[np.ndarray], bool]  # of a model's outputs on the validation rows


def tolerance_test(task: Task) -> Callable[[TreeSum], bool]:
    """Return whether a model is shown to be within all of a task's tolerances."""
    if task.format.is_several:
        return holding_for_each(task, tolerance_test)
    tests, rows = _tests(task), task.held_out.rows

    def passes(model: TreeSum) -> bool:
        if task.will_round(model):
            model = task.header.in_whole_steps(model, task.writer)
        outputs = rows.outputs(model)
        return all(test(outputs) for test in tests) and _holds_once_calibrated(task, model)

    return passes


def check_decidable(task: Task) -> None:
    """Refuse validation rows on which the original does not beat a constant.

    Any model would pass on them. A false alarm is a weak model on few rows.
    """
    if task.format.is_several:
        return check_each(task, check_decidable)
    labels = task.held_out
    if not isinstance(labels, Labels) or len(labels.rows) < FEWEST_FOR_A_BOUND:
        return
    best = labels.mean_loss(labels.recalibrated(labels.rows.answers))
    gain = labels.mean_loss(labels.constant) - best
    if not gain.value > task.criteria.least_skill * gain.standard_error:
        raise ValueError(
            "On the validation rows, the model does not beat a constant, so they can decide "
            "nothing. Check that they are like X in their columns, labels and offset. Give "
            "more rows or max_leaves, or validation=(X, None) to stay close to the original."
        )


def _tests(task: Task) -> list[Test]:
    budget, criteria, share = task.budget, task.criteria, _relative_tolerance(task)
    if budget.tolerance is not None:
        return [_above(score, score.original, -budget.tolerance, criteria) for score in task.scores]
    tests = [
        _above(
            score, score.original * (1 - math.copysign(share, score.original.value)), 0, criteria
        )
        for score, scoring in zip(task.scores, budget.scorings, strict=True)
        if scoring is not None
    ]
    # A score such as accuracy can be within 2% for a constant, so it adds to the default test.
    if budget.relative_tolerance is None or len(tests) < len(task.scores):
        held_out = task.held_out
        if isinstance(held_out, Labels):
            return [OwnLoss(held_out, share, criteria), *tests]
        return [_close_to_the_original(held_out, share, criteria), *tests]
    return tests


def _relative_tolerance(task: Task) -> float:
    given = task.budget.relative_tolerance
    return task.criteria.relative_tolerance if given is None else given


def _above(score: Score, floor: Estimate, limit: float, criteria: Criteria) -> Test:
    """Pass a model whose score, less `floor`, is surely above a limit."""
    confidence = criteria.confidence
    return lambda outputs: (score.of_outputs(outputs) - floor).is_shown_above(limit, confidence)


def _close_to_the_original(objective: Objective, tolerance: float, criteria: Criteria) -> Test:
    """Pass a model whose divergence from the original is a small part of a constant's."""
    limit = criteria.of_spread * tolerance * objective.spread
    return lambda outputs: _is_surely_below(objective.divergence(outputs), limit, criteria)


class OwnLoss:
    """The default test, by the model's own loss L and that of the best constant, L₀.

    A model may lose what raises the root of L by the tolerance, but no more than a small part of
    L₀ - L. That must hold as the two models stand, and again when both are recalibrated: an
    overconfident original would otherwise be matched by a model that knows less.
    """

    def __init__(self, labels: Labels, tolerance: float, criteria: Criteria) -> None:
        self.labels, self.criteria = labels, criteria
        self.loss = labels.mean_loss(labels.rows.answers)
        self.calibrated = self._calibrated_loss(labels.rows.answers)
        gain = labels.mean_loss(labels.constant) - self.calibrated
        of_loss = ((1 + tolerance) ** 2 - 1) * self.calibrated.value
        self.limit = min(of_loss, criteria.of_gain * tolerance * gain.value)
        # With few errors among the rows, no bound comes within a share of so small a loss.
        self.bound = self.limit
        if labels.truth.shape[1] > 1:
            self.bound = max(self.limit, criteria.of_gain_bound * tolerance * gain.value)
        # A model that diverges less than this needs no confidence bound on the noisy labels.
        self.closeness = self.limit if labels.loss.fits_the_mean else -math.inf
        if isinstance(labels, Ranking):
            self.closeness = criteria.of_rankers_spread * tolerance * labels.spread
        self.orderings: list[tuple[Score, float]] = []  # of two classes, with what each may lose
        if labels.truth.shape[1] == 2 and not labels.has_fractions and labels.n_cases > 1:
            auc, precision = labels.score("roc_auc"), labels.score(RAREST_PRECISION)
            self.orderings = [
                (auc, criteria.of_auc * tolerance),
                (precision, criteria.of_precision * tolerance * precision.original.value),
            ]

    def __call__(self, outputs: np.ndarray) -> bool:
        labels, criteria = self.labels, self.criteria
        is_close = _is_surely_below(labels.divergence(outputs), self.closeness, criteria)

        def holds(excess: Estimate) -> bool:
            return excess.value <= self.limit and (
                is_close or _is_surely_below(excess, self.bound, criteria)
            )

        return (
            holds(labels.mean_loss(outputs) - self.loss)
            and holds(self._calibrated_loss(outputs) - self.calibrated)
            and all(
                _is_surely_below(score.original - score.of_outputs(outputs), limit, criteria)
                for score, limit in self.orderings
            )
        )

    def _calibrated_loss(self, outputs: np.ndarray) -> Estimate:
        return self.labels.mean_loss(self.labels.recalibrated(outputs))


def _holds_once_calibrated(task: Task, model: TreeSum) -> bool:
    """The trees have been shown to be as good. This checks the two whole models' estimates."""
    budget, labels = task.budget, task.validation
    if task.calibration is None or not isinstance(labels, Labels):
        return True
    small = task.rebuild(native_model(task, model))
    for scoring in budget.scorings:
        before, after = task.calibration.scores(small, labels.rows, scoring, budget.positive)
        relative = _relative_tolerance(task) * abs(before.value)
        if before.value - after.value > (
            relative if budget.tolerance is None else budget.tolerance
        ):
            return False
    return True


def _is_surely_below(estimate: Estimate, limit: float, criteria: Criteria) -> bool:
    return (estimate * -1).is_surely_above(-limit, criteria.confidence)
