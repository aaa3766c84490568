"""Name every file of a study after a hash of its settings, its code and all that is upstream.

A cached file can thus never be stale, and studies that agree on a stage share it. Of a dataset,
only the content counts as upstream: see `same_data`.
"""

import hashlib
import re
from collections.abc import Iterable
from functools import cache
from pathlib import Path
from typing import Any

from boostprune.ensemble.rules import BOOSTING_SETTINGS, TREE_SETTINGS
from boostprune.pruning.catalogue import BUILT_IN
from boostprune.pruning.registry import find_pruner
from boostprune.study.engine.code_hash import code_hash, libraries, versions
from boostprune.study.engine.config import MAIN, THESIS_METHODS, expand_experiments, prefix_of
from boostprune.study.engine.same_data import load_to_build_on
from boostprune.study.engine.step import CACHE, Step, digest
from boostprune.study.layout import placed
from boostprune.study.statistics.votes import is_weighted

POOL_KEYS = ("seed", "ensemble", "n_estimators", "label_noise", "holdout")
SCORE_KEYS = (
    "select_on",
    "metrics",
    "size",
    "vote",
    "common_errors",
    "folds",
    "label_noise",
    "holdout",
)
TIMED_SPLITS = 10  # as in the thesis
TIMED_SPLITS_OF_A_PAPER = 3  # these are of every dataset, and leave the other cores idle


class Plan:
    """The steps of one checked config. Planning reads files, and writes none."""

    def __init__(self, config: dict[str, Any]) -> None:
        self.config = config
        self.results, self.figures = f"results/{config['study']}", f"figures/{config['study']}"
        self.experiments = expand_experiments(config)
        self.steps: dict[str, Step] = {}  # by output path
        self.data = {name: self._data(name) for name in config["datasets"]}
        self._built_on = {name: load_to_build_on(step) for name, step in self.data.items()}
        self._scores = {
            name: [self._score(name, dataset) for dataset in experiment.datasets]
            for name, experiment in self.experiments.items()
        }

    def scores(self, experiment: str = MAIN) -> list[str]:
        """Return an experiment's per-split files."""
        return [step.path for step in self._scores[experiment]]

    def indexes(self, experiment: str = MAIN) -> list[str]:
        """Return the files that give the size and the cached files of each of its splits."""
        return [str(Path(p).parents[1] / "index" / Path(p).name) for p in self.scores(experiment)]

    def has_same_problems(self, one: str, other: str) -> bool:
        """Whether two experiments prune the same pools by the same cost."""
        dataset = self.experiments[other].datasets[0]
        problems = [
            (self.pools(dataset, arm)[0].key, arm["size"], arm["select_on"], arm["common_errors"])
            for name in (one, other)
            for arm in self.experiments[name].arms.values()
        ]
        return len(set(problems)) == 1

    def cached(
        self,
        stage: str,
        function: str,
        settings: dict[str, Any],
        inputs: dict[str, Any],
        *,
        depends_on: Any = None,
        location: dict[str, Any] | None = None,
        also_uses: dict[str, str] | None = None,
    ) -> Step:
        """Plan a file in the shared cache. It may use libraries that its code does not name."""
        step = _step(function, settings, inputs, depends_on, also_uses or {})
        step.path, step.location = (
            f"{CACHE}/{stage}/{settings['dataset']}/{step.key}.npz",
            location or {},
        )
        return self.steps.setdefault(step.path, step)

    def result(
        self, path: str, function: str, settings: dict[str, Any], **inputs: list[str]
    ) -> Step:
        """Plan a file with a fixed name, from cached files."""
        step = _step(function, settings, inputs, inputs, {})
        step.path = path
        return self.steps.setdefault(path, step)

    def timing(self, experiment: str) -> Step:
        """Plan the timing of every method of an experiment."""
        planned = self.experiments[experiment]
        parts = [
            self._selection(dataset, arm, name) | {"arm": label, "name": name}
            for dataset in planned.datasets
            for label, arm in planned.arms.items()
            for name in arm["methods"]
        ]
        file, n_splits = experiment, TIMED_SPLITS
        if planned.is_a_paper:
            file, n_splits = f"{prefix_of(experiment)}method_timing", TIMED_SPLITS_OF_A_PAPER
        step = self.result(
            f"{self.results}/{placed(file)}.csv",
            "stages.timing:time_pruners",
            {"selections": parts, "splits": n_splits},
            pools=_pools_of(parts),
        )
        step.location = {"plugins": self.config["plugins"]}
        return step

    def _data(self, name: str) -> Step:
        source, mirror = self.config["sources"][name], self.config["mirror"]
        settings: dict[str, Any]
        function, location, content = "stages.data:fetch", {}, None
        if "predictions" in source:
            given = {"dataset": name, "predictions": source["predictions"]}
            content = file_hash(Path(source["predictions"]))
            return self.cached("data", "stages.imported:describe", given, {}, depends_on=content)
        path = Path(source.get("path") or Path(mirror or "", f"{name}.arff"))
        if "path" in source:
            reading = {key: value for key, value in source.items() if key not in ("name", "path")}
            function, settings = "stages.own_data:fetch", {"reading": reading}
        elif "name" in source:  # the user's own choice from OpenML
            function = "stages.openml_data:fetch"
            settings = {key: source.get(key) for key in ("openml", "target", "drop")}
            settings["route"] = "mirror" if mirror else "online"
            location = {"server": self.config["openml_server"], "suite": source.get("suite")}
            location["seconds"] = self.config["download_seconds"]
        elif source.get("generator"):
            function, settings = "stages.generated:describe", {"route": "generator"}
        elif source.get("bundled") and not (mirror and path.is_file()):
            settings = {**source, "route": "scikit-learn"}
        elif mirror:
            settings = {**source, "route": "mirror"}
        else:
            settings = {**source, "route": "online", "server": self.config["openml_server"]}
            location = {"seconds": self.config["download_seconds"]}
        if "path" in source or settings["route"] == "mirror":
            location, content = {"path": str(path)}, file_hash(path)
        settings["dataset"] = name
        return self.cached("data", function, settings, {}, depends_on=content, location=location)

    def pools(self, dataset: str, arm: dict[str, Any]) -> list[Step]:
        """Plan the pools of each repeat."""
        data, source = self.data[dataset], self.config["sources"][dataset]
        if "predictions" in source:
            given = {"dataset": dataset, "data_key": data.key, "predictions": source["predictions"]}
            step = self.cached(
                "pools", "stages.imported:copy", given, dict.fromkeys(("data", "splits"), data.path)
            )
            step.label = "nothing, as the predictions are given"
            return [step]
        rows = self._built_on[dataset]
        settings = {"dataset": dataset, "data_key": rows.stem, **_pick(arm, ("seed", "folds"))}
        splits = self.cached("splits", "stages.splits:make_splits", settings, {"data": str(rows)})
        settings = {
            "dataset": dataset,
            "splits_key": splits.key,
            "tree": _pick(arm, TREE_SETTINGS),
            "boosting": _pick(arm, BOOSTING_SETTINGS) if arm["ensemble"] == "boosting" else None,
            **_pick(arm, POOL_KEYS),
        }
        function, inputs = "stages.pools:train", {"data": str(rows), "splits": splits.path}
        if not isinstance(arm["ensemble"], str):
            function, settings["tree"] = "stages.library_pools:train", None
        named = re.findall(
            r"'class': '(\w+)\.", repr(arm["ensemble"])
        )  # as in xgboost.XGBClassifier
        pools = []
        for repeat in range(arm["repeats"]):
            step = self.cached(
                "pools", function, settings | {"repeat": repeat}, inputs, also_uses=versions(named)
            )
            step.label = f"repeat {repeat}"
            pools.append(step)
        return pools

    def _selection(self, dataset: str, arm: dict[str, Any], name: str) -> dict[str, Any]:
        """Return the settings of one method on one arm's pools.

        Its name is not among them, so renaming it changes no selection.
        """
        method, automatic = arm["pruners"][name], arm["ks"] == "auto"
        pruner, pools = find_pruner(method), self.pools(dataset, arm)
        reads_votes = automatic or pruner.needs == "predictions"
        return {
            "dataset": dataset,
            "method": method,
            "code": [*pruner.location, pruner.ordered, code_hash(pruner.location[0])],
            "libraries": libraries(pruner.location[0]),
            "options": arm["options"][name],
            "pools": [pool.path for pool in pools],
            "pool_keys": [pool.key for pool in pools],
            "weighted": reads_votes and is_weighted(arm["vote"], method),
            "full_weighted": automatic and is_weighted(arm["vote"], "full"),
            "tolerance": arm["tolerance"] if automatic else None,
            **_pick(arm, ("seed", "size", "ks", "common_errors", "select_on")),
        }

    def _batches(self, dataset: str, selections: list[dict[str, Any]]) -> dict[str, Step]:
        """Plan the files that hold some selections, and return each one's, by its hash.

        One file has the thesis's pruners, one our others, and one each plugin. So adding or editing
        a plugin leaves the rest alone.
        """
        batches: dict[str, dict[str, dict]] = {}
        for selection in selections:
            method = selection["method"]
            kind = (
                "thesis"
                if method in THESIS_METHODS
                else "built in"
                if method in BUILT_IN
                else f"plugin {method}"
            )
            batches.setdefault(kind, {})[digest(selection)] = selection
        steps: dict[str, Step] = {}
        for kind, parts in batches.items():
            step = self.cached(
                "selections",
                "stages.selections:make_selections",
                {"dataset": dataset, "parts": dict(sorted(parts.items()))},
                {"pools": _pools_of(parts.values())},
                location={"plugins": self.config["plugins"] * kind.startswith("plugin")},
            )
            step.label = ", ".join(sorted({part["method"] for part in parts.values()}))
            steps |= dict.fromkeys(parts, step)
        return steps

    def _score(self, experiment: str, dataset: str) -> Step:
        by_arm = {
            name: {m: self._selection(dataset, arm, m) for m in sorted(arm["methods"])}
            for name, arm in self.experiments[experiment].arms.items()
        }
        batches = self._batches(dataset, [p for parts in by_arm.values() for p in parts.values()])
        arms: list[dict[str, Any]] = []
        for name, arm in self.experiments[experiment].arms.items():
            pools, parts = self.pools(dataset, arm), {m: digest(p) for m, p in by_arm[name].items()}
            arms.append(
                {
                    "name": name,
                    "pools": [pool.path for pool in pools],
                    "pool_keys": [pool.key for pool in pools],
                    "selections": [
                        [m, batches[p].path, batches[p].key, p] for m, p in parts.items()
                    ],
                    **_pick(arm, SCORE_KEYS),
                    "folds": self.config["sources"][dataset].get("splits", arm["folds"]),
                }
            )
        data = self.data[dataset].path
        settings = {
            "dataset": dataset,
            "arms": arms,
            "sources": pools[0].inputs | {"data": data},
            "trained_on": pools[0].inputs["data"],
            "splitting": splitting(self.config["sources"][dataset]),
        }
        folder = self.results if experiment == MAIN else f"{self.results}/{experiment}"
        return self.result(
            f"{folder}/datasets/{dataset}.csv",
            "stages.scores:score",
            settings,
            data=[data],
            pools=_pools_of(arms),
            selections=sorted({step.path for step in batches.values()}),
        )


@cache
def file_hash(path: Path) -> str | None:
    """Return a file's SHA-256, or None if it is absent; the job that needs it will say so."""
    if not path.is_file():
        return None
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def splitting(source: dict[str, Any]) -> str:
    """Say how a dataset is split into training and test rows."""
    kinds = {"predictions": "given", "generator": "fresh draws", "groups": "grouped folds"}
    return next((kind for key, kind in kinds.items() if source.get(key)), "folds")


def _pick(settings: dict[str, Any], keys: tuple[str, ...]) -> dict[str, Any]:
    return {key: settings[key] for key in keys}


def _pools_of(parts: Iterable[dict[str, Any]]) -> list[str]:
    return sorted({path for part in parts for path in part["pools"]})


def _step(function: str, settings: dict, inputs: dict, depends_on: Any, also_uses: dict) -> Step:
    """Describe a call of `module:name` within the study's package."""
    function = f"boostprune.study.{function}"
    module = function.partition(":")[0]
    identity = function, settings, code_hash(module), libraries(module) | also_uses
    return Step(*identity, digest([*identity, depends_on]), inputs, "")
