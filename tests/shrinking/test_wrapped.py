"""Calibrated classifiers, transformed targets and balanced forests."""

import pickle

import numpy as np
import pytest
from scipy.special import expit
from sklearn import ensemble as sk
from sklearn import metrics
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import TransformedTargetRegressor
from sklearn.frozen import FrozenEstimator
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from boostprune import count_leaves, shrink

pytestmark = pytest.mark.filterwarnings("ignore")
RNG = np.random.default_rng(0)
X = RNG.normal(size=(16_000, 5))
LOG_ODDS = 1.5 * X[:, 0] + X[:, 1] * (X[:, 2] > 0) - 2.5
Y = np.where(RNG.random(len(X)) < expit(LOG_ODDS), "yes", "no")
TRAIN, VALID, TEST = ((X[rows], Y[rows]) for rows in np.split(np.arange(len(X)), [3000, 6000]))
BOOSTING = sk.HistGradientBoostingClassifier(max_iter=60, class_weight="balanced")
FOREST = sk.RandomForestClassifier(30, class_weight="balanced", random_state=0)


def calibrated(kind):
    if kind == "frozen":
        frozen = FrozenEstimator(BOOSTING.fit(X[:2000], Y[:2000]))
        return CalibratedClassifierCV(frozen).fit(X[2000:3000], Y[2000:3000])
    return {
        "folds": CalibratedClassifierCV(BOOSTING, cv=3),
        "forest": CalibratedClassifierCV(FOREST, method="isotonic", cv=3),
        "pipeline inside": CalibratedClassifierCV(make_pipeline(StandardScaler(), BOOSTING), cv=3),
        "pipeline outside": make_pipeline(
            StandardScaler(), CalibratedClassifierCV(BOOSTING, cv=3, ensemble=False)
        ),
    }[kind].fit(*TRAIN)


def brier(model, rows=TEST):
    return metrics.brier_score_loss(rows[1] == "yes", model.predict_proba(rows[0])[:, 1])


@pytest.mark.parametrize(
    "kind", ["frozen", "folds", "forest", "pipeline inside", "pipeline outside"]
)
@pytest.mark.parametrize(
    "options",
    [{"max_leaves": 120}, {"validation": VALID}],
    ids=["size", "tolerance"],
)
def test_a_calibrated_model_comes_back_calibrated(kind, options):
    model = calibrated(kind)
    small, report = shrink(model, *TRAIN, random_state=0, return_report=True, **options)
    assert type(small) is type(model)
    assert count_leaves(small) <= options.get("max_leaves", count_leaves(model) / 3)
    assert len(pickle.dumps(small)) < len(pickle.dumps(model)) / 2
    said, true = small.predict_proba(TEST[0])[:, 1], expit(LOG_ODDS[6000:])
    for part in np.array_split(np.argsort(said), 5):
        # The original is up to 0.05 off, and the small model is calibrated on fewer rows.
        assert said[part].mean() == pytest.approx(true[part].mean(), abs=0.07)
    assert brier(small) < 1.04 * brier(model)
    if "max_leaves" not in options:
        expected = [-(brier(each, VALID) ** 0.5) for each in (model, small)]
        assert report.table["score"].tolist() == pytest.approx(expected)


def test_without_labels_it_keeps_the_originals_probabilities():
    model = calibrated("folds")
    before, after = (
        m.predict_proba(TEST[0])[:, 1] for m in (model, shrink(model, TRAIN[0], max_leaves=300))
    )
    assert after.mean() == pytest.approx(before.mean(), abs=0.01)
    assert after.std() == pytest.approx(before.std(), rel=0.15)


def test_a_calibrated_model_that_fits_is_copied_as_it_is():
    model = calibrated("folds")
    same = shrink(model, *TRAIN, max_leaves=10**6)
    np.testing.assert_array_equal(same.predict_proba(TEST[0]), model.predict_proba(TEST[0]))


@pytest.mark.parametrize(
    "how", [{"func": np.log, "inverse_func": np.exp}, {"transformer": StandardScaler()}]
)
def test_a_transformed_target(how):
    y = 1000 * np.exp(LOG_ODDS / 3 + np.random.default_rng(0).normal(0, 0.2, len(X)))
    model = TransformedTargetRegressor(sk.HistGradientBoostingRegressor(), **how).fit(
        X[:3000], y[:3000]
    )
    held, scoring = (X[3000:6000], y[3000:6000]), "neg_mean_absolute_error"
    small, report = shrink(
        model, X[:3000], y[:3000], validation=held, scoring=scoring, return_report=True
    )
    assert type(small) is TransformedTargetRegressor
    assert count_leaves(small) < count_leaves(model) / 3
    assert small.score(X[6000:], y[6000:]) > model.score(X[6000:], y[6000:]) - 0.02
    expected = [metrics.get_scorer(scoring)(each, *held) for each in (model, small)]
    assert report.table["score"].tolist() == pytest.approx(expected)


@pytest.mark.parametrize("form", ["same", "free"])
@pytest.mark.parametrize("strategy", ["all", 0.5])
def test_a_balanced_forest_keeps_its_balance(form, strategy):
    kind = pytest.importorskip("imblearn.ensemble").BalancedRandomForestClassifier
    model = kind(40, sampling_strategy=strategy, random_state=0).fit(*TRAIN)
    small = shrink(model, *TRAIN, max_leaves=200, form=form, random_state=0)
    assert (type(small) is kind) == (form == "same")
    assert len(pickle.dumps(small)) < len(pickle.dumps(model)) / 10
    before, after = (
        metrics.recall_score(TEST[1], m.predict(TEST[0]), pos_label="yes") for m in (model, small)
    )
    assert after == pytest.approx(before, abs=0.08)
