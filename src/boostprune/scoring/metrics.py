"""The common scores as kernels, under scikit-learn's names. Higher is better.

A metric takes outputs shaped (rows, columns), the truth and row weights. A classifier has one
column of probabilities per class, and its truth is a class's position. A regressor has one column.
"""

from collections.abc import Callable
from functools import partial

import numpy as np

from boostprune.core.kernel import kernel

Metric = Callable[[np.ndarray, np.ndarray, np.ndarray], float]
ROOT_BRIER = "neg_root_brier_score"  # the RMSE of probabilities, which scikit-learn does not name
RAREST_PRECISION = "average_precision_of_the_rarer_class"
_TINY = float(np.finfo(float).eps)  # where scikit-learn clips a probability


@kernel
def _count_labels(outputs: np.ndarray, y: np.ndarray, w: np.ndarray, counts: np.ndarray) -> None:
    """Per class, add up the hits, the true rows and the predicted rows."""
    for row in range(len(y)):
        winner = 0
        for code in range(1, outputs.shape[1]):
            if outputs[row, code] > outputs[row, winner]:
                winner = code
        counts[0, winner] += w[row] * (winner == y[row])
        counts[1, y[row]] += w[row]
        counts[2, winner] += w[row]


@kernel
def _log_likelihood(outputs: np.ndarray, y: np.ndarray, w: np.ndarray) -> float:
    total = 0.0
    for row in range(len(y)):
        total += w[row] * np.log(min(max(outputs[row, y[row]], _TINY), 1 - _TINY))
    return total


@kernel
def _squared_distance(outputs: np.ndarray, y: np.ndarray, w: np.ndarray) -> float:
    total = 0.0
    for row in range(len(y)):
        for code in range(outputs.shape[1]):
            gap = outputs[row, code] - (code == y[row])
            total += w[row] * gap * gap
    return total


@kernel
def _area(scores: np.ndarray, order: np.ndarray, positive: np.ndarray, w: np.ndarray) -> float:
    """The share of pairs in which the positive row scores higher. A tie counts a half."""
    area = below = positives = tied_positives = tied_negatives = 0.0
    for place in range(len(order)):
        row = order[place]
        tied_positives += w[row] * positive[row]
        tied_negatives += w[row] * (not positive[row])
        if place + 1 == len(order) or scores[order[place + 1]] != scores[row]:
            area += tied_positives * (below + tied_negatives / 2)
            below += tied_negatives
            positives += tied_positives
            tied_positives = tied_negatives = 0.0
    return area / (positives * below)


@kernel
def _mean_precision(
    scores: np.ndarray, order: np.ndarray, positive: np.ndarray, w: np.ndarray
) -> float:
    """The precision at each distinct score, weighted by the positives there. `order` descends."""
    total = positives = above = tied = 0.0
    for place in range(len(order)):
        row = order[place]
        tied += w[row] * positive[row]
        above += w[row]
        if tied and (place + 1 == len(order) or scores[order[place + 1]] != scores[row]):
            positives += tied
            total += tied * positives / above
            tied = 0.0
    return total / positives


def average_precision(code: int | None, outputs: np.ndarray, y: np.ndarray, w: np.ndarray) -> float:
    """Return the average precision of one class, or for None that of the rarer of two."""
    code = int(y.mean() <= 0.5) if code is None else code
    scores = np.ascontiguousarray(outputs[:, code])
    return _mean_precision(scores, (-scores).argsort(), y == code, w)


def _from_labels(
    quantity: str, average: str | int, outputs: np.ndarray, y: np.ndarray, w: np.ndarray
) -> float:
    """Average a per-class quantity, or give that of the class in position `average`."""
    counts = np.zeros((3, outputs.shape[1]))
    _count_labels(outputs, y, w, counts)
    hits, true, predicted = counts
    base = {"recall": true, "precision": predicted, "f1": (true + predicted) / 2}[quantity]
    each = np.divide(hits, base, out=np.zeros_like(hits), where=base > 0)
    if isinstance(average, int):
        return float(each[average])
    say = {"weighted": true, "macro": true + predicted > 0, "present": true > 0}[average]
    return float(each @ say / say.sum())


def _auc(codes: range, outputs: np.ndarray, y: np.ndarray, w: np.ndarray) -> float:
    columns = (np.ascontiguousarray(outputs[:, code]) for code in codes)
    areas = [_area(s, s.argsort(), y == code, w) for code, s in zip(codes, columns, strict=True)]
    return sum(areas) / len(areas)


def neg_brier(outputs: np.ndarray, y: np.ndarray, w: np.ndarray) -> float:
    """Return minus the Brier score, which scikit-learn halves for two classes."""
    return -_squared_distance(outputs, y, w) / w.sum() / (2 if outputs.shape[1] == 2 else 1)


def neg_squared_error(outputs: np.ndarray, y: np.ndarray, w: np.ndarray) -> float:
    """Return minus the mean squared error."""
    return -float(np.square(outputs[:, 0] - y) @ w / w.sum())


def _r2(outputs: np.ndarray, y: np.ndarray, w: np.ndarray) -> float:
    variance = np.average(np.square(y - np.average(y, weights=w)), weights=w)
    return 1 + neg_squared_error(outputs, y, w) / variance if variance else np.nan


REGRESSION_METRICS: dict[str, Metric] = {
    "neg_mean_squared_error": neg_squared_error,
    "neg_root_mean_squared_error": lambda *rows: -np.sqrt(-neg_squared_error(*rows)),
    "neg_mean_absolute_error": lambda outputs, y, w: -(np.abs(outputs[:, 0] - y) @ w / w.sum()),
    "r2": _r2,
}


def label_metrics(positive: int | None) -> dict[str, Metric]:
    """Return the scores that read only the winning class. Some need the `positive` of two."""
    metrics: dict[str, Metric] = {
        "accuracy": partial(_from_labels, "recall", "weighted"),
        "balanced_accuracy": partial(_from_labels, "recall", "present"),
    }
    for quantity in ("f1", "precision", "recall"):
        for average in ("macro", "weighted"):
            metrics[f"{quantity}_{average}"] = partial(_from_labels, quantity, average)
        if positive is not None:
            metrics[quantity] = partial(_from_labels, quantity, positive)
    return metrics


def probability_metrics(n_classes: int) -> dict[str, Metric]:
    """Return the scores that read probabilities."""
    auc = partial(_auc, range(n_classes == 2, n_classes))
    metrics: dict[str, Metric] = {
        "neg_log_loss": lambda outputs, y, w: _log_likelihood(outputs, y, w) / w.sum(),
        "neg_brier_score": neg_brier,
        ROOT_BRIER: lambda *rows: -np.sqrt(-neg_brier(*rows)),
        "roc_auc_ovr": auc,
    }
    if n_classes == 2:
        metrics |= {"roc_auc": auc, RAREST_PRECISION: partial(average_precision, None)}
    return metrics
