"""A boosted model of the labels, which reads the same bins as the small model will."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from typing import TypeAlias

import numpy as np
from sklearn.base import is_classifier
from sklearn.ensemble import HistGradientBoostingClassifier, HistGradientBoostingRegressor
from threadpoolctl import threadpool_limits

from boostprune.shrinking.objective import Labels
from boostprune.shrinking.solver.bins import Bins
from boostprune.trees.links import LOGISTIC, SOFTMAX

RATE, FEATURE_SHARE = 0.15, 0.5
FIRST_ROUNDS, MOST_ROUNDS, MOST_FEATURES = 50, 400, 300
MOST_ROUNDS_OF_CLASSES = 100  # if there are more than two, which each need a tree
STALLED = 0.75  # boosting ends once its best round is within this share of the rounds
Model: TypeAlias = HistGradientBoostingClassifier | HistGradientBoostingRegressor


@dataclass(frozen=True)
class Booster:
    """`model` reads the `features` among those of `bins`, and only its first rounds count."""

    model: Model
    n_rounds: int
    bins: Bins
    features: np.ndarray

    @classmethod
    def fitted(cls, bins: Bins, training: Labels, held: Labels, seed: int) -> "Booster":
        """Boost on some rows until the loss on others stops falling."""
        importances = np.array([feature.importance for feature in bins.features])
        features = np.argsort(-importances, kind="stable")[:MOST_FEATURES]
        X, X_held = (bins.encode(part.rows.table.columns)[features].T for part in (training, held))
        model, y = _unfitted(training, seed)
        most = MOST_ROUNDS if training.truth.shape[1] <= 2 else MOST_ROUNDS_OF_CLASSES
        n_rounds = FIRST_ROUNDS
        with threadpool_limits(1, "openmp"):  # so that the sums do not depend on the machine
            while True:
                model.set_params(max_iter=n_rounds).fit(X, y, training.weights)
                stages = (_outputs(model, raw) for raw in _staged(model, X_held))
                losses = [held.mean_loss(outputs).value for outputs in stages]
                best = int(np.argmin(losses)) + 1
                if best <= STALLED * n_rounds or n_rounds == most:
                    return cls(model, best, bins, features)
                n_rounds = min(2 * n_rounds, most)

    def outputs(self, columns: np.ndarray) -> np.ndarray:
        """Return one column of values, or a column of probabilities for each class."""
        X = self.bins.encode(columns)[self.features].T
        with threadpool_limits(1, "openmp"):
            raw = next(islice(_staged(self.model, X), self.n_rounds - 1, None))
        return _outputs(self.model, raw)


def _unfitted(labels: Labels, seed: int) -> tuple[Model, np.ndarray]:
    settings = {"learning_rate": RATE, "max_features": FEATURE_SHARE, "l2_regularization": 1.0}
    settings |= {"early_stopping": False, "warm_start": True, "random_state": seed}
    if labels.truth.shape[1] > 1:
        return HistGradientBoostingClassifier(**settings), labels.truth.argmax(axis=1)
    loss = "poisson" if labels.loss.link.is_positive else "squared_error"
    return HistGradientBoostingRegressor(loss=loss, **settings), labels.truth[:, 0]


def _staged(model: Model, X: np.ndarray) -> Iterator[np.ndarray]:
    """Yield the values or log odds after each round, which is quicker than probabilities."""
    return model.staged_decision_function(X) if is_classifier(model) else model.staged_predict(X)


def _outputs(model: Model, raw: np.ndarray) -> np.ndarray:
    raw = raw.reshape(len(raw), -1)
    if not is_classifier(model):
        return raw
    return (LOGISTIC if raw.shape[1] == 1 else SOFTMAX).outputs(raw)
