"""The compiled scores against scikit-learn's, and their intervals against formulas."""

import numpy as np
import pytest
from scipy import stats
from sklearn.datasets import make_classification, make_regression
from sklearn.metrics import average_precision_score, get_scorer
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from boostprune.scoring.metrics import (
    RAREST_PRECISION,
    REGRESSION_METRICS,
    ROOT_BRIER,
    label_metrics,
    probability_metrics,
)
from boostprune.scoring.scorer import Scorer

PROBABILITY = [
    name for name in probability_metrics(2) if name not in (ROOT_BRIER, RAREST_PRECISION)
]
CASES = [(2, name) for name in (*label_metrics(1), *PROBABILITY, "average_precision")]
CASES += [(4, name) for name in (*label_metrics(None), "neg_log_loss", "roc_auc_ovr")]
CASES += [(4, "matthews_corrcoef"), (0, "explained_variance")]
CASES += [(0, name) for name in REGRESSION_METRICS]


@pytest.mark.filterwarnings("ignore:Precision is ill-defined")
@pytest.mark.parametrize("is_weighted", [False, True])
@pytest.mark.parametrize(("n_classes", "name"), CASES)
def test_scores_are_scikit_learns(n_classes, name, is_weighted):
    if n_classes:
        X, y = make_classification(300, n_informative=6, n_classes=n_classes, random_state=0)
        y = y + 1  # so that the positive class is the first
        model = DecisionTreeClassifier(max_depth=3, random_state=0).fit(X[:60], y[:60])
        outputs = model.predict_proba(X)  # with ties, zeros and ones
    else:
        X, y = make_regression(300, 4, random_state=0)
        model = DecisionTreeRegressor(max_depth=3).fit(X[:60], y[:60])
        outputs = model.predict(X)[:, None]
    if name == "average_precision" or name == "neg_brier_score":
        y, model.classes_ = y - 1, model.classes_ - 1
    weights = np.random.default_rng(0).integers(4, size=300) if is_weighted else None
    expected = get_scorer(name)(model, X, y, sample_weight=weights)
    for scoring in (name, get_scorer(name)):
        scorer = Scorer(scoring, getattr(model, "classes_", None), X, y, weights)
        found = scorer.score(outputs), scorer.of_model(model).value
        assert found == pytest.approx((expected, expected))


def test_a_paired_interval_of_a_mean_is_students():
    rng = np.random.default_rng(0)
    y, first, second = rng.normal(size=(3, 40))
    for scoring in ("neg_mean_squared_error", get_scorer("neg_mean_squared_error")):
        scorer = Scorer(scoring, None, None, y)
        difference = scorer.of_outputs(first[:, None]) - scorer.of_outputs(second[:, None])
        expected = stats.ttest_rel((second - y) ** 2, (first - y) ** 2).confidence_interval()
        ends = difference.value + np.array([-1, 1]) * difference.margin()
        np.testing.assert_allclose(ends, expected)


def test_intervals_of_the_auc_cover_the_truth():
    rng, covered = np.random.default_rng(0), []
    for _ in range(200):
        y = rng.integers(2, size=300)
        scores = stats.norm.cdf(y + rng.normal(size=300))
        auc = Scorer("roc_auc", np.arange(2), None, y).of_outputs(np.c_[1 - scores, scores])
        covered.append(abs(auc.value - stats.norm.cdf(0.5**0.5)) <= auc.margin())
    assert 0.91 <= np.mean(covered) <= 0.99


def test_an_undefined_score_is_an_error():
    with pytest.raises(ValueError, match="scoring='roc_auc' is undefined"):
        Scorer("roc_auc", np.arange(2), None, [1, 1]).score(np.eye(2))
    with pytest.raises(ValueError, match=r"which of .'a', 'b'. is positive"):
        Scorer("f1", np.array(["a", "b"]), None, ["a", "b"])


@pytest.mark.parametrize("rarer", [0, 1])
def test_the_precision_of_the_rarer_class(rarer):
    rng = np.random.default_rng(0)
    y = np.where(rng.random(200) < 0.2, rarer, 1 - rarer)
    chance = 0.3 * y + 0.7 * rng.random(200)
    outputs = np.column_stack([1 - chance, chance])
    expected = average_precision_score(y == rarer, outputs[:, rarer])
    found = Scorer(RAREST_PRECISION, np.arange(2), None, y).score(outputs)
    assert found == pytest.approx(expected)
