"""A comparison against the models' own decisions, and its reasons against their own SHAP values."""

import json
import pickle
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from libraries import WITH_OFFSET, answers, train
from scipy.special import expit, xlogy
from sklearn import metrics
from sklearn.compose import make_column_transformer
from sklearn.decomposition import PCA
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.model_selection import FixedThresholdClassifier, TunedThresholdClassifierCV
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder, StandardScaler
from sklearn.svm import LinearSVC
from tree_models import KINDS, fitted, rows_for

from boostprune import compare_models
from boostprune.cli import main

lightgbm = pytest.importorskip("lightgbm")
pytestmark = pytest.mark.filterwarnings("ignore")
RNG = np.random.default_rng(0)
X = pd.DataFrame(RNG.normal(size=(800, 4)), columns=list("abcd"))
SIGNAL = (X["a"] + X["b"] * X["c"] + X["d"] / 2).to_numpy()
Y = 1 * (SIGNAL + RNG.logistic(size=800) > 1.5)
WEIGHTS = RNG.uniform(0.5, 2, 800)
STORED = Path(__file__).parents[1] / "stored"


@pytest.fixture(scope="module")
def pair():
    return [train("lightgbm", "binary", X, Y, rounds=n, depth=d) for n, d in ((60, 4), (15, 2))]


def both(found, metric):
    return found.metrics.set_index("metric").loc[metric, ["before", "after"]].tolist()


def assert_decides(found, truth, was, now, weights=None):
    for name, metric in {
        "Precision": metrics.precision_score,
        "Recall": metrics.recall_score,
        "Accuracy": metrics.accuracy_score,
        "Share of yes": lambda _, said, sample_weight: np.average(said, weights=sample_weight),
    }.items():
        expected = [metric(truth, said, sample_weight=weights) for said in (was, now)]
        assert both(found, name) == pytest.approx(expected)
    shares = {"yes_before": was, "yes_after": now, "flipped": was != now, "yes_lost": ~now[was]}
    for name, flags in (shares | {"yes_to_no": was & ~now, "no_to_yes": ~was & now}).items():
        assert found.changes[name][0] == pytest.approx(flags.mean())


def test_what_happens_to_the_alerts_comes_first(pair, tmp_path):
    found = compare_models(*pair, X, Y, threshold=0.3, sample_weight=WEIGHTS)
    was, now = (model.predict_proba(X)[:, 1] >= 0.3 for model in pair)
    assert_decides(found, Y == 1, was, now, WEIGHTS)
    found.to_html(tmp_path / "page.html")
    order = ["Precision", "Recall", "Share of yes", "yes to no", "no to yes", "vanish", "AUC"]
    for text in (str(found), (tmp_path / "page.html").read_text()):
        places = [text.index(word) for word in order]
        assert places == sorted(places)
        assert f"{was.sum()} before and {now.sum()} after" in text
    assert f"{was.sum()} before" in str(compare_models(*pair, X, threshold=0.3))


def test_either_class_can_be_yes():
    labels = np.where(Y, "fraud", "ok")
    models = [train("lightgbm", "binary", X, labels, rounds=n) for n in (40, 10)]
    found = compare_models(*models, X, labels, threshold=0.3, positive="fraud")
    was, now = (model.predict_proba(X)[:, 0] >= 0.3 for model in models)
    assert_decides(found, Y == 1, was, now)
    old, new = (m.predict(X, pred_contrib=True)[was, :-1].argmin(axis=1) for m in models)
    assert found.changes["reason_changed_if_yes"][0] == pytest.approx(np.mean(old != new))
    found = compare_models(models[0].booster_, models[1], X, labels, positive="fraud")
    assert_decides(found, Y == 1, *(model.predict(X) == "fraud" for model in models))
    assert "yes is class fraud" in str(found)
    with pytest.raises(ValueError, match=r"positive must be one of.*'fraud', 'ok'"):
        compare_models(*models, X, positive=1)


def test_values_decide_at_a_threshold():
    models = [Ridge(alpha).fit(X, SIGNAL) for alpha in (1, 500)]
    found = compare_models(*models, X, SIGNAL, threshold=1)
    assert_decides(found, SIGNAL >= 1, *(model.predict(X) >= 1 for model in models))


def test_many_classes_show_the_one_that_suffers(tmp_path):
    y = np.array(list("vwxyz"))[np.digitize(SIGNAL, [-1, 0, 1, 2.5])]
    models = [LogisticRegression(C=C).fit(X, y) for C in (10, 0.01)]
    found, (was, now) = compare_models(*models, X, y), (model.predict(X) for model in models)
    for name, metric in (("Precision", metrics.precision_score), ("Recall", metrics.recall_score)):
        each = [metric(y, said, average=None, zero_division=np.nan) for said in (was, now)]
        ours = [both(found, f"{name} of {label}") for label in "vwxyz"]
        np.testing.assert_allclose(ours, np.transpose(each))
    assert found.flips["rows"].sum() == np.sum(was != now)
    for flip in found.flips.itertuples():
        assert flip.share == pytest.approx(np.mean(now[was == flip.before] == flip.after))
    worst = found.metrics[found.metrics["metric"].str.contains(" of ")].nsmallest(1, "difference")
    assert worst["metric"].item() in str(found)
    found.to_html(tmp_path / "page.html")
    assert "Class before" in (tmp_path / "page.html").read_text()


class Cautious(lightgbm.LGBMClassifier):
    def predict(self, X, **options):
        return (
            1 * (self.booster_.predict(X) > 0.2) if not options else super().predict(X, **options)
        )


class Halved(Pipeline):
    def predict(self, X):
        return super().predict(X) / 2


def with_catboosts_threshold():
    model = train("catboost", "binary", X, Y, rounds=20)
    model.set_probability_threshold(0.2)
    return model


@pytest.mark.parametrize(
    "make",
    [
        lambda: TunedThresholdClassifierCV(LogisticRegression(), cv=2).fit(X, Y),
        lambda: FixedThresholdClassifier(
            FrozenEstimator(train("lightgbm", "binary", X, Y, rounds=20)), threshold=0.2
        ).fit(X, Y),
        lambda: make_pipeline(StandardScaler(), Cautious(n_estimators=20, verbose=-1)).fit(X, Y),
        with_catboosts_threshold,
    ],
)
def test_each_model_makes_its_own_decision(pair, make):
    model = make()
    own = model.predict(X) == 1
    assert np.mean(own != (model.predict_proba(X)[:, 1] > 0.5)) > 0.1
    assert_decides(compare_models(pair[0], model, X, Y), Y == 1, pair[0].predict(X) == 1, own)
    with pytest.raises(ValueError, match=r"The model after (takes no offset|does not decide)"):
        compare_models(pair[0], model, X, offset=np.zeros(800))


@pytest.mark.slow
@pytest.mark.parametrize("kind", [kind for kind in KINDS if KINDS[kind][1] in ("two", "three")])
def test_every_classifier_is_as_accurate_as_it_says(kind):
    model, (rows, y) = fitted(kind), rows_for(kind, 200, seed=1)
    found = compare_models(model, model, rows, y)
    if hasattr(model, "score"):
        assert both(found, "Accuracy")[0] == pytest.approx(
            np.mean(model.predict(rows).ravel() == y)
        )
    assert both(found, "Accuracy")[0] > 0.6


@pytest.mark.slow
@pytest.mark.parametrize("library", ["lightgbm", "catboost"])
@pytest.mark.parametrize("labels", [[False, True], [2.0, 5.0], ["1", "0"]])
def test_labels_of_any_type(library, labels):
    y = np.array(labels)[Y]
    model = train(library, "binary", X, y, rounds=10)
    right = np.mean(np.asarray(model.classes_)[model.predict_proba(X).argmax(axis=1)] == y)
    assert both(compare_models(model, model, X, y), "Accuracy") == pytest.approx([right] * 2)


@pytest.mark.slow
@pytest.mark.parametrize("library", WITH_OFFSET)
def test_decisions_with_an_offset(library):
    offset = X["d"].to_numpy()
    models = [train(library, "binary", X, Y, offset=offset, rounds=n) for n in (30, 5)]
    said = (answers(model, "binary", X, offset) > 0.5 for model in models)
    assert_decides(compare_models(*models, X, Y, offset=offset), Y == 1, *said)


def test_a_wrapper_that_changes_the_answer_is_believed_over_its_trees():
    trees = train("lightgbm", "squared", X, SIGNAL, rounds=10)
    found = compare_models(trees, Halved([("trees", trees)]), X)
    np.testing.assert_array_equal(found.rows["after"], trees.predict(X) / 2)
    assert "reason_changed" not in found.changes


def test_raw_logits_become_probabilities(pair):
    xgboost = pytest.importorskip("xgboost")
    model = xgboost.XGBClassifier(n_estimators=20, objective="binary:logitraw", max_depth=2)
    logits = model.fit(X, Y).predict(X, output_margin=True)
    tuned = FixedThresholdClassifier(FrozenEstimator(model), threshold=-1.0).fit(X, Y)
    for raw, said in [
        (model, model.predict(X) == 1),
        (model.get_booster(), logits > 0),
        (tuned, logits >= -1),
    ]:
        found = compare_models(pair[0], raw, X, Y)
        assert_decides(found, Y == 1, pair[0].predict(X) == 1, said)
        np.testing.assert_allclose(found.rows["after"], expit(logits), rtol=1e-5)
    hinge = model.set_params(objective="binary:hinge").fit(X, Y)
    assert compare_models(pair[0], hinge, X).quantity == "decision"
    with pytest.raises(TypeError, match=r"after is a Booster \(binary:hinge\).*XGBClassifier"):
        compare_models(pair[0], hinge.get_booster(), X)


def test_labels_are_not_set_against_probabilities(pair, tmp_path):
    models = pair[0], LinearSVC().fit(X, Y)
    found = compare_models(*models, X, Y, by=X["a"] > 0)
    np.testing.assert_array_equal(found.rows[["before", "after"]].T, [m.predict(X) for m in models])
    found.to_html(tmp_path / "page.html")
    for text in (str(found), (tmp_path / "page.html").read_text()):
        assert "the decisions were compared" in text
        assert "Main reasons were not compared" in text
        assert "True" in text
        assert not any(word in text for word in ("probability of", "moves", "Mean change"))


@pytest.mark.parametrize("labels", [["ok", "fraud"], ["mid", "top", "low"]])
def test_numbered_classes_are_never_matched_in_silence(labels):
    codes = np.digitize(SIGNAL, [0, 1][: len(labels) - 1])
    y, in_order = np.array(labels)[codes], np.argsort(np.argsort(labels))[codes]
    named, numbered, alike = (
        lightgbm.LGBMClassifier(n_estimators=10, verbose=-1, n_jobs=1).fit(X, each)
        for each in (y, codes, in_order)
    )
    for models in ((named, numbered), (numbered, named), (numbered, numbered)):
        found = compare_models(*models, X, y, labels=labels)
        assert both(found, "Accuracy") == pytest.approx([named.score(X, y)] * 2)
        assert found.changes["flipped"][0] == found.changes["reason_changed"][0] == 0
        assert f"0 is {labels[0]}, 1 is {labels[1]}" in str(found)
    assert f"in the model after, 0 is {min(labels)}" in str(compare_models(named, alike, X))
    for models, given, message in [
        ((named, numbered), None, "model after knows its classes only as numbers"),
        ((numbered, named), None, "model before knows its classes only as numbers"),
        ((named, numbered), [*labels[1:], "typo"], "in some order"),
        ((named, numbered), labels[1:], "different labels"),
        ((named, named), labels, "Leave it out"),
    ]:
        with pytest.raises(ValueError, match=message):
            compare_models(*models, X, y, labels=given)


def test_a_threshold_keeps_its_models_reasons(pair):
    tuned = [FixedThresholdClassifier(FrozenEstimator(m), threshold=0.2).fit(X, Y) for m in pair]
    sign = 2 * tuned[0].predict(X)[:, None] - 1
    old, new = ((sign * m.predict(X, pred_contrib=True)[:, :-1]).argmax(axis=1) for m in pair)
    np.testing.assert_array_equal(compare_models(*tuned, X).rows["reason_changed"], old != new)


def test_what_cannot_be_reviewed_is_refused(pair):
    ridge, broken = (Ridge().fit(X, SIGNAL) for _ in range(2))
    broken.intercept_ = np.nan
    with pytest.raises(ValueError, match="The model after predicts NaN or infinity for 800 of 800"):
        compare_models(ridge, broken, X)
    with pytest.raises(ValueError, match="threshold is for"):
        compare_models(pair[0], LinearSVC().fit(X, Y), X, threshold=0.3)
    with pytest.raises(ValueError, match="between 0 and 1"):
        compare_models(*pair, X, Y + 0.5)


def piped(*steps, rows=X, rounds=20):
    trees = lightgbm.LGBMRegressor(n_estimators=rounds, verbose=-1, n_jobs=1)
    return make_pipeline(*steps, trees).fit(rows, SIGNAL)


def columns(step, names):
    return make_column_transformer((step, list(names)))


def main_features(model, names, rows=X):
    pushes = model[-1].predict(model[:-1].transform(rows), pred_contrib=True)
    pushes = pd.DataFrame(pushes.toarray() if hasattr(pushes, "toarray") else pushes)
    return pushes.iloc[:, :-1].T.groupby(list(names)).sum().abs().idxmax()


@pytest.mark.parametrize(
    ("step", "names"),
    [
        (columns("passthrough", "dcba"), "dcba"),
        (columns(StandardScaler(), "bcda"), "bcda"),
        (FunctionTransformer(lambda rows: rows.to_numpy()[:, ::-1] * 2), "dcba"),
        (columns("passthrough", "cba"), "cba"),
    ],
)
def test_reasons_are_features_and_not_positions(step, names):
    plain, other = piped(columns("passthrough", "abcd")), piped(step)
    expected = np.mean(main_features(plain, "abcd") != main_features(other, names))
    assert compare_models(plain, other, X).changes["reason_changed"][0] == pytest.approx(expected)
    assert expected < (0.1 if len(names) == 4 else 0.5)


def test_a_features_one_hot_columns_are_one_reason():
    rows = X.assign(d=X["d"].round().clip(-1, 1))
    encoder = make_column_transformer(
        (OneHotEncoder(), ["d"]), remainder="passthrough", sparse_threshold=1
    )
    encoded = piped(encoder, rows=rows)
    for step, names in ((columns("passthrough", "abcd"), "abcd"), (encoder, "dddabc")):
        other = piped(step, rows=rows, rounds=8)
        changed = main_features(other, names, rows) != main_features(encoded, "dddabc", rows)
        np.testing.assert_array_equal(
            compare_models(other, encoded, rows).rows["reason_changed"], changed
        )


def test_a_column_that_is_made_from_several_is_a_reason_of_its_own():
    step = FunctionTransformer(lambda rows: rows.assign(e=rows["b"] * rows["c"], f=-rows["a"]))
    models = piped(step), piped(step, rounds=3)
    old, new = (main_features(model, "abcdea") for model in models)
    np.testing.assert_array_equal(compare_models(*models, X).rows["reason_changed"], old != new)


def test_catboost_finds_its_columns_by_name():
    catboost = pytest.importorskip("catboost")
    models = [train("catboost", "squared", X[list(c)], SIGNAL, rounds=20) for c in ("abcd", "dcba")]
    old, new = (
        np.array(m.feature_names_)[
            abs(m.get_feature_importance(catboost.Pool(X[m.feature_names_]), "ShapValues"))[
                :, :-1
            ].argmax(axis=1)
        ]
        for m in models
    )
    np.testing.assert_array_equal(compare_models(*models, X).rows["reason_changed"], old != new)


def test_features_that_cannot_be_matched_give_no_reasons():
    mixed = piped(PCA())
    assert "reason_changed" not in compare_models(piped(StandardScaler()), mixed, X).changes
    assert compare_models(mixed, mixed, X).changes["reason_changed"][0] == 0


@pytest.mark.parametrize(
    ("library", "kind", "settings"),
    [
        ("lightgbm", "LGBMRegressor", {"objective": "cross_entropy", "verbose": -1}),
        ("xgboost", "XGBRegressor", {"objective": "binary:logistic"}),
        (
            "catboost",
            "CatBoostClassifier",
            {"objective": "CrossEntropy", "verbose": 0, "allow_writing_files": False},
        ),
    ],
)
def test_fractional_labels(library, kind, settings):
    y = expit(SIGNAL)
    model = getattr(pytest.importorskip(library), kind)(n_estimators=10, **settings)
    model.set_params(learning_rate=0.3)
    model.fit(X, y)
    p = model.predict_proba(X)[:, 1] if library == "catboost" else model.predict(X)
    found, is_yes = compare_models(model, model, X, y, threshold=0.6), p >= 0.6
    assert both(found, "Log loss")[0] == pytest.approx(-np.mean(xlogy(y, p) + xlogy(1 - y, 1 - p)))
    assert both(found, "Precision")[0] == pytest.approx(y[is_yes].mean())
    assert both(found, "Recall")[0] == pytest.approx(y[is_yes].sum() / y.sum())
    assert found.metrics.notna().all(axis=None)
    other = compare_models(model, model, X, y, threshold=0.4, positive=0)
    assert both(other, "Precision")[0] == pytest.approx(1 - y[~is_yes].mean())


def test_labels_that_catboost_cuts_at_a_border():
    settings = {"verbose": 0, "allow_writing_files": False, "target_border": 1}
    model = pytest.importorskip("catboost").CatBoostClassifier(10, **settings).fit(X, SIGNAL)
    said = model.predict(X) == 1
    assert_decides(compare_models(model, model, X, SIGNAL), SIGNAL > 1, said, said)


@pytest.mark.parametrize(("shift", "n_rows"), [(0, 1), (8e-12, 800), (0.1, 800), (-3e9, 1)])
def test_a_shifted_copy_is_written_with_every_digit(shift, n_rows, tmp_path):
    model, shifted = (Ridge().fit(X, SIGNAL) for _ in range(2))
    shifted.intercept_ += shift
    found = compare_models(model, shifted, X[:n_rows], SIGNAL[:n_rows], by=Y[:n_rows])
    found.to_html(tmp_path / "page.html")
    found.to_json(tmp_path / "page.json")
    stored = json.loads((tmp_path / "page.json").read_text(), parse_constant=pytest.fail)
    assert stored["changes"][0]["mean_change"] == pytest.approx(shift, rel=1e-3, abs=0)
    assert [row["after"] for row in stored["metrics"]] == found.metrics["after"].tolist()


def test_a_small_change_of_a_large_number_shows(tmp_path):
    rows = np.arange(30.0)[:, None] * 0
    models = [Ridge().fit(rows, np.full(30, 1e6 + shift)) for shift in (0.25, 0.75)]
    compare_models(*models, rows).to_html(tmp_path / "page.html")
    assert "1000000.25</td><td>1000000.75</td><td>+0.5" in (tmp_path / "page.html").read_text()


def test_one_flip_in_many_rows_is_not_shown_as_none():
    rows = np.arange(20_000.0)[:, None]
    model, shifted = (Ridge().fit(rows, rows[:, 0] + shift) for shift in (0, 1))
    assert "no to yes: 0.005% (" in str(compare_models(model, shifted, rows, threshold=99.5))


def test_a_stored_comparison_opens_whole(tmp_path):
    """Both files are of commit c48fff9, whose JSON kept ten decimals."""
    found = pickle.loads((STORED / "comparison-3.pickle").read_bytes())
    found.to_html(tmp_path / "page.html")
    found.to_json(tmp_path / "page.json")
    now = json.loads((tmp_path / "page.json").read_text())
    for name, then in json.loads((STORED / "comparison-3.json").read_text()).items():
        is_table = name in ("metrics", "changes", "worst")
        assert now[name] == ([pytest.approx(row, abs=1e-9) for row in then] if is_table else then)
    assert now["flips"] is None  # they were not recorded, which is not to say that there were none
    for text in (str(found), (tmp_path / "page.html").read_text()):
        assert all(word in text for word in ("15.0% (7.1% to 29.1%)", "Accuracy", "AUC", "north"))


@pytest.mark.parametrize(
    "report", ["review.json", pytest.param("review.html", marks=pytest.mark.slow)]
)
def test_the_command_reviews_fractional_labels(report, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    rows = X.assign(share=expit(SIGNAL))
    rows[:500].to_csv("rows.csv", index=False)
    rows[500:].to_csv("new.csv", index=False)
    model = lightgbm.LGBMRegressor(objective="cross_entropy", n_estimators=10, verbose=-1)
    model.fit(X[:500], rows["share"][:500]).booster_.save_model("model.txt")
    flags = "--target share --validation new.csv --max-leaves 30 --output small.txt --report"
    assert main(["shrink", "model.txt", "rows.csv", *flags.split(), report]) == 0
    p, y = lightgbm.Booster(model_file="small.txt").predict(X[500:]), rows["share"][500:]
    loss, text = -np.mean(xlogy(y, p) + xlogy(1 - y, 1 - p)), Path(report).read_text("utf-8")
    if report.endswith("json"):
        found = {row["metric"]: row["after"] for row in json.loads(text)["metrics"]}
        assert found["Log loss"] == pytest.approx(loss)
    else:
        assert f"<td>{loss:.4g}</td>" in text


def test_equal_decisions_on_few_positives_leave_a_wide_interval():
    rows = np.r_[np.full(15, 5.0), np.linspace(-1, 1, 485)][:, None]
    y = rows[:, 0] > 2
    models = (LogisticRegression(C=strength).fit(rows, y) for strength in (1, 10))
    recall = compare_models(*models, rows, y).metrics.set_index("metric").loc["Recall"]
    assert recall["difference"] == 0
    assert recall["interval"] >= 1 - 0.025 ** (1 / 15)
