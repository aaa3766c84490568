"""Means, intervals and looks that the studies of tables and of images share."""

from typing import Any

import numpy as np
import pandas as pd

from boostprune.output import style
from boostprune.study.statistics.comparisons import stratified_half_interval

LOOKS = {
    "probe": ("Linear probe (the start)", "#777777"),
    "best_single": ("Best single member", "#BBBBBB"),
    "uniform": ("All members", style.colour("full")),
    "random": ("Random subset", style.colour("early_stopping")),
    "greedy_selection": ("Greedy selection", "#DDCC77"),
    "plain": ("λ = 0", style.colour("exact")),
    "tep_paper": ("TEP, as in the paper", "#332288"),
    "tep_code": ("TEP, as in its code", "#999933"),
    "tep_fisher": ("TEP, Fisher", "#332288"),
    "tep_unscaled": ("TEP, Fisher unscaled", "#AA4499"),
    "tep_cosine": ("TEP, Fisher cosine", "#88CCEE"),
    "tep_authors": ("TEP, the code's cosine", "#999933"),
    "tep_l2": ("TEP, l2", "#117733"),
    "tep_mmd": ("TEP, MMD", "#44AA99"),
    "tep_emd": ("TEP, EMD", "#661100"),
    "oracle": ("Oracle (uses target labels)", "#000000"),
}
_MARKERS = dict(zip(LOOKS, "123x4+osoD^svP*X", strict=True))  # in the order of LOOKS


def error_less(scores: pd.DataFrame, method: str, run: list[str]) -> pd.Series:
    """Return each error less that of `method` in the row with the same values of `run`."""
    reference = scores[scores["method"] == method].set_index(run)["error"].rename("reference")
    return scores["error"] - scores.join(reference, on=run)["reference"]


def summarise(
    scores: pd.DataFrame, cell: list[str], columns: list[str], strata: str | None = None
) -> pd.DataFrame:
    """Return the mean and half the 95% interval of `columns`, for each value of `cell`.

    The independent units are the seeds, or the seeds within each value of `strata`. A unit's rows
    are averaged first. `n` counts the units.
    """
    scores = scores.assign(stratum=scores[strata] if strata else "")
    units = scores.groupby([*cell, "stratum", "seed"], dropna=False)[columns].mean().reset_index()
    rows = []
    for values, own in units.groupby(cell, dropna=False):
        row = dict(zip(cell, values, strict=True))
        for column in columns:
            row[column] = own[column].mean()  # every stratum has as many seeds
            row[f"{column}_interval"] = stratified_half_interval(own[column], own["stratum"])
        rows.append(row | {"n": len(own)})
    return pd.DataFrame(rows)


def with_interval(row: pd.Series, column: str, digits: int = 2) -> str:
    """Return a summary's cell as text."""
    mean, half = round(row[column], digits) + 0.0, row[f"{column}_interval"]
    return f"{mean:.{digits}f}" + ("" if np.isnan(half) else f" ± {half:.{digits}f}")


def plot_band(axes: Any, points: pd.DataFrame, along: str, column: str, method: str) -> None:
    """Draw one method's means with their intervals."""
    name, colour = LOOKS[method]
    x, y, half = points[along], points[column], points[f"{column}_interval"]
    look = {"label": name, "color": colour, "marker": _MARKERS[method], "ms": 5}
    style.band(axes, x, y, (y - half, y + half), look)
