"""A model is refitted and judged by its own objective, whether or not its file records that."""

import warnings

import numpy as np
import pandas as pd
import pytest
import scipy.sparse
from libraries import LIBRARIES, WITH_OFFSET, answers, train
from scipy.special import expit
from sklearn import ensemble as sk
from sklearn import metrics
from sklearn.compose import make_column_transformer
from sklearn.datasets import load_breast_cancer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import TargetEncoder

from boostprune import count_leaves, shrink, shrink_curve
from boostprune.shrinking import read, rivals
from boostprune.shrinking.solver.settings import Settings

pytestmark = pytest.mark.filterwarnings("ignore")
TRAIN, VALID, TEST = slice(0, 5000), slice(5000, 10_000), slice(10_000, None)


def draw(n_rows=40_000):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(n_rows, 5))
    return rng, X, X[:, 0] + np.sin(2 * X[:, 1]) + (X[:, 2] > 0) * X[:, 3]


def rmse(model, X, y):
    return metrics.root_mean_squared_error(y, model.predict(X))


@pytest.mark.parametrize("positive", [1, 20])
@pytest.mark.parametrize("library", LIBRARIES)
def test_the_default_keeps_what_tells_rare_events_apart(library, positive):
    rng, X, signal = draw()
    y = 1 * (rng.random(len(X)) < expit(1.5 * signal - 6))
    model = train(library, "binary", X[TRAIN], y[TRAIN], positive=positive)
    small = shrink(model, X[TRAIN], y[TRAIN], validation=(X[VALID], y[VALID]), random_state=0)
    before, after = (answers(m, "binary", X[TEST]) for m in (model, small))
    assert y.mean() < 0.03
    assert metrics.roc_auc_score(y[TEST], after) > metrics.roc_auc_score(y[TEST], before) - 0.01
    weights = np.where(y[TEST], positive, 1)
    assert after @ weights == pytest.approx(before @ weights, rel=0.3)


def test_the_default_keeps_a_weak_signal_in_rates_with_exposure():
    rng, X, signal = draw(120_000)
    years = rng.uniform(0.05, 1, len(X))
    y = rng.poisson(years * np.exp(0.4 * signal - 2.5)) / years
    rows = [(X[part], y[part], years[part]) for part in np.split(np.arange(len(y)), 3)]
    model = train("lightgbm", "poisson", *rows[0])
    small = shrink(
        model, *rows[0][:2], sample_weight=rows[0][2], validation=rows[1], random_state=0
    )
    new, rates, weights = rows[2]
    constant, before, after = (
        metrics.mean_poisson_deviance(rates, predicted, sample_weight=weights)
        for predicted in (
            0 * rates + np.average(y, weights=years),
            model.predict(new),
            small.predict(new),
        )
    )
    assert constant < 1.1 * before  # so a constant is nearly as good on the scale of the loss
    assert after - before < 0.1 * (constant - before)
    assert count_leaves(small) < count_leaves(model) / 4


@pytest.mark.parametrize("library", LIBRARIES)
def test_a_quantile_is_judged_and_refitted_by_its_pinball_loss(library):
    rng, X, signal = draw()
    y = 3 * signal + rng.normal(size=len(X)) * (0.5 + abs(X[:, 4]))
    model = train(library, "quantile", X[TRAIN], y[TRAIN], rounds=200)
    options = {"validation": (X[VALID], y[VALID]), "random_state": 0}
    small, report = shrink(model, X[TRAIN], y[TRAIN], return_report=True, **options)
    tiny = shrink(model, X[TRAIN], y[TRAIN], max_leaves=6, **options)

    def pinball(model, rows):
        return metrics.mean_pinball_loss(y[rows], model.predict(X[rows]), alpha=0.9)

    assert report.table["score"]["after"] == pytest.approx(-pinball(small, VALID), rel=1e-5)
    assert pinball(small, TEST) < 1.04 * pinball(model, TEST)
    assert count_leaves(small) < count_leaves(model) / 3
    assert np.mean(tiny.predict(X) > y) == pytest.approx(0.9, abs=0.03)


@pytest.mark.parametrize("case", ["noise", "catboost", "target encoder"])
def test_passing_y_does_no_harm(case):
    rng, X, signal = draw(12_000)
    X = pd.DataFrame(X).add_prefix("x")
    y = signal + rng.normal(0, 5 if case == "noise" else 1.5, len(X))
    if case != "noise":
        X["shop"] = pd.Categorical(rng.integers(2500, size=len(X)).astype(str))
        y += X["shop"].cat.codes.to_numpy() % 3
    if case == "target encoder":
        encoder = make_column_transformer((TargetEncoder(), ["shop"]), remainder="passthrough")
        model = make_pipeline(encoder, sk.HistGradientBoostingRegressor(max_depth=3))
        model.fit(X[TRAIN], y[TRAIN])
    else:
        model = train(
            "lightgbm" if case == "noise" else case, "squared", X[TRAIN], y[TRAIN], depth=3
        )
    without, with_y = (
        rmse(shrink(model, X[TRAIN], labels, max_leaves=200, random_state=0), X[5000:], y[5000:])
        for labels in (None, y[TRAIN])
    )
    assert with_y < 1.002 * without


@pytest.mark.parametrize("task", ["poisson", "squared", "binary"])
@pytest.mark.parametrize("library", WITH_OFFSET)
def test_an_offset_works_and_leaving_it_out_keeps_the_total(library, task):
    rng, X, signal = draw(20_000)
    offset = X[:, 4] + 0.5 * X[:, 0] + np.log(rng.uniform(0.05, 1, len(X)))
    raw = 0.5 * signal + offset
    y = {"poisson": rng.poisson(np.exp(raw - 1)), "squared": rng.normal(raw, 0.5)}.get(
        task, 1 * (rng.random(len(X)) < expit(raw))
    )
    model = train(library, task, X[TRAIN], y[TRAIN], offset=offset[TRAIN], depth=3)
    before = answers(model, task, X[TEST], offset[TEST])
    validation = {"X": X[VALID], "y": y[VALID], "offset": offset[VALID]}
    for labels, options in [
        (y[TRAIN], {"offset": offset[TRAIN], "validation": validation}),
        (None, {"offset": offset[TRAIN], "max_leaves": 100}),
        (y[TRAIN], {"max_leaves": 100}),
        (None, {"max_leaves": 100}),
    ]:
        small = shrink(model, X[TRAIN], labels, random_state=0, **options)
        after = answers(small, task, X[TEST], offset[TEST])
        assert after.mean() == pytest.approx(before.mean(), rel=0.05)
        assert np.corrcoef(before, after)[0, 1] > 0.95
        assert count_leaves(small) < count_leaves(model) / 2


@pytest.mark.parametrize("source", ["a feature", "an earlier model", None])
@pytest.mark.parametrize("library", WITH_OFFSET)
def test_a_classifiers_labels_do_no_harm_if_its_offset_is_left_out(library, source):
    rng, X, signal = draw(3000)
    offset = {"a feature": X[:, 4], "an earlier model": 0.7 * signal}.get(source, 0 * signal)
    y = 1 * (rng.random(len(X)) < expit(signal + offset))
    model = train(library, "binary", X, y, offset=offset if source else None, depth=3)
    with warnings.catch_warnings(record=True, action="always") as caught:
        small = shrink(model, X, y, max_leaves=30, random_state=0)
    assert any("pass that as offset" in str(w.message) for w in caught) == bool(source)
    if source:
        imitation = shrink(model, X, max_leaves=30, random_state=0)
        np.testing.assert_allclose(small.predict_proba(X), imitation.predict_proba(X), atol=1e-6)


@pytest.mark.parametrize("library", WITH_OFFSET)
def test_labels_are_not_learnt_where_a_lost_offset_looks_like_underfitting(library):
    rng, X, _ = draw(2000)
    offset = 0.6 * X[:, :4].sum(axis=1)
    y = 1 * (rng.random(len(X)) < expit(offset + X[:, 1]))
    model = train(library, "binary", X, y, offset=offset, rounds=30)
    with pytest.warns(UserWarning, match="pass that as offset"):
        small = shrink(model, X, y, max_leaves=30, random_state=0)
    imitation = shrink(model, X, max_leaves=30, random_state=0)
    np.testing.assert_allclose(small.predict_proba(X), imitation.predict_proba(X), atol=1e-6)


@pytest.mark.filterwarnings("error:The labels hold a plain effect")
def test_a_model_that_is_merely_unsure_keeps_its_labels():
    X, y = load_breast_cancer(return_X_y=True)
    model = pytest.importorskip("lightgbm").LGBMClassifier(n_estimators=20, verbose=-1).fit(X, y)
    small, imitation = (shrink(model, X, own, max_leaves=30, random_state=0) for own in (y, None))
    losses = [metrics.log_loss(y, each.predict_proba(X)) for each in (small, imitation)]
    assert losses[0] < losses[1]


@pytest.mark.parametrize("library", WITH_OFFSET)
def test_the_rivals_get_the_offset_too(library, monkeypatch):
    monkeypatch.setattr(rivals, "QUICK", rivals.Grid((8,), (0.3,), 250))
    rng, X, signal = draw(10_000)
    offset = rng.normal(size=len(X))
    y = rng.poisson(np.exp(offset + 0.5 * signal))
    model = train(library, "poisson", X[TRAIN], y[TRAIN], offset=offset[TRAIN], depth=3)
    validation = {"X": X[VALID], "y": y[VALID], "offset": offset[VALID]}
    curve = shrink_curve(model, X[TRAIN], y[TRAIN], offset=offset[TRAIN], validation=validation)
    deviance = metrics.mean_poisson_deviance(
        y[VALID], answers(model, "poisson", X[VALID], offset[VALID])
    )
    best = -curve.groupby("method")["score"].max()
    assert best["original"] == pytest.approx(deviance, rel=1e-4)
    assert best.max() < 1.1 * deviance


@pytest.mark.parametrize("library", ["xgboost", "lightgbm"])
@pytest.mark.parametrize("budget", ["size", "tolerance"])
def test_a_custom_loss_is_imitated(library, budget):
    module, (rng, X, signal) = pytest.importorskip(library), draw(15_000)
    y = signal + rng.normal(size=len(X))

    def asymmetric(predicted, rows):
        weights = np.where(predicted < rows.get_label(), 10.0, 1.0)
        return weights * (predicted - rows.get_label()), weights

    if library == "xgboost":
        model = module.train(
            {"max_depth": 3, "eta": 0.1}, module.DMatrix(X[TRAIN], y[TRAIN]), 100, obj=asymmetric
        )
    else:
        settings = {"objective": asymmetric, "num_leaves": 8, "verbose": -1}
        model = module.train(settings, module.Dataset(X[TRAIN], y[TRAIN]), 100)
    options = {"max_leaves": 150} if budget == "size" else {"validation": (X[VALID], y[VALID])}
    small = shrink(model, X[TRAIN], y[TRAIN], random_state=0, **options)
    before, after = (getattr(m, "inplace_predict", m.predict)(X[TEST]) for m in (model, small))
    assert before.mean() > y.mean() + 0.5
    assert metrics.r2_score(before, after) > 0.98
    assert count_leaves(small) < count_leaves(model) / 2


def test_labels_on_another_scale_are_not_used():
    _, X, signal = draw(2000)
    model = train("histogram", "squared", X, signal)
    with pytest.warns(UserWarning, match="pass that as offset.*another scale"):
        small = shrink(model, X, np.exp(signal), max_leaves=100, random_state=0)
    assert metrics.r2_score(model.predict(X), small.predict(X)) > 0.98


@pytest.mark.parametrize("has_labels", [True, False])
def test_a_sample_keeps_rare_classes(has_labels, monkeypatch):
    monkeypatch.setattr(read, "Settings", lambda: Settings(largest_sample=2000))
    rng, X, signal = draw(300_000)
    y = 1 * (rng.random(len(X)) < expit(1.2 * signal - 8))
    rows, new = slice(0, 150_000), slice(150_000, None)
    model = sk.HistGradientBoostingClassifier(
        max_depth=3, l2_regularization=5, early_stopping=False
    )
    model.fit(X[rows], y[rows])
    sample = read.read_task(model, (X[rows], y[rows]), random_state=0).training.rows
    assert len(sample) == 2000
    assert sample.y.sum() > 0.7 * y[rows].sum()
    assert np.average(sample.y, weights=sample.weights) == pytest.approx(y[rows].mean(), 0.1)
    small = shrink(model, X[rows], y[rows] if has_labels else None, max_leaves=60, random_state=0)
    before, after = (m.predict_proba(X[new])[:, 1] for m in (model, small))
    assert metrics.roc_auc_score(y[new], after) > metrics.roc_auc_score(y[new], before) - 0.01
    assert after.mean() == pytest.approx(before.mean(), rel=0.1)


@pytest.mark.parametrize("library", ["lightgbm", "xgboost"])
def test_a_thousand_categories(library):
    rng = np.random.default_rng(0)
    codes, effects = rng.integers(1000, size=25_000), rng.normal(0, 2, 1000)
    X = pd.DataFrame({"shop": pd.Categorical(codes), "x": rng.normal(size=len(codes))})
    y = effects[codes] + X["x"] + rng.normal(size=len(codes))
    model = train(library, "squared", X[:20_000], y[:20_000], rounds=150)
    small = shrink(model, X[:20_000], y[:20_000], max_leaves=100, random_state=0)
    assert rmse(small, X[20_000:], y[20_000:]) < 1.03 * rmse(model, X[20_000:], y[20_000:])


@pytest.mark.parametrize("lacking", range(4))
@pytest.mark.parametrize("library", [*LIBRARIES, "one-hot"])
def test_a_category_that_x_lacks_keeps_its_prediction(library, lacking):
    rng = np.random.default_rng(0)
    codes = rng.integers(8, size=4000)
    X = pd.DataFrame({"kind": pd.Categorical(codes.astype(str)), "x": rng.normal(size=4000)})
    y = np.array([-3, 3, 1, -1.5, 0, 0.3, -0.3, 0.6])[codes] + X["x"]
    X = pd.get_dummies(X) if library == "one-hot" else X
    model = train("lightgbm" if library == "one-hot" else library, "squared", X, y)
    is_kept = codes != lacking
    small = shrink(model, X[is_kept], y[is_kept], max_leaves=120, random_state=0)
    assert rmse(small, X[~is_kept], model.predict(X[~is_kept])) < 0.35


@pytest.mark.parametrize("library", LIBRARIES)
def test_validation_rows_that_the_model_would_misread_are_refused(library):
    rng, X, signal = draw(4000)
    y = signal + rng.normal(0, 0.5, len(X))
    model = train(library, "squared", X[:2000], y[:2000])
    for order in ([4, 1, 2, 3, 0], [0, 4, 2, 3, 1], [4, 3, 2, 1, 0]):
        with pytest.raises(
            ValueError, match=r"Column . of X seems to be column . of the validation"
        ):
            shrink(model, X[:2000], y[:2000], validation=(X[2000:, order], y[2000:]))
    with pytest.raises(ValueError, match="does not beat a constant"):
        shrink(model, X[:2000], y[:2000], validation=(X[2000:], rng.permutation(y[2000:])))
    X = pd.DataFrame({"x": X[:, 0], "kind": pd.cut(X[:, 1], 4, labels=list("abcd"), ordered=False)})
    model, kind = train(library, "squared", X[:2000], y[:2000]), X["kind"][2000:]
    for column, message in [
        (kind.cat.rename_categories(str.upper), "lack the common categories"),
        (kind.cat.codes, "holds categories in X, and numbers in the validation rows"),
    ]:
        with pytest.raises(ValueError, match=message):
            shrink(model, X[:2000], y[:2000], validation=(X[2000:].assign(kind=column), y[2000:]))


@pytest.mark.parametrize("has_labels", [True, False])
@pytest.mark.parametrize("marker", [-999, 0])
def test_a_lost_marker_of_missing_values(marker, has_labels):
    xgboost, (rng, X, signal) = pytest.importorskip("xgboost"), draw(8000)
    is_gap = rng.random(X.shape) < 0.3
    y, X = signal + 2 * is_gap[:, 0], np.where(is_gap, marker, X)
    rows = xgboost.DMatrix(
        X[TRAIN] if marker else scipy.sparse.csr_matrix(X[TRAIN]), y[TRAIN], missing=marker or None
    )
    model, labels = xgboost.train({"max_depth": 4}, rows, 60), y[TRAIN] if has_labels else None
    with pytest.raises(ValueError, match=f"Pass missing={marker}"):
        shrink(model, X[TRAIN], labels, max_leaves=200)
    small = shrink(model, X[TRAIN], labels, max_leaves=200, missing=marker, random_state=0)
    before, after = (
        np.std(m.inplace_predict(X[5000:], missing=marker) - y[5000:]) for m in (model, small)
    )
    assert after < 1.05 * before
    honest = xgboost.train({"max_depth": 4}, xgboost.DMatrix(X[TRAIN], y[TRAIN]), 60)
    assert count_leaves(shrink(honest, X[5000:], max_leaves=20)) <= 20


def test_a_poisson_forest_predicts_nothing_negative():
    rng, X, signal = draw(3000)
    y = rng.poisson(np.exp(signal - 1).clip(max=30))
    model = sk.RandomForestRegressor(30, criterion="poisson", min_samples_leaf=5, random_state=0)
    small = shrink(
        model.fit(X[:2000], y[:2000]), X[:2000], y[:2000], max_leaves=400, random_state=0
    )
    assert min(tree.tree_.value.min() for tree in small.estimators_) > 0
    before, after = (
        metrics.mean_poisson_deviance(y[2000:], m.predict(X[2000:])) for m in (model, small)
    )
    assert after < 1.1 * before


def test_a_costly_budget_says_so_and_training_rows_show_no_gain():
    rng, X, signal = draw(4000)
    y = signal + rng.normal(0, 0.3, len(X))
    model = train("histogram", "squared", X[:2000], y[:2000], rounds=15)
    with pytest.warns(UserWarning, match=r"loses \d+% of what the original gains over a constant"):
        shrink(model, X[:2000], y[:2000], validation=(X[2000:], y[2000:]), max_leaves=2)
    with pytest.warns(UserWarning, match=r"misses \d+% of how the original's answers vary"):
        shrink(model, X[:2000], y[:2000], max_leaves=2)
    for scoring in (None, "r2"):
        with warnings.catch_warnings(action="error"):
            _, report = shrink(model, X, y, max_leaves=100, scoring=scoring, return_report=True)
        assert report.difference < 0
        assert "against the original's answers" in str(report)


@pytest.mark.parametrize("has_validation", [True, False])
def test_a_failed_search_gives_way_to_the_first_rounds(has_validation, monkeypatch):
    monkeypatch.setattr("boostprune.shrinking.solver.path.regrow", lambda *_: None)
    monkeypatch.setattr("boostprune.shrinking.solver.path.Paths.can_cut", False)
    _, X, y = draw(2000)
    model = train("histogram", "squared", X[:1000], y[:1000], depth=2)
    validation = (X[1000:], y[1000:]) if has_validation else None
    small, report = shrink(
        model, X[:1000], y[:1000], max_leaves=100, validation=validation, return_report=True
    )
    assert f"merely the first {small.n_iter_} of the original's 80 trees" in report.note
    np.testing.assert_allclose(small.predict(X), list(model.staged_predict(X))[small.n_iter_ - 1])
    assert count_leaves(small) > 96


def test_fractional_labels():
    xgboost, lightgbm, catboost = map(pytest.importorskip, ["xgboost", "lightgbm", "catboost"])
    _, X, signal = draw(3000)
    y, quiet = expit(signal), {"verbose": 0, "allow_writing_files": False}
    for model in [
        xgboost.XGBRegressor(objective="reg:logistic", max_depth=3),
        lightgbm.LGBMRegressor(objective="cross_entropy", verbose=-1),
        catboost.CatBoostClassifier(100, loss_function="CrossEntropy", learning_rate=0.2, **quiet),
        catboost.CatBoostClassifier(100, target_border=0.3, learning_rate=0.2, **quiet),
    ]:
        model.fit(X[:1500], y[:1500])
        small = shrink(
            model, X[:1500], y[:1500], validation=(X[1500:], y[1500:]), relative_tolerance=0.1
        )
        before, after = (getattr(m, "predict_proba", m.predict)(X) for m in (model, small))
        assert np.abs(before - after).mean() < 0.06
        assert count_leaves(small) < count_leaves(model)
