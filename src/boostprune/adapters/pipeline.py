"""A pipeline that ends in an ensemble."""

import copy
from collections.abc import Iterator
from typing import Any

import numpy as np
from sklearn.pipeline import Pipeline

from boostprune.adapters.base import Adapter


class PipedAdapter(Adapter):
    def __init__(self, model: Pipeline, last: Adapter) -> None:
        self.pipeline, self.last = model, last
        self.model, self.members, self.classes = last.model, last.members, last.classes
        self.soft, self.weights = last.soft, last.weights

    def inputs(self, X: Any) -> Iterator[tuple[Any, Any]]:
        return self.last.inputs(self._transformed(X))

    def codes(self, X: Any) -> np.ndarray:
        return self.last.codes(self._transformed(X))

    def shares(self, X: Any) -> np.ndarray:
        return self.last.shares(self._transformed(X))

    def out_of_bag(self, X: Any) -> np.ndarray:
        return self.last.out_of_bag(self._transformed(X))

    def keep(self, indices: np.ndarray, weights: np.ndarray | None = None) -> Any:
        small = copy.copy(self.pipeline)
        *before, (name, _) = small.steps
        small.steps = [*copy.deepcopy(before), (name, self.last.keep(indices, weights))]
        return small

    def _transformed(self, X: Any) -> Any:
        for _, step in self.pipeline.steps[:-1]:
            X = X if step in (None, "passthrough") else step.transform(X)
        return X
