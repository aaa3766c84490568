"""The verdicts on shrinkage, on speed, on bagging and on Fisher's distance."""

import numpy as np
import pandas as pd
import pytest
from published_run import job, splits
from scipy import stats

from boostprune.output.tidy import read_csv, write_csv
from boostprune.study.engine.config import load_config
from boostprune.study.engine.plan import Plan
from boostprune.study.layout import placed
from boostprune.study.render.cd_diagram import cd_diagram
from boostprune.study.shift.distances import against_fisher
from boostprune.study.statistics.comparisons import rank_methods
from boostprune.study.statistics.findings import Finding
from boostprune.study.statistics.summary import summarise
from boostprune.study.thesis import claims
from boostprune.study.thesis.boosting_or_bagging import boosting_or_bagging
from boostprune.study.thesis.conditions import NEEDS, if_tested
from boostprune.study.thesis.numbers import PRUNERS, VARIANT_DATASETS
from boostprune.study.thesis.verdicts import our_claims, printed_claims

BOOSTED = ["scores", "small_pools", "variants", "timing"]


@pytest.fixture(scope="module")
def files(root):
    """One published split of the five datasets of Table 2, as the verdicts read them."""
    published = root / "results/published"
    found = {
        name: read_csv(splits(root, experiment, VARIANT_DATASETS)).query("split == 0")
        for name, experiment in {
            "scores": "",
            "small_pools": "exhaustive",
            "variants": "variants",
        }.items()
    }
    found |= {
        name: read_csv(published / f"{placed(name)}.csv")
        for name in ("exhaustive", "optimum", "timing")
    }
    return found | {"exact": found["scores"]}


def untested(files, boosted=BOOSTED):
    held = (claims.Claim(name, "", "", [], 1, Finding(verdict="holds")) for name in NEEDS)
    return {c.name for c in held if if_tested(c, files, boosted).by_thesis.verdict == "not tested"}


@pytest.mark.slow
def test_every_claim_passes_through_its_conditions(files):
    judged = our_claims(files, "mixed", 0.05, boosted=[])
    assert {claim.name for claim in judged} == set(NEEDS)
    assert {part.verdict for c in judged for part in (c.by_thesis, c.paired)} == {"", "not tested"}


def test_the_thesiss_conditions_test_every_claim_and_bagging_none(files):
    assert untested(files) == set()
    assert untested(files, boosted=[]) == set(NEEDS)


def test_a_claim_is_not_tested_without_its_sizes_methods_or_datasets(files):
    changed = {
        "scores": files["scores"].replace({"k": {101: 75}}),
        "small_pools": files["small_pools"].query("method != 'sdp'"),
        "variants": files["variants"].query("dataset != 'sonar'"),
        "timing": files["timing"].query("T > 51"),
    }
    assert untested(files | changed) == {
        *("beats_early_stopping", "worse_at_21", "no_worse_at_31", "no_worse_at_51"),
        *("pruners_alike", "zero_training_error", "certified_gap"),
        *("beats_above_5", "loses_below_5", "variants_beat_first", "sdp_faster_when_small"),
    }


def test_a_test_that_cannot_reject_confirms_nothing(files):
    errors = summarise(files["scores"].query("dataset in ('heart', 'wine')"), "test_error")
    found = [claim.by_thesis.verdict for claim in claims.whole_pools(errors, 0.05)]
    assert found == ["not shown"] * 2 + ["not tested"] * 3


def test_a_pruner_too_slow_for_the_largest_pool_is_still_the_slowest():
    rows = [(T, method, place) for T in (51, 101) for place, method in enumerate(PRUNERS)][:-1]
    timing = pd.DataFrame(rows, columns=["T", "method", "seconds"]).assign(dataset="d", n=1)
    assert list(claims.speed(timing))[1].by_thesis.verdict == "holds"


@pytest.mark.parametrize(
    ("config", "is_same", "is_boosted"),
    [
        ({}, True, True),
        ({"ensemble": "bagging"}, True, False),
        ({"holdout": 0.2, "select_on": "held_out"}, False, True),
    ],
)
def test_the_plan_knows_what_its_pools_can_show(root, config, is_same, is_boosted):
    plan = Plan(load_config(root, {"datasets": ["twonorm"], "repeats": 1} | config))
    assert plan.has_same_problems("main", "optimum") == is_same
    assert plan.experiments["main"].is_boosted == is_boosted


def test_the_thesiss_own_numbers():
    found = {claim.name: claim.by_thesis for claim in printed_claims(0.05)}
    # Counted by eye in its Table 2: diabetes and heart twice, and sonar and waveform once.
    assert found["shrinkage_lowers_error"].statistic.startswith("lower in 6 of 10")
    assert found["resampling_with_shrinkage"].statistic.startswith("lower in 4 of 5")  # not wine
    assert found["sdp_faster_when_small"].statistic.startswith("faster at 3 of 3")
    assert found["sdp_faster_when_small"].verdict == "holds"


@pytest.mark.parametrize(
    ("sdp", "verdict"), [([1, 1, 9], "holds"), ([1, 3, 1], "partly"), ([3, 3, 1], "fails")]
)
def test_sdp_is_judged_on_the_small_pools_alone(sdp, verdict):
    timing = pd.DataFrame({"T": [51, 201, 401] * 2, "seconds": [*sdp, 2, 2, 2]})
    timing = timing.assign(method=["sdp"] * 3 + ["genetic"] * 3, dataset="d", n=10)
    assert list(claims.speed(timing))[-1].by_thesis.verdict == verdict
    assert list(claims.speed(timing[:3]))[-1].by_thesis.verdict == "not tested"


def judge_bagging(folder, behind):
    """Analyse made-up splits on which boosting is some points `behind`, by the label noise."""
    rng, arms, rows = np.random.default_rng(0), [], []
    for noise, gap in behind.items():
        for ensemble, method in (("boosting", "early_stopping"), ("bagging", "orientation")):
            arms.append([arm := f"{ensemble} label_noise={noise}", ensemble, noise])
            rows += [
                (
                    f"d{dataset}",
                    arm,
                    name,
                    k,
                    dataset + rng.random() + gap * (ensemble != "bagging"),
                )
                for dataset in range(10)
                for name, k in (("full", 101), (method, 21))
            ]
    scores = pd.DataFrame(rows, columns=["dataset", "arm", "method", "k", "test_error"])
    write_csv(folder / "scores.csv", scores.assign(split=0, objective=1.0))
    boosting_or_bagging(job(folder, {"scores": [folder / "scores.csv"]}, arms=arms))
    return read_csv(folder / "results/own/boosting_or_bagging/boosting_or_bagging.csv")


@pytest.mark.parametrize(
    ("behind", "verdicts"),
    [({0.0: -2, 0.2: 2}, ["holds", "holds"]), ({0.0: 2, 0.2: 0}, ["fails", "not shown"])],
)
def test_boosting_should_win_without_noise_and_lose_with_it(tmp_path, behind, verdicts):
    table = judge_bagging(tmp_path, behind)
    assert table["verdict"].tolist() == np.repeat(verdicts, 2).tolist()
    gaps = table["boosting_error"] - table["rival_error"]
    np.testing.assert_allclose(gaps, table["label_noise"].map(behind), atol=0.4)


@pytest.mark.parametrize(
    ("leads", "verdict"),
    [((3, 3, 3), "holds"), ((3, 0, 0), "partly"), ((0, 0, 0), "not shown"), ((0, -3, 0), "fails")],
)
def test_fishers_distance_against_the_others(leads, verdict):
    noise = np.random.default_rng(1).normal(size=(4, 8))
    errors = 20 + 5 * np.arange(8) + noise + np.c_[[0, *leads]]
    scores = pd.DataFrame(errors, ["tep_fisher", "tep_l2", "tep_mmd", "tep_emd"]).stack()
    scores = scores.rename_axis(["method", "seed"]).reset_index(name="error")
    scores = scores.assign(dataset="d", domain="x", pool="networks")
    trees = scores[scores["method"] != "tep_fisher"].assign(pool="trees", error=90)
    table = against_fisher(pd.concat([scores, trees])).set_index("against")
    assert set(table["verdict"]) == {verdict}
    row, expected = table.loc["l2"], stats.ttest_rel(errors[0], errors[1]).confidence_interval()
    ends = row["difference"] + np.array([-1, 1]) * row["difference_interval"]
    np.testing.assert_allclose(ends, expected)


def test_two_equal_differences_prove_nothing():
    scores = pd.DataFrame({"method": ["tep_fisher", "tep_l2"] * 2, "seed": [0, 0, 1, 1]})
    table = against_fisher(scores.assign(dataset="d", domain="x", error=[2, 1, 3, 2.0001]))
    assert table["verdict"].tolist() == ["not shown"]


def test_a_diagram_names_the_tests_of_its_csv():
    ranking = rank_methods(pd.DataFrame(np.random.default_rng(0).random((4, 3)), columns=[*"abc"]))
    title, row = cd_diagram(ranking, "").get_suptitle(), ranking.table().iloc[0]
    assert f"{row['test']}: p = {row['iman_davenport_p']:.2g}" in title
    assert f"Friedman's χ²: p = {row['friedman_p']:.2g}" in title
    assert row["test"] == "Iman-Davenport by permutation"
