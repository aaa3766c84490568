"""Shrink the thesis's own ensembles, and train a small LightGBM model of the same size."""

import warnings
from collections.abc import Iterator
from itertools import product
from typing import Any

import numpy as np
import pandas as pd

from boostprune.core.files import write_archive
from boostprune.core.seeds import stream
from boostprune.core.splits import stratified_folds
from boostprune.ensemble.boosted_trees import BoostedTrees
from boostprune.shrinking.api import shrink
from boostprune.study.engine.job import Job
from boostprune.study.stages.pools import labels_and_holdout, train_trees
from boostprune.study.stages.splits import Split, read_splits
from boostprune.study.statistics.votes import is_weighted
from boostprune.trees.size import count_leaves

LEAVES, RATES, FOLDS, MOST_ROUNDS, LEAF_ROWS = (2, 4, 8, 16), (0.15, 0.5), 3, 200, 5


def shrink_pools(job: Job) -> None:
    """Store one row for each split, share of the pool's leaves, and method."""
    settings, pool, rows = job.settings, job.settings["pool"], []
    data, splits = job.input["files"]
    for split in read_splits(data, splits, pool["splits_key"], pool["repeat"]):
        about = {"dataset": settings["dataset"], "split": split.number}
        with warnings.catch_warnings(action="ignore"):  # that so small a budget costs much
            rows += [about | row for row in _rows(split, settings)]
    write_archive(job.output["archive"], "savings", job.key, {}, rows)


def _rows(split: Split, settings: dict[str, Any]) -> Iterator[dict[str, Any]]:
    y, held = labels_and_holdout(split.y, split.number, settings["pool"])
    split = split._replace(X=np.ascontiguousarray(split.X[~held]), y=y[~held])
    X, X_test = (_as_table(rows, split.n_categories) for rows in (split.X, split.X_test))
    model = _as_model(split, X, settings)
    n_classes, whole = len(model.classes_), count_leaves(model)
    budgets = [max(int(share * whole), n_classes) for share in settings["shares"]]
    rng = stream(settings["pool"]["seed"], settings["dataset"], split.number, "savings")
    rivals = _retrained(X, split.y, budgets, rng)
    for share, budget, rival in zip(settings["shares"], budgets, rivals, strict=True):
        small = shrink(
            model, X, split.y, max_leaves=budget, form="free", n_jobs=1, random_state=rng
        )
        for method, found in (("shrink", small), ("retrained", rival)):
            error = 100 * np.mean(found.predict(X_test) != split.y_test)
            leaves = count_leaves(found)
            yield {"share": share, "method": method, "leaves": leaves, "test_error": error}


def _as_table(X: np.ndarray, n_categories: np.ndarray) -> pd.DataFrame:
    table = pd.DataFrame(X).add_prefix("x")
    for place in np.flatnonzero(n_categories):
        codes = np.nan_to_num(X[:, place], nan=-1).astype(int)
        table.isetitem(place, pd.Categorical.from_codes(codes, range(n_categories[place])))
    return table


def _as_model(split: Split, X: pd.DataFrame, settings: dict[str, Any]) -> BoostedTrees:
    """Return the very trees whose predictions the pool holds."""
    trees, weights = train_trees(split, settings["pool"] | {"n_estimators": settings["size"]})
    vote = "weighted" if is_weighted(settings["vote"], "full") else "majority"
    model, classes = BoostedTrees(len(trees), vote=vote), np.unique(split.y)
    model.estimators_ = [
        t._replace(label=classes.searchsorted(t.label).astype(np.int32)) for t in trees
    ]
    model.estimator_weights_, model.classes_ = weights, classes
    model.levels_ = {p: list(range(n)) for p, n in enumerate(split.n_categories.tolist()) if n}
    model.n_features_in_, model.feature_names_in_ = X.shape[1], X.columns.to_numpy(object)
    return model


def _retrained(
    X: pd.DataFrame, y: np.ndarray, budgets: list[int], rng: np.random.Generator
) -> list[Any]:
    """Return for each budget the model with the least cross-validated log loss.

    One round of stumps is the least that there is, even if that exceeds a budget.
    """
    try:
        import lightgbm
    except ImportError as error:
        raise ValueError("This target needs LightGBM: pip install lightgbm") from error
    classes, codes = np.unique(y, return_inverse=True)
    n_groups, fold = len(classes) if len(classes) > 2 else 1, stratified_folds(codes, FOLDS, rng)
    folds = [(np.flatnonzero(fold != f), np.flatnonzero(fold == f)) for f in range(FOLDS)]
    task = {"objective": "multiclass" if n_groups > 1 else "binary", "num_class": n_groups}
    common = {"min_child_samples": LEAF_ROWS, "min_data_per_group": LEAF_ROWS, "reg_lambda": 1.0}
    common |= {"n_jobs": 1, "verbose": -1}
    tried: list[tuple[float, int, dict[str, Any]]] = []
    for leaves, rate in product(LEAVES, RATES):
        size = leaves * n_groups
        if rounds := min(max(budgets) // size, MOST_ROUNDS) or int(leaves == LEAVES[0]):
            options = common | {"num_leaves": leaves, "learning_rate": rate}
            curves: Any = lightgbm.cv(options | task, lightgbm.Dataset(X, codes), rounds, folds)
            tried += [
                (loss, count * size, options | {"n_estimators": count})
                for count, loss in enumerate(next(iter(curves.values())), start=1)
            ]
    least = min(size for _, size, _ in tried)
    best = (
        min((t for t in tried if t[1] <= max(budget, least)), key=lambda t: t[0])
        for budget in budgets
    )
    return [lightgbm.LGBMClassifier(**options).fit(X, y) for *_, options in best]
