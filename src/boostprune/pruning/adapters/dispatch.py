"""Find the adapter for a model, or say why there is none."""

from collections.abc import Mapping
from typing import Any

from sklearn import ensemble as sk
from sklearn.multiclass import OneVsRestClassifier
from sklearn.utils.validation import check_is_fitted

from boostprune.core.wrappers import unwrap
from boostprune.ensemble.boosted_trees import BoostedTrees
from boostprune.ensemble.committee import Average, Committee
from boostprune.ensemble.torch_member import wrap_modules
from boostprune.pruning.adapters.bagging import BaggingAdapter, ForestAdapter
from boostprune.pruning.adapters.base import Adapter
from boostprune.pruning.adapters.boosting import AdaBoostAdapter, OwnBoostingAdapter
from boostprune.pruning.adapters.members import MembersAdapter, gather
from boostprune.pruning.adapters.voting import VotingAdapter
from boostprune.pruning.adapters.wrapped import WrappedAdapter

# By exact class: a subclass may vote differently, or keep more state per member.
_ADAPTERS: dict[type, type[Adapter]] = {
    sk.RandomForestClassifier: ForestAdapter,
    sk.RandomForestRegressor: ForestAdapter,
    sk.ExtraTreesClassifier: ForestAdapter,
    sk.ExtraTreesRegressor: ForestAdapter,
    sk.BaggingClassifier: BaggingAdapter,
    sk.BaggingRegressor: BaggingAdapter,
    sk.AdaBoostClassifier: AdaBoostAdapter,
    sk.VotingClassifier: VotingAdapter,
    sk.VotingRegressor: VotingAdapter,
    BoostedTrees: OwnBoostingAdapter,
    Committee: MembersAdapter,
    Average: MembersAdapter,
}
_OF_IMBALANCED_LEARN: dict[str, type[Adapter]] = {
    "BalancedRandomForestClassifier": ForestAdapter,
    "BalancedBaggingClassifier": BaggingAdapter,
}
_GRADIENT_BOOSTING = (
    "GradientBoosting",
    "HistGradientBoosting",
    "XGB",
    "LGBM",
    "CatBoost",
    "Booster",
)
_REASONS = {
    "CalibratedClassifierCV": "its calibration fits the whole ensemble, and a smaller one needs "
    "its own. Prune the ensemble, then fit CalibratedClassifierCV(FrozenEstimator(small)) on rows "
    "that neither has seen",
    **dict.fromkeys(
        ["StackingClassifier", "StackingRegressor"],
        "its final estimator needs every member. Pass its named_estimators_ with rows that they "
        "have not seen, and any labels as positions in its classes_. Then use the result, or stack "
        "the members in its `names` anew",
    ),
    "AdaBoostRegressor": "it takes a weighted median, not a mean. Pass its estimators_ as a list "
    "to prune their mean",
}


def adapt(model: Any, vote: str = "original", X: Any = None) -> Adapter:
    """Return the adapter for a fitted ensemble, or raise an error that says why there is none.

    Bare torch modules in a list need some rows `X`, which show how many classes they have.
    """
    shell = unwrap(model)
    if shell.core is not model:
        return WrappedAdapter(shell, adapt(shell.core, vote))
    names = None
    if isinstance(model, Mapping):
        names = [name for name, member in model.items() if member != "drop"]
        model = [model[name] for name in names]
    if isinstance(model, list | tuple):
        model = gather(model if X is None else wrap_modules(model, X), names)
    adapter = _adapter_for(model)
    check_is_fitted(model)
    if getattr(model, "n_outputs_", 1) > 1:
        raise TypeError(
            "An ensemble with several outputs has no one vote. Fit and prune one for each output."
        )
    return adapter(model, vote)


def check_prunable(model: Any) -> None:
    """Refuse, fitted or not, what cannot be pruned."""
    core = unwrap(model, fitted=False).core
    if type(core) is OneVsRestClassifier:
        core = unwrap(core.estimator, fitted=False).core
    _adapter_for(core)


def _adapter_for(model: Any) -> type[Adapter]:
    kind, name = type(model), type(model).__name__
    if kind in _ADAPTERS:
        return _ADAPTERS[kind]
    if kind.__module__.startswith("imblearn.") and name in _OF_IMBALANCED_LEARN:
        return _OF_IMBALANCED_LEARN[name]
    if name.startswith(_GRADIENT_BOOSTING):
        raise TypeError(
            f"{name} is gradient boosting: each tree corrects the sum of the earlier ones and "
            "does not vote, so none can be left out. Use `shrink`, which refits what it keeps."
        )
    if name in _REASONS:
        raise TypeError(f"Cannot prune a {name}: {_REASONS[name]}.")
    known = ", ".join(kind.__name__ for kind in _ADAPTERS)
    raise TypeError(f"Cannot prune a {name}. Pass a list or a dict of fitted models, or: {known}.")
