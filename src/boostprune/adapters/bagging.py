"""Random forests, extra trees and bagging."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from boostprune.adapters.base import Adapter


class ForestAdapter(Adapter):
    soft = True

    def out_of_bag(self, X: Any) -> np.ndarray:
        try:
            samples = self.model.estimators_samples_
        except AttributeError:
            raise ValueError("This ensemble no longer knows which rows its members saw.") from None
        member, rows = next(self.inputs(X))
        if max(map(max, samples)) >= rows.shape[0] or not _was_grown_on(member, rows, samples[0]):
            raise ValueError("Out-of-bag selection needs the training rows, in their own order.")
        return np.array([np.bincount(s, minlength=rows.shape[0]) == 0 for s in samples])

    def keep(self, indices: np.ndarray, weights: np.ndarray | None = None) -> Any:
        if weights is not None:
            if (weights % 1).any():
                raise ValueError(
                    f"A {type(self.model).__name__} cannot hold this method's fractional vote "
                    "weights. Choose another method."
                )
            indices = np.repeat(indices, weights.astype(int))  # a repeat is stored once
        small = self._rebuilt(indices, n_estimators=len(indices), oob_score=False, warm_start=False)
        if hasattr(small, "estimators_features_"):
            small.estimators_features_ = [small.estimators_features_[index] for index in indices]
        return small


def _was_grown_on(member: Any, rows: Any, sample: np.ndarray) -> bool:
    """Whether the sampled rows fill a tree's leaves as they did in training."""
    if not hasattr(member, "tree_"):
        return True
    leaves, reached = member.tree_.children_left < 0, member.apply(rows)
    counts = [np.bincount(reached[s], minlength=len(leaves)) for s in (np.unique(sample), sample)]
    return any((count == member.tree_.n_node_samples)[leaves].all() for count in counts)


class BaggingAdapter(ForestAdapter):
    def inputs(self, X: Any) -> Iterator[tuple[Any, Any]]:
        columns = self.model.estimators_features_
        return (
            (m, rows[:, own]) for (m, rows), own in zip(super().inputs(X), columns, strict=True)
        )
