"""`max_comparisons` holds on every row of X, is spent well, and is reported truly."""

import time
from dataclasses import replace

import numpy as np
import pytest
from sklearn import ensemble as sk
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.calibration import CalibratedClassifierCV
from sklearn.datasets import make_friedman1
from sklearn.pipeline import make_pipeline
from sklearn.tree import DecisionTreeRegressor
from tree_models import fitted, rows_for

from boostprune import count_leaves, plot_shrink_curve, shrink, shrink_curve
from boostprune.shrinking import comparisons, rivals
from boostprune.shrinking.budget import Budget
from boostprune.shrinking.read import read_task
from boostprune.shrinking.solver.settings import Settings
from boostprune.shrinking.stages import solve
from boostprune.trees.formats.dispatch import open_model

pytestmark = pytest.mark.filterwarnings("ignore")
X, Y = make_friedman1(3000, 6, noise=0.5, random_state=0)
TRAIN, TEST = (X[:1500], Y[:1500]), (X[1500:], Y[1500:])


@pytest.fixture(scope="module")
def model():
    return sk.GradientBoostingRegressor(n_estimators=60, max_depth=6, random_state=0).fit(*TRAIN)


def by_decision_path(model, X):
    """Count as scikit-learn does."""
    trees = np.ravel(getattr(model, "estimators_", [model]))
    return sum(tree.decision_path(np.float32(X)).sum() / len(X) - 1 for tree in trees)


def by_walking(model, X):
    """Count one row and one split at a time."""
    opened, count = open_model(model), 0
    for row in opened.encode(X).T.tolist():
        for tree in opened.tree_sum.trees:
            node = 0
            while tree.left[node] >= 0:
                cell = row[tree.feature[node]]
                if np.isnan(cell):
                    goes_left = tree.missing_left[node]
                elif node in tree.categories:
                    goes_left = cell in tree.categories[node]
                else:
                    goes_left = cell <= tree.threshold[node]
                node, count = (tree.left if goes_left else tree.right)[node], count + 1
    return count / len(X)


def quickly(model, rows, validation=None, settings=None, **budget):
    """Shrink with few synthetic rows."""
    settings = Settings(fewest_synthetic=1000, **settings or {})
    budget = Budget(**budget)
    return solve(
        read_task(model, rows, validation, budget, settings=settings, random_state=0)
    ).model


def error(model):
    return np.mean(np.square(model.predict(TEST[0]) - TEST[1]))


@pytest.mark.parametrize(
    ("kind", "form"),
    [
        ("lgb two", "same"),
        pytest.param("lgb three, stopped", "same", marks=pytest.mark.slow),
        ("xgb three", "same"),
        ("xgb vectors", "same"),
        ("cat", "same"),
        pytest.param("cat three", "same", marks=pytest.mark.slow),
        pytest.param("cat three", "free", marks=pytest.mark.slow),
        pytest.param("histogram three", "same", marks=pytest.mark.slow),
        ("forest", "same"),
        pytest.param("extra three", "same", marks=pytest.mark.slow),
        ("forest two", "free"),
    ],
)
def test_every_kind_of_model_fills_the_limit_and_keeps_to_it(kind, form):
    rows = rows_for(kind)
    small = quickly(fitted(kind), rows, max_comparisons=10.5, form=form)
    assert 8.5 < by_walking(small, rows[0]) <= 10.5
    assert open_model(small).tree_sum.is_symmetric == (kind[:3] == "cat" and form == "same")


def test_a_single_tree_stays_one():
    tree = DecisionTreeRegressor(min_samples_leaf=3, random_state=0).fit(*TRAIN)
    small = quickly(tree, TRAIN, max_comparisons=4.5)
    assert type(small) is DecisionTreeRegressor
    assert 4 < by_decision_path(small, TRAIN[0]) <= 4.5


def test_it_holds_on_rows_that_the_solver_never_sees():
    rng = np.random.default_rng(0)
    X = rng.random((4000, 3))
    y = np.sin(20 * X[:, 1]) * np.sin(9 * X[:, 2]) * (X[:, 0] > 0.5)
    forest = sk.RandomForestRegressor(5, min_samples_leaf=5, random_state=0).fit(X, y)
    # Where the model has the most to do, rows weigh little or nothing, and are seldom drawn.
    weights = np.where(X[:, 0] > 0.5, 0.1 * (rng.random(4000) < 0.5), 1)
    sample = {"smallest_sample": 800, "largest_sample": 800}
    small = quickly(forest, (X, y, weights), settings=sample, max_comparisons=5)
    assert by_decision_path(small, X[weights == 1]) < 4.5 < by_decision_path(small, X) <= 5


def test_weighing_the_cost_beats_a_model_that_is_merely_small(model):
    few_leaves = quickly(model, TRAIN, max_leaves=60)
    quick = quickly(model, TRAIN, max_comparisons=by_decision_path(few_leaves, TRAIN[0]))
    assert by_decision_path(quick, TRAIN[0]) <= by_decision_path(few_leaves, TRAIN[0])
    assert error(quick) < 0.9 * error(few_leaves)


def test_it_combines_with_the_other_sizes_and_limits(model):
    limits = {"max_leaves": 70, "max_depth": 4, "max_trees": 8, "max_features": 4}
    small = quickly(model, TRAIN, max_comparisons=20, **limits)
    trees = open_model(small).tree_sum
    assert 17 < by_decision_path(small, TRAIN[0]) <= 20
    found = trees.n_leaves, trees.depth, len(trees.trees), len(trees.used_columns)
    assert (np.array(found) <= list(limits.values())).all()

    small = quickly(
        model, TRAIN, max_comparisons=10, max_bytes=750, size=lambda m: 30 * count_leaves(m)
    )
    assert 8 < by_decision_path(small, TRAIN[0]) <= 10
    assert 20 < count_leaves(small) <= 25


@pytest.mark.slow
def test_it_combines_with_a_size_in_flash(model):
    alone, both = (quickly(model, TRAIN, max_comparisons=c, max_flash=900) for c in (None, 8))
    assert 6 < by_decision_path(both, TRAIN[0]) <= 8 < by_decision_path(alone, TRAIN[0])


def test_a_tolerance_that_the_limit_rules_out_is_an_error(model):
    with pytest.raises(ValueError, match="within max_comparisons=3 is not shown to be within"):
        quickly(model, TRAIN, TEST, max_comparisons=3, relative_tolerance=0.05)


def test_a_limit_that_does_not_bind_changes_nothing(model):
    limit = by_decision_path(model, TRAIN[0])
    assert count_leaves(quickly(model, TRAIN, max_comparisons=limit + 0.01)) == count_leaves(model)
    free, limited = (
        quickly(model, TRAIN, max_leaves=40, max_comparisons=c) for c in (None, np.inf)
    )
    np.testing.assert_array_equal(free.predict(TEST[0]), limited.predict(TEST[0]))


def test_half_the_comparisons_stay_far_closer_than_half_the_rounds():
    model = sk.GradientBoostingRegressor(n_estimators=30, random_state=0).fit(*TRAIN)
    limit = by_decision_path(model, TRAIN[0]) / 2
    small = quickly(model, (TRAIN[0], None), max_comparisons=limit)
    *stages, answers = model.staged_predict(TEST[0])
    assert by_decision_path(small, TRAIN[0]) <= limit
    assert np.std(small.predict(TEST[0]) - answers) < np.std(stages[14] - answers) / 3


@pytest.mark.parametrize("limit", [0, 0.5, -3, np.nan, "40", True])
def test_a_senseless_limit_is_refused(model, limit):
    with pytest.raises(ValueError, match="max_comparisons must lie between 1 and"):
        shrink(model, *TRAIN, max_comparisons=limit)


class Slow(TransformerMixin, BaseEstimator):
    """A step that takes 20 ms, however few the rows."""

    def fit(self, X, y=None):
        self.n_features_in_ = X.shape[1]
        return self

    def transform(self, X):
        time.sleep(0.02)
        return X


def test_the_report_counts_on_x_and_times_one_row_through_the_whole_pipeline(model):
    pipeline = make_pipeline(Slow().fit(X), model)
    small, report = shrink(
        pipeline, *TRAIN, validation=TEST, max_comparisons=6, random_state=0, return_report=True
    )
    counted = [by_decision_path(trees, TRAIN[0]) for trees in (model, small[-1])]
    assert report.table["comparisons"].tolist() == pytest.approx(counted)
    assert (report.table["row_latency"] >= 20_000).all()
    assert all(word in str(report) for word in ("comparisons", "µs a row", "µs alone"))


@pytest.mark.parametrize("kind", ["xgb three", "lgb dart", "cat"])
def test_a_bare_model_is_timed_alone_too(kind):
    _, report = shrink(fitted(kind), rows_for(kind)[0], max_leaves=10**6, return_report=True)
    assert (report.table["row_latency"] > 0).all()


def test_of_many_rows_the_report_samples_only_what_has_no_limit(model, monkeypatch):
    monkeypatch.setattr(comparisons, "_SAMPLED_ROWS", 500)
    small, report = shrink(model, TRAIN[0], max_comparisons=3, random_state=0, return_report=True)
    before, after = report.table["comparisons"]
    assert 0 < abs(before / by_decision_path(model, TRAIN[0]) - 1) < 0.01
    assert after == pytest.approx(by_decision_path(small, TRAIN[0]))


def test_rows_that_are_set_aside_to_calibrate_count_too():
    y = TRAIN[1] > 15
    boosting = sk.GradientBoostingClassifier(n_estimators=15, random_state=0)
    calibrated = CalibratedClassifierCV(boosting, cv=2).fit(TRAIN[0], y)
    small, report = shrink(
        calibrated, TRAIN[0], y, max_comparisons=6, random_state=0, return_report=True
    )
    counted = by_decision_path(small.calibrated_classifiers_[0].estimator.estimator, TRAIN[0])
    assert report.table.loc["after", "comparisons"] == pytest.approx(counted)
    assert counted <= 6


@pytest.mark.slow
def test_the_curve_counts_each_method_and_times_those_that_fit_the_pipeline(monkeypatch):
    lightgbm = pytest.importorskip("lightgbm")
    monkeypatch.setattr(rivals, "QUICK", replace(rivals.QUICK, rates=(0.3,), leaves=(2,)))
    booster = lightgbm.LGBMRegressor(n_estimators=8, num_leaves=4, n_jobs=1, verbose=-1)
    pipeline = make_pipeline("passthrough", booster).fit(*TRAIN)
    curve = shrink_curve(pipeline, *TRAIN, validation=TEST, random_state=0)
    assert curve["comparisons"][0] == pytest.approx(by_walking(booster, TRAIN[0]))
    is_retrained = curve["method"] == "retrained"
    stumps = curve[is_retrained]
    assert len(stumps) and stumps["comparisons"].tolist() == stumps["trees"].tolist()
    assert curve["row_latency"].isna().equals(is_retrained)
    assert plot_shrink_curve(curve).axes[2].get_xlabel() == "Comparisons a row"
