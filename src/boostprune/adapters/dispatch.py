"""Find the adapter for a model, or say why there is none."""

from typing import Any

import numpy as np
from sklearn import ensemble as sk
from sklearn.base import is_regressor
from sklearn.exceptions import NotFittedError
from sklearn.pipeline import Pipeline
from sklearn.utils.validation import check_is_fitted

from boostprune.adapters.bagging import BaggingAdapter, ForestAdapter
from boostprune.adapters.base import Adapter
from boostprune.adapters.boosting import AdaBoostAdapter, OwnBoostingAdapter
from boostprune.adapters.members import MembersAdapter
from boostprune.adapters.pipeline import PipedAdapter
from boostprune.adapters.voting import VotingAdapter
from boostprune.ensemble.boosted_trees import BoostedTrees
from boostprune.ensemble.committee import Committee
from boostprune.ensemble.torch_member import wrap_modules

# By exact class: a subclass may vote differently, or keep more state per member.
_ADAPTERS: dict[type, type[Adapter]] = {
    sk.RandomForestClassifier: ForestAdapter,
    sk.ExtraTreesClassifier: ForestAdapter,
    sk.BaggingClassifier: BaggingAdapter,
    sk.AdaBoostClassifier: AdaBoostAdapter,
    sk.VotingClassifier: VotingAdapter,
    BoostedTrees: OwnBoostingAdapter,
    Committee: MembersAdapter,
}


def adapt(model: Any, vote: str = "original", X: Any = None) -> Adapter:
    """Return the adapter for a fitted ensemble, or raise an error that says why there is none.

    Bare torch modules in a list need some rows `X`, which show how many classes they have.
    """
    if isinstance(model, Pipeline):
        return PipedAdapter(model, adapt(model.steps[-1][1], vote))
    if isinstance(model, list | tuple):
        model = _committee(model if X is None else wrap_modules(model, X))
    check_prunable(model)
    check_is_fitted(model)
    if getattr(model, "n_outputs_", 1) > 1:
        raise TypeError("An ensemble with several outputs cannot be pruned: it has no one vote.")
    return _ADAPTERS[type(model)](model, vote)


def check_prunable(model: Any) -> None:
    """Refuse, fitted or not, what cannot be pruned."""
    name = type(model).__name__
    if isinstance(model, Pipeline):
        check_prunable(model.steps[-1][1])
    elif hasattr(model, "__sklearn_tags__") and is_regressor(model):
        raise TypeError(f"{name} is a regressor. Pruning counts wrong votes, so it needs classes.")
    elif name.startswith(("GradientBoosting", "HistGradientBoosting", "XGB", "LGBM", "CatBoost")):
        raise TypeError(
            f"{name} is gradient boosting: each tree corrects the sum of the earlier ones and "
            "does not vote, so none can be left out. Train fewer rounds instead."
        )
    elif type(model) not in _ADAPTERS:
        known = ", ".join(kind.__name__ for kind in _ADAPTERS)
        raise TypeError(f"Cannot prune a {name}. Pass a list of fitted classifiers, or: {known}.")


def _committee(members: list | tuple) -> Committee:
    if not members:
        raise ValueError("The list of members is empty.")
    for place, member in enumerate(members):
        if hasattr(member, "__sklearn_tags__") and is_regressor(member):
            raise TypeError(f"Member {place} is a regressor. Pruning needs classifiers.")
        if not hasattr(member, "classes_"):
            raise NotFittedError(f"Member {place} is not a fitted classifier: it has no classes_.")
    return Committee(list(members), np.unique(np.concatenate([m.classes_ for m in members])))
