"""Models with several outputs, against their libraries' own predictions."""

import pickle
import re

import numpy as np
import pandas as pd
import pytest
import scipy.sparse
from output_models import FOREST, KINDS, TEXT, answers, cat, errors, fitted, lgb, rows_for, xgb
from sklearn import ensemble as sk
from sklearn.base import clone
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import TransformedTargetRegressor
from sklearn.decomposition import PCA
from sklearn.metrics import f1_score, r2_score
from sklearn.multiclass import OneVsRestClassifier
from sklearn.multioutput import MultiOutputClassifier, MultiOutputRegressor

from boostprune import MissedLimitError, count_leaves, shrink, shrink_curve, to_c
from boostprune.core.wrappers import unwrap
from boostprune.trees.formats.dispatch import open_model

pytestmark = [pytest.mark.filterwarnings("ignore"), pytest.mark.xdist_group("outputs")]
QUICK = {"random_state": 0, "n_jobs": 1}


def mostly_slow(kinds, *quick):
    return [k if k in quick else pytest.param(k, marks=pytest.mark.slow) for k in kinds]


def uneven(n_rows, seed):
    """The first output is hard, the second is one step, and the third is hard but in tiny units."""
    rng = np.random.default_rng(seed)
    X = rng.uniform(-2, 2, (n_rows, 5))
    first, third = np.sin(2 * X[:, 0]) + X[:, 1] ** 2, np.abs(X[:, 3]) * X[:, 4]
    Y = np.column_stack([first, 2.0 * (X[:, 2] > 0), third]) + rng.normal(0, 0.3, (n_rows, 3))
    return X, Y * [1, 1, 1e-3]


TRAIN, VALID, TEST = uneven(1000, 0), uneven(1000, 1), uneven(2000, 2)


@pytest.fixture(scope="module")
def apart():
    return MultiOutputRegressor(lgb("Regressor")).fit(*TRAIN)


@pytest.mark.parametrize("kind", [kind for kind in KINDS if "scaled" not in kind])
def test_reading_and_writing_keep_the_predictions(kind):
    shell, X = unwrap(model := fitted(kind)), rows_for(kind, seed=1)[0]
    own, expected = open_model(shell.core), np.hstack(answers(model, X))
    close = {"rtol": 2e-5, "atol": 2e-6 * (KINDS[kind][1] not in ("values", "counts"))}
    read = own.tree_sum.outputs(own.encode(shell.transform(X)))
    np.testing.assert_allclose(read, expected, **close)
    written = shell.rebuild(own.write(own.tree_sum))
    np.testing.assert_allclose(np.hstack(answers(written, X)), expected, **close)
    assert count_leaves(written) == count_leaves(model) == own.tree_sum.n_leaves


@pytest.mark.parametrize("kind", mostly_slow([*KINDS][1::2], "tree", "each scaled"))
def test_a_shrunk_model_is_native_small_and_good_in_every_output(kind):
    model, new = fitted(kind), rows_for(kind, 2000, seed=2)
    budget, before = min(count_leaves(model) // 2, 150), errors(model, *new)
    small, report = shrink(model, *rows_for(kind), max_leaves=budget, return_report=True, **QUICK)
    np.testing.assert_array_equal(errors(model, *new), before)
    assert type(small) is type(model)
    assert b"boostprune" not in (stored := pickle.dumps(small))
    assert 0.7 * budget < count_leaves(small) == report.table.loc["after", "leaves"] <= budget
    assert (errors(pickle.loads(stored), *new) < 1.2 * before).all()
    if kind != "each cat":  # whose members' labels scikit-learn cannot stack
        assert small.predict(new[0]).shape == model.predict(new[0]).shape


@pytest.mark.parametrize("kind", mostly_slow(list(KINDS)[::2], "xgb counts"))
def test_random_budgets_hold_together(kind):
    rng, model, (X, y) = np.random.default_rng([*kind.encode()]), fitted(kind), rows_for(kind, 200)
    limits = {"max_leaves": int(rng.integers(5, 60)), "max_comparisons": rng.uniform(1, 15)}
    limits |= {"max_depth": int(rng.integers(1, 4)), "max_trees": int(rng.integers(5, 12))}
    limits |= {} if kind == "each selecting" else {"max_features": int(rng.integers(1, 4))}
    limits = {name: limits[name] for name in rng.permutation(list(limits))[: rng.integers(1, 5)]}
    form = rng.choice(["same", "free"]) if kind != "forest classes" else "same"
    options = {"form": form, "sample_weight": rng.random(len(y)), "return_report": True}
    small, report = shrink(
        model, X, y if rng.random() < 0.5 else None, **limits, **options, **QUICK
    )
    found = {"max_leaves": count_leaves(small), "max_features": len(report.features)}
    if "scaled" not in kind:
        own = open_model((shell := unwrap(small)).core)
        trees, columns = own.tree_sum.trees, own.encode(shell.transform(X))
        raw = own.tree_sum.raw(columns)
        passed = sum(tree.add_to(raw, columns) @ tree.described()[2] for tree in trees) / len(y)
        found |= {"max_depth": own.tree_sum.depth, "max_trees": len(trees)}
        found |= {"max_comparisons": passed}
    assert all(found.get(name, 0) <= limit for name, limit in limits.items()), (found, limits)


@pytest.mark.slow
@pytest.mark.parametrize("kind", ["xgb", "xgb vector labels"])
def test_a_bare_booster(kind):
    booster, (X, y) = fitted(kind).get_booster(), rows_for(kind)
    small = shrink(booster, X, y, max_leaves=80, **QUICK)
    before, after = booster.inplace_predict(X), small.inplace_predict(X)
    assert r2_score(before, after, multioutput="raw_values").min() > 0.85
    np.testing.assert_array_equal(small.inplace_predict(X[:1]), after[:1])


def test_a_leaf_that_holds_a_vector_counts_once():
    forest = fitted("forest")
    assert count_leaves(forest) == sum(tree.get_n_leaves() for tree in forest.estimators_)
    assert count_leaves(fitted("cat labels")) == fitted("cat labels").get_tree_leaf_counts().sum()


def test_the_budget_goes_where_it_helps_and_beats_an_even_share(apart):
    small = shrink(apart, *TRAIN, max_leaves=90, **QUICK)
    first, step, third = map(count_leaves, small.estimators_)
    assert step < 10 < 25 < min(first, third)
    (X, Y), even = TRAIN, pickle.loads(pickle.dumps(apart))
    even.estimators_ = [
        shrink(member, X, y, max_leaves=30, **QUICK)
        for member, y in zip(apart.estimators_, Y.T, strict=True)
    ]
    assert small.score(*TEST) > even.score(*TEST)


@pytest.mark.slow
@pytest.mark.parametrize("shares_trees", [True, False])
def test_units_hardly_change_the_result(shares_trees):
    """The two originals have the very same splits, so any difference is ours."""
    (X, Y), factors = TRAIN, np.array([1000, 1, 1])
    forest = sk.RandomForestRegressor(**FOREST)
    model = (forest if shares_trees else MultiOutputRegressor(forest)).fit(X, Y * [1, 1, 1000])
    other = pickle.loads(pickle.dumps(model))
    for tree in (other if shares_trees else other.estimators_[0]).estimators_:
        tree.tree_.value[:, 0] *= 1000
    plain = shrink(model, X, Y * [1, 1, 1000], max_leaves=100, **QUICK).predict(TEST[0])
    large = shrink(other, X, Y * [1, 1, 1000] * factors, max_leaves=100, **QUICK).predict(TEST[0])
    assert r2_score(plain, large / factors, multioutput="raw_values").min() > 0.999


@pytest.mark.slow
@pytest.mark.parametrize("shares_trees", [True, False])
def test_a_tolerance_holds_for_each_output(apart, shares_trees):
    model = sk.RandomForestRegressor(**FOREST).fit(*TRAIN) if shares_trees else apart
    Y, names = (pd.DataFrame(rows[1], columns=[*"abc"]) for rows in (TRAIN, VALID))
    options = {"validation": (VALID[0], names), "scoring": "r2", "tolerance": 0.02} | QUICK
    small, report = shrink(model, TRAIN[0], Y, return_report=True, **options)
    before, after = (
        r2_score(VALID[1], each.predict(VALID[0]), multioutput="raw_values")
        for each in (model, small)
    )
    assert (after > before - 0.02).all()
    assert count_leaves(small) < count_leaves(model) / 2
    assert report.outputs.index.tolist() == [*"abc"]
    np.testing.assert_allclose(report.outputs[["before", "after"]].T, [before, after], atol=1e-9)
    np.testing.assert_allclose(report.table["score"], [before.mean(), after.mean()], atol=1e-9)
    with pytest.raises(MissedLimitError, match=r"misses in the outputs? 'a'"):
        shrink(model, TRAIN[0], Y, max_leaves=8, **options)
    budget = count_leaves(small) + 3
    if not shares_trees:  # the shares that are best in total would miss
        assert count_leaves(shrink(model, TRAIN[0], Y, max_leaves=budget, **options)) <= budget


@pytest.mark.parametrize("kind", mostly_slow(["rest lgb", "xgb vector labels", "each forest"]))
def test_the_default_rule_and_the_report(kind):
    model, validation, new = fitted(kind), rows_for(kind, 1500, 1), rows_for(kind, 2000, 2)
    small, report = shrink(
        model, *rows_for(kind), validation=validation, return_report=True, **QUICK
    )
    assert count_leaves(small) < count_leaves(model) or "copy" in report.note
    assert (errors(small, *new) < 1.1 * errors(model, *new)).all()
    assert report.outputs is None or "difference" in str(report)


def test_a_rare_label_on_which_both_models_agree_still_has_an_interval():
    X = np.random.default_rng(0).integers(0, 40, (1600, 2))
    Y = np.column_stack([X[:, 0] == 0, X[:, 1] > 20]).astype(int)
    each = sk.GradientBoostingClassifier(n_estimators=30, max_depth=1, learning_rate=0.5)
    model = MultiOutputClassifier(each).fit(X[:1000], Y[:1000])
    asked = {"validation": (X[1000:], Y[1000:]), "scoring": "recall", "max_leaves": 8}
    _, report = shrink(model, X[:1000], Y[:1000], return_report=True, **asked | QUICK)
    rare = report.outputs.iloc[0]
    assert rare["difference"] == 0
    assert rare["interval"] >= 1 - 0.025 ** (1 / Y[1000:, 0].sum())  # Clopper and Pearson's bound


@pytest.mark.parametrize("kind", mostly_slow(["xgb labels", "forest classes", "rest lgb"]))
def test_flips_are_limited_in_each_output(kind):
    model, fresh, new = fitted(kind), rows_for(kind, 1500, 1)[0], rows_for(kind, 5000, 2)[0]
    options = {"validation": (fresh, None), "max_flips": 0.12} | QUICK
    small, report = shrink(model, *rows_for(kind), return_report=True, **options)
    assert count_leaves(small) < count_leaves(model) * 0.6
    noise = 2 * (0.12 * 0.88 / 5000) ** 0.5  # of the new rows themselves
    assert np.mean(small.predict(new) != model.predict(new), axis=0).max() < 0.12 + noise
    most = np.sum(small.predict(fresh) != model.predict(fresh), axis=0).max()
    assert f" {most} of 1,500 validation rows" in report.note
    with pytest.raises(MissedLimitError, match="max_leaves=4 is not shown to be within max_flips"):
        shrink(model, *rows_for(kind), max_leaves=4, **options)


@pytest.mark.slow
def test_flips_of_values_need_a_threshold_and_hold_beside_a_size(apart):
    options = {"validation": (VALID[0], None), "max_flips": 0.1, "max_leaves": 60} | QUICK
    with pytest.raises(ValueError, match="Give max_flips a threshold"):
        shrink(apart, *TRAIN, **options)
    small = shrink(apart, *TRAIN, threshold=1.0, **options)
    flips = (small.predict(TEST[0]) >= 1) != (apart.predict(TEST[0]) >= 1)
    assert count_leaves(small) <= 60
    assert 0 < flips.mean(axis=0).max() < 0.1


@pytest.mark.slow
def test_scorers_of_labels_are_by_output():
    model, (X, Y), validation = (
        fitted("xgb labels"),
        rows_for("xgb labels"),
        rows_for("xgb labels", seed=1),
    )
    options = {"max_leaves": 60, "validation": validation, "return_report": True} | QUICK
    small, report = shrink(model, X, Y, scoring="f1", **options)
    expected = f1_score(validation[1], small.predict(validation[0]), average=None)
    np.testing.assert_allclose(report.outputs["after"], expected)
    with pytest.raises(ValueError, match=r"scored by itself.* Use 'f1'"):
        shrink(model, X, Y, scoring="f1_micro", **options)


@pytest.mark.slow
def test_flash_is_that_of_the_whole_and_serves_every_output(apart):
    small = shrink(apart, *TRAIN, max_flash=1300, **QUICK)
    assert 1100 < int(re.search(r"Flash: at most (\d+)", to_c(small))[1]) <= 1300
    assert r2_score(TEST[1], small.predict(TEST[0]), multioutput="raw_values").min() > 0.6


@pytest.mark.slow
def test_bytes_are_those_of_the_whole(apart):
    budget = len(pickle.dumps(apart)) * 2 // 3
    assert (
        0.8 * budget < len(pickle.dumps(shrink(apart, *TRAIN, max_bytes=budget, **QUICK))) <= budget
    )


@pytest.mark.parametrize(
    "kind",
    mostly_slow(["forest", "xgb vectors", "rest forest", "each scaled"]),
)
def test_the_curve_scores_what_the_library_predicts(kind):
    model, validation = fitted(kind), rows_for(kind, seed=1)
    scoring = "accuracy" if kind == "rest forest" else "r2"
    curve = shrink_curve(
        model, *rows_for(kind, 300), validation=validation, scoring=scoring, **QUICK
    )
    best = curve.groupby("method")["score"].max()
    assert best["original"] == pytest.approx(model.score(*validation), abs=1e-6)
    assert set(best.index) == {"original", "shrink", "first_rounds", "retrained"}
    assert best["first_rounds"] >= best["original"] - 1e-6
    assert best["shrink"] > best["original"] - 0.03


@pytest.mark.slow
def test_monotone_outputs(apart):
    small, report = shrink(
        apart, *TRAIN, max_leaves=60, monotone={4: 1}, return_report=True, **QUICK
    )
    higher = TEST[0] + [0, 0, 0, 0, 0.5]
    assert (small.predict(higher) >= small.predict(TEST[0])).all()
    assert report.monotone == {4: 1}


@pytest.mark.parametrize("wrap", [MultiOutputRegressor, clone])
def test_a_constant_output_blocks_nothing(wrap):
    (X, Y), (V, W) = ((X, np.c_[Y[:, 1], 0 * Y[:, 1] + 0.7]) for X, Y in (TRAIN, VALID))
    model = wrap(sk.RandomForestRegressor(**FOREST)).fit(X, Y)
    small = shrink(model, X, Y, validation=(V, W), **QUICK)
    assert count_leaves(small) < 100
    np.testing.assert_allclose(small.predict(V)[:, 1], 0.7)


@pytest.mark.slow
def test_an_output_that_is_noise_stays_close_to_the_original():
    noise = np.random.default_rng(0).normal(size=(2, 1000))
    (X, Y), (V, W) = (
        (X, np.c_[Y[:, 1], n]) for (X, Y), n in zip((TRAIN, VALID), noise, strict=True)
    )
    model = MultiOutputRegressor(sk.GradientBoostingRegressor(n_estimators=10)).fit(X, Y)
    with pytest.warns(UserWarning, match="does not beat a constant in the output 1"):
        small = shrink(model, X, Y, validation=(V, W), **QUICK)
    assert count_leaves(small.estimators_[0]) < 10
    assert r2_score(model.predict(TEST[0])[:, 1], small.predict(TEST[0])[:, 1]) > 0.9
    with pytest.raises(ValueError, match=r"For the output 0: .* does not beat a constant"):
        shrink(model, X, Y, validation=(V, noise.T), **QUICK)


def test_an_output_that_the_original_drowned_is_no_sign_of_an_offset():
    model, rows, new = (
        fitted("xgb vectors"),
        rows_for("xgb vectors"),
        rows_for("xgb vectors", 2000, 2),
    )
    small, report = shrink(model, *rows, max_leaves=100, return_report=True, **QUICK)
    assert "offset" not in report.note
    assert errors(small, *new)[1] < errors(model, *new)[1]


@pytest.mark.slow
def test_sparse_labels_and_a_calibration_around_the_classes():
    X, Y = rows_for("rest labels")
    small = shrink(fitted("rest labels"), X, scipy.sparse.csr_matrix(Y), max_leaves=30, **QUICK)
    assert (small.predict(X) == Y).mean() > 0.85
    X, y = rows_for("rest forest")
    model = CalibratedClassifierCV(OneVsRestClassifier(lgb("Classifier")), cv=2).fit(X, y)
    small = shrink(model, X, y, max_leaves=60, **QUICK)
    assert count_leaves(small) <= 60
    assert small.score(X, y) > 0.8


def test_labels_that_do_not_fit_are_refused(apart):
    X, Y = TRAIN
    named = pd.DataFrame(Y, columns=[*"abc"])
    other = VALID[0], pd.DataFrame(VALID[1], columns=[*"abd"])
    for y, options, message in [
        (Y[:, 0], {}, r"a column for each of the model's 3 outputs, but has the shape \(1000,\)"),
        (Y[:, [1, 0, 2]], {}, "seems to be column . of y. Pass the columns in the order"),
        (np.where(Y > 4, np.nan, Y), {}, "Column 0 of y must hold finite numbers"),
        (named, {"validation": other}, "y has the columns"),
        (Y, {"offset": Y}, "offset is for one output"),
        (Y, {"missing": 0}, "Set it on each of estimators_"),
        (Y, {"max_leaves": 2}, "at least 3"),
    ]:
        with pytest.raises(ValueError, match=message):
            shrink(apart, X, y, **{"max_leaves": 20} | options)
    with pytest.raises(ValueError, match="these share theirs"):
        shrink(fitted("forest"), *rows_for("forest"), max_leaves=20, monotone={"a": 1})


def test_what_cannot_be_made_right_says_why():
    (X, Y), small = (part[:200] for part in TRAIN), {"n_estimators": 2}
    labels, forest = 1 * (Y > 0.5), sk.RandomForestClassifier(**small)
    mixing = TransformedTargetRegressor(sk.RandomForestRegressor(**small), transformer=PCA())
    quantiles = xgb("Regressor", objective="reg:quantileerror", quantile_alpha=[0.1, 0.9], **small)
    calibrated = MultiOutputClassifier(CalibratedClassifierCV(forest, cv=2))
    for model, y, options, message in [
        (OneVsRestClassifier(forest), labels, {}, "output 2 was the same in all training rows"),
        (calibrated, labels[:, :2], {}, "output 0 is calibrated by itself"),
        (forest, labels, {"form": "free"}, "no boosted classifier"),
        (mixing, Y, {}, "mixes the outputs"),
        (quantiles, Y[:, 0], {}, "several quantiles"),
    ]:
        with pytest.raises(TypeError, match=message):
            shrink(model.fit(X, y), X, y, max_leaves=6, **options)
    tables = cat("Regressor", loss_function="MultiRMSE", **TEXT).fit(*rows_for("cat"))
    with pytest.raises(TypeError, match="only one output's category tables"):
        shrink(tables, *rows_for("cat"), max_leaves=6)
