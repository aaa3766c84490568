"""Find the format of a model. A library is imported only when one of its models is given."""

from collections.abc import Callable
from typing import Any

from sklearn import ensemble as sk
from sklearn.exceptions import NotFittedError
from sklearn.utils.validation import check_is_fitted

from boostprune.ensemble.boosted_trees import BoostedTrees
from boostprune.trees.formats.base import Format
from boostprune.trees.formats.boosted_votes import AdaBoost, OwnBoosting
from boostprune.trees.formats.sklearn_histogram import HistogramBoosting
from boostprune.trees.formats.sklearn_trees import Forest, GradientBoosting

# By exact class: a subclass may predict differently.
_OF_SKLEARN: dict[type, Callable[[Any], Format]] = {
    BoostedTrees: OwnBoosting,
    sk.AdaBoostClassifier: AdaBoost,
    sk.RandomForestClassifier: Forest,
    sk.RandomForestRegressor: Forest,
    sk.ExtraTreesClassifier: Forest,
    sk.ExtraTreesRegressor: Forest,
    sk.GradientBoostingClassifier: GradientBoosting,
    sk.GradientBoostingRegressor: GradientBoosting,
    sk.HistGradientBoostingClassifier: HistogramBoosting,
    sk.HistGradientBoostingRegressor: HistogramBoosting,
}


def open_model(
    model: Any, is_free: bool = False, missing: float | None = None, at_best_round: bool = False
) -> Format:
    """Read a fitted model, or raise a TypeError that says why it cannot be shrunk.

    `is_free` is for CatBoost, and the other two are for XGBoost.
    """
    name = type(model).__name__
    libraries = {kind.__module__.partition(".")[0] for kind in type(model).__mro__}
    if missing is not None and "xgboost" not in libraries:
        raise ValueError(f"missing is for XGBoost. A {name} takes NaN for a missing value.")
    if "catboost" in libraries and hasattr(model, "is_fitted"):
        from boostprune.trees.formats.catboost_json import CatBoost

        if not model.is_fitted():
            raise NotFittedError(f"This {name} is not fitted.")
        return CatBoost(model, is_free)
    if "lightgbm" in libraries and (name == "Booster" or hasattr(model, "fit")):
        from boostprune.trees.formats.lightgbm_text import LightGBM

        return LightGBM(model)
    if "xgboost" in libraries and (name == "Booster" or hasattr(model, "fit")):
        from boostprune.trees.formats.xgboost_json import XGBoost

        return XGBoost(model, missing, at_best_round)
    if name == "BalancedRandomForestClassifier" and type(model).__module__.startswith("imblearn."):
        check_is_fitted(model)
        return Forest(model)
    if type(model) not in _OF_SKLEARN:
        known = ", ".join(kind.__name__ for kind in _OF_SKLEARN)
        raise TypeError(
            f"Cannot shrink a {name}. Pass a model of XGBoost, LightGBM or CatBoost, or one of "
            f"{known}. For other ensembles, see `prune`."
        )
    check_is_fitted(model)
    return _OF_SKLEARN[type(model)](model)
