"""Tables and a figure of the shift study on images."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from boostprune.core.files import read_archive
from boostprune.output import style
from boostprune.study.engine.job import Job
from boostprune.study.render.outputs import Outputs, analysis
from boostprune.study.shift.analysis import with_vs_plain
from boostprune.study.statistics.comparisons import stratified_half_interval

METHODS = {
    "probe": "Linear probe (the start)",
    "best_single": "Best single member",
    "uniform": "All members",
    "greedy_selection": "Greedy selection",
    "random": "Random subset",
    "plain": "λ = 0",
    "tep_paper": "TEP, as in the paper",
    "tep_code": "TEP, as in its code",
    "oracle": "Oracle (uses target labels)",
}
SWEPT = {
    "tep_fisher": ("Fisher", "#332288"),
    "tep_unscaled": ("Fisher, unscaled", "#AA4499"),
    "tep_cosine": ("Fisher cosine", "#88CCEE"),
    "tep_authors": ("The code's cosine", "#DDCC77"),
    "tep_l2": ("l2", "#117733"),
    "tep_mmd": ("MMD", "#44AA99"),
    "tep_emd": ("EMD", "#661100"),
}
COMBINATIONS = {"probabilities": "Mean probabilities", "weights": "Averaged weights"}
_CELL = ["dataset", "method", "combination", "weight"]


@analysis
def shift_images(job: Job, out: Outputs) -> None:
    """Domains count equally. Each pool is trained apart, and intervals are over pools."""
    pools = [read_archive(path, "image scores")[1] for path in job.input["scores"]]
    scores, members = (
        pd.DataFrame([row for pool in pools for row in pool[part]])
        for part in ("scores", "members")
    )
    means, by_domain = summarise(scores, []), summarise(scores, ["domain"])
    out.csv("shift_images", means)
    for name, table in (("by_domain", by_domain), ("runs", scores), ("members", members)):
        out.csv(f"shift_images_{name}", table)
    where = f"with 95% intervals over {by_domain['n'].min()} seeds in each domain"
    caption = f"Target error (%), and that less the error of λ = 0 (points), {where}."
    out.table("shift_images", _overview(means), caption)
    out.table("shift_images_by_domain", _by_domain(by_domain), f"Target error (%), {where}.")
    out.figure("shift_images", _figure(means))


def summarise(scores: pd.DataFrame, extra: list[str]) -> pd.DataFrame:
    """Return each choice's means and half intervals, also for its difference from λ = 0."""
    scores = with_vs_plain(scores, ["dataset", "domain", "seed", "combination"])
    rows = []
    for cell, runs in scores.groupby([*_CELL, *extra], dropna=False):
        row = dict(zip([*_CELL, *extra], cell, strict=True)) | {
            "k": runs["k"].mean(),
            "n": len(runs),
        }
        for column in ("error", "balanced_error", "vs_plain"):
            row[column] = runs[column].mean()  # every domain has as many seeds
            row[f"{column}_interval"] = stratified_half_interval(runs[column], runs["domain"])
        rows.append(row)
    return pd.DataFrame(rows)


def _text(row: pd.Series, column: str) -> str:
    mean, half = round(row[column], 2) + 0.0, row[f"{column}_interval"]
    return f"{mean:.2f}" if np.isnan(half) else f"{mean:.2f} ± {half:.2f}"


def _overview(means: pd.DataFrame) -> pd.DataFrame:
    rows = []
    for dataset, of_dataset in means.groupby("dataset"):
        for method, name in METHODS.items():
            row = {"Dataset": dataset, "Method": name}
            for _, cell in of_dataset[of_dataset["method"] == method].iterrows():
                row[COMBINATIONS[cell["combination"]]] = _text(cell, "error")
                difference = "" if method == "plain" else _text(cell, "vs_plain")
                row[f"Less λ = 0, {cell['combination']}"] = difference
            rows.append(row)
    return pd.DataFrame(rows)


def _by_domain(means: pd.DataFrame) -> pd.DataFrame:
    rows = []
    for combination, how in COMBINATIONS.items():
        for method, name in METHODS.items():
            row = means[(means["method"] == method) & (means["combination"] == combination)]
            cells = {f"{r['dataset']}, {r['domain']}": _text(r, "error") for _, r in row.iterrows()}
            rows.append({"Method": name, "Combined by": how, **cells})
    return pd.DataFrame(rows)


def _figure(means: pd.DataFrame) -> Figure:
    datasets = means.groupby("dataset")
    figure, grid = style.panels(len(datasets), 2, (11, 0.6 + 3.8 * len(datasets)))
    for (dataset, of_dataset), (left, right) in zip(datasets, grid, strict=True):
        _plot_methods(left, of_dataset)
        _plot_sweep(right, of_dataset)
        left.set_title(f"{dataset}: each method")
        right.set_title(f"{dataset}: each distance, by mean probabilities")
    style.legend_below(figure, 5)
    return figure


def _plot_methods(axes: Any, means: pd.DataFrame) -> None:
    methods = [method for method in METHODS if method not in ("probe", "plain")]
    looks = zip(COMBINATIONS.items(), (-0.12, 0.12), ("#0072B2", "#D55E00"), "os", strict=True)
    for (combination, name), offset, colour, marker in looks:
        points = means[means["combination"] == combination].set_index("method").loc[methods]
        places, halves = np.arange(len(methods)) + offset, points["vs_plain_interval"].fillna(0)
        axes.errorbar(points["vs_plain"], places, xerr=halves, fmt=marker, color=colour, label=name)
    axes.axvline(0, color="black", ls=":")
    axes.set_yticks(range(len(methods)), [METHODS[method] for method in methods])
    axes.set(xlabel="Target error less that of λ = 0 (points)", ylim=(len(methods) - 0.5, -0.5))


def _plot_sweep(axes: Any, means: pd.DataFrame) -> None:
    for method, (name, colour) in SWEPT.items():
        points = means[means["method"] == method]
        x, y, half = points["weight"], points["vs_plain"], points["vs_plain_interval"]
        axes.plot(x, y, "o-", color=colour, label=name)
        axes.fill_between(x, y - half, y + half, color=colour, alpha=0.08, lw=0)
    axes.axhline(0, color="black", ls=":")
    style.plain_log_axes(axes, "x")
    axes.set(xlabel="λ", ylabel="Target error less that of λ = 0 (points)")
