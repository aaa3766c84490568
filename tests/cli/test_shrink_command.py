import json
import pickle
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import skops.io
from sklearn.compose import make_column_transformer
from sklearn.ensemble import RandomForestRegressor
from sklearn.metrics import roc_auc_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder
from tree_models import fitted, rows_for

from boostprune import count_leaves, shrink, to_c
from boostprune.cli import main
from boostprune.trees.formats.dispatch import open_model
from boostprune.trees.formats.files import load_model

pytestmark = pytest.mark.filterwarnings("ignore")
SAVERS = {
    "lgb two": lambda model, path: model.booster_.save_model(path),
    "lgb tweedie": lambda model, path: model.save_model(path),
    "xgb, stopped": lambda model, path: model.save_model(path),
    "xgb three": lambda model, path: path.write_bytes(model.save_raw("ubj")),
    "cat tables": lambda model, path: model.save_model(str(path)),
    "cat three": lambda model, path: model.save_model(str(path), "json"),
    "histogram two": skops.io.dump,
    "boosting three": skops.io.dump,
    "forest two": skops.io.dump,
}


@pytest.fixture
def command(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def command(kind, *flags):
        for name, seed in (("rows.csv", 0), ("new.csv", 1)):
            X, y = rows_for(kind, seed=seed)
            X.assign(y=y).iloc[:, ::-1].to_csv(name)  # in another order, and with row labels
        return main(["shrink", "model.json", "rows.csv", "--target", "y", *flags])

    return command


@pytest.mark.parametrize("kind", SAVERS)
def test_each_librarys_own_file(kind, command, tmp_path, capsys):
    SAVERS[kind](model := fitted(kind), path := tmp_path / "model.json")
    before = path.read_bytes()
    assert command(kind, "--max-leaves", "40", "--output", "small") == 0
    assert path.read_bytes() == before
    assert (tmp_path / "small").read_bytes()[:2] == before[:2]
    table = [line.split() for line in capsys.readouterr().out.splitlines()]
    small, (X, y) = load_model(tmp_path / "small", False, []).model, rows_for(kind)
    assert [row[:2] for row in table[1:3]] == [
        ["before", f"{count_leaves(model):,}"],
        ["after", str(count_leaves(small))],
    ]
    expected = shrink(model, X, y, max_leaves=40, random_state=0)
    answers = [open_model(own).outputs(own, X) for own in (small, expected)]
    np.testing.assert_allclose(*answers, rtol=1e-5, atol=1e-6)


def test_budgets_of_bytes_and_of_score(command, tmp_path, capsys):
    SAVERS["forest two"](fitted("forest two"), path := tmp_path / "model.json")
    budget = path.stat().st_size // 3
    assert command("forest two", "--max-bytes", str(budget), "--output", "small") == 0
    assert 0.7 * budget < (tmp_path / "small").stat().st_size <= budget
    flags = "--validation new.csv --scoring f1 --positive yes --tolerance 0.05 --output small"
    assert command("forest two", *flags.split()) == 0
    assert "The score is f1, on the validation rows" in capsys.readouterr().out


def test_a_pickle_and_strange_types_need_a_flag(command, tmp_path, capsys):
    X, y = rows_for("lgb")
    levels = make_column_transformer((OneHotEncoder(), ["level", "kind"]), remainder="passthrough")
    steps = levels, FunctionTransformer(np.nan_to_num), RandomForestRegressor(3, random_state=0)
    model, flags = make_pipeline(*steps).fit(X, y), ["--max-leaves", "30", "--output", "small"]
    (tmp_path / "model.json").write_bytes(pickle.dumps(model))
    assert command("lgb", *flags) == 2
    assert "--allow-pickle" in capsys.readouterr().err
    assert command("lgb", *flags, "--allow-pickle") == 0
    assert load_model(tmp_path / "small", True, []).model.score(X, y) > 0.7
    skops.io.dump(model, "model.json")
    assert command("lgb", *flags) == 2
    assert "nan_to_num. If you trust those" in capsys.readouterr().err
    assert command("lgb", *flags, "--trust", "numpy.nan_to_num") == 0


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--max-leaves 9 --output model.json", "would overwrite model.json"),
        ("--max-leaves 9 --output ./rows.csv", "would overwrite rows.csv"),
        ("--output small", "Give --max-leaves or --max-bytes"),
        ("--max-leaves 9 --output new/../rows.csv", "would overwrite rows.csv"),
        ("--max-leaves 9 --tolerance 1 --output small", "A tolerance needs --validation"),
        ("--max-leaves 9 --monotone a --output small", "--monotone takes NAME=1"),
        ("--max-flips 0.01 --output small", "--max-flips needs --validation"),
        ("--max-leaves 9 --output small --curve c.png", "--curve needs --validation"),
        ("--validation new.csv --output small --curve c.txt", "ends in .png"),
        ("--max-leaves 0 --output small", "--max-leaves must be"),
        ("--max-leaves 9 --drop a --output small", "Unknown column 'a'"),
    ],
)
def test_bad_requests_write_nothing(flags, message, command, tmp_path, capsys):
    SAVERS["forest two"](fitted("forest two"), tmp_path / "model.json")
    assert command("forest two", *flags.split()) == 2
    assert message in capsys.readouterr().err
    assert not (tmp_path / "small").exists()


def test_labels_that_do_not_fit_a_boosters_codes_are_refused(tmp_path, capsys):
    SAVERS["lgb two"](fitted("lgb two"), tmp_path / "model")
    X, y = rows_for("lgb two")
    X.assign(y=np.where(y == "yes", "fraud", "ok")).to_csv(tmp_path / "rows.csv")
    files = [str(tmp_path / name) for name in ("model", "rows.csv", "small")]
    assert (
        main(["shrink", *files[:2], "--target", "y", "--max-leaves", "9", "--output", files[2]])
        == 2
    )
    assert "has the labels ['fraud', 'ok'], but the model's are [0, 1]" in capsys.readouterr().err


def test_a_report_and_the_status_that_gates_a_release(command, tmp_path, capsys):
    SAVERS["lgb two"](fitted("lgb two"), tmp_path / "model.json")
    flags = ["--validation", "new.csv", "--output", "small", "--by", "kind", "--threshold", "0.3"]
    assert command("lgb two", *flags, "--max-leaves", "40", "--report", "r.json") == 0
    stored = json.loads((tmp_path / "r.json").read_text())
    assert [row["group"] for row in stored["changes"]] == ["All rows", "p", "q"]
    small, (X, y) = load_model(tmp_path / "small", False, []).model, rows_for("lgb two", seed=1)
    auc = next(row["after"] for row in stored["metrics"] if row["metric"] == "AUC")
    assert auc == pytest.approx(roc_auc_score(y, small.predict(X)))
    strict = ["--tolerance", "0", "--scoring", "accuracy", "--report", "r.html"]
    (tmp_path / "small").unlink()
    misses = {"--max-leaves=4": "is not shown to be", "--seed=0": "show no smaller model"}
    for flag, message in misses.items():
        assert command("lgb two", *flags, *strict, flag) == 1
        assert message in capsys.readouterr().err
        assert "A limit is missed" in (tmp_path / "r.html").read_text()
        assert not (tmp_path / "small").exists()
        (tmp_path / "r.html").unlink()
    for wrong in (["--report", "new.csv"], ["--report", "r.pdf"], []):
        assert command("lgb two", *flags, *wrong) == 2


def test_a_ranker_with_its_queries(tmp_path, monkeypatch, capsys):
    lightgbm = pytest.importorskip("lightgbm")
    monkeypatch.chdir(tmp_path)
    X = np.random.default_rng(0).normal(size=(2000, 3))
    y = np.digitize(X[:, 0] + X[:, 1] ** 2, [1, 2])
    model = lightgbm.LGBMRanker(verbose=-1).fit(X[:1000], y[:1000], group=[10] * 100)
    model.booster_.save_model("model.txt")
    rows = pd.DataFrame(X).add_prefix("x").assign(y=y, query=[f"q{n // 10}" for n in range(2000)])
    rows[:1000].to_csv("rows.csv", index=False)
    rows[1000:].to_csv("new.csv", index=False)
    flags = (
        "--target y --groups query --validation new.csv --max-leaves 90 --report r.json --output s"
    )
    assert main(["shrink", "model.txt", "rows.csv", *flags.split()]) == 0
    assert "The score is ndcg@10" in capsys.readouterr().out
    assert json.loads(Path("r.json").read_text())["metrics"][0]["after"] > 0.95


def test_a_miss_leaves_the_last_model_and_reports_on_the_closest(command, tmp_path, capsys):
    SAVERS["forest two"](fitted("forest two"), tmp_path / "model.json")
    Path("small").write_text("released")
    flags = ["--validation", "new.csv", "--output", "small", "--report", "r.json"]
    for limits, leaves in (("--max-leaves 4 --max-flips 0.01", 4), ("--max-bytes 10", 1)):
        assert command("forest two", *flags, *limits.split()) == 1
        assert "No model was written. small is as it was." in capsys.readouterr().err
        report = json.loads(Path("r.json").read_text())
        assert report["leaves"][1] <= leaves
        missed = [verdict["limit"] for verdict in report["verdicts"] if not verdict["holds"]]
        assert missed == ["budget", "flips" if "flips" in limits else "bytes"]
        assert Path("small").read_text() == "released"


def test_what_shrink_lets_through_passes_diff_at_the_same_threshold(command, tmp_path, capsys):
    SAVERS["forest two"](model := fitted("forest two"), tmp_path / "model.json")
    limit = ["--max-flips", "0.06", "--threshold", "0.2", "--positive", "no"]
    flags = ["--validation", "new.csv", "--output", "small", "--progress"]
    assert command("forest two", *flags, *limit) == 0
    printed = capsys.readouterr()
    X, small = rows_for("forest two", seed=1)[0], load_model(Path("small"), False, []).model
    old, new = (own.predict_proba(X)[:, 0] >= 0.2 for own in (model, small))
    assert f"class no is at least 0.2. It flips on {np.sum(old != new)} of 600" in printed.out
    assert re.search(r"100%.* (\d+)/\1 steps", printed.err)
    assert main(["diff", "model.json", "small", "new.csv", *limit]) == 0
    assert f"Holds: {np.sum(old != new)} of 600" in capsys.readouterr().out


@pytest.mark.slow
def test_the_curve_that_the_warning_recommends(command, tmp_path):
    SAVERS["forest two"](fitted("forest two"), tmp_path / "model.json")
    flags = "--validation new.csv --max-leaves 2 --output small --curve curve.png"
    with pytest.warns(UserWarning, match="--curve, with --validation, shows how much"):
        assert command("forest two", *flags.split()) == 0
    assert Path("curve.png").read_bytes().startswith(b"\x89PNG")


def test_a_crash_is_no_missed_limit(command, monkeypatch, capsys):
    monkeypatch.setattr("boostprune.cli.shrink.check_outputs", lambda *paths: 1 / 0)
    assert command("lgb", "--max-leaves", "9", "--output", "small") == 2
    assert "ZeroDivisionError" in capsys.readouterr().err


def test_the_headers_options_reach_both_commands(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    X = np.random.default_rng(0).integers(-99, 99, (300, 2))
    model = RandomForestRegressor(2, max_depth=5, random_state=0).fit(X, X.prod(axis=1))
    Path("model").write_bytes(pickle.dumps(model))
    pd.DataFrame(X, columns=["a", "b"]).to_csv("rows.csv", index=False)
    flags = ["--allow-pickle", "--inputs", "int16", "--optimize", "speed"]
    assert main(["shrink", "model", "rows.csv", "--max-leaves=9", "--output=small", *flags]) == 0
    flash = capsys.readouterr().out.splitlines()[:3]
    assert main(["export", "small", "--output=small.h", "--check=rows.csv", *flags]) == 0
    small = load_model(Path("small"), True, []).model
    assert Path("small.h").read_text() == to_c(small, inputs="int16", optimize="speed")
    assert re.search(r"at most ([\d,]+) bytes", capsys.readouterr().out)[1] in flash[2].split()


def test_a_boosters_class_goes_by_the_tables_label_and_each_limit_has_its_numbers(
    command, tmp_path, capsys
):
    SAVERS["lgb two"](model := fitted("lgb two"), tmp_path / "model.json")
    limits = [
        "--max-flips",
        "0.3",
        "--threshold",
        "0.2",
        "--scoring",
        "recall",
        "--tolerance",
        "0.4",
    ]
    flags = ["--validation", "new.csv", "--max-leaves", "20", "--output", "small", *limits]
    assert command("lgb two", *flags, "--positive", "no", "--report", "r.json") == 0
    (X, y), small = rows_for("lgb two", seed=1), load_model(Path("small"), False, []).model
    old, new = model.predict_proba(X)[:, 0], 1 - small.predict(X)
    n_flips, printed = np.sum((old >= 0.2) != (new >= 0.2)), capsys.readouterr().out
    assert f"class no is at least 0.2. It flips on {n_flips} of 600" in printed
    assert "The positive class of recall is class no." in printed
    whole, *each = json.loads(Path("r.json").read_text())["verdicts"]
    fall = np.mean(old[y == "no"] > 0.5) - np.mean(new[y == "no"] > 0.5)
    assert whole["limit"] == "budget"
    assert {own["limit"]: (own["value"], own["allowed"]) for own in each} == {
        "leaves": (count_leaves(small), 20),
        "recall": (pytest.approx(fall), 0.4),
        "flips": (n_flips / 600, 0.3),
    }
    files = ["diff", "model.json", "small", "new.csv"]
    for named, label in ((["--positive", "no"], "no"), (["--positive", "0"], "no"), ([], "yes")):
        assert main([*files, "--target", "y", *limits, *named]) == 0
        printed = capsys.readouterr().out
        assert f"whether the probability of class {label} is" in printed
        assert label == "yes" or f"recall goes from {np.mean(old[y == 'no'] >= 0.2):.4g}" in printed
    assert main([*files, "--positive", "no"]) == 2
    assert "give --target" in capsys.readouterr().err


def test_too_few_rows_are_a_miss_and_replace_an_older_report(command, tmp_path, capsys):
    SAVERS["forest two"](fitted("forest two"), tmp_path / "model.json")
    Path("r.json").write_text("of an older run")
    flags = "--max-flips 0.001 --validation new.csv --output small --report r.json"
    assert command("forest two", *flags.split()) == 1
    assert "--max-flips 0.001 needs at least 2,995" in capsys.readouterr().err
    assert [own["holds"] for own in json.loads(Path("r.json").read_text())["verdicts"]] == [False]
    assert not Path("small").exists()
