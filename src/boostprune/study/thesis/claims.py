"""Each conclusion of the thesis, with a verdict by its own test and one by paired tests."""

from collections.abc import Iterator
from itertools import combinations
from typing import NamedTuple

import numpy as np
import pandas as pd

from boostprune.study.render.captions import counted
from boostprune.study.statistics.comparisons import (
    all_pairs,
    paired_tests,
    rank_methods,
    wilcoxon_p,
)
from boostprune.study.statistics.findings import UNTESTED, Finding, alike, differs, span, verdict_of
from boostprune.study.statistics.summary import by_method
from boostprune.study.thesis.numbers import PRUNERS

_SIZES = (21, 31, 51)
_EXHAUSTIVE_POOL = 31
_SMALL_POOL = 401  # the bound of Section 5.4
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


class Claim(NamedTuple):
    """A conclusion, where the thesis draws it, the data behind it, and one or two findings."""

    name: str
    statement: str
    section: str
    datasets: list[str]
    splits: int
    by_thesis: Finding
    paired: Finding = Finding()


def _scope(table: pd.DataFrame) -> tuple[list[str], int]:
    """The datasets and the number of splits in a table of means, or of single splits."""
    splits = table["n"].min() if "n" in table else table["split"].nunique()
    return sorted(table["dataset"].unique()), int(splits)


def near_optimum(ratios: pd.DataFrame) -> Iterator[Claim]:
    """The thesis says "at worst", so the limit must hold at every size of a dataset's curve."""
    for method, percent in (("annealing", 3), ("greedy", 10)):
        curves = ratios[ratios["method"] == method]
        finding = UNTESTED
        if len(curves):
            worst = curves.loc[curves["ratio_to_optimum"].idxmax()]
            within = curves.groupby("dataset")["ratio_to_optimum"].max() <= 1 + percent / 100
            statistic = (
                f"worst ratio {worst['ratio_to_optimum']:.3f} ({worst['dataset']}, "
                f"k = {worst['k']}); within the limit on {within.sum()} of "
                f"{counted(len(within), 'dataset')}"
            )
            verdict = verdict_of(within, refuted=True)
            finding = Finding("Highest point of the mean curves", statistic, verdict)
        statement = f"{method.capitalize()} is within {percent}% of the lowest g̃ (T = 31)"
        yield Claim(f"{method}_near_optimum", statement, "5.2", *_scope(ratios), finding)


def small_pools(means: pd.DataFrame, alpha: float) -> Iterator[Claim]:
    """At k = T every method keeps the same members, so that size is left out."""
    errors = by_method(means, ["k", "dataset"])
    pruners = [method for method in PRUNERS if method in errors]
    sizes = errors.index.unique("k").drop(_EXHAUSTIVE_POOL, errors="ignore")
    for name, statement, ks, direction in (
        ("beats_above_5", "beats early stopping for k > 5", sizes[sizes > 5], "better"),
        ("loses_below_5", "loses to early stopping for k < 5", sizes[sizes < 5], "worse"),
    ):
        by_thesis = paired = UNTESTED
        if pruners and len(ks) and "early_stopping" in errors:
            pairs = [(method, "early_stopping") for method in pruners]
            tests = pd.concat(paired_tests(errors.loc[k], pairs, alpha) for k in ks)
            paired = differs(tests, direction)
            gaps = errors[pruners].mean(axis=1) - errors["early_stopping"]
            gaps = gaps.groupby("k").mean()[ks]
            right = gaps < 0 if direction == "better" else gaps > 0
            statistic = f"{direction} at {right.sum()} of {len(ks)} sizes; {span(gaps)} points"
            verdict = verdict_of(right, refuted=paired.verdict == "fails")
            by_thesis = Finding("Curves averaged over datasets", statistic, verdict)
        yield Claim(name, f"Pruning {statement} (T = 31)", "5.2", *_scope(means), by_thesis, paired)


def zero_training_error(scores: pd.DataFrame) -> Claim:
    """The thesis's reason for printing no training errors."""
    zero = scores[scores["method"] == "full"].groupby("dataset")["train_error"].median() == 0
    statistic = f"zero on {zero.sum()} of {len(zero)} datasets"
    verdict = verdict_of([zero.mean() > 0.5], refuted=True)
    statement = "Boosting's training error reaches zero on most datasets"
    finding = Finding("Median over splits", statistic, verdict) if len(zero) > 1 else UNTESTED
    return Claim("zero_training_error", statement, "5.3", *_scope(scores), finding)


def similar_variants(variants: pd.DataFrame, alpha: float) -> Claim:
    """The thesis gives no test here, so we use its test from Section 5.3."""
    pruned = variants[variants["method"].isin(PRUNERS)]
    means = pruned.pivot_table(index="dataset", columns="variant", values="mean")
    ranking = rank_methods(means, alpha)
    by_thesis = paired = UNTESTED
    if not ranking.note:
        p = ranking.iman_davenport_p
        statistic = f"p = {p:.2g}; pruned errors {np.ptp(means.mean()):.2f} points apart"
        by_thesis = Finding(ranking.test, statistic, verdict_of([p >= alpha], refuted=True))
        paired = alike(paired_tests(means, combinations(means.columns, 2), alpha))
    statement = "The four variants of boosting differ little"
    return Claim("similar_variants", statement, "5.1.1", *_scope(variants), by_thesis, paired)


def pruning_of_variants(variants: pd.DataFrame) -> Iterator[Claim]:
    """The two conclusions that the thesis reads from the means of Table 2, without a test."""
    errors = by_method(variants, ["dataset", "variant"])
    pruned, test = errors.filter(PRUNERS), "Means of Table 2"
    never_better = beats_first = UNTESTED
    if len(pruned.columns):
        is_better = pruned.min(axis=1) < errors["full"]
        statistic = f"a pruner is below the full pool in {is_better.sum()} of {len(errors)} rows"
        never_better = Finding(test, statistic, verdict_of(~is_better, refuted=True))
    if len(pruned.columns) and "early_stopping" in errors:
        wins = pruned.mean(axis=1) < errors["early_stopping"]
        dataset, variant = (errors.index.get_level_values(level) for level in (0, 1))
        stated = dataset.isin(["sonar", "waveform", "wine"]) & (variant == "reweighting")
        statistic = (
            f"pruning wins in {wins[stated].sum()} of the {stated.sum()} rows named, and in "
            f"{wins[~stated].sum()} of the {(~stated).sum()} others"
        )
        beats_first = Finding(test, statistic, verdict_of(wins == stated, refuted=True))
    statement = "In no variant does pruning beat the full pool"
    yield Claim("variants_never_better", statement, "5.1.1", *_scope(variants), never_better)
    statement = (
        "Among the variants, pruning beats early stopping only with reweighting, on three datasets"
    )
    yield Claim("variants_beat_first", statement, "5.1.1", *_scope(variants), beats_first)


def shrinkage(variants: pd.DataFrame) -> Iterator[Claim]:
    """What the thesis reads from Table 2's full pools. With shrinkage they are twice as large."""
    full = variants[variants["method"] == "full"]
    errors = full.pivot_table(index="dataset", columns="variant", values="mean")
    for name, statement, pairs in (
        (
            "shrinkage_lowers_error",
            "Shrinkage lowers the full pool's error",
            [("reweighting_shrinkage", "reweighting"), ("resampling_shrinkage", "resampling")],
        ),
        (
            "resampling_with_shrinkage",
            "With shrinkage, resampling's full pool beats reweighting's",
            [("resampling_shrinkage", "reweighting_shrinkage")],
        ),
    ):
        finding = UNTESTED
        if all(variant in errors for pair in pairs for variant in pair):
            gaps = pd.concat(errors[better] - errors[worse] for better, worse in pairs)
            statistic = f"lower in {gaps.lt(0).sum()} of {counted(len(gaps), 'pair')}; "
            statistic += f"{span(gaps)} points"
            finding = Finding("Means of Table 2", statistic, verdict_of(gaps < 0, refuted=True))
        yield Claim(name, statement, "5.1.1", *_scope(variants), finding)


def whole_pools(errors: pd.DataFrame, alpha: float) -> Iterator[Claim]:
    """The claims about Tables 5, 7 and 9."""
    means = {k: by_method(at_k) for k, at_k in errors.groupby("k")}
    rankings = {k: rank_methods(at_k, alpha) for k, at_k in means.items()}
    paired = pd.concat(all_pairs(at_k, alpha).assign(k=k) for k, at_k in means.items())
    paired = paired[paired["method"].isin(PRUNERS)]
    for name, (statement, ks, references, expected) in _RANK_CLAIMS.items():
        tests = paired[paired["k"].isin(ks) & paired["reference"].isin(references)]
        if tests.empty or tests["n"].min() < 2 or not set(ks) <= set(rankings):
            yield Claim(name, statement, "5.3", *_scope(errors), UNTESTED, UNTESTED)
            continue
        cases = [(rankings[k], a, b) for k, a, b in tests[["k", "method", "reference"]].values]
        worse = np.array([ranking.worse(a, b) for ranking, a, b in cases])
        better = np.array([ranking.worse(b, a) for ranking, a, b in cases])
        met, against = {
            "better": (better, worse),
            "worse": (worse, better),
            "no worse": (~worse, worse),
            "alike": (~worse & ~better, worse | better),
        }[expected]
        gaps = pd.Series([r.mean_ranks[a] - r.mean_ranks[b] for r, a, b in cases])
        cd = cases[0][0].critical_difference
        statistic = f"{met.sum()} of {len(cases)} comparisons; rank gaps {span(gaps)}, CD {cd:.2f}"
        by_thesis = Finding(
            f"{cases[0][0].test}, then Nemenyi", statistic, verdict_of(met, refuted=against.any())
        )
        if expected in ("better", "worse"):
            finding = differs(tests, expected)
        else:
            finding = alike(tests, ("better",) * (expected == "no worse"))
        scope = _scope(errors[errors["k"].isin(ks)])
        # On very few datasets no two ranks can be a CD apart, so "no worse" could never fail.
        is_idle = expected in ("no worse", "alike") and cd >= len(cases[0][0].mean_ranks) - 1
        is_tested = not (is_idle or np.isnan(cd))
        yield Claim(name, statement, "5.3", *scope, by_thesis if is_tested else UNTESTED, finding)


def speed(timing: pd.DataFrame) -> Iterator[Claim]:
    """Our times are those of our implementations and stopping rules."""
    seconds = timing.pivot_table(index="T", columns="method", values="seconds")
    complete = seconds.reindex(columns=list(PRUNERS)).dropna()  # a slow one skips larger pools
    for method, word, sign in (("greedy", "cheapest", 1), ("annealing", "slowest", -1)):
        finding = UNTESTED
        if len(complete):
            first = (sign * complete).idxmin(axis=1) == method
            statistic = f"{word} at {first.sum()} of {counted(len(first), 'pool size')}"
            finding = Finding("Mean time at each T", statistic, verdict_of(first, refuted=True))
        statement = f"{method.capitalize()} is the {word} pruner"
        yield Claim(f"{method}_{word}", statement, "5.4", *_scope(timing), finding)
    small = seconds[seconds.index < _SMALL_POOL].reindex(columns=["sdp", "genetic"]).dropna()
    finding = UNTESTED
    if len(small):
        ratios = small["sdp"] / small["genetic"]
        statistic = (
            f"faster at {ratios.lt(1).sum()} of {len(ratios)} pool sizes; it takes "
            f"{ratios.min():.2f} to {ratios.max():.2f} times as long"
        )
        finding = Finding("Mean time at each T", statistic, verdict_of(ratios < 1, refuted=True))
    statement = f"SDP is faster than the genetic search for T < {_SMALL_POOL}"
    yield Claim("sdp_faster_when_small", statement, "5.4", *_scope(timing), finding)


def certified_gap(optimum: pd.DataFrame, exact: pd.DataFrame) -> Claim:
    """The thesis expects its limits to carry over to larger pools."""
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
        verdict = verdict_of(within, refuted=one["proven"].sum() == one["n"].sum())
        finding = Finding("Mean gap to a certified bound, at the worst k", statistic, verdict)
    statement = "On average, those limits on g̃ hold at T = 101"
    return Claim("certified_gap", statement, "5.2", *_scope(exact), finding)


def objective_predicts_error(scores: pd.DataFrame, alpha: float) -> Iterator[Claim]:
    """The thesis's premise. Selections are compared within one split and k."""
    columns = ["dataset", "split", "k", "method", "objective", "test_error"]
    for name, where, methods in (
        ("among_pruners", "among the four pruners", PRUNERS),
        ("at_all", "between greedy and early stopping", ("early_stopping", "greedy")),
    ):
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
            wins = wilcoxon_p(concordance, "greater") < wilcoxon_p(concordance, "less")
            verdict = verdict_of([wins and p < alpha], refuted=p < alpha)
            finding = Finding("Wilcoxon on each dataset's wins less losses", statistic, verdict)
        statement = f"A lower g̃ goes with a lower test error, {where}"
        scope = _scope(scores)
        yield Claim(f"objective_predicts_{name}", statement, "4.1.3", *scope, Finding(), finding)
