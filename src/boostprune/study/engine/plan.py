"""Name every file of a study after a hash of its settings, its code and all that is upstream.

A cached file can thus never be stale, and studies that agree on a stage share it.
"""

import hashlib
from functools import cache
from pathlib import Path
from typing import Any

from boostprune.ensemble.rules import BOOSTING_SETTINGS, TREE_SETTINGS
from boostprune.pruning.registry import find_pruner
from boostprune.study.datasets.generators import TRAINING_ROWS
from boostprune.study.engine.batches import Batches
from boostprune.study.engine.code_hash import code_hash
from boostprune.study.engine.config import MAIN, expand_experiments
from boostprune.study.engine.stamps import Stamps
from boostprune.study.engine.step import CACHE, Step, make_task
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
# Rough costs in seconds, which decide how jobs are batched and never a result.
TREE_SECONDS, TREE_SECONDS_PER_CELL = 1e-3, 4e-7
POOL_READING_SECONDS, SEARCH_SECONDS_PER_MEMBER = 5e-3, 3e-4


class Plan:
    """The steps of one checked config. Planning reads files, and writes none."""

    def __init__(self, config: dict[str, Any]) -> None:
        self.config = config
        self.results, self.figures = f"results/{config['study']}", f"figures/{config['study']}"
        self.experiments = expand_experiments(config)
        self.stamps, self.batches = Stamps(self.results), Batches()
        self.steps: dict[str, Step] = {}  # by output path
        self.data = {name: self._data(name) for name in config["datasets"]}
        self._scores = {
            name: [self._score(name, dataset) for dataset in experiment.datasets]
            for name, experiment in self.experiments.items()
        }
        for stage in ("pools", "selections"):
            prefix = f"{CACHE}/{stage}/"
            self.batches.add(stage, (s for p, s in self.steps.items() if p.startswith(prefix)))

    def job(self, path: str) -> Step:
        """Return the job that writes a planned file or a batch's manifest."""
        if path in self.batches.jobs:
            return self.batches.jobs[path]
        if path not in self.steps:
            raise ValueError(f"{path} is not part of this study. Check `datasets`.")
        return self.batches.waiting_for_manifests(self.steps[path])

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
        task = make_task(function, settings, depends_on)
        task["settings"] = {**settings, **(incidental or {})}
        path = f"{CACHE}/{stage}/{settings['dataset']}/{task['key']}.npz"
        return self.steps.setdefault(path, Step(task, inputs, path))

    def result(
        self, name: str, path: str, function: str, settings: dict[str, Any], **inputs: list[str]
    ) -> Step:
        """Plan a file with a fixed name, from cached files. `name` is that of its stamp."""
        task = make_task(function, settings, inputs)
        stamp = self.stamps.add(name, task["key"], path)
        return self.steps.setdefault(path, Step(task, {**inputs, "stamp": stamp}, path))

    def timing(self, experiment: str) -> Step:
        """Plan the timing of every selection of an experiment."""
        steps = [
            self._selections(dataset, arm, method, self._pools(dataset, arm))
            for dataset in self.experiments[experiment].datasets
            for arm in self.experiments[experiment].arms.values()
            for method in arm["methods"]
        ]
        return self.result(
            f"{experiment}.times",
            f"{self.results}/{experiment}.csv",
            "stages.timing:time_pruners",
            {"selections": [{**s.task["settings"], **s.inputs, "key": s.key} for s in steps]},
            pools=sorted({path for step in steps for path in step.inputs["pools"]}),
        )

    def _data(self, name: str) -> Step:
        source, mirror = self.config["sources"][name], self.config["mirror"]
        settings: dict[str, Any]
        function, incidental, content = "stages.data:fetch", {}, None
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
            incidental = {"server": self.config["openml_server"], "suite": source.get("suite")}
            incidental["seconds"] = self.config["download_seconds"]
        elif source.get("generator"):
            settings = {"route": "generator"}
        elif source.get("bundled") and not (mirror and path.is_file()):
            settings = {**source, "route": "scikit-learn"}
        elif mirror:
            settings = {**source, "route": "mirror"}
        else:
            settings = {**source, "route": "online", "server": self.config["openml_server"]}
            incidental = {"seconds": self.config["download_seconds"]}
        if "path" in source or settings["route"] == "mirror":
            incidental, content = {"path": str(path)}, file_hash(path)
        settings["dataset"] = name
        return self.cached(
            "data", function, settings, {}, depends_on=content, incidental=incidental
        )

    def _pools(self, dataset: str, arm: dict[str, Any]) -> list[Step]:
        data, source = self.data[dataset], self.config["sources"][dataset]
        if "predictions" in source:
            given = {"dataset": dataset, "data_key": data.key, "predictions": source["predictions"]}
            step = self.cached(
                "pools", "stages.imported:copy", given, dict.fromkeys(("data", "splits"), data.path)
            )
            step.label = "the given predictions"
            return [step]
        settings = {"dataset": dataset, "data_key": data.key, **_pick(arm, ("seed", "folds"))}
        splits = self.cached("splits", "stages.splits:make_splits", settings, {"data": data.path})
        settings = {
            "dataset": dataset,
            "splits_key": splits.key,
            "tree": _pick(arm, TREE_SETTINGS),
            "boosting": _pick(arm, BOOSTING_SETTINGS) if arm["ensemble"] == "boosting" else None,
            **_pick(arm, POOL_KEYS),
        }
        function, inputs = "stages.pools:train", {"data": data.path, "splits": splits.path}
        if not isinstance(arm["ensemble"], str):
            function, settings["tree"] = "stages.library_pools:train", None
        per_tree = TREE_SECONDS + TREE_SECONDS_PER_CELL * _cells(source)
        pools = []
        for repeat in range(arm["repeats"]):
            step = self.cached("pools", function, settings | {"repeat": repeat}, inputs)
            step.label = f"trees of repeat {repeat}"
            step.seconds = per_tree * arm["n_estimators"] * arm["folds"]
            pools.append(step)
        return pools

    def _selections(
        self, dataset: str, arm: dict[str, Any], method: str, pools: list[Step]
    ) -> Step:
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
            **_pick(arm, ("seed", "size", "ks", "common_errors", "select_on")),
        }
        step = self.cached(
            "selections",
            "stages.selections:make_selections",
            settings,
            {"pools": [pool.path for pool in pools]},
            depends_on=[pruner.location, pruner.ordered, code_hash(pruner.location[0])],
            incidental={"plugins": self.config["plugins"] if callable(pruner.source) else []},
        )
        searches = 0 if pruner.ordered else arm["size"] if automatic else len(arm["ks"])
        per_split = POOL_READING_SECONDS + SEARCH_SECONDS_PER_MEMBER * arm["size"] * searches
        step.label, step.seconds = method, per_split * len(pools) * arm["folds"]
        return step

    def _score(self, experiment: str, dataset: str) -> Step:
        arms: list[dict[str, Any]] = []
        for name, arm in self.experiments[experiment].arms.items():
            pools = self._pools(dataset, arm)
            chosen = {m: self._selections(dataset, arm, m, pools) for m in sorted(arm["methods"])}
            for step in [*pools, *chosen.values()]:
                step.experiments.add(experiment)
            arms.append(
                {
                    "name": name,
                    "pools": [pool.path for pool in pools],
                    "pool_keys": [pool.key for pool in pools],
                    "selections": [[method, s.path, s.key] for method, s in chosen.items()],
                    **_pick(arm, SCORE_KEYS),
                    "folds": self.config["sources"][dataset].get("splits", arm["folds"]),
                }
            )
        folder = self.results if experiment == MAIN else f"{self.results}/{experiment}"
        return self.result(
            f"{experiment}.{dataset}.scores",
            f"{folder}/datasets/{dataset}.csv",
            "stages.scores:score",
            {"dataset": dataset, "arms": arms, "sources": pools[0].inputs},
            pools=sorted({path for arm in arms for path in arm["pools"]}),
            selections=sorted({path for arm in arms for _, path, _ in arm["selections"]}),
        )


@cache
def file_hash(path: Path) -> str | None:
    """Return a file's SHA-256, or None if it is absent; the job that needs it will say so."""
    if not path.is_file():
        return None
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _pick(settings: dict[str, Any], keys: tuple[str, ...]) -> dict[str, Any]:
    return {key: settings[key] for key in keys}


def _cells(source: dict[str, Any]) -> float:
    """About how many values a dataset has."""
    if "fingerprint" in source:
        return source["fingerprint"]["rows"] * source["fingerprint"]["features"]
    return Path(source["path"]).stat().st_size / 5 if "path" in source else 20 * TRAINING_ROWS
