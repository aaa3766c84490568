"""The structure of a model survives, and limits hold, on the native model that comes back."""

import itertools
import pickle

import numpy as np
import pandas as pd
import pytest
from libraries import LIBRARIES, WITH_OFFSET, answers, train
from scipy.special import expit
from sklearn import ensemble as sk
from sklearn import metrics
from tree_models import KINDS, fitted, rows_for

from boostprune import count_leaves, shrink
from boostprune.trees.formats.dispatch import open_model
from boostprune.trees.structure import path_columns

pytestmark = pytest.mark.filterwarnings("ignore")


def draw(n_rows, rng):
    """Two features that mostly rise and fall, with a wave that a constraint must flatten."""
    X = pd.DataFrame(rng.integers(12, size=(n_rows, 3)) * 1.0, columns=["up", "down", "free"])
    X["kind"] = pd.Categorical(rng.choice(list("abcd"), n_rows))
    signal = (
        X["up"] / 4 + np.sin(X["up"]) / 2 - X["down"] * (X["free"] > 5) / 5 + np.cos(X["down"]) / 3
    )
    return X, (signal + 0.7 * X["kind"].isin(["a", "c"]) - 1).to_numpy()


def assert_monotone(predict, like):
    """Ask the model at every combination of the cells between all of its thresholds."""
    values, kinds = np.arange(-0.75, 12, 0.5), like["kind"].unique()
    grid = pd.DataFrame(itertools.product(values, values, values, kinds), columns=like.columns)
    found = predict(grid.astype(like.dtypes)).reshape(len(values), len(values), -1)
    assert np.diff(found, axis=0).min() >= 0 >= np.diff(found, axis=1).max()
    assert np.ptp(found, axis=0).max() > 0


@pytest.mark.parametrize("seed", range(16))
def test_any_objective_is_kept_within_its_tolerance_and_its_constraints(seed):
    rng, library = np.random.default_rng(seed), LIBRARIES[seed % 4]
    task = ["squared", "quantile", "poisson", "binary"][seed // 4]
    X, raw = draw(36_000, rng)
    weights = rng.uniform(0.2, 2, len(X)) if rng.random() < 0.5 else np.ones(len(X))
    offset = rng.normal(0, 0.5, len(X)) if library in WITH_OFFSET and rng.random() < 0.5 else None
    # The libraries do not keep a quantile's leaves monotone.
    signs = [1, -1, 0, 0] if task != "quantile" and rng.random() < 0.75 else None
    positive = rng.choice([1, 10]) if task == "binary" else 1
    raw = raw + (0 if offset is None else offset) - 3 * (positive > 1)
    y = {"poisson": rng.poisson(np.exp(raw)), "binary": 1 * (rng.random(len(X)) < expit(raw))}.get(
        task, rng.normal(raw)
    )
    first, second, new = (
        {
            "X": X[part],
            "y": y[part],
            "sample_weight": weights[part],
            "offset": None if offset is None else offset[part],
        }
        for part in (slice(3000), slice(3000, 6000), slice(6000, None))
    )
    model = train(library, task, *first.values(), signs, int(positive))
    small = shrink(model, **first, validation=second, random_state=seed)
    weights = new["sample_weight"] * np.where(new["y"] == 1, positive, 1)
    loss = {
        "squared": metrics.mean_squared_error,
        "quantile": lambda *rows, **weighted: metrics.mean_pinball_loss(
            *rows, alpha=0.9, **weighted
        ),
        "poisson": metrics.mean_poisson_deviance,
        "binary": metrics.log_loss,
    }[task]
    before, after = (
        loss(new["y"], answers(m, task, new["X"], new["offset"]), sample_weight=weights)
        for m in (model, small)
    )
    assert after < 1.04 * before
    assert count_leaves(small) < count_leaves(model) or positive > 1
    if signs:
        assert_monotone(lambda grid: answers(small, task, grid), X)


@pytest.mark.parametrize("library", [*LIBRARIES, "forest", "forest of classes", "boosting"])
def test_monotone_can_be_asked_for(library):
    X, y = draw(3000, np.random.default_rng(0))
    if library in LIBRARIES:
        model = train(library, "squared", X, y)
    else:
        X["kind"] = X["kind"].cat.codes
        kinds = {"forest": sk.RandomForestRegressor, "boosting": sk.GradientBoostingRegressor}
        y = y if library in kinds else y > 0
        model = kinds.get(library, sk.RandomForestClassifier)(n_estimators=20, max_depth=5).fit(
            X, y
        )
    for budget in (80, 10**6):
        small, report = shrink(
            model, X, y, max_leaves=budget, monotone={"up": 1, 1: -1}, return_report=True
        )
        assert {"up": 1, "down": -1}.items() <= report.monotone.items()
        assert small.score(X, y) > 0.8
        is_classifier = library == "forest of classes"
        assert_monotone(
            lambda grid, m=small, c=is_classifier: (
                m.predict_proba(grid)[:, 1] if c else m.predict(grid)
            ),
            X,
        )
    if library in LIBRARIES:
        with pytest.raises(ValueError, match="as categories, which have no order"):
            shrink(model, X, y, max_leaves=80, monotone={"kind": 1})


def test_a_forests_own_constraints():
    X, y = draw(3000, np.random.default_rng(0))
    X["kind"] = X["kind"].cat.codes
    model = sk.RandomForestClassifier(20, monotonic_cst=[1, -1, 0, 0], random_state=0).fit(X, y > 0)
    for form in ("same", "free"):
        small = shrink(model, X, y > 0, max_leaves=150, form=form)
        assert_monotone(lambda grid, small=small: small.predict_proba(grid)[:, 1], X)


def test_a_saved_xgboost_model_keeps_the_constraints_that_its_file_forgot():
    xgboost, (X, y) = pytest.importorskip("xgboost"), draw(3000, np.random.default_rng(0))
    groups = [["up", "kind"], ["down", "free"], ["free", "kind"]]
    settings = {"monotone_constraints": (1, -1, 0, 0), "interaction_constraints": groups}
    model = xgboost.XGBRegressor(enable_categorical=True, **settings).fit(
        X, y + X["up"] * X["free"] / 50
    )
    loaded = xgboost.Booster(model_file=model.get_booster().save_raw())
    small, report = shrink(loaded, X, max_leaves=200, return_report=True)
    assert_monotone(small.inplace_predict, X)
    assert "monotone in up (+1), down (-1)" in str(report)
    for path in path_columns(open_model(small).tree_sum):
        assert any(set(X.columns[list(path)]) <= set(group) for group in groups)


@pytest.mark.parametrize("library", ["lightgbm", "xgboost", "histogram"])
def test_interaction_constraints_hold(library):
    X, y = draw(3000, np.random.default_rng(0))
    y = y + X["up"] * X["free"] / 20
    groups = [["up", "kind"], ["down", "free"]] if library == "xgboost" else [[0, 3], [1, 2]]
    name = "interaction_cst" if library == "histogram" else "interaction_constraints"
    model = train(library, "squared", X, y).set_params(**{name: groups}).fit(X, y)

    def interaction(model):  # of "up" and "free"
        corners = [
            model.predict(X.assign(up=up, free=free)) for up in (1.0, 9.0) for free in (1.0, 9.0)
        ]
        return np.abs(corners[0] - corners[1] - corners[2] + corners[3]).max()

    assert interaction(model) < 1e-4
    assert interaction(shrink(model, X, y, max_leaves=150)) < 1e-4


@pytest.mark.parametrize("library", LIBRARIES)
def test_stumps_stay_stumps_unless_more_is_allowed(library):
    X, y = draw(3000, np.random.default_rng(0))
    model = train(library, "squared", X, y, depth=1, rounds=300)
    assert open_model(shrink(model, X, y, max_leaves=60)).tree_sum.depth == 1
    deeper = shrink(model, X, y, max_leaves=60, max_depth=3)
    depth = open_model(deeper).tree_sum.depth
    assert 1 < depth <= 3
    assert getattr(deeper, "max_depth", depth) == depth


@pytest.mark.parametrize("kind", KINDS)
def test_random_limits_hold_together(kind):
    rng, model, (X, y) = np.random.default_rng([*kind.encode()]), fitted(kind), rows_for(kind)
    n_groups = open_model(model).tree_sum.n_groups
    limits = {
        "max_leaves": int(rng.integers(12, 80)),
        "max_depth": int(rng.integers(1, 4)),
        "max_trees": int(rng.integers(n_groups, 12)),
        "max_features": int(rng.integers(1, 4)),
    }
    limits = {name: limits[name] for name in rng.permutation(list(limits))[: rng.integers(2, 5)]}
    small, report = shrink(model, X, y, random_state=0, return_report=True, **limits)
    form = open_model(small)
    trees, before = form.tree_sum, form.outputs(small, X)
    matters = []  # found by changing each feature, and asking the library
    for place in range(5):
        changed = X.copy()
        if isinstance(X, pd.DataFrame):
            changed.isetitem(place, X.iloc[::-1, place].set_axis(X.index))
        else:
            changed[:, place] = X[::-1, place]
        matters.append(not np.array_equal(form.outputs(small, changed), before))
    found = {"max_leaves": trees.n_leaves, "max_depth": trees.depth, "max_trees": len(trees.trees)}
    found["max_features"] = sum(matters)
    assert all(found[name] <= limit for name, limit in limits.items()), (found, limits)
    assert 1 <= sum(matters) <= len(report.features) <= limits.get("max_features", 5)


def test_sizes_and_tolerances_combine():
    X, y = draw(4000, rng := np.random.default_rng(0))
    y = rng.normal(y, 0.5)
    rows, new = (X[:2000], y[:2000]), (X[2000:], y[2000:])
    model = train("lightgbm", "squared", *rows)
    assert (
        70 < count_leaves(shrink(model, *rows, validation=new, max_leaves=80, tolerance=0.01)) <= 80
    )
    with pytest.raises(
        ValueError, match=r"within max_leaves=4 is not shown to be within tolerance=0\.01"
    ):
        shrink(model, *rows, validation=new, max_leaves=4, tolerance=0.01)
    with pytest.raises(ValueError, match="no model that keeps to the limits"):
        shrink(model, *rows, validation=new, max_features=1)
    loose, both = (
        shrink(model, *rows, validation=new, tolerance=0.03, scoring=scoring, random_state=0)
        for scoring in (
            "r2",
            [
                "r2",
                metrics.make_scorer(
                    lambda *pair, **w: -10 * metrics.mean_squared_error(*pair, **w)
                ),
            ],
        )
    )
    assert count_leaves(loose) < count_leaves(both) < count_leaves(model)

    def size(model):
        return len(pickle.dumps(model.booster_.dump_model()))

    small, report = shrink(model, *rows, max_bytes=9000, size=size, return_report=True)
    assert 8000 < size(small) == report.table["bytes"]["after"] <= 9000
    close = shrink(model, rows[0], validation=(new[0], None), random_state=0)
    assert metrics.r2_score(model.predict(X), close.predict(X)) > 0.99
    assert count_leaves(close) < count_leaves(model) / 5
