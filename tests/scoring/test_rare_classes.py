"""A bound on the fall of a score must allow for what one row of a rare class can change."""

import numpy as np
import pytest
from scipy.stats import beta
from sklearn.metrics import get_scorer, make_scorer, recall_score

from boostprune.scoring.scorer import Scorer

TWO, Y = np.arange(2), 1 * (np.arange(1500) < 15)
AT_A_THRESHOLD = make_scorer(
    lambda y, chance: np.mean(chance[y == 1] >= 0.3), response_method="predict_proba"
)


def outputs_of(labels):
    return 0.1 + 0.8 * np.eye(2)[labels]


@pytest.mark.parametrize(
    ("scoring", "reach"),
    [
        ("accuracy", 1 / 1500),
        ("recall", 1 / 15),
        ("precision", 1 / 16),
        ("f1", 1 / 29),
        ("balanced_accuracy", 1 / 30),
        ("recall_macro", 1 / 30),
        ("roc_auc", 1 / 30),
        ("jaccard", 1 / 15),
        (get_scorer("recall"), 1 / 15),
        (make_scorer(lambda y, said: 100 * recall_score(y, said)), 100 / 15),
        (AT_A_THRESHOLD, 1 / 15),
    ],
)
def test_what_one_row_can_change(scoring, reach):
    assert Scorer(scoring, TWO, None, Y).of_outputs(outputs_of(Y)).reach() == pytest.approx(reach)


def test_the_heaviest_row_counts_and_so_does_a_class_without_rows():
    weights = np.where(np.arange(1500) == 3, 7.0, 1.0)
    found = Scorer("recall", TWO, None, Y, weights).of_outputs(outputs_of(Y))
    assert found.reach() == pytest.approx(7 / 21)
    classes = np.array(["a", "longer"])
    for scoring in ("recall", make_scorer(recall_score, pos_label="longer", zero_division=0)):
        scorer = Scorer(scoring, classes, None, ["a"] * 1500, positive="longer")
        assert scorer.of_outputs(outputs_of(0 * Y)).reach() == 1


@pytest.mark.parametrize("n_positives", [15, 200])
@pytest.mark.parametrize("n_lost", [0, 1, 4])
def test_the_bound_on_recall_is_near_the_exact_one(n_positives, n_lost):
    y = 1 * (np.arange(1500) < n_positives)
    scorer, said = Scorer("recall", TWO, None, y), y * (np.arange(1500) >= n_lost)
    fall = scorer.of_outputs(outputs_of(y)) - scorer.of_outputs(outputs_of(said))
    exact = beta.ppf(0.95, n_lost + 1, n_positives - n_lost)
    assert 0.99 * exact <= fall.value + fall.safe_margin(0.95) <= 1.25 * exact


def share_covered(scoring, is_weighted, lost, n_runs):
    """Draw 600 rows with 3% of positives. The new model loses some, more so if they are heavy."""
    rng = np.random.default_rng(0)

    def fall(n_rows):
        y, weights = 1 * (rng.random(n_rows) < 0.03), 1 + 4.0 * (rng.random(n_rows) < 0.2)
        old = 1 * (rng.random(n_rows) < np.where(y, 0.8, 0.01))
        new = old * (rng.random(n_rows) >= lost * y * weights / 1.8)
        scorer = Scorer(scoring, TWO, None, y, weights if is_weighted else None)
        return scorer.of_outputs(outputs_of(old)) - scorer.of_outputs(outputs_of(new))

    truth, runs = fall(500_000).value, (fall(600) for _ in range(n_runs))
    return np.mean([truth <= run.value + run.safe_margin(0.95) for run in runs])


@pytest.mark.parametrize("is_weighted", [False, True])
@pytest.mark.parametrize("scoring", ["recall", "precision", "f1_macro", "balanced_accuracy"])
def test_the_bound_covers_the_true_fall(scoring, is_weighted):
    assert share_covered(scoring, is_weighted, lost=0.15, n_runs=100) >= 0.93
