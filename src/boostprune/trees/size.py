"""The number of leaves of a fitted model, whatever holds its trees."""

from collections.abc import Mapping
from contextlib import suppress
from typing import Any

import numpy as np
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import TransformedTargetRegressor
from sklearn.ensemble import BaseEnsemble
from sklearn.model_selection import FixedThresholdClassifier, TunedThresholdClassifierCV
from sklearn.utils.validation import check_is_fitted

from boostprune.core.wrappers import unwrap
from boostprune.ensemble.tree import Tree
from boostprune.trees.formats.dispatch import open_model


def count_leaves(model: Any) -> int:
    """Return the leaves of all trees that a model predicts with.

    It takes a tree, any model that `shrink` takes, and any ensemble, list or dict of those, inside
    any wrappers that `shrink` or `prune` look into. A member without trees raises a TypeError.
    """
    core = unwrap(model).core
    if isinstance(core, Tree):
        return core.n_leaves
    if hasattr(core, "get_n_leaves"):
        return int(core.get_n_leaves())
    if (parts := _parts(core)) is not None:
        total = sum(map(count_leaves, parts))
        # A stack's last step and a boosted model's first guess count only if they have trees.
        for name in ("final_estimator_", "init_"):
            with suppress(TypeError):
                total += count_leaves(getattr(core, name)) if hasattr(core, name) else 0
        return total
    try:
        return open_model(core).tree_sum.n_leaves
    except TypeError as error:
        raise TypeError(f"A {type(core).__name__} has no leaves that can be counted.") from error


def _parts(model: Any) -> Any:
    """Return the models that an ensemble or a wrapper holds, or None if it is neither."""
    if isinstance(model, Mapping):
        return [member for member in model.values() if member != "drop"]
    if isinstance(model, list | tuple | np.ndarray):
        return model
    if isinstance(model, BaseEnsemble | CalibratedClassifierCV | TransformedTargetRegressor):
        check_is_fitted(model)
    if isinstance(model, CalibratedClassifierCV):
        return [fold.estimator for fold in model.calibrated_classifiers_]
    if isinstance(model, TransformedTargetRegressor):
        return [model.regressor_]
    if isinstance(model, FixedThresholdClassifier | TunedThresholdClassifierCV):
        return [getattr(model, "estimator_", model.estimator)]
    return getattr(model, "estimators_", getattr(model, "members", None))
