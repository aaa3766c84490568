"""Find the format of a model. A library is imported only when one of its models is given."""

from typing import Any

from sklearn.model_selection import FixedThresholdClassifier, TunedThresholdClassifierCV

from boostprune.core.wrappers import WITH_MEMBERS
from boostprune.trees.formats.base import FORMATS, Format, Reading
from boostprune.trees.formats.boosted_votes import Votes
from boostprune.trees.formats.members import Members
from boostprune.trees.formats.sklearn_histogram import boosting_in_place_of
from boostprune.trees.links import AVERAGE


def format_of(model: Any) -> type[Format]:
    """Return the format that takes a model, or raise a TypeError that names those that exist."""
    if type(model) in WITH_MEMBERS:
        return Members
    _import_formats({kind.__module__.partition(".")[0] for kind in type(model).__mro__})
    for candidate in FORMATS:
        if candidate.takes(model):
            return candidate
    if isinstance(model, FixedThresholdClassifier | TunedThresholdClassifierCV):
        raise TypeError(
            f"Cannot shrink a {type(model).__name__}. Pass its `estimator_`, and wrap the small "
            "model again: as a FrozenEstimator, with a threshold that is tuned anew."
        )
    known = ", ".join(kind.__name__ for own in FORMATS for kind in own.models)
    known += ", or any of those in a " + " or ".join(kind.__name__ for kind in WITH_MEMBERS)
    raise TypeError(
        f"Cannot shrink a {type(model).__name__}. Pass a model of XGBoost, LightGBM or CatBoost, "
        f"or one of {known}. For other ensembles, see `prune`."
    )


def open_model(
    model: Any, is_free: bool = False, missing: float | None = None, at_best_round: bool = False
) -> Format:
    """Read a fitted model, or raise a TypeError that says why it cannot be shrunk.

    The other arguments are the fields of `Reading`.
    """
    found = format_of(model)
    if found is Members:
        if missing is not None:
            raise ValueError("missing is for one model of XGBoost. Set it on each of estimators_.")
        return Members.read(model, lambda member: open_model(member, is_free))
    if missing is not None and not found.takes_marker:
        name = type(model).__name__
        raise ValueError(f"missing is for XGBoost. A {name} takes NaN for a missing value.")
    return found.open(model, Reading(is_free, missing, at_best_round))


def writer_for(original: Format, is_free: bool) -> Format:
    """Return the format that a small model is written in: the original's own, unless `is_free`."""
    if isinstance(original, Members):
        return original.written_by([writer_for(part, is_free) for part in original.parts])
    if isinstance(original, Votes):
        if not is_free:
            raise original.refusal(
                "its leaves hold labels, which cannot be refitted. Pass form='free' to get a "
                "HistGradientBoostingClassifier, or use `prune`"
            )
        return original.boosting
    if is_free and not original.is_one_tree and original.parts:
        if original.parts[0].tree_sum.link == AVERAGE:
            raise original.refusal(
                "no boosted classifier of scikit-learn has several outputs. Pass form='same'"
            )
    elif is_free and not original.is_one_tree and original.tree_sum.link == AVERAGE:
        return boosting_in_place_of(original.model, {})
    return original


def _import_formats(packages: set[str]) -> None:
    """Let the formats of some packages register.

    The imports are spelt out, since a study follows them to see which code its results rest on.
    """
    if "catboost" in packages:
        from boostprune.trees.formats import catboost_json  # noqa: F401
    if "lightgbm" in packages:
        from boostprune.trees.formats import lightgbm_text  # noqa: F401
    if "xgboost" in packages:
        from boostprune.trees.formats import xgboost_json  # noqa: F401
    if "sklearn" in packages:
        from boostprune.trees.formats import sklearn_trees  # noqa: F401
