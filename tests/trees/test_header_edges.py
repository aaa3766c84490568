"""Integer headers at their edges: tied votes, the lowest integer, and features with fractions."""

import shlex

import numpy as np
import pandas as pd
import pytest
from compiled import needs, run_all
from sklearn import ensemble as sk
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.tree import DecisionTreeClassifier

from boostprune import shrink, to_c
from boostprune.cli import main
from boostprune.trees.c.ties import rounded_shares

pytestmark = [pytest.mark.filterwarnings("ignore"), needs("gcc", "g++")]
INT16 = {"inputs": "int16"}


def learner(library, **more):
    if library == "lightgbm":
        more |= {"n_estimators": 6, "num_leaves": 4, "verbose": -1, "n_jobs": 1}
        return pytest.importorskip(library).LGBMClassifier(**more)
    if library == "xgboost":
        more |= {"n_estimators": 6, "max_depth": 2, "n_jobs": 1}
        return pytest.importorskip(library).XGBClassifier(**more)
    return sk.GradientBoostingClassifier(n_estimators=6, max_depth=2, random_state=0)


def saturating(inputs="int16"):
    """The lowest readings of `force` are of another class than those near zero."""
    rng, kind = np.random.default_rng(0), np.iinfo(inputs)
    force = np.rint(rng.normal(0, kind.max, 400)).clip(kind.min, kind.max)
    X = pd.DataFrame({"force": force, "heat": rng.integers(100, size=400)})
    return X, ((force == kind.min) | (X["heat"] > 70)).astype(int)


@pytest.mark.parametrize(
    ("n_classes", "n_trees", "n_copies", "goal"),
    [(3, 6, 1, "size"), (7, 10, 1, "speed"), (2, 6, 2, "speed"), (4, 3, 2, "size")],
)
def test_a_forest_within_its_budget_keeps_its_ties(n_classes, n_trees, n_copies, goal, tmp_path):
    rng = np.random.default_rng(0)
    X, unseen = rng.integers(99, size=(40, 3)).repeat(n_copies, 0), rng.integers(99, size=(900, 3))
    y, options = rng.integers(n_classes, size=len(X)), INT16 | {"optimize": goal}
    settings = {"bootstrap": False, "max_features": 1, "random_state": 0}
    model = sk.RandomForestClassifier(n_trees, **settings).fit(X, y)
    assert (np.diff(np.sort(model.predict_proba(unseen)))[:, -1] == 0).sum() > 20
    small = shrink(model, X, y, max_flash=50_000, header=options)
    np.testing.assert_array_equal(small.predict(unseen), model.predict(unseen))
    found = run_all(to_c(small, X=unseen, **options), unseen, tmp_path).classes
    np.testing.assert_array_equal(found, model.predict(unseen))


def test_classes_that_are_level_in_a_leaf_keep_their_order():
    rng = np.random.default_rng(0)
    X, y = rng.integers(999, size=(300, 2)), rng.integers(5, size=300)
    for least in (5, 30):
        model = DecisionTreeClassifier(min_samples_leaf=least, random_state=0).fit(X, y)
        assert (np.diff(np.sort(model.predict_proba(X)))[:, -1] == 0).any()
        to_c(model, X=X, **INT16)  # which refuses if a class changes
        small = shrink(model, X, y, max_leaves=1000, header=INT16)
        np.testing.assert_array_equal(small.predict(X), model.predict(X))
        to_c(small, X=X, **INT16)
    shares = rng.multinomial(7, [0.2] * 5, 500) / 7
    rounded = rounded_shares(shares, 2.0**-10)
    assert (rounded.sum(axis=1) == 1).all()
    np.testing.assert_array_equal(rounded.argmax(axis=1), shares.argmax(axis=1))


@pytest.mark.parametrize(
    ("library", "inputs", "goal"),
    [("lightgbm", "int16", "size"), ("boosting", "int32", "speed"), ("xgboost", "int16", "speed")],
)
def test_the_lowest_integer_is_a_reading_where_nothing_is_missing(library, inputs, goal, tmp_path):
    X, y = saturating(inputs)
    model, rows = learner(library).fit(X, y), X if library == "xgboost" else None
    header = to_c(model, X=rows, inputs=inputs, optimize=goal)
    assert '"force", never missing' in header
    np.testing.assert_array_equal(run_all(header, X, tmp_path).classes, model.predict(X))


def test_a_reading_that_would_count_as_missing_is_refused():
    X, y = saturating()
    X.loc[:20, "force"] = np.nan
    model = learner("lightgbm").fit(X, y)
    header = to_c(model, **INT16)
    assert "MODEL_MISSING is -32768, so clamp a real reading to -32767" in header
    assert '"force", never missing' not in header
    with pytest.raises(ValueError, match=r"-32768 in 'force', .* Clamp the readings to -32767"):
        to_c(model, X=X, **INT16)
    with pytest.raises(ValueError, match=r"subtract an offset"):
        to_c(model, X=X.abs() + 2**31, inputs="int32")


@pytest.mark.parametrize("imputes", [False, True])
def test_the_lowest_integer_may_be_the_models_own_marker(imputes, tmp_path):
    X, y = saturating()
    imputer = SimpleImputer(missing_values=-32768, add_indicator=True)
    model = make_pipeline(imputer, learner("lightgbm")) if imputes else None
    model = (model or learner("xgboost", missing=-32768)).fit(X, y)
    found = run_all(to_c(model, X=X, **INT16), X, tmp_path).classes
    np.testing.assert_array_equal(found, model.predict(X))
    to_c(shrink(model, X, y, max_leaves=1000, header=INT16), X=X, **INT16)


@pytest.mark.parametrize("library", ["lightgbm", "xgboost", "boosting"])
def test_thresholds_show_fractions(library):
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"volts": rng.integers(1024, size=400), "heat": rng.integers(40, size=400)})
    y = X["volts"] + rng.normal(0, 200, 400) > 500
    for model in (learner(library), make_pipeline(StandardScaler(), learner(library))):
        to_c(model.fit(X, y), **INT16)
        with pytest.raises(ValueError, match=r"splits 'volts' at .* trained on fractions"):
            to_c(model.fit(X / [3.1, 1], y), **INT16)
    to_c(sk.ExtraTreesClassifier(2, max_depth=3, random_state=0).fit(X, y), **INT16)


def test_the_command_that_shrink_prints_writes_its_header(tmp_path, monkeypatch, capsys):
    X, y = saturating()
    monkeypatch.chdir(tmp_path)
    X.clip(-32767).assign(y=y).to_csv("rows.csv", index=False)
    learner("lightgbm").fit(X, y).booster_.save_model("big.txt")
    flags = "--max-leaves 99 --inputs int16 --optimize speed --target y"
    assert not main(["shrink", "big.txt", "rows.csv", *flags.split(), "--output", "a model.txt"])
    assert not main(shlex.split(capsys.readouterr().out.partition("header: boostprune")[2]))
    header = (tmp_path / "a model.h").read_text()
    assert all(words in header for words in ("int16_t *x", "if (x[", "nothing was rounded"))
