"""Train the same kind of model with each boosting library, and ask it for its answers."""

import numpy as np
import pytest
from scipy.special import expit
from sklearn import ensemble as sk

WITH_OFFSET = ["lightgbm", "xgboost", "catboost"]
LIBRARIES = [*WITH_OFFSET, "histogram"]
OBJECTIVES = {  # in the order of LIBRARIES
    "squared": ("regression", "reg:squarederror", "RMSE", "squared_error"),
    "quantile": ("quantile", "reg:quantileerror", "Quantile:alpha=0.9", "quantile"),
    "poisson": ("poisson", "count:poisson", "Poisson", "poisson"),
    "binary": ("binary", "binary:logistic", "Logloss", "log_loss"),
}


def train(library, task, X, y, weights=None, offset=None, signs=None, positive=1, **size):
    """A quantile is 0.9, and `positive` is the weight of the second class."""
    objective = OBJECTIVES[task][LIBRARIES.index(library)]
    rounds, depth = size.get("rounds", 80), size.get("depth", 4)
    kind = "Classifier" if task == "binary" else "Regressor"
    if library == "histogram":
        settings = {
            "loss": objective,
            "max_iter": rounds,
            "max_depth": depth,
            "monotonic_cst": signs,
        }
        settings |= {"class_weight": {0: 1, 1: positive}} if task == "binary" else {"quantile": 0.9}
        model = getattr(sk, f"HistGradientBoosting{kind}")(early_stopping=False, **settings)
        return model.fit(X, y, weights)
    module = pytest.importorskip(library)
    settings = {"n_estimators": rounds, "max_depth": depth, "learning_rate": 0.1}
    settings |= (
        {"monotone_constraints": tuple(signs) if library == "xgboost" else signs} if signs else {}
    )
    settings |= {"scale_pos_weight": positive} if positive != 1 else {}
    if library == "lightgbm":
        model = getattr(module, f"LGBM{kind}")(
            objective=objective, alpha=0.9, verbose=-1, n_jobs=1, **settings
        )
        return model.fit(X, y, sample_weight=weights, init_score=offset)
    if library == "xgboost":
        settings |= {"quantile_alpha": 0.9} if task == "quantile" else {}
        model = getattr(module, f"XGB{kind}")(
            objective=objective, enable_categorical=True, n_jobs=1, **settings
        )
        return model.fit(X, y, sample_weight=weights, base_margin=offset)
    settings |= {
        "verbose": 0,
        "thread_count": 1,
        "allow_writing_files": False,
        "learning_rate": 0.2,
    }
    categorical = [name for name in getattr(X, "columns", ()) if X[name].dtype == "category"]
    model = getattr(module, f"CatBoost{kind}")(loss_function=objective, **settings)
    return model.fit(X, y, categorical, sample_weight=weights, baseline=offset)


def answers(model, task, X, offset=None):
    """The library's own value or probability, under an offset as that library takes it."""
    library = type(model).__module__.partition(".")[0]
    if library == "xgboost":
        raw = model.predict(X, output_margin=True, base_margin=offset).astype(float)
    elif library == "sklearn":
        return model.predict_proba(X)[:, 1] if task == "binary" else model.predict(X)
    else:
        flag = (
            {"raw_score": True} if library == "lightgbm" else {"prediction_type": "RawFormulaVal"}
        )
        raw = model.predict(X, **flag) + (0 if offset is None else offset)
    return {"poisson": np.exp, "binary": expit}.get(task, np.asarray)(raw)
