"""Cross-validate pruners on one table of the user's: the work behind `boostprune compare`."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
from scipy import stats
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.ensemble import RandomForestClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder

from boostprune._prune import Pruning, resolve_size
from boostprune.adapters import adapt
from boostprune.core.seeds import stream
from boostprune.core.splits import stratified_folds
from boostprune.ensemble.boosted_trees import BoostedTrees
from boostprune.evidence import build_problem
from boostprune.pruning.registry import find_pruner
from boostprune.pruning.size import candidate_sizes

BASELINE = "early_stopping"  # the first k members are what training only k would give
CURVE_POINTS = 8  # for a method that must run anew at every size


def make_ensemble(kind: str, n_members: int, seed: int) -> Any:
    """Return the unfitted "boosting" or "forest" for a table from `load_table`."""
    if kind == "boosting":
        return BoostedTrees(n_members, random_state=seed)
    levels = OneHotEncoder(handle_unknown="ignore", sparse_output=False)
    nominal = make_column_selector(dtype_exclude="number")
    encoder = make_column_transformer((levels, nominal), remainder="passthrough")
    return make_pipeline(encoder, RandomForestClassifier(n_members, random_state=seed))


def cross_validate(
    X: pd.DataFrame,
    y: pd.Series,
    *,
    ensemble: str,
    n_members: int,
    k: int | float,
    methods: list[str],
    folds: int,
    repeats: int,
    seed: int,
) -> Iterator[pd.DataFrame]:
    """Yield each split's test errors: at k (`at_k`), and at other sizes for the curve."""
    for repeat in range(repeats):
        fold_of = stratified_folds(y.to_numpy(), folds, stream(seed, "", repeat, "split"))
        for fold in range(folds):
            split, test = repeat * folds + fold, fold_of == fold
            own_seed = int(stream(seed, "", split, "pool").integers(2**31))
            model = make_ensemble(ensemble, n_members, own_seed).fit(X[~test], y[~test])
            adapter = adapt(model)
            problem = build_problem(adapter, X[~test], y[~test], "auto", None, None)
            size, full = resolve_size(k, adapter), model.predict(X[test])
            rows = [("full", problem.n_members, True, full)]
            for method in dict.fromkeys([BASELINE, *methods]):
                pruning = Pruning(adapter, problem, method, own_seed, {})
                sizes = sorted({*_curve_sizes(n_members, method, problem.n_members), size or 1})
                for own, selection in zip(sizes, pruning.selections(sizes), strict=True):
                    rows.append(
                        (method, own, own == size, pruning.model(selection).predict(X[test]))
                    )
            yield pd.DataFrame(
                {
                    "split": split,
                    "method": method,
                    "k": own,
                    "at_k": at_k,
                    "test_error": 100 * np.mean(labels != y[test].to_numpy()),
                    "agreement": 100 * np.mean(labels == full),
                }
                for method, own, at_k, labels in rows
            )


def _curve_sizes(planned: int, method: str, trained: int) -> list[int]:
    sizes = [k for k in candidate_sizes(planned, ordered=False) if k <= trained]
    return sizes if find_pruner(method).ordered else sizes[:: max(len(sizes) // CURVE_POINTS, 1)]


def summarise_splits(splits: pd.DataFrame, folds: int) -> pd.DataFrame:
    """Return mean errors at k, and paired differences with half-widths of 95% intervals."""
    at_k = splits[splits["at_k"]]
    table = at_k.groupby("method", sort=False).agg(
        k=("k", "max"), test_error=("test_error", "mean"), agreement=("agreement", "mean")
    )
    errors = at_k.pivot(index="split", columns="method", values="test_error")
    n = len(errors)
    # Training sets overlap, so the plain standard error is too small (Nadeau and Bengio, 2003).
    factor = stats.t.ppf(0.975, n - 1) * np.sqrt(1 / n + 1 / (folds - 1))
    for reference in ("full", BASELINE):
        differences = errors.sub(errors[reference], axis=0)
        table[f"vs_{reference}"] = differences.mean()
        table[f"vs_{reference}_interval"] = factor * differences.std()
    return table.reset_index()
