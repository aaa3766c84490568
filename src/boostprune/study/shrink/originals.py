"""The large models of the study. The validation rows choose the trees' size, and end boosting."""

from importlib import import_module
from types import ModuleType
from typing import Any, NamedTuple

import numpy as np
from sklearn import ensemble
from sklearn.metrics import log_loss, mean_squared_error

from boostprune.scoring.ranking import DEPTH
from boostprune.study.shrink.partition import Partition, query_sizes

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


def train_original(kind: str, partition: Partition, seed: int) -> tuple[Any, str]:
    """Return the best of a library's three models, and the setting that it has."""
    name, values = SETTINGS[kind]
    train = {"lightgbm": _lightgbm, "xgboost": _xgboost, "catboost": _catboost}.get(kind, _sklearn)
    trials = {
        value: train(kind, partition, {name: value, "random_state": seed}) for value in values
    }
    best = min(trials, key=lambda value: trials[value].loss)
    return trials[best].model, f"{name}={best}"


def library(name: str) -> ModuleType:
    """Import an optional package, or say how to get it."""
    try:
        return import_module(name)
    except ImportError as error:
        raise ValueError(f"The shrinking study needs {name}: pip install {name}") from error


def lightgbm_settings(partition: Partition) -> dict[str, Any]:
    """Return what the original and its retrained rivals share."""
    settings = {"objective": partition.objective, "n_jobs": 1, "verbose": -1}
    # Without a penalty, boosting on separable classes diverges. XGBoost has this one by default.
    settings["reg_lambda"] = 1.0
    # Otherwise LightGBM times two ways to add up, and so differs between runs.
    settings |= {"deterministic": True, "force_col_wise": True}
    if partition.monotone.any():
        settings["monotone_constraints"] = partition.monotone.tolist()
    return settings


def _estimator(partition: Partition) -> str:
    kinds = {"binary": "Classifier", "multiclass": "Classifier", "lambdarank": "Ranker"}
    return kinds.get(partition.objective, "Regressor")


def _boosting(partition: Partition) -> dict[str, Any]:
    return {"n_estimators": MOST_TREES // partition.n_groups, "learning_rate": RATE}


def _lightgbm(kind: str, partition: Partition, settings: dict[str, Any]) -> Trial:
    lightgbm, (training, validation, _) = library(kind), partition.parts(kind)
    more: dict[str, Any] = {}
    if "offset" in training:
        more = {"init_score": training["offset"], "eval_init_score": [validation["offset"]]}
    if "groups" in training:
        more = {"group": query_sizes(training), "eval_group": [query_sizes(validation)]}
        more["eval_at"] = [DEPTH]
    model = getattr(lightgbm, f"LGBM{_estimator(partition)}")(
        **settings | _boosting(partition) | lightgbm_settings(partition)
    )
    stop = lightgbm.early_stopping(PATIENCE, verbose=False)
    more |= {"eval_X": validation["X"], "eval_y": validation["y"]}
    model.fit(training["X"], training["y"], callbacks=[stop], **more)
    (score,) = model.best_score_["valid_0"].values()
    return Trial(model, -score if "groups" in training else score)


def _xgboost(kind: str, partition: Partition, settings: dict[str, Any]) -> Trial:
    estimator = getattr(library(kind), f"XGB{_estimator(partition)}")
    model = estimator(n_jobs=1, enable_categorical=True, **settings | _boosting(partition))
    return _stopped(model.set_params(early_stopping_rounds=PATIENCE), kind, partition)


def _catboost(kind: str, partition: Partition, settings: dict[str, Any]) -> Trial:
    estimator = getattr(library(kind), f"CatBoost{_estimator(partition)}")
    model = estimator(thread_count=1, allow_writing_files=False, **settings | _boosting(partition))
    return _stopped(model.set_params(early_stopping_rounds=PATIENCE), kind, partition)


def _stopped(model: Any, kind: str, partition: Partition) -> Trial:
    training, validation, _ = partition.parts(kind)
    watched = [(validation["X"], validation["y"])]
    model.fit(training["X"], training["y"], eval_set=watched, verbose=False)
    return _scored(model, kind, partition)


def _sklearn(kind: str, partition: Partition, settings: dict[str, Any]) -> Trial:
    if kind == "forest":
        share = 1 / 3 if partition.objective == "regression" else "sqrt"  # Breiman's defaults
        forest = getattr(ensemble, f"RandomForest{_estimator(partition)}")
        model = forest(FOREST_TREES, max_features=share, **settings)
    else:
        stopping = {"early_stopping": True, "n_iter_no_change": PATIENCE}  # on a share of its own
        boosting = getattr(ensemble, f"HistGradientBoosting{_estimator(partition)}")
        model = boosting(max_iter=MOST_TREES // partition.n_groups, **stopping | settings)
    return _scored(model.fit(partition.training["X"], partition.training["y"]), kind, partition)


def _scored(model: Any, kind: str, partition: Partition) -> Trial:
    X, y = partition.as_input(kind, partition.validation["X"]), partition.validation["y"]
    if partition.objective == "regression":
        return Trial(model, mean_squared_error(y, model.predict(X)))
    probabilities = model.predict_proba(X)
    truth = np.eye(probabilities.shape[1])[y]
    loss = mean_squared_error if kind == "forest" else log_loss  # what each is trained to lower
    return Trial(model, loss(truth, probabilities))
