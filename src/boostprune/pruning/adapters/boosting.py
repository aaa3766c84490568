"""AdaBoost, and our own `BoostedTrees`."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from scipy.special import softmax

from boostprune.pruning.adapters.base import Adapter


class AdaBoostAdapter(Adapter):
    votes = ("original", "majority")
    answers_in_positions = False
    is_boosted = has_softmax = True

    def __init__(self, model: Any, vote: str) -> None:
        super().__init__(model, vote)
        if vote == "original" and getattr(model, "vote", "weighted") == "weighted":
            self.weights = model.estimator_weights_[: len(self.members)]
        if self.has_softmax:
            self.link = _samme_probabilities

    def keep(self, indices: np.ndarray, weights: np.ndarray | None = None) -> Any:
        small = self._rebuilt(indices, n_estimators=len(indices))
        weights = self._kept_weights(indices, weights)
        small.estimator_weights_ = np.ones(len(indices)) if weights is None else weights.copy()
        small.estimator_errors_ = small.estimator_errors_[indices]
        return small


def _samme_probabilities(shares: np.ndarray) -> np.ndarray:
    """AdaBoost's predict_proba, from the shares of the vote (Zhu et al., 2009, Eq. 15)."""
    n_classes = shares.shape[1]
    return softmax(shares * n_classes / max(n_classes - 1, 1) ** 2, axis=1)


class OwnBoostingAdapter(AdaBoostAdapter):
    has_softmax = False

    def inputs(self, X: Any) -> Iterator[tuple[Any, Any]]:
        return ((member, X) for member in self.members)

    def codes(self, X: Any) -> np.ndarray:
        return self.model.member_predictions(X)

    def probabilities(self, X: Any) -> np.ndarray:
        return np.eye(len(self._answers()))[self.codes(X)]

    def keep(self, indices: np.ndarray, weights: np.ndarray | None = None) -> Any:
        weights = self._kept_weights(indices, weights)
        vote = "majority" if weights is None else "weighted"
        small = self._rebuilt(indices, n_estimators=len(indices), vote=vote)
        small.estimator_weights_ = np.array(
            small.estimator_weights_[indices] if weights is None else weights
        )
        return small
