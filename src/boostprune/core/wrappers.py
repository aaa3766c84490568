"""Pipelines, searches and frozen estimators: what people keep around the model itself."""

import copy
import pickle
from collections.abc import Callable
from typing import Any, NamedTuple

import joblib
from sklearn.base import clone
from sklearn.frozen import FrozenEstimator
from sklearn.multiclass import OneVsRestClassifier
from sklearn.multioutput import MultiOutputClassifier, MultiOutputRegressor
from sklearn.pipeline import Pipeline
from sklearn.utils.validation import check_is_fitted

WITH_MEMBERS = (MultiOutputRegressor, MultiOutputClassifier, OneVsRestClassifier)


class Shell(NamedTuple):
    """A model inside its wrappers. `rebuild` puts another in its place, and shares nothing.

    The core predicts the target as any `target_transformer` gives it.
    """

    core: Any
    steps: list
    rebuild: Callable[[Any], Any]
    target_transformer: Any = None

    @property
    def resamples(self) -> bool:
        """Whether a step of imbalanced-learn changed the training rows."""
        return any(hasattr(step, "fit_resample") for step in self.steps)

    def transform(self, X: Any) -> Any:
        """Return the rows as the core takes them. Samplers act only in training."""
        for step in self.steps:
            X = X if hasattr(step, "fit_resample") else step.transform(X)
        return X


def unwrap(model: Any, *, fitted: bool = True) -> Shell:
    """Find the model itself.

    A search or a `PrunedEnsemble` gives way to the model that it chose.
    """
    if isinstance(model, FrozenEstimator):
        frozen = unwrap(model.estimator)
        return frozen._replace(rebuild=lambda core: FrozenEstimator(frozen.rebuild(core)))
    if isinstance(model, Pipeline):
        *before, (name, last) = model.steps
        inner = unwrap(last, fitted=fitted)

        def rebuild(core: Any) -> Pipeline:
            pipeline = copy.copy(model)
            pipeline.steps = [*copy.deepcopy(before), (name, inner.rebuild(core))]
            return pipeline

        steps = [step for _, step in before if step not in (None, "passthrough")]
        return Shell(inner.core, steps + inner.steps, rebuild)
    if type(model).__name__.endswith("SearchCV"):
        if not fitted:
            return unwrap(model.estimator, fitted=False)
        if not hasattr(model, "best_estimator_"):
            raise ValueError("This search has no best_estimator_. Fit it with refit=True.")
        return unwrap(model.best_estimator_)
    if type(model).__name__ == "PrunedEnsemble" and fitted:
        check_is_fitted(model)
        return unwrap(model.estimator_)
    if type(model) in WITH_MEMBERS and hasattr(model, "estimators_") and fitted:
        shells = [unwrap(member) for member in model.estimators_]
        if shells[0].steps and (shell := around_members(model, shells)):
            return shell
    return Shell(model, [], lambda core: core)


def around_members(model: Any, shells: list[Shell]) -> Shell | None:
    """Take a wrapper's members out of their shells, or return None if their steps differ.

    Steps that learn from X alone are alike in all members, and so can stand before the wrapper.
    """
    try:
        if len({joblib.hash(shell.steps) for shell in shells}) > 1:
            return None
    except pickle.PicklingError:  # so that they cannot be compared
        return None

    def rebuild(core: Any) -> Any:
        pairs = zip(shells, core.estimators_, strict=True)
        return with_members(model, [shell.rebuild(member) for shell, member in pairs])

    return Shell(with_members(model, [shell.core for shell in shells]), shells[0].steps, rebuild)


def with_members(model: Any, members: list) -> Any:
    """Return a wrapper like this one around other members."""
    wrapper = copy.copy(model)
    wrapper.estimators_ = wrapper.estimator = None  # the second may be a fitted, large model
    wrapper = copy.deepcopy(wrapper)
    wrapper.estimators_, wrapper.estimator = members, clone(model.estimator)
    return wrapper
