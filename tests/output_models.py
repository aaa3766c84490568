"""Every kind of model with several outputs, and what its library says of some rows."""

from functools import cache

import numpy as np
import pandas as pd
import pytest
from sklearn import ensemble as sk
from sklearn.compose import TransformedTargetRegressor, make_column_transformer
from sklearn.feature_selection import SelectKBest, f_regression
from sklearn.impute import SimpleImputer
from sklearn.multiclass import OneVsRestClassifier
from sklearn.multioutput import MultiOutputClassifier, MultiOutputRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor
from tree_models import VIEWS, table

UNITS = np.array([1000, 1, 0.001])


def signals(X, signal, seed):
    """Three outputs that depend on different features."""
    noise = np.random.default_rng(seed).normal(0, 0.3, (2, len(X)))
    second = 2 * (X["kind"] == "q") + X["b"].abs() + noise[0]
    third = 2 + np.sin(2 * X["a"]) + 2 * X["gaps"].fillna(0) - 0.5 + noise[1]
    return np.column_stack([signal, second, third])


def targets(values, task):
    if task in ("values", "counts"):
        return (values + 10 if task == "values" else np.exp(values / 3)) * UNITS
    if task == "labels":
        return 1 * (values > 2.2)
    three = np.array(["low", "mid", "top"])[np.digitize(values[:, 0], [1.0, 2.5])]
    if task == "classes":
        return np.column_stack([three, np.where(values[:, 1:] > 2.2, "yes", "no")])
    return three if task == "three" else np.where(values[:, 0] > 2, "yes", "no")


def lgb(kind, **own):
    own |= {"n_estimators": 20, "num_leaves": 8, "learning_rate": 0.25, "min_data_per_group": 5}
    return getattr(pytest.importorskip("lightgbm"), f"LGBM{kind}")(verbose=-1, n_jobs=1, **own)


def xgb(kind, **own):
    own = {"n_estimators": 20, "max_depth": 3, "n_jobs": 1, "enable_categorical": True} | own
    return getattr(pytest.importorskip("xgboost"), f"XGB{kind}")(**own)


def cat(kind, **own):
    own |= {"iterations": 30, "depth": 3, "learning_rate": 0.3, "thread_count": 1, "verbose": 0}
    model = getattr(pytest.importorskip("catboost"), f"CatBoost{kind}")
    return model(allow_writing_files=False, max_ctr_complexity=1, **own)


def encoded(model):
    columns = (OneHotEncoder(handle_unknown="ignore"), ["level", "kind"])
    numbers = make_pipeline(SimpleImputer(), StandardScaler())
    return make_pipeline(make_column_transformer(columns, remainder=numbers), model)


def scaled(model):
    return TransformedTargetRegressor(model, transformer=StandardScaler())


FOREST = {"n_estimators": 8, "min_samples_leaf": 4, "random_state": 0}
HIST = {"max_iter": 20, "max_leaf_nodes": 8, "learning_rate": 0.25}
TEXT, VECTORS = {"cat_features": ("level", "kind")}, {"multi_strategy": "multi_output_tree"}
# name: how to make it, the task, and the view of the table
KINDS = {
    "forest": (lambda: sk.RandomForestRegressor(**FOREST), "values", "numbers"),
    "forest counts": (
        lambda: sk.ExtraTreesRegressor(criterion="poisson", **FOREST),
        "counts",
        "complete",
    ),
    "forest classes": (lambda: sk.RandomForestClassifier(**FOREST), "classes", "array"),
    "tree": (lambda: DecisionTreeRegressor(min_samples_leaf=2, random_state=0), "values", "array"),
    "tree labels": (lambda: DecisionTreeClassifier(random_state=0), "labels", "numbers"),
    "xgb": (lambda: xgb("Regressor"), "values", "frame"),
    "xgb counts": (lambda: xgb("Regressor", objective="reg:gamma"), "counts", "array"),
    "xgb vectors": (lambda: xgb("Regressor", n_estimators=40, **VECTORS), "values", "numbers"),
    "xgb labels": (lambda: xgb("Classifier"), "labels", "frame"),
    "xgb vector labels": (lambda: xgb("Classifier", **VECTORS), "labels", "array"),
    "cat": (
        lambda: cat("Regressor", loss_function="MultiRMSE", one_hot_max_size=9, **TEXT),
        "values",
        "text",
    ),
    "cat labels": (lambda: cat("Classifier", loss_function="MultiLogloss"), "labels", "array"),
    "each lgb": (lambda: MultiOutputRegressor(lgb("Regressor")), "values", "frame"),
    "each quantile": (
        lambda: MultiOutputRegressor(lgb("Regressor", objective="quantile", alpha=0.5)),
        "values",
        "array",
    ),
    "each cat": (lambda: MultiOutputClassifier(cat("Classifier", **TEXT)), "classes", "text"),
    "each forest": (
        lambda: MultiOutputClassifier(sk.RandomForestClassifier(**FOREST)),
        "classes",
        "numbers",
    ),
    "each histogram": (
        lambda: MultiOutputClassifier(sk.HistGradientBoostingClassifier(**HIST)),
        "classes",
        "frame",
    ),
    "each pipeline": (
        lambda: MultiOutputRegressor(encoded(sk.RandomForestRegressor(**FOREST))),
        "values",
        "text",
    ),
    "each selecting": (
        lambda: MultiOutputRegressor(
            make_pipeline(SelectKBest(f_regression, k=4), lgb("Regressor"))
        ),
        "values",
        "complete",
    ),
    "each scaled": (lambda: MultiOutputRegressor(scaled(xgb("Regressor"))), "values", "array"),
    "scaled forest": (lambda: scaled(sk.ExtraTreesRegressor(**FOREST)), "values", "complete"),
    "rest lgb": (lambda: encoded(OneVsRestClassifier(lgb("Classifier"))), "three", "text"),
    "rest forest": (
        lambda: OneVsRestClassifier(sk.RandomForestClassifier(**FOREST)),
        "three",
        "array",
    ),
    "rest two": (lambda: OneVsRestClassifier(xgb("Classifier")), "two", "frame"),
    "rest labels": (
        lambda: OneVsRestClassifier(sk.GradientBoostingClassifier(n_estimators=25)),
        "labels",
        "complete",
    ),
}
WITHOUT_HEADER = ("each selecting", "each scaled", "scaled forest")


def rows_for(kind, n_rows=600, seed=0):
    _, task, view = KINDS[kind]
    X, signal = table(n_rows, seed)
    return VIEWS[view](X), targets(signals(X, signal, seed), task)


@cache
def fitted(kind):
    return KINDS[kind][0]().fit(*rows_for(kind))


def answers(model, X):
    """For each output, the library's values or probabilities, shaped (rows, columns)."""
    if not hasattr(model, "predict_proba"):
        return [column[:, None] for column in np.asarray(model.predict(X), float).T]
    if isinstance(found := model.predict_proba(X), list):
        return found
    if np.ndim(model.predict(X[:2])) == 1:
        return [found]
    return [np.column_stack([1 - column, column]) for column in found.T]


def errors(model, X, y):
    """The root mean squared error of each output, as a share of a constant's."""
    columns = np.reshape(y, (len(y), -1)).T
    if hasattr(model, "predict_proba"):
        truths = [pd.get_dummies(column).to_numpy(float) for column in columns]
    else:
        truths = [column[:, None] for column in columns]
    pairs = zip(answers(model, X), truths, strict=True)
    return np.sqrt(
        [np.square(said - true).mean() / true.var(axis=0).mean() for said, true in pairs]
    )
