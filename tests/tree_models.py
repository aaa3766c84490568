"""Every kind of model that `shrink` takes, on one awkward table."""

from functools import cache

import numpy as np
import pandas as pd
import pytest
from sklearn import ensemble as sk
from sklearn import tree


def table(n_rows=600, seed=0):
    rng = np.random.default_rng(seed)
    X = pd.DataFrame({"a": rng.normal(size=n_rows), "b": rng.integers(-2, 3, n_rows) * 1.0})
    X["level"] = pd.Categorical(rng.choice(list("zyxwvu"), n_rows), list("zyxwvu"))
    X["gaps"] = np.where(rng.random(n_rows) < 0.2, np.nan, rng.random(n_rows))
    X["kind"] = pd.Categorical(rng.choice(["p", "q"], n_rows))
    signal = (
        X["a"] * (X["b"] == 0) + X["a"] + 1.5 * X["level"].isin(["x", "u"]) + X["gaps"].fillna(2)
    )
    return X, (signal + (X["kind"] == "p") + rng.normal(0, 0.3, n_rows)).to_numpy()


def targets(signal, task):
    if task in ("two", "three"):
        return np.digitize(signal, [1.8] if task == "two" else [1.0, 2.5])
    return np.exp(signal / 3) if task == "positive" else 100 + 10 * signal


def numbers(X):
    return X.apply(lambda column: column.cat.codes * 1.0 if column.dtype == "category" else column)


VIEWS = {
    "frame": lambda X: X,
    "numbers": numbers,
    "array": lambda X: numbers(X).to_numpy(),
    "complete": lambda X: numbers(X).fillna(2),
    "text": lambda X: X.astype({"level": object, "kind": object}),
}


def lgb(kind, stop=False, **settings):
    def fit(X, y):
        lightgbm = pytest.importorskip("lightgbm")
        own = {"verbose": -1, "n_jobs": 1, "min_data_per_group": 5, "num_leaves": 8} | settings
        if kind == "Booster":
            return lightgbm.train(own, lightgbm.Dataset(X, y), 30)
        model = getattr(lightgbm, kind)(n_estimators=30, **own)
        if not stop:
            return model.fit(X, y)
        stopping = lightgbm.early_stopping(3, verbose=False)
        return model.fit(X[:400], y[:400], eval_set=[(X[400:], y[400:])], callbacks=[stopping])

    return fit


def xgb(kind, **settings):
    def fit(X, y):
        xgboost = pytest.importorskip("xgboost")
        own = {"max_depth": 3, "n_jobs": 1} | settings
        if kind == "Booster":
            return xgboost.train(own, xgboost.DMatrix(X, y, enable_categorical=True), 30)
        model = getattr(xgboost, kind)(n_estimators=30, enable_categorical=True, **own)
        return model.fit(X[:500], y[:500], eval_set=[(X[500:], y[500:])], verbose=False)

    return fit


def cat(kind, **settings):
    def fit(X, y):
        catboost = pytest.importorskip("catboost")
        own = {"iterations": 30, "depth": 3, "verbose": 0, "allow_writing_files": False}
        own |= {"learning_rate": 0.3, "thread_count": 1} | settings
        nominal = [name for name in getattr(X, "columns", ()) if X[name].dtype == object]
        return getattr(catboost, kind)(**own).fit(X, y, cat_features=nominal)

    return fit


def skl(kind, **settings):
    module = tree if hasattr(tree, kind) else sk
    return lambda X, y: getattr(module, kind)(random_state=0, **settings).fit(X, y)


HIST = {"max_iter": 30, "max_leaf_nodes": 8}
FOREST = {"n_estimators": 10, "min_samples_leaf": 5}
ALL = {"max_features": None, "min_samples_leaf": 3}
RANDOM = {"boosting_type": "rf", "subsample": 0.7, "subsample_freq": 1}
# name: how to fit, the task, the view of the table, and any labels in place of 0, 1, ...
KINDS = {
    "lgb": (lgb("LGBMRegressor"), "value", "frame"),
    "lgb two": (lgb("LGBMClassifier", sigmoid=0.7), "two", "frame", ["no", "yes"]),
    "lgb three, stopped": (
        lgb("LGBMClassifier", True, learning_rate=0.4),
        "three",
        "frame",
        [5, 7, 9],
    ),
    "lgb ova": (lgb("Booster", objective="multiclassova", num_class=3), "three", "array"),
    "lgb dart": (lgb("Booster", objective="binary", boosting="dart"), "two", "frame"),
    "lgb forest": (lgb("LGBMClassifier", **RANDOM), "three", "frame"),
    "lgb zeros": (lgb("LGBMRegressor", zero_as_missing=True), "value", "array"),
    "lgb tweedie": (lgb("Booster", objective="tweedie"), "positive", "complete"),
    "lgb quantile": (lgb("LGBMRegressor", objective="quantile", alpha=0.8), "value", "numbers"),
    "xgb, stopped": (
        xgb("XGBRegressor", early_stopping_rounds=2, learning_rate=0.7),
        "value",
        "frame",
    ),
    "xgb two": (xgb("XGBClassifier"), "two", "frame"),
    "xgb three": (xgb("Booster", objective="multi:softmax", num_class=3), "three", "frame"),
    "xgb vectors": (xgb("XGBClassifier", multi_strategy="multi_output_tree"), "three", "numbers"),
    "xgb dart": (xgb("XGBClassifier", booster="dart", rate_drop=0.2), "two", "array"),
    "xgb forest": (xgb("XGBRFClassifier"), "three", "numbers"),
    "xgb zeros": (xgb("XGBRegressor", missing=0.0), "value", "complete"),
    "xgb poisson": (xgb("Booster", objective="count:poisson"), "positive", "array"),
    "xgb exact": (xgb("Booster", tree_method="exact", gamma=300), "value", "array"),
    "cat": (cat("CatBoostRegressor", nan_mode="Max"), "value", "array"),
    "cat tables": (cat("CatBoostClassifier", max_ctr_complexity=3), "two", "text", ["no", "yes"]),
    "cat three": (
        cat("CatBoostClassifier", class_names=["c", "a", "b"]),
        "three",
        "text",
        [*"abc"],
    ),
    "cat depthwise": (cat("CatBoostClassifier", grow_policy="Depthwise"), "three", "text"),
    "cat poisson": (cat("CatBoostRegressor", loss_function="Poisson"), "positive", "numbers"),
    "boosting": (skl("GradientBoostingRegressor", n_estimators=30), "value", "complete"),
    "boosting two": (
        skl("GradientBoostingClassifier", n_estimators=30, loss="exponential"),
        "two",
        "complete",
    ),
    "boosting three": (
        skl("GradientBoostingClassifier", n_iter_no_change=2, learning_rate=0.3),
        "three",
        "complete",
        [*"abc"],
    ),
    "histogram": (skl("HistGradientBoostingRegressor", loss="gamma", **HIST), "positive", "frame"),
    "histogram two": (skl("HistGradientBoostingClassifier", **HIST), "two", "frame", [-1, 1]),
    "histogram three": (
        skl("HistGradientBoostingClassifier", early_stopping=True, **HIST),
        "three",
        "array",
    ),
    "forest": (skl("RandomForestRegressor", oob_score=False, **FOREST), "value", "numbers"),
    "forest two": (skl("RandomForestClassifier", **FOREST), "two", "numbers", ["no", "yes"]),
    "extra three": (skl("ExtraTreesClassifier", **FOREST), "three", "array"),
    "tree": (skl("DecisionTreeRegressor"), "value", "numbers"),
    "extra tree": (skl("ExtraTreeClassifier", **ALL), "three", "array", [*"abc"]),
}
if "categorical_features" in sk.RandomForestRegressor().get_params():
    nominal = {"categorical_features": "from_dtype", **FOREST}
    KINDS["forest levels"] = skl("RandomForestRegressor", **nominal), "value", "frame"


def rows_for(kind, n_rows=600, seed=0):
    _, task, view, *labels = KINDS[kind]
    X, signal = table(n_rows, seed)
    y = targets(signal, task)
    return VIEWS[view](X), np.array(labels[0])[y] if labels else y


@cache
def fitted(kind):
    return KINDS[kind][0](*rows_for(kind))
