"""Run one pruner on a dataset's stored pools."""

import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from boostprune.core.files import read_archive, write_archive
from boostprune.core.pool import Pool, load_pools
from boostprune.core.seeds import stream
from boostprune.ensemble.voting import count_vote
from boostprune.pruning.plugins import load_plugins
from boostprune.pruning.problem import Problem
from boostprune.pruning.registry import find_pruner
from boostprune.pruning.select import select, select_sizes
from boostprune.pruning.selection import Selection
from boostprune.pruning.size import candidate_sizes, smallest_sufficient
from boostprune.study.engine.job import Job

ROWS = {"training": "train", "held_out": "validation"}  # by the setting `select_on`


def support(pool: Pool, rows: str, members: np.ndarray, weights: np.ndarray | None) -> np.ndarray:
    """Return some members' mean probabilities, or else each class's support in their vote."""
    codes, y, probabilities = pool.part(rows)
    answers = codes if probabilities is None else probabilities
    return count_vote(answers[members], int(max(codes[members].max(), y.max())) + 1, weights)


def read_pools(paths: list[str], keys: list[str], size: int) -> Iterator[tuple[int, Pool]]:
    """Yield each split's first `size` members, with one file in memory at a time."""
    for path, key in zip(paths, keys, strict=True):
        for split, pool in load_pools(path, key).items():
            yield split, pool.first(size)


def make_selections(job: Job) -> None:
    """Store each part's records under its name."""
    load_plugins(job.settings["plugins"])
    arrays: dict[str, np.ndarray] = {}
    for name, settings in job.settings["parts"].items():
        start = time.perf_counter()
        arrays |= {f"{name}/{field}": array for field, array in _records(settings).items()}
        print(f"{settings['method']}: {time.perf_counter() - start:.1f} s")
    write_archive(job.output["selections"], "selections", job.key, arrays)


def read_selections(path: str | Path, key: str | None, part: str) -> dict[str, np.ndarray]:
    """Return one part's records. A file of one method alone has the part ""."""
    arrays = read_archive(path, "selections", key)[0]
    return {
        name.rpartition("/")[2]: a for name, a in arrays.items() if name.rpartition("/")[0] == part
    }


def _records(settings: dict[str, Any]) -> dict[str, Any]:
    """Return one record per split and k."""
    pools = read_pools(settings["pools"], settings["pool_keys"], settings["size"])
    found = [(split, s) for split, pool in pools for s in select_from(pool, split, settings)]
    kept = np.zeros((len(found), settings["size"]), bool)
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


def select_from(pool: Pool, split: int, settings: dict[str, Any]) -> list[Selection]:
    """Select on the training rows or on the held-out ones, and never on the test rows."""
    method, options, ks = settings["method"], settings["options"], settings["ks"]
    problem = problem_of(pool, settings)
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
