"""The layout of a user's tables, and the corrected resampled t-test."""

import numpy as np
import pandas as pd
import pytest
from published_run import job, read_markdown
from scipy import stats

from boostprune.output.tidy import read_csv, write_csv
from boostprune.study.engine.own_pools import paper_parts
from boostprune.study.paper.analysis import paper
from boostprune.study.paper.curves import metric_against_k
from boostprune.study.render.cd_diagram import cd_diagram
from boostprune.study.statistics.comparisons import rank_methods
from boostprune.study.statistics.resampled import corrected_t_test, overlaps, t_tests

pytestmark = pytest.mark.xdist_group("paper_tables")
METHODS = ["zeta", "sdp", "early_stopping"]  # in neither the alphabet's order nor the thesis's
LEADS = {"full": 1.0, "zeta": 8.0, "sdp": 2.0, "early_stopping": 0.0}


def texts(path):
    return read_markdown(path)[0].map(lambda cell: getattr(cell, "text", cell))


@pytest.fixture(scope="module")
def scores():
    rng = np.random.default_rng(0)
    return pd.DataFrame(
        {"dataset": dataset, "split": split, "method": method, "k": k, "objective": 1.0}
        | {"test_f1_macro": level + lead + k / 10 + rng.normal(), "constant_members": 0.0}
        for dataset, level in zip("abcd", (50, 60, 70, 80), strict=True)
        for split in range(10)
        for method, lead in LEADS.items()
        for k in ([9] if method == "full" else [3, 5])
    )


@pytest.fixture(scope="module")
def results(scores, tmp_path_factory):
    folder = tmp_path_factory.mktemp("paper")
    timing = scores[["dataset", "method", "k"]].drop_duplicates().query("method != 'full'")
    timing = timing.assign(seconds=timing["method"].map(LEADS) * 0.15432, n=3, processor="Z80")
    timing = timing.assign(fastest=1, slowest=1.5)
    index = scores[["dataset", "split"]].assign(n_train=90, n_test=10, splitting="folds")
    inputs = {"scores": scores, "timing": timing, "indexes": index}
    for name, table in inputs.items():
        write_csv(folder / name, table)
    arm = {"methods": METHODS, "metrics": ["f1_macro"], "ks": [3, 5], "baseline": "early_stopping"}
    arm |= {"claims": [], "vote": "majority", "is_own_pool": False}
    parts = [part | {"curve": "f1_macro_by_k"} for part in paper_parts("", {"": arm})]
    paper(job(folder, {name: folder / name for name in inputs}, prefix="", parts=parts))
    return folder / "results/own"


def test_columns_follow_the_config_and_end_in_means_and_ranks(results, scores):
    table = texts(results / "tables/f1_macro_k3.md").set_index("Dataset")
    assert list(table) == ["Full pool", "Zeta", "SDP", "Early stopping"]
    means = scores[scores["k"] != 5].groupby("method")["test_f1_macro"].mean()[list(LEADS)]
    assert table.loc["Mean"].astype(float).tolist() == pytest.approx(means.tolist(), abs=0.006)
    by_dataset = table.iloc[:-2].map(lambda text: float(text.split()[0]))
    ranks = by_dataset.rank(axis=1, ascending=False).mean()
    assert table.loc["Mean rank"].astype(float).tolist() == ranks.tolist()
    assert r"\textbf{1.00}" in (results / "tables/f1_macro_k3.tex").read_text()


def test_four_wins_of_four_are_not_shown_but_each_datasets_test_shows_them(results, scores):
    wins = texts(results / "tables/wins.md").query("Method == 'Zeta' and k == '3'").iloc[0]
    assert wins[["Wins", "p", "Outcome"]].tolist() == ["4", "0.375", "not shown"]  # 3 × 2 / 2⁴
    latex = (results / "tables/wins.tex").read_text()
    assert ("& 0.375 &" in latex, latex.count(r"\begin{table}")) == (True, 1)
    tests = read_csv(results / "t_tests.csv").query("method == 'zeta' and k == 3")
    assert tests["outcome"].tolist() == ["better"] * 4
    own = scores.query("dataset == 'a' and k == 3").groupby("method")["test_f1_macro"]
    plain = stats.ttest_rel(own.get_group("zeta"), own.get_group("early_stopping")).statistic
    assert tests["t"].iloc[0] == pytest.approx(plain / np.sqrt(1 + 10 * 10 / 90), rel=1e-5)


def test_the_time_of_each_method(results):
    table, caption = read_markdown(results / "tables/times.md")
    assert table.iloc[0].to_dict() == {
        "Dataset": "a, k = 3",
        "Zeta": "1200",
        "SDP": "310",
        "Early stopping": "0",
    }
    assert "Z80" in caption
    assert "1.5 times as long as the fastest" in caption


def test_the_figure_draws_each_methods_mean_at_each_k(results, scores):
    assert (results.parents[1] / "figures/own/f1_macro_by_k.pdf").exists()
    means = scores[scores["k"] != 9].pivot_table("test_f1_macro", ["k", "dataset"], "method")
    (axes,) = metric_against_k(means.assign(full=1.0), "full", "F1", "").axes
    (line,) = (line for line in axes.lines if line.get_label() == "Zeta")
    expected = scores.query("method == 'zeta'").groupby("k")["test_f1_macro"].mean()
    np.testing.assert_allclose(line.get_xydata(), expected.reset_index())
    assert axes.get_ylim()[0] >= 0


def test_the_corrected_test_by_hand():
    # The mean is 2 and the variance 2.5, so t = 2 / √(2.5 (1/5 + 1/4)). A gap is left out.
    found = corrected_t_test(pd.Series([0, 1, np.nan, 2, 3, 4]), 1 / 4)
    assert (found["n"], found["t"]) == (5, pytest.approx(1.885618))
    assert found["p"] == pytest.approx(0.1324, abs=1e-4)
    assert found["interval"] == pytest.approx(2.776445 * 1.125**0.5)


def test_fresh_draws_get_the_plain_paired_test():
    index = pd.DataFrame({"dataset": [*"aab"], "split": [0, 1, 0], "n_train": [9, 11, 300]})
    index = index.assign(n_test=[3, 2, 5000], splitting=["folds", "folds", "fresh draws"])
    assert overlaps(index).to_dict() == {"a": 0.25, "b": 0}
    gaps = pd.Series(np.random.default_rng(0).normal(size=12))
    assert corrected_t_test(gaps, 0)["p"] == pytest.approx(stats.ttest_1samp(gaps, 0).pvalue)


@pytest.mark.parametrize("errors", [[1.0], [1.0, 1.0], [0.0, 0.0], [np.nan, np.nan]])
def test_differences_that_never_vary_show_nothing(errors):
    ours = pd.DataFrame({"dataset": "d", "method": "a", "error": errors}).reset_index(names="split")
    scores = pd.concat([ours, ours.assign(method="b", error=0.0)])
    (row,) = t_tests(scores, "error", [("a", "b")], pd.Series({"d": 0.1}), 0.05).itertuples()
    assert (row.outcome, np.isnan(row.holm_p)) == ("not shown", True)


def test_a_long_legend_stays_within_its_figure(scores):
    means = scores[scores["k"] != 9].pivot_table("test_f1_macro", ["k", "dataset"], "method")
    means = means.add_suffix(" with a name that goes on").assign(full=1.0)
    figure = metric_against_k(means, "full", "F1", "")
    assert figure.legends[0].get_window_extent().width <= figure.bbox.width


def test_a_rank_axis_ends_at_the_number_of_methods():
    ranking = rank_methods(pd.DataFrame([range(6), range(6), range(6, 0, -1)], columns=[*"abcdef"]))
    (axes,) = cd_diagram(ranking, "").axes
    assert 1 <= min(axes.get_xticks()) < max(axes.get_xticks()) <= 6
