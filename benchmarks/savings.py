"""How well the number of comparisons predicts time, and what an early vote saves.

Each dataset's rows are repeated to 20,000. Its trees are those of `BoostedTrees`, by majority.
"""

import time
from collections.abc import Callable
from functools import partial

import numpy as np
import pandas as pd
from common import dataset, show
from sklearn.model_selection import train_test_split

from boostprune import BoostedTrees, prune
from boostprune.study.datasets.generators import GENERATORS

ROWS, TIMINGS = 20_000, 5


def seconds(function: Callable) -> float:
    spans = []
    for _ in range(TIMINGS):
        start = time.process_time()
        function()
        spans.append(time.process_time() - start)
    return min(spans)


def rows_of(name: str) -> tuple[np.ndarray, np.ndarray]:
    if name in GENERATORS:
        return GENERATORS[name](400, np.random.default_rng(0))
    data = dataset(name)
    return data.X, data.y


def measure(name: str) -> tuple[dict, list[dict]]:
    X, X_test, y, _ = train_test_split(*rows_of(name), test_size=0.25, random_state=0)
    model = BoostedTrees(vote="majority", random_state=0).fit(X, y)
    rows = X_test[np.random.default_rng(0).integers(len(X_test), size=ROWS)]
    whole = seconds(partial(model.predict, rows))
    work = np.array([tree.mean_comparisons(rows) for tree in model.estimators_])
    parts = []
    for method in ("early_stopping", "greedy"):
        for k in (11, 21, 31, 51):
            small, kept = prune(model, X, y, k, method, return_selection=True)
            parts.append(
                {
                    "Time": seconds(partial(small.predict, rows)) / whole,
                    "Trees": k / len(work),
                    "Comparisons": work[kept.indices].sum() / work.sum(),
                }
            )
    early = {"Dataset": name, "Trees asked": model.trees_asked(rows).mean()}
    return early | {"Times as fast": whole / seconds(partial(model.predict, rows, 0.99))}, parts


if __name__ == "__main__":
    names = "diabetes german glass ionosphere segment sonar tic-tac-toe twonorm vehicle waveform"
    early, parts = zip(*map(measure, names.split()), strict=True)
    show("The early vote at a confidence of 0.99.", list(early))
    shares = pd.DataFrame([row for part in parts for row in part])
    for cost in ("Trees", "Comparisons"):
        gap = 100 * (shares[cost] - shares["Time"]).abs().mean()
        r = shares[cost].corr(shares["Time"])
        print(f"{cost} against time, as shares of the pool's: r = {r:.2f}, {gap:.1f} points apart")
