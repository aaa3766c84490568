"""Limits on what may change between two models, and whether some rows show them to hold."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, ClassifierMixin

from boostprune.scoring.estimate import FEWEST_FOR_A_BOUND, Estimate, mean_of
from boostprune.scoring.ranking import depth_of, ndcg
from boostprune.scoring.scorer import NEED_A_POSITIVE, Scorer
from boostprune.scoring.share import more_rows, upper_bound
from boostprune.shrinking.comparison.answers import Answers
from boostprune.shrinking.comparison.measures import Truth
from boostprune.shrinking.comparison.result import ALL, Verdict, percent
from boostprune.shrinking.criteria import Criteria
from boostprune.trees.losses import LogLoss, Ndcg, SquaredError

_SURELY = 0.99  # the confidence with which labels are refused


@dataclass(frozen=True)
class Gate:
    """The limits, named as in `shrink`. Each holds only if its one-sided bound is within it."""

    max_flips: float | None = None
    tolerance: float | None = None
    relative_tolerance: float | None = None
    scorings: tuple = (None,)
    is_for_each_group: bool = False
    confidence: float = Criteria.confidence

    def verdicts(
        self, old: Answers, new: Answers, truth: Truth | None, flipped: pd.Series, parts: list
    ) -> Iterator[Verdict]:
        """Judge two models' matched answers. `flipped` is missing where a row is no decision."""
        if self.max_flips is not None and flipped.isna().all():
            raise ValueError("Values decide nothing by themselves. Give max_flips a threshold.")
        has_tolerance = (self.tolerance, self.relative_tolerance) != (None, None)
        if truth is not None and has_tolerance:
            _check_labels_fit(old, truth)
        for group, part in parts if self.is_for_each_group else parts[:1]:
            if self.max_flips is not None:
                yield self._on_flips(group, flipped.iloc[part].dropna(), self.max_flips)
            if truth is not None and has_tolerance:
                pair = old.take(part), new.take(part)
                for scoring in self.scorings:
                    yield self._on_score(group, scoring, pair, truth.take(part))

    def _on_flips(self, group: str, flipped: pd.Series, limit: float) -> Verdict:
        n_flips, count, risk = int(flipped.sum()), len(flipped), 1 - self.confidence
        bound, share = upper_bound(n_flips, count, risk), n_flips / max(count, 1)
        text = (
            f"{n_flips:,} of {count:,} decisions flip ({percent(share)}), so at most {bound:.2%} "
            f"do with {self.confidence:.0%} confidence. The limit is {100 * limit:g}%."
        )
        if bound > limit:
            text = f"{text} {more_rows(n_flips, count, limit, risk)}".strip()
        return Verdict("flips", group, bound <= limit, text, share, bound, limit)

    def _on_score(self, group: str, scoring: Any, pair: tuple, truth: Truth) -> Verdict:
        name = str(scoring or _default_name(pair[0], truth))
        if reason := _why_undefined(scoring, pair, truth):
            return Verdict(name, group, False, f"{name} is undefined, as {reason}.")
        try:
            before, after = (_score(scoring, pair[0], answers, truth) for answers in pair)
        except ValueError as error:
            if group == ALL:
                raise
            return Verdict(name, group, False, f"{error}{_absent(pair[0], truth)}")
        verdict = self.on_fall(name, group, before, after)
        if verdict.holds:
            return verdict
        return replace(verdict, text=verdict.text + _absent(pair[0], truth))

    def on_fall(self, name: str, group: str, before: Estimate, after: Estimate) -> Verdict:
        """Hold the fall of a score to the tolerance."""
        change, share = after - before, self.relative_tolerance or 0.0
        allowed = self.tolerance or share * abs(before.value)
        room = after - before * (1 - math.copysign(share, before.value))
        holds = room.is_shown_above(-(self.tolerance or 0.0), self.confidence)
        text = f"{name} goes from {before.value:.4g} to {after.value:.4g}"
        if room.n_groups < FEWEST_FOR_A_BOUND:
            text += f", but a bound needs at least {FEWEST_FOR_A_BOUND} rows or queries."
            return Verdict(name, group, False, text, -change.value, None, allowed)
        bound = room.safe_margin(self.confidence) - change.value
        if math.isnan(bound):
            text += ", but it rests on too few rows for a bound."
            return Verdict(name, group, False, text, -change.value, None, allowed)
        text += (
            f", so it falls by at most {max(bound, 0):.3g} with {self.confidence:.0%} confidence. "
            f"The limit is {allowed:.3g}."
        )
        if not holds and -change.value < allowed < 3 * room.reach():
            text += f" One row can move it by {room.reach():.2g}, so more rows are needed."
        return Verdict(name, group, bool(holds), text, -change.value, bound, allowed)


def _check_labels_fit(old: Answers, truth: Truth) -> None:
    """Refuse labels that go against the old model's answers, since a worse model would gain.

    A loss would not do for this: weights on the classes can make it worse than a constant's.
    """
    if truth.queries is not None:
        return
    said, true = (
        columns - np.average(columns, 0, truth.weights)
        for columns in (old.outputs, _wanted(truth, old.outputs.shape[1]))
    )
    together = mean_of((said * true).sum(axis=1), truth.weights, truth.groups)
    if together.value < 0 and (together * -1).is_surely_above(0, _SURELY):
        raise ValueError(
            "The labels go against the old model's answers, so it is worse than a constant on "
            "them, and a tolerance would show nothing. Check that they are coded as in training, "
            "and that 0 and 1 are not swapped."
        )


def _why_undefined(scoring: Any, pair: tuple, truth: Truth) -> str | None:
    """Name what leaves a score at 0 / 0, which scikit-learn takes for 0."""
    classes = pair[0].classes
    if scoring not in NEED_A_POSITIVE or classes is None or len(classes) != 2:
        return None
    if not truth.weights @ truth.y:
        return f"no row is of class {classes[1]}"
    if scoring == "precision" and not truth.weights @ pair[0].decisions:
        return f"the old model says class {classes[1]} for no row"
    return None


def _absent(old: Answers, truth: Truth) -> str:
    """Return a sentence on the first class that the rows lack, if there is one."""
    if old.classes is None:
        return ""
    absent = old.classes[truth.weights @ _wanted(truth, len(old.classes)) == 0]
    return f" No row is of class {absent[0]}." if len(absent) else ""


def _wanted(truth: Truth, width: int) -> np.ndarray:
    """Return the outputs that would be right."""
    y = truth.y
    if not truth.has_classes:
        return y[:, None]
    return np.column_stack([1 - y, y]) if y.dtype.kind == "f" else np.eye(width)[y]


def _own_loss(original: Answers, truth: Truth) -> Any:
    """Return the loss that the original was trained on, or else the usual one for its task."""
    if truth.queries is not None:
        return Ndcg()
    if original.classes is not None and not original.has_probabilities:
        return None
    return original.loss or (SquaredError() if original.classes is None else LogLoss())


def _default_name(original: Answers, truth: Truth) -> str:
    loss = _own_loss(original, truth)
    return "accuracy" if loss is None else loss.score_name


def _score(scoring: Any, original: Answers, answers: Answers, truth: Truth) -> Estimate:
    """Return a score, for which higher is better. One of labels gets the model's decisions."""
    y, outputs = truth.y, answers.outputs
    if truth.queries is not None:
        depth = depth_of(scoring or Ndcg.score_name)
        return ndcg(outputs[:, 0], y, truth.queries, truth.weights, depth)
    if scoring is None and (loss := _own_loss(original, truth)):
        wanted = _wanted(truth, outputs.shape[1])
        mean = mean_of(loss.of_rows(wanted, outputs), truth.weights, truth.groups)
        return mean.apply(lambda value: loss.as_score(max(value, 0)))
    if not truth.has_classes or y.dtype.kind == "f":
        return Scorer(scoring, None, None, y, truth.weights).of_outputs(outputs[:, -1:])
    scorer = Scorer(scoring, np.arange(outputs.shape[1]), None, y, truth.weights)
    if not answers.has_probabilities and not scorer.reads_labels:
        raise ValueError(f"scoring={scoring!r} needs probabilities, which one model lacks.")
    return scorer.of_model(_Answered(answers))


class _Answered(ClassifierMixin, BaseEstimator):
    """A classifier that repeats some answers, with its classes numbered."""

    def __init__(self, answers: Answers) -> None:
        self.answers, self.classes_ = answers, np.arange(answers.outputs.shape[1])

    def predict(self, X: Any) -> np.ndarray | None:
        return self.answers.decisions

    def predict_proba(self, X: Any) -> np.ndarray:
        return self.answers.outputs
