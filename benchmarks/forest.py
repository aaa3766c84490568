"""Prune a 500-tree forest to 50 with each method, on each kind of selection rows.

Five-fold cross-validation on ten datasets. The default method is the best on the development
ones. The baselines train on all training rows. `exact` cannot finish at
this size, and a forest cannot hold the weights of `refit`.
"""

import pickle
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
from common import dataset, show, timed
from sklearn.ensemble import RandomForestClassifier
from threadpoolctl import threadpool_limits

from boostprune import pruner_names, select
from boostprune.core.splits import hold_out, stratified_folds
from boostprune.pruning.adapters import adapt
from boostprune.pruning.evidence import build_problem
from boostprune.study.statistics.comparisons import half_interval

GROUPS = {
    "development": ("breast", "diabetes", "heart", "ionosphere", "vehicle"),
    "test": ("australian", "german", "sonar", "tic-tac-toe", "vowel"),
}
METHODS = [name for name in pruner_names() if name not in ("early_stopping", "exact", "refit")]
FOLDS, TREES, KEPT = 5, 500, 50


def models(X: np.ndarray, y: np.ndarray, seed: int) -> Iterator[tuple[str, str, Any]]:
    held = hold_out(y, 0.2, np.random.default_rng(seed))
    whole, partial = (
        adapt(RandomForestClassifier(TREES, random_state=seed).fit(X[rows], y[rows]))
        for rows in (slice(None), ~held)
    )
    yield "full forest", "", whole.model
    yield "first 50", "", whole.keep(np.arange(KEPT))
    for rows, adapter, used in (
        ("training", whole, slice(None)),
        ("out_of_bag", whole, slice(None)),
        ("held_out", partial, held),
    ):
        problem = build_problem(adapter, X[used], y[used], rows, None, None)
        for method in METHODS:
            chosen = select(problem, KEPT, method, seed)
            yield method, rows, adapter.keep(chosen.indices, chosen.weights)


def measure(name: str) -> Iterator[dict]:
    data = dataset(name)
    fold_of = stratified_folds(data.y, FOLDS, np.random.default_rng(0))
    for fold in range(FOLDS):
        test = fold_of == fold
        for method, rows, model in models(data.X[~test], data.y[~test], fold):
            labels, seconds = timed(model.predict, data.X[test])
            yield {
                "dataset": name,
                "method": method,
                "rows": rows,
                "accuracy": 100 * np.mean(labels == data.y[test]),
                "kB": len(pickle.dumps(model)) / 1000,
                "ms": 1000 * seconds,
            }


if __name__ == "__main__":
    for group, names in GROUPS.items():
        with threadpool_limits(1):
            runs = pd.DataFrame([row for name in names for row in measure(name)])
        accuracy = runs.pivot_table("accuracy", "dataset", ["method", "rows"], sort=False)
        leads = accuracy.sub(accuracy["first 50", ""], axis=0)
        table = runs.groupby(["method", "rows"], sort=False)[["accuracy", "kB", "ms"]].mean()
        table["accuracy"] = table["accuracy"].map("{:.2f}".format)
        table["vs first 50"] = leads.apply(lambda d: f"{d.mean():+.2f} ± {half_interval(d):.2f}")
        show(f"Datasets to {group}: {', '.join(names)}.", table.reset_index())
