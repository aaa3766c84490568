"""Our numbers beside the published ones."""

import pandas as pd
from matplotlib.figure import Figure

from boostprune.output import style
from boostprune.output.tidy import read_csv
from boostprune.study.engine.job import Job
from boostprune.study.render.outputs import Outputs, analysis
from boostprune.study.statistics.summary import with_vote
from boostprune.study.thesis.agreement import agreement_shares, closeness, compare_with_thesis

_TITLES = {
    "objective": "Training g̃",
    "test_error": "Test error (%)",
    "effect_vs_early_stopping": "Pruners − early stopping (points)",
    "effect_vs_full": "Pruners − full pool (points)",
}


@analysis
def comparison(job: Job, out: Outputs) -> None:
    """Write every cell, the shares that agree, and scatter plots."""
    scores = with_vote(read_csv(job.input["scores"]), job.settings["vote"])
    paths = job.input["variants"]
    variants = with_vote(read_csv(paths), job.settings["vote"]) if paths else None
    cells = compare_with_thesis(scores, variants)
    out.csv("closeness", closeness(scores, variants))
    out.csv("comparison", cells)
    with_total = pd.concat([cells, cells.assign(group="all")])
    out.csv("agreement", agreement_shares(with_total, ["group"]))
    out.csv("agreement_by_dataset", agreement_shares(cells, ["group", "dataset"]))
    out.figure("comparison", _scatter(cells.dropna(subset="thesis")))


def _scatter(cells: pd.DataFrame) -> Figure:
    figure, grid = style.panels(2, 2, (8, 7.5))
    for axes, (quantity, title) in zip(grid.flat, _TITLES.items(), strict=True):
        shown = cells[cells["quantity"] == quantity]
        for method in style.in_order(shown["method"]):
            points = shown[shown["method"] == method]
            look = {**style.line(method), "ls": "", "mfc": "none"}
            look["marker"] = look["marker"] or "d"
            axes.plot(points["thesis"], points["ours"], **look)
        if len(corrected := shown.dropna(subset="erratum")):
            look = {"color": "0.4", "ms": 6, "label": "As printed, before our correction"}
            axes.plot(corrected["printed"], corrected["ours"], "1", **look)
        if quantity.startswith("effect"):
            axes.axhline(0, color="0.85", zorder=0)
            axes.axvline(0, color="0.85", zorder=0)
        elif len(shown):
            style.plain_log_axes(axes)
        ends = [shown["thesis"].min(), shown["thesis"].max()]
        axes.plot(ends, ends, color="0.6", lw=0.8, zorder=0)
        axes.set(title=title, xlabel="Thesis" + ", corrected" * bool(len(corrected)), ylabel="Ours")
    style.legend_below(figure, 4)
    return figure
