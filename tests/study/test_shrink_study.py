"""The shrinking study's choices and summaries. docs/shrink.md runs it from end to end."""

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import make_friedman1
from sklearn.ensemble import GradientBoostingRegressor
from sklearn.linear_model import LinearRegression

from boostprune.shrinking import curve
from boostprune.shrinking.run import Shrinking
from boostprune.study.shrink.analysis import beside_the_original, sizes_at_the_tolerance
from boostprune.study.shrink.contest import _rows
from boostprune.study.shrink.rivals import selected_trees

X, Y = make_friedman1(900, 5, noise=1, random_state=0)
TRAINING, VALIDATION, TEST = zip(np.split(X, 3), np.split(Y, 3), strict=True)


@pytest.fixture(scope="module")
def model():
    return GradientBoostingRegressor(n_estimators=12, random_state=0).fit(*TRAINING)


def test_test_rows_choose_nothing(model, monkeypatch):
    monkeypatch.setattr(curve, "RATES", (0.5,))
    first, second = (
        pd.DataFrame(_rows(model, TRAINING, VALIDATION, test, np.asarray, 0))
        for test in (TEST, (TEST[0], TEST[1][::-1]))
    )
    chosen = ["method", "leaves", "validation_error"]
    pd.testing.assert_frame_equal(first[chosen], second[chosen])
    assert first["method"].nunique() == 7
    assert first["test_error"][0] == pytest.approx(
        np.sqrt(np.mean((model.predict(TEST[0]) - TEST[1]) ** 2))
    )


def test_tree_selection_starts_with_the_best_least_squares_fit(model):
    run = Shrinking(model, *TRAINING, random_state=0)
    (candidate,) = selected_trees(run, run.scorer(), [8])
    whole, each = (
        model.predict(TRAINING[0]),
        [t.predict(TRAINING[0])[:, None] for (t,) in model.estimators_],
    )
    fits = [LinearRegression().fit(own, whole).predict(own) for own in each]
    expected = min(fits, key=lambda fit: np.sum((fit - whole) ** 2))
    np.testing.assert_allclose(candidate.tree_sum.raw(run.training.columns)[:, 0], expected)


def test_a_size_is_the_first_within_the_tolerance():
    rows = [("original", 100, 1.0), ("default", 5, 1.1), ("retrained", 50, 1.03)]
    rows += [("shrink", 5, 1.1), ("shrink", 10, 1.015), ("shrink", 20, 1.0)]
    curves = pd.DataFrame(rows, columns=["method", "leaves", "test_error"])
    curves = curves.assign(group="report", dataset="d", model="forest", split=0, bytes=1, latency=1)
    sizes = sizes_at_the_tolerance(beside_the_original(curves)).set_index("method")
    assert sizes["fewer_leaves"].to_dict() == {
        "default": 20,
        "original": 1,
        "retrained": 1,
        "shrink": 10,
    }
    assert sizes["is_within"].tolist() == [False, True, False, True]
