"""Name every file of a study after a hash of its settings, its code and all that is upstream.

A cached file can thus never be stale, and studies that agree on a stage share it.
"""

import hashlib
import json
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any

from boostprune.core.files import write_text
from boostprune.ensemble.rules import BOOSTING_SETTINGS, TREE_SETTINGS
from boostprune.pruning.registry import find_pruner
from boostprune.study.code_hash import code_hash
from boostprune.study.config import MAIN, expand_experiments
from boostprune.study.votes import is_weighted

CACHE = "results/cache"
POOL_KEYS = ("seed", "ensemble", "n_estimators", "label_noise", "holdout")


@dataclass
class Step:
    """A job to be: `task` is all that it is told, and `inputs` the files that it waits for."""

    task: dict[str, Any]
    inputs: dict[str, Any] = field(default_factory=dict)
    path: str = ""

    @property
    def key(self) -> str:
        """The hash of everything that the result depends on."""
        return self.task["key"]


class Plan:
    """The steps of one checked config."""

    def __init__(self, config: dict[str, Any]) -> None:
        self.config = config
        self.results, self.figures = f"results/{config['study']}", f"figures/{config['study']}"
        self.experiments = expand_experiments(config)
        self.steps: dict[str, Step] = {}  # by output path
        self.data = {name: self._data(name) for name in config["datasets"]}
        self._scores = {
            name: [self._score(name, dataset) for dataset in experiment.datasets]
            for name, experiment in self.experiments.items()
        }

    def scores(self, experiment: str = MAIN) -> list[str]:
        """Return an experiment's per-split files."""
        return [step.path for step in self._scores[experiment]]

    def cached(
        self,
        stage: str,
        function: str,
        settings: dict[str, Any],
        inputs: dict[str, Any],
        *,
        depends_on: Any = None,
        incidental: dict[str, Any] | None = None,
    ) -> Step:
        """Plan a file in the shared cache. `incidental` settings cannot change its content."""
        task = _task(function, settings, depends_on)
        task["settings"] = {**settings, **(incidental or {})}
        path = f"{CACHE}/{stage}/{settings['dataset']}/{task['key']}.npz"
        return self.steps.setdefault(path, Step(task, inputs, path))

    def result(self, name: str, function: str, settings: dict[str, Any], **inputs: Any) -> Step:
        """Plan files with fixed names. A stamp that changes with the key is among the inputs.

        So a change is noticed even when Snakemake's own records have been deleted.
        """
        files = [f for value in inputs.values() for f in ([value] if type(value) is str else value)]
        task = _task(function, settings, files)
        stamp = Path(f"{self.results}/.stamps/{name}")
        if not stamp.is_file() or stamp.read_text() != task["key"]:
            write_text(stamp, task["key"])
        return Step(task, {**inputs, "stamp": str(stamp)})

    def timing(self, experiment: str) -> Step:
        """Plan the timing of every selection of an experiment."""
        steps = [
            self._selections(dataset, arm, method)
            for dataset in self.experiments[experiment].datasets
            for arm in self.experiments[experiment].arms.values()
            for method in arm["methods"]
        ]
        selections = [{**s.task["settings"], **s.inputs, "key": s.key} for s in steps]
        pools = sorted({path for step in steps for path in step.inputs["pools"]})
        function = "stages.timing:time_pruners"
        return self.result(f"{experiment}.times", function, {"selections": selections}, pools=pools)

    def _data(self, name: str) -> Step:
        source, mirror = self.config["sources"][name], self.config["mirror"]
        settings: dict[str, Any]
        function, incidental, content = "stages.data:fetch", {}, None
        path = Path(source.get("path") or Path(mirror or "", f"{name}.arff"))
        if "path" in source:
            reading = {key: value for key, value in source.items() if key not in ("name", "path")}
            function, settings = "stages.own_data:fetch", {"reading": reading}
        elif source.get("generator"):
            settings = {"route": "generator", "options": source.get("options", {})}
        elif source.get("bundled") and not (mirror and path.is_file()):
            settings = {**source, "route": "scikit-learn"}
        elif mirror:
            settings = {**source, "route": "mirror"}
        else:
            settings = {**source, "route": "openml", "server": self.config["openml_server"]}
            incidental = {"seconds": self.config["download_seconds"]}
        if "path" in source or settings["route"] == "mirror":
            incidental, content = {"path": str(path)}, file_hash(path)
        settings["dataset"] = name
        return self.cached(
            "data", function, settings, {}, depends_on=content, incidental=incidental
        )

    def _pools(self, dataset: str, arm: dict[str, Any]) -> list[Step]:
        data = self.data[dataset]
        settings = {"dataset": dataset, "data_key": data.key, **_pick(arm, ("seed", "folds"))}
        splits = self.cached("splits", "stages.splits:make_splits", settings, {"data": data.path})
        settings = {
            "dataset": dataset,
            "splits_key": splits.key,
            "tree": _pick(arm, TREE_SETTINGS),
            "boosting": _pick(arm, BOOSTING_SETTINGS) if arm["ensemble"] == "boosting" else None,
            **_pick(arm, POOL_KEYS),
        }
        inputs = {"data": data.path, "splits": splits.path}
        return [
            self.cached("pools", "stages.pools:train", {**settings, "repeat": repeat}, inputs)
            for repeat in range(arm["repeats"])
        ]

    def _selections(
        self, dataset: str, arm: dict[str, Any], method: str, pools: list[Step] | None = None
    ) -> Step:
        pools = pools or self._pools(dataset, arm)
        pruner, automatic = find_pruner(method), arm["ks"] == "auto"
        reads_votes = automatic or pruner.needs == "predictions"
        settings = {
            "dataset": dataset,
            "method": method,
            "options": arm["options"].get(method, {}),
            "pool_keys": [pool.key for pool in pools],
            "weighted": reads_votes and is_weighted(arm["vote"], method),
            "full_weighted": automatic and is_weighted(arm["vote"], "full"),
            "tolerance": arm["tolerance"] if automatic else None,
            **_pick(arm, ("seed", "size", "ks", "common_errors")),
        }
        return self.cached(
            "selections",
            "stages.selections:make_selections",
            settings,
            {"pools": [pool.path for pool in pools]},
            depends_on=[pruner.location, pruner.ordered, code_hash(pruner.location[0])],
            incidental={"plugins": self.config["plugins"] if callable(pruner.source) else []},
        )

    def _score(self, experiment: str, dataset: str) -> Step:
        arms: list[dict[str, Any]] = []
        for name, arm in self.experiments[experiment].arms.items():
            pools = self._pools(dataset, arm)
            chosen = {m: self._selections(dataset, arm, m, pools) for m in sorted(arm["methods"])}
            arms.append(
                {
                    "name": name,
                    "pools": [pool.path for pool in pools],
                    "pool_keys": [pool.key for pool in pools],
                    "selections": [[method, s.path, s.key] for method, s in chosen.items()],
                    **_pick(arm, ("size", "vote", "common_errors")),
                }
            )
        step = self.result(
            f"{experiment}.{dataset}.scores",
            "stages.scores:score",
            {"dataset": dataset, "arms": arms},
            pools=sorted({path for arm in arms for path in arm["pools"]}),
            selections=sorted({path for arm in arms for _, path, _ in arm["selections"]}),
        )
        folder = self.results if experiment == MAIN else f"{self.results}/{experiment}"
        step.path = f"{folder}/datasets/{dataset}.csv"
        self.steps[step.path] = step
        return step


@cache
def file_hash(path: Path) -> str | None:
    """Return a file's SHA-256, or None if it is absent; the job that needs it will say so."""
    if not path.is_file():
        return None
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _pick(settings: dict[str, Any], keys: tuple[str, ...]) -> dict[str, Any]:
    return {key: settings[key] for key in keys}


def _task(function: str, settings: dict[str, Any], depends_on: Any) -> dict[str, Any]:
    function = f"boostprune.study.{function}"
    identity = [function, code_hash(function.partition(":")[0]), settings, depends_on]
    key = hashlib.sha256(json.dumps(identity, sort_keys=True).encode()).hexdigest()[:20]
    return {"function": function, "settings": settings, "key": key}
