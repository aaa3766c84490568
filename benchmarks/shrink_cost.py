"""The time of `shrink` beside retraining and with two threads, and how time and memory grow."""

import subprocess
import sys
import time
from collections.abc import Callable
from functools import partial

import lightgbm
import numpy as np
from common import show, table
from reading import peak_megabytes
from sklearn.datasets import make_friedman1
from sklearn.ensemble import RandomForestRegressor
from threadpoolctl import threadpool_limits

from boostprune import count_leaves, shrink
from boostprune.shrinking.curve import retraining_grid
from boostprune.trees.formats.base import Training
from boostprune.trees.formats.dispatch import open_model

SCALES = {"rows": (100_000, 1_000_000), "leaves": (100_000, 1_000_000)}


def seconds(function: Callable[[], object], runs: int = 2) -> float:
    times = []
    for _ in range(runs):
        start = time.perf_counter()
        function()
        times.append(time.perf_counter() - start)
    return min(times)


def speed(name: str) -> dict:
    """A LightGBM of 10,000 leaves on 12,000 rows, shrunk to the default tolerance."""
    X, y = table(name)
    training, validation = np.split(np.random.default_rng(0).permutation(len(y))[:16_000], [12_000])
    kind = lightgbm.LGBMRegressor if y.dtype.kind == "f" else lightgbm.LGBMClassifier
    model = kind(n_estimators=323, n_jobs=1, verbose=-1).fit(X[training], y[training])
    form, rows = open_model(model), (X[training], y[training])
    call = partial(shrink, model, *rows, validation=(X[validation], y[validation]), random_state=0)
    one, two = (seconds(partial(call, n_jobs=n_jobs)) for n_jobs in (1, 2))
    grid = list(retraining_grid(form, 10_000))
    peer = seconds(lambda: [form.retrained(Training(*rows), **settings) for settings in grid])
    row = {"Dataset": name, "One thread (s)": one, "Retraining (s)": peer}
    return row | {"Ratio": one / peer, "Gain of two threads": one / two}


def scale(what: str, count: int) -> None:
    X, y = make_friedman1(count if what == "rows" else 16_000, 10, noise=1, random_state=0)
    if what == "rows":
        model = lightgbm.LGBMRegressor(n_estimators=100, n_jobs=1, verbose=-1).fit(
            X[:50_000], y[:50_000]
        )
    else:
        model = RandomForestRegressor(count // 10_000, max_features=2, random_state=0).fit(X, y)
    taken = seconds(lambda: shrink(model, X, y, max_leaves=500, n_jobs=1, random_state=0), 1)
    print(count_leaves(model), taken, peak_megabytes() / 1000)


if __name__ == "__main__" and sys.argv[1:]:
    scale(sys.argv[1], int(sys.argv[2]))
elif __name__ == "__main__":
    with threadpool_limits(1):
        show("The least of two runs.", [speed(name) for name in ("adult", "california", "magic")])
    rows = []
    for what, counts in SCALES.items():
        for count in counts:
            printed = subprocess.check_output([sys.executable, __file__, what, str(count)]).split()
            names = "Leaves", "Seconds", "Peak GB"
            rows.append(
                {"Grown": f"{count:,} {what}"} | dict(zip(names, map(float, printed), strict=True))
            )
    show("Shrinking to 500 leaves. The memory is that of the whole process.", rows)
