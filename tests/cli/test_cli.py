import naive
import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_wine

from boostprune import error_matrix, select
from boostprune.cli import main
from boostprune.cli.cross_validation import summarise_splits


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
    assert "178 rows, 14 features (1 nominal)" in printed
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
        ("a,y\n0.3,0\n0.9,1\n", "scores, not labels"),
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
