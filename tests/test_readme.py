"""The verdicts and figures in the README and the docs are those of the published run."""

import hashlib
import json
import re

import pandas as pd
import pytest

from boostprune.output.tidy import read_csv
from boostprune.study.layout import placed
from boostprune.study.publish import RECORDS
from boostprune.study.shift.images.analysis import METHODS, SWEPT
from boostprune.study.shift.summary import LOOKS, with_interval
from boostprune.study.shrink.tables import times
from boostprune.study.statistics.votes import BASES
from boostprune.study.thesis.numbers import PRUNERS
from boostprune.study.thesis.vote_effect import pruning_effects


@pytest.fixture(scope="module")
def published(root):
    return lambda name: read_csv(root / f"results/published/{placed(name)}.csv")


@pytest.fixture(scope="module")
def results(root):
    return (root / "docs/results.md").read_text()


def table_under(heading, text):
    """The first Markdown table whose header starts with `heading`, indexed by its first column."""
    lines = re.search(rf"^\| {heading} \|.*\n(\|.*\n)+", text, re.MULTILINE)[0].splitlines()
    header, _, *rows = ([cell.strip() for cell in line.split("|")[1:-1]] for line in lines)
    return pd.DataFrame(rows, columns=header).set_index(heading)


def test_every_published_file_is_recorded_by_a_run_of_one_clean_commit(root):
    paths = [root / "results/published/run.json", *(root / path for path in RECORDS.values())]
    whole, *studies = (json.loads(path.read_bytes()) for path in paths)
    assert re.fullmatch("[0-9a-f]{40}", whole["commit"])
    assert {study["commit"] for study in studies} == {whole["commit"]}
    assert whole["commit"] in (root / "results/published/report.html").read_text()
    found = {
        str(path.relative_to(root)): hashlib.sha256(path.read_bytes()).hexdigest()
        for kind in ("results", "figures")
        for path in (root / kind / "published").rglob("*.*")
        if path.name != "run.json"
    }
    assert found == whole["files"] | studies[-1]["files"]
    assert all(study["files"].items() <= found.items() for study in studies)


def test_the_readme_has_the_published_findings_and_no_other_figure(root, published):
    def signed(mean, half):
        return f"{mean:+.2f} ± {half:.2f}".replace("-", "−")

    error = published("closeness").set_index("quantity").loc["test_error"]
    votes = published("vote_effect").query("reference == 'early_stopping' and k == 21")
    vote = votes.set_index("basis").loc["majority"]
    curves = published("savings_curves").query("k == 21")
    kept = curves.loc[curves["method"].isin(PRUNERS), "leaves"].mean()
    tep = published("images/shift_images").set_index(["method", "combination"])
    tep = tep.sort_index().loc["tep_paper", "weights"].squeeze()
    means = published("shrink_summary").query("group == 'report'").set_index(["measure", "family"])
    leads = [means.loc["leaves_best_rival", family] for family in ("boosting", "forest")]
    findings = [
        f"by {error['mean_distance']:.2f} points on average",
        f"by {error['other_seed_distance']:.2f}",
        f"by {signed(vote['difference'], vote['interval'])} points",
        f"hold {kept:.0f}% of the leaves",
        f"by {signed(tep['vs_plain'], tep['vs_plain_interval'])} points",
        f"{means.loc['leaves_original', 'boosting']['mean']:.0f} times fewer leaves",
        f"{means.loc['excess_ours', 'boosting']['mean']:.0f}% more test loss",
        *(
            f"{times(x['mean'])} times our leaves ({times(x.low)} to {times(x.high)})"
            for x in leads
        ),
    ]
    readme = " ".join((root / "README.md").read_text().split())
    for finding in findings:
        assert finding in readme
        readme = readme.replace(finding, "")
    assert not re.findall(r"\d (?:times|points)|\d%(?! interval)|± \d", readme)


def test_the_verdicts(results, published):
    shown, verdicts = table_under("Claim", results), published("verdicts")
    expected = pd.DataFrame("", verdicts["statement"].unique(), shown.columns)
    for row in verdicts.itertuples():
        words = pd.Series([row.verdict, row.paired_verdict]).dropna().unique()
        expected.loc[row.statement, BASES[row.basis]] = " / ".join(words)
        if row.basis == "mixed":
            data = f"{row.n_datasets} × {row.splits}"
            expected.loc[row.statement, ["Section", "Data"]] = row.section, data
    assert shown.to_dict("index") == expected.to_dict("index")


def test_the_lead_over_early_stopping(results, published):
    effects = published("vote_effect").query("reference == 'early_stopping'")
    expected = {name: {} for name in BASES.values()}
    for row in effects.itertuples():
        text = f"{row.difference:+.2f} ± {row.interval:.2f}".replace("-", "−")
        expected[BASES[row.basis]][f"k = {row.k}"] = text + "\\*" * (row.p < 0.05)
    assert table_under("Pruned − early stopping", results).to_dict("index") == expected


def test_that_lead_follows_from_the_published_splits(root, published):
    files = sorted(root.glob("results/published/datasets/*.csv.gz"))
    scores = read_csv(files)
    assert scores.groupby("dataset")["split"].nunique().tolist() == [100] * 27
    pd.testing.assert_frame_equal(
        pruning_effects(scores), published("vote_effect"), check_exact=False, rtol=1e-3, atol=1e-6
    )


def test_the_agreement(results, published):
    shares = published("agreement").query("group == 'all'").set_index("measure")
    near, close = (shares["cells"] * shares["share"] / 100)[["objective", "objective_close"]]
    assert f"{near:.0f} are within 15% of the thesis's, and {close:.0f} within 5%" in results
    shown = table_under("Quantity", results).astype(float)
    expected = published("closeness").drop(columns=["quantity", "same_sign"]).round(2)
    assert shown.to_numpy().tolist() == expected.to_numpy().tolist()


def test_what_is_robust_about_the_vote(results, published):
    effects = published("vote_effect").query("basis == 'majority'").set_index("reference")
    assert (effects.loc["weighted_pruned", "p"] < 0.001).all()
    wins = effects.loc["early_stopping", "wins"]
    assert "wins on {}, {} and {} of the 27".format(*wins) in " ".join(results.split())


def test_the_verdicts_on_savings(root, published):
    shown = table_under("Claim", (root / "docs/savings.md").read_text())["Verdict"]
    expected = published("savings_shrunk_verdicts").set_index("claim")["verdict"]
    assert len(shown) > 5
    assert shown.to_dict() == expected[shown.index].to_dict()


def test_every_experiment_is_published_with_its_splits(root):
    names = "variants exhaustive optimum curves calibration noise base_learner pool_size choose_k"
    folders = [
        f"{name}/datasets"
        for name in [*names.split(), "leaderboard", "bagging", "boosting_or_bagging"]
    ]
    for folder in [*folders, "shift/networks", "shift/trees"]:
        assert list(root.glob(f"results/published/{folder}/*.csv.gz")), folder


def test_the_verdicts_on_bagging(results, published):
    shown = table_under("Claim", results.partition("## Ordered bagging")[2])
    expected = published("bagging_findings").set_index("claim")[["verdict", "shown", "pairs"]]
    assert shown.to_records().tolist() == expected.astype(str).to_records().tolist()


@pytest.mark.parametrize(
    "name", ["shrink", "shrink_groups", "shrink_costs", "shrink_saved", "shrink_production"]
)
def test_the_tables_on_shrinking_are_the_published_ones(root, name):
    lines = (root / f"results/published/tables/{name}.md").read_text().splitlines()
    rows = [line for line in lines if line.startswith("|")]
    assert "\n".join(rows) in (root / "docs/shrink-results.md").read_text()


def test_the_figures_on_pacs(root, published):
    text, means = (root / "docs/shift.md").read_text(), published("images/shift_images")
    shown = table_under("Method", text.partition("### On PACS")[2])
    for method in METHODS:
        expected = [
            with_interval(row, column).replace("-", "−").replace("0.00 ± 0.00", "")
            for _, row in means[means["method"] == method].iterrows()
            for column in ("error", "vs_plain")
        ]
        assert shown.loc[LOOKS[method][0]].tolist() == expected
    swept = means[means["method"].isin(SWEPT)]
    better = (swept["vs_plain"] < -swept["vs_plain_interval"]).sum()
    assert f"Of those {len(swept)} settings, {better} beats λ = 0 beyond its interval" in text
    assert not (swept["vs_uniform"] < -swept["vs_uniform_interval"]).any()


def test_the_evidence_on_the_claims_about_shift(root, published):
    text = (root / "docs/shift.md").read_text().replace("−", "-")
    evidence = table_under("The paper's claim", text).iloc[:, 1].tolist()
    removals = published("images/shift_images_removals").set_index("combination").loc["weights"]
    for place, column in ((0, "best"), (0, "best_on_other_images"), (1, "tep")):
        assert with_interval(removals, column) in evidence[place]
    for place, name in enumerate(["shift_images", "shift_images_single"]):
        means = published(f"images/{name}")
        tep = means.query("method == 'tep_paper' and combination == 'weights'").iloc[0]
        for column in ("vs_plain", "vs_uniform"):
            assert f"{-tep[column]:+.2f} ± {tep[f'{column}_interval']:.2f}" in evidence[2 + place]
        held = published(f"images/{name}_lemma").query("method == 'tep_fisher'")["held"]
        assert table_under("Sources", text).iloc[place].astype(int).tolist() == held.tolist()


@pytest.mark.parametrize("name", ["shift", "images/shift_images", "images/shift_images_single"])
def test_the_verdicts_on_fishers_distance(root, published, name):
    text = (root / "docs/shift.md").read_text().replace("−", "-")
    for _, own in published(f"{name}_distances").groupby("dataset"):
        cells = [with_interval(row, "difference") for _, row in own.iterrows()]
        assert f"| {' | '.join(cells)} | {own['verdict'].iloc[0]} |" in text
