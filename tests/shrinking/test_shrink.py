"""Budgets, wrappers, weights, reports and refusals."""

import pickle
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
import scipy.sparse
from sklearn import ensemble as sk
from sklearn import metrics
from sklearn.datasets import load_digits, make_classification, make_friedman1
from sklearn.exceptions import NotFittedError
from sklearn.linear_model import Ridge
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import StandardScaler
from tree_models import KINDS, cat, fitted, lgb, rows_for, skl, xgb

from boostprune import count_leaves, plot_shrink_curve, prune, shrink, shrink_curve
from boostprune.shrinking import read, rivals
from boostprune.shrinking.solver.settings import Settings
from boostprune.trees.formats.dispatch import open_model
from boostprune.trees.formats.sklearn_histogram import HistogramBoosting

X, Y = make_friedman1(9000, 6, noise=1, random_state=0)
TRAIN, VALID, TEST = ((X[rows], Y[rows]) for rows in np.split(np.arange(9000), [1500, 3000]))


@pytest.fixture(scope="module")
def model():
    return sk.HistGradientBoostingRegressor(max_iter=60, random_state=0).fit(*TRAIN)


def rmse(model, rows=TEST):
    return metrics.root_mean_squared_error(rows[1], model.predict(rows[0]))


def test_the_default_tolerance_holds_on_new_rows_and_the_report_is_true(model):
    before = pickle.dumps(model)
    small, report = shrink(model, *TRAIN, validation=VALID, random_state=0, return_report=True)
    assert pickle.dumps(model) == before
    assert b"boostprune" not in pickle.dumps(small)
    assert count_leaves(small) < count_leaves(model) / 3
    assert rmse(small) < 1.02 * rmse(model)
    for own, (_, row) in zip((model, small), report.table.iterrows(), strict=True):
        assert row["score"] == pytest.approx(-rmse(own, VALID))
        assert row["leaves"] == sum(tree.get_n_leaf_nodes() for (tree,) in own._predictors)
        assert row["bytes"] == pytest.approx(len(pickle.dumps(own)), rel=0.05)
    bound = report.difference - 0.8 * report.difference_interval  # one-sided
    assert bound > -0.021 * rmse(model, VALID)
    assert "on the validation rows" in str(report)


def test_it_beats_the_first_rounds_and_the_curve_says_so(model):
    curve = shrink_curve(model, *TRAIN, validation=VALID, random_state=0)
    best = curve[curve["leaves"] <= 200].groupby("method")["score"].max()
    assert best["shrink"] > best["retrained"] > best["first_rounds"]
    first = curve[curve["method"] == "first_rounds"].iloc[3]
    staged = list(model.staged_predict(VALID[0]))[first["trees"] - 1]
    assert first["score"] == pytest.approx(-metrics.root_mean_squared_error(VALID[1], staged))
    assert (curve[["bytes", "latency", "interval"]] > 0).all(axis=None)
    assert len(plot_shrink_curve(curve).axes[0].lines) == 4


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("kind", ["lgb two", "xgb three", "cat tables", "boosting", "forest two"])
def test_every_library_can_be_retrained_for_the_curve(kind, monkeypatch):
    monkeypatch.setattr(rivals, "QUICK", replace(rivals.QUICK, rates=(0.3,)))
    curve = shrink_curve(
        fitted(kind), *rows_for(kind), validation=rows_for(kind, seed=1), random_state=0
    )
    best = curve.groupby("method")["score"].max()
    assert best["retrained"] > 1.25 * best["original"]
    assert best["first_rounds"] >= best["original"] - 1e-6


def test_a_tolerance_in_the_units_of_any_scorer():
    model, rows, new = (
        fitted("histogram two"),
        rows_for("histogram two"),
        rows_for("histogram two", 2000, 1),
    )
    # One negative at the top costs more in average precision, so these rows show less about it.
    for scoring, tolerance in (("roc_auc", 0.01), (metrics.get_scorer("average_precision"), 0.03)):
        small = shrink(
            model, *rows, validation=new, scoring=scoring, tolerance=tolerance, random_state=0
        )
        score = metrics.get_scorer(scoring)
        assert score(small, *new) > score(model, *new) - tolerance
        assert count_leaves(small) < count_leaves(model) / 2


def test_if_nothing_smaller_passes_the_result_is_a_copy(model):
    few = VALID[0][:2], VALID[1][:2]
    with pytest.warns(UserWarning, match="2 validation rows show no smaller model"):
        small, report = shrink(
            model, *TRAIN, validation=few, tolerance=0, random_state=0, return_report=True
        )
    assert small is not model
    assert (report.difference, "copy" in report.note) == (pytest.approx(0), True)
    np.testing.assert_array_equal(shrink(model, X, max_leaves=10**6).predict(X), model.predict(X))


@pytest.mark.parametrize("kind", ["lgb", "xgb two", "cat tables", "histogram three", "forest"])
def test_a_budget_of_bytes(kind):
    own = open_model(fitted(kind))
    budget = int(0.7 * own.n_bytes(own.model))
    small = shrink(own.model, *rows_for(kind), max_bytes=budget, random_state=0)
    assert 0.75 * budget < own.n_bytes(small) <= budget
    with pytest.raises(ValueError, match="a constant model takes"):
        shrink(own.model, *rows_for(kind), max_bytes=100)


@pytest.mark.parametrize("kind", ["boosting", "histogram two", "forest"])
def test_a_plain_pickle_keeps_to_a_budget_of_bytes(kind):
    model, rows = fitted(kind), rows_for(kind)
    size = len(pickle.dumps(model, protocol=4))
    assert len(pickle.dumps(model, protocol=5)) < size  # or this would test nothing
    small = shrink(model, *rows, max_bytes=size - 1.0, random_state=0)
    assert max(len(pickle.dumps(small, protocol)) for protocol in (4, 5)) < size
    assert count_leaves(shrink(model, *rows, max_bytes=1e6)) == count_leaves(model)


def test_threads_change_nothing(model):
    for budget in ({"max_leaves": 100}, {"validation": VALID}):
        one, two, five = (
            shrink(model, *TRAIN, n_jobs=n, random_state=0, **budget) for n in (1, 2, 5)
        )
        np.testing.assert_array_equal(one.predict(X), five.predict(X))
        np.testing.assert_array_equal(one.predict(X), two.predict(X))


def test_without_targets_the_model_is_imitated(model):
    small, report = shrink(model, TRAIN[0], max_leaves=300, random_state=0, return_report=True)
    assert metrics.r2_score(model.predict(TEST[0]), small.predict(TEST[0])) > 0.97
    assert report.table["score"]["before"] == pytest.approx(0)


def test_a_large_model_and_many_rows_take_the_short_cuts(model, monkeypatch):
    small = Settings(largest_start=900, explicit_splits=50, largest_sample=1000)
    monkeypatch.setattr(read, "Settings", lambda: small)
    assert rmse(shrink(model, *TRAIN, max_leaves=500, random_state=0)) < 1.2 * rmse(model)


def test_a_search_over_a_pipeline():
    piped = make_pipeline(StandardScaler(), sk.GradientBoostingRegressor(random_state=0))
    search = GridSearchCV(piped, {"gradientboostingregressor__max_depth": [1, 3]}, cv=2).fit(*TRAIN)
    small = shrink(search, *TRAIN, max_leaves=200, random_state=0)
    assert type(small) is Pipeline
    assert count_leaves(small) <= 200 < count_leaves(search)
    assert rmse(small) < 1.1 * rmse(search)


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(
    "fit",
    [
        lgb("LGBMRegressor"),
        xgb("XGBRegressor"),
        cat("CatBoostRegressor"),
        skl("RandomForestRegressor", n_estimators=5),
    ],
)
def test_sparse_rows(fit):
    rows = scipy.sparse.csr_matrix(TRAIN[0] * (TRAIN[0] > 0.3))
    model = fit(rows, TRAIN[1])
    assert shrink(model, rows, TRAIN[1], max_leaves=100, random_state=0).score(rows, TRAIN[1]) > 0.7


@pytest.mark.parametrize("form", ["same", "free"])
@pytest.mark.parametrize("kind", [sk.HistGradientBoostingClassifier, sk.RandomForestClassifier])
def test_class_weights_are_kept_without_being_told(kind, form):
    X, y = make_classification(12_000, 6, weights=[0.9], class_sep=0.6, random_state=1)
    model = kind(class_weight="balanced", max_depth=3, random_state=0).fit(X[:3000], y[:3000])
    small = shrink(model, X[:3000], y[:3000], max_leaves=100, form=form, random_state=0)
    said = small.predict_proba(X[3000:])[:, 1]
    assert np.mean([said[y[3000:] == code].mean() for code in (0, 1)]) == pytest.approx(
        0.5, abs=0.06
    )
    assert said.mean() > 1.6 * y.mean()
    assert type(small) is (kind if form == "same" else sk.HistGradientBoostingClassifier)


def test_a_forest_classifier_is_never_worse_than_its_first_trees():
    X, y = load_digits(return_X_y=True)
    forest = sk.RandomForestClassifier(30, random_state=0).fit(X[::2], y[::2])
    new = X[1::2], y[1::2]
    first = sk.RandomForestClassifier(8, random_state=0).fit(X[::2], y[::2])
    error = np.sqrt(np.square(first.predict_proba(new[0]) - np.eye(10)[new[1]]).sum(axis=1).mean())
    budget = int(count_leaves(first) * 1.3)
    _, report = shrink(
        forest,
        X[::2],
        y[::2],
        max_leaves=budget,
        validation=new,
        random_state=0,
        return_report=True,
    )
    assert report.table["score"]["after"] >= -error - 1e-12


def test_rows_of_no_weight_do_not_count(model):
    weights, spoilt = np.arange(1500) % 2, np.where(np.arange(1500) % 2, TRAIN[1], 1e6)
    first, second = (
        shrink(model, TRAIN[0], y, sample_weight=weights, max_leaves=60, random_state=0)
        for y in (TRAIN[1], spoilt)
    )
    np.testing.assert_array_equal(first.predict(X), second.predict(X))


def test_a_quantile_stays_one():
    model = sk.HistGradientBoostingRegressor(loss="quantile", quantile=0.9, max_depth=3).fit(*TRAIN)
    assert np.mean(shrink(model, *TRAIN, max_leaves=150, random_state=0).predict(X) > Y) > 0.8


def test_a_model_without_splits():
    model = sk.HistGradientBoostingRegressor(min_samples_leaf=1000).fit(*TRAIN)
    small = shrink(model, *TRAIN, max_leaves=5)
    np.testing.assert_allclose(small.predict(X), model.predict(X))
    assert count_leaves(small) == 1


def test_a_misread_or_miswritten_model_is_an_error(model, monkeypatch):
    write = HistogramBoosting.write
    monkeypatch.setattr(
        HistogramBoosting, "write", lambda own, trees: write(own, trees.first_rounds(2))
    )
    with pytest.raises(RuntimeError, match="As written"):
        shrink(model, *TRAIN, max_leaves=50)
    monkeypatch.setattr(HistogramBoosting, "encode", lambda own, X: X.T.round(2).copy())
    with pytest.raises(RuntimeError, match="As read"):
        shrink(model, *TRAIN, max_leaves=50)


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(
    ("fit", "message"),
    [
        (lgb("LGBMRegressor", linear_tree=True), "linear models"),
        (
            lgb("LGBMRegressor", reg_sqrt=True),
            "regression sqrt, is not supported.* one of regression, ",
        ),
        (xgb("Booster", booster="gblinear"), "linear model"),
        (
            cat("CatBoostRegressor", loss_function="RMSEWithUncertainty"),
            "is not supported.* RMSE, ",
        ),
        (xgb("Booster", objective="survival:cox"), "survival:cox, is not supported"),
        (skl("GradientBoostingRegressor", init=Ridge(), n_estimators=2), "another model"),
        (skl("AdaBoostRegressor", n_estimators=2), "see `prune`"),
    ],
)
def test_what_cannot_be_shrunk_says_why(fit, message):
    with pytest.raises(TypeError, match=message) as refusal:
        shrink(fit(X[:600], Y[:600]), *TRAIN, max_leaves=5)
    assert refusal.match(r"\. (Retrain|Use|Fit|Pass) ")  # what to do instead


def test_bad_arguments(model, monkeypatch):
    for y, options, message in [
        (TRAIN[1], {}, "Give max_leaves or max_bytes, or else validation"),
        (TRAIN[1], {"max_leaves": 5, "tolerance": 1}, "A tolerance needs validation"),
        (TRAIN[1], {"max_leaves": 0.5}, "max_leaves must be a whole number"),
        (TRAIN[1], {"validation": VALID[:1]}, r"validation must be \(X, y\)"),
        (TRAIN[1], {"validation": (X, Y[:5])}, "X of validation has 9000 rows and y has 5"),
        (TRAIN[1], {"max_leaves": 5, "sample_weight": [1]}, "sample_weight must have shape"),
        (TRAIN[1], {"max_leaves": 5, "form": "any"}, "Unknown form"),
        (TRAIN[1], {"validation": TRAIN}, "are rows of X"),
        (TRAIN[1], {"validation": {"X": X, "why": Y}}, "Unknown key of validation 'why'"),
        (TRAIN[1], {"validation": VALID, "offset": TRAIN[1]}, "offset for both"),
        (TRAIN[1], {"max_leaves": 5, "offset": [1, 2]}, r"offset must be .* shape \(1500,\)"),
        (TRAIN[1], {"max_leaves": 5, "monotone": {"age": 1}}, "Unknown feature in monotone"),
        (TRAIN[1], {"max_leaves": 5, "missing": -999}, "missing is for XGBoost"),
    ]:
        with pytest.raises(ValueError, match=message):
            shrink(model, TRAIN[0], y, **options)
    rows, labels = rows_for("boosting three")
    with pytest.raises(ValueError, match="never gives"):
        shrink(fitted("boosting three"), rows, np.arange(600), max_leaves=9)
    with pytest.raises(ValueError, match="at least 3"):
        shrink(fitted("boosting three"), rows, labels, max_leaves=2)
    with pytest.raises(NotFittedError):
        shrink(sk.RandomForestRegressor(), *TRAIN, max_leaves=5)
    monkeypatch.setattr(read, "MAX_LEAVES", 1000)
    with pytest.raises(ValueError, match="leaves; the limit is 1,000"):
        shrink(model, *TRAIN, max_leaves=5)


@pytest.mark.parametrize(
    "kind", [k for k in KINDS if k in ("lgb dart", "xgb two", "cat", "histogram")]
)
def test_prune_points_here(kind):
    with pytest.raises(TypeError, match="Use `shrink`"):
        prune(fitted(kind), *rows_for(kind))


def test_rows_that_would_silently_spoil_the_result_are_refused():
    model, (X, y) = fitted("lgb two"), rows_for("lgb two")
    for rows, labels, message in [
        (X[["b", "a", *X.columns[2:]]], y, "Column 0 of X is 'b', but the model has 'a' there"),
        (X.iloc[:, :3], y, "X has 3 columns, but the model has 5 features"),
        (X, np.where(y == "no", "yes", "no"), "coded otherwise"),
        (X[y == "no"], y[y == "no"], "one class only"),
    ]:
        with pytest.raises(ValueError, match=message):
            shrink(model, rows, labels, max_leaves=20)
    with pytest.raises(TypeError, match="X is a Dataset"):
        shrink(model, sys.modules["lightgbm"].Dataset(X, y), max_leaves=20)


@pytest.mark.parametrize(
    "kind", ["lgb", "xgb two", "cat tables", "cat depthwise", "boosting", "forest"]
)
def test_feature_importances_still_work(kind):
    small = shrink(fitted(kind), *rows_for(kind), max_leaves=40, random_state=0)
    assert small.feature_importances_.shape == (5,)
    assert small.feature_importances_[0] > 0


def test_no_library_is_imported_for_anothers_model():
    script = """
import sys, boostprune, sklearn.ensemble
boostprune.count_leaves(sklearn.ensemble.RandomForestRegressor(2).fit([[0], [1]], [0, 1]))
assert not {"lightgbm", "xgboost", "catboost"} & set(sys.modules)
"""
    subprocess.run([sys.executable, "-c", script], check=True)
