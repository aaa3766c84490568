"""Models with several outputs, shrunk to a number of leaves, beside retraining at that number.

A table's target and some of its columns are the outputs. Each table gives 6,000 rows to train,
and at most 2,000 to validate and 10,000 to test, in one split. The figure is each output's test
loss as a share of a constant's, averaged over the outputs.

Where each output has its own trees, the rival trains LightGBM for each output over a grid, and
divides the leaves between them in the way that is best on the validation rows. Where the outputs
share their trees, it trains XGBoost's vector leaves over that grid, on standardised targets.
"""

import copy
import sys
import warnings
from collections.abc import Iterator
from itertools import product
from typing import Any, NamedTuple

import catboost
import lightgbm
import numpy as np
import xgboost
from common import show, table, timed
from sklearn.ensemble import RandomForestRegressor
from sklearn.multiclass import OneVsRestClassifier
from sklearn.multioutput import MultiOutputClassifier, MultiOutputRegressor

from boostprune import count_leaves, shrink
from boostprune.shrinking.rivals import RETRAINING

N_TRAINING, N_VALIDATION, N_TEST, LEAVES = 6000, 2000, 10_000, 300
GRID = RETRAINING.part(range(2, 65), RETRAINING.rates, LEAVES)
# name: the task, and the positions of the columns that become outputs beside the target
TABLES = {
    "california": ("values", [2, 7]),  # the houses' value, their age, and the income
    "diamonds": ("values", [0, 4]),  # price, carat and depth
    "bike-sharing": ("values", [10, 11]),  # rentals, humidity and wind
    "adult": ("labels", [9, 10]),  # a high salary, the sex, and any capital gain
    "pendigits": ("classes", []),
    "satimage": ("classes", []),
}
LIGHTGBM = {"n_estimators": 200, "learning_rate": 0.05, "n_jobs": 1, "verbose": -1}
XGBOOST = {"n_estimators": 200, "learning_rate": 0.05, "max_depth": 6, "n_jobs": 1}


class Rows(NamedTuple):
    X: np.ndarray
    y: np.ndarray


def split(name: str) -> list[Rows]:
    (X, y), (task, columns) = table(name), TABLES[name]
    if columns:
        X, y = np.delete(X, columns, axis=1), np.column_stack([y, X[:, columns]])
    y = 1 * (y > 0) if task == "labels" else y
    order, n_training = np.random.default_rng(0).permutation(len(y)), min(N_TRAINING, len(y) // 2)
    ends = np.cumsum([n_training, min(N_VALIDATION, len(y) // 5), N_TEST])
    return [Rows(X[rows], y[rows]) for rows in np.split(order, ends)[:3]]


def originals(task: str) -> dict[str, tuple[Any, bool]]:
    """Return each model by name, and whether its outputs share their trees."""
    if task == "classes":
        return {"One against the rest": (OneVsRestClassifier(_classifier()), False)}
    if task == "labels":
        return {"LightGBM for each": (MultiOutputClassifier(_classifier()), False)}
    vectors = xgboost.XGBRegressor(multi_strategy="multi_output_tree", **XGBOOST)
    quiet = {"thread_count": 1, "verbose": 0, "allow_writing_files": False}
    return {
        "LightGBM for each": (MultiOutputRegressor(lightgbm.LGBMRegressor(**LIGHTGBM)), False),
        "XGBoost": (xgboost.XGBRegressor(**XGBOOST), False),
        "XGBoost, vector leaves": (vectors, True),
        "CatBoost": (catboost.CatBoostRegressor(300, loss_function="MultiRMSE", **quiet), True),
        "Forest": (RandomForestRegressor(50, min_samples_leaf=3, random_state=0), True),
    }


def _classifier() -> Any:
    return lightgbm.LGBMClassifier(**LIGHTGBM)


def as_columns(y: np.ndarray) -> np.ndarray:
    return y if y.ndim == 2 else 1 * (y[:, None] == np.unique(y))


def answers(model: Any, X: np.ndarray, task: str) -> np.ndarray:
    if task == "labels":
        return np.column_stack([own[:, 1] for own in model.predict_proba(X)])
    return model.predict(X) if task == "values" else model.predict_proba(X)


def relative_loss(y: np.ndarray, said: np.ndarray, task: str) -> float:
    """Return the squared error or the log loss as a share of a constant's, over the outputs."""

    def losses(said: np.ndarray) -> np.ndarray:
        if task == "values":
            return np.square(y - said).mean(axis=0)
        if task == "labels":
            return -np.log(np.where(y, said, 1 - said).clip(1e-9)).mean(axis=0)
        return -np.log((y * said).sum(axis=1) / said.sum(axis=-1)).mean()

    return float(np.mean(losses(said) / losses(y.mean(axis=0))))


def trials(training: Rows, others: list[Rows], task: str) -> Iterator[tuple[int, list]]:
    """Yield the leaves of every start of every LightGBM model of one output, and its answers."""
    data = lightgbm.Dataset(*training, params={"verbose": -1}, free_raw_data=False)
    for leaves, rate in product(GRID.leaves, GRID.rates):
        settings = {"num_leaves": leaves, "learning_rate": rate, "num_threads": 1, "verbose": -1}
        settings["objective"] = "l2" if task == "values" else "binary"
        model = lightgbm.train(settings, data, LEAVES // leaves)
        total, raws = 0, [np.zeros(len(rows.X)) for rows in others]
        for place, tree in enumerate(model.dump_model()["tree_info"]):
            only = {"start_iteration": place, "num_iteration": 1, "raw_score": True}
            raws = [
                raw + model.predict(rows.X, **only) for raw, rows in zip(raws, others, strict=True)
            ]
            total += tree["num_leaves"]
            yield total, raws if task == "values" else [1 / (1 + np.exp(-raw)) for raw in raws]


def retrained_apart(training: Rows, validation: Rows, test: Rows, task: str) -> np.ndarray:
    """Return the test answers of the best models for each output that fit the budget together."""
    kind = "values" if task == "values" else "labels"
    best: dict[int, tuple[float, list]] = {0: (0.0, [])}  # by the leaves that are spent so far
    for y, held in zip(as_columns(training.y).T, as_columns(validation.y).T, strict=True):
        own: dict[int, tuple[float, np.ndarray]] = {}
        for leaves, said in trials(Rows(training.X, y), [validation, test], task):
            if (loss := relative_loss(held, said[0], kind)) < own.get(leaves, [np.inf])[0]:
                own[leaves] = loss, said[1]
        before, best = best, {}
        for (spent, (so_far, chosen)), (leaves, (loss, said)) in product(
            before.items(), own.items()
        ):
            if spent + leaves <= LEAVES and so_far + loss < best.get(spent + leaves, [np.inf])[0]:
                best[spent + leaves] = so_far + loss, [*chosen, said]
    return np.column_stack(min(best.values(), key=lambda found: found[0])[1])


def retrained_together(training: Rows, validation: Rows, test: Rows) -> np.ndarray:
    """Return the test answers of the best model with vector leaves that fits the budget."""
    mean, scale, found = training.y.mean(axis=0), training.y.std(axis=0), []
    data = xgboost.DMatrix(training.X, (training.y - mean) / scale)
    for leaves, rate in product(GRID.leaves, GRID.rates):
        settings = {"max_leaves": leaves, "eta": rate, "grow_policy": "lossguide", "max_depth": 0}
        settings |= {"multi_strategy": "multi_output_tree", "nthread": 1}
        model = xgboost.train(settings, data, LEAVES // leaves)
        said = [model.inplace_predict(rows.X) * scale + mean for rows in (validation, test)]
        found.append((relative_loss(validation.y, said[0], "values"), said[1]))
    return min(found, key=lambda each: each[0])[1]


def evenly_shrunk(model: Any, training: Rows, validation: Rows) -> Any:
    """Shrink each member of a wrapper by itself, to an even share."""
    small, share = copy.copy(model), LEAVES // len(model.estimators_)
    each = zip(model.estimators_, as_columns(training.y).T, as_columns(validation.y).T, strict=True)
    small.estimators_ = [
        shrunk(member, Rows(training.X, y), Rows(validation.X, held), share)
        for member, y, held in each
    ]
    return small


def shrunk(model: Any, training: Rows, validation: Rows, leaves: int = LEAVES) -> Any:
    options = {"max_leaves": leaves, "form": "free", "n_jobs": 1, "random_state": 0}
    return shrink(model, *training, validation=validation, **options)


def measured(name: str) -> Iterator[dict[str, Any]]:
    (training, validation, test), task = split(name), TABLES[name][0]
    rivals = {False: retrained_apart(training, validation, test, task)}
    if task == "values":
        rivals[True] = retrained_together(training, validation, test)
    for kind, (model, shares_trees) in originals(task).items():
        small, seconds = timed(shrunk, model.fit(*training), training, validation)
        said = {"Original": answers(model, test.X, task), "Shrunk": answers(small, test.X, task)}
        said["Retrained"] = rivals[shares_trees]
        if hasattr(model, "estimators_") and not shares_trees:
            said["Even shares"] = answers(evenly_shrunk(model, training, validation), test.X, task)
        row = {"Table": name, "Model": kind, "Leaves": count_leaves(model)}
        row |= {title: relative_loss(as_columns(test.y), own, task) for title, own in said.items()}
        print(row | {"Seconds": seconds}, file=sys.stderr, flush=True)
        yield row | {"Seconds": seconds}


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    rows = [row for name in sys.argv[1:] or TABLES for row in measured(name)]
    show(f"Test loss at {LEAVES} leaves, as a share of a constant's", rows)
    for rival in ("Retrained", "Even shares"):
        ratios = [row["Shrunk"] / row[rival] for row in rows if rival in row]
        print(
            f"Against {rival.lower()}: {np.exp(np.log(ratios).mean()):.3f} times the loss "
            f"(geometric mean), and lower in {sum(r < 1 for r in ratios)} of {len(ratios)}."
        )
