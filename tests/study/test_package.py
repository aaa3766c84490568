"""The guide to a run's files, and what the published splits give when they are analysed anew."""

import json
import re
import shutil

import pandas as pd
import pytest
from published_run import invalid, read_markdown, rebuild, undescribed, write_report

from boostprune.output.tidy import read_csv
from boostprune.study import headlines
from boostprune.study.engine.config import load_config
from boostprune.study.engine.record import commit
from boostprune.study.package.descriptor import write_package

pytestmark = pytest.mark.xdist_group("package")


def describe(results):
    return write_package(results, results.parents[1] / "figures" / results.name, results.name)


@pytest.fixture(scope="module")
def run(root, tmp_path_factory):
    results = rebuild(root, tmp_path_factory.mktemp("rebuilt"))
    describe(results)
    return results


@pytest.fixture(scope="module")
def package(run):
    return json.loads((run / "datapackage.json").read_bytes())


@pytest.fixture
def small(root, tmp_path):
    """A run with one file."""
    (tmp_path / "results/own").mkdir(parents=True)
    shutil.copy(root / "results/published/ranks.csv", tmp_path / "results/own")
    return tmp_path / "results/own"


@pytest.mark.parametrize("folder", ["results/published", "results/published/images"])
def test_every_published_column_is_described(root, folder):
    assert undescribed(root / folder) == []


def test_so_is_every_column_of_the_quick_study(root):
    record = root / "results/quick/run.json"
    if not record.exists() or json.loads(record.read_bytes())["commit"] != commit():
        pytest.skip("this commit has not run the quick study")
    assert undescribed(record.parent) == []


def test_that_check_finds_a_new_column_and_a_stray_file(small):
    pd.read_csv(small / "ranks.csv").assign(novel=1).to_csv(small / "ranks.csv", index=False)
    (small / "bagging_wins.csv").write_text("wins\n1\n")  # where an earlier release kept it
    describe(small)
    assert undescribed(small) == ["bagging_wins.csv", "ranks.csv: novel"]


@pytest.mark.slow
def test_todays_code_describes_every_published_file(run):
    assert undescribed(run) == []


@pytest.mark.slow
@pytest.mark.parametrize("folder", ["results/published", "results/published/images"])
def test_the_published_package_is_valid(root, folder):
    assert invalid(root / folder) == []


def test_the_validator_checks_the_types(small):
    describe(small)
    assert invalid(small) == []
    pd.read_csv(small / "ranks.csv").assign(k="many").to_csv(small / "ranks.csv", index=False)
    assert {error[1] for error in invalid(small)} == {"type-error"}


@pytest.mark.slow
def test_the_page_starts_with_the_thesiss_tables_and_its_links_hold(run):
    page = (run / "README.md").read_text()
    assert re.findall(r"^\| Table (\d)", page, re.MULTILINE) == list("123456789")
    assert "This run has 27 datasets of 100 splits" in page
    assert page.index("| Table 1") < page.index("## Headlines") < page.index("## Files")
    links = {(run / link).resolve() for link in re.findall(r"\]\(([^)#]+)\)", page)}
    assert all(path.exists() for path in links)
    files = [*run.glob("**/*.csv"), *run.glob("tables/*.md"), *run.parents[1].glob("fig*/**/*.png")]
    assert {path.resolve() for path in files} <= links


def test_a_users_own_paper_is_not_called_a_version_of_the_thesis(root, small):
    (small / "tables").mkdir()
    for name in ("provenance.csv", "tables/table1.md"):
        shutil.copy(root / "results/published" / name, small / name)
    describe(small)
    page = (small / "README.md").read_text()
    assert ("[table1.md]" in page, "our versions" in page) == (True, False)


@pytest.mark.slow
def test_the_columns_that_the_page_points_to_exist(package):
    columns = {
        resource["path"]: {field["name"] for field in resource["schema"]["fields"]}
        for resource in package["resources"]
    }
    assert len(package["headlines"]) == len(headlines.HEADLINES)
    for source in (source for headline in package["headlines"] for source in headline["sources"]):
        named = re.findall(r"`([a-z]\w*)`", source["columns"])
        assert named
        assert {*named, *re.findall(r"`(\w+)` is", source["rows"])} <= columns[source["file"]]
    for view in package["views"]:
        named = re.findall(r"(?<!is )`([a-z]\w*)`", view["shows"])
        assert set(named) <= columns[view["data"]], view["title"]


@pytest.mark.slow
def test_no_two_results_are_the_same_file(run):
    contents = [path.read_bytes() for path in [*run.glob("**/*.csv"), *run.glob("tables/*.md")]]
    assert len(set(contents)) == len(contents)


@pytest.mark.slow
def test_both_counts_of_agreement_and_table_2_are_in_the_docs(root, run):
    def read(name):
        return read_csv(run / f"{name}.csv")

    text = " ".join((root / "docs/results.md").read_text().split())
    as_printed, corrected = headlines.objective(read).split(" After")
    assert as_printed in text
    assert corrected == " we correct 37 cells that we take for misprints, 481 of 485 are."
    assert "We take 37 of its cells" in text
    assert "Of the 485 values after those corrections, 481 are" in text
    assert "by 0.46 points" in headlines.variants(read)
    counts = read("agreement").query("group == 'all'").set_index("measure")[["agreeing", "cells"]]
    assert counts.loc[["objective_printed", "objective"]].values.tolist() == [
        [445, 486],
        [481, 485],
    ]
    cells = read("comparison").query("quantity == 'variant_test_error'")
    distance = (cells["ours"] - cells["thesis"]).abs().mean()
    assert (len(cells), distance) == (80, pytest.approx(0.46, abs=0.005))


def test_table_2_alone_is_not_taken_for_the_main_tables():
    closeness = pd.DataFrame({"quantity": ["variant_test_error"], "mean_distance": [0.5]})
    assert headlines.replication(lambda _: closeness) == ""


@pytest.mark.slow
def test_each_corrected_cell_is_marked_with_its_reason(run):
    errata = read_csv(run / "comparison.csv").dropna(subset="erratum")
    for number, expected in errata.groupby("table"):
        table, caption = read_markdown(run / f"tables/table{number:.0f}.md")
        texts = table.set_index("Dataset").map(lambda cell: getattr(cell, "text", cell)).stack()
        marks = texts[~texts.str[-1].str.isdigit()].str[-1]
        methods = [name.lower().replace(" ", "_").removesuffix("_pool") for _, name in marks.index]
        marked = set(zip(marks.index.get_level_values(0), methods, strict=True))
        assert marked == set(zip(expected["dataset"], expected["method"], strict=True))
        assert all(f"{mark} The thesis" in caption for mark in marks)
        assert all(f"({value:.2f})" in " ".join(texts) for value in expected["printed"])
    assert len(errata) == 38  # one of them could not be corrected


@pytest.mark.parametrize("vote", ["majority", "weighted"])
@pytest.mark.slow
def test_the_fair_tables_give_every_method_one_vote(root, run, vote):
    splits = pd.read_csv(root / "results/published/datasets/heart.csv.gz").query("k in (21, 101)")
    expected = splits.groupby("method")[f"test_error_{vote}"].mean()
    stored = read_csv(run / "test_error_by_vote.csv").query("dataset == 'heart' and k == 21")
    stored = stored[stored["vote"] == vote].set_index("method")["mean"]
    assert stored.to_dict() == pytest.approx(expected.to_dict(), abs=1e-4)
    table, caption = read_markdown(run / f"tables/table5_{vote}.md")
    cell = table.set_index("Dataset").loc["heart", "Early stopping"]
    assert getattr(cell, "text", cell).startswith(f"{expected['early_stopping']:.2f} ±")
    assert "All vote" in caption
    assert (run.parents[1] / f"figures/own/cd_k21_{vote}.pdf").exists()


@pytest.mark.slow
def test_the_report_numbers_the_tables_and_links_everything_to_its_data(root, run):
    page = write_report(root, run.parents[1])
    assert re.findall(r"<h3[^>]*>Table (\d):", page) == list("456789")
    assert all("Data: <a" in caption for caption in re.findall("(?s)<figcaption>.*?</fig", page))
    links = re.findall(r'href="([^"#]+)"', page)
    assert len(links) > page.count("<figure>") > 20
    assert all((run / link).exists() for link in links)
    assert "(printed: 95.42)" in page
    assert ("a replication" in page, "Distance, another seed" in page) == (True, True)
    describe(run)
    assert "optimum, on the whole pools | [report.html]" in (run / "README.md").read_text()


@pytest.mark.slow
def test_the_p_values_and_ranks_of_the_savings_are_stored(root, run):
    table = read_markdown(root / "results/published/tables/savings_budgets.md")[0]
    paired, ranks = (read_csv(run / f"savings/savings_{name}.csv") for name in ("paired", "ranks"))
    assert [f"{p:.2g}" for p in paired["holm_p"]] == [p for p in table["p"] if p]
    assert [f"{rank:.2f}" for rank in ranks["mean_rank"]] == table["Mean rank"].tolist()


def test_the_page_points_to_the_headlines_of_other_runs(root, small):
    shutil.copy(root / "results/published/test_error.csv", small)
    describe(small)
    page = (small / "README.md").read_text()
    for folder, file in (("published", "shrink_summary"), ("published/images", "shift_images")):
        assert (f"`results/{folder}/`" in page, f"`{file}.csv`" in page) == (True, True)
        assert (root / f"results/{folder}/{file}.csv").exists()


def test_every_dataset_is_cited(root):
    config, page = load_config(root, {}), (root / "docs/citations.md").read_text()
    names = [*config["sources"], *config["shift_sources"], *config["shrink_sources"]]
    assert len(names) > 50
    assert [name for name in names if f"`{name}`" not in page] == []


@pytest.mark.slow
def test_the_report_of_another_run_says_only_what_is_so(root, run, tmp_path):
    own = shutil.copytree(run.parents[1], tmp_path / "copy") / "results/own"
    closeness = read_csv(own / "closeness.csv").assign(other_seed_distance=None)
    closeness.to_csv(own / "closeness.csv", index=False)
    read_csv(own / "curves.csv").assign(n=10).to_csv(own / "curves.csv", index=False)
    page = write_report(root, own.parents[1], vote="majority", metrics=["error"], n_estimators=15)
    for untrue in ("a replication", "departs", "another seed", "over the repeats"):
        assert untrue not in page
    assert "That is for pools of 101 trees" in page
