"""Does the bound of `max_flips` hold, and how small is the model beside the study's imitator?

`coverage` shrinks small models of made-up tables, and counts the flips on so many new rows that the
true share is known. `size` takes the first split of the study's `report` tables with classes.

The imitator is the study's: LightGBM on real and synthetic rows as the original labels them, with
seven sizes of tree, stopped at any round. It is held to the same binomial bound, but gets the
smallest of all its models that passes. That favours it, as some hundreds are tried. A run in which
none passes is listed and left out.

    python benchmarks/flips.py coverage [RUNS]
    python benchmarks/flips.py size [lightgbm|xgboost|forest] [TABLE ...]
"""

import sys
import warnings
from collections.abc import Iterator
from typing import Any

import lightgbm
import numpy as np
import pandas as pd
from common import first_original, first_partition, show, tables_of, timed
from scipy.stats import binomtest
from sklearn.ensemble import RandomForestClassifier

from boostprune import count_leaves, shrink
from boostprune.scoring.share import most_flips
from boostprune.shrinking.read import read_task
from boostprune.study.shrink.partition import Partition
from boostprune.study.shrink.ratios import geometric_mean
from boostprune.study.shrink.retraining import imitators

LIMITS, RISK = (0.01, 0.02), 0.05
TRAINING_ROWS, NEW_ROWS = 1000, 50_000


def decisions(model: Any, X: Any, threshold: float | None = None) -> np.ndarray:
    if threshold is None:
        return model.predict(X)
    return model.predict_proba(X)[:, 1] >= threshold


def covered(run: int) -> dict[str, Any]:
    """One made-up table. Runs take turns in their model, limit, rows and kind of decision."""
    rng = np.random.default_rng(run)
    limit, n_rows = [(0.02, 500), (0.05, 300), (0.02, 2000), (0.05, 1000), (0.01, 1500)][run % 5]
    X = rng.normal(size=(TRAINING_ROWS + n_rows + NEW_ROWS, 4))
    X, held, new = np.split(X, [TRAINING_ROWS, TRAINING_ROWS + n_rows])
    signal = X @ rng.normal(size=4) + X[:, 0] * X[:, 1] + rng.logistic(size=len(X)) / 2
    y, threshold = np.digitize(signal, [-1, 1] if run % 4 == 2 else [0]), None
    if run % 4 == 3:
        model = RandomForestClassifier(12, max_leaf_nodes=20, random_state=run).fit(X, y)
    else:
        model = lightgbm.LGBMClassifier(n_estimators=30, num_leaves=8, n_jobs=1, verbose=-1)
        model, threshold = model.fit(X, y), 0.3 if run % 4 == 1 else None
    asked = {"max_flips": limit, "threshold": threshold, "n_jobs": 1, "random_state": run}
    small = shrink(model, X, validation=(held, None), **asked)
    n_flips = int(np.sum(decisions(model, new, threshold) != decisions(small, new, threshold)))
    return {
        "Limit, %": 100 * limit,
        "Validation rows": n_rows,
        "Shrunk": count_leaves(small) < count_leaves(model),
        "Over the limit": n_flips > limit * NEW_ROWS,
        "Beyond noise": binomtest(n_flips, NEW_ROWS, limit, "greater").pvalue < RISK,
        "Flips, %": 100 * n_flips / NEW_ROWS,
    }


def coverage(n_runs: int) -> None:
    runs = pd.DataFrame(map(covered, range(n_runs))).assign(Runs=1)
    sums = dict.fromkeys(["Runs", "Shrunk", "Over the limit", "Beyond noise"], "sum")
    table = runs.groupby(["Limit, %", "Validation rows"]).agg(sums | {"Flips, %": "mean"})
    show(f"Flips on {NEW_ROWS:,} new rows", table.reset_index())
    print(runs[list(sums)].sum().to_string())


def imitated(partition: Partition, model: Any, kind: str) -> pd.DataFrame:
    """The leaves and the flips on the validation rows of each of the imitator's models."""
    training, validation, _ = partition.parts(kind)
    task = read_task(model, training, validation, random_state=0)
    wanted = model.predict(validation["X"])
    offers = imitators(partition, lambda: task.original.n_leaves, task)
    return pd.DataFrame(
        {"leaves": offer.leaves, "flips": np.sum(outputs.argmax(axis=1) != wanted)}
        for offer, outputs in offers
    )


def compared(name: str, kind: str) -> Iterator[dict[str, Any]]:
    partition = first_partition(name)
    model = first_original(name, kind)
    X, held, test = (part["X"] for part in partition.parts(kind))
    rivals = imitated(partition, model, kind)
    for limit in LIMITS:
        allowed = most_flips(limit, held.shape[0], RISK)
        if rivals["flips"].min() > allowed:
            least = rivals["flips"].min() / held.shape[0]
            print(f"Left out: {name} at {limit:.0%}. The imitator flips at least {least:.1%}.")
            continue
        asked = {"max_flips": limit, "n_jobs": 1, "random_state": 0}
        small, seconds = timed(shrink, model, X, validation=(held, None), **asked)
        yield {
            "Table": name,
            "Limit, %": round(100 * limit),
            "Original": count_leaves(model),
            "Ours": count_leaves(small),
            "Imitator": int(rivals["leaves"][rivals["flips"] <= allowed].min()),
            "Our flips on test rows, %": 100 * np.mean(model.predict(test) != small.predict(test)),
            "Seconds": seconds,
        }


def size(kind: str, names: list[str]) -> None:
    names = names or [
        n for n in tables_of("report") if first_partition(n).objective != "regression"
    ]
    table = pd.DataFrame(row for name in names for row in compared(name, kind))
    if len(table):
        show(f"Leaves, for originals of {kind}", table)
        ratio = geometric_mean(table["Imitator"] / table["Ours"])
        print(f"The imitator has {ratio:.2f} times our leaves, in {len(table)} runs.")


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    mode, *rest = sys.argv[1:]
    if mode == "coverage":
        coverage(int(rest[0]) if rest else 100)
    else:
        size(rest[0] if rest else "lightgbm", rest[1:])
