"""Check the config before any job starts, and expand its experiments into arms."""

import functools
import itertools
import os
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import yaml

from boostprune.core.names import check_choice
from boostprune.pruning.plugins import load_plugins
from boostprune.pruning.registry import pruner_names
from boostprune.study.engine.methods import check_mixed_vote, resolve_methods
from boostprune.study.engine.own_datasets import own_entries
from boostprune.study.engine.own_pools import check_paper, pool_traits
from boostprune.study.engine.schema import conform

MAIN = "main"  # the experiment behind Tables 4-9
RESERVED_STUDIES = ("published", "cache")
# The experiments in config/experiments/ ask their own questions, so a user's pools pass them by.
BUILT_IN = (
    "bagging",
    "base_learner",
    "boosting_or_bagging",
    "calibration",
    "choose_k",
    "curves",
    "exhaustive",
    "leaderboard",
    "leaderboard_timing",
    "noise",
    "optimum",
    "pool_size",
    "savings",
    "sharpness",
    "timing",
    "variants",
)
OF_THE_THESIS = (MAIN, "calibration", "curves", "exhaustive", "optimum", "timing", "variants")
THESIS_METHODS = {"early_stopping", "greedy", "sdp", "genetic", "annealing", "exact"}
NOT_INHERITED = {"select_on": "training", "metrics": [], "claims": [], "baseline": "full"}


@dataclass(frozen=True)
class Experiment:
    """Datasets, and by arm name the full settings to run on each."""

    datasets: list[str]
    arms: dict[str, dict[str, Any]]

    @property
    def is_a_paper(self) -> bool:
        """Whether it gets tables, tests and diagrams for its `metrics`."""
        return any(arm["metrics"] for arm in self.arms.values())

    @property
    def is_boosted(self) -> bool:
        """Whether all its pools are the thesis's boosted trees, trained on the true labels."""
        return all(
            arm["ensemble"] == "boosting" and not (arm["is_own_pool"] or arm["label_noise"])
            for arm in self.arms.values()
        )


def load_config(root: Path, overrides: dict[str, Any]) -> dict[str, Any]:
    """Return the checked config: the defaults under `root`, with `overrides` merged over them."""
    names = ["datasets.yaml", "thesis.yaml", "shift.yaml", "shrink.yaml", "experiments/*.yaml"]
    files = [file for name in names for file in sorted(root.glob(f"config/{name}"))]
    layers = [yaml.safe_load(file.read_bytes()) for file in files]
    schema = yaml.safe_load((root / "workflow/schemas/config.schema.yaml").read_bytes())
    defaults = functools.reduce(_merged, layers)
    config = check_config(_merged(defaults, overrides), schema)
    says_what_to_time = "methods" in overrides.get("experiments", {}).get("timing", {})
    if _has_own_methods_or_pools(config, defaults) and not says_what_to_time:
        del config["experiments"]["timing"]["methods"]  # so that it times the study's own
    return config


def _has_own_methods_or_pools(config: dict[str, Any], defaults: dict[str, Any]) -> bool:
    return (
        config["methods"] != defaults["methods"]
        or isinstance(config["ensemble"], dict)
        or any("predictions" in config["sources"][name] for name in config["datasets"])
    )


def _merged(below: Any, above: Any) -> Any:
    """Merge as Snakemake does: mappings by key, and anything else by replacing it."""
    if not (isinstance(below, dict) and isinstance(above, dict)):
        return above
    return below | {key: _merged(below.get(key), value) for key, value in above.items()}


def check_config(config: dict[str, Any], schema: dict[str, Any]) -> dict[str, Any]:
    """Return the config with its types restored, or raise a ValueError naming the mistake."""
    config = conform(config, schema)
    if config["study"].lower() in RESERVED_STUDIES:
        raise ValueError(f"{config['study']!r} is reserved. Choose another study name.")
    config["mirror"] = config["mirror"] or os.environ.get("BOOSTPRUNE_MIRROR") or None
    if config["mirror"]:
        config["mirror"] = str(Path(config["mirror"]).expanduser())
        if not Path(config["mirror"]).is_dir():
            raise ValueError(f"The mirror {config['mirror']!r} is not a folder.")
    _register_own_datasets(config)
    load_plugins(config["plugins"])
    return config


def _register_own_datasets(config: dict[str, Any]) -> None:
    """Move each entry of `datasets` that is not just a name into `sources`."""
    names = []
    for given in config["datasets"]:
        for entry in own_entries(given, config) if isinstance(given, dict) else ():
            if entry["name"] in config["sources"]:
                raise ValueError(f"The dataset name {entry['name']!r} is taken. Choose another.")
            config["sources"][entry["name"]] = entry
            names.append(entry["name"])
        if not isinstance(given, dict):
            check_choice("dataset", given, config["sources"])
            names.append(given)
    config["datasets"] = sorted(names)


def expand_experiments(config: dict[str, Any]) -> dict[str, Experiment]:
    """Return every experiment. Arms override their experiment, which overrides the top level."""
    if MAIN in config["experiments"]:
        raise ValueError(f"{MAIN!r} is reserved. Choose another experiment name.")
    experiments: dict[str, Experiment] = {}
    for name, experiment in {MAIN: {}, **config["experiments"]}.items():
        if name in BUILT_IN:
            is_ours = isinstance(config["ensemble"], str)
            experiment = NOT_INHERITED | ({} if is_ours else {"ensemble": "boosting"}) | experiment
        for dataset in experiment.get("datasets", []):
            check_choice(f"dataset in experiment {name}", dataset, config["sources"])
        wanted = [
            d for d in config["datasets"] if d in experiment.get("datasets", config["datasets"])
        ]
        wanted, arms = wanted or config["datasets"][:1], {}
        sources = [] if name in BUILT_IN else [config["sources"][dataset] for dataset in wanted]
        for label, overrides in _arms(experiment):
            if label in arms:
                raise ValueError(f"Experiment {name} has two arms named {label!r}.")
            arms[label] = _arm_settings(name, sources, config, experiment, overrides)
        _settle_votes(name, list(arms.values()))
        experiments[name] = Experiment(wanted, arms)
    main, timing = experiments[MAIN].arms[""], config["experiments"].get("timing")
    if main["is_own_pool"] and timing and "methods" not in timing:
        # A user's pruner may need what only their pools have, and those come in one size.
        arms = {"": main | {"metrics": []}}
        experiments["timing"] = Experiment(experiments["timing"].datasets, arms)
    _check_labels(config["labels"], experiments)
    return experiments


def prefix_of(experiment: str) -> str:
    """Return what the names of an experiment's tables of metrics start with."""
    return "" if experiment == MAIN else f"{experiment}_"


def method_names(experiments: Iterable[Experiment]) -> list[str]:
    """Return the names in the experiments' `methods`, each once and in their order."""
    arms = (arm for experiment in experiments for arm in experiment.arms.values())
    return list(dict.fromkeys(name for arm in arms for name in arm["methods"]))


def _check_labels(labels: dict[str, Any], experiments: dict[str, Experiment]) -> None:
    known = dict.fromkeys(["full", *pruner_names(), *method_names(experiments.values())])
    for method in labels:
        check_choice("method in labels", method, known)
    texts = [label["text"] if isinstance(label, dict) else label for label in labels.values()]
    if len(set(texts)) < len(texts):
        raise ValueError(f"Two methods in labels have the same name: {texts}.")


def _settle_votes(experiment: str, arms: list[dict[str, Any]]) -> None:
    """The mixed vote favours any pruner over early stopping, even one that keeps the first k."""
    is_the_thesiss = experiment in OF_THE_THESIS and not any(
        set(arm["methods"]) - THESIS_METHODS or arm["metrics"] or arm["claims"] for arm in arms
    )
    for arm in arms:
        one_vote = "weighted" if arm["is_own_pool"] else "majority"
        if arm["vote"] == "auto":
            arm["vote"] = "mixed" if is_the_thesiss else one_vote
        if arm["one_vote"] and arm["vote"] == "mixed":
            arm["vote"] = one_vote
        if arm["vote"] == "mixed":
            check_mixed_vote(arm["pruners"])


def _arms(experiment: dict[str, Any]) -> list[tuple[str, dict[str, Any]]]:
    """Cross the listed arms with the grid. A grid arm is named `key=value key=value`."""
    grid = experiment.get("grid", {})
    arms = []
    for arm, *values in itertools.product(experiment.get("arms", [{"name": ""}]), *grid.values()):
        point = dict(zip(grid, values, strict=True))
        label = " ".join([arm["name"], *(f"{key}={value}" for key, value in point.items())])
        arms.append((label.strip(), {**arm, **point}))
    return arms


def _arm_settings(name: str, sources: list[dict], *layers: dict[str, Any]) -> dict[str, Any]:
    arm = {key: value for layer in layers for key, value in layer.items()}
    arm["repeats"] = min(arm["repeats"], layers[0]["repeats"])
    arm |= resolve_methods(arm["methods"], [layer.get("options", {}) for layer in layers])
    traits = pool_traits(arm, sources)
    arm["is_own_pool"] = traits.is_own
    if traits.is_own:
        arm["metrics"] = arm["metrics"] or ["error"]
    arm["size"] = arm["first"] or traits.n_members or arm["n_estimators"]
    if arm["size"] > (traits.n_members or arm["size"]):
        raise ValueError(
            f"Experiment {name}: first = {arm['first']} exceeds T = {traits.n_members}."
        )
    arm["n_estimators"] = max(arm["n_estimators"], arm["size"])
    if arm["ks"] == "odd":
        arm["ks"] = list(range(1, arm["size"] + 1, 2))
    elif arm["ks"] != "auto":
        arm["ks"] = sorted(arm["ks"])
        if arm["ks"][-1] > arm["size"]:
            raise ValueError(
                f"Experiment {name}: k = {arm['ks'][-1]} exceeds T = {arm['size']}. "
                f"Set ks, as in ks: [{arm['size'] // 2 or 1}]"
            )
    elif not arm["holdout"]:
        raise ValueError(f"Experiment {name}: ks = auto needs a holdout above 0 to choose k on.")
    check_paper(name, arm, traits)
    return arm
