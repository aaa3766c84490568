"""Nearly separable classes, on which a quadratic model of the loss soon fails."""

import numpy as np
import pytest
from sklearn.model_selection import train_test_split

from boostprune import BoostedTrees, load_table, shrink
from boostprune.trees.links import LOGISTIC, SOFTMAX
from boostprune.trees.losses import LogLoss, Targets


@pytest.mark.parametrize("link", [LOGISTIC, SOFTMAX])
def test_a_loss_stays_exact_for_huge_outputs(link):
    """Otherwise the refit would be rewarded for running away."""
    raw = np.array([[5000.0, -900, 2], [-4000, -950, 1]])[:, :, None]
    targets = np.array([[0.9, 0.5, 0.2], [0.1, 0.5, 0.8]])[:, :, None]
    totals = np.logaddexp(0, raw).sum() if link == LOGISTIC else np.logaddexp(*raw).sum()
    value, _ = LogLoss(link).evaluate(raw, Targets.of(targets, np.ones(3)))
    assert value == pytest.approx(totals - np.vdot(targets, raw))


@pytest.mark.slow
def test_a_large_budget_on_vowel_does_not_run_away(shared):
    X, y = load_table(shared / "datasets/vowel.arff", -1)
    X, X_test, y, y_test = train_test_split(
        X.select_dtypes(float), y, test_size=0.1, random_state=0
    )
    model = BoostedTrees(vote="majority", random_state=0).fit(X, y)
    small = shrink(model, X, y, max_leaves=1625, form="free", random_state=0)
    assert small.score(X_test, y_test) > model.score(X_test, y_test) - 0.06
