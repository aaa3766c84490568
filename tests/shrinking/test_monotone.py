"""`monotone` speaks of the user's columns and prediction, whatever lies around the trees."""

import numpy as np
import pandas as pd
import pytest
from sklearn.compose import TransformedTargetRegressor, make_column_transformer
from sklearn.decomposition import PCA
from sklearn.ensemble import HistGradientBoostingRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder, StandardScaler

from boostprune import shrink

pytestmark = pytest.mark.filterwarnings("ignore")
RNG = np.random.default_rng(0)
X = pd.DataFrame(RNG.uniform(1, 9, (600, 3)), columns=["age", "debt", "noise"])
X["town"] = RNG.choice(list("abc"), 600)
Y = 30 + X["age"] + 2 * np.sin(2 * X["age"]) - X["debt"] + 3 * (X["town"] == "a")
NUMBERS = X.drop(columns="town")


def trees():
    return HistGradientBoostingRegressor(max_iter=25, learning_rate=0.3, max_depth=3)


def piped(step=None):
    parts = (OneHotEncoder(), ["town"]), (step or StandardScaler(), ["debt", "age"])
    return make_pipeline(make_column_transformer(*parts), trees()).fit(X, Y)


def shrunk(model, rows, monotone):
    return shrink(
        model, rows, Y, max_leaves=40, monotone=monotone, random_state=0, return_report=True
    )


def assert_rises_with_age(small, rows):
    found = np.array([small.predict(rows[:20].assign(age=age)) for age in np.linspace(1, 9, 40)])
    assert np.diff(found, axis=0).min() >= 0
    assert (found[-1] - found[0]).min() > 4


def test_a_decreasing_target_transform():
    model = TransformedTargetRegressor(trees(), func=np.reciprocal, inverse_func=np.reciprocal)
    small, report = shrunk(model.fit(NUMBERS, Y), NUMBERS, {"age": 1})
    assert_rises_with_age(small, NUMBERS)
    assert report.monotone == {"age": 1}


@pytest.mark.parametrize(
    ("step", "name"),
    [(None, "age"), (None, "standardscaler__age"), (FunctionTransformer(np.negative), "age")],
)
def test_names_behind_a_column_transformer(step, name):
    small, report = shrunk(piped(step), X, {name: 1})
    assert_rises_with_age(small, X)
    assert (report.features, report.monotone) == (("age", "debt", "town"), {"age": 1})
    assert "only on X's values" in report.note


def test_a_position_behind_a_step_that_keeps_the_order():
    model = make_pipeline(StandardScaler(), trees()).fit(NUMBERS, Y)
    assert_rises_with_age(shrunk(model, NUMBERS, {0: 1})[0], NUMBERS)


@pytest.mark.parametrize(
    ("step", "monotone", "message"),
    [
        (None, {0: 1}, "position 0 in monotone is ambiguous.*'age'"),
        (None, [1, 0, 0, 0], "position 0 in monotone is ambiguous"),
        (None, {"town": 1}, "holds categories"),
        (None, {"aeg": 1}, "Unknown feature in monotone"),
        (None, {"age": 1, "standardscaler__age": -1}, "two signs"),
        (PCA(), {"age": 1}, "is mixed with other features"),
    ],
)
def test_what_has_no_clear_meaning_is_refused(step, monotone, message):
    with pytest.raises(ValueError, match=message):
        shrunk(piped(step), X, monotone)
