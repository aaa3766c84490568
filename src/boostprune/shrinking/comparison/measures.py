"""The metrics of each task, in their usual signs."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any, NamedTuple

import numpy as np

from boostprune.core.checks import check_targets
from boostprune.scoring import metrics
from boostprune.scoring.estimate import Estimate, deal_groups
from boostprune.scoring.ranking import NDCG, ndcg
from boostprune.shrinking.comparison.answers import Answers
from boostprune.trees.losses import Pinball, Tweedie

CALIBRATION_BINS = 10


@dataclass(frozen=True)
class Truth:
    """The labels and weights of some rows.

    `y` holds values, the positions of classes, or else as floats the share of the second class.
    """

    y: np.ndarray
    weights: np.ndarray
    queries: np.ndarray | None
    has_classes: bool

    def take(self, rows: np.ndarray) -> "Truth":
        """Keep some rows."""
        queries = None if self.queries is None else self.queries[rows]
        return Truth(self.y[rows], self.weights[rows], queries, self.has_classes)

    @cached_property
    def groups(self) -> np.ndarray:
        """The parts that are left out in turn, for an interval."""
        return deal_groups(len(self.y), self.y if self.has_classes else None)


class Measure(NamedTuple):
    """One metric. `best` says which of its values are good."""

    name: str
    best: str
    estimate: Callable[[Answers, Truth], Estimate]


def read_labels(y: Any, before: Answers, classes: np.ndarray | None) -> np.ndarray:
    """Return checked labels as `Truth.y` holds them."""
    y = np.asarray(y).ravel()
    if len(y) != len(before.outputs):
        raise ValueError(f"X has {len(before.outputs)} rows and y has {len(y)}.")
    trees = None if before.reader is None else before.reader.format
    if classes is None or set(classes.tolist()) != {0, 1} or y.dtype.kind not in "iuf":
        return check_targets(y, len(y), classes)
    if trees is not None and trees.takes_fractions:
        y = trees.targets(y)  # CatBoost can cut its labels at a border
    if not ((y > 0) & (y < 1)).any():
        return check_targets(y, len(y), classes)
    if not ((y >= 0) & (y <= 1)).all():
        raise ValueError("y has fractions, so all of it must lie between 0 and 1.")
    return (y if classes[1] == 1 else 1 - y).astype(float)


def measures_for(
    before: Answers, after: Answers, classes: Any, threshold: float | None, ranks: bool
) -> list[Measure]:
    """Return what suits the original's task. Those that score decisions come first."""
    if ranks:
        return [
            Measure(NDCG.upper(), "higher", lambda a, truth: ndcg(a.outputs[:, 0], *_ranked(truth)))
        ]
    decided = [] if before.decisions is None else _of_decisions(classes, threshold)
    found = _of_values(before) if classes is None else []
    if before.has_probabilities and after.has_probabilities:
        named = metrics.probability_metrics(len(classes))
        if len(classes) == 2:
            found.append(("AUC", "higher", named["roc_auc"]))
            found.append(("Average precision", "higher", partial(metrics.average_precision, 1)))
        found.append(("Log loss", "lower", _negated(named["neg_log_loss"])))
        found.append(("Brier score", "lower", _negated(metrics.neg_brier)))
        found.append(("Calibration error", "lower", _calibration_error))
    return decided + [
        Measure(name, best, partial(_jackknife, metric)) for name, best, metric in found
    ]


def _ranked(truth: Truth) -> tuple:
    return truth.y, truth.queries, truth.weights


def _of_decisions(classes: np.ndarray | None, threshold: float | None) -> list[Measure]:
    def is_true(truth: Truth, code: Any) -> np.ndarray:
        if classes is None:
            return (truth.y >= threshold) == code
        return np.where(code, truth.y, 1 - truth.y) if len(classes) == 2 else truth.y == code

    def precision(code: int, answers: Answers, truth: Truth) -> Estimate:
        return _share(is_true(truth, code), answers.decisions == code, truth)

    def recall(code: int, answers: Answers, truth: Truth) -> Estimate:
        return _share(answers.decisions == code, is_true(truth, code), truth)

    accuracy = Measure("Accuracy", "higher", lambda a, t: _share(is_true(t, a.decisions), 1, t))
    if classes is not None and len(classes) > 2:
        return [accuracy] + [
            Measure(f"{name} of {label}", "higher", partial(metric, code))
            for code, label in enumerate(classes.tolist())
            for name, metric in (("Precision", precision), ("Recall", recall))
        ]
    return [
        Measure("Precision", "higher", partial(precision, 1)),
        Measure("Recall", "higher", partial(recall, 1)),
        Measure("Share of yes", "neither", lambda a, t: _share(a.decisions, 1, t)),
        accuracy,
    ]


def _share(hits: Any, among: Any, truth: Truth) -> Estimate:
    """Return the weighted share of hits among some rows, which is NaN if there are none."""
    groups, weights = truth.groups, truth.weights * among
    # The appended zero leaves no group out.
    found, whole = (np.append(np.bincount(groups, w), 0) for w in (weights * hits, weights))
    with np.errstate(invalid="ignore"):
        shares = (found.sum() - found) / (whole.sum() - whole)
        reach = weights.max() / weights.sum()
    return Estimate(shares.__getitem__, len(shares) - 1, reach=lambda: reach)


def _of_values(before: Answers) -> list[tuple[str, str, metrics.Metric]]:
    named, loss = metrics.REGRESSION_METRICS, before.loss
    found = [
        ("RMSE", "lower", _negated(named["neg_root_mean_squared_error"])),
        ("Mean absolute error", "lower", _negated(named["neg_mean_absolute_error"])),
    ]
    if isinstance(loss, Pinball):
        found.append(("Pinball loss", "lower", partial(_mean_loss, loss)))
        found.append(
            ("Coverage", f"near {loss.parameter:g}", lambda o, y, w: w @ (y <= o[:, 0]) / w.sum())
        )
    elif isinstance(loss, Tweedie):
        found.append(("Deviance", "lower", partial(_mean_loss, loss)))
        found.append(
            ("Predicted over actual total", "near 1", lambda o, y, w: w @ o[:, 0] / (w @ y))
        )
    else:
        found.append(("Bias", "near 0", lambda o, y, w: w @ (o[:, 0] - y) / w.sum()))
    return found


def _negated(metric: metrics.Metric) -> metrics.Metric:
    return lambda *rows: -metric(*rows)


def _mean_loss(loss: Pinball | Tweedie, outputs: np.ndarray, y: np.ndarray, w: np.ndarray) -> float:
    return w @ loss.of_rows(y[:, None], outputs) / w.sum()


def _calibration_error(outputs: np.ndarray, y: np.ndarray, w: np.ndarray) -> float:
    """Return the mean gap between the predicted and the observed share, in tenths of the rows.

    Of more than two classes, the share is that of the likeliest.
    """
    codes = np.ones(len(y), int) if outputs.shape[1] == 2 else outputs.argmax(axis=1)
    said = outputs[np.arange(len(y)), codes]
    bins = np.quantile(said, np.arange(1, CALIBRATION_BINS) / CALIBRATION_BINS).searchsorted(said)
    return np.abs(np.bincount(bins, w * (said - (y == codes)))).sum() / w.sum()


def _jackknife(metric: metrics.Metric, answers: Answers, truth: Truth) -> Estimate:
    outputs, y, weights, groups = answers.outputs, truth.y, truth.weights, truth.groups
    if truth.has_classes and y.dtype.kind == "f":
        # A row with a fractional label stands once for each class, and its weight is divided.
        outputs, groups = np.vstack([outputs, outputs]), np.tile(groups, 2)
        y, weights = np.repeat([0, 1], len(y)), np.append(weights * (1 - y), weights * y)
    outputs = np.ascontiguousarray(outputs)

    def without(group: int) -> float:
        with np.errstate(all="ignore"):  # a small part of the rows can lack a class
            return metric(outputs, y, weights * (groups != group))

    return Estimate(without, int(groups.max()) + 1)
