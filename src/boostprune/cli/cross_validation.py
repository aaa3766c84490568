"""Cross-validate pruners on one table of the user's: the work behind `boostprune compare`."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import pandas as pd
from scipy import stats
from sklearn.compose import make_column_transformer
from sklearn.ensemble import RandomForestClassifier
from sklearn.preprocessing import OneHotEncoder, OrdinalEncoder

from boostprune.core.seeds import stream
from boostprune.core.splits import stratified_folds
from boostprune.ensemble.boosted_trees import BoostedTrees
from boostprune.ensemble.voting import mean_vote
from boostprune.pruning.adapters import Adapter, adapt
from boostprune.pruning.api import resolve_size
from boostprune.pruning.evidence import build_problem
from boostprune.pruning.registry import find_pruner
from boostprune.pruning.run import Pruning, Request
from boostprune.pruning.size import candidate_sizes
from boostprune.scoring.scorer import Scorer

BASELINE = "early_stopping"  # the first k members are what training only k would give
MOST_COLUMNS = 50  # for one feature of a forest; more categories get one column of codes
CURVE_POINTS = 8  # for a method that must run anew at every size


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
    scoring: str | None = None,
    positive: Any = 1,
) -> Iterator[pd.DataFrame]:
    """Yield each split's test errors, and any score: at k (`at_k`), and at sizes for the curve."""
    labels = y.to_numpy()
    classes = np.unique(labels)
    for repeat in range(repeats):
        fold_of = stratified_folds(labels, folds, stream(seed, "", repeat, "split"))
        for fold in range(folds):
            split, test = repeat * folds + fold, fold_of == fold
            own_seed = int(stream(seed, "", split, "pool").integers(2**31))
            model, X_train, X_test = _prepared(ensemble, n_members, own_seed, X[~test], X[test])
            adapter = adapt(model.fit(X_train, labels[~test]))
            problem = build_problem(adapter, X_train, labels[~test], "auto", None, None)
            vote_of = _voter(adapter, X_test, classes)
            whole = vote_of(np.arange(problem.n_members), None)
            results = [("full", problem.n_members, True, whole)]
            for method in dict.fromkeys([BASELINE, *methods]):
                request = Request(X_train, labels[~test], method, scoring=scoring)
                request.positive, request.random_state = positive, own_seed
                pruning = Pruning(adapter, request, problem)
                size = resolve_size(k, pruning)
                sizes = sorted({*_curve_sizes(n_members, method, problem.n_members), size or 1})
                for n_kept, chosen in zip(sizes, pruning.selections(sizes), strict=True):
                    outputs = vote_of(chosen.indices, chosen.weights)
                    results.append((method, n_kept, n_kept == size, outputs))
            table = pd.DataFrame(
                {
                    "split": split,
                    "method": method,
                    "k": n_kept,
                    "at_k": at_k,
                    "test_error": 100 * np.mean(classes[outputs.argmax(axis=1)] != labels[test]),
                    "agreement": 100 * np.mean(outputs.argmax(axis=1) == whole.argmax(axis=1)),
                }
                for method, n_kept, at_k, outputs in results
            )
            if scoring:
                scorer = Scorer(scoring, classes, None, labels[test], positive=positive)
                table["score"] = [scorer.score(outputs) for *_, outputs in results]
            yield table


def _prepared(
    kind: str, n_members: int, seed: int, X_train: pd.DataFrame, X_test: pd.DataFrame
) -> tuple[Any, Any, Any]:
    """Return the unfitted "boosting" or "forest", and both sets of rows as it takes them."""
    if kind == "boosting":
        return BoostedTrees(n_members, random_state=seed), X_train, X_test
    counts = X_train.select_dtypes(exclude="number").nunique()
    encoder = make_column_transformer(
        (
            OneHotEncoder(handle_unknown="ignore", sparse_output=False),
            list(counts.index[counts <= MOST_COLUMNS]),
        ),
        (
            OrdinalEncoder(handle_unknown="use_encoded_value", unknown_value=-1),
            list(counts.index[counts > MOST_COLUMNS]),
        ),
        remainder="passthrough",
    )
    forest = RandomForestClassifier(n_members, random_state=seed)
    return forest, encoder.fit_transform(X_train), encoder.transform(X_test)


def _voter(adapter: Adapter, X: Any, classes: np.ndarray) -> Callable[..., np.ndarray]:
    """Ask the members once, and return a function that gives any subset's probabilities."""
    assert adapter.classes is not None
    answers = adapter.probabilities(X) if adapter.soft else adapter.codes(X)
    columns = np.searchsorted(classes, adapter.classes)  # training can lack a rare class

    def vote_of(members: np.ndarray, weights: np.ndarray | None) -> np.ndarray:
        if weights is None and adapter.weights is not None:
            weights = adapter.weights[members]
        outputs = np.zeros((answers.shape[1], len(classes)))
        outputs[:, columns] = mean_vote(answers[members], len(columns), weights)
        return outputs

    return vote_of


def _curve_sizes(planned: int, method: str, trained: int) -> list[int]:
    sizes = [k for k in candidate_sizes(planned, ordered=False) if k <= trained]
    return sizes if find_pruner(method).ordered else sizes[:: max(len(sizes) // CURVE_POINTS, 1)]


def summarise_splits(splits: pd.DataFrame, folds: int) -> pd.DataFrame:
    """Return mean errors at k, and paired differences with half-widths of 95% intervals."""
    at_k = splits[splits["at_k"]]
    table = at_k.groupby("method", sort=False).agg(
        k=("k", "max"), test_error=("test_error", "mean"), agreement=("agreement", "mean")
    )
    n = at_k["split"].nunique()
    # Training sets overlap, so the plain standard error is too small (Nadeau and Bengio, 2003).
    factor = stats.t.ppf(0.975, n - 1) * np.sqrt(1 / n + 1 / (folds - 1))
    for quantity, prefix in (("test_error", ""), ("score", "score_")):
        if quantity in at_k:
            values = at_k.pivot(index="split", columns="method", values=quantity)
            table[quantity] = values.mean()
            for reference in ("full", BASELINE):
                differences = values.sub(values[reference], axis=0)
                table[f"{prefix}vs_{reference}"] = differences.mean()
                table[f"{prefix}vs_{reference}_interval"] = factor * differences.std()
    return table.reset_index()
