"""The large models of the study. The validation rows choose the trees' size, and end boosting."""

from importlib import import_module
from types import ModuleType
from typing import Any, NamedTuple

import numpy as np
from sklearn import ensemble
from sklearn.metrics import log_loss, mean_squared_error

from boostprune.scoring.ranking import DEPTH
from boostprune.study.shrink.task import Task, query_sizes

RATE, PATIENCE, FOREST_TREES = 0.1, 20, 100
MOST_TREES = 50_000  # the limit of `shrink`; boosting stops long before it
SETTINGS = {
    "lightgbm": ("num_leaves", (7, 31, 127)),
    "xgboost": ("max_depth", (3, 6, 9)),
    "catboost": ("depth", (4, 6, 8)),
    "histogram": ("max_leaf_nodes", (7, 31, 127)),
    "forest": ("min_samples_leaf", (1, 5, 25)),
}


class Trial(NamedTuple):
    """A fitted model, and its loss on the validation rows."""

    model: Any
    loss: float


def train_original(kind: str, task: Task, seed: int) -> tuple[Any, str]:
    """Return the best of a library's three models, and the setting that it has."""
    name, values = SETTINGS[kind]
    train = {"lightgbm": _lightgbm, "xgboost": _xgboost, "catboost": _catboost}.get(kind, _sklearn)
    trials = {value: train(kind, task, {name: value, "random_state": seed}) for value in values}
    best = min(trials, key=lambda value: trials[value].loss)
    return trials[best].model, f"{name}={best}"


def library(name: str) -> ModuleType:
    """Import an optional package, or say how to get it."""
    try:
        return import_module(name)
    except ImportError as error:
        raise ValueError(f"The shrinking study needs {name}: pip install {name}") from error


def lightgbm_settings(task: Task) -> dict[str, Any]:
    """Return what the original and its retrained rivals share."""
    settings = {"objective": task.objective, "n_jobs": 1, "verbose": -1}
    # Without a penalty, boosting on separable classes diverges. XGBoost has this one by default.
    settings["reg_lambda"] = 1.0
    # Otherwise LightGBM times two ways to add up, and so differs between runs.
    settings |= {"deterministic": True, "force_col_wise": True}
    if task.monotone.any():
        settings["monotone_constraints"] = task.monotone.tolist()
    return settings


def _estimator(task: Task) -> str:
    kinds = {"binary": "Classifier", "multiclass": "Classifier", "lambdarank": "Ranker"}
    return kinds.get(task.objective, "Regressor")


def _boosting(task: Task) -> dict[str, Any]:
    return {"n_estimators": MOST_TREES // task.n_groups, "learning_rate": RATE}


def _lightgbm(kind: str, task: Task, settings: dict[str, Any]) -> Trial:
    lightgbm, (training, validation, _) = library(kind), task.parts(kind)
    more: dict[str, Any] = {}
    if "offset" in training:
        more = {"init_score": training["offset"], "eval_init_score": [validation["offset"]]}
    if "groups" in training:
        more = {"group": query_sizes(training), "eval_group": [query_sizes(validation)]}
        more["eval_at"] = [DEPTH]
    model = getattr(lightgbm, f"LGBM{_estimator(task)}")(
        **settings | _boosting(task) | lightgbm_settings(task)
    )
    stop = lightgbm.early_stopping(PATIENCE, verbose=False)
    more |= {"eval_X": validation["X"], "eval_y": validation["y"]}
    model.fit(training["X"], training["y"], callbacks=[stop], **more)
    (score,) = model.best_score_["valid_0"].values()
    return Trial(model, -score if "groups" in training else score)


def _xgboost(kind: str, task: Task, settings: dict[str, Any]) -> Trial:
    estimator = getattr(library(kind), f"XGB{_estimator(task)}")
    model = estimator(n_jobs=1, enable_categorical=True, **settings | _boosting(task))
    return _stopped(model.set_params(early_stopping_rounds=PATIENCE), kind, task)


def _catboost(kind: str, task: Task, settings: dict[str, Any]) -> Trial:
    estimator = getattr(library(kind), f"CatBoost{_estimator(task)}")
    model = estimator(thread_count=1, allow_writing_files=False, **settings | _boosting(task))
    return _stopped(model.set_params(early_stopping_rounds=PATIENCE), kind, task)


def _stopped(model: Any, kind: str, task: Task) -> Trial:
    training, validation, _ = task.parts(kind)
    watched = [(validation["X"], validation["y"])]
    model.fit(training["X"], training["y"], eval_set=watched, verbose=False)
    return _scored(model, kind, task)


def _sklearn(kind: str, task: Task, settings: dict[str, Any]) -> Trial:
    if kind == "forest":
        share = 1 / 3 if task.objective == "regression" else "sqrt"  # Breiman's defaults
        forest = getattr(ensemble, f"RandomForest{_estimator(task)}")
        model = forest(FOREST_TREES, max_features=share, **settings)
    else:
        stopping = {"early_stopping": True, "n_iter_no_change": PATIENCE}  # on a share of its own
        boosting = getattr(ensemble, f"HistGradientBoosting{_estimator(task)}")
        model = boosting(max_iter=MOST_TREES // task.n_groups, **stopping | settings)
    return _scored(model.fit(task.training["X"], task.training["y"]), kind, task)


def _scored(model: Any, kind: str, task: Task) -> Trial:
    X, y = task.as_input(kind, task.validation["X"]), task.validation["y"]
    if task.objective == "regression":
        return Trial(model, mean_squared_error(y, model.predict(X)))
    probabilities = model.predict_proba(X)
    truth = np.eye(probabilities.shape[1])[y]
    loss = mean_squared_error if kind == "forest" else log_loss  # what each is trained to lower
    return Trial(model, loss(truth, probabilities))
