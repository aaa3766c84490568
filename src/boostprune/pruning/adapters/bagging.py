"""Random forests, extra trees and bagging, with imbalanced-learn's balanced kinds."""

import numbers
from collections.abc import Iterator
from typing import Any

import numpy as np
from sklearn.base import clone
from sklearn.utils.validation import has_fit_parameter

from boostprune.pruning.adapters.base import Adapter

_PER_MEMBER = ("estimators_features_", "samplers_", "pipelines_")
_OTHER_ROWS = "Otherwise use rows='held_out' with rows that it has not seen, or rows='training'."


class BaggingAdapter(Adapter):
    soft = True
    holds_weights = False

    @property
    def class_weight(self) -> Any:
        """The weights of the classes by label. The members of bagging know only positions."""
        if hasattr(self.model, "sampling_strategy"):  # imbalanced-learn
            return "balanced"
        outer = getattr(self.model, "class_weight", None)
        inner = getattr(self.model.estimator_, "class_weight", None)
        if outer is None and isinstance(inner, dict) and self.classes is not None:
            return {label: inner.get(code, 1) for code, label in enumerate(self.classes.tolist())}
        return "balanced" if isinstance(outer or inner, str) else outer

    def inputs(self, X: Any) -> Iterator[tuple[Any, Any]]:
        columns = self.model.estimators_features_
        return (
            (m, rows[:, subset])
            for (m, rows), subset in zip(super().inputs(X), columns, strict=True)
        )

    def out_of_bag(self, X: Any, y: np.ndarray, sample_weight: np.ndarray | None) -> np.ndarray:
        samples = getattr(self.model, "estimators_samples_", [])
        if len(samples) != len(self.members) or hasattr(self.model, "samplers_"):
            raise ValueError(
                "This ensemble does not know which rows each member saw, as happens after pruning, "
                "balancing or a warm start. Use rows='held_out' or rows='training'."
            )
        member, rows = next(self.inputs(X))
        fits = max(sample.max() for sample in samples) < len(y)
        if not fits or not self._was_trained_on(member, rows, y, samples[0], sample_weight):
            raise ValueError(
                "rows='out_of_bag' needs the training rows, in their own order and with their "
                f"sample_weight, and these do not reproduce the first member. {_OTHER_ROWS}"
            )
        mask = np.ones((len(samples), len(y)), bool)
        for unseen, sample in zip(mask, samples, strict=True):
            unseen[sample] = False
        return mask

    def keep(self, indices: np.ndarray, weights: np.ndarray | None = None) -> Any:
        if weights is not None:
            if (weights % 1).any():
                raise ValueError(
                    f"A {type(self.model).__name__} cannot hold this method's fractional vote "
                    "weights. Choose another method, or pass its members as a list."
                )
            indices = np.repeat(indices, weights.astype(int))  # a repeat is stored once
        lists = {
            name: [vars(self.model)[name][index] for index in indices]
            for name in _PER_MEMBER
            if name in vars(self.model)
        }
        settings = {"n_estimators": len(indices), "oob_score": False, "warm_start": False}
        return self._rebuilt(indices, random_state=self._seed(indices), **settings, **lists)

    def _seed(self, indices: np.ndarray) -> Any:
        """Return a new seed, since a warm start from the old would grow kept members again."""
        seed = self.model.random_state
        if not isinstance(seed, numbers.Integral) or np.array_equal(indices, range(len(indices))):
            return seed
        return int(np.random.default_rng([int(seed), *indices.tolist()]).integers(2**31))

    def _was_trained_on(
        self, member: Any, rows: Any, y: np.ndarray, sample: np.ndarray, weights: np.ndarray | None
    ) -> bool:
        """Whether the sample fills a tree's leaves as in training, or trains the member again."""
        if hasattr(member, "tree_"):
            leaves, reached = member.tree_.children_left < 0, self._leaves(member, rows)
            seen = [np.unique(sample), sample]
            seen += [] if weights is None else [seen[0][weights[seen[0]] > 0]]
            counts = (np.bincount(reached[s], minlength=len(leaves)) for s in seen)
            return any((count == member.tree_.n_node_samples)[leaves].all() for count in counts)
        response = _response(member, rows)
        twins = _trained_again(member, rows, y, sample, weights)
        return any(
            other.shape == response.shape and np.allclose(other, response, 1e-6, 1e-9)
            for other in (_response(twin, rows) for twin in twins)
        )

    def _leaves(self, tree: Any, rows: Any) -> np.ndarray:
        return tree.apply(rows)


def _trained_again(
    member: Any, rows: Any, y: np.ndarray, sample: np.ndarray, weights: np.ndarray | None
) -> Iterator[Any]:
    """Train a copy in each of the ways in which scikit-learn's bagging hands over a sample."""
    if has_fit_parameter(member, "sample_weight"):
        counts = 1.0 * np.bincount(sample, minlength=len(y))
        for fit_weights in [counts] if weights is None else [counts, counts * weights]:
            yield clone(member).fit(rows, y, sample_weight=fit_weights)
    if len(np.unique(y[sample])) >= len(getattr(member, "classes_", ())):
        yield clone(member).fit(rows[sample], y[sample])


def _response(member: Any, rows: Any) -> np.ndarray:
    names = ("decision_function", "predict_proba", "predict")
    return next(getattr(member, name) for name in names if hasattr(member, name))(rows)


class ForestAdapter(BaggingAdapter):
    """A forest, whose trees get rows that its private method has checked and encoded once."""

    def inputs(self, X: Any) -> Iterator[tuple[Any, Any]]:
        rows = self.model._validate_X_predict(X)
        return ((member, rows) for member in self.members)

    def probabilities_of(self, member: Any, rows: Any) -> np.ndarray:
        return member.predict_proba(rows, check_input=False)

    def values(self, X: Any) -> np.ndarray:
        return self._stacked(lambda tree, rows: tree.predict(rows, check_input=False), X, float)

    def _leaves(self, tree: Any, rows: Any) -> np.ndarray:
        return tree.apply(rows, check_input=False)
