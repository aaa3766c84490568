"""The large models of the study. Boosting stops early on the validation rows."""

from typing import Any

import numpy as np
import pandas as pd
from sklearn import ensemble

RATE, MOST_ROUNDS, PATIENCE, FOREST_TREES = 0.1, 300, 20, 100
Rows = tuple[Any, np.ndarray]


def as_input(kind: str, X: np.ndarray, n_categories: np.ndarray) -> Any:
    """LightGBM and XGBoost get categorical columns as such. Others read their codes as numbers."""
    if kind not in ("lightgbm", "xgboost") or not n_categories.any():
        return X
    table = pd.DataFrame(X).add_prefix("x")
    for place in np.flatnonzero(n_categories):
        codes = np.nan_to_num(X[:, place], nan=-1).astype(int)
        table.isetitem(place, pd.Categorical.from_codes(codes, range(n_categories[place])))
    return table


def train_original(kind: str, training: Rows, validation: Rows, seed: int) -> Any:
    """Fit with the library's defaults, but for the rate, the rounds and one thread."""
    task = "Regressor" if training[1].dtype.kind == "f" else "Classifier"
    if kind == "forest":
        share = 1 / 3 if task == "Regressor" else "sqrt"  # Breiman's defaults
        forest = getattr(ensemble, f"RandomForest{task}")
        return forest(FOREST_TREES, max_features=share, random_state=seed).fit(*training)
    if kind == "histogram":
        stopping = {"early_stopping": True, "n_iter_no_change": PATIENCE}  # on a share of its own
        boosting = getattr(ensemble, f"HistGradientBoosting{task}")
        return boosting(max_iter=MOST_ROUNDS, random_state=seed, **stopping).fit(*training)
    try:
        library = __import__(kind)
    except ImportError as error:
        raise ValueError(f"The model {kind!r} needs its package: pip install {kind}") from error
    common = {"n_estimators": MOST_ROUNDS, "learning_rate": RATE, "random_state": seed}
    if kind == "lightgbm":
        model = getattr(library, f"LGBM{task}")(n_jobs=1, verbose=-1, **common)
        stop = library.early_stopping(PATIENCE, verbose=False)
        return model.fit(*training, eval_set=[validation], callbacks=[stop])
    common["early_stopping_rounds"] = PATIENCE
    if kind == "xgboost":
        model = getattr(library, f"XGB{task}")(n_jobs=1, enable_categorical=True, **common)
    else:
        model = getattr(library, f"CatBoost{task}")(
            thread_count=1, allow_writing_files=False, **common
        )
    return model.fit(*training, eval_set=[validation], verbose=False)
