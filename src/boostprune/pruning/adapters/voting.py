"""scikit-learn's voting classifier and regressor."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from sklearn.utils import Bunch

from boostprune.pruning.adapters.base import Adapter


class VotingAdapter(Adapter):
    votes = ("original", "majority")
    is_mixed = True

    def __init__(self, model: Any, vote: str) -> None:
        super().__init__(model, vote)
        self.active = [place for place, (_, e) in enumerate(model.estimators) if e != "drop"]
        self.soft = vote == "original" and getattr(model, "voting", "") == "soft"
        if vote == "original" and model.weights is not None:
            self.weights = np.asarray(model.weights, dtype=float)[self.active]

    @property
    def names(self) -> list[str]:
        return [self.model.estimators[place][0] for place in self.active]

    def inputs(self, X: Any) -> Iterator[tuple[Any, Any]]:
        return ((member, X) for member in self.members)

    def keep(self, indices: np.ndarray, weights: np.ndarray | None = None) -> Any:
        named = [self.model.estimators[self.active[index]] for index in indices]
        weights = self._kept_weights(indices, weights)
        small = self._rebuilt(
            indices, estimators=named, weights=None if weights is None else weights.tolist()
        )
        if self.classes is not None:
            small.voting = "soft" if self.soft else "hard"
        small.named_estimators_ = Bunch(**dict(zip(dict(named), small.estimators_, strict=True)))
        return small
