"""A metric against the number of members kept."""

from textwrap import fill

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from boostprune.output import style
from boostprune.study.statistics.comparisons import half_interval

MOST_TICKS = 12
TITLE_LETTERS = 80


def metric_against_k(means: pd.DataFrame, baseline: str, metric: str, arm: str) -> Figure:
    """Draw each method's mean over the datasets. `means` has a row for each k and dataset.

    The datasets' levels differ far more than the methods do, so the intervals are those of the
    difference from the baseline.
    """
    curves = means.groupby("k").mean()
    halves = means.sub(means[baseline], axis=0).groupby("k").agg(half_interval).fillna(0)
    ks, pruners = curves.index.to_numpy(), means.columns.drop("full")
    figure, ((axes,),) = style.panels(1, 1, (7, 4.4))
    axes.axhline(curves["full"].iloc[0], **style.line("full"))
    for method, offset in zip(pruners, np.linspace(-0.3, 0.3, len(pruners) + 2)[1:-1], strict=True):
        mean, half, look = curves[method], halves[method], style.line(method)
        if len(ks) > 1:
            axes.plot(ks, mean, **look)
            # Side by side, since wide bands would cover one another and the whole plot.
            beside = ks + offset * min(np.diff(ks).min(), np.ptp(ks) / 8)
            axes.vlines(beside, mean - half, mean + half, look["color"], alpha=0.6, lw=1)
        else:
            axes.errorbar(ks + offset, mean, half, **look | {"ls": "", "ms": 7})
            axes.set_xlim(ks[0] - 0.5, ks[0] + 0.5)
    low, high = curves.min(axis=None), curves.max(axis=None)
    if high > low:  # the wide intervals of a few datasets would flatten the curves
        bottom, top = axes.get_ylim()
        axes.set_ylim(max(bottom, 2 * low - high, 0), min(top, 2 * high - low))
    axes.set_xticks(ks[:: 1 + (len(ks) - 1) // MOST_TICKS])
    datasets = means.index.unique("dataset")
    title = f"On {datasets[0]}"
    if len(datasets) > 1:
        title = f"Mean of {len(datasets)} datasets, with 95% intervals of the difference from "
        title = fill(title + style.label(baseline), TITLE_LETTERS)
    axes.set(title=f"{arm}\n{title}".strip(), xlabel="Members kept, k", ylabel=metric)
    style.legend_below(figure, 4)
    return figure
