"""`shrink` beside retraining on large tables, and how time and memory grow.

Name some of the parts to run only those. Times are on the clock, so keep the machine idle.
"""

import subprocess
import sys
import time
import warnings
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import lightgbm
import numpy as np
import scipy.sparse
from common import show, table
from production import claims, read
from reading import peak_megabytes
from sklearn import metrics
from sklearn.datasets import make_friedman1

from boostprune import count_leaves, shrink
from boostprune.shrinking.rivals import quick_trials
from boostprune.trees.formats.base import Training
from boostprune.trees.formats.dispatch import open_model


def timed(function: Callable[[], Any]) -> tuple[Any, float]:
    start = time.perf_counter()
    return function(), time.perf_counter() - start


def split(X: Any, y: np.ndarray, *ends: int, weights: Any = None) -> list[tuple]:
    parts = np.split(np.random.default_rng(0).permutation(len(y)), ends)
    weighted = () if weights is None else (weights,)
    return [(getattr(X, "iloc", X)[rows], *(a[rows] for a in (y, *weighted))) for rows in parts]


def large() -> Iterator[dict]:
    """Test loss at a budget, and the time beside training the original, both on two threads."""
    flights, (X, counts, years) = read("flights"), claims()
    features = flights.drop(columns="late")
    late = split(features, flights["late"].to_numpy(int), 220_000, weights=np.ones(len(flights)))
    quiet = {"verbose": -1, "n_jobs": 2}
    for name, budget, (training, (X_test, y_test, w_test)), model in (
        ("flights", 1000, late, lightgbm.LGBMClassifier(n_estimators=500, num_leaves=127, **quiet)),
        (
            "fremtpl2",
            300,
            split(X, counts / years, 400_000, weights=years),
            lightgbm.LGBMRegressor(
                objective="poisson", n_estimators=300, learning_rate=0.05, **quiet
            ),
        ),
    ):
        loss = partial(
            metrics.log_loss if name == "flights" else metrics.mean_poisson_deviance,
            y_test,
            sample_weight=w_test,
        )
        _, to_train = timed(partial(model.fit, *training))
        call = partial(
            shrink,
            model,
            *training[:2],
            sample_weight=training[2],
            max_leaves=budget,
            random_state=0,
        )
        (_, one), (small, two) = (timed(partial(call, n_jobs=n_jobs)) for n_jobs in (1, 2))
        original = open_model(model)
        rivals = (
            original.retrained(Training(*training), **size | {"rounds": budget // size["leaves"]})
            for size in quick_trials(original, budget)
        )
        best = min(loss(rival.model.predict(X_test)) for rival in rivals)  # chosen on the test rows
        before, after = (loss(m.booster_.predict(X_test)) for m in (model, small))
        yield {
            "Table": name,
            "Leaves": f"{count_leaves(model):,} to {budget:,}",
            "Test loss, original / ours / retrained": f"{before:.4f} / {after:.4f} / {best:.4f}",
            "Excess removed (%)": 100 * (best - after) / (best - before),
            "Time over training": two / to_train,
            "Gain of two threads": one / two,
        }


def speed() -> Iterator[dict]:
    """10,000 leaves on 12,000 rows, shrunk to the default tolerance on one thread."""
    for name in ("adult", "california", "magic"):
        training, validation, _ = split(*table(name), 12_000, 16_000)
        kind = lightgbm.LGBMRegressor if training[1].dtype.kind == "f" else lightgbm.LGBMClassifier
        model = kind(n_estimators=323, n_jobs=1, verbose=-1).fit(*training)
        call = partial(shrink, model, *training, validation=validation, n_jobs=1, random_state=0)
        ours, original = min(timed(call)[1] for _ in range(2)), open_model(model)
        rivals = [
            partial(original.retrained, Training(*training), **size)
            for size in quick_trials(original, 10_000)
        ]
        yield {
            "Table": name,
            "Seconds": ours,
            "Over 16 retrainings": ours / sum(timed(r)[1] for r in rivals),
        }


def growth() -> Iterator[dict]:
    """Shrinking to 500 leaves, each case in a process of its own, whose peak memory is shown."""
    for rows, features in ((400_000, 20), (4_000_000, 20), (500, 5000)):
        printed = subprocess.check_output([sys.executable, __file__, str(rows), str(features)])
        seconds, gigabytes = map(float, printed.split())
        yield {"Rows": f"{rows:,}", "Features": features, "Seconds": seconds, "GB": gigabytes}


def _one_size(n_rows: int, n_features: int) -> None:
    if n_features > 1000:
        X = scipy.sparse.random(n_rows + 5000, n_features, 0.01, "csr", random_state=0)
        y = X @ np.random.default_rng(0).normal(size=n_features)
    else:
        X, y = make_friedman1(n_rows, n_features, noise=1, random_state=0)
    model = lightgbm.LGBMRegressor(verbose=-1).fit(X[:50_000], y[:50_000])
    call = partial(shrink, model, X[:n_rows], y[:n_rows], max_leaves=500, random_state=0)
    print(timed(call)[1], peak_megabytes() / 1000)


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    if sys.argv[1:] and sys.argv[1].isdecimal():
        _one_size(*map(int, sys.argv[1:]))
    else:
        for part in (growth, speed, large):
            if part.__name__ in sys.argv or not sys.argv[1:]:
                rows = [print(row, file=sys.stderr, flush=True) or row for row in part()]
                show(str(part.__doc__), rows)
