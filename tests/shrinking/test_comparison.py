import json
import shutil
import subprocess

import numpy as np
import pandas as pd
import pytest
from libraries import WITH_OFFSET, answers, train
from sklearn import metrics
from sklearn.linear_model import LogisticRegression
from sklearn.svm import LinearSVC
from tree_models import KINDS, fitted, rows_for

from boostprune import compare_models

pytestmark = pytest.mark.filterwarnings("ignore")
RNG = np.random.default_rng(0)
X = pd.DataFrame(RNG.normal(size=(2000, 4)), columns=list("abcd"), index=np.arange(2000) + 7000)
SIGNAL = (X["a"] + X["b"] * X["c"]).to_numpy()
Y = 1 * (SIGNAL + RNG.logistic(size=2000) > 1)
HOSTILE = ["<script>alert(1)</script>", "$\\frac{$ & 東京", "All rows", None]
BY = RNG.choice(np.array(HOSTILE, object), 1000)


@pytest.fixture(scope="module")
def pair():
    return [
        train("lightgbm", "binary", X[:1000], Y[:1000], rounds=n, depth=d)
        for n, d in ((80, 4), (20, 2))
    ]


@pytest.fixture(scope="module")
def found(pair):
    return compare_models(*pair, X[1000:], Y[1000:], by=BY, threshold=0.3)


def test_the_metrics_are_scikit_learns_in_every_group(pair, found):
    expected = {
        "Accuracy": lambda y, p: metrics.accuracy_score(y, p >= 0.3),
        "AUC": metrics.roc_auc_score,
        "Average precision": metrics.average_precision_score,
        "Log loss": metrics.log_loss,
        "Brier score": metrics.brier_score_loss,
    }
    table = found.metrics.set_index(["group", "metric"])
    for group, rows in (
        ("All rows", slice(None)),
        (HOSTILE[0], HOSTILE[0] == BY),
        ("(missing)", pd.isna(BY)),
    ):
        for name, metric in expected.items():
            values = [metric(Y[1000:][rows], m.predict_proba(X[1000:])[rows, 1]) for m in pair]
            assert table.loc[(group, name), ["before", "after"]].tolist() == pytest.approx(values)
    assert found.changes["rows"].sum() == 2000


def test_intervals_are_paired(pair, found):
    before, after = (np.square(m.predict_proba(X[1000:])[:, 1] - Y[1000:]) for m in pair)
    interval = found.metrics.query("metric == 'Brier score'")["interval"].iloc[0]
    assert interval == pytest.approx(1.96 * (after - before).std() / 1000**0.5, rel=0.35)


def test_flips_worst_rows_and_reasons(pair, found):
    before, after = (model.predict_proba(X[1000:])[:, 1] for model in pair)
    whole, is_yes = found.changes.iloc[0], before >= 0.3
    assert whole["flipped"] == pytest.approx(np.mean(is_yes != (after >= 0.3)))
    assert whole["change_95%"] == pytest.approx(np.quantile(after - before, 0.95))
    assert found.worst.index[0] == X.index[1000:][abs(after - before).argmax()]
    old, new = (m.predict(X[1000:], pred_contrib=True)[is_yes, :-1].argmax(axis=1) for m in pair)
    assert whole["reason_changed_if_yes"] == pytest.approx(np.mean(old != new))
    assert 0 < whole["reason_changed_if_yes"] < 1


@pytest.mark.parametrize("kind", KINDS)
def test_a_model_against_itself_changes_nothing(kind):
    found = compare_models(fitted(kind), fitted(kind), *rows_for(kind, 200, seed=1))
    assert found.metrics["before"].notna().all()
    assert not found.metrics[["difference", "interval"]].any(axis=None)
    assert not found.changes.filter(regex="^(flipped|reason_changed|mean_distance)$").any(axis=None)
    has_reasons = kind.startswith(("lgb", "xgb", "cat")) and kind != "xgb vectors"
    assert ("reason_changed" in found.changes) == has_reasons
    assert "On 200 rows" in str(found)


@pytest.mark.parametrize("library", WITH_OFFSET)
def test_counts_with_an_offset_and_a_quantile(library):
    offset = RNG.normal(size=2000) / 2
    y = RNG.poisson(np.exp(SIGNAL / 3 + offset))
    models = [train(library, "poisson", X, y, offset=offset, rounds=n) for n in (60, 10)]
    before, after = (answers(model, "poisson", X, offset) for model in models)
    found = compare_models(*models, X, y, offset=offset)
    deviance = found.metrics.set_index("metric").loc["Deviance", "after"]
    assert deviance == pytest.approx(metrics.mean_poisson_deviance(y, after), rel=1e-4)
    assert found.changes["moved_much"][0] == pytest.approx(
        np.mean(abs(after / before - 1) > 0.1), abs=0.002
    )
    upper = train(library, "quantile", X, SIGNAL)
    coverage = compare_models(upper, upper, X, SIGNAL).metrics.set_index("metric").loc["Coverage"]
    assert coverage["before"] == pytest.approx(np.mean(upper.predict(X) >= SIGNAL), abs=0.01)


def test_any_two_models_and_no_labels(pair):
    linear, labels = (kind().fit(X, Y) for kind in (LogisticRegression, LinearSVC))
    assert "AUC" in str(compare_models(pair[0].booster_, linear, X, Y))
    names = compare_models(linear, labels, X, Y).metrics["metric"].tolist()
    assert names == ["Precision", "Recall", "Share of yes", "Accuracy"]
    found = compare_models(pair[0], labels, X)
    assert found.metrics.empty
    assert found.changes["flipped"][0] == np.mean(pair[0].predict(X) != labels.predict(X))


def test_mistakes(pair):
    three = LogisticRegression().fit(X, np.arange(2000) % 3)
    for models, options, message in [
        ((pair[0], three), {}, "different tasks"),
        ((three, three), {"threshold": 0.3}, "threshold is for"),
        (pair, {"threshold": 30}, "threshold must lie"),
        (pair, {"by": "a"}, "by needs a label for each"),
        (pair, {"by": X["a"]}, "Bin it first"),
        (pair, {"y": Y[:5]}, "X has 2000 rows and y has 5"),
        (pair, {"y": pd.Series(Y, X.index)[::-1]}, "y has the index of X in another order"),
        (pair, {"by": X["a"][::-1] > 0}, "by has the index of X in another order"),
        (pair, {"y": np.where(np.arange(2000) < 3, np.nan, Y)}, "y lacks 3 of 2,000 labels"),
    ]:
        with pytest.raises(ValueError, match=message):
            compare_models(*models, X, **options)


def test_groups_that_are_spelt_alike_keep_apart(pair):
    labels = np.array([1, "1", '"1"', None, "(missing)"], object)
    found = compare_models(*pair, X[:15], by=np.repeat(labels, [1, 2, 3, 4, 5]))
    sizes = found.changes.set_index("group")["rows"][1:].to_dict()
    assert sizes == found.rows["group"].value_counts().to_dict()
    assert sorted(sizes.values()) == [1, 2, 3, 4, 5]
    assert (sizes["1"], sizes["(missing)"], sizes['"(missing)"']) == (1, 4, 5)


def test_the_files_keep_text_as_text(found, tmp_path):
    found.to_html(tmp_path / "page.html")
    page = (tmp_path / "page.html").read_text()
    assert "<script" not in page
    assert "&lt;script&gt;alert(1)" in page
    assert page.count("<img") == page.count('src="data:image/png') == 2
    assert "http" not in page.replace("base64", "\0").partition("\0")[0]
    found.to_json(tmp_path / "page.json")
    stored = json.loads((tmp_path / "page.json").read_text())
    assert {row["group"] for row in stored["changes"]} > set(HOSTILE[:2])
    assert stored["metrics"][1]["after"] == pytest.approx(found.metrics["after"][1])


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("chromium"), reason="needs a browser")
def test_a_browser_shows_the_names_as_they_are(found, tmp_path):
    found.to_html(tmp_path / "page.html")
    command = ["chromium", "--headless", "--no-sandbox", "--dump-dom", tmp_path / "page.html"]
    shown = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    assert "<summary>&lt;script&gt;alert(1)&lt;/script&gt;</summary>" in shown
