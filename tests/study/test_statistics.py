import numpy as np
import pandas as pd
import pytest
from scipy import stats

from boostprune.study.render.cd_diagram import cd_diagram
from boostprune.study.render.latex import to_latex
from boostprune.study.render.markup import ranked_cells, to_html, to_markdown
from boostprune.study.statistics.comparisons import (
    Ranking,
    holm,
    nemenyi_p,
    paired_tests,
    rank_methods,
    stratified_half_interval,
    wilcoxon_p,
)
from boostprune.study.statistics.findings import alike, differs
from boostprune.study.thesis.agreement import agreement_shares, compare_with_thesis
from boostprune.study.thesis.calibration import changes_from
from boostprune.study.thesis.claims import objective_predicts_error, whole_pools
from boostprune.study.thesis.numbers import PRUNERS
from boostprune.study.thesis.verdicts import printed_claims
from boostprune.study.thesis.vote_effect import pruning_effects

# The ranks of Table 6 in Demšar, "Statistical comparisons of classifiers", JMLR 7, 2006.
DEMSAR = pd.DataFrame(
    [
        [4, 3, 2, 1], [1, 2, 3, 4], [4, 1, 2, 3], [4, 1, 3, 2], [4, 2, 3, 1], [1, 2.5, 4, 2.5],
        [3, 2, 4, 1], [2.5, 2.5, 4, 1], [4, 3, 2, 1], [2.5, 2.5, 2.5, 2.5], [4, 2.5, 1, 2.5],
        [3, 2, 4, 1], [4, 1, 2, 3], [3, 1, 4, 2],
    ],
    columns=["C4.5", "C4.5+m", "C4.5+cf", "C4.5+m+cf"],
)  # fmt: skip


def bars(ranking):
    return [
        line.get_xdata()
        for line in cd_diagram(ranking, "").axes[0].lines
        if line.get_gid() == "bar"
    ]


def test_demsars_worked_example():
    ranking = rank_methods(DEMSAR)
    np.testing.assert_allclose(ranking.mean_ranks, [3.143, 2.000, 2.893, 1.964], atol=5e-4)
    assert ranking.critical_difference == pytest.approx(1.25, abs=5e-3)
    # He prints 9.28 and 3.69, without the correction for ties that SciPy makes.
    ties = sum(
        (counts**3 - counts).sum()
        for counts in (row.value_counts() for _, row in DEMSAR.iterrows())
    )
    plain = ranking.chi_square * (1 - ties / (14 * 4 * 15))
    assert plain == pytest.approx(9.28, abs=5e-3)
    assert ranking.iman_davenport_f == pytest.approx(
        13 * ranking.chi_square / (42 - ranking.chi_square)
    )
    assert ranking.iman_davenport_p < 0.05
    assert not ranking.worse("C4.5", "C4.5+m+cf")
    assert 0.05 < nemenyi_p(DEMSAR).loc["C4.5", "C4.5+m+cf"] < 0.10  # significant at 10% only


def test_one_order_on_200_datasets_gets_no_bar():
    ranking = rank_methods(pd.DataFrame([[1.0, 2, 3]] * 200, columns=list("abc")))
    assert 0 < ranking.iman_davenport_p < 1e-4
    assert bars(ranking) == []


@pytest.mark.parametrize(("n_datasets", "p"), [(2, 1 / 6), (3, 1 / 36), (4, 1 / 216)])
def test_few_datasets_that_agree_get_the_exact_p(n_datasets, p):
    ranking = rank_methods(pd.DataFrame([[1.0, 2, 3]] * n_datasets, columns=list("abc")))
    assert ranking.iman_davenport_p == pytest.approx(p)


def test_overlapping_groups_get_separate_bars():
    ranks = pd.Series([1.5, 2.2, 2.8, 3.5], list("abcd"))
    drawn = bars(Ranking(ranks, 30, iman_davenport_p=0.001, critical_difference=0.8))
    np.testing.assert_allclose(drawn, [[1.5, 2.2], [2.2, 2.8], [2.8, 3.5]], atol=0.03)


@pytest.mark.parametrize(
    ("values", "note"),
    [
        ([[1, 2, 3]], "needs 2 datasets"),
        ([[1, 2], [2, 1]], "3 methods"),
        ([[0.3, 0.1 + 0.2, 0.3]] * 5, "tied"),
    ],
)
def test_no_test_is_said_so(values, note):
    ranking = rank_methods(pd.DataFrame(values).rename(columns=str))
    assert note in ranking.note
    assert note in cd_diagram(ranking, "").get_suptitle()
    assert bars(ranking) == []


def test_holm():
    np.testing.assert_allclose(holm([0.04, 0.01, 0.03, 0.6]), [0.09, 0.04, 0.09, 0.6])


@pytest.mark.parametrize(
    ("shift", "spread", "same", "worse"),
    [
        (0, 0.1, "holds", "not shown"),
        (0, 5, "not shown", "not shown"),
        (2, 0.1, "fails", "holds"),
        (-2, 0.1, "fails", "fails"),
    ],
)
def test_not_different_is_not_equal(shift, spread, same, worse):
    means = pd.DataFrame({"a": shift + spread * np.linspace(-1, 1, 20), "b": 0.0})
    tests = paired_tests(means, [("a", "b")])
    assert (alike(tests).verdict, differs(tests, "worse").verdict) == (same, worse)


def test_the_thesiss_own_numbers_give_its_conclusions():
    found = {claim.name: claim.by_thesis.verdict for claim in printed_claims(0.05)}
    # Section 5.3 names greedy, genetic and annealing alone as better than early stopping.
    assert found.pop("beats_early_stopping") == "partly"
    partly = {name for name, verdict in found.items() if verdict not in ("holds", "")}
    assert {found[name] for name in partly} == {"partly"}
    assert all(name.startswith("variants_") or "shrinkage" in name for name in partly)  # Table 2


@pytest.mark.parametrize(
    ("shift", "alpha", "verdict"),
    [(0, 0.05, "not shown"), (3, 0.05, "holds"), (3, 1e-9, "not shown"), (-3, 0.05, "fails")],
)
def test_a_claim_of_a_difference_fails_only_if_the_reverse_is_significant(shift, alpha, verdict):
    rng = np.random.default_rng(0)
    errors = pd.DataFrame(
        {"dataset": d, "k": 21, "method": m, "mean": rng.random() + shift * (m != "full"), "n": 1}
        for d in range(15)
        for m in ("full", "greedy", "sdp")
    )
    (claim,) = (c for c in whole_pools(errors, alpha) if c.name == "worse_at_21")
    assert (claim.by_thesis.verdict, claim.paired.verdict) == (verdict, verdict)


def test_a_missing_value_is_refused():
    means = DEMSAR.copy()
    means.loc[3, "C4.5+m"] = np.nan
    for test in (rank_methods, nemenyi_p, lambda m: paired_tests(m, [("C4.5", "C4.5+m")])):
        with pytest.raises(ValueError, match=r"C4.5\+m has no value for dataset 3"):
            test(means)
    with pytest.raises(ValueError, match="missing"):
        wilcoxon_p(means["C4.5+m"])


def test_zero_differences_split_their_ranks():
    # Two zeros share ranks 1 and 2. With ranks 4 and 9 negative, R- is 14.5 of 136.
    differences = np.array([0, 0, 1, -2, 3, 4, 5, 6, -7, *range(8, 15)])
    variance = (16 * 17 * 33 - (2**3 - 2) / 2) / 24
    expected = 2 * stats.norm.cdf((14.5 - 136 / 2) / np.sqrt(variance))
    assert wilcoxon_p(differences) == pytest.approx(expected)
    assert wilcoxon_p([0, *differences]) == pytest.approx(expected)  # an odd one is left out
    assert wilcoxon_p([0] * 20 + [1] * 6) > 0.05  # dropping the zeros would give 0.031


def test_each_vote_takes_its_own_errors():
    rows = [("full", 9, 10, 11), ("early_stopping", 3, 13, 17), ("greedy", 3, 12, 19)]
    scores = pd.DataFrame(
        rows, columns=["method", "k", "test_error_majority", "test_error_weighted"]
    )
    scores = scores.assign(
        dataset="x", objective=1.0, train_error_majority=0, train_error_weighted=0
    )
    effects = pruning_effects(scores).set_index(["reference", "basis"])["difference"]
    assert effects["early_stopping"].to_dict() == {"mixed": -5, "majority": -1, "weighted": 2}
    assert effects["full"].to_dict() == {"mixed": 1, "majority": 2, "weighted": 8}


def test_the_ablation_on_a_worked_case():
    scores = pd.DataFrame(
        [
            ("old", "full", 9, 80.0, 10.0),
            ("old", "greedy", 3, 4.0, 12.0),
            ("new", "full", 9, 100.0, 9.0),
            ("new", "greedy", 3, 2.0, 15.0),
        ],
        columns=["arm", "method", "k", "objective", "test_error"],
    ).assign(dataset="x")
    changes = changes_from(scores, "old")
    np.testing.assert_allclose(changes.loc["new"], [[25, -50, -1, 3]], atol=1e-2)
    assert not changes.loc["old"].any(axis=None)


@pytest.mark.parametrize(("sign", "verdict"), [(1, "holds"), (-1, "fails")])
def test_objective_against_error(sign, verdict):
    scores = pd.DataFrame(
        {
            "dataset": d,
            "split": 0,
            "k": 21,
            "method": m,
            "objective": g,
            "test_error": 10 + sign * g,
        }
        for d in range(10)
        for g, m in enumerate(PRUNERS)
    )
    assert next(objective_predicts_error(scores, 0.05)).paired.verdict == verdict


def test_agreement_on_a_worked_case():
    # Thesis, sonar, k = 21: g̃ 116.99, 102.83 and 54.11; errors 13.32, 17.69 and 17.07, sd about 8.
    scores = pd.DataFrame(
        [
            ("full", 101, 116.99 * (101 / 21) ** 2, 13.0),
            ("early_stopping", 21, 120.0, 23.0),
            ("greedy", 21, 60.0, 12.0),
        ],
        columns=["method", "k", "objective", "test_error"],
    ).assign(dataset="sonar", split=0)
    cells = compare_with_thesis(scores)
    assert set(
        cells.loc[cells["agrees"], ["quantity", "method"]].itertuples(index=False, name=None)
    ) == {
        ("objective", "full"),
        ("objective", "greedy"),
        ("test_error", "full"),
        ("effect_vs_early_stopping", "pruners"),
    }
    shares = agreement_shares(cells, []).set_index("measure")["share"].round().to_dict()
    assert shares == {
        "effect": 50,
        "level": 33,
        "objective": 67,
        "objective_close": 33,
        "objective_printed": 67,
    }
    assert compare_with_thesis(scores.replace({"k": {101: 51}})).empty


def test_marks_follow_the_printed_values_and_text_stays_text():
    cells = ranked_cells(
        pd.DataFrame([[1.001, 1.002, 3, 2]], ["a_b|50% <i> \\x"], list("wxyz"))
    ).reset_index()
    assert (
        "| a_b\\|50% \\<i\\> \\\\x | **1.00** | **1.00** | 3.00 | <ins>2.00</ins> |"
        in to_markdown(cells)
    )
    latex = to_latex(cells, "#1", "name")
    assert (
        r"a\_b\textbar{}50\% \textless{}i\textgreater{} \textbackslash{}x & \textbf{1.00}" in latex
    )
    assert r"\underline{2.00}" in latex
    assert r"\caption{\#1}\label{tab:name}" in latex
    assert '">a_b|50% &lt;i&gt; \\x</td><td data-label="w"><b>1.00</b>' in to_html(cells)


def test_a_stratified_interval_of_two_strata_is_half_of_welchs():
    first, second = np.random.default_rng(0).normal([[0], [50]], [[1], [4]], (2, 5))
    values, strata = pd.Series([*first, *second]), pd.Series([*"aaaaabbbbb"])
    welch = stats.ttest_ind(first, second, equal_var=False).confidence_interval()
    assert stratified_half_interval(values, strata) == pytest.approx((welch.high - welch.low) / 4)
    assert np.isnan(stratified_half_interval(values[4:], strata[4:]))
