import naive
import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_breast_cancer, load_wine
from sklearn.preprocessing import OneHotEncoder

from boostprune import Problem, error_matrix, select
from boostprune.cli import main
from boostprune.cli.cross_validation import summarise_splits
from boostprune.cli.parser import make_parser


@pytest.fixture(autouse=True)
def in_scratch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize("ensemble", ["boosting", "forest"])
def test_compare(ensemble, capsys, tmp_path):
    wine = load_wine(as_frame=True).frame
    wine.assign(shade=np.where(wine["hue"] > 1, "pale", None)).to_csv(
        "my wine.csv", sep=";", decimal=",", index=False
    )
    command = [
        "compare",
        "my wine.csv",
        "--target",
        "Target",
        "--members",
        "9",
        "-k",
        "3",
        "--folds",
        "3",
    ]
    assert main([*command, "--ensemble", ensemble]) == 0
    printed = capsys.readouterr().out
    assert "178 rows, 14 features (1 categorical)" in printed
    assert "train k members" in printed
    summary = pd.read_csv("my wine-comparison/summary.csv")
    assert summary["k"].tolist() == [9, 3, 3, 3, 3, 3]
    assert summary["test_error"].between(0.5, 20).all()
    assert (tmp_path / "my wine-comparison/curve.png").read_bytes().startswith(b"\x89PNG")


def test_intervals_are_corrected_for_overlapping_training_sets():
    errors = {"full": [1, 1, 1], "early_stopping": [2, 3, 4]}
    splits = pd.DataFrame(
        {"method": m, "split": s, "test_error": e[s], "k": 1, "at_k": True, "agreement": 0}
        for m, e in errors.items()
        for s in range(3)
    )
    row = summarise_splits(splits, 3).iloc[1]
    assert (row["vs_full"], row["vs_full_interval"]) == pytest.approx(
        (2, 4.3027 * (1 / 3 + 1 / 2) ** 0.5), rel=1e-4
    )


def test_select_keeps_names_as_text(capsys):
    predictions, y = naive.random_pool(0)
    names = np.array([f"=model {member}" for member in range(12)])
    pd.DataFrame(predictions.T * 1.0, columns=names).assign(truth=y).to_csv("p.csv", index=False)
    assert main(["select", "p.csv", "--target", "truth", "-k", "3", "--output", "kept.csv"]) == 0
    expected = names[select(error_matrix(predictions, y), 3, "exact").indices].tolist()
    assert capsys.readouterr().out.splitlines() == expected
    assert pd.read_csv("kept.csv")["model"].tolist() == [f"'{name}" for name in expected]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("a,y\n-0.3,0\n1.9,1\n", "scores, not probabilities"),
        ("a,y\n0.9,fraud\n0.2,ok\n", "Name their class with --positive"),
        ("a,y\n0.9,u\n0.2,v\n0.5,w\n", "named like 'MODEL:u'"),
        ("a:u,a:v,y\n0.9,0.1,u\n0.2,0.3,v\n", "line 3: the probabilities of 'a' add up to 0.5"),
        ("a,y\n0,1\n1,2\n2,3\n", "line 2: column 'a' says '0', which 'y' never does"),
        ("a,y\nYes,yes\nno,no\n", "Spell the labels alike"),
        ("a,y\n,1\n1,0\n", "line 2: column 'a' has no label"),
        (None, "No such file"),
    ],
)
def test_select_refuses_doubtful_tables(content, message, tmp_path, capsys):
    if content:
        (tmp_path / "p.csv").write_text(content)
    assert main(["select", "p.csv", "--target", "y", "-k", "1"]) == 1
    assert message in capsys.readouterr().err


def chosen(capsys, table, *flags):
    table.to_csv("p.csv", index=False)
    assert main(["select", "p.csv", "--target", "y", "-k", "3", *flags]) == 0
    return [line.split("\t") for line in capsys.readouterr().out.splitlines()]


def printed(selection):
    if selection.weights is None:
        return [[f"m{m}"] for m in selection.indices]
    weights = [f"{weight:g}" for weight in selection.weights]
    return [[f"m{m}", weight] for m, weight in zip(selection.indices, weights, strict=True)]


def noisy_probabilities(n_classes):
    rng = np.random.default_rng(0)
    y = rng.integers(n_classes, size=200)
    skill = rng.random((8, 1, 1)) / 3
    return y, skill * np.eye(n_classes)[y] + (1 - skill) * rng.dirichlet([1] * n_classes, (8, 200))


def test_select_takes_probabilities_of_the_positive_class(capsys):
    y, probabilities = noisy_probabilities(2)
    problem = Problem(probabilities.argmax(2), y, probabilities=probabilities)
    table = pd.DataFrame(probabilities[:, :, 1].T).add_prefix("m")
    for scoring in ("roc_auc", "f1"):
        expected = printed(select(problem, 3, "hill_climb", scoring=scoring))
        assert chosen(capsys, table.assign(y=y), "--scoring", scoring) == expected
        named = table.assign(y=np.where(y, "fraud", "ok"))
        assert chosen(capsys, named, "--scoring", scoring, "--positive", "fraud") == expected


def test_select_takes_a_column_for_each_class(capsys):
    y, probabilities = noisy_probabilities(3)
    table = pd.DataFrame({f"m{m}:{c}": probabilities[m, :, c] for m in range(8) for c in (2, 0, 1)})
    expected = select(Problem(probabilities.argmax(2), y, probabilities=probabilities), 3, "auto")
    assert chosen(capsys, table.assign(y=y)) == printed(expected)


def test_select_takes_values(capsys):
    rng = np.random.default_rng(0)
    y = rng.integers(100, size=80)
    values = y + rng.normal(0, np.arange(1, 9)[:, None], (8, 80))
    problem, scoring = Problem(values, y, task="regression"), "neg_mean_absolute_error"
    table = pd.DataFrame(values.T).add_prefix("m").assign(y=y)
    assert chosen(capsys, table) == printed(select(problem, 3, "auto"))
    expected = select(problem, 3, "hill_climb", scoring=scoring)
    assert chosen(capsys, table, "--scoring", scoring) == printed(expected)


def test_select_leaves_out_labels_that_are_merely_different(capsys):
    rng = np.random.default_rng(0)
    y, hard = rng.integers(2, size=1000), rng.random(1000) < 0.1
    wrong = [hard ^ (rng.random(1000) < 0.01) for _ in range(4)]
    wrong += [rng.random(1000) < 0.45 for _ in range(3)]
    votes = y ^ np.array(wrong)
    assert select(error_matrix(votes, y), 3).indices[1] > 3
    kept = chosen(capsys, pd.DataFrame(votes.T).assign(y=y))
    assert np.mean(naive.vote(votes[[int(name) for (name,) in kept]]) != y) < 0.12


def test_compare_scores_and_encodes_each_fold_once(capsys, monkeypatch):
    calls, transform = [], OneHotEncoder.transform
    monkeypatch.setattr(OneHotEncoder, "transform", lambda *a: calls.append(1) or transform(*a))
    frame = load_breast_cancer(as_frame=True).frame
    frame.assign(big=np.where(frame["mean area"] > 500, "yes", "no")).to_csv("t.csv", index=False)
    flags = "--ensemble forest --members 9 -k 3 --folds 3 --scoring roc_auc"
    assert main(["compare", "t.csv", "--target", "target", *flags.split()]) == 0
    assert "Higher is better" in capsys.readouterr().out
    summary = pd.read_csv("t-comparison/summary.csv", index_col="method")
    assert 0.93 < summary["score"]["hill_climb"] < summary["score"]["full"] < 1
    assert len(calls) == 2 * 3


def test_every_flag_has_help_and_shows_its_default():
    for command in make_parser()._subparsers._group_actions[0].choices.values():
        for action in command._actions[1:]:
            assert action.help
            assert not action.option_strings or action.help.endswith(")")
            assert not action.option_strings or action.required or "(default: " in action.help
