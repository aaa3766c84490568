"""The shrinking study's figures."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from boostprune.output import style
from boostprune.study.shrink.ratios import FAMILIES, RUN, geometric_mean, leads, of, reported
from boostprune.study.shrink.tables import MODELS

_RATIOS = np.geomspace(2, 200, 21)
_LOOKS = {
    "boosting": {"label": "Boosting", "color": "#0072B2", "marker": "o"},
    "forest": {"label": "Forest", "color": "#009E73", "marker": "^", "mfc": "none"},
    "forest_free": {"label": "Forest, free form", "color": "#D55E00", "marker": "s"},
}
_HIGHEST = 40  # percent of more loss that is shown


def leads_figure(models: pd.DataFrame) -> Figure:
    """Draw each table's ratio to its best rival, with a line from its worst run to its best."""
    models = reported(models)
    names = sorted(set(models["dataset"]))
    figure, ((axes,),) = style.panels(1, 1, (7.5, 1.6 + 0.3 * len(names)))
    for shift, (family, look) in zip((-0.22, 0, 0.22), _LOOKS.items(), strict=True):
        kinds, method = FAMILIES[family]
        ratios = leads(models[models["model"].isin(kinds)], method)["leaves_best_rival"]
        if len(ratios):
            tables = ratios.groupby("dataset")
            means = tables.agg(geometric_mean)
            places = np.searchsorted(names, means.index) + shift
            axes.hlines(places, tables.min(), tables.max(), look["color"], lw=0.8)
            axes.plot(means, places, ls="", ms=5, **look)
    axes.axvline(1, color="black", lw=0.8)
    style.plain_log_axes(axes, "x")
    axes.set_yticks(range(len(names)), names)
    axes.invert_yaxis()
    axes.set_xlabel("The best rival's leaves over ours (right of 1, we are smaller)")
    style.legend_below(figure)
    return figure


def curves_figure(models: pd.DataFrame, curves: pd.DataFrame) -> Figure:
    """Draw the test loss against size: the median over tables, and their middle half."""
    figure, ((axes,),) = style.panels(1, 1, (7.5, 4))
    if len(curves):
        whole = of(models, "original")["leaves"].rename("whole")
        curves = curves.join(whole, on=RUN).eval("fewer = whole / leaves")
        for method, own in curves.groupby("method", sort=False):
            _band(axes, own.groupby(RUN)[["fewer", "excess"]].apply(_at_ratios), str(method))
        kind, count = MODELS[curves["model"].iloc[0]], curves["dataset"].nunique()
        axes.set_title(f"{kind} on {count} tables")
    axes.axhline(0, color="black", lw=0.8)
    style.plain_log_axes(axes, "x")
    axes.set(xlabel="Times fewer leaves than the original", ylabel="More test loss (%)")
    axes.set(ylim=(-5, _HIGHEST), xticks=[2, 5, 10, 20, 50, 100, 200])
    style.legend_below(figure)
    return figure


def _at_ratios(curve: pd.DataFrame) -> pd.Series:
    """The excess of the largest model that is so many times smaller. None is off the chart."""
    curve = curve.sort_values("fewer")
    places = curve["fewer"].searchsorted(_RATIOS)
    return pd.Series(np.append(curve["excess"], 100 * _HIGHEST)[places], _RATIOS)


def _band(axes: Any, excess: pd.DataFrame, method: str) -> None:
    low, middle, high = excess.quantile([0.25, 0.5, 0.75]).to_numpy()
    style.band(axes, _RATIOS, middle, (low, high), style.line(method) | {"markevery": 2})
