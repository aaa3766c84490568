"""Test error against memory, and against work."""

import pandas as pd
from matplotlib.figure import Figure

from boostprune.output import style
from boostprune.study.statistics.comparisons import half_interval

_AXES = {"leaves": "Memory: leaves", "comparisons": "Work: comparisons for a row"}
# The usual colours of these are taken by pruners here.
_STRONG = {"shrink": "#882255", "retrained": "#56B4E9", "early_vote": "#332288"}


def savings_figure(curves: pd.DataFrame, budgets: pd.DataFrame, votes: pd.DataFrame) -> Figure:
    """Draw the means over datasets and their intervals, at each size, budget or confidence."""
    figure, (pair,) = style.panels(1, 2, (8.5, 4.2), sharey=True)
    others = {
        "leaves": budgets[~budgets["method"].isin(curves["method"])].rename(
            columns={"share": "step"}
        ),
        "comparisons": votes.assign(method="early_vote", step=votes["confidence"]),
    }
    for axes, (cost, name) in zip(pair, _AXES.items(), strict=True):
        axes.axhline(0, color="black", ls="--", lw=0.8, label=style.label("full"))
        points = pd.concat([curves.assign(step=curves["k"]), others[cost]])
        steps = points.groupby(["method", "step"])
        means = steps[[cost, "excess"]].mean().assign(half=steps["excess"].agg(half_interval))
        for method in style.in_order(points["method"]):
            look = style.line(method)
            if method not in set(curves["method"]):
                look |= {"lw": 2.4, "ms": 7, "color": _STRONG[method], "zorder": 3}
            x, y, half = means.loc[method].to_numpy().T
            style.band(axes, x, y, (y - half, y + half), look)
        style.plain_log_axes(axes, "x")
        axes.set(xlabel=f"{name} (% of the full pool's)", xticks=[1, 2, 5, 10, 20, 50, 100])
    pair[0].set_ylabel("Test error − full pool's (points)")
    style.legend_below(figure, 5)
    return figure
