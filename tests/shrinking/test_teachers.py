"""Who answers the examples if the original is a forest, and what that gains."""

import numpy as np
import pytest
from sklearn.datasets import make_classification, make_friedman1
from sklearn.ensemble import (
    ExtraTreesRegressor,
    GradientBoostingClassifier,
    RandomForestClassifier,
    RandomForestRegressor,
)
from sklearn.metrics import log_loss, mean_squared_error

from boostprune import count_leaves, shrink
from boostprune.shrinking.budget import Budget
from boostprune.shrinking.read import read_task
from boostprune.shrinking.solver.settings import Settings
from boostprune.shrinking.teachers.out_of_bag import OutOfBag
from boostprune.shrinking.teachers.teacher import BOOSTED, Teacher
from boostprune.shrinking.tune import tune

X, Y = make_friedman1(3000, n_features=6, noise=1, random_state=0)
TRAIN, TEST = slice(900), slice(900, None)


@pytest.fixture(scope="module")
def forest():
    settings = {"max_features": 1, "oob_score": True, "random_state": 0}
    return RandomForestRegressor(30, **settings).fit(X[TRAIN], Y[TRAIN])


def task_of(model, rows, y=None, validation=None, **options):
    budget = Budget() if validation else Budget(max_leaves=100)
    return read_task(model, (rows, y), validation, budget, random_state=0, **options)


@pytest.mark.parametrize("sample", [40_000, 400])
def test_answers_from_out_of_the_bag_are_the_librarys(forest, sample):
    settings = Settings(smallest_sample=sample, largest_sample=sample)
    task = task_of(forest, X[TRAIN], settings=settings)
    rows = task.training.rows
    assert len(rows) == min(sample, 900)
    answers = OutOfBag.of(task).raw(rows.table.columns, np.arange(len(rows)))
    np.testing.assert_allclose(answers[:, 0], forest.oob_prediction_[task.sampled])
    assert OutOfBag.of(task).is_complete


@pytest.mark.parametrize("rows", [X[TRAIN][::-1], X[900:1800], X[:800]])
def test_only_the_training_table_has_bags(forest, rows):
    assert OutOfBag.of(task_of(forest, rows)) is None


@pytest.mark.parametrize("order", [slice(None), slice(None, None, -1)])
def test_a_poor_forest_is_beaten_and_the_report_says_by_whom(forest, order):
    rows, y = X[TRAIN][order], Y[TRAIN][order]
    small, report = shrink(forest, rows, y, max_leaves=150, random_state=0, return_report=True)
    before, after = (mean_squared_error(Y[TEST], m.predict(X[TEST])) for m in (forest, small))
    assert after < 0.7 * before
    assert BOOSTED in report.note


@pytest.mark.parametrize("jitter", [0, 0.002])
def test_repeated_rows_do_not_make_learning_by_heart_look_good(jitter):
    rows, y = make_friedman1(3000, n_features=6, noise=5, random_state=0)
    repeated = np.tile(rows[:400], (3, 1)) + np.random.default_rng(0).normal(0, jitter, (1200, 6))
    labels = np.tile(y[:400], 3)
    model = RandomForestRegressor(20, random_state=0).fit(repeated, labels)
    assert np.array_equal(task_of(model, repeated).twins, np.arange(1200) % 400)
    small = shrink(model, repeated, labels, max_leaves=300, random_state=0)
    before, after = (mean_squared_error(y[400:], m.predict(rows[400:])) for m in (model, small))
    assert after < 1.02 * before


def test_rows_of_a_few_common_kinds_are_no_twins():
    rows = X[TRAIN, :2].round()
    model = RandomForestRegressor(3, random_state=0).fit(rows, Y[TRAIN])
    assert np.array_equal(task_of(model, rows).twins, np.arange(900))


def test_labels_that_the_leaves_contradict_are_not_learnt(forest):
    y = Y[TRAIN].copy()
    y[:200] = y[:200][::-1]
    with pytest.warns(UserWarning, match="Check that y is its own target"):
        shrink(forest, X[TRAIN], y, max_leaves=20, random_state=0)


def test_a_small_forest_rules_no_class_out():
    model = RandomForestClassifier(10, random_state=0).fit(X[:250], Y[:250] > 14)
    small = shrink(model, X[:250], max_leaves=40, random_state=0)
    assert small.predict_proba(X).min() > 0.0009


def test_a_few_fresh_rows_do_not_replace_a_forest_that_saw_many():
    model = ExtraTreesRegressor(10, random_state=0).fit(X[TEST], Y[TEST])
    teacher = Teacher.faithful(task_of(model, X[:400], Y[:400]))
    assert teacher.improved(np.random.default_rng(0)).is_original


def test_a_model_that_is_judged_by_closeness_learns_from_the_forest(forest):
    plan = tune(task_of(forest, X[TRAIN], Y[TRAIN], (X[TEST], None)))
    assert plan.teacher.blend is None


def test_rows_that_certify_do_not_tune(forest):
    def tuned(y):
        plan = tune(task_of(forest, X[TRAIN], Y[TRAIN], (X[TEST], y)))
        return plan.paths.settings, plan.paths.examples.answers.tolist()

    assert tuned(Y[TEST]) == tuned(forest.predict(X[TEST]))


@pytest.mark.slow
def test_a_larger_budget_stays_as_close_to_a_noisy_forest():
    rows, y = make_friedman1(4000, n_features=6, noise=6, random_state=1)
    model = RandomForestRegressor(50, random_state=0).fit(rows[:2000], y[:2000])

    def distance(leaves):
        small = shrink(model, rows[:2000], max_leaves=leaves, random_state=0)
        return np.abs(small.predict(rows[2000:]) - model.predict(rows[2000:])).mean()

    assert distance(2000) < 1.05 * distance(100)


@pytest.mark.slow
def test_the_report_names_a_much_smaller_free_form():
    rows, y = make_classification(6000, n_informative=8, n_clusters_per_class=3, random_state=0)
    training, validation = (rows[:3000], y[:3000]), (rows[3000:], y[3000:])
    model = RandomForestClassifier(40, random_state=0).fit(*training)
    options = {"validation": validation, "random_state": 0}
    _, report = shrink(model, *training, max_leaves=4000, return_report=True, **options)
    leaves = int(report.note.split("With form='free', ")[1].split()[0].replace(",", ""))
    free = shrink(model, *training, max_leaves=leaves, form="free", **options)
    assert count_leaves(free) <= 4000 / 3
    assert log_loss(y[3000:], free.predict_proba(rows[3000:])) < log_loss(
        y[3000:], model.predict_proba(rows[3000:])
    )


def test_the_ridge_does_not_vanish_where_classes_separate():
    rows = X[TRAIN]
    model = GradientBoostingClassifier(n_estimators=60, learning_rate=0.5).fit(
        rows, rows[:, 0] > 0.5
    )
    sure = model.predict_proba(rows).min(axis=1).mean()
    ridge = tune(task_of(model, rows)).paths.datafit.ridge
    assert ridge > 100 * Settings.ridge * sure
