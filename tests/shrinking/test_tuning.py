"""What the trial runs choose."""

import pytest
from sklearn.datasets import make_friedman1

from boostprune.shrinking import tuning
from boostprune.shrinking.run import Shrinking
from boostprune.shrinking.solver.settings import Settings


def test_a_small_trials_slight_gain_does_not_lower_the_ridge(monkeypatch):
    X, y = make_friedman1(3000, noise=1, random_state=0)
    model = pytest.importorskip("lightgbm").LGBMRegressor(n_jobs=1, verbose=-1).fit(X, y)

    def ridge():
        return Shrinking(model, X, y, random_state=0).paths(1000).settings.ridge

    assert ridge() == Settings.ridge
    monkeypatch.setattr(tuning, "LEAST_GAIN", 0)
    assert ridge() < Settings.ridge
