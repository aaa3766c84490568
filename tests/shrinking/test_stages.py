"""No stage changes what it is given, and a leak is found by what a step does."""

import numpy as np
import pandas as pd
import pytest
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.compose import make_column_transformer
from sklearn.ensemble import GradientBoostingRegressor
from sklearn.feature_selection import SelectKBest, f_regression
from sklearn.frozen import FrozenEstimator
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler, TargetEncoder
from sklearn.random_projection import GaussianRandomProjection

from boostprune.shrinking.budget import Budget
from boostprune.shrinking.diagnosis import MISFIT
from boostprune.shrinking.read import read_task
from boostprune.shrinking.stages import solve
from boostprune.shrinking.tune import tune

pytestmark = pytest.mark.filterwarnings("ignore")
RNG = np.random.default_rng(0)
X = pd.DataFrame(RNG.integers(9, size=(400, 3)) * 1.0, columns=["a", "b", "c"])
Y = (X["a"] + X["b"] % 2 + RNG.normal(0, 0.5, 400)).to_numpy()


def trees(n_estimators=15, **settings):
    return GradientBoostingRegressor(n_estimators=n_estimators, random_state=0, **settings)


def test_a_task_gives_the_same_model_whatever_was_asked_of_it_before():
    model, budget = trees().fit(X, Y), Budget(max_leaves=12)
    fresh, used = (read_task(model, (X, Y), None, budget, random_state=0) for _ in range(2))
    tune(used), used.between, solve(used)
    np.testing.assert_array_equal(solve(used).model.predict(X), solve(fresh).model.predict(X))
    np.testing.assert_array_equal(used.between.truth, fresh.between.truth)


def test_a_doubt_from_tuning_is_returned_and_not_stored():
    task = read_task(trees(learning_rate=0.01).fit(X, Y), (X, Y), random_state=0)
    assert (tune(task).task.doubt, task.doubt) == (MISFIT, "")


class Shops(TransformerMixin, BaseEstimator):
    """A target encoder that does not say so."""

    def fit(self, X, y):
        self.means_ = pd.Series(y).groupby(X["a"].to_numpy()).mean()
        return self

    def transform(self, X):
        return X.assign(a=X["a"].map(self.means_))


class Plain:
    """A step that knows nothing of scikit-learn."""

    def fit(self, X, y):
        return self

    def transform(self, X):
        return 2 * X


class MeanEncoder(StandardScaler):
    """A step that only sounds like one."""


def among_others(step):
    return make_column_transformer((step, ["a", "b"]), remainder="passthrough")


@pytest.mark.parametrize(
    ("step", "leaks"),
    [
        (Shops(), True),
        (among_others(TargetEncoder()), True),
        (FrozenEstimator(TargetEncoder().fit(X, Y)), True),
        (among_others(FrozenEstimator(TargetEncoder().fit(X[["a", "b"]], Y))), True),
        (MeanEncoder(), False),
        (Plain(), False),
        (OneHotEncoder(), False),
        (GaussianRandomProjection(2), False),
        (SelectKBest(f_regression, k=2), False),
        (among_others(make_pipeline(StandardScaler(), SelectKBest(f_regression, k=1))), False),
    ],
)
def test_a_step_leaks_if_its_output_depends_on_y(step, leaks):
    task = read_task(make_pipeline(step, trees()).fit(X, Y), (X, Y), None, Budget(max_leaves=4))
    assert bool(task.withheld) == leaks
    assert any("made from the labels" in note for note in solve(task).choice.notes) == leaks


def test_labels_with_the_index_of_x_in_another_order_are_refused():
    model, shuffled = trees().fit(X, Y), pd.Series(Y).sample(frac=1, random_state=0)
    with pytest.raises(ValueError, match="order"):
        read_task(model, (X, shuffled))
