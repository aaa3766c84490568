"""What one library does otherwise than the rest."""

import json

import numpy as np
import pandas as pd
import pytest
from libraries import LIBRARIES, train

from boostprune import count_leaves, shrink

pytestmark = pytest.mark.filterwarnings("ignore")
RNG = np.random.default_rng(0)
X = RNG.normal(size=(800, 3))
Y = 50 + 3 * X[:, 0] + np.sin(X[:, 1])


@pytest.mark.parametrize("base_score", [0.5, None])
def test_an_xgboost_wrapper_and_its_booster_agree(base_score):
    model = pytest.importorskip("xgboost").XGBRegressor(base_score=base_score).fit(X, Y)
    small = shrink(model, X, Y, max_leaves=60)
    before = small.predict(X)
    np.testing.assert_array_equal(small.set_params(n_jobs=1).predict(X), before)
    assert before.mean() == pytest.approx(Y.mean(), abs=0.1)
    stored = [json.loads(m.get_booster().save_raw("json"))["learner"] for m in (model, small)]
    assert stored[0]["learner_model_param"] == stored[1]["learner_model_param"]


@pytest.mark.parametrize("library", LIBRARIES)
def test_names_beyond_ascii_change_nothing(library):
    codes = RNG.integers(4, size=800)

    def shrunk(columns, towns):
        table = pd.DataFrame(
            dict(zip(columns, [*X.T[:2], pd.Categorical.from_codes(codes, towns)], strict=True))
        )
        model = train(library, "squared", table, Y + 2 * codes)
        small, report = shrink(
            model, table, Y + 2 * codes, max_leaves=60, random_state=0, return_report=True
        )
        assert list(report.features) == columns
        return small.predict(table)

    plain = shrunk(["size", "age", "town"], ["Bonn", "Koeln", "Zurich", "zzTokyo"])
    np.testing.assert_allclose(
        shrunk(["größe", "年齢", "ort"], ["Bonn", "Köln", "Zürich", "東京"]), plain, atol=0.2
    )


def test_lightgbm_rounds_an_array_of_large_integers_and_not_a_table():
    seconds = 1_700_000_000 + np.arange(800)[:, None]
    y = np.sin(np.arange(800) / 50)
    model = train("lightgbm", "squared", seconds.astype(float), y)
    for rows in (seconds, pd.DataFrame(seconds)):
        small = shrink(model, rows, max_leaves=100, random_state=0)
        assert np.std(small.predict(rows) - model.predict(rows)) < 0.1


def test_catboost_with_an_infinite_threshold_is_refused_by_the_features_name():
    table = pd.DataFrame({"kind": pd.Categorical(X[:, 2] > 0).rename_categories(["p", "q"])})
    table = table.assign(size=X[:, 0], log_debt=np.where(X[:, 1] < -1, -np.inf, X[:, 1]))
    y = Y + 9 * (X[:, 1] < -1)
    with pytest.raises(TypeError, match="infinite threshold on the feature 'log_debt'"):
        shrink(train("catboost", "squared", table, y, rounds=9), table, max_leaves=20)
    table = table.replace(-np.inf, np.nan)  # the remedy
    small = shrink(train("catboost", "squared", table, y, rounds=9), table, max_leaves=20)
    assert count_leaves(small) <= 20


def test_a_catboost_subclass_is_refused():
    class Doubled(pytest.importorskip("catboost").CatBoostRegressor):
        def predict(self, X):
            return 2 * super().predict(X)

    with pytest.raises(TypeError, match=r"subclass.*load the file into"):
        shrink(Doubled(9, verbose=0, allow_writing_files=False).fit(X, Y), X, Y, max_leaves=20)


def test_a_sum_of_catboost_models():
    parts = [train("catboost", "squared", X[start::2], Y[start::2]) for start in (0, 1)]
    model = pytest.importorskip("catboost").sum_models(parts, [0.5, 0.5])
    small = shrink(model, X, Y, max_leaves=100)
    assert np.std(small.predict(X) - model.predict(X)) < 0.1 * Y.std()


@pytest.mark.parametrize("library", LIBRARIES)
def test_booleans_ordered_categories_and_a_polars_enum(library):
    polars, sizes = pytest.importorskip("polars"), ["small", "medium", "large"]
    table = pd.DataFrame({"x": X[:, 0], "is_new": X[:, 1] > 0})
    table["size"] = pd.cut(X[:, 2], [-9, -0.5, 0.5, 9], labels=sizes)
    y = X[:, 0] + 2 * table["is_new"] + table["size"].cat.codes ** 2
    model = train(library, "squared", table, y)
    as_polars = polars.from_pandas(table).cast({"size": polars.Enum(sizes)})
    for rows in (table, as_polars):
        small = shrink(model, rows[:500], y[:500], validation=(rows[500:], y[500:]), max_leaves=60)
        assert small.score(table, y) > 0.98
        assert count_leaves(small) <= 60


def test_an_old_library_is_refused_before_the_work(monkeypatch):
    model = train("xgboost", "squared", X, Y)
    monkeypatch.setattr("xgboost.__version__", "1.7.6")
    with pytest.raises(ValueError, match=r"needs xgboost 2\.1 or later, and 1\.7\.6 is installed"):
        shrink(model, X, Y, max_leaves=9)
