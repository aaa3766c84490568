"""Draw whole jobs for `to_c` from a seed, and compare each compiled header with its model.

`python tests/header_cases.py 0 500` runs many of them, and lists the refusals and mismatches.
"""

import re
import sys
import tempfile
import warnings
from collections import Counter
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import scipy.sparse
from compiled import as_floats, exceeded_bounds, run_all
from sklearn import ensemble as sk
from sklearn import preprocessing as steps
from sklearn.compose import make_column_transformer
from sklearn.feature_selection import VarianceThreshold
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline

from boostprune import BoostedTrees, shrink, to_c
from boostprune.core.wrappers import unwrap

N_TRAINING, N_UNSEEN, MARKER = 700, 700, -999
NUMBERS = {
    "normal": lambda rng, n: rng.normal(size=n),
    "reading": lambda rng, n: rng.normal(20, 1, n).round(2),
    "tenths": lambda rng, n: rng.gamma(4, 1, n).round(1),
    "ticks": lambda rng, n: rng.integers(0, 60, n) * 0.1,
    "count": lambda rng, n: rng.poisson(1.2, n),
    "flag": lambda rng, n: rng.integers(0, 2, n),
    "year": lambda rng, n: rng.integers(1950, 2025, n),
    "price": lambda rng, n: rng.lognormal(8, 1.5, n).round(2),
    "tiny": lambda rng, n: rng.normal(0, 1e-4, n),
    "signed": lambda rng, n: rng.integers(-8, 9, n) / 4,
    "seconds": lambda rng, n: 1_700_000_000 + rng.integers(0, 3000, n),
}
# What makes each of those a whole number.
FACTORS = {"normal": 100, "reading": 100, "tenths": 10, "ticks": 10, "tiny": 1e6, "signed": 4}
# Seeds take these in turn. "floating" becomes floats or doubles.
HEADERS = [(t, goal) for t in ("floating", "int16", "int32") for goal in ("size", "speed")]
CATEGORIES = {
    "city": ["Oslo", "Lima", "Bern", "Köln", "Agra", "Doha"],
    "shop": [f"s{number}" for number in range(20)],
    "code": [3, 10, 40, 7],
    "size": ["S", "M", "L", "XL"],  # ordered
}
LIBRARIES = ["lightgbm", "xgboost", "catboost", "histogram", "boosting", "forest", "extra", "ours"]
CLASSES = ("two", "three", "many")
SCALERS = [steps.StandardScaler, steps.MinMaxScaler, steps.RobustScaler, steps.MaxAbsScaler]


class Case(NamedTuple):
    about: dict
    model: Any
    unseen: Any
    options: dict
    max_flash: int | None = None


def pick(rng, options, shares=None):
    return options[rng.choice(len(options), p=shares)]


def draw_table(rng, about):
    n_rows = N_TRAINING + N_UNSEEN
    X, signal = pd.DataFrame(index=range(n_rows)), rng.normal(0, 0.3, n_rows)
    for name in about["numbers"]:
        values = NUMBERS[name](rng, n_rows)
        if about["inputs"] != "floating":
            values = np.rint(values * FACTORS.get(name, 1)).astype(int)
            values = np.fmod(values, 10_000) if about["inputs"] == "int16" else values
        signal += np.sin(rng.uniform(1, 4) * (values - values.mean()) / values.std() + rng.random())
        is_kept = about["dtype"] == "mixed" or name == "seconds"
        X[name] = values if is_kept else values.astype(about["dtype"])
        if about["missing"] and rng.random() < 0.6:
            is_missing = rng.random(n_rows) < 0.1
            X[name] = X[name].mask(is_missing, MARKER if about["missing"] == "marker" else np.nan)
            signal += 1.5 * is_missing
    for name in about["categories"]:
        codes = rng.integers(len(CATEGORIES[name]), size=n_rows)
        column = np.array(CATEGORIES[name], object)[codes]
        signal += rng.normal(size=20)[codes]
        if about["blank"] and name != "code":
            is_missing = rng.random(n_rows) < 0.1
            blanks = {"nan": [np.nan], "none": [None], "both": [np.nan, None]}[about["blank"]]
            column[is_missing] = np.resize(np.array(blanks, object), is_missing.sum())
            signal -= 1.5 * is_missing
        if about["unknown"] and name != "code":
            column[N_TRAINING::17] = "new"
        X[name] = pd.Series(column, dtype=int if name == "code" else object)
    return X, signal


def draw_targets(signal, task, n_classes=None):
    if task == "many":
        return np.digitize(signal, np.quantile(signal, np.arange(1, n_classes) / n_classes))
    if task in ("two", "three"):
        return np.digitize(signal, np.quantile(signal, [0.55] if task == "two" else [0.3, 0.7]))
    return np.exp(signal / 3) if task == "positive" else 50 + 10 * signal


def draw_learner(about, nominal):
    library, task = about["library"], about["task"]
    kind, is_log = ("Classifier" if task in CLASSES else "Regressor"), task == "positive"
    if library == "lightgbm":
        import lightgbm

        own = {"objective": "poisson"} if is_log else {}
        own |= {"num_leaves": 12, "min_data_per_group": 5, "verbose": -1, "n_jobs": 1}
        return getattr(lightgbm, f"LGBM{kind}")(n_estimators=20, **own)
    if library == "xgboost":
        import xgboost

        own = {"objective": "count:poisson"} if is_log else {}
        own |= {"missing": MARKER} if about["missing"] == "marker" and not about["steps"] else {}
        own |= {"max_depth": 4, "n_jobs": 1, "enable_categorical": True}
        return getattr(xgboost, f"XGB{kind}")(n_estimators=20, **own)
    if library == "catboost":
        import catboost

        own = {"loss_function": "Poisson"} if is_log else {}
        own |= {"depth": 4, "learning_rate": 0.2, "max_ctr_complexity": 1, "thread_count": 1}
        own |= {"verbose": 0, "allow_writing_files": False, "cat_features": nominal or None}
        return getattr(catboost, f"CatBoost{kind}")(iterations=20, **own)
    if library == "histogram":
        own = {"loss": "poisson"} if is_log else {}
        return getattr(sk, f"HistGradientBoosting{kind}")(max_iter=20, max_leaf_nodes=12, **own)
    if library == "ours":
        return BoostedTrees(7, random_state=0)
    name = {"boosting": "GradientBoosting", "forest": "RandomForest", "extra": "ExtraTrees"}[
        library
    ]
    own = {"n_estimators": 20} if library == "boosting" else {"n_estimators": 6, "max_depth": 8}
    if task == "many":  # grown in full, so that votes are often tied
        own = {"n_estimators": about["trees"]}
    return getattr(sk, name + kind)(random_state=0, **own)


def draw_steps(rng, about):
    numeric, nominal = [], []
    if about["missing"] == "marker" or (about["missing"] and about["imputes"]):
        replaced = MARKER if about["missing"] == "marker" else np.nan
        strategy = pick(rng, ["mean", "median", "most_frequent", "constant"])
        flags = bool(rng.random() < 0.3)
        numeric.append(
            SimpleImputer(missing_values=replaced, strategy=strategy, add_indicator=flags)
        )
    numeric += [pick(rng, SCALERS)() for _ in range(pick(rng, [0, 1, 2], [0.3, 0.65, 0.05]))]
    if about["blank"] == "nan" and rng.random() < 0.5:
        nominal.append(SimpleImputer(strategy=pick(rng, ["most_frequent", "constant"])))
    unknown = {"handle_unknown": "use_encoded_value", "unknown_value": -1}
    encoders = [
        steps.OneHotEncoder(handle_unknown="ignore"),
        steps.OneHotEncoder(handle_unknown="infrequent_if_exist", max_categories=5, drop="first"),
        steps.OrdinalEncoder(**unknown, encoded_missing_value=-2 if about["imputes"] else np.nan),
        steps.TargetEncoder(),
    ]
    has_one_target = about.get("outputs", 1) == 1  # as a TargetEncoder needs
    nominal.append(
        pick(rng, encoders, [0.45, 0.1, *((0.3, 0.15) if has_one_target else (0.45, 0))])
    )
    about["steps"] = [type(step).__name__ for step in numeric + nominal]
    # An encoder wants the categories of one column to be of one type, and an imputer all columns'.
    parts = [(make_pipeline(*nominal), [name]) for name in about["categories"]]
    parts.append((make_pipeline(*numeric) if numeric else "passthrough", about["numbers"]))
    columns = make_column_transformer(*parts, sparse_threshold=float(about["sparse"]))
    return [columns, *[VarianceThreshold(1e-12)] * int(rng.random() < 0.15)]


def draw_full_forest(seed):
    """Half of the forests have many classes, and a budget that they meet already."""
    rng = np.random.default_rng([seed, 1])
    sizes = {"classes": int(rng.integers(3, 9)), "trees": int(rng.integers(1, 8))}
    return sizes | {"task": "many", "shrunk": "fits"} if rng.random() < 0.5 else {}


def draw(seed, header=None, vary=None):
    """A fitted model, rows that it has not seen, and the options of `to_c`.

    `vary` may put another learner and other labels in place of the drawn ones.
    """
    rng = np.random.default_rng(seed)
    inputs, goal = header or HEADERS[seed % len(HEADERS)]
    library = pick(rng, LIBRARIES, [0.2, 0.25, 0.14, 0.17, 0.07, 0.08, 0.04, 0.05])
    has_steps = bool(rng.random() < 0.55)
    reads_categories = has_steps or library not in ("boosting", "forest", "extra")
    shares = np.array([0.25 if name == "seconds" else 1 for name in NUMBERS])
    numbers = rng.choice(list(NUMBERS), rng.integers(2, 6), False, shares / shares.sum()).tolist()
    about = {
        "inputs": inputs,
        "library": library,
        "task": pick(rng, ["two", "three", "value", "positive"][: 2 if library == "ours" else 4]),
        "numbers": numbers,
        "categories": rng.choice(
            list(CATEGORIES), rng.integers(3) * reads_categories, False
        ).tolist(),
        "dtype": pick(rng, ["float64", "float32", "mixed"], [0.45, 0.25, 0.3]),
        "missing": pick(rng, [None, "nan", "marker"], [0.4, 0.45, 0.15]),
        "blank": pick(rng, [None, "nan", "none", "both"], [0.4, 0.3, 0.2, 0.1]),
        "unknown": bool(rng.random() < 0.5) and (has_steps or library != "xgboost"),
        "steps": has_steps,
        "imputes": library == "boosting" or bool(rng.random() < 0.5),
        "sparse": library not in ("histogram", "ours") and bool(rng.random() < 0.5),
        "shrunk": pick(rng, [None, "leaves", "flash"], [0.7, 0.15, 0.15]),
    }
    if library in ("forest", "extra") and not vary:
        about |= draw_full_forest(seed)
    if library in ("boosting", "forest", "extra") and about["sparse"]:
        about["imputes"] = True  # they take no NaN in sparse rows
    if about["imputes"] and library in ("boosting", "forest", "extra") and not has_steps:
        about["missing"] = None
    X, signal = draw_table(rng, about)
    y = draw_targets(signal, about["task"], about.get("classes"))[:N_TRAINING]
    nominal = about["categories"]
    model = draw_learner(about, [] if has_steps else nominal)
    if vary:
        model, y = vary(rng, about, model, X[:N_TRAINING], signal[:N_TRAINING])
    if has_steps:
        model = make_pipeline(*draw_steps(rng, about), model)
    else:
        X = as_the_library_takes(rng, X, about)
    training, unseen = X[:N_TRAINING], X[N_TRAINING:]
    model.fit(training, y)
    is_double = rng.random() < (0.5 if "seconds" in numbers else 0.15)
    if inputs == "floating":
        inputs = "double" if is_double else "float"
    options, max_flash = {"inputs": inputs, "optimize": goal}, None
    if about["shrunk"]:
        max_flash = (2500 if goal == "size" else 4000) if about["shrunk"] == "flash" else None
        most_leaves = 100_000 if about["shrunk"] == "fits" else 80
        size = {"max_flash": max_flash} if max_flash else {"max_leaves": most_leaves}
        form = "free" if library == "ours" else "same"
        model = shrink(
            model, training, y, **size, header=options, form=form, n_jobs=1, random_state=0
        )
    # As docs/c.md says, these record too little.
    needs_rows = not has_steps and (
        (library == "catboost" and nominal)
        or (library == "xgboost" and (scipy.sparse.issparse(X) or "city" in nominal))
    )
    about["X"] = bool(needs_rows or rng.random() < 0.3)
    return Case(
        about | options,
        model,
        unseen,
        options | {"X": training} if about["X"] else options,
        max_flash,
    )


def as_the_library_takes(rng, X, about):
    if not about["categories"]:
        if about["sparse"]:
            return scipy.sparse.csr_matrix(X.to_numpy())
        return X.to_numpy() if rng.random() < 0.5 else X
    for name in about["categories"]:
        if about["library"] == "catboost":
            X[name] = X[name] if name == "code" else X[name].fillna("nan")
        else:
            known = CATEGORIES[name] if name == "size" else sorted(CATEGORIES[name])
            X[name] = pd.Categorical(X[name].where(X[name].isin(known)), known, name == "size")
    return X


def outcome(seed, folder, header=None, vary=None, compare=None):
    """Return "same", or else what happened, with the case's description."""
    try:
        case = draw(seed, header, vary)
    except ValueError as error:
        if "too few digits" not in str(error):
            raise
        return f"refused: {error}", {}
    try:
        header = to_c(case.model, **case.options)
    except ValueError as error:
        return f"refused: {error}", case.about
    return (compare or mismatch)(case, header, folder) or "same", case.about


def mismatch(case, header, folder):
    is_classifier = case.about["task"] in CLASSES
    expected = (case.model.predict_proba if is_classifier else case.model.predict)(case.unseen)
    found = run_all(header, as_floats(header, case.unseen), folder)
    expected = np.reshape(expected, (len(found.raw), -1))
    stated = re.search(r"moves a sum by at most (\S+)\.", header)
    moved = float(stated[1]) if stated else 0.0
    if stated and case.about["shrunk"] and not isinstance(unwrap(case.model).core, BoostedTrees):
        return "MISMATCH: the header rounds a model that was shrunk for it"
    scale = 1 if is_classifier else np.abs(expected).max()
    allowed = 1e-5 * scale + moved * (scale if "_decay" in header else 1)
    is_same = np.abs(found.predicted - expected[:, -found.raw.shape[1] :]) <= allowed
    if count := (~is_same).any(axis=1).sum():
        return f"MISMATCH: {count} rows"
    if is_classifier:  # only the stated rounding can excuse another class
        lead = np.diff(np.sort(expected))[:, -1]
        is_other = found.classes != np.ravel(case.model.predict(case.unseen))
        if count := (is_other & (lead >= 2 * moved)).sum():
            return f"MISMATCH: {count} classes"
    return oversized(case, header, folder)


def oversized(case, header, folder):
    if failed := exceeded_bounds(header, folder):
        return f"MISMATCH: {failed}"
    if case.max_flash and int(re.search(r"Flash: at most (\d+)", header)[1]) > case.max_flash:
        return "MISMATCH: over the budget"
    return None


def count_outcomes(outcome_of):
    """Run the seeds that the command line names."""
    warnings.simplefilter("ignore")
    counts = Counter()
    with tempfile.TemporaryDirectory() as folder:
        for seed in range(*map(int, sys.argv[1:])):
            what, about = outcome_of(seed, Path(folder))
            counts[what.partition(":")[0]] += 1
            if what != "same":
                print(seed, what, about, flush=True)
    print(dict(counts))


if __name__ == "__main__":
    count_outcomes(outcome)
