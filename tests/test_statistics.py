import numpy as np
import pandas as pd
import pytest

from boostprune.study.agreement import agreement_shares, compare_with_thesis
from boostprune.study.analyses.claims import alike, differs, objective_predicts_error, whole_pools
from boostprune.study.cd_diagram import cd_diagram
from boostprune.study.markup import ranked_cells, to_latex, to_markdown
from boostprune.study.statistics import Ranking, holm, nemenyi_p, paired_tests, rank_methods
from boostprune.study.thesis_numbers import PRUNERS, published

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
    assert ranking.iman_davenport_p == 0
    assert bars(ranking) == []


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
        (0, 0.1, "holds", "undecided"),
        (0, 5, "undecided", "undecided"),
        (2, 0.1, "fails", "holds"),
        (-2, 0.1, "fails", "fails"),
    ],
)
def test_not_different_is_not_equal(shift, spread, same, worse):
    means = pd.DataFrame({"a": shift + spread * np.linspace(-1, 1, 20), "b": 0.0})
    tests = paired_tests(means, [("a", "b")])
    assert (alike(tests).verdict, differs(tests, "worse").verdict) == (same, worse)


def test_the_thesiss_own_numbers_give_its_conclusions():
    errors = published("test_error")
    pairs = [("greedy", "full"), ("sdp", "greedy")]
    paired = pd.concat(
        paired_tests(own.pivot(index="dataset", columns="method", values="mean"), pairs).assign(k=k)
        for k, own in errors.groupby("k")
    )
    verdicts = {claim.name: claim.own.verdict for claim in whole_pools(errors, paired)}
    assert verdicts.pop("beats_early_stopping") == "not tested"
    assert set(verdicts.values()) == {"holds"}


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
    assert objective_predicts_error(scores, PRUNERS, "", "").paired.verdict == verdict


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
    assert agreement_shares(cells, [])["share"].round().tolist() == [50, 33, 67]
    assert compare_with_thesis(scores.replace({"k": {101: 51}})).empty


def test_marks_follow_the_printed_values_and_text_stays_text():
    cells = ranked_cells(
        pd.DataFrame([[1.001, 1.002, 3, 2]], ["a_b|50% <i> \\x"], list("wxyz"))
    ).reset_index()
    assert (
        "| a_b\\|50% \\<i\\> \\\\x | **1.00** | **1.00** | 3.00 | <ins>2.00</ins> |"
        in to_markdown(cells)
    )
    latex = to_latex(cells, "#1")
    assert (
        r"a\_b\textbar{}50\% \textless{}i\textgreater{} \textbackslash{}x & \textbf{1.00}" in latex
    )
    assert r"\underline{2.00}" in latex
    assert r"\caption{\#1}" in latex
