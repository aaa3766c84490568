"""The metrics of each task, in their usual signs."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np

from boostprune.scoring import metrics
from boostprune.scoring.estimate import Estimate, deal_groups
from boostprune.scoring.ranking import NDCG, ndcg
from boostprune.shrinking.comparison.answers import Answers
from boostprune.shrinking.losses import Pinball, Tweedie

CALIBRATION_BINS = 10


class Judged(NamedTuple):
    """Some rows' truth, as values or as the positions of classes."""

    y: np.ndarray
    weights: np.ndarray
    queries: np.ndarray | None


class Measure(NamedTuple):
    """`best` says which values are good."""

    name: str
    best: str
    estimate: Callable[[np.ndarray, Judged], Estimate]


def measures_for(before: Answers, after: Answers, threshold: float | None, ranks: bool) -> list:
    """Return what suits the original's task."""
    if ranks:
        return [Measure(NDCG.upper(), "higher", lambda o, rows: ndcg(o[:, 0], *_ranked(rows)))]
    if before.classes is None:
        found = _of_values(before)
    else:
        found = [("Accuracy", "higher", partial(_accuracy, threshold))]
    if before.has_probabilities and after.has_probabilities:
        named = metrics.probability_metrics(before.outputs.shape[1])
        if before.outputs.shape[1] == 2:
            found.append(("AUC", "higher", named["roc_auc"]))
            found.append(("Average precision", "higher", partial(metrics.average_precision, 1)))
        found.append(("Log loss", "lower", _negated(named["neg_log_loss"])))
        found.append(("Brier score", "lower", _negated(metrics.neg_brier)))
        found.append(("Calibration error", "lower", _calibration_error))
    return [Measure(name, best, partial(_jackknife, metric)) for name, best, metric in found]


def decide(outputs: np.ndarray, threshold: float | None) -> np.ndarray:
    """Return the winning class, or whether the last column reaches a threshold."""
    return outputs.argmax(axis=1) if threshold is None else 1 * (outputs[:, -1] >= threshold)


def _ranked(rows: Judged) -> tuple:
    return rows.y, rows.queries, rows.weights


def _of_values(before: Answers) -> list[tuple[str, str, metrics.Metric]]:
    named, (name, parameter) = metrics.REGRESSION_METRICS, before.loss
    found = [
        ("RMSE", "lower", _negated(named["neg_root_mean_squared_error"])),
        ("Mean absolute error", "lower", _negated(named["neg_mean_absolute_error"])),
    ]
    if name == "quantile":
        found.append(("Pinball loss", "lower", partial(_mean_loss, Pinball(parameter))))
        found.append(
            ("Coverage", f"near {parameter:g}", lambda o, y, w: w @ (y <= o[:, 0]) / w.sum())
        )
    elif name == "tweedie":
        found.append(("Deviance", "lower", partial(_mean_loss, Tweedie(parameter))))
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


def _accuracy(threshold: float | None, outputs: np.ndarray, y: np.ndarray, w: np.ndarray) -> float:
    return w @ (decide(outputs, threshold) == y) / w.sum()


def _calibration_error(outputs: np.ndarray, y: np.ndarray, w: np.ndarray) -> float:
    """The mean gap between said and seen, in tenths of the rows. Of many classes, the winner's."""
    codes = np.ones(len(y), int) if outputs.shape[1] == 2 else outputs.argmax(axis=1)
    said = outputs[np.arange(len(y)), codes]
    bins = np.quantile(said, np.arange(1, CALIBRATION_BINS) / CALIBRATION_BINS).searchsorted(said)
    return np.abs(np.bincount(bins, w * (said - (y == codes)))).sum() / w.sum()


def _jackknife(metric: metrics.Metric, outputs: np.ndarray, rows: Judged) -> Estimate:
    groups = deal_groups(len(rows.y), rows.y if outputs.shape[1] > 1 else None)
    outputs = np.ascontiguousarray(outputs)

    def without(group: int) -> float:
        with np.errstate(all="ignore"):  # a small part of the rows can lack a class
            return metric(outputs, rows.y, rows.weights * (groups != group))

    return Estimate(without, int(groups.max()) + 1)
