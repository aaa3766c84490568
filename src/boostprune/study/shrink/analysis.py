"""The shrinking study's tables and figures.

A method's size is that of its first model whose test error is within the tolerance of the
original's. A method that never gets there counts as the original itself.
"""

import math
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from boostprune.core.files import read_archive
from boostprune.output import style
from boostprune.shrinking.tolerance import RELATIVE_TOLERANCE
from boostprune.study.engine.job import Job
from boostprune.study.render.cd_diagram import cd_diagram
from boostprune.study.render.outputs import Outputs, analysis
from boostprune.study.statistics.comparisons import half_interval, rank_methods

RUN = ["group", "dataset", "model", "split"]
RIVALS = ["retrained", "imitator", "tree_selection", "first_rounds"]
METHODS = ["shrink", "shrink_free", *RIVALS]
MODELS = {"lightgbm": "LightGBM", "xgboost": "XGBoost", "catboost": "CatBoost"}
MODELS |= {"histogram": "Histogram boosting", "forest": "Random forest"}
_WITHIN = f"within {RELATIVE_TOLERANCE:.0%} of the original's test RMSE"
_RATIOS = np.geomspace(1.5, 1000, 30)


@analysis
def shrink(job: Job, out: Outputs) -> None:
    """Write every model's errors, each method's size, and their summaries."""
    rows = [row for path in job.input["runs"] for row in read_archive(path, "contest")[1]]
    curves = pd.DataFrame(rows).sort_values([*RUN, "method", "leaves"], ignore_index=True)
    curves = beside_the_original(curves)
    sizes = sizes_at_the_tolerance(curves)
    measured = [*RUN, "method", "leaves", "validation_error", "test_error", "excess"]
    out.csv("shrink_curves", curves[measured])
    out.csv("shrink", sizes)
    out.csv("shrink_targets", targets := _targets(sizes))
    _tables(out, sizes, targets)
    reported = _reported(curves)
    out.figure("shrink", _summary_figure(reported))
    out.figure("shrink_by_dataset", _dataset_figure(curves))
    ratios = _by_dataset(_boosted(_reported(sizes)), "fewer_leaves")[["shrink", *RIVALS]]
    ranking = rank_methods(-np.log(ratios), job.settings["significance"])
    out.figure("shrink_cd", cd_diagram(ranking, "Fewest leaves, for boosted models"))


def beside_the_original(curves: pd.DataFrame) -> pd.DataFrame:
    """Add the excess test error in percent, and the ratios of size and time."""
    originals = curves[curves["method"] == "original"].set_index(RUN)
    before = originals.loc[pd.MultiIndex.from_frame(curves[RUN])].set_index(curves.index)
    return curves.assign(
        excess=100 * (curves["test_error"] / before["test_error"] - 1),
        fewer_leaves=before["leaves"] / curves["leaves"],
        fewer_bytes=before["bytes"] / curves["bytes"],
        faster=before["latency"] / curves["latency"],
    )


def sizes_at_the_tolerance(curves: pd.DataFrame) -> pd.DataFrame:
    """Return one row per run and method. "default" is what `shrink` chose without test rows."""
    curves = curves.assign(is_within=curves["excess"] <= 100 * RELATIVE_TOLERANCE)
    keys, is_default = [*RUN, "method"], curves["method"] == "default"
    firsts = curves[curves["is_within"] | is_default].sort_values("leaves").drop_duplicates(keys)
    failed = curves[keys].drop_duplicates().merge(firsts[keys], how="left", indicator=True)
    failed = failed[failed.pop("_merge") == "left_only"]
    originals = curves[curves["method"] == "original"].drop(columns="method")
    stand_ins = failed.merge(originals).assign(is_within=False)
    return pd.concat([firsts, stand_ins]).sort_values(keys, ignore_index=True)


def _reported(table: pd.DataFrame) -> pd.DataFrame:
    is_reported = table["group"] == "report"
    return table[is_reported] if is_reported.any() else table


def _boosted(table: pd.DataFrame) -> pd.DataFrame:
    """CatBoost runs on a few sets only, so it would weigh on those alone."""
    is_boosted = ~table["model"].isin(["forest", "catboost"])
    return table[is_boosted] if is_boosted.any() else table


def _geometric_mean(ratios: pd.Series) -> float:
    return float(np.exp(np.log(ratios).mean()))


def _by_dataset(sizes: pd.DataFrame, ratio: str) -> pd.DataFrame:
    return sizes.pivot_table(ratio, "dataset", "method", _geometric_mean)


def _targets(sizes: pd.DataFrame) -> pd.DataFrame:
    reported = _reported(sizes)
    boosted, forests = _boosted(reported), reported[reported["model"] == "forest"]
    ratios = _by_dataset(boosted, "fewer_leaves")
    paired = boosted.pivot(index=RUN, columns="method", values=["leaves", "is_within"])
    leads = (paired["leaves", "retrained"] / paired["leaves", "shrink"]).astype(float)
    leads = (
        leads[paired["is_within", "retrained"].astype(bool)].groupby("dataset").agg(_geometric_mean)
    )
    defaults = reported[reported["method"] == "default"]
    rows = [
        ("Times fewer leaves, boosted models", *_spread(ratios["shrink"])),
        ("Times fewer than retraining, where that gets there", *_spread(leads)),
        ("Sets with fewer leaves than retraining", (ratios["shrink"] > ratios["retrained"]).sum()),
        ("Sets", len(ratios)),
    ]
    if len(forests):
        of_forests = _by_dataset(forests, "fewer_leaves")
        free = of_forests.get("shrink_free", of_forests["shrink"]).fillna(of_forests["shrink"])
        rows += [("Times fewer leaves, forests", *_spread(of_forests["shrink"]))]
        rows += [("The same with form='free'", *_spread(free))]
    rows += [
        ("Runs in which the default tolerance holds (%)", 100 * defaults["is_within"].mean()),
        ("Times fewer leaves by that default, boosted models", *_spread(ratios["default"])),
        (
            "Times faster prediction (median)",
            reported[reported["method"] == "shrink"]["faster"].median(),
        ),
    ]
    return pd.DataFrame(rows, columns=["measure", "value", "low", "high"])


def _spread(ratios: pd.Series) -> tuple[float, ...]:
    """A geometric mean over datasets, and its 95% interval."""
    mean, half = np.log(ratios).mean(), half_interval(np.log(ratios))
    return tuple(np.exp([mean, mean - half, mean + half]))


def _shown(value: float) -> str:
    return (
        ""
        if pd.isna(value)
        else f"{value:,.0f}"
        if value >= 99.5 or value % 1 == 0
        else f"{value:.1f}"
    )


def _tables(out: Outputs, sizes: pd.DataFrame, targets: pd.DataFrame) -> None:
    sizes = sizes.assign(model=sizes["model"].map(MODELS))
    methods = [method for method in METHODS if method in set(sizes["method"])]
    each = sizes.pivot_table(
        "fewer_leaves", ["group", "model", "dataset"], "method", _geometric_mean
    )

    def write(name: str, cells: pd.DataFrame, caption: str) -> None:
        out.table(name, cells.reset_index().rename(columns=style.label), caption)

    summary = each.groupby(["group", "model"]).agg(_geometric_mean)[methods].map(_shown)
    caption = f"Times fewer leaves than the original, {_WITHIN}"
    write("shrink", summary, f"{caption}. Geometric means over datasets; never there counts as 1.")
    originals = sizes[sizes["method"] == "original"].groupby(["group", "model", "dataset"])
    each.insert(0, "original_leaves", originals["leaves"].mean().round())
    each = each[["original_leaves", *methods]].swaplevel(1, 2).sort_index()
    write("shrink_by_dataset", each.map(_shown), f"{caption}. Geometric means over splits.")
    reported = _reported(
        sizes[sizes["method"].isin(["shrink", "shrink_free", "retrained", "default"])]
    )
    costs = reported.groupby(["model", "method"])[
        ["fewer_leaves", "fewer_bytes", "faster"]
    ].median()
    costs = costs.map(_shown).rename(style.label, level="method")
    write(
        "shrink_costs", costs, f"Median ratios to the original, {_WITHIN} or as chosen by default."
    )
    ends = targets[["low", "high"]].map(_shown)
    cells = targets[["measure"]].assign(value=targets["value"].map(_shown))
    cells["95% interval"] = (ends["low"] + " to " + ends["high"]).where(ends["low"] != "", "")
    write("shrink_targets", cells.set_index("measure"), f"On the reported sets, {_WITHIN}.")


def _excess_at_ratios(curves: pd.DataFrame) -> pd.DataFrame:
    """Per run and method, the excess of the largest model that is so many times smaller."""

    def lookup(curve: pd.DataFrame) -> pd.Series:
        curve = curve.sort_values("fewer_leaves")
        places = curve["fewer_leaves"].searchsorted(_RATIOS)
        return pd.Series(np.append(curve["excess"], np.inf)[places], _RATIOS)

    drawn = curves[curves["method"].isin(METHODS)]
    return drawn.groupby([*RUN, "method"])[["fewer_leaves", "excess"]].apply(lookup)


def _draw(axes: Any, curves: pd.DataFrame, title: str) -> None:
    medians = _excess_at_ratios(curves).groupby("method").median()
    for method in (method for method in METHODS if method in medians.index):
        axes.plot(_RATIOS, medians.loc[method], **style.line(method) | {"marker": ""})
    axes.axhline(100 * RELATIVE_TOLERANCE, color="black", linewidth=0.6, linestyle=":")
    style.plain_log_axes(axes, "x")
    axes.set(title=title, ylim=(-3, 15), xlim=(_RATIOS[0], _RATIOS[-1]))


def _labelled(figure: Figure) -> Figure:
    for axes in figure.axes:
        axes.set(xlabel="Times fewer leaves", ylabel="More test RMSE (%)")
        axes.label_outer()
    style.legend_below(figure, 6)
    return figure


def _summary_figure(curves: pd.DataFrame) -> Figure:
    models = [model for model in MODELS if model in set(curves["model"]) - {"catboost"}] or [
        "catboost"
    ]
    figure, (row,) = style.panels(1, len(models), (10, 3.6), sharey=True)
    for axes, model in zip(row, models, strict=True):
        of_model = curves[(curves["model"] == model) & (curves["method"] != "shrink_free")]
        _draw(axes, of_model, f"{MODELS[model]}: median of {of_model['dataset'].nunique()} sets")
    return _labelled(figure)


def _dataset_figure(curves: pd.DataFrame) -> Figure:
    by_dataset = _boosted(curves).groupby(["group", "dataset"])
    columns = min(len(by_dataset), 4)
    rows = math.ceil(len(by_dataset) / columns)
    figure, grid = style.panels(rows, columns, (10, 1 + 2.2 * rows), sharex=True, sharey=True)
    for axes, ((group, dataset), of_dataset) in zip(grid.flat, by_dataset, strict=False):
        _draw(axes, of_dataset, dataset + " (develop)" * (group == "develop"))
    return _labelled(figure)
