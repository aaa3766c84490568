"""No command loses a file, and users' text stays text in what they write."""

import tracemalloc
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from boostprune.cli import main
from boostprune.cli.cross_validation import _prepared
from boostprune.output.tidy import read_csv, write_csv

VOTES = "truth,a,b\n" + "x,x,y\ny,y,y\n" * 10
SELECT = ["select", "votes.csv", "--target", "truth", "-k", "1", "--output"]
COMPARE = [
    "--target",
    "y",
    "--ensemble",
    "forest",
    "--members",
    "3",
    "-k",
    "1",
    "--folds",
    "2",
    "--methods",
    "greedy",
]


@pytest.fixture(autouse=True)
def elsewhere(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("votes.csv").write_text(VOTES)


def table(path, seed=0):
    Path(path).parent.mkdir(exist_ok=True)
    x = np.random.default_rng(seed).normal(size=60)
    pd.DataFrame({"x": x, "y": x > np.random.default_rng(seed + 9).normal(size=60)}).to_csv(
        path, index=False
    )
    return Path(path).read_bytes()


def test_an_input_is_never_an_output(capsys):
    Path("link.csv").symlink_to("votes.csv")
    for name in ("new/../votes.csv", "link.csv"):
        assert main([*SELECT, name]) == 1
    before = table("summary.csv")
    assert main(["compare", "summary.csv", *COMPARE, "--output", "."]) == 1
    assert capsys.readouterr().err.count("would overwrite") == 3
    assert (Path("votes.csv").read_text(), Path("summary.csv").read_bytes()) == (VOTES, before)
    assert not Path("new").exists()


def test_links_and_modes_are_kept_and_protection_is_found_first(capsys, monkeypatch):
    (kept := Path("kept.csv")).write_text("old")
    kept.chmod(0o640)
    Path("link.csv").symlink_to(kept)
    assert main([*SELECT, "link.csv"]) == 0
    assert Path("link.csv").is_symlink()
    assert (kept.read_text(), kept.stat().st_mode & 0o777) == ("model,weight\na,1.000000\n", 0o640)
    monkeypatch.setattr("boostprune.cli.select.load_predictions", None)  # no work may start
    kept.chmod(0o440)
    Path("shut").mkdir(0o555)
    for name, cause in [
        ("kept.csv", "write-protected"),
        ("shut/new/a.csv", "read-only"),
        ("kept.csv/a", "not a folder"),
    ]:
        assert main([*SELECT, name]) == 1
        assert cause in capsys.readouterr().err


def test_another_table_of_the_same_name_gets_its_own_folder_and_a_full_disk_changes_nothing(
    monkeypatch,
):
    table("one/t.csv"), table("two/t.csv", seed=1)
    for folder in ("one", "two", "one"):
        assert main(["compare", f"{folder}/t.csv", *COMPARE]) == 0
    before = {path: path.read_bytes() for path in Path().glob("t-comparison*/*")}
    assert {path.parent.name for path in before} == {"t-comparison", "t-comparison-2"}

    def full_disk(*_):
        raise OSError("No space left on device")

    monkeypatch.setattr("boostprune.cli.compare._plot_curve", full_disk)
    assert main(["compare", "one/t.csv", *COMPARE, "--seed", "5"]) == 1
    assert {path: path.read_bytes() for path in Path().glob("t-comparison*/*")} == before


def test_a_name_cannot_break_a_line_of_select(capsys):
    Path("votes.csv").write_text(VOTES.replace("a,b", '"one\ttwo\nthree",b'))
    assert main(SELECT[:-1]) == 0
    assert capsys.readouterr().out == "one\\ttwo\\nthree\n"


def test_no_text_of_a_result_file_is_a_formula():
    texts = ['=HYPERLINK("x")', "+a", "-2+3", "@b", "'=c", "-0.5", "plain"]
    write_csv("t.csv", pd.DataFrame({"claim": texts}))
    assert pd.read_csv("t.csv")["claim"].str[0].tolist() == [*"'''''", "-", "p"]
    assert read_csv("t.csv")["claim"].tolist() == texts


def test_many_categories_take_little_memory():
    X = pd.DataFrame(
        {
            "postcode": pd.Categorical(np.arange(20_000) % 5000),
            "x": np.nan,
            "kind": pd.Categorical(["a"] * 20_000),
        }
    )
    tracemalloc.start()
    _, encoded, _ = _prepared("forest", 3, 0, X, X[:9])
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert encoded.shape == (20_000, 3)
    assert peak < 20e6


def test_too_many_models_are_refused_before_their_cells_are_read(capsys, monkeypatch):
    monkeypatch.setattr("boostprune.cli.select.MAX_MEMBERS", 1)
    monkeypatch.setattr("boostprune.data.cells.Converter.convert", None)
    assert main(SELECT[:-1]) == 1
    assert "2 members exceed the limit of 1" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("columns", "message"),
    [
        ({"truth": ["cat", "dog"] * 20, "best": ["cat.", "dog"] * 20, "m": "dog"}, "Spell"),
        ({"truth": ["cat", "dog"] * 20, "best": ["cat.", "dog", "cat", "dog"] * 10}, "Spell"),
        ({"truth": np.arange(40) % 7 / 3, "m": 1.5, "id": range(40), "Fold": 1}, "['id', 'Fold']"),
        ({"truth": np.arange(40) % 7 / 3, "m": 1.5, "customer": range(40)}, "['customer']"),
        ({"truth": [0, 1] * 20, "m:0": 0.3, "m:1": 0.4}, "add up to 0.7"),
    ],
)
def test_columns_that_are_not_what_they_seem(columns, message, capsys):
    pd.DataFrame(columns).to_csv("votes.csv", index=False)
    assert main(SELECT[:-1]) == 1
    assert message in capsys.readouterr().err


def test_models_that_are_numbered_like_the_classes(capsys):
    pd.DataFrame({"truth": [0, 1] * 20, "m_0": [0.3, 0.4] * 20, "m_1": [0.1, 0.9] * 20}).to_csv(
        "votes.csv", index=False
    )
    assert main(SELECT[:-1]) == 0
    assert capsys.readouterr().out == "m_1\n"
