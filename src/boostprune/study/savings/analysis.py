"""Set each method's test error against what it keeps. Costs are in percent of the full pool's."""

import pandas as pd

from boostprune.core.files import read_archive
from boostprune.output import style
from boostprune.output.tidy import read_csv
from boostprune.study.engine.job import Job
from boostprune.study.render.captions import VOTE_IN_WORDS, signed
from boostprune.study.render.cd_diagram import cd_diagram
from boostprune.study.render.outputs import Outputs, analysis
from boostprune.study.savings.figure import savings_figure
from boostprune.study.savings.verdicts import KS, SHARES, savings_verdicts
from boostprune.study.statistics.comparisons import (
    Ranking,
    half_interval,
    paired_tests,
    rank_methods,
)
from boostprune.study.statistics.summary import by_method

_MEASURES = ["trees", "leaves", "comparisons", "test_error", "excess"]
_INTERVALS = "Intervals are 95%, over the datasets."


@analysis
def savings(job: Job, out: Outputs) -> None:
    """Write the tables and figures. With shrunk models, write only those that they change."""
    name, alpha = job.settings["name"], job.settings["significance"]
    scores = read_csv(job.input["scores"]).rename(columns={"k": "trees"})
    full = scores[scores["method"] == "full"].set_index(["dataset", "split"])
    pruned = _relative(scores[scores["method"] != "full"].assign(k=scores["trees"]), full)
    early = _relative(_stored(job.input["early"]).assign(method="early_vote"), full)
    at_budget = [pd.concat(_within(pruned, share) for share in SHARES)]
    if "shrunk" in job.input:
        at_budget.append(_relative(_stored(job.input["shrunk"]), full))
    curves = _means(pruned, ["method", "k"])
    budgets = _means(pd.concat(at_budget), ["share", "method"])
    votes = _means(early.assign(asked=early["trees"] * full["trees"].max() / 100), ["confidence"])
    verdicts = savings_verdicts(curves, budgets, alpha)
    out.csv(f"{name}_budgets", budgets)
    out.csv(f"{name}_verdicts", verdicts)
    rankings, tests = write_tests(out, name, budgets, alpha)

    n_splits = scores["split"].nunique()
    ending = f"{VOTE_IN_WORDS[out.vote]} Each dataset has {n_splits} splits."
    if "shrunk" not in job.input:
        _write_sizes_and_votes(out, curves, votes, f"{_INTERVALS} {ending}")
    out.table(
        f"{name}_budgets",
        _at_equal_leaves(budgets, rankings, tests),
        "Test error within a share of the pool's leaves. A method takes its largest size that "
        "fits, or else its smallest. p is from Wilcoxon's test against early stopping, "
        f"Holm-corrected within a share. {_INTERVALS} {ending}",
    )
    shown = verdicts[["claim", "verdict", "statistic"]].rename(columns=style.label)
    out.table(f"{name}_verdicts", shown, f"Verdicts by Wilcoxon's test over datasets. {ending}")
    out.figure(name, savings_figure(curves, budgets, votes))
    for share in at_budget[-1]["share"].unique():
        title = f"Test error within {share:.0%} of the leaves"
        out.figure(f"cd_{name}_{100 * share:.0f}", cd_diagram(rankings[share], title))


def write_tests(
    out: Outputs, name: str, budgets: pd.DataFrame, alpha: float
) -> tuple[dict[float, Ranking], dict[float, pd.DataFrame]]:
    """Write and return, for each budget, the ranks and the tests against early stopping."""
    rankings, tests = {}, {}
    for share, part in budgets.groupby("share"):
        errors = by_method(part, values="test_error")
        pairs = [(method, "early_stopping") for method in errors if method != "early_stopping"]
        rankings[share] = rank_methods(errors, alpha)
        tests[share] = paired_tests(errors, pairs, alpha)
    ranks = {share: ranking.table() for share, ranking in rankings.items()}
    for ending, parts in (("ranks", ranks), ("paired", tests)):
        out.csv(f"{name}_{ending}", pd.concat(parts, names=["share"]).reset_index("share"))
    return rankings, tests


def _write_sizes_and_votes(
    out: Outputs, curves: pd.DataFrame, votes: pd.DataFrame, ending: str
) -> None:
    out.csv("savings_curves", curves)
    out.csv("savings_early", votes)
    caption = f"What each method keeps, in percent of the full pool. {ending}"
    out.table("savings_kept", _kept(curves), caption)
    caption = (
        "Stopping each row's vote once it is settled. Comparisons are estimated from each tree's "
        f"mean. {ending}"
    )
    out.table("savings_shrunk_early", _early(votes), caption)  # the name that readers have links to


def _stored(paths: list[str]) -> pd.DataFrame:
    return pd.DataFrame([row for path in paths for row in read_archive(path, "savings")[1]])


def _relative(rows: pd.DataFrame, full: pd.DataFrame) -> pd.DataFrame:
    """Turn costs into shares, and add the error in excess of the full pool's on the same split."""
    whole = full.loc[pd.MultiIndex.from_frame(rows[["dataset", "split"]])].set_axis(rows.index)
    shares = {cost: 100 * rows[cost] / whole[cost] for cost in _MEASURES[:3] if cost in rows}
    return rows.assign(**shares, excess=rows["test_error"] - whole["test_error"])


def _within(pruned: pd.DataFrame, share: float) -> pd.DataFrame:
    """Take each method's largest size that fits, or else its smallest. No error is looked at."""
    preference = pruned["k"].where(pruned["leaves"] <= 100 * share, -pruned["k"])
    chosen = preference.groupby([pruned[c] for c in ("dataset", "split", "method")]).idxmax()
    return pruned.loc[chosen].assign(share=share)


def _means(rows: pd.DataFrame, keys: list[str]) -> pd.DataFrame:
    measures = rows.columns.intersection([*_MEASURES, "asked", "changed"])
    return rows.groupby([*keys, "dataset"])[measures].mean().reset_index()


def _with_interval(values: pd.Series) -> str:
    return signed(values.mean(), half_interval(values))


def _kept(curves: pd.DataFrame) -> pd.DataFrame:
    parts = curves[curves["k"].isin(KS)].groupby(["k", "method"])
    return pd.DataFrame(
        {"k": str(k), "Method": style.label(method)}
        | {style.label(cost): f"{part[cost].mean():.0f}" for cost in _MEASURES[:3]}
        | {"Error − full pool's": _with_interval(part["excess"])}
        for k in KS
        for method in style.in_order(curves["method"])
        if (k, method) in parts.groups and len(part := parts.get_group((k, method)))
    )


def _at_equal_leaves(
    budgets: pd.DataFrame, rankings: dict[float, Ranking], tests: dict[float, pd.DataFrame]
) -> pd.DataFrame:
    rows = []
    for share, part in budgets.groupby("share"):
        errors, leaves = (by_method(part, values=values) for values in ("test_error", "leaves"))
        p, ranks = tests[share].set_index("method")["holm_p"], rankings[share].mean_ranks
        for method in errors:
            gaps = errors[method] - errors["early_stopping"]
            rows.append(
                {
                    "Budget": f"{share:.0%}",
                    "Method": style.label(method),
                    "Leaves (%)": f"{leaves[method].mean():.1f}",
                    "Error (%)": f"{errors[method].mean():.2f}",
                    "Error − early stopping's": _with_interval(gaps) if method in p else "",
                    "p": f"{p[method]:.2g}" if method in p else "",
                    "Mean rank": f"{ranks[method]:.2f}",
                }
            )
    return pd.DataFrame(rows)


def _early(votes: pd.DataFrame) -> pd.DataFrame:
    return pd.DataFrame(
        {
            "Confidence": f"{confidence:g}",
            "Trees asked": f"{part['asked'].mean():.1f}",
            "Comparisons (%)": f"{part['comparisons'].mean():.0f}",
            "Error − full pool's": _with_interval(part["excess"]),
            "Answers changed (%)": f"{part['changed'].mean():.2f}",
        }
        for confidence, part in votes.groupby("confidence")
    )
