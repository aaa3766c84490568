"""Each conclusion of the thesis, with a verdict by its own test and one by paired tests."""

from collections.abc import Iterable, Iterator
from itertools import combinations
from typing import NamedTuple

import numpy as np
import pandas as pd

from boostprune.study.analyses.outputs import Outputs, analysis
from boostprune.study.job import Job
from boostprune.study.statistics import ALPHA, MARGIN, paired_tests, rank_methods, wilcoxon_p
from boostprune.study.summary import by_method, summarise
from boostprune.study.thesis_numbers import PRUNERS
from boostprune.study.tidy import read_csv

NEMENYI = "Friedman, then Nemenyi"
WILCOXON = "Wilcoxon, Holm-corrected within each k"
EQUIVALENCE = f"{WILCOXON}; equivalence within {MARGIN} points"
_SIZES = (21, 31, 51)
# The statement, its sizes, what the pruners are compared with, and how they should fare.
_RANK_CLAIMS = {
    "beats_early_stopping": (
        "Pruning beats early stopping at k = 21, 31 and 51",
        _SIZES,
        ("early_stopping",),
        "better",
    ),
    "worse_at_21": ("21 pruned trees are worse than all 101", (21,), ("full",), "worse"),
    "no_worse_at_31": ("31 pruned trees are no worse than all 101", (31,), ("full",), "no worse"),
    "no_worse_at_51": ("51 pruned trees are no worse than all 101", (51,), ("full",), "no worse"),
    "pruners_alike": (
        "The four pruners cannot be told apart in test error",
        _SIZES,
        PRUNERS,
        "alike",
    ),
}


class Finding(NamedTuple):
    """What was tested, what came out, and what follows."""

    test: str = ""
    statistic: str = ""
    verdict: str = ""


class Claim(NamedTuple):
    """A conclusion with its one or two findings."""

    name: str
    statement: str
    own: Finding
    paired: Finding = Finding()


UNTESTED = Finding("", "this study lacks the methods, sizes or datasets", "not tested")


@analysis
def claims(job: Job, out: Outputs) -> None:
    """Write `claims.csv` and the table of verdicts."""
    names = ("scores", "paired", "exhaustive", "variants", "timing", "optimum")
    scores, paired, exhaustive, variants, timing, optimum = (read_csv(job.input[n]) for n in names)
    found = [
        *near_optimum(exhaustive),
        *small_pools(exhaustive),
        zero_training_error(scores),
        similar_variants(variants),
        *whole_pools(summarise(scores, "test_error"), paired),
        *speed(timing),
        certified_gap(optimum),
        objective_predicts_error(scores, PRUNERS, "among_pruners", "among the four pruners"),
        objective_predicts_error(
            scores, ("early_stopping", "greedy"), "at_all", "between greedy and early stopping"
        ),
    ]
    columns = ["claim", "statement", *Finding._fields, *(f"paired_{f}" for f in Finding._fields)]
    table = pd.DataFrame([(*c[:2], *c.own, *c.paired) for c in found], columns=columns)
    out.csv("claims", table)
    headings = {"statement": "Claim", "verdict": "Thesis's test", "paired_verdict": "Paired tests"}
    verdicts = table[list(headings)].rename(columns=headings)
    out.table("claims", verdicts, "Verdicts on the thesis's claims.")


def verdict_of(cases: Iterable[bool]) -> str:
    """Return "holds" if every case does, "fails" if none does, and otherwise "partly"."""
    cases = list(cases)
    return "holds" if all(cases) else "partly" if any(cases) else "fails"


def _span(values: pd.Series) -> str:
    return f"{values.min():+.2f} to {values.max():+.2f}"


def differs(tests: pd.DataFrame, direction: str) -> Finding:
    """Judge a claim that every method is "better" or "worse" than its reference."""
    shown = tests["outcome"] == direction
    verdict = verdict_of(shown) if tests["outcome"].ne("undecided").any() else "undecided"
    statistic = (
        f"{shown.sum()} of {len(tests)} significantly {direction}; differences "
        f"{_span(tests['difference'])} points; largest p = {tests['holm_p'].max():.2g}"
    )
    return Finding(WILCOXON, statistic, verdict)


def alike(tests: pd.DataFrame, harmless: tuple[str, ...] = ()) -> Finding:
    """Judge a claim of no difference. Only equivalence supports it; silence does not."""
    supported = tests["equivalent"] | tests["outcome"].isin(harmless)
    different = ~tests["outcome"].isin(["undecided", *harmless])
    verdict = "holds" if supported.all() else "undecided"
    if (different & ~supported).any():
        verdict = "partly" if supported.any() else "fails"
    statistic = (
        f"{tests['equivalent'].sum()} of {len(tests)} equivalent, {different.sum()} significantly "
        f"{'worse' if harmless else 'different'}; differences {_span(tests['difference'])} points"
    )
    return Finding(EQUIVALENCE, statistic, verdict)


def near_optimum(exhaustive: pd.DataFrame) -> Iterator[Claim]:
    """Section 5.2. "At worst" fails with one curve beyond the limit."""
    for method, percent in (("annealing", 3), ("greedy", 10)):
        curves = exhaustive[exhaustive["method"] == method]
        finding = UNTESTED
        if len(curves):
            worst = curves.loc[curves["ratio_to_optimum"].idxmax()]
            within = curves.groupby("dataset")["ratio_to_optimum"].max() <= 1 + percent / 100
            statistic = (
                f"worst ratio {worst['ratio_to_optimum']:.3f} ({worst['dataset']}, "
                f"k = {worst['k']}); within the limit on {within.sum()} of {len(within)} datasets"
            )
            finding = Finding(
                "Highest point of the mean curves", statistic, verdict_of([within.all()])
            )
        statement = f"{method.capitalize()} is within {percent}% of the optimum (T = 31)"
        yield Claim(f"{method}_near_optimum", statement, finding)


def small_pools(exhaustive: pd.DataFrame) -> Iterator[Claim]:
    """Section 5.2. At k = T every method keeps the same members, so that size is left out."""
    errors = by_method(exhaustive, ["k", "dataset"], "test_error")
    pruners = [method for method in PRUNERS if method in errors]
    sizes = errors.index.unique("k")[:-1]
    for name, statement, ks, direction in (
        ("beats_above_5", "beats early stopping for k > 5", sizes[sizes > 5], "better"),
        ("loses_below_5", "loses to early stopping for k < 5", sizes[sizes < 5], "worse"),
    ):
        own = paired = UNTESTED
        if pruners and len(ks) and "early_stopping" in errors:
            gaps = errors[pruners].mean(axis=1) - errors["early_stopping"]
            gaps = gaps.groupby("k").mean()[ks]
            right = gaps < 0 if direction == "better" else gaps > 0
            statistic = f"{direction} at {right.sum()} of {len(ks)} sizes; {_span(gaps)} points"
            own = Finding("Curves averaged over datasets", statistic, verdict_of(right))
            pairs = [(method, "early_stopping") for method in pruners]
            paired = differs(pd.concat(paired_tests(errors.loc[k], pairs) for k in ks), direction)
        yield Claim(name, f"Pruning {statement} (T = 31)", own, paired)


def zero_training_error(scores: pd.DataFrame) -> Claim:
    """Section 5.3."""
    zero = scores[scores["method"] == "full"].groupby("dataset")["train_error"].median() == 0
    statistic = f"zero on {zero.sum()} of {len(zero)} datasets"
    finding = Finding("Median over splits", statistic, verdict_of([zero.mean() > 0.5]))
    return Claim(
        "zero_training_error", "Boosting's training error reaches zero on most datasets", finding
    )


def similar_variants(variants: pd.DataFrame) -> Claim:
    """Section 5.1.1, which gives no test. We use the thesis's test from Section 5.3."""
    pruned = variants[variants["method"].isin(PRUNERS)]
    means = pruned.pivot_table(index="dataset", columns="variant", values="mean")
    ranking = rank_methods(means)
    own = paired = UNTESTED
    if not ranking.note:
        p = ranking.iman_davenport_p
        statistic = (
            f"p = {p:.2g} on {len(means)} datasets; "
            f"pruned errors {np.ptp(means.mean()):.2f} points apart"
        )
        own = Finding("Friedman", statistic, verdict_of([p >= ALPHA]))
        paired = alike(paired_tests(means, combinations(means.columns, 2)))
    return Claim("similar_variants", "The four variants of boosting differ little", own, paired)


def whole_pools(errors: pd.DataFrame, paired: pd.DataFrame) -> Iterator[Claim]:
    """Section 5.3."""
    rankings = {k: rank_methods(by_method(at_k)) for k, at_k in errors.groupby("k")}
    paired = paired[paired["method"].isin(PRUNERS)]
    for name, (statement, ks, references, expected) in _RANK_CLAIMS.items():
        tests = paired[paired["k"].isin(ks) & paired["reference"].isin(references)]
        if tests.empty or tests["n"].min() < 2 or not set(ks) <= set(rankings):
            yield Claim(name, statement, UNTESTED, UNTESTED)
            continue
        cases = [(rankings[k], a, b) for k, a, b in tests[["k", "method", "reference"]].values]
        worse = np.array([ranking.worse(a, b) for ranking, a, b in cases])
        better = np.array([ranking.worse(b, a) for ranking, a, b in cases])
        met = {"better": better, "worse": worse, "no worse": ~worse, "alike": ~worse & ~better}
        gaps = pd.Series([r.mean_ranks[a] - r.mean_ranks[b] for r, a, b in cases])
        cd = cases[0][0].critical_difference
        statistic = (
            f"{met[expected].sum()} of {len(cases)} comparisons; "
            f"rank gaps {_span(gaps)}, CD {cd:.2f}"
        )
        own = UNTESTED if np.isnan(cd) else Finding(NEMENYI, statistic, verdict_of(met[expected]))
        if expected in ("better", "worse"):
            yield Claim(name, statement, own, differs(tests, expected))
        else:
            yield Claim(name, statement, own, alike(tests, ("better",) * (expected == "no worse")))


def speed(timing: pd.DataFrame) -> Iterator[Claim]:
    """Section 5.4, for our implementations and stopping rules."""
    seconds = timing.pivot_table(index="T", columns="method", values="seconds")
    for method, word, sign in (("greedy", "cheapest", 1), ("annealing", "slowest", -1)):
        finding = UNTESTED
        if set(PRUNERS) <= set(seconds):
            first = (sign * seconds[list(PRUNERS)]).idxmin(axis=1) == method
            statistic = f"{word} at {first.sum()} of {len(first)} pool sizes"
            finding = Finding("Mean time at each T", statistic, verdict_of(first))
        yield Claim(f"{method}_{word}", f"{method.capitalize()} is the {word} pruner", finding)


def certified_gap(optimum: pd.DataFrame) -> Claim:
    """Section 5.2 expects its limits to carry over to larger pools."""
    cells = optimum[optimum["method"].isin(PRUNERS)]
    finding = UNTESTED
    if len(cells):
        gaps = cells.groupby("method")["mean_gap"].max()
        one = cells[cells["method"] == gaps.index[0]]
        statistic = (
            ", ".join(f"{method} {gap:.3f}%" for method, gap in gaps.items())
            + f"; {one['proven'].sum()} of {one['n'].sum()} optima proven"
        )
        within = [gap <= (3 if method == "annealing" else 10) for method, gap in gaps.items()]
        finding = Finding(
            "Mean gap to a certified bound, at the worst k", statistic, verdict_of(within)
        )
    return Claim("certified_gap", "On average the same limits hold at T = 101", finding)


def objective_predicts_error(
    scores: pd.DataFrame, methods: tuple[str, ...], name: str, where: str
) -> Claim:
    """The thesis's premise. Selections are compared within one split and k."""
    columns = ["dataset", "split", "k", "method", "objective", "test_error"]
    chosen = scores.loc[scores["method"].isin(methods), columns]
    pairs = chosen.merge(chosen, on=columns[:3], suffixes=("", "_other"))
    pairs = pairs[pairs["objective"] < pairs["objective_other"] - 1e-5]
    signs = np.sign(pairs["test_error_other"] - pairs["test_error"])
    concordance = signs.groupby(pairs["dataset"]).mean()
    finding = UNTESTED
    if len(concordance) > 1:
        p = wilcoxon_p(concordance)
        statistic = (
            f"the lower g̃ wins {signs.gt(0).mean():.0%} and loses {signs.lt(0).mean():.0%} "
            f"of {len(signs)} pairs; p = {p:.2g}"
        )
        higher = wilcoxon_p(concordance, "greater") < 0.5
        verdict = verdict_of([higher]) if p < ALPHA else "undecided"
        finding = Finding("Wilcoxon on each dataset's wins less losses", statistic, verdict)
    statement = f"A lower g̃ goes with a lower test error, {where}"
    return Claim(f"objective_predicts_{name}", statement, Finding(), finding)
