"""Score a dataset's selections: the only stage that compares test rows with their labels."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from boostprune.core.pool import Pool
from boostprune.output.tidy import write_csv
from boostprune.pruning.objective import error_matrix
from boostprune.study.engine.job import Job
from boostprune.study.stages.selections import ROWS, read_pools, read_selections, support
from boostprune.study.statistics.metrics import measure
from boostprune.study.statistics.votes import is_weighted


def score(job: Job) -> None:
    """Write one row per arm, split, method and k, and the index of the files behind them."""
    rows = [row for arm in job.settings["arms"] for row in _arm_rows(arm)]
    table = pd.DataFrame(rows)
    if table["arm"].eq("").all():
        table = table.drop(columns="arm")
    table.insert(0, "dataset", job.settings["dataset"])
    write_csv(job.output["scores"], table)
    write_csv(job.output["lookup"], pd.DataFrame(_index_rows(job.settings)))


def _index_rows(settings: dict[str, Any]) -> Iterator[dict[str, Any]]:
    """Paths are relative to results/, so that they hold wherever that folder is moved."""
    for arm in settings["arms"]:
        for split in range(len(arm["pools"]) * arm["folds"]):
            for method, selections, _, part in arm["selections"]:
                pool = arm["pools"][split // arm["folds"]]
                files = {**settings["sources"], "pool": pool, "selections": selections}
                yield {
                    "dataset": settings["dataset"],
                    "arm": arm["name"],
                    "split": split,
                    "method": method,
                    **{stage: path.removeprefix("results/") for stage, path in files.items()},
                    "part": f"#{part}",  # the mark keeps it text
                    "T": arm["size"],
                    "label_noise": str(arm["label_noise"]),  # as text, to keep every digit
                    "holdout": str(arm["holdout"]),
                }


def _arm_rows(arm: dict[str, Any]) -> Iterator[dict[str, Any]]:
    stored = {
        method: read_selections(path, key, part) for method, path, key, part in arm["selections"]
    }
    for split, pool in read_pools(arm["pools"], arm["pool_keys"], arm["size"]):
        where = {"arm": arm["name"], "split": split}
        codes, y, _ = pool.part(ROWS[arm["select_on"]])
        cost = error_matrix(codes, y, common_errors=arm["common_errors"])
        full = {"objective": cost.sum(), "lower_bound": np.nan, "proven": False}
        scored = partial(_errors, pool, arm["metrics"])
        errors = scored(np.arange(arm["size"]), None, is_weighted(arm["vote"], "full"))
        if arm["metrics"]:
            errors["constant_members"] = 100 * np.mean((codes == codes[:, :1]).all(axis=1))
        yield {**where, "method": "full", "k": arm["size"], **full, **errors}
        for method, records in stored.items():
            weighted = is_weighted(arm["vote"], method)
            for row in np.flatnonzero(records["split"] == split):
                members = np.flatnonzero(records["kept"][row])
                weights = records["weights"][row, members]
                yield {
                    **where,
                    "method": method,
                    "k": len(members),
                    **{name: records[name][row] for name in ("objective", "lower_bound", "proven")},
                    **scored(members, None if np.isnan(weights[0]) else weights, weighted),
                }


def _errors(
    pool: Pool,
    metrics: list[str],
    members: np.ndarray,
    own_weights: np.ndarray | None,
    weighted: bool,
) -> dict[str, Any]:
    """A method that fits its own vote weights is scored with them, whatever the study's vote."""
    weights = pool.member_weights[members] if own_weights is None else own_weights

    def percent_wrong(votes: dict[str, np.ndarray], y: np.ndarray) -> dict[str, float]:
        return {
            name: 100 * float(np.mean(support.argmax(axis=1) != y))
            for name, support in votes.items()
        }

    tested, trained = (
        {
            name: support(pool, rows, members, says)
            for name, says in (("majority", None), ("weighted", weights))
        }
        for rows in ("test", "train")
    )
    test, train = percent_wrong(tested, pool.y_test), percent_wrong(trained, pool.y_train)
    used = "weighted" if weighted or own_weights is not None else "majority"
    return {
        "test_error": test[used],
        "test_error_majority": test["majority"],
        "test_error_weighted": test["weighted"],
        "train_error": train[used],
        "members": " ".join(map(str, members.tolist())),
        "train_error_majority": train["majority"],
        "train_error_weighted": train["weighted"],
        **{
            cost: vars(pool)[cost][members].sum() if cost in vars(pool) else np.nan
            for cost in ("leaves", "comparisons")
        },
        **{
            f"test_{name}": measure(name, tested[used], pool.y_test)
            for name in metrics
            if name != "error"
        },
    }
