"""AdaBoost, and our own `BoostedTrees`."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from boostprune.adapters.base import Adapter


class AdaBoostAdapter(Adapter):
    votes = ("original", "majority")
    answers_in_positions = False

    def __init__(self, model: Any, vote: str) -> None:
        super().__init__(model, vote)
        if vote == "original" and getattr(model, "vote", "weighted") == "weighted":
            self.weights = model.estimator_weights_[: len(self.members)]

    def keep(self, indices: np.ndarray, weights: np.ndarray | None = None) -> Any:
        small = self._rebuilt(indices, n_estimators=len(indices))
        weights = self._kept_weights(indices, weights)
        small.estimator_weights_ = np.ones(len(indices)) if weights is None else weights.copy()
        small.estimator_errors_ = small.estimator_errors_[indices]
        return small


class OwnBoostingAdapter(AdaBoostAdapter):
    def inputs(self, X: Any) -> Iterator[tuple[Any, Any]]:
        return ((member, X) for member in self.members)

    def codes(self, X: Any) -> np.ndarray:
        return self.model.member_predictions(X)

    def shares(self, X: Any) -> np.ndarray:
        return np.eye(len(self.classes))[self.codes(X)]

    def keep(self, indices: np.ndarray, weights: np.ndarray | None = None) -> Any:
        weights = self._kept_weights(indices, weights)
        vote = "majority" if weights is None else "weighted"
        small = self._rebuilt(indices, n_estimators=len(indices), vote=vote)
        small.estimator_weights_ = np.array(
            small.estimator_weights_[indices] if weights is None else weights
        )
        return small
