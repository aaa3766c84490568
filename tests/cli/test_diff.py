import json
import pickle
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import skops.io
from scipy.stats import binomtest
from sklearn.ensemble import RandomForestRegressor
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import brier_score_loss, log_loss, recall_score, root_mean_squared_error
from sklearn.model_selection import FixedThresholdClassifier
from tree_models import fitted, rows_for

from boostprune.cli import main

pytestmark = pytest.mark.filterwarnings("ignore")
X, Y = rows_for("forest two", seed=1)
FEW = ["a", "kind"]


@cache
def linear():
    rows, y = rows_for("forest two")
    return LogisticRegression().fit(rows[FEW], y)


@pytest.fixture
def diff(tmp_path, monkeypatch):
    """Compare a forest with a worse model, which has no trees and takes fewer columns."""
    monkeypatch.chdir(tmp_path)
    X.assign(y=Y, region=np.where(X["a"] > 1, "<b>east", "west")).to_csv("rows.csv", index=False)
    save(fitted("forest two"), "old")
    save(linear(), "new")

    def diff(flags="", files="old new rows.csv"):
        Path("r.json").unlink(missing_ok=True)
        return main(["diff", *f"{files} --allow-pickle --report r.json {flags}".split()])

    return diff


def save(model, name):
    Path(name).write_bytes(pickle.dumps(model))


def verdicts():
    return json.loads(Path("r.json").read_text())["verdicts"]


def test_flips_are_held_to_the_exact_bound(diff):
    n_flips = np.sum(fitted("forest two").predict(X) != linear().predict(X[FEW]))
    bound = binomtest(int(n_flips), len(X), alternative="less").proportion_ci().high
    assert diff() == 0
    assert verdicts() == []
    for limit, status in ((bound + 1e-6, 0), (bound - 1e-6, 1)):
        assert diff(f"--max-flips {limit}") == status
        (verdict,) = verdicts()
        assert verdict["holds"] == (status == 0)
        assert (verdict["value"], verdict["bound"]) == pytest.approx((n_flips / len(X), bound))


def test_too_few_rows_miss_and_say_how_many_are_needed(diff, capsys):
    assert diff("--max-flips 0.001", "old old rows.csv") == 1
    assert "about 2,995 rows would show it" in capsys.readouterr().out


def test_each_score_is_the_one_that_scikit_learn_gives(diff):
    old, new = fitted("forest two").predict_proba(X)[:, 0], linear().predict_proba(X[FEW])[:, 0]
    is_no = Y == "no"
    falls = {
        "": brier_score_loss(is_no, new) ** 0.5 - brier_score_loss(is_no, old) ** 0.5,
        "--scoring neg_log_loss": log_loss(is_no, new) - log_loss(is_no, old),
        "--scoring recall --positive no --threshold 0.7": (
            recall_score(is_no, old >= 0.7) - recall_score(is_no, new >= 0.7)
        ),
    }
    for flags, fall in falls.items():
        assert diff(f"--target y --tolerance {fall} {flags}") == 1  # as the bound is above it
        (verdict,) = verdicts()
        assert verdict["value"] == pytest.approx(fall)
        assert diff(f"--target y --tolerance {1.01 * verdict['bound']} {flags}") == 0
    assert diff("--target y --relative-tolerance 0.02 --scoring jaccard_macro") == 1
    assert diff("--target y --relative-tolerance 0.02", "new old rows.csv") == 0


def test_a_group_can_miss_what_all_rows_meet(diff):
    flags = "--max-flips 0.01 --by region"
    assert diff(flags, "old old rows.csv") == 0
    assert diff(f"{flags} --each-group", "old old rows.csv") == 1
    found = {verdict["group"]: verdict["holds"] for verdict in verdicts()}
    assert found == {"All rows": True, "<b>east": False, "west": True}
    assert diff(f"{flags} --each-group --report r.html", "old old rows.csv") == 1
    assert "MISSED in the group &lt;b&gt;east" in Path("r.html").read_text()


def test_a_models_own_threshold_decides(diff):
    rows, y = rows_for("forest two")
    wary = FixedThresholdClassifier(LogisticRegression(), threshold=0.8).fit(rows[FEW], y)
    skops.io.dump(wary, "wary")
    assert diff("--max-flips 0.02", "new wary rows.csv") == 1
    assert verdicts()[0]["value"] == np.mean(wary.predict(X[FEW]) != linear().predict(X[FEW]))


@pytest.mark.slow
def test_files_of_two_libraries_of_which_one_names_its_classes(diff):
    (rows, y), texts = rows_for("lgb two", seed=1), rows_for("cat tables", seed=1)[0]
    rows.assign(y=y).to_csv("rows.csv", index=False)
    fitted("lgb two").booster_.save_model("old")
    fitted("cat tables").save_model("new")
    assert diff("--target y --max-flips 0.5 --tolerance 1") == 0
    old, new = fitted("lgb two").predict_proba(rows), fitted("cat tables").predict_proba(texts)
    expected = (
        np.mean(old.argmax(axis=1) != new.argmax(axis=1)),
        log_loss(y, new) - log_loss(y, old),
    )
    assert [verdict["value"] for verdict in verdicts()] == pytest.approx(expected)


def test_values_need_a_threshold_to_flip(diff, capsys):
    rows, y = rows_for("forest", seed=1)
    rows.assign(y=y).to_csv("rows.csv", index=False)
    models = fitted("forest"), fitted("tree")
    save(models[0], "old")
    save(models[1], "new")
    assert diff("--max-flips 0.5") == 2
    assert "Give --max-flips a threshold" in capsys.readouterr().err
    assert diff("--max-flips 0.5 --threshold 120 --target y --tolerance 9") == 0
    old, new = (model.predict(rows) for model in models)
    fall = root_mean_squared_error(y, new) - root_mean_squared_error(y, old)
    expected = np.mean((old >= 120) != (new >= 120)), fall
    assert [verdict["value"] for verdict in verdicts()] == pytest.approx(expected)


def test_a_limit_holds_for_each_of_several_outputs(diff, capsys):
    y = np.column_stack([X["a"], X["b"]])
    save(RandomForestRegressor(2, random_state=0).fit(X, y), "old")
    save(RandomForestRegressor(2, random_state=0).fit(X, y * [1, -1]), "new")
    assert diff("--max-flips 0.05 --threshold 0.5") == 1
    assert [verdict["holds"] for verdict in verdicts()] == [True, False]
    assert "MISSED: for the output 1," in capsys.readouterr().out


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--max-flips 2", "--max-flips must lie strictly between 0 and 1"),
        ("--tolerance nan --target y", "--tolerance must lie between"),
        ("--tolerance 0.1", "Give --target"),
        ("--scoring f1 --target y", "--scoring is for --tolerance"),
        ("--each-group --max-flips 0.1", "--each-group needs --by"),
        ("--tolerance 1 --scoring rocauc --target y", "roc_auc"),
        ("--report rows.csv", "would overwrite rows.csv"),
        ("--drop a", "Unknown column 'a'"),
    ],
)
def test_an_error_is_no_miss(flags, message, diff, capsys):
    assert diff(flags) == 2
    assert message in capsys.readouterr().err
    assert not Path("r.json").exists()


def test_a_few_positives_show_no_small_fall_and_none_show_nothing(diff):
    rows = X.assign(y=Y, region="west")
    rows = pd.concat([rows[Y == "yes"][:15], rows[Y == "no"]], ignore_index=True)
    rows.loc[100:, "region"] = "east"
    rows.to_csv("rows.csv", index=False)
    flags = "--target y --scoring recall --by region --each-group --tolerance"
    assert diff(f"{flags} 0.1", "old old rows.csv") == 1
    assert 1 - 0.05 ** (1 / 15) <= verdicts()[0]["bound"] < 0.21
    assert diff(f"{flags} 0.3 --scoring balanced_accuracy", "old old rows.csv") == 1
    missed = [verdict for verdict in verdicts() if not verdict["holds"]]
    assert [verdict["group"] for verdict in missed] == ["east", "east"]
    assert missed[0]["text"] == "recall is undefined, as no row is of class yes."
    assert missed[1]["text"].endswith("No row is of class yes.")


def test_swapped_labels_are_refused_under_a_tolerance(diff, capsys):
    X.assign(y=np.where(Y == "yes", "no", "yes")).to_csv("rows.csv", index=False)
    assert diff("--target y --tolerance 0.1") == 2
    assert "worse than a constant" in capsys.readouterr().err
    assert diff("--target y --max-flips 0.9") == 0


def test_copied_rows_get_a_warning(diff):
    pd.concat([X[:30]] * 20).to_csv("rows.csv", index=False)
    with pytest.warns(UserWarning, match="Only 30 of the 600 rows are distinct"):
        diff("--max-flips 0.5")
