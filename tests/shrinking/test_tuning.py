"""What the trial runs choose."""

import pytest
from sklearn.datasets import make_friedman1

from boostprune.shrinking.budget import Budget
from boostprune.shrinking.read import read_task
from boostprune.shrinking.solver.settings import Settings
from boostprune.shrinking.tune import tune


def test_a_small_trials_slight_gain_does_not_lower_the_ridge():
    X, y = make_friedman1(3000, noise=1, random_state=0)
    model = pytest.importorskip("lightgbm").LGBMRegressor(n_jobs=1, verbose=-1).fit(X, y)

    def ridge(settings):
        budget = Budget(max_leaves=1000)
        task = read_task(model, (X, y), None, budget, random_state=0, settings=settings)
        return tune(task).paths.settings.ridge

    assert ridge(Settings()) == Settings.ridge
    assert ridge(Settings(least_gain=0)) < Settings.ridge
