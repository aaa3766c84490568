"""Measure a vote on the test rows."""

import numpy as np

from boostprune.scoring.metrics import label_metrics, probability_metrics
from boostprune.study.statistics.metric_names import METRICS


def measure(name: str, support: np.ndarray, y: np.ndarray) -> float:
    """The AUC is the mean over the classes in `y` of each against the rest; NaN if there is one."""
    metric, y, weights = METRICS[name], y.astype(np.int64), np.ones(len(y))
    if name == "roc_auc":
        present, y = np.unique(y, return_inverse=True)
        auc = probability_metrics(2)["roc_auc"]
        return 100 * float(
            np.mean(
                [
                    auc(support[:, [code, code]], 1 * (y == place), weights)
                    for place, code in enumerate(present)
                ]
            )
        )
    scorers = label_metrics(None) | probability_metrics(support.shape[1])
    return metric.factor * scorers[metric.scorer](support, y, weights)
