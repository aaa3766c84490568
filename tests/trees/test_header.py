"""The C header gives the library's own answers."""

import numpy as np
import pandas as pd
import pytest
from compiled import CORTEX_M4, WITH_FPU, as_floats, flash, needs, run
from sklearn import ensemble as sk
from sklearn import preprocessing as steps
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import make_column_transformer
from sklearn.decomposition import PCA
from sklearn.feature_selection import SelectKBest
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline
from sklearn.tree import DecisionTreeClassifier
from tree_models import KINDS, VIEWS, cat, fitted, lgb, rows_for, table, targets

from boostprune import BoostedTrees, PrunedEnsemble, to_c
from boostprune.cli import main
from boostprune.core.wrappers import unwrap
from boostprune.trees.c.floats import above, below
from boostprune.trees.c.header import layout_of
from boostprune.trees.c.options import HeaderOptions
from boostprune.trees.formats.dispatch import open_model

pytestmark = [pytest.mark.filterwarnings("ignore"), needs("gcc", "g++")]
X, SIGNAL = table()
NOMINAL, NUMERIC = ["level", "kind"], ["a", "b", "gaps"]
CATEGORIES = {name: X[name].unique().tolist() for name in NOMINAL}


def piped(encoder, scaler, *rest):
    columns = make_column_transformer((encoder, NOMINAL), (scaler, NUMERIC), sparse_threshold=0)
    return make_pipeline(columns, *rest).fit


BOOSTING = sk.HistGradientBoostingClassifier(max_iter=20, max_leaf_nodes=8)
UNKNOWN_AS = {"handle_unknown": "use_encoded_value", "unknown_value": -1}
MORE = {
    "ours": (BoostedTrees(15, random_state=0).fit, "three", "text"),
    "ours, two": (PrunedEnsemble(BoostedTrees(15), k=5, vote="majority").fit, "two", "frame"),
    "ada": (sk.AdaBoostClassifier(DecisionTreeClassifier(max_depth=2)).fit, "three", "complete"),
    "ada two": (sk.AdaBoostClassifier(n_estimators=9).fit, "two", "complete"),
    "cat ova": (cat("CatBoostClassifier", loss_function="MultiClassOneVsAll"), "three", "array"),
    "cat single tables": (cat("CatBoostClassifier", max_ctr_complexity=1), "three", "text"),
    "two by softmax": (lgb("Booster", objective="multiclass", num_class=2), "two", "array"),
    "constant": (lgb("LGBMRegressor", min_child_samples=999), "value", "array"),
    "one-hot": (
        piped(steps.OneHotEncoder(handle_unknown="ignore"), steps.StandardScaler(), BOOSTING),
        "two",
        "text",
    ),
    "ordinal": (
        piped(
            steps.OrdinalEncoder(**UNKNOWN_AS),
            make_pipeline(SimpleImputer(), steps.MinMaxScaler()),
            SelectKBest(k=4),
            sk.RandomForestClassifier(5, random_state=0),
        ),
        "three",
        "text",
    ),
    "target": (
        piped(steps.TargetEncoder(), "passthrough", sk.ExtraTreesClassifier(3)),
        "three",
        "text",
    ),
}


def case(kind):
    if kind in KINDS:
        return fitted(kind), rows_for(kind, 200, seed=1)[0]
    fit, task, view = MORE[kind]
    return fit(VIEWS[view](X), targets(SIGNAL, task)), VIEWS[view](table(200, seed=1)[0])


def export(model):
    has_hashes = hasattr(model, "get_cat_feature_indices") and model.get_cat_feature_indices()
    categories = CATEGORIES if has_hashes else None
    return to_c(model, categories=categories), layout_of(
        model, HeaderOptions(categories=categories)
    )


def answers(model, rows):
    shell = unwrap(model)
    if hasattr(model, "predict_proba"):
        return model.predict_proba(rows)
    if getattr(model, "params", {}).get("objective") == "multiclassova":
        return model.predict(rows)
    return open_model(shell.core).outputs(shell.core, shell.transform(rows))


def awkward(rows, layout):
    """Tables with one column at and beside its thresholds, or else missing, infinite or unseen."""
    frame = pd.DataFrame(rows).reset_index(drop=True)
    for place, (_, column) in enumerate(frame.items()):
        limits = np.float32([t.threshold for t in layout.tests.ordered if t.feature == place])
        limits = limits[np.isfinite(limits)]
        near = [below(limits), above(above(limits))]
        # Otherwise one of these two floats holds doubles of both sides.
        if layout.inputs.format.compares_floats and not layout.inputs.features.has_steps:
            near += [limits, above(limits)]
        is_numeric = column.dtype.kind == "f"
        if is_numeric:
            frame.isetitem(place, column.astype(np.float32).astype(float))
        cells = [np.concatenate([[0], *near]), [np.inf, -np.inf]] if is_numeric else [["new"]]
        if not is_numeric and layout.inputs.format.marks_codes:
            cells = []  # XGBoost takes an unseen name for its neighbour in the alphabet
        for values in (*cells, [np.nan]):
            changed = frame.iloc[np.arange(8 * len(values)) % len(frame)].copy()
            new = np.tile(np.array(values, float if is_numeric else object), 8)
            if column.dtype == "category":
                new = pd.Categorical(new, [*column.cat.categories, *["new"] * ("new" in values)])
            changed.isetitem(place, new)
            yield changed if hasattr(rows, "iloc") else changed.to_numpy()


def rounded(rows):
    if not hasattr(rows, "iloc"):
        return rows.astype(np.float32).astype(float)
    return rows.apply(lambda c: c.astype(np.float32).astype(float) if c.dtype.kind == "f" else c)


@pytest.mark.parametrize("kind", sorted({*KINDS, *MORE}))
def test_it_answers_as_the_library_does(kind, tmp_path):
    model, rows = case(kind)
    header, layout = export(model)
    rows = rounded(rows)
    x, expected = [as_floats(header, rows)], [answers(model, rows)]
    for changed in awkward(rows, layout):
        try:
            expected.append(answers(model, changed))
        except Exception:  # the library refuses such values
            continue
        x.append(as_floats(header, changed))
    assert len(x) > 3
    raw, found = run(header, np.vstack(x), tmp_path)
    expected = np.vstack(expected)
    expected = expected[:, 1:] if expected.shape[1] == 2 else expected
    np.testing.assert_allclose(found, expected, rtol=2e-5, atol=2e-6)
    if layout.link == "logistic" and not layout.sums.response.shift:
        np.testing.assert_allclose(1 / (1 + np.exp(-raw)), found, atol=1e-6)
    assert layout.flash - 600 < flash(header, tmp_path) <= layout.flash


@pytest.mark.slow
@needs(CORTEX_M4[0])
@pytest.mark.parametrize("kind", sorted({*KINDS, *MORE}))
def test_the_bound_holds_for_a_cortex_m4(kind, tmp_path):
    header, layout = export(case(kind)[0])
    assert max(flash(header, tmp_path, target) for target in (CORTEX_M4, WITH_FPU)) <= layout.flash


def test_names_stay_text(tmp_path):
    names = ["*/ oops /*", "line\nbreak\\", "größe ??/"]
    rows = pd.DataFrame(
        {names[0]: X["a"], names[1]: X["b"], names[2]: X["level"].astype(str) + "*/"}
    )
    model = BoostedTrees(5, random_state=0).fit(rows, np.array(names)[targets(SIGNAL, "three")])
    header = to_c(model)
    assert "größe" in header
    found = run(header, as_floats(header, rounded(rows)), tmp_path)[1]
    np.testing.assert_allclose(found, model.predict_proba(rounded(rows)), atol=1e-6)
    with pytest.raises(ValueError, match="name must be a C name"):
        to_c(model, "a; b")


def test_whole_numbered_categories_are_their_own_codes(tmp_path):
    rows = np.column_stack([np.array([3, 10, 40])[targets(SIGNAL, "three")], X["b"]])
    model = sk.HistGradientBoostingRegressor(max_iter=5, categorical_features=[0]).fit(rows, SIGNAL)
    rows[::5, 0] = 7
    np.testing.assert_allclose(run(to_c(model), rows, tmp_path)[1][:, 0], model.predict(rows), 1e-5)


def test_xgboost_and_codes_that_it_never_saw(tmp_path):
    model, rows = fitted("xgb three"), VIEWS["array"](X).astype(np.float32)
    rows[::2, 2] = np.resize([-1, 6, 99, 1e9], 300)
    expected = model.inplace_predict(rows, predict_type="margin", validate_features=False)
    np.testing.assert_allclose(run(to_c(model), rows, tmp_path)[0], expected, atol=1e-5)


def test_what_has_no_header():
    rows, y = VIEWS["complete"](X), targets(SIGNAL, "two")
    is_odd = X["level"].isin(["x", "u", "z"]) ^ (X["kind"] == "p")
    crossed = cat("CatBoostClassifier", one_hot_max_size=0, max_ctr_complexity=2)(
        VIEWS["text"](X), 1 * is_odd
    )
    for model, options, message in [
        (make_pipeline(PCA(2), BOOSTING).fit(rows, y), {}, "its PCA is not a selector"),
        (CalibratedClassifierCV(BOOSTING, cv=2).fit(rows, y), {}, "its calibration"),
        (sk.BaggingClassifier(n_estimators=2).fit(rows, y), {}, "Cannot export a Bagging"),
        (fitted("cat tables"), {}, "stores only hashes"),
        (crossed, {"categories": CATEGORIES}, "max_ctr_complexity=1"),
    ]:
        with pytest.raises((TypeError, ValueError), match=message):
            to_c(model, **options)


def test_the_commands_table_of_categories(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    rows = pd.DataFrame({"city": ["Köln", "Bonn"] * 20, "unused": "a"})
    model = pytest.importorskip("catboost").CatBoostRegressor(
        2, depth=1, cat_features=[0, 1], verbose=0, allow_writing_files=False
    )
    model.fit(rows, [0, 1] * 20).save_model("model.cbm")

    def export(table):
        table.to_csv("rows.csv", index=False)
        return main(["export", "model.cbm", "--output", "out.h", "--categories", "rows.csv"])

    assert export(rows) == 0
    header = (tmp_path / "out.h").read_text()
    assert export(rows.assign(city=rows["city"].str.normalize("NFD"))) == 0
    assert (tmp_path / "out.h").read_text() == header
    assert export(rows.assign(city="Rome")) == 1
    assert "None of the model's categories of 'city'" in capsys.readouterr().err


def test_the_command(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    model, rows = case("cat single tables")
    model.save_model("model.cbm")
    rows.to_csv("rows.csv", index=False)
    assert main(["export", "model.cbm", "--output", "model.cbm"]) == 1
    assert main(["export", "model.cbm", "--output", "out.h"]) == 1
    assert "--categories" in capsys.readouterr().err
    assert main(["export", "model.cbm", "--output", "out.h", "--categories", "rows.csv"]) == 0
    header = (tmp_path / "out.h").read_text()
    found = run(header, as_floats(header, rows), tmp_path)[1]
    np.testing.assert_allclose(found, model.predict_proba(rows), atol=1e-5)
