"""Guess the processor seconds of a job. They steer only what a run says of its progress.

The rates of the pools and pruners were measured on the thesis's datasets. The other studies share
out the totals in docs/reproduce.md.
"""

from pathlib import Path
from typing import Any

from boostprune.pruning.registry import find_pruner
from boostprune.study.engine.plan import Plan
from boostprune.study.engine.step import Step

START = 1.0  # of Python and the libraries
ANALYSIS = 4.0
PER_CELL_AND_MEMBER, PER_MEMBER = 1.9e-7, 5e-4
PER_SELECTION, OF_MEMBERS, GROWTH = 0.009, 101, 1.8  # the time grows as T to this power
PER_SCORE = 4e-4
USUAL_CELLS, BYTES_PER_CELL = 6000, 6
SIZES_TRIED = 10  # by ks: auto
_BY_FUNCTION = {
    "shift.pools:train": 35.0,
    "shift.scores:score": 35.0,
    "images.features:extract": 200.0,
    "images.training:probe": 10.0,
    "images.training:members": 70.0,
    "images.scores:score": 30.0,
}
SHRINKING_A_TABLE, SHRINKING_A_SMALL_TABLE = 100.0, 30.0


def seconds_of(step: Step | None, plan: Plan) -> float:
    """Return the guess for a step, or for an analysis, which has none."""
    return START + (ANALYSIS if step is None else _computing(step, plan))


def n_splits(pools: list[str], plan: Plan) -> int:
    """Return how many splits some files of one dataset's pools hold."""
    step = plan.steps[pools[0]]
    given = plan.config["sources"][step.settings["dataset"]].get("splits")
    return len(pools) * (given or plan.steps[step.inputs["splits"]].settings["folds"])


def _computing(step: Step, plan: Plan) -> float:
    settings = step.settings
    match step.function.removeprefix("boostprune.study."):
        case "stages.pools:train" | "stages.library_pools:train":
            return _training(step.path, plan)
        case "savings.shrunk:shrink_pools":
            pool = next(s for s in plan.steps.values() if s.settings is settings["pool"])
            return 3 * _training(pool.path, plan)
        case "stages.selections:make_selections":
            parts = settings["parts"].values()
            return sum(n_splits(part["pools"], plan) * _selecting(part) for part in parts)
        case "stages.timing:time_pruners":
            return sum(
                min(n_splits(part["pools"], plan), settings["splits"]) * _selecting(part)
                for part in settings["selections"]
            )
        case "stages.scores:score":
            return sum(
                PER_SCORE * len(arm["pools"]) * arm["folds"] * _n_sizes(part)
                for arm in settings["arms"]
                for _, path, _, name in arm["selections"]
                for part in [plan.steps[path].settings["parts"][name]]
            )
        case "shrink.contest:contest":
            is_large = {"file", "files"} & set(plan.config["shrink_sources"][settings["dataset"]])
            return SHRINKING_A_TABLE if is_large else SHRINKING_A_SMALL_TABLE
    return next((s for name, s in _BY_FUNCTION.items() if step.function.endswith(name)), 0.0)


def _training(pools: str, plan: Plan) -> float:
    settings = plan.steps[pools].settings
    if "predictions" in settings:
        return 0.0
    n_members = settings["n_estimators"]
    if isinstance(ensemble := settings["ensemble"], dict):
        n_members = ensemble.get("params", {}).get("n_estimators") or n_members
        n_members = len(ensemble.get("members", [])) or n_members
    per_member = PER_MEMBER + PER_CELL_AND_MEMBER * _cells(plan, settings["dataset"])
    return n_splits([pools], plan) * n_members * per_member


def _cells(plan: Plan, dataset: str) -> float:
    source = plan.config["sources"][dataset]
    if "fingerprint" in source:
        return source["fingerprint"]["rows"] * source["fingerprint"]["features"]
    file = Path(plan.data[dataset].location.get("path", ""))
    return file.stat().st_size / BYTES_PER_CELL if file.is_file() else USUAL_CELLS


def _selecting(part: dict[str, Any]) -> float:
    """One ordering serves every k."""
    n_selections = 1 if find_pruner(part["method"]).ordered else _n_sizes(part)
    return n_selections * PER_SELECTION * (part["size"] / OF_MEMBERS) ** GROWTH


def _n_sizes(part: dict[str, Any]) -> int:
    return SIZES_TRIED if part["ks"] == "auto" else len(part["ks"])
