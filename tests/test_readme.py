"""The verdicts and figures in the README and docs/results.md are those of the published CSVs."""

import re

import pandas as pd
import pytest

from boostprune.output.tidy import read_csv
from boostprune.study.shift.images.analysis import METHODS, SWEPT
from boostprune.study.statistics.votes import BASES
from boostprune.study.thesis.vote_effect import pruning_effects


@pytest.fixture(scope="module")
def published(root):
    return lambda name: read_csv(root / f"results/published/{name}.csv")


@pytest.fixture(scope="module")
def readme(root):
    return (root / "README.md").read_text()


def table_under(heading, text):
    """The first Markdown table whose header starts with `heading`, indexed by its first column."""
    lines = re.search(rf"^\| {heading} \|.*\n(\|.*\n)+", text, re.MULTILINE)[0].splitlines()
    header, _, *rows = ([cell.strip() for cell in line.split("|")[1:-1]] for line in lines)
    return pd.DataFrame(rows, columns=header).set_index(heading)


def test_the_verdicts(readme, published):
    shown, verdicts = table_under("Claim", readme), published("verdicts")
    expected = pd.DataFrame("", verdicts["statement"].unique(), shown.columns)
    for row in verdicts.itertuples():
        words = pd.Series([row.verdict, row.paired_verdict]).dropna().unique()
        expected.loc[row.statement, BASES[row.basis]] = " / ".join(words)
        if row.basis == "mixed":
            data = f"{row.n_datasets} × {row.splits}"
            expected.loc[row.statement, ["Section", "Data"]] = row.section, data
    assert shown.to_dict("index") == expected.to_dict("index")


def test_the_lead_over_early_stopping(readme, published):
    effects = published("vote_effect").query("reference == 'early_stopping'")
    expected = {name: {} for name in BASES.values()}
    for row in effects.itertuples():
        text = f"{row.difference:+.2f} ± {row.interval:.2f}".replace("-", "−")
        expected[BASES[row.basis]][f"k = {row.k}"] = text + "\\*" * (row.p < 0.05)
    assert table_under("Pruned − early stopping", readme).to_dict("index") == expected


def test_that_lead_follows_from_the_published_splits(root, published):
    files = sorted(root.glob("results/published/datasets/*.csv.gz"))
    scores = read_csv(files)
    assert scores.groupby("dataset")["split"].nunique().tolist() == [100] * 27
    pd.testing.assert_frame_equal(
        pruning_effects(scores), published("vote_effect"), check_exact=False, rtol=1e-3, atol=1e-6
    )


def test_the_agreement(root, readme, published):
    shares = published("agreement").query("group == 'all'").set_index("measure")
    share, r = shares["share"], shares.loc["effect", "correlation"]
    assert (
        f"{share['objective']:.0f}% of our values of g̃ are within 15% of the thesis's, and "
        f"{share['objective_close']:.0f}% within 5%. {share['level']:.1f}% of the test errors "
        f"agree, and {share['effect']:.0f}% of the signs of pruning's effects (r = {r:.2f})."
    ) in " ".join(readme.split())
    table = table_under("Measure", (root / "docs/results.md").read_text())
    in_order = shares.loc[["objective", "objective_close", "level", "effect"]]
    assert table["Agree"].tolist() == [f"{value:.1f}%" for value in in_order["share"]]
    assert table["Cells"].tolist() == in_order["cells"].astype(str).tolist()


def test_every_experiment_is_published_with_its_splits(root):
    names = "variants exhaustive optimum curves calibration noise base_learner pool_size choose_k"
    folders = [f"{name}/datasets" for name in [*names.split(), "leaderboard", "bagging"]]
    for folder in [*folders, "shift/networks", "shift/trees"]:
        assert list(root.glob(f"results/published/{folder}/*.csv.gz")), folder


def test_the_verdicts_on_bagging(root, published):
    shown = table_under("Claim", (root / "docs/results.md").read_text())
    expected = published("bagging_findings").set_index("claim")[["verdict", "shown", "pairs"]]
    assert shown.to_records().tolist() == expected.astype(str).to_records().tolist()


def test_the_figures_on_shrinking(root, readme, published):
    boosted, lead, wins, sets, forests, free, holds, default, faster = published("shrink_targets")[
        "value"
    ]
    text = " ".join(readme.split())
    assert f"gives boosted models {default:.1f} times fewer leaves" in text
    assert f"over {sets:.0f} public tables" in text
    assert f"in {holds:.0f}% of runs" in text
    cells = table_under("What", (root / "docs/shrink.md").read_text())["Measured"].tolist()
    starts = [f"{boosted:.1f}×", f"{lead:.1f}×", f"{wins:.0f}", f"{forests:.0f}×", f"{holds:.0f}%"]
    assert [cell[: len(start)] for cell, start in zip(cells, starts, strict=False)] == starts
    assert f"{free:.0f}× with" in cells[3]
    assert f"{faster:.1f}× faster" in cells[5]


def test_the_figures_on_pacs(root, published):
    text, means = (root / "docs/shift.md").read_text(), published("images/shift_images")
    shown = table_under("Method", text.partition("### On PACS")[2])
    for method, name in METHODS.items():
        expected = [
            f"{row[column]:.2f} ± {row[f'{column}_interval']:.2f}"
            for _, row in means[means["method"] == method].iterrows()
            for column in ("error", "vs_plain")
        ]
        expected = [cell.replace("-", "−").replace("0.00 ± 0.00", "") for cell in expected]
        assert shown.loc[name].tolist() == expected
    swept = means[means["method"].isin(SWEPT)]
    assert not (swept["vs_plain"] < -swept["vs_plain_interval"]).any()
    worse = (swept["vs_plain"] > swept["vs_plain_interval"]).sum()
    assert (
        f"None of the {len(swept)} beats λ = 0 beyond its interval, and {worse} are worse" in text
    )
