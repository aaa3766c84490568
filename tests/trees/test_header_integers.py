"""Headers with integer inputs, and headers that are written for speed."""

import re

import numpy as np
import pandas as pd
import pytest
from compiled import as_floats, exceeded_bounds, needs, run_all
from emulated import CHIPS, emulate, float_routines
from sklearn import ensemble as sk
from sklearn.datasets import load_digits, load_iris
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from boostprune import shrink, to_c
from boostprune.trees.c import check
from boostprune.trees.c.header import layout_of
from boostprune.trees.c.options import HeaderOptions

pytestmark = [pytest.mark.filterwarnings("ignore"), needs("gcc", "g++")]
both_goals = pytest.mark.parametrize("goal", ["size", "speed"])
DIGITS, LABELS = load_digits(return_X_y=True)


def readings(n_rows=600, seed=0):
    rng = np.random.default_rng(seed)
    X = pd.DataFrame({"heat": rng.integers(-300, 300, n_rows), "door": rng.integers(0, 4, n_rows)})
    return X, np.sin(X["heat"] / 60) + X["door"] / 2 + rng.normal(0, 0.3, n_rows)


def stated(header, words):
    return float(re.search(rf"{words} (\d[\d.e+-]*\d|\d)", header)[1])


@both_goals
def test_every_integer_gets_the_models_sum(goal, tmp_path):
    X, y = readings()
    X["heat"] = X["heat"].mask(y > 2)
    last = sk.HistGradientBoostingRegressor(max_iter=20, max_leaf_nodes=6)
    model = make_pipeline(StandardScaler(), last).fit(X, y)
    header = to_c(model, inputs="int16", optimize=goal)
    heats = [np.nan, -32767, *range(-301, 302), 32767]
    every = pd.DataFrame(
        [(heat, door) for heat in heats for door in range(-1, 5)], columns=X.columns
    )
    found, step = run_all(header, every, tmp_path), stated(header, "MODEL_STEP")
    moved = np.abs(found.sums[:, 0] * step - model.predict(every)).max()
    assert moved <= stated(header, "moves a sum by at most") < 1e-3


@both_goals
def test_stumps_of_one_feature_become_a_binary_search(goal, tmp_path):
    X, y = readings()
    model = sk.GradientBoostingRegressor(n_estimators=150, max_depth=1).fit(X[["heat"]], y)
    header = to_c(model, inputs="int16", optimize=goal)
    n_thresholds = len({int(np.floor(tree.tree_.threshold[0])) for tree in model.estimators_.flat})
    assert stated(header, "Comparisons: at most") == n_thresholds.bit_length() > 4
    found = run_all(header, X[["heat"]], tmp_path).raw[:, 0]
    np.testing.assert_allclose(found, model.predict(X[["heat"]]), atol=2e-3)


def test_the_stated_comparisons_are_never_exceeded(tmp_path):
    X, y = readings()
    model = sk.ExtraTreesRegressor(4, max_leaf_nodes=20, random_state=0).fit(X, y)
    header = to_c(model, inputs="int16", optimize="speed")
    counting = header.replace("if (x[", "if (sum++, x[").replace("return sum;", "return sum - 1;")
    counting = re.sub(r"sum [-+]= \d+;", "", re.sub(r"sum = \d+;", "sum = 1;", counting))
    counting = re.sub(r"(?m)^    out\[0\] = \(\(int32_t.*", "out[0] = model_trees(x);", counting)
    counts = run_all(counting, X, tmp_path).sums
    assert stated(header, "Comparisons: at most") / 2 < counts.max()
    assert counts.max() <= stated(header, "Comparisons: at most")


def test_what_integers_cannot_hold_is_refused_by_name():
    X, y = readings()
    model = sk.RandomForestRegressor(3, random_state=0)
    with pytest.raises(ValueError, match=r"Row 0 of X has .* in 'heat', which is not a whole"):
        to_c(model.fit(X, y), inputs="int16", X=X.add([0.5, 0]))
    with pytest.raises(ValueError, match=r"'door', which is not within ±32,767.*\"int32\""):
        to_c(model, inputs="int16", X=X.add([0, 40_000]))
    with pytest.raises(ValueError, match=r"splits 'door' at 4000\d\.5, and every int16"):
        to_c(model.fit(X.add([0, 40_000]), y), inputs="int16")
    to_c(model, inputs="int32")
    with pytest.raises(ValueError, match=r"values of 'heat' from .* no integer is among them"):
        to_c(model.fit(X / [100, 1], y), inputs="int32")
    with pytest.raises(ValueError, match="'heat', which is not a whole"):
        shrink(model, X / [100, 1], y, max_leaves=20, header={"inputs": "int16"})
    with pytest.raises(ValueError, match="goal to optimize"):
        to_c(model, optimize="fast")


def test_rounding_that_changes_a_class_is_refused():
    X, y = readings()
    model = sk.GradientBoostingClassifier(n_estimators=10, init="zero").fit(X, y > 0.7)
    to_c(model, inputs="int16", X=X)
    row = X.iloc[[model.decision_function(X).argsort()[300]]]
    margin, values = model.decision_function(row)[0], model.estimators_[0, 0].tree_.value
    refusals = []
    for lead in (1e-9, -2e-9):  # the row is now on either side, and rounds to one of them
        values += (lead - margin) / model.learning_rate
        margin = 0
        try:
            to_c(model, inputs="int16", X=row)
        except ValueError as error:
            refusals.append(str(error))
    assert len(refusals) == 1
    assert "changes the class of row 0 of X" in refusals[0]


@pytest.mark.parametrize(
    ("goal", "old", "new"),
    [
        ("speed", r"sum \+= ", "sum -= "),
        ("speed", r"x\[0\] <= ", "x[0] > "),
        ("size", r"MODEL_UNIT \d+", "MODEL_UNIT 3"),
        ("size", r"(_thresholds\[\] MODEL_IN_FLASH = \{\s+)\d+", r"\g<1>77"),
    ],
)
def test_the_check_reads_the_very_text(goal, old, new, monkeypatch):
    model = sk.GradientBoostingRegressor(n_estimators=3).fit(*readings())
    text = check.header_text
    monkeypatch.setattr(check, "header_text", lambda m: re.sub(old, new, text(m), count=1))
    with pytest.raises((ValueError, RuntimeError), match=r"would not answer|do not give"):
        to_c(model, inputs="int16", optimize=goal)


@pytest.mark.parametrize("inputs", ["int16", "float"])
@pytest.mark.parametrize("n_classes", [2, 3])
def test_a_tied_vote_goes_to_the_first_class(n_classes, inputs, tmp_path):
    X, _ = readings()
    y = np.random.default_rng(1).integers(n_classes, size=len(X))
    model = sk.RandomForestClassifier(6, random_state=0).fit(X[:60], y[:60])
    assert (np.diff(np.sort(model.predict_proba(X)))[:, -1] == 0).sum() > 20
    found = run_all(to_c(model, inputs=inputs), X, tmp_path).classes
    np.testing.assert_array_equal(found, model.predict(X))


def classifier(library):
    if library == "forest":
        return sk.ExtraTreesClassifier(10, max_leaf_nodes=40, random_state=0)
    if library == "histogram":
        return sk.HistGradientBoostingClassifier(max_iter=20, max_leaf_nodes=8)
    if library == "xgboost":
        return pytest.importorskip("xgboost").XGBClassifier(n_estimators=20, max_depth=3, n_jobs=1)
    settings = {"depth": 3, "verbose": 0, "allow_writing_files": False, "thread_count": 1}
    return pytest.importorskip("catboost").CatBoostClassifier(30, learning_rate=0.3, **settings)


@pytest.mark.parametrize(
    ("library", "goal", "sizes"),
    [
        ("histogram", "speed", {"max_flash": 2200, "max_comparisons": 12}),
        pytest.param("forest", "size", {"max_flash": 1300}, marks=pytest.mark.slow),
        pytest.param("xgboost", "speed", {"max_leaves": 10_000}, marks=pytest.mark.slow),
        pytest.param("catboost", "size", {"max_leaves": 60}, marks=pytest.mark.slow),
    ],
)
def test_a_model_that_is_shrunk_for_its_header_has_its_classes(library, goal, sizes, tmp_path):
    X, y = readings()
    y, options = np.digitize(y, [0.3, 1.2]), {"inputs": "int16", "optimize": goal}
    model = classifier(library).fit(X, y)
    small, report = shrink(model, X, y, **sizes, header=options, random_state=0, return_report=True)
    header, unseen = to_c(small, **options), readings(3000, seed=1)[0]
    assert "nothing was rounded" in header
    flash = stated(header, "Flash: at most")
    assert flash == report.table.loc["after", "flash"] <= sizes.get("max_flash", np.inf)
    assert report.table.loc["after", "comparisons"] <= sizes.get("max_comparisons", np.inf)
    assert not exceeded_bounds(header, tmp_path)
    found = run_all(header, unseen, tmp_path)
    np.testing.assert_array_equal(found.classes, small.predict(unseen).ravel())
    np.testing.assert_allclose(found.predicted, small.predict_proba(unseen), atol=1e-5)
    assert np.mean(found.classes == model.predict(unseen).ravel()) > 0.85


@pytest.mark.slow
@needs("avr-gcc", "simavr", "arm-none-eabi-gcc", "qemu-system-arm")
@both_goals
@pytest.mark.parametrize("chip", CHIPS)
def test_a_classifier_runs_on_a_chip_with_no_routine_for_floats(chip, goal, tmp_path):
    model = sk.HistGradientBoostingClassifier(max_iter=4, max_leaf_nodes=8).fit(DIGITS, LABELS)
    answer = "int32_t answer(const INPUT *x) { return model_class(x); }"
    code = to_c(model, inputs="int16", optimize=goal, X=DIGITS) + answer
    # Without the linker's clearing away of what is unused, which would hide them.
    found = emulate(chip, code, np.int16(DIGITS[:40]), tmp_path, options=["-Os"])
    np.testing.assert_array_equal(found.answers, model.predict(DIGITS[:40]))
    assert not float_routines(tmp_path / "main.elf")
    assert found.ram <= stated(code, "stack, or")
    assert found.flash <= stated(code, "Flash: at most")
    X, y = load_iris(return_X_y=True)
    found = emulate(chip, to_c(model.fit(X, y), optimize=goal) + answer, np.float32(X), tmp_path)
    np.testing.assert_array_equal(found.answers, model.predict(X))
    assert float_routines(tmp_path / "main.elf")


@pytest.mark.slow
@needs("avr-gcc", "simavr")
@both_goals
@pytest.mark.parametrize("inputs", ["int16", "int32"])
def test_sums_do_not_overflow_where_int_has_16_bits(inputs, goal, tmp_path):
    X, y = readings()
    X["heat"] *= 109 if inputs == "int16" else 7_000_000
    X["heat"], X["door"] = X["heat"].mask(y > 2), pd.Categorical(X["door"] * 3 % 4)
    model = sk.HistGradientBoostingRegressor(max_iter=30, max_leaf_nodes=8).fit(X, 1e6 * y - 3e7)
    options = {"inputs": inputs, "optimize": goal}
    assert layout_of(model, HeaderOptions(**options)).whole.largest_total > 2**16
    header = to_c(model, **options)
    answer = "int32_t answer(const INPUT *x) { int32_t sum; model_sums(x, &sum); return sum; }"
    x = np.nan_to_num(as_floats(header, X[:200]), nan=np.iinfo(inputs).min).astype(inputs)
    found = emulate("ATmega328P", header + answer, x, tmp_path).answers
    moved = np.abs(found * stated(header, "MODEL_STEP") - model.predict(X[:200])).max()
    assert moved <= stated(header, "moves a sum by at most") < 1000


@pytest.mark.slow
@both_goals
@pytest.mark.parametrize("inputs", ["int16", "int32", "float"])
def test_the_bounds_hold_for_many_features_and_classes(inputs, goal, tmp_path):
    X = DIGITS * np.arange(1, 65) * 31
    for model in (
        sk.HistGradientBoostingClassifier(max_iter=2, max_leaf_nodes=6),
        sk.RandomForestClassifier(2, max_leaf_nodes=30, random_state=0),
    ):
        header = to_c(model.fit(X, LABELS), inputs=inputs, optimize=goal)
        assert not exceeded_bounds(header, tmp_path)


def test_the_quick_exponential_has_six_digits_over_its_range(tmp_path):
    X = np.linspace(-80, 80, 400)[:, None]
    model = sk.HistGradientBoostingRegressor(loss="poisson", max_iter=1).fit(
        X, np.exp(X[:, 0] / 80)
    )
    header = to_c(model, optimize="speed").replace("model_exp(out[0])", "model_exp(x[0])")
    found = run_all(header, X, tmp_path).predicted
    np.testing.assert_allclose(found, np.exp(np.float32(X).astype(float)), rtol=5e-6)
