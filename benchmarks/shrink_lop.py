"""`shrink` beside LOP's own code, under LOP's protocol (Devos et al., ICML 2025).

For each XGBoost model, the result is the smallest that loses at most 0.5 points of balanced
accuracy on the validation rows. That is a point estimate, with no confidence bound.

It needs the package `tree_compress`, from github.com/laudv/tree_compress at commit 1208651.
"""

import warnings
from collections.abc import Iterator
from itertools import product
from typing import Any

import numpy as np
import pandas as pd
import tree_compress
import veritas
from common import show, table, timed
from sklearn.metrics import balanced_accuracy_score
from xgboost import XGBClassifier

from boostprune.shrinking.read import read_task
from boostprune.shrinking.solver.search import Search
from boostprune.shrinking.tune import tune
from boostprune.shrinking.write import native_model
from boostprune.study.shrink.ratios import geometric_mean

TABLES = ("adult", "phoneme", "electricity")  # those of ours that its paper uses
GRID = list(product((25, 50), (4, 6), (0.25,)))  # from the paper's trees, depths and rates
ROWS, ALLOWED = 20_000, 0.005


def ours(model: Any, training: tuple, validation: tuple, test: tuple) -> tuple[int, np.ndarray]:
    task = read_task(model, training, validation, random_state=0)
    score = task.validation.score("balanced_accuracy")
    floor = score.original.value - ALLOWED

    def passes(found: Any) -> bool:
        return score(found).value >= floor

    search = Search(tune(task).paths)
    small = search.smallest_that(passes)
    small = search.trimmed(small, passes) if small else task.original
    return small.n_leaves, native_model(task, small).predict(test[0])


def lop(model: Any, training: tuple, validation: tuple, test: tuple) -> tuple[int, np.ndarray]:
    """As in its authors' experiments. It only reports on its test rows, so it is given none."""
    compression = tree_compress.LassoCompress(
        tree_compress.Data(*training, *validation, *validation),
        veritas.get_addtree(model, silent=True),
        metric=balanced_accuracy_score,
        isworse=lambda value, reference: reference - value > ALLOWED,
        silent=True,
    )
    small = compression.compress(max_rounds=2)
    return small.num_leafs(), 1 * (small.eval(test[0])[:, 0] >= 0)


def measure(name: str) -> Iterator[dict]:
    X, y = table(name)
    order = np.random.default_rng(0).permutation(len(y))[:ROWS]
    ends = [len(order) * 3 // 5, len(order) * 4 // 5]
    parts = [(X[rows].astype(np.float32), y[rows]) for rows in np.split(order, ends)]
    X_test, y_test = parts[2]
    for n_trees, depth, rate in GRID:
        model = XGBClassifier(n_estimators=n_trees, max_depth=depth, learning_rate=rate, n_jobs=1)
        before = balanced_accuracy_score(y_test, model.fit(*parts[0]).predict(X_test))
        for method, compress in (("Ours", ours), ("LOP", lop)):
            (leaves, labels), seconds = timed(compress, model, *parts)
            lost = 100 * (before - balanced_accuracy_score(y_test, labels))
            yield {"Table": name, "Method": method, "leaves": leaves, "lost": lost, "s": seconds}


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    runs = pd.DataFrame([row for name in TABLES for row in measure(name)])
    means = runs.groupby(["Table", "Method"], sort=False, as_index=False).agg(
        **{"Leaves": ("leaves", geometric_mean), "Test points lost": ("lost", "mean")},
        Seconds=("s", "median"),
    )
    show(f"Means over {len(GRID)} models, of which the leaves' is geometric.", means)
