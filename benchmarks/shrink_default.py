"""What the default call of `shrink` saves, and what it costs on test rows that it never saw.

LightGBM trains on 60% of at most 20,000 rows of each table, and stops early on a fifth of those.
The two-class tables also run thinned to 2% positives, with and without class weights.
"""

import sys
import time
import warnings
from collections.abc import Iterator
from typing import Any

import lightgbm
import numpy as np
import pandas as pd
from common import show, table, tables_of
from joblib import Parallel, delayed
from production import claims
from scipy import stats
from sklearn import metrics

from boostprune import count_leaves, shrink

MOST_ROWS, MOST_CLAIMS, RARE = 20_000, 200_000, 0.02
WORST = {"AUC lost": 0.01, "Share of precision lost": 0.1, "Share of gain lost": 0.1}


def cases() -> Iterator[tuple[str, str]]:
    for name in tables_of("develop"):
        yield name, "as it is"
        if len(np.unique(table(name)[1])) == 2:
            yield from ((name, "thinned"), (name, "thinned, balanced"))
    yield "fremtpl2", "rate"


def parts(name: str, kind: str, seed: int) -> list[tuple]:
    """X, y and the weights of the training, validation and test rows."""
    rng = np.random.default_rng(seed)
    if kind == "rate":
        X, counts, weights = claims()
        y = counts / weights
    else:
        X, y = table(name)
        X, weights = pd.DataFrame(X).add_prefix("x"), np.ones(len(y))
    rows = rng.permutation(len(y))
    if kind.startswith("thinned"):
        y = 1 * (y == np.bincount(y).argmin())
        n_rare = int((y == 0).sum() * RARE / (1 - RARE))
        rows = rng.permutation(rows[(y[rows] == 0) | (np.cumsum(y[rows]) <= n_rare)])
    rows = rows[: MOST_CLAIMS if kind == "rate" else MOST_ROWS]
    split = np.split(rows, [len(rows) * 3 // 5, len(rows) * 4 // 5])
    return [(X.iloc[part], y[part], weights[part]) for part in split]


def train(X: pd.DataFrame, y: np.ndarray, weights: np.ndarray, kind: str) -> Any:
    settings = {"n_estimators": 300, "n_jobs": 1, "verbose": -1}
    settings |= {"objective": "poisson"} if kind == "rate" else {}
    settings |= {"class_weight": "balanced"} if "balanced" in kind else {}
    model = (lightgbm.LGBMRegressor if y.dtype.kind == "f" else lightgbm.LGBMClassifier)(**settings)
    n = len(y) * 4 // 5
    stop = {"eval_set": [(X[n:], y[n:])], "eval_sample_weight": [weights[n:]]}
    model.fit(
        X[:n], y[:n], weights[:n], **stop, callbacks=[lightgbm.early_stopping(20, verbose=False)]
    )
    return model.set_params(n_estimators=model.best_iteration_).fit(X, y, weights)


def costs(before: np.ndarray, after: np.ndarray, y: np.ndarray, w: np.ndarray, kind: str) -> dict:
    """What was lost on the test rows, by scikit-learn's own metrics."""
    if before.ndim == 1:
        loss = metrics.mean_poisson_deviance if kind == "rate" else metrics.mean_squared_error
        constant = np.full(len(y), np.average(y, weights=w))
    else:
        w = w / np.bincount(y)[y] if "balanced" in kind else w
        loss, constant = metrics.log_loss, np.tile(np.bincount(y, w) / w.sum(), (len(y), 1))
    original, small, none = (
        loss(y, outputs, sample_weight=w) for outputs in (before, after, constant)
    )
    found = {"Share of gain lost": (small - original) / max(abs(none - original), 1e-12)}
    if before.shape[1:] == (2,):
        rare = np.bincount(y).argmin()
        auc, precision = (
            [score(y == rare, outputs[:, rare]) for outputs in (before, after)]
            for score in (metrics.roc_auc_score, metrics.average_precision_score)
        )
        found |= {
            "AUC lost": auc[0] - auc[1],
            "Share of precision lost": 1 - precision[1] / precision[0],
        }
    return found


def measure(name: str, kind: str, seed: int) -> dict:
    warnings.simplefilter("ignore")
    (X, y, weights), validation, (X_test, *test) = parts(name, kind, seed)
    model, row, start = (
        train(X, y, weights, kind),
        {"Table": name, "Kind": kind},
        time.perf_counter(),
    )
    try:
        small = shrink(
            model, X, y, sample_weight=weights, validation=validation, n_jobs=1, random_state=0
        )
    except ValueError as error:
        if "does not beat a constant" not in str(error):
            raise
        return row | {"Refused": True}
    row |= {"Seconds": time.perf_counter() - start, "Leaves": count_leaves(small)}
    row["Times fewer"] = count_leaves(model) / count_leaves(small)
    outputs = (getattr(m, "predict_proba", m.predict)(X_test) for m in (model, small))
    return row | costs(*outputs, *test, kind) | {"Refused": False}


if __name__ == "__main__":
    seeds = list(map(int, sys.argv[1:])) or [0, 1, 2]
    runs = pd.DataFrame(
        Parallel(-1)(delayed(measure)(*case, seed) for case in cases() for seed in seeds)
    )
    runs["Bad"] = (runs[list(WORST)] > pd.Series(WORST)).any(axis=1)
    show("Each run.", runs)
    logs = np.log(runs[runs["Kind"] == "as it is"].set_index("Table")["Times fewer"].fillna(1))
    logs = logs.groupby("Table").mean()
    low, high = np.exp(stats.t.interval(0.95, len(logs) - 1, logs.mean(), logs.sem()))
    print(
        f"{np.exp(logs.mean()):.1f} times fewer leaves on the tables as they are ({low:.1f} to "
        f"{high:.1f}). Of {len(runs)} runs, {runs['Bad'].sum()} lost more than {WORST}, "
        f"{(runs['Times fewer'] == 1).sum()} gave a copy, and {runs['Refused'].sum()} were refused."
    )
