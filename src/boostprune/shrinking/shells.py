"""Wrappers that change the trees' answer: a transformed target, a calibration or a threshold."""

import copy
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from sklearn.base import clone
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import TransformedTargetRegressor
from sklearn.model_selection import FixedThresholdClassifier, TunedThresholdClassifierCV
from sklearn.utils.validation import check_is_fitted

from boostprune.core.wrappers import WITH_MEMBERS, Shell, around_members, unwrap
from boostprune.trees.formats.dispatch import open_model


def open_shell(model: Any) -> Shell:
    """Find the trees' own model. For a calibrated one, this is the first of `members`."""
    outer = unwrap(model)
    if type(outer.core) is CalibratedClassifierCV:
        return members(outer)[0]
    if type(outer.core) in WITH_MEMBERS:
        return _around_transformed_members(outer) or outer
    if type(outer.core) is not TransformedTargetRegressor:
        return outer
    wrapper = outer.core
    check_is_fitted(wrapper)
    inner = unwrap(wrapper.regressor_)

    def rebuild(core: Any) -> Any:
        small = copy.copy(wrapper)
        small.regressor_ = small.regressor = None  # the second may be a fitted, large model
        small = copy.deepcopy(small)
        small.regressor_, small.regressor = inner.rebuild(core), _unfitted(wrapper.regressor)
        return outer.rebuild(small)

    return Shell(inner.core, outer.steps + inner.steps, rebuild, wrapper.transformer_)


@dataclass(frozen=True)
class _EachColumn:
    """Transformers of one target each, as one of all."""

    transformers: list

    def transform(self, y: np.ndarray) -> np.ndarray:
        return np.hstack([own.transform(y[:, [k]]) for k, own in enumerate(self.transformers)])

    def inverse_transform(self, y: np.ndarray) -> np.ndarray:
        each = enumerate(self.transformers)
        return np.hstack([own.inverse_transform(y[:, [k]]) for k, own in each])


def _around_transformed_members(outer: Shell) -> Shell | None:
    """Look into a wrapper of which every member transforms its own target."""
    models = getattr(outer.core, "estimators_", [None])
    if any(type(unwrap(model).core) is not TransformedTargetRegressor for model in models):
        return None
    shells = list(map(open_shell, models))
    if (inner := around_members(outer.core, shells)) is None:
        return None
    return Shell(
        inner.core,
        outer.steps + inner.steps,
        lambda core: outer.rebuild(inner.rebuild(core)),
        _EachColumn([shell.target_transformer for shell in shells]),
    )


def behind_threshold(model: Any) -> Shell | None:
    """Find the model whose scores a tuned or fixed threshold cuts, or None if there is no such."""
    outer = unwrap(model)
    if type(outer.core) not in (FixedThresholdClassifier, TunedThresholdClassifierCV):
        return None
    inner = unwrap(getattr(outer.core, "estimator_", outer.core.estimator))

    def rebuild(core: Any) -> Any:
        wrapper = copy.copy(outer.core)
        wrapper.estimator_ = inner.rebuild(core)
        return outer.rebuild(wrapper)

    return Shell(inner.core, outer.steps + inner.steps, rebuild)


def _unfitted(model: Any) -> Any:
    return None if type(model).__name__ == "FrozenEstimator" else clone(model)


def members(outer: Shell) -> list[Shell]:
    """Return the models of a `CalibratedClassifierCV`, one for each fold, with all their steps."""
    check_is_fitted(outer.core)
    shells = (unwrap(member.estimator) for member in outer.core.calibrated_classifiers_)
    return [shell._replace(steps=outer.steps + shell.steps) for shell in shells]


def joined(shells: list[Shell], X: Any) -> Shell | None:
    """Return one model of all the trees, whose sum is the members' mean, if they read X alike."""
    if len(shells) == 1:
        return shells[0]
    formats = [open_model(shell.core) for shell in shells]
    first = formats[0].tree_sum
    if not formats[0].takes_any_threshold or formats[0].counts_votes or formats[0].is_one_tree:
        return None
    columns = formats[0].encode(shells[0].transform(X))
    for own, shell in zip(formats[1:], shells[1:], strict=True):
        is_alike = np.array_equal(own.encode(shell.transform(X)), columns, equal_nan=True)
        if not is_alike or not np.array_equal(own.classes, formats[0].classes):  # type: ignore[arg-type]
            return None
    trees = [
        replace(t, value=t.value / len(formats)) for own in formats for t in own.tree_sum.trees
    ]
    base = np.mean([own.tree_sum.base for own in formats], axis=0)
    return shells[0]._replace(
        core=formats[0].write(replace(first, base=base, trees=trees).padded())
    )
