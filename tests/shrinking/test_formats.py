"""The suite that every kind of model runs."""

import pickle
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from tree_models import KINDS, VIEWS, fitted, rows_for, table

from boostprune import count_leaves, shrink
from boostprune.trees.formats.dispatch import open_model

pytestmark = [pytest.mark.filterwarnings("ignore"), pytest.mark.xdist_group("formats")]
ELSEWHERE = """
import pickle, sys
sys.modules["boostprune"] = None
def answers(model, X):
    for name in ("predict_proba", "inplace_predict", "predict"):
        if hasattr(model, name):
            return getattr(model, name)(X)
results = [
    [answers(model, X), [answers(model, X[row : row + 1]) for row in range(0, len(X), 41)]]
    for model, X in pickle.load(sys.stdin.buffer)
]
pickle.dump(results, open(sys.argv[1], "wb"))
"""


def awkward_rows(kind):
    """Values on and next to every threshold of the first feature, NaN, zeros and unseen levels."""
    trees = open_model(fitted(kind)).tree_sum.trees
    edges = np.unique(np.concatenate([tree.threshold for tree in trees]))
    edges = np.random.default_rng(0).permutation(edges[np.abs(edges) < 1e30])[:60]
    near = [
        np.nextafter(own, own.dtype.type(end))
        for own in (edges, np.float32(edges))
        for end in (-9, 9)
    ]
    values = np.concatenate([edges, *near, [0, -0.0, 1e-40, np.nan]])
    X = table(3 * len(values), seed=1)[0]
    for place, name in enumerate(("a", "b", "gaps")):
        X.loc[place::3, name] = values
    levels = X["level"].astype(object)
    levels[::7] = "z" if kind.startswith("xgb") else "unseen"  # XGBoost refuses an unseen one
    levels[::11] = "u" if KINDS[kind][2] == "text" else None
    return VIEWS[KINDS[kind][2]](X.assign(level=pd.Categorical(levels)))


@pytest.mark.parametrize("kind", KINDS)
def test_reading_and_writing_keep_the_predictions(kind):
    own, X = open_model(fitted(kind)), awkward_rows(kind)
    expected, close = own.outputs(own.model, X), {"rtol": 2e-5, "atol": 2e-6}
    np.testing.assert_allclose(own.tree_sum.outputs(own.encode(X)), expected, **close)
    written = own.write(own.tree_sum)
    np.testing.assert_allclose(own.outputs(written, X), expected, **close)
    assert type(written) is type(own.model)
    assert count_leaves(written) == count_leaves(own.model)


def test_and_so_does_a_process_without_boostprune(tmp_path):
    cases = []
    for kind in KINDS:
        own = open_model(fitted(kind))
        cases += [(model, awkward_rows(kind)) for model in (own.model, own.write(own.tree_sum))]
    command = [sys.executable, "-W", "ignore", "-c", ELSEWHERE, tmp_path / "answers"]
    subprocess.run(command, input=pickle.dumps(cases), check=True)
    results = pickle.loads((tmp_path / "answers").read_bytes())
    for kind, (expected, _), (batch, singles) in zip(
        KINDS, results[::2], results[1::2], strict=True
    ):
        np.testing.assert_allclose(batch, expected, 2e-5, 2e-6, err_msg=kind)
        np.testing.assert_allclose(
            np.concatenate(singles), expected[::41], 2e-5, 2e-6, err_msg=kind
        )


def rmse(model, own, X, y):
    outputs, codes = own.outputs(model, X), own.targets(y)
    truth = codes[:, None] if own.classes is None else np.eye(len(own.classes))[codes]
    return np.sqrt(np.mean((outputs - truth) ** 2))


@pytest.mark.parametrize("kind", KINDS)
def test_a_shrunk_model_is_native_small_and_good(kind):
    model, (X, y), new = fitted(kind), rows_for(kind), rows_for(kind, 2000, seed=2)
    own, budget = open_model(model), count_leaves(model) // 3
    before = own.outputs(model, X)
    small = shrink(model, X, y, max_leaves=budget, random_state=0)
    np.testing.assert_array_equal(own.outputs(model, X), before)
    assert type(small) is type(model)
    assert 0.7 * budget < count_leaves(small) <= budget
    assert own.n_bytes(small) < own.n_bytes(model)
    for name in (
        "classes_",
        "feature_names_in_",
        "feature_names_",
        "feature_names",
        "n_features_in_",
    ):
        np.testing.assert_array_equal(getattr(small, name, None), getattr(model, name, None))
    assert rmse(small, own, *new) < 1.15 * rmse(model, own, *new)
    again, awkward = open_model(small), awkward_rows(kind)
    outputs = own.outputs(small, awkward)
    np.testing.assert_allclose(again.tree_sum.outputs(again.encode(awkward)), outputs, 2e-5, 2e-6)
    if own.classes is not None:
        assert outputs.min() >= 0
        np.testing.assert_allclose(outputs.sum(axis=1), 1, 1e-6)


@pytest.mark.parametrize("kind", KINDS)
def test_random_budgets_and_rows(kind):
    """`shrink` raises an error if what it wrote predicts otherwise than it meant."""
    rng, model = np.random.default_rng([*kind.encode()]), fitted(kind)
    fewest = open_model(model).tree_sum.n_groups
    for budget in (fewest, rng.integers(fewest + 1, 25)):
        X, y = rows_for(kind, rng.integers(1, 200), seed=rng.integers(1000))
        options = {"form": rng.choice(["same", "free"]), "sample_weight": rng.random(len(y))}
        y = y if len(y) > 20 and rng.random() < 0.5 else None
        if options["form"] == "free" and kind == "extra three":
            budget += 2
        assert (
            count_leaves(shrink(model, X, y, max_leaves=budget, random_state=0, **options))
            <= budget
        )


@pytest.mark.parametrize("kind", [kind for kind in KINDS if kind[:3] in ("lgb", "xgb", "cat")])
def test_the_librarys_shap_values_add_up(kind):
    (X, y), library = rows_for(kind), sys.modules[type(fitted(kind)).__module__.partition(".")[0]]
    small = shrink(fitted(kind), X, y, max_leaves=40, random_state=0)
    if kind.startswith("lgb"):
        parts, raw = small.predict(X, pred_contrib=True), small.predict(X, raw_score=True)
    elif kind.startswith("cat"):
        rows = library.Pool(X, cat_features=small.get_cat_feature_indices())
        parts = small.get_feature_importance(rows, type="ShapValues")
        raw = small.predict(X, prediction_type="RawFormulaVal")
    elif kind == "xgb vectors":
        pytest.skip("XGBoost has no SHAP values for vector leaves")
    else:
        booster = getattr(small, "get_booster", lambda: small)()
        rows = library.DMatrix(X, enable_categorical=True)
        parts, raw = (
            booster.predict(rows, **{name: True}) for name in ("pred_contribs", "output_margin")
        )
    np.testing.assert_allclose(parts.reshape(*raw.shape, -1).sum(axis=-1), raw, 1e-4, 1e-4)


@pytest.mark.parametrize(
    "kind", ["lgb zeros", "xgb dart", "cat", "boosting", "forest", "extra three"]
)
def test_export_to_onnx(kind, tmp_path):
    onnxruntime = pytest.importorskip("onnxruntime")

    X, y = rows_for(kind)
    small = shrink(fitted(kind), X, y, max_leaves=40, random_state=0)
    rows = np.nan_to_num(np.float32(X), nan=0.5)
    rows[rows == 0] = 1
    if kind == "cat":
        small.save_model(str(tmp_path / "model"), format="onnx")
        exported = (tmp_path / "model").read_bytes()
    elif kind[:3] in ("lgb", "xgb"):
        import onnxmltools
        from onnxmltools.convert.common.data_types import FloatTensorType

        convert = onnxmltools.convert_lightgbm if kind[0] == "l" else onnxmltools.convert_xgboost
        exported = convert(
            small, initial_types=[("X", FloatTensorType([None, 5]))]
        ).SerializeToString()
    else:
        skl2onnx = pytest.importorskip("skl2onnx", exc_type=ImportError)
        exported = skl2onnx.to_onnx(small, rows[:1]).SerializeToString()
    session = onnxruntime.InferenceSession(exported)
    answers = session.run(None, {session.get_inputs()[0].name: rows})[0].ravel()
    is_same = np.isclose(answers, small.predict(rows), 1e-4)
    if hasattr(small, "predict_proba"):  # ONNX adds in floats, so it can break a tie otherwise
        second, first = np.sort(small.predict_proba(rows))[:, -2:].T
        is_same = is_same[first - second > 1e-6]
    assert is_same.mean() > 0.99
