"""The thesis's open questions, and the leaderboard."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from boostprune.output import style
from boostprune.output.tidy import read_csv
from boostprune.study.engine.job import Job
from boostprune.study.render.captions import VOTE_IN_WORDS, counted, signed
from boostprune.study.render.cd_diagram import cd_diagram
from boostprune.study.render.outputs import Outputs, analysis
from boostprune.study.statistics.comparisons import (
    half_interval,
    paired_tests,
    rank_methods,
    wilcoxon_p,
)
from boostprune.study.statistics.summary import by_method, summarise
from boostprune.study.thesis.numbers import group_of

FIXED_RATES = (0.2, 0.3, 0.5)
_ARM_FORMATS = {"label_noise": "{:.0%}", "first": "{:.0f}"}


def _scope(job: Job, scores: pd.DataFrame) -> str:
    datasets, voting = ", ".join(scores["dataset"].unique()), VOTE_IN_WORDS[job.settings["vote"]]
    return f"{voting} {scores['split'].nunique()} splits each of {datasets}"


def _grid_values(arms: list[str]) -> tuple[str, list[float]] | None:
    """The setting and its value in each arm, if the arms differ in one number alone."""
    keys, _, values = zip(*(arm.rpartition("=") for arm in arms), strict=True)
    is_axis = len(set(keys)) == 1 and keys[0] in _ARM_FORMATS
    return (keys[0], list(map(float, values))) if is_axis else None


def _arm_labels(arms: list[str]) -> list[str]:
    if grid := _grid_values(arms):
        return list(map(_ARM_FORMATS[grid[0]].format, grid[1]))
    return [style.label(arm.replace("=", " ")) for arm in arms]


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
        (arm, k): _against(by_method(at_k), "full")
        for arm in order
        for k, at_k in cells[cells["arm"] == arm].groupby("k")
    }
    table = pd.concat(parts, names=["arm", "k", "method"]).reset_index()
    weighted = summarise(scores, "test_error_weighted").groupby(["arm", "k", "method"])["mean"]
    out.csv(name, table.join(weighted.mean().rename("test_error_weighted"), ["arm", "k", "method"]))
    out.csv(f"{name}_by_dataset", cells)
    table["text"] = [
        f"{r.test_error:.2f}" + f" ({signed(r.difference, r.interval)})" * (r.method != "full")
        for r in table.itertuples()
    ]
    layout = by_method(table, ["arm", "k"], "text").loc[order].reset_index()
    layout["arm"] = layout["arm"].map(dict(zip(order, _arm_labels(order), strict=True)))
    layout = layout.rename(columns=style.label).rename(columns={"Arm": job.settings["axis"]})
    caption = (
        "Mean test error (%), and in brackets the difference from the full pool with a 95% "
        f"interval over datasets. {_scope(job, scores)}."
    )
    out.table(name, layout, caption)
    out.figure(name, _arms_figure(table, order, job.settings["axis"]))


def _arms_figure(table: pd.DataFrame, arms: list[str], axis: str) -> Figure:
    """Numbers get a true axis and lines. Categories get points alone."""
    ks, grid = table["k"].unique(), _grid_values(arms)
    places = grid[1] if grid else list(range(len(arms)))
    logarithmic = grid is not None and grid[0] == "first"
    figure, (row,) = style.panels(1, len(ks), (max(3 * len(ks), 5.5), 3.5), sharey=True)
    for k, axes in zip(ks, row, strict=True):
        errors, halves = (
            by_method(table[table["k"] == k], "arm", column).reindex(arms)
            for column in ("test_error", "interval")
        )
        for method, curve in errors.items():
            look = style.line(method)
            look["marker"] = look["marker"] or "d"
            half = halves[method].fillna(0)
            if grid:
                style.band(axes, places, curve, (curve - half, curve + half), look)
            else:
                beside = np.add(places, 0.08 * (list(errors).index(method) - errors.shape[1] // 2))
                axes.errorbar(beside, curve, half, **look | {"ls": "", "ms": 7, "mfc": "none"})
        if logarithmic:
            style.plain_log_axes(axes, "x")
        axes.set_xticks(places, _arm_labels(arms))
        axes.margins(x=0.05 if grid else 0.2)
        axes.set(title=f"k = {k}", xlabel=axis + " (log scale)" * logarithmic)
    row[0].set_ylabel("Mean test error (%)")
    style.legend_below(figure)
    return figure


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
        {rule: splits.groupby("dataset")[columns].mean() for rule, splits in rules.items()}, axis=1
    )
    table = _against(means.xs("test_error", axis=1, level=1), "all members")
    table.insert(0, "mean_k", means.xs("k", axis=1, level=1).mean())
    table = table.reset_index(names="rule")
    out.csv("choose_k", table)
    caption = (
        "Test error (%) and its difference from all members, with half the width of its 95% "
        f"interval. {_scope(job, scores)}."
    )
    out.table("choose_k", table.drop(columns="p").rename(columns=style.label), caption)
    figure, ((axes,),) = style.panels(1, 1, (7, 4))
    by_k = curves[curves["k"] > 3].pivot(index="dataset", columns="k", values="test_error")
    curve = _against(by_k.assign(full=means["all members", "test_error"]), "full").drop("full")
    errors, half = curve["test_error"], curve["interval"]
    look = {"color": style.colour("greedy"), "label": "Greedy at a fixed k"}
    style.band(axes, curve.index.astype(int), errors, (errors - half, errors + half), look)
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
    alpha = job.settings["significance"]
    weighted = summarise(scores, "test_error_weighted").loc[cells.index]
    k, seconds = cells["k"].min(), read_csv(job.input["timing"]).groupby("method")["seconds"].mean()
    tables, rankings = {}, {}
    for group, of_group in cells.groupby(group_of(cells["dataset"])):
        means = by_method(of_group)
        rankings[group] = rank_methods(means, alpha)
        tests = paired_tests(
            means, [(method, "full") for method in means if method != "full"], alpha
        )
        table = pd.DataFrame({"mean_rank": rankings[group].mean_ranks, "test_error": means.mean()})
        table = table.join(tests.set_index("method")[["difference", "holm_p", "outcome"]])
        table["milliseconds"] = 1000 * seconds
        table["test_error_weighted"] = by_method(weighted.loc[of_group.index]).mean()
        tables[group] = table.sort_values("mean_rank", kind="stable")
    out.csv("leaderboard", pd.concat(tables, names=["group", "method"]).reset_index())
    out.csv("leaderboard_by_dataset", cells)
    group = "held_out" if "held_out" in tables else "calibration"
    shown = tables[group].drop(columns="holm_p")
    shown = shown.rename(index=style.label).reset_index(names="method")
    caption = (
        f"Every pruner at k = {k} on {counted(rankings[group].n_datasets, 'dataset')}, "
        f"{scores['split'].nunique()} splits each. Errors are in percent. Difference and outcome "
        "are against the full pool (Wilcoxon, Holm-corrected). "
        f"{VOTE_IN_WORDS[job.settings['vote']]} The last column lets the same trees vote with "
        "their boosting weights. Caruana and Refit always use weights of their own."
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
