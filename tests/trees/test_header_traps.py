"""Ordinary models whose headers are easy to get wrong, and the check that guards the rest."""

import subprocess
import tracemalloc

import numpy as np
import pandas as pd
import pytest
import scipy.sparse
from compiled import as_floats, flash, needs, run, run_on_an_uno
from sklearn import ensemble as sk
from sklearn import preprocessing as steps
from sklearn.compose import make_column_transformer
from sklearn.datasets import load_diabetes, load_digits, load_iris
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline

from boostprune import shrink, to_c
from boostprune.cli import main
from boostprune.trees.c import inputs
from boostprune.trees.c.check import Check
from boostprune.trees.c.header import layout_of
from boostprune.trees.c.interpreter import Interpreter
from boostprune.trees.c.options import HeaderOptions
from boostprune.trees.c.thresholds import Thresholds

pytestmark = [pytest.mark.filterwarnings("ignore"), needs("gcc", "g++")]
QUIET = {"verbose": -1, "n_jobs": 1}
QUIET_CAT = {"verbose": 0, "allow_writing_files": False, "thread_count": 1}


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.fixture
def xgboost():
    return pytest.importorskip("xgboost")


@pytest.fixture
def lightgbm():
    return pytest.importorskip("lightgbm")


@pytest.fixture
def agrees(tmp_path):
    def check(model, X, /, **options):
        header = to_c(model, **options)
        found = run(header, as_floats(header, X), tmp_path)[1]
        expected = getattr(model, "predict_proba", model.predict)(X).reshape(len(found), -1)
        scale = np.abs(expected).max()
        np.testing.assert_allclose(found, expected[:, -found.shape[1] :], 0, 1e-5 * scale)
        return header

    return check


def seconds(rng):
    X = pd.DataFrame({"noise": rng.random(2000), "when": 1_700_000_000 + np.arange(2000)})
    return X, X["when"] // 50 % 2


def test_a_sparse_zero_is_missing_to_xgboost(rng, xgboost, agrees):
    X = pd.DataFrame({"shop": rng.choice(list("abcdefghijklmnopqrst"), 1000)})
    X["count"] = rng.poisson(1, 1000)
    y = (X["shop"] < "k") ^ (X["count"] == 0)
    columns = make_column_transformer((steps.OneHotEncoder(), ["shop"]), remainder="passthrough")
    model = make_pipeline(columns, xgboost.XGBClassifier(n_estimators=20, n_jobs=1)).fit(X, y)
    assert scipy.sparse.issparse(model[0].transform(X))
    agrees(model, X)
    rows = model[0].transform(X)
    assert "So is 0" in agrees(model[-1], rows, X=rows)


@pytest.mark.parametrize("dtype", [np.float64, np.float32])
@pytest.mark.parametrize("load", [load_iris, load_diabetes])
def test_xgboost_behind_a_scaler(load, dtype, xgboost, agrees):
    X, y = load(return_X_y=True)
    kind = xgboost.XGBClassifier if load is load_iris else xgboost.XGBRegressor
    model = make_pipeline(steps.StandardScaler(), kind(n_estimators=30, n_jobs=1))
    agrees(model.fit(X[::2].astype(dtype), y[::2]), X.astype(dtype))


@pytest.mark.parametrize("dtype", [np.float64, np.float32])
def test_histogram_boosting_on_readings(dtype, rng, agrees):
    X = rng.normal(20, 2, (5000, 3)).round(2).astype(dtype)
    y = np.sin(3 * X).sum(axis=1)
    agrees(sk.HistGradientBoostingRegressor(max_iter=30).fit(X, y), X)


@pytest.mark.parametrize("scaler", [steps.StandardScaler, steps.MinMaxScaler, steps.RobustScaler])
def test_half_floats_cannot_be_followed_through_a_scaler(scaler, rng, xgboost, lightgbm, agrees):
    X = rng.normal(20, 2, (500, 2)).astype(np.float16)
    y = np.sin(3 * X.astype(float)).sum(axis=1)
    for last in (
        xgboost.XGBRegressor(n_estimators=2, n_jobs=1),
        lightgbm.LGBMRegressor(n_estimators=2, **QUIET),
        sk.RandomForestRegressor(1, max_depth=5, random_state=0),
    ):
        with pytest.raises(TypeError, match="scales float16 numbers"):
            to_c(make_pipeline(scaler(), last).fit(X, y))
    agrees(last.fit(X, y), X)


def test_unix_seconds_need_doubles(rng, lightgbm, agrees, tmp_path):
    X, y = seconds(rng)
    model = lightgbm.LGBMClassifier(n_estimators=20, **QUIET).fit(X, y)
    with pytest.raises(ValueError, match=r"too few digits for 'when'.*inputs=\"double\""):
        to_c(model)
    with pytest.raises(ValueError, match=r"too few digits for 'when'.*header="):
        shrink(model, X, y, max_flash=1500)
    assert "const double *x" in agrees(model, X, inputs="double")


@pytest.mark.slow
def test_a_budget_holds_for_doubles(rng, lightgbm, agrees, tmp_path):
    X, y = seconds(rng)
    model = lightgbm.LGBMClassifier(n_estimators=20, **QUIET).fit(X, y)
    small = shrink(model, X, y, max_flash=1300, header={"inputs": "double"}, random_state=0)
    assert flash(agrees(small, X, inputs="double"), tmp_path) <= 1300
    with pytest.raises(ValueError, match="key in header"):
        shrink(model, X, y, max_flash=1300, header={"input": "double"})


def test_the_commands_options(rng, lightgbm, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    X, y = seconds(rng)
    lightgbm.LGBMClassifier(n_estimators=5, **QUIET).fit(X, y).booster_.save_model("m.txt")
    X.assign(y=y)[["y", "when", "noise"]].to_csv("rows.csv", index=False, sep=";")
    command = ["export", "m.txt", "--output", "m.h"]
    assert main(command) == 1
    assert "--inputs double" in capsys.readouterr().err
    assert not (tmp_path / "m.h").exists()
    assert main([*command, "--inputs", "double", "--check", "rows.csv", "--with-offset"]) == 0
    assert "all 2,000 rows" in capsys.readouterr().out
    assert "trained with an offset" in (tmp_path / "m.h").read_text()


def test_an_ordered_category_is_listed_under_its_own_feature(rng, lightgbm, agrees):
    X = pd.DataFrame({"weight": rng.random(900), "flag": rng.integers(0, 2, 900)})
    X["size"] = pd.Categorical(rng.choice(["S", "M", "L", None], 900), ["S", "M", "L"], True)
    X["city"] = pd.Categorical(rng.choice(["Oslo", "Lima", "Bern"], 900))
    y = X["size"].cat.codes ** 2 + 2 * (X["city"] == "Lima") + X["flag"] * X["weight"]
    model = lightgbm.LGBMRegressor(n_estimators=20, **QUIET).fit(X, y)
    header = agrees(model, X)
    assert '"size"\n *           0 = "S"\n *           1 = "M"' in header
    assert "does not record" not in agrees(model, X, X=X)
    X["flag"] = rng.integers(0, 3, 900)  # which now looks just like the codes of the size
    model.fit(X, y)
    assert "whether it is x[1] or x[2] that" in to_c(model)
    agrees(model, X, X=X)


def test_missing_categories_before_catboost(rng, agrees):
    catboost = pytest.importorskip("catboost")
    X = pd.DataFrame({"city": rng.choice(np.array(["a", "b", "c", np.nan], object), 600)})
    y = X["city"].map({"a": 0, "b": 1, "c": 2}).fillna(5)
    for strategy in ("constant", "most_frequent"):
        last = catboost.CatBoostRegressor(10, learning_rate=0.5, **QUIET_CAT)
        model = make_pipeline(SimpleImputer(strategy=strategy), steps.OrdinalEncoder(), last)
        agrees(model.fit(X, y), X)


@pytest.mark.parametrize("blanks", [[None], [np.nan], [None, np.nan]])
def test_none_and_nan_in_a_one_hot_column(blanks, rng, agrees):
    kinds = np.array(["a", "b", *blanks], object)
    codes = rng.integers(len(kinds), size=400)
    X = pd.DataFrame({"city": pd.Series(kinds[codes], dtype=object)})
    forest = sk.RandomForestRegressor(3, random_state=0)
    model = make_pipeline(steps.OneHotEncoder(handle_unknown="ignore"), forest).fit(X, codes**2)
    agrees(model, pd.DataFrame({"city": pd.Series(["a", "b", "new", None, np.nan], dtype=object)}))


def test_the_sum_plus_the_offset_is_the_margin(rng, xgboost, lightgbm, tmp_path):
    X, offset = rng.normal(size=(500, 2)), rng.normal(1, 1, 500)
    y = rng.poisson(np.exp(2 + X[:, 0] / 2 + offset))
    model = xgboost.XGBRegressor(n_estimators=10, objective="count:poisson", n_jobs=1)
    model.fit(X, y, base_margin=offset)
    raw = run(to_c(model, offset=True), X, tmp_path)[0][:, 0]
    np.testing.assert_allclose(np.exp(raw + offset), model.predict(X, base_margin=offset), 1e-5)
    assert "trained without an offset" in to_c(model)
    model = lightgbm.LGBMClassifier(n_estimators=10, sigmoid=0.5, **QUIET)
    model.fit(X, y > 20, init_score=offset)
    raw, found = run(to_c(model, offset=True), X, tmp_path)[:, :, 0]
    np.testing.assert_allclose(raw, model.predict(X, raw_score=True), atol=1e-5)
    np.testing.assert_allclose(found, model.predict_proba(X)[:, 1], atol=1e-5)
    with pytest.raises(ValueError, match="never trained with an offset"):
        to_c(sk.RandomForestRegressor(2).fit(X, y), offset=True)


@pytest.mark.slow
@needs("avr-gcc", "simavr")
@pytest.mark.parametrize("compiler", ["avr-gcc", "avr-g++"])
def test_an_uno_keeps_its_tables_in_flash(compiler, tmp_path):
    X, y = load_digits(return_X_y=True)
    X = X / 7
    for model in (
        sk.GradientBoostingClassifier(n_estimators=10).fit(X, y),
        sk.RandomForestClassifier(8, random_state=0).fit(X, y),
    ):
        assert layout_of(model).table_bytes > 4096
        found, in_ram = run_on_an_uno(to_c(model), X[:20], tmp_path, compiler)
        np.testing.assert_allclose(found, model.predict_proba(X[:20]), atol=1e-5)
        assert in_ram < 30
    (tmp_path / "model.h").write_text(to_c(model, inputs="double"))
    done = subprocess.run([compiler, "-c", "main.c"], cwd=tmp_path, capture_output=True)
    assert b"needs inputs of 64 bits" in done.stderr


@pytest.mark.slow
def test_many_one_hot_categories_take_little_memory(rng, lightgbm, agrees):
    codes = np.append(np.arange(8000), rng.integers(0, 400, 8000) * 20)
    X = pd.DataFrame({"shop": codes.astype(str), "size": rng.random(len(codes))})
    columns = make_column_transformer((steps.OneHotEncoder(), ["shop"]), remainder="passthrough")
    last = lightgbm.LGBMRegressor(n_estimators=10, min_child_samples=5, **QUIET)
    model = make_pipeline(columns, last).fit(X, rng.normal(size=8000)[codes] + X["size"])
    to_c(sk.RandomForestRegressor(1).fit(X[["size"]][:9], range(9)))  # compiles the kernels
    tracemalloc.start()
    header = to_c(model)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 100e6
    assert agrees(model, X[::5]) == header
    assert layout_of(model).flash < 6000


def test_a_long_sum_does_not_drift(agrees):
    X, y = load_iris(return_X_y=True)
    forest = sk.RandomForestClassifier(20, random_state=0).fit(X, y)
    forest.estimators_, forest.n_estimators = forest.estimators_ * 150, 3000
    assert "double sums[3]" in agrees(forest, X)


@pytest.mark.parametrize("n_classes", [0, 3])
def test_a_header_drifts_with_xgboosts_own_sum(n_classes, rng, xgboost, agrees):
    X = rng.normal(size=(60, 2))
    settings = {"max_depth": 2, "n_jobs": 1}
    if n_classes:  # whose later trees are single leaves
        model = xgboost.XGBClassifier(n_estimators=400, **settings).fit(X, X[:, 0].argsort() % 3)
    else:
        model = xgboost.XGBRegressor(n_estimators=1500, learning_rate=0.02, **settings)
        to_c(model.fit(X, 1e6 + X[:, 0]), offset=True)
    agrees(model, X)


def test_a_row_that_floats_cannot_hold_is_named(lightgbm):
    X = np.append(np.linspace(0, 1, 60), [0.5 + 1e-9] * 30 + [0.5 + 3e-9] * 30)[:, None]
    model = lightgbm.LGBMRegressor(n_estimators=5, **QUIET).fit(X, X[:, 0] > 0.5 + 2e-9)
    with pytest.raises(ValueError, match=r"row \d+ of X.* in column 0\. Use doubles"):
        to_c(model, X=X)
    to_c(model, X=X, inputs="double")


def test_a_mean_beside_a_reading_is_no_sparse_zero(rng, xgboost, agrees):
    X = pd.DataFrame(
        {"shop": rng.integers(0, 30, 900), "dose": np.tile(np.arange(27, 36) / 10, 100)}
    )
    parts = (steps.OneHotEncoder(), ["shop"]), (steps.StandardScaler(), ["dose"])
    last = xgboost.XGBRegressor(n_estimators=8, n_jobs=1)
    model = make_pipeline(make_column_transformer(*parts), last).fit(X, np.sin(30 * X["dose"]))
    assert 0 < abs(model[0].named_transformers_["standardscaler"].mean_[0] - 3.1) < 1e-15
    agrees(model, X)


def test_infinity_goes_its_own_way(rng, agrees):
    X = rng.choice([0, 1, 2, np.inf], (300, 1))
    last = sk.HistGradientBoostingRegressor(max_iter=5)
    for model in (last, make_pipeline(make_column_transformer(("passthrough", [0])), last)):
        agrees(model.fit(X, np.isinf(X[:, 0]) * 9.0), X)


@pytest.mark.parametrize(("start", "step"), [(48.85, 1e-4), (0, 1e39)])
def test_few_thresholds_can_show_that_floats_will_not_do(start, step, rng, lightgbm, agrees):
    kinds = rng.integers(0, 6, 600)
    X = (start + (kinds + rng.random(600)) * step).round(6)[:, None]
    model = lightgbm.LGBMRegressor(n_estimators=3, num_leaves=6, **QUIET).fit(X, kinds % 2)
    with pytest.raises(ValueError, match="too few digits for column 0"):
        to_c(model)
    agrees(model, X, inputs="double")


@pytest.mark.parametrize("one_hot_max_size", [0, 10])
def test_catboost_needs_all_its_categories(one_hot_max_size, rng, agrees):
    catboost = pytest.importorskip("catboost")
    X = pd.DataFrame({"city": rng.choice(list("uvwxyz"), 300)})
    settings = {"cat_features": [0], "one_hot_max_size": one_hot_max_size, **QUIET_CAT}
    model = catboost.CatBoostRegressor(10, **settings).fit(X, X["city"].map(ord))
    with pytest.raises(ValueError, match="or more categories of 'city', and X has 2"):
        to_c(model, X=X[X["city"] < "w"])
    with pytest.raises(ValueError, match="None of the model's categories of 'city'"):
        to_c(model, categories={"city": list("UVWXYZ")})
    agrees(model, X, X=X)


def test_pipelines_of_other_shapes(rng, xgboost, agrees):
    X = pd.DataFrame({"z": rng.normal(size=300).round(1)})
    X["city"] = pd.Categorical(rng.choice(["a", "b", "c", None], 300))
    y, last = X["z"] + X["city"].cat.codes, xgboost.XGBRegressor(n_estimators=5, n_jobs=1)
    columns = make_column_transformer((steps.StandardScaler(), ["z"]), remainder="passthrough")
    last.set_params(enable_categorical=True)
    agrees(make_pipeline(columns.set_output(transform="pandas"), last).fit(X, y), X)
    rows = scipy.sparse.csr_matrix(X[["z"]] * 3)
    agrees(make_pipeline(steps.MaxAbsScaler(), last).fit(rows, y), rows, X=rows)
    rows, imputer = X[["city"]].astype(object), SimpleImputer(strategy="most_frequent")
    imputer.set_params(add_indicator=True)
    agrees(make_pipeline(imputer, steps.OneHotEncoder(), last).fit(rows, y), rows)
    days = pd.DataFrame({"day": pd.to_datetime(X["city"].cat.codes + 2, unit="D").dt.as_unit("ns")})
    assert '"1970-01-02 00:00:00"' in to_c(make_pipeline(steps.OneHotEncoder(), last).fit(days, y))


def test_rows_with_other_columns_are_refused_as_such(rng, lightgbm):
    X, y = seconds(rng)
    model = lightgbm.LGBMClassifier(n_estimators=2, **QUIET).fit(X, y)
    with pytest.raises(ValueError, match="X has 3 columns"):
        to_c(model, X=X.assign(y=y))
    with pytest.raises(ValueError, match="order of training"):
        to_c(model, X=X[["when", "noise"]])


def spoil_thresholds(patch):
    place = Thresholds.place

    def spoilt(*arguments):
        found = place(*arguments)
        return found._replace(thresholds=found.thresholds + 0.001)

    patch.setattr(Thresholds, "place", spoilt)


def spoil_missing(patch):
    patch.setattr(
        inputs.Inputs, "_missing_goes_left", lambda _, of, __: [not s.missing_left for s in of]
    )


def spoil_zeros(patch):
    patch.setattr(inputs.Inputs, "marked", lambda *_: {})


def spoil_categories(patch):
    as_mask = inputs.as_mask
    patch.setattr(inputs, "as_mask", lambda codes: as_mask(codes) << 1)


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (spoil_thresholds, "the value .* in 'reading'"),
        (spoil_missing, "a missing value in 'reading'"),
        (spoil_zeros, "the value 0.0 in 'reading'"),
        (spoil_categories, "the category .* in 'shop'"),
    ],
)
def test_the_check_names_a_wrong_test(spoil, message, rng, xgboost, monkeypatch):
    X = pd.DataFrame({"shop": rng.choice(list("abcdefghijkl"), 500)})
    X["reading"] = rng.choice([np.nan, 0, -1.25, -0.35, 0.45, 2.15], 500)
    y = (X["shop"] < "d") + X["reading"].fillna(-3).replace(0, 7)
    columns = make_column_transformer((steps.OneHotEncoder(), ["shop"]), remainder="passthrough")
    model = make_pipeline(columns, xgboost.XGBRegressor(n_estimators=5, n_jobs=1)).fit(X, y)
    to_c(model)
    spoil(monkeypatch)
    with pytest.raises(ValueError, match=message):
        to_c(model)


def test_the_check_sees_any_wrong_leaf(rng):
    X = rng.normal(size=(300, 3))
    model = sk.RandomForestRegressor(2, max_depth=4, random_state=0).fit(X, X.prod(axis=1))
    layout = layout_of(model)
    for leaf in range(len(layout.values)):
        layout.values[leaf] += 0.01
        with pytest.raises(RuntimeError, match="do not give the library's own predictions"):
            Check(layout).run()
        layout.values[leaf] -= 0.01


@pytest.mark.parametrize("kind", ["float", "double"])
def test_the_interpreter_is_the_twin_of_the_c_code(kind, rng, tmp_path):
    X, y = load_digits(return_X_y=True)
    X = np.where(rng.random(X.shape) < 0.1, np.nan, X / rng.choice([1, 3], 64))
    model = sk.HistGradientBoostingClassifier(max_iter=3).fit(X, y)
    x = X.astype(np.float32).astype(float)
    ours = Interpreter(layout_of(model, HeaderOptions(inputs=kind))).raw(x)
    np.testing.assert_array_equal(ours, run(to_c(model, inputs=kind), x, tmp_path)[0])
