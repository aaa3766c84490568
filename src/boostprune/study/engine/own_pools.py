"""Check a user's own pools, metrics and claims before any job starts."""

import re
from typing import Any, NamedTuple

from boostprune.core.names import check_choice
from boostprune.study.statistics.metric_names import METRICS

_EXAMPLE = (
    "ensemble: {class: RandomForestClassifier}, or ensemble: {members: [{class: GaussianNB}]}"
)


class Traits(NamedTuple):
    """What is known of an arm's pools. `n_members` is None if the config's size is trained."""

    is_own: bool = False
    n_members: int | None = None
    has_probabilities: bool = False
    is_imported: bool = False


def pool_traits(arm: dict[str, Any], sources: list[dict[str, Any]]) -> Traits:
    """Describe the pools of an arm on some datasets."""
    imported = [source for source in sources if "predictions" in source]
    if not imported:
        return Traits() if isinstance(arm["ensemble"], str) else _of_a_library(arm)
    sizes = {source["members"] for source in imported}
    if len(imported) < len(sources) or (len(sizes) > 1 and not arm["first"]):
        raise ValueError(
            "With `predictions`, all datasets of an experiment need them, with equally many "
            f"members or a common `first`, as in first: {min(sizes)}"
        )
    return Traits(True, min(sizes), all(source["probabilities"] for source in imported), True)


def _of_a_library(arm: dict[str, Any]) -> Traits:
    from sklearn.base import is_classifier  # slow to import

    from boostprune.pruning.adapters import check_prunable
    from boostprune.study.engine.estimators import averages_probabilities, build_ensemble

    spec = arm["ensemble"]
    if ("class" in spec) == ("members" in spec) or ("members" in spec and "params" in spec):
        raise ValueError(
            f"Bad value for ensemble: give one class or a list. A right one is {_EXAMPLE}"
        )
    model = build_ensemble(spec, max(arm["n_estimators"], arm["first"] or 0))
    members = model if isinstance(model, list) else [model]
    try:
        if not all(map(is_classifier, members)):
            raise TypeError("the study needs classifiers.")
        if members is not model:
            check_prunable(model)
        for member in members:
            getattr(member, "_validate_params", list)()  # as its `fit` would
    except (TypeError, AttributeError) as error:
        raise ValueError(f"Bad value for ensemble: {error} A right one is {_EXAMPLE}") from error
    n_members = getattr(model, "n_estimators", None) or len(getattr(model, "estimators", model))
    is_soft = averages_probabilities(model)
    if spec.get("probabilities") and not is_soft:
        raise ValueError(
            "Bad value for ensemble.probabilities: this one counts labels. Leave it out."
        )
    return Traits(True, n_members, is_soft and spec.get("probabilities", True))


def check_paper(name: str, arm: dict[str, Any], traits: Traits) -> None:
    """Refuse what an arm's pools cannot supply, and methods that it does not run."""
    where = f"Experiment {name}"
    for metric in arm["metrics"]:
        check_choice("metric", metric, METRICS)
        if METRICS[metric].needs_probabilities and not traits.has_probabilities:
            raise ValueError(
                f"{where}: the metric {metric!r} needs probabilities, and these pools hold only "
                "labels. Leave it out, or use ensemble: {class: RandomForestClassifier}"
            )
    if arm["select_on"] == "held_out" and (
        traits.is_imported or not arm["holdout"] or arm["ks"] == "auto"
    ):
        raise ValueError(
            f"{where}: select_on: held_out needs pools that are trained here with a holdout, such "
            "as holdout: 0.2, and fixed ks."
        )
    if traits.is_imported and (arm["holdout"] or arm["label_noise"]):
        raise ValueError(f"{where}: holdout and label_noise cannot change given predictions.")
    if not arm["metrics"]:
        if arm["claims"] or arm["baseline"] != "full":
            raise ValueError(f"{where}: claims and baseline need metrics, as in metrics: [error]")
        return
    if arm["ks"] == "auto":
        raise ValueError(f"{where}: metrics need fixed sizes, as in ks: [21]")
    methods = ["full", *arm["methods"]]
    check_choice("baseline", arm["baseline"], methods)
    for claim in arm["claims"]:
        for method in (*claim["better"], *claim["than"]):
            check_choice("method in claims", method, methods)
        if set(claim["better"]) & set(claim["than"]):
            raise ValueError(
                f"{where}: the claim {claim['statement']!r} has a method on both sides."
            )


def paper_parts(prefix: str, arms: dict[str, dict[str, Any]]) -> list[dict[str, Any]]:
    """Describe each table: one for every arm, metric and k."""
    return [
        {
            "name": prefix + re.sub(r"\W+", "_", f"{label} {metric} k{k}".strip()),
            "arm": label,
            "metric": metric,
            "k": k,
            **{key: arm[key] for key in ("methods", "baseline", "claims", "vote", "is_own_pool")},
        }
        for label, arm in arms.items()
        for metric in arm["metrics"]
        for k in arm["ks"]
    ]
