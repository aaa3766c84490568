"""Score a dataset's selections: the only stage that compares test rows with their labels."""

from collections.abc import Iterator
from functools import cache, partial
from typing import Any

import numpy as np
import pandas as pd

from boostprune.core.pool import Pool
from boostprune.output.tidy import write_csv
from boostprune.study.engine.job import Job
from boostprune.study.stages.content import have_same_content
from boostprune.study.stages.stored import ROWS, read_pools, read_selections, support
from boostprune.study.statistics.votes import is_weighted

_MEANS_OVER_ROWS = ("error", "log_loss", "brier")
# Wrong members with no more than this share of a vote lose it, so the row need not be counted.
_SURELY_OUTVOTED = 0.49


def score(job: Job) -> None:
    """Write one row per arm, split, method and k, and the index of the files behind them."""
    if not have_same_content(job.settings["sources"]["data"], job.settings["trained_on"]):
        raise ValueError(
            f"{job.settings['dataset']} was loaded again, and differs from what its pools were "
            "trained on. Run the same command again, which trains new ones."
        )
    rows: list[dict[str, Any]] = []
    index: list[dict[str, Any]] = []
    read = cache(read_selections)
    for arm in job.settings["arms"]:
        stored = {method: read(path, key)[part] for method, path, key, part in arm["selections"]}
        for split, pool in read_pools(arm["pools"], arm["pool_keys"], arm["size"]):
            if job.settings["splitting"] == "grouped folds":
                _check_classes(job.settings["dataset"], split, pool, arm["metrics"])
            rows += _score_rows(arm, split, pool, stored)
            index += _index_rows(job.settings, arm, split, pool)
    table = pd.DataFrame(rows)
    if table["arm"].eq("").all():
        table = table.drop(columns="arm")
    table.insert(0, "dataset", job.settings["dataset"])
    write_csv(job.output["scores"], table)
    write_csv(job.output["lookup"], pd.DataFrame(index))


def _check_classes(dataset: str, split: int, pool: Pool, metrics: list[str]) -> None:
    """Whole groups can leave a fold with one class, and so with no classes to compare."""
    comparing = [name for name in metrics if name not in _MEANS_OVER_ROWS]
    if comparing and len(np.unique(pool.y_test)) < 2:
        raise ValueError(
            f"{dataset}: the test groups of split {split} all have one class, so they give no "
            f"{comparing[0]}. Set fewer folds, or use only {', '.join(_MEANS_OVER_ROWS)}."
        )


def _index_rows(
    settings: dict[str, Any], arm: dict[str, Any], split: int, pool: Pool
) -> Iterator[dict[str, Any]]:
    """Paths are relative to results/, so that they hold wherever that folder is moved."""
    sources = {**settings["sources"], "pool": arm["pools"][split // arm["folds"]]}
    for method, selections, _, part in arm["selections"]:
        files = sources | {"selections": selections}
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
            "n_train": len(pool.y_train) + len(pool.y_validation),
            "n_test": len(pool.y_test),
            "splitting": settings["splitting"],
        }


def _score_rows(
    arm: dict[str, Any], split: int, pool: Pool, stored: dict[str, dict[str, np.ndarray]]
) -> Iterator[dict[str, Any]]:
    where = {"arm": arm["name"], "split": split}
    records = next(iter(stored.values()))
    of_pool = records["full_objective"][records["split"] == split][0]
    full = {"objective": of_pool, "lower_bound": np.nan, "proven": False}
    scored = partial(_errors, pool, arm["metrics"])
    errors = scored(np.arange(arm["size"]), None, is_weighted(arm["vote"], "full"))
    if arm["metrics"]:
        codes = pool.part(ROWS[arm["select_on"]])[0]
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

    votes = {"majority": None, "weighted": weights}
    test, train = (_percent_wrong(pool, rows, members, votes) for rows in ("test", "train"))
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
        **_measures(pool, metrics, members, votes[used]),
    }


def _percent_wrong(
    pool: Pool, rows: str, members: np.ndarray, votes: dict[str, np.ndarray | None]
) -> dict[str, float]:
    """Return the error of each vote, which has weights or else None."""
    codes, y, probabilities = pool.part(rows)
    is_wrong = (codes[members] != y).astype(np.float32)
    errors: dict[str, float] = {}
    for name, weights in votes.items():
        says = np.ones(len(members)) if weights is None else weights
        counted = None
        if probabilities is None and says.min() > 0:
            counted = (says / says.sum()).astype(np.float32) @ is_wrong > _SURELY_OUTVOTED
        winners = support(pool, rows, members, weights, counted).argmax(axis=1)
        truth = y if counted is None else y[counted]
        errors[name] = 100 * (int(np.count_nonzero(winners != truth)) / len(y))
    return errors


def _measures(
    pool: Pool, metrics: list[str], members: np.ndarray, weights: np.ndarray | None
) -> dict[str, float]:
    if not (names := [name for name in metrics if name != "error"]):
        return {}
    from boostprune.study.statistics.metrics import measure  # slow to import

    supports = support(pool, "test", members, weights)
    return {f"test_{name}": measure(name, supports, pool.y_test) for name in names}
