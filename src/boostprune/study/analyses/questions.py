"""The thesis's open questions, and the leaderboard."""

import pandas as pd

from boostprune.study import style
from boostprune.study.analyses.outputs import Outputs, analysis
from boostprune.study.cd_diagram import cd_diagram
from boostprune.study.job import Job
from boostprune.study.statistics import half_interval, paired_tests, rank_methods, wilcoxon_p
from boostprune.study.summary import by_method, summarise
from boostprune.study.thesis_numbers import group_of
from boostprune.study.tidy import read_csv

FIXED_RATES = (0.2, 0.3, 0.5)


def _scope(scores: pd.DataFrame) -> str:
    return f"{scores['split'].nunique()} splits each of {', '.join(scores['dataset'].unique())}"


def _against(means: pd.DataFrame, reference: str) -> pd.DataFrame:
    """Per column of a table of datasets: its mean, and its paired difference from the reference."""
    gaps = means.sub(means[reference], axis=0)
    columns = {"difference": gaps.mean(), "interval": gaps.apply(half_interval)}
    return pd.DataFrame({"test_error": means.mean(), **columns, "p": gaps.apply(wilcoxon_p)})


@analysis
def arms(job: Job, out: Outputs) -> None:
    """Compare each method with the full pool in every arm of an experiment."""
    name, scores = job.settings["name"], read_csv(job.input["scores"])
    cells, order = summarise(scores, "test_error"), list(scores["arm"].unique())
    parts = {
        (arm, k): _against(by_method(own), "full")
        for arm in order
        for k, own in cells[cells["arm"] == arm].groupby("k")
    }
    table = pd.concat(parts, names=["arm", "k", "method"]).reset_index()
    out.csv(name, table)
    out.csv(f"{name}_by_dataset", cells)
    table["text"] = [
        f"{r.test_error:.2f}" + f" ({r.difference:+.2f} ± {r.interval:.2f})" * (r.method != "full")
        for r in table.itertuples()
    ]
    layout = by_method(table, ["arm", "k"], "text").loc[order].reset_index()
    caption = (
        "Mean test error (%), and in brackets the difference from the full pool with a 95% "
        f"interval over datasets. {_scope(scores)}."
    )
    out.table(name, layout.rename(columns=style.label), caption)
    ks = table["k"].unique()
    figure, (row,) = style.panels(1, len(ks), (max(3.4 * len(ks), 5.5), 3.5), sharey=True)
    for k, axes in zip(ks, row, strict=True):
        errors = by_method(table[table["k"] == k], "arm", "test_error").reindex(order)
        for method, curve in errors.items():
            axes.plot([arm.rpartition("=")[2] for arm in order], curve, **style.line(method))
        axes.set(title=f"k = {k}", xlabel=job.settings["axis"])
    row[0].set_ylabel("Mean test error (%)")
    style.legend_below(figure)
    out.figure(name, figure)


@analysis
def choose_k(job: Job, out: Outputs) -> None:
    """Set k="auto" beside fixed rates, and beside each dataset's best k on its test rows."""
    scores = read_csv(job.input["scores"])
    columns = ["k", "test_error"]
    full, pruned = (scores[(scores["method"] == "full") == wanted] for wanted in (True, False))
    curves = (
        pruned[pruned["arm"] == "fixed"]
        .groupby(["dataset", "k"], as_index=False)["test_error"]
        .mean()
    )
    sizes = curves["k"].unique()
    rules = {"all members": full[full["arm"] == "fixed"]}
    for rate in FIXED_RATES:
        rules[f"fixed {rate:.0%}"] = curves[
            curves["k"] == sizes[abs(sizes - rate * sizes.max()).argmin()]
        ]
    rules["auto"] = pruned[pruned["arm"] == "auto"]
    rules["all members, trained as for auto"] = full[full["arm"] == "auto"]
    rules["hindsight (uses test rows)"] = curves.loc[
        curves.groupby("dataset")["test_error"].idxmin()
    ]
    means = pd.concat(
        {rule: own.groupby("dataset")[columns].mean() for rule, own in rules.items()}, axis=1
    )
    table = _against(means.xs("test_error", axis=1, level=1), "all members")
    table.insert(0, "mean_k", means.xs("k", axis=1, level=1).mean())
    table = table.reset_index(names="rule")
    out.csv("choose_k", table)
    caption = (
        f"Test error (%) and its difference from all members, ± a 95% interval. {_scope(scores)}."
    )
    out.table("choose_k", table.drop(columns="p").rename(columns=style.label), caption)
    figure, ((axes,),) = style.panels(1, 1, (7, 4))
    curve = curves.groupby("k")["test_error"].mean()
    axes.plot(curve[curve.index > 3], color=style.colour("greedy"), label="Greedy at a fixed k")
    axes.axhline(table["test_error"].iloc[0], **style.line("full"))
    for rule, marker in (("auto", "o"), ("hindsight (uses test rows)", "*")):
        point = table.loc[table["rule"] == rule, ["mean_k", "test_error"]].iloc[0]
        axes.plot(*point, marker, color=style.OTHER, ms=9, label=rule.capitalize())
    axes.set(xlabel="Mean k", ylabel="Mean test error (%)")
    style.legend_below(figure, 2)
    out.figure("choose_k", figure)


@analysis
def leaderboard(job: Job, out: Outputs) -> None:
    """Rank every pruner at the smallest k, on the datasets on which none was developed."""
    scores = read_csv(job.input["scores"])
    cells = summarise(scores, "test_error")
    cells = cells[cells["k"] == cells["k"].min()]
    k, seconds = cells["k"].min(), read_csv(job.input["timing"]).groupby("method")["seconds"].mean()
    tables, rankings = {}, {}
    for group, own in cells.groupby(group_of(cells["dataset"])):
        means = by_method(own)
        rankings[group] = rank_methods(means)
        tests = paired_tests(means, [(method, "full") for method in means if method != "full"])
        table = pd.DataFrame({"mean_rank": rankings[group].mean_ranks, "test_error": means.mean()})
        table = table.join(tests.set_index("method")[["difference", "holm_p", "outcome"]])
        tables[group] = table.assign(milliseconds=1000 * seconds).sort_values(
            "mean_rank", kind="stable"
        )
    out.csv("leaderboard", pd.concat(tables, names=["group", "method"]).reset_index())
    out.csv("leaderboard_by_dataset", cells)
    group = "held_out" if "held_out" in tables else "calibration"
    shown = (
        tables[group].drop(columns="holm_p").rename(index=style.label).reset_index(names="method")
    )
    caption = (
        f"Every pruner at k = {k} on {rankings[group].n_datasets} {group.replace('_', '-')} "
        f"datasets, {scores['split'].nunique()} splits each. Difference and outcome are against "
        "the full pool (Wilcoxon, Holm-corrected)."
    )
    out.table("leaderboard", shown.rename(columns=style.label), caption)
    out.figure("leaderboard", cd_diagram(rankings[group], f"Test error at k = {k}"))


@analysis
def arm_means(job: Job, out: Outputs) -> None:
    """Write the mean test error of each arm and method."""
    cells = summarise(read_csv(job.input["scores"]), "test_error")
    out.csv(
        job.settings["name"], cells.groupby(["arm", "k", "method"], as_index=False)["mean"].mean()
    )
