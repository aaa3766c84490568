"""`compare_models` on models with several outputs, against scikit-learn's metrics."""

import json

import numpy as np
import pandas as pd
import pytest
from output_models import KINDS, answers, fitted, rows_for
from sklearn.linear_model import Ridge, RidgeClassifier
from sklearn.metrics import accuracy_score, log_loss, root_mean_squared_error
from sklearn.multioutput import MultiOutputRegressor
from sklearn.neighbors import KNeighborsClassifier

from boostprune import compare_models

pytestmark = [pytest.mark.filterwarnings("ignore"), pytest.mark.xdist_group("outputs")]
QUICK = ("forest classes", "xgb labels", "cat", "rest labels", "rest forest")


def metric(comparison, name, when):
    table = comparison.metrics
    return table[(table["group"] == "All rows") & (table["metric"] == name)][when].to_numpy()


@pytest.mark.parametrize(
    "kind",
    [
        kind if kind in QUICK else pytest.param(kind, marks=pytest.mark.slow)
        for kind in KINDS
        if kind != "each cat"  # whose `predict` fails in scikit-learn
    ],
)
def test_every_output_gets_the_librarys_own_numbers(kind):
    before, after = fitted(kind), KINDS[kind][0]().fit(*rows_for(kind, 150, seed=3))
    X, y = rows_for(kind, 120, seed=1)
    found, columns = compare_models(before, after, X, y), np.reshape(y, (len(y), -1)).T
    for model, when in ((before, "before"), (after, "after")):
        predicted = np.reshape(model.predict(X), (len(y), -1)).T
        if not hasattr(model, "predict_proba"):
            expected = list(map(root_mean_squared_error, columns, predicted))
            np.testing.assert_allclose(metric(found, "RMSE", when), expected, rtol=1e-5)
            continue
        expected = list(map(accuracy_score, columns, predicted))
        np.testing.assert_allclose(metric(found, "Accuracy", when), expected)
        if min(own.min() for own in answers(model, X)) > 1e-6:  # below which each clips its way
            expected = list(map(log_loss, columns, answers(model, X)))
            np.testing.assert_allclose(metric(found, "Log loss", when), expected, rtol=1e-4)
    if hasattr(before, "predict_proba"):
        flipped = np.mean(before.predict(X) != after.predict(X), axis=0)
        np.testing.assert_allclose(found.changes["flipped"], flipped)


def test_names_groups_reasons_and_files(tmp_path):
    (X, y), names = rows_for("each lgb", 100, seed=1), ["<grams>", "litres", "tonnes"]
    before, after = fitted("each lgb"), KINDS["each lgb"][0]().fit(*rows_for("each lgb", 200, 3))
    found = compare_models(before, after, X, pd.DataFrame(y, columns=names), by=X["b"] > 0)
    alone = compare_models(before.estimators_[1], after.estimators_[1], X, y[:, 1], by=X["b"] > 0)
    assert "reason_changed" in alone.changes
    pd.testing.assert_frame_equal(found.outputs["litres"].changes, alone.changes)
    pd.testing.assert_frame_equal(found.outputs["litres"].metrics, alone.metrics)
    assert found.rows["output"].value_counts().to_dict() == dict.fromkeys(names, 100)
    assert [line.split()[:2] for line in str(found).splitlines()[1:4]] == [
        [name, "RMSE"] for name in names
    ]
    found.to_html(tmp_path / "page.html")
    page = (tmp_path / "page.html").read_text()
    assert "The output &lt;grams&gt;" in page
    assert page.count("How the predictions move") == 3
    found.to_json(tmp_path / "numbers.json")
    stored = json.loads((tmp_path / "numbers.json").read_text())["outputs"][1]
    assert stored["output"] == "litres"
    assert stored["metrics"][0]["after"] == alone.metrics["after"][0]


@pytest.mark.parametrize("kind", ["xgb", "xgb vector labels"])
def test_a_booster_equals_its_wrapper(kind):
    found = compare_models(fitted(kind), fitted(kind).get_booster(), rows_for(kind, 50)[0])
    assert list(found.outputs) == [0, 1, 2]
    assert (found.rows["change"].abs() <= 1e-6 * found.rows["before"].abs()).all()
    assert str(found).count("\n") == 4


def test_models_without_trees():
    X, y = rows_for("rest labels", 100)
    before, after = KNeighborsClassifier().fit(X, y), RidgeClassifier().fit(X, y)
    found = compare_models(before, after, X, y)
    np.testing.assert_allclose(metric(found, "Accuracy", "after"), (after.predict(X) == y).mean(0))
    assert "Accuracy" in str(found)


def test_what_does_not_fit_is_refused():
    X, y = rows_for("scaled forest", 50)
    three, two, one = (Ridge().fit(X, own) for own in (y, y[:, :2], y[:, 0]))
    for after, options, message in [
        (two, {}, "different tasks: 3 and 2 outputs"),
        (one, {}, "different tasks: 3 and 1 outputs"),
        (three, {"y": y[:, 0]}, "a column for each of the model's 3 outputs"),
        (MultiOutputRegressor(Ridge()).fit(X, y), {"offset": y}, "offset is for one output"),
        (three, {"y": np.where([0, 1, 0], np.nan, y)}, "For the output 1: "),
    ]:
        with pytest.raises(ValueError, match=message):
            compare_models(three, after, X, **options)
