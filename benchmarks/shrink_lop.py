"""`shrink` under the protocol of LOP (Devos et al., ICML 2025), on one 60/20/20 split.

For each of 48 XGBoost models, the result is the smallest that loses at most 0.5 points of balanced
accuracy on the validation rows. That is a point estimate, with no confidence bound.
"""

from collections.abc import Iterator
from itertools import product

import numpy as np
import pandas as pd
from common import show, table
from threadpoolctl import threadpool_limits
from xgboost import XGBClassifier

from boostprune.shrinking.run import Shrinking
from boostprune.shrinking.scores import ModelScorer
from boostprune.shrinking.solver.search import Search

PUBLISHED = {"adult": 31.8, "phoneme": 7.5, "electricity": 5.2}
GRID = list(product((10, 25, 50, 100), (4, 6, 8), (0.1, 0.25, 0.5, 1.0)))
ALLOWED = 0.005


def measure(name: str) -> Iterator[dict]:
    X, y = table(name)
    parts = np.split(
        np.random.default_rng(0).permutation(len(y)), [len(y) * 3 // 5, len(y) * 4 // 5]
    )
    training, *others = ((X[rows], y[rows]) for rows in parts)
    for n_trees, depth, rate in GRID:
        model = XGBClassifier(n_estimators=n_trees, max_depth=depth, learning_rate=rate, n_jobs=1)
        run = Shrinking(model.fit(*training), *training, validation=others[0], random_state=0)
        validation = run.scorer("balanced_accuracy")
        test = ModelScorer(run.reader.rows(*others[1], None, None), run.objective, validation.name)
        floor = validation.original.value - ALLOWED
        small = Search(run.paths()).smallest_that(
            lambda model, score=validation, floor=floor: score(model).value >= floor
        )
        small = small or run.original
        loss = test.original.value - test(small).value
        yield {"ratio": run.original.n_leaves / small.n_leaves, "loss": 100 * loss}


if __name__ == "__main__":
    for name, published in PUBLISHED.items():
        with threadpool_limits(1):
            runs = pd.DataFrame(measure(name))
        row = {
            "Dataset": name,
            "Mean ratio": runs["ratio"].mean(),
            "Median": runs["ratio"].median(),
        }
        show("", [row | {"LOP's mean": published, "Test points lost": runs["loss"].mean()}])
