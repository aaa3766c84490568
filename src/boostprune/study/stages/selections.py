"""Run some pruners on a dataset's stored pools."""

import time
from typing import Any

import numpy as np

from boostprune.core.files import write_archive
from boostprune.core.pool import Pool
from boostprune.core.seeds import stream
from boostprune.pruning.plugins import load_plugins
from boostprune.pruning.problem import Problem
from boostprune.pruning.registry import find_pruner
from boostprune.pruning.select import select, select_sizes
from boostprune.pruning.selection import Selection
from boostprune.pruning.size import candidate_sizes, smallest_sufficient
from boostprune.study.engine.job import Job
from boostprune.study.stages.stored import ROWS, read_pools, support

_PROBLEM = ("pool_keys", "size", "select_on", "common_errors")  # the settings that decide a cost


def make_selections(job: Job) -> None:
    """Store each part's records under its name."""
    load_plugins(job.settings["plugins"])
    by_problem: dict[str, dict[str, dict]] = {}
    for name, settings in job.settings["parts"].items():
        by_problem.setdefault(repr([settings[key] for key in _PROBLEM]), {})[name] = settings
    arrays = {
        f"{name}/{field}": array
        for parts in by_problem.values()
        for name, records in _select_all(parts).items()
        for field, array in records.items()
    }
    write_archive(job.output["selections"], "selections", job.key, arrays)


def _select_all(parts: dict[str, dict]) -> dict[str, dict[str, Any]]:
    """Return the records of parts that share their problems, each of which is built once."""
    shared = next(iter(parts.values()))
    found: dict[str, list[tuple[int, Selection]]] = {name: [] for name in parts}
    seconds, of_pool = dict.fromkeys(parts, 0.0), {}
    for split, pool in read_pools(shared["pools"], shared["pool_keys"], shared["size"]):
        cost = problem_of(pool, shared).cost
        of_pool[split] = cost.sum()
        for name, settings in parts.items():
            start = time.perf_counter()
            found[name] += [(split, s) for s in select_from(pool, split, settings, cost)]
            seconds[name] += time.perf_counter() - start
    for name, settings in parts.items():
        print(f"{settings['method']}: {seconds[name]:.1f} s")
    return {name: _records(found[name], shared["size"], of_pool) for name in parts}


def _records(
    found: list[tuple[int, Selection]], size: int, of_pool: dict[int, float]
) -> dict[str, Any]:
    """Return one record per split and k. `of_pool` has the g̃ of each split's whole pool."""
    kept = np.zeros((len(found), size), bool)
    weights = np.full(kept.shape, np.nan)
    for row, (_, selection) in enumerate(found):
        kept[row, selection.indices] = True
        if selection.weights is not None:
            weights[row, selection.indices] = selection.weights
    return {
        "split": [split for split, _ in found],
        "kept": kept,
        "weights": weights,
        "objective": [s.objective for _, s in found],
        "full_objective": [of_pool[split] for split, _ in found],
        "lower_bound": np.array([s.lower_bound for _, s in found], dtype=float),
        "proven": [s.proven for _, s in found],
    }


def problem_of(pool: Pool, settings: dict[str, Any]) -> Problem:
    """Return what a pruner sees of a pool."""
    codes, y, probabilities = pool.part(ROWS[settings["select_on"]])
    return Problem(
        codes,
        y,
        probabilities=probabilities,
        classes=None if probabilities is None else np.arange(probabilities.shape[2]),
        member_weights=pool.member_weights if settings["weighted"] else None,
        common_errors=settings["common_errors"],
    )


def select_from(
    pool: Pool, split: int, settings: dict[str, Any], cost: np.ndarray | None = None
) -> list[Selection]:
    """Select on the training rows or on the held-out ones, and never on the test rows.

    `cost` is the problem's cost matrix, if that is known.
    """
    method, options, ks = settings["method"], settings["options"], settings["ks"]
    problem = problem_of(pool, settings)
    if cost is not None:
        problem.cost = cost.copy()  # a plugin may write to it
    weights = pool.member_weights if settings["weighted"] else None
    ordered = find_pruner(method).ordered
    sizes = candidate_sizes(problem.n_members, ordered) if ks == "auto" else ks
    use = settings["seed"], settings["dataset"], split, "select", method
    if ordered:
        by_size = select_sizes(problem, sizes, method, stream(*use), **options)
    else:
        by_size = {k: select(problem, k, method, stream(*use, k), **options) for k in sizes}
    if ks != "auto":
        return list(by_size.values())

    def accuracy(members: np.ndarray, own_weights: np.ndarray | None = None) -> float:
        if own_weights is None and weights is not None:
            own_weights = weights[members]
        winners = support(pool, "validation", members, own_weights).argmax(axis=1)
        return float(np.mean(winners == pool.y_validation))

    scores = {k: accuracy(s.indices, s.weights) for k, s in by_size.items()}
    full_weights = pool.member_weights if settings["full_weighted"] else None
    full = accuracy(np.arange(problem.n_members), full_weights)
    return [by_size[smallest_sufficient(scores, full, settings["tolerance"])]]
