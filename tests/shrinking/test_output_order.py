"""Columns of y in another order than the outputs, and outputs that are constant or noise."""

import numpy as np
import pandas as pd
import pytest
from sklearn.ensemble import GradientBoostingRegressor, RandomForestRegressor
from sklearn.linear_model import Ridge
from sklearn.multioutput import MultiOutputRegressor
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from boostprune import compare_models, count_leaves, shrink
from boostprune.shrinking.checks.outputs import wrong_order

pytestmark = [pytest.mark.filterwarnings("ignore"), pytest.mark.xdist_group("outputs")]
QUICK = {"random_state": 0, "n_jobs": 1}
RNG = np.random.default_rng(0)
X, NOISE = RNG.normal(size=(1000, 3)), RNG.normal(size=(3, 1000))
OLD, NEW = slice(400), slice(400, None)
STEP = 2.0 * (X[:, 0] > 0) + 0.3 * NOISE[0]
DEGREES = pd.DataFrame({"low": 10 + 5 * X[:, 0] + NOISE[0], "high": 14 + 5 * X[:, 0] + NOISE[1]})


def problem(answers, y):
    return wrong_order(*([column[:, None] for column in each] for each in (answers, y)), ())


@pytest.mark.parametrize(
    "y",
    [
        DEGREES,
        pd.DataFrame({"low": X[:, 0], "high": 1e5 + 1e4 * X[:, 1]}),
        pd.DataFrame({"low": X[:, 0] > 0, "high": X[:, 1] > 0}).astype(int),
        pd.DataFrame(np.digitize(X[:, :2], [0, 2.2]), columns=["low", "high"]),
    ],
    ids=["correlated", "units", "labels", "rare last class"],
)
def test_swapped_columns_are_refused_everywhere(y):
    kind = DecisionTreeClassifier if y["low"].dtype.kind == "i" else DecisionTreeRegressor
    model, swapped = kind(max_depth=5, random_state=0).fit(X[OLD], y[OLD]), y[["high", "low"]]
    message = r"output (0 seems to be column 1 of y, which is 'low'|1 .* 0 of y, which is 'high')"
    with pytest.raises(ValueError, match=message):
        compare_models(model, model, X[NEW], swapped[NEW])
    with pytest.raises(ValueError, match=message):
        shrink(model, X[OLD], swapped[OLD], max_leaves=4, **QUICK)
    assert list(compare_models(model, model, X[NEW], y[NEW]).outputs) == ["low", "high"]


def test_swapped_labels_of_numbered_classes_are_refused():
    model, names = DecisionTreeClassifier().fit(X, 1 * (X[:, :2] > 0)), np.array(["yes", "no"])
    y = names[model.predict(X)]
    assert len(compare_models(model, model, X, y, labels=names).outputs) == 2
    with pytest.raises(ValueError, match="seems to be column"):
        compare_models(model, model, X, y[:, ::-1], labels=names)


def test_a_new_model_in_another_order_is_shown_to_be_worse():
    old, new = (Ridge().fit(X, y) for y in (DEGREES, DEGREES[["high", "low"]]))
    metrics = compare_models(old, new, X, DEGREES).metrics
    assert (metrics.loc[metrics["metric"] == "RMSE", "difference"] > 3).all()


def test_the_right_order_is_not_refused():
    flat, low = np.ones(len(X)), 10 + 5 * X[:, 0]
    for value in (0, 0.1, 7.3, 230):  # beside an output that was not learnt
        for unlearnt in (1e-6, 1.3e-6, 0.7):
            answers = unlearnt * flat, np.float32(value) * flat
            assert not problem(answers, (1e-6 * np.abs(X[:, 0]), value * flat))
    assert not problem((low, low + 4), (DEGREES + 4).to_numpy().T)  # a drift
    assert not problem(1.0 * (X.T > 0), 1.0 * (X.T < 0))  # other codes, which is another mistake
    rng = np.random.default_rng(1)
    for n_rows in (1, 5, 20, 200) * 10:
        assert not problem(*rng.normal(size=(2, 6, n_rows)))


def test_outputs_of_noise_do_not_hide_a_swap():
    answers, y = np.random.default_rng(0).normal(size=(2, 40, 1000))
    answers[:2], y[:2] = X.T[:2], 100 + X.T[[1, 0]] + NOISE[:2]
    assert problem(answers, y)
    assert problem((1e-6 * X[:, 0], 0.4 * NOISE[0]), (NOISE[1], 1e-6 * NOISE[2]))


@pytest.mark.parametrize("shares_trees", [True, False])
def test_an_output_of_noise_passes_if_it_is_no_worse(shares_trees):
    y, model = np.c_[STEP, NOISE[1]], RandomForestRegressor(4, min_samples_leaf=3, random_state=0)
    model = (model if shares_trees else MultiOutputRegressor(model)).fit(X[OLD], y[OLD])
    options = {"validation": (X[NEW], y[NEW]), "return_report": True} | QUICK
    small, report = shrink(model, X[OLD], y[OLD], **options)
    before, after = (np.square(m.predict(X[NEW]) - y[NEW]).mean(0) ** 0.5 for m in (model, small))
    assert count_leaves(small) < 30
    assert (after < before * [1.02, 1]).all()
    np.testing.assert_allclose(-report.outputs["after"], after)
    assert "fits y better" not in report.note


def test_the_output_that_blocks_is_named():
    """The second has no noise, so that every leaf is needed."""
    y = pd.DataFrame({"step": STEP, "exact": 10 * np.digitize(X[:, 1], [-1, 0, 1])})
    model = DecisionTreeRegressor(max_leaf_nodes=4, random_state=0).fit(X[OLD], y[OLD])
    with pytest.warns(UserWarning, match="The closest misses in the output 'exact'.* a copy"):
        shrink(model, X[OLD], y[OLD], validation=(X[NEW], y[NEW]), **QUICK)


def test_messages_speak_of_outputs():
    y = np.c_[STEP, NOISE[1]]
    model = MultiOutputRegressor(GradientBoostingRegressor(n_estimators=8, random_state=0))
    model.fit(X[OLD], y[OLD])
    with pytest.raises(ValueError, match=r"at least 2, for a tree of each output\."):
        shrink(model, X[OLD], y[OLD], max_leaves=1)
    options = {"max_leaves": 30, "return_report": True} | QUICK
    note = shrink(model, X[OLD], y[OLD] + [5, 0], **options)[1].note
    assert "the columns of y are in the order of training" in note
    assert "offset" not in note
    forest = RandomForestRegressor(8, max_depth=2, random_state=0).fit(X[OLD], y[OLD] * [100, 1])
    note = shrink(forest, X[OLD], y[OLD] * [100, 1], **options)[1].note
    assert "or only noise: on the rows of X" in note


def test_rounding_in_a_constant_is_no_change():
    y = np.c_[STEP, np.full(len(X), 7.3)]
    old, new = (RandomForestRegressor(n, max_depth=2, random_state=0).fit(X, y) for n in (2, 7))
    assert (old.predict(X)[:, 1] != new.predict(X)[:, 1]).any()
    found = compare_models(old, new, X, y).outputs
    assert not found[1].metrics["difference"].any()
    assert found[0].metrics["difference"].all()
    options = {"validation": (X[NEW], y[NEW]), "max_leaves": 3, "return_report": True} | QUICK
    assert shrink(new, X[OLD], y[OLD], **options)[1].outputs["difference"][1] == 0
