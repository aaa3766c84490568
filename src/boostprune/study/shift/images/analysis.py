"""Tables and figures of the shift study on images."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from boostprune.core.files import read_archive
from boostprune.output import style
from boostprune.study.engine.job import Job
from boostprune.study.render.outputs import Outputs, analysis
from boostprune.study.shift.distances import against_fisher, write_distances
from boostprune.study.shift.images.findings import (
    COMBINATIONS,
    case_keys,
    write_lemma,
    write_members,
    write_removals,
)
from boostprune.study.shift.summary import LOOKS, error_less, plot_band, summarise, with_interval

METHODS = (
    "probe",
    "best_single",
    "uniform",
    "greedy_selection",
    "random",
    "plain",
    "tep_paper",
    "tep_code",
    "oracle",
)
SWEPT = [method for method in LOOKS if method not in METHODS]
_CELL = ["dataset", "method", "combination", "weight"]


@analysis
def shift_images(job: Job, out: Outputs) -> None:
    """Domains count equally. Each pool is trained apart, and intervals are over pools."""
    every_pool = [read_archive(path, "image scores")[1] for path in job.input["scores"]]
    # A pool belongs to the domain that it leaves out, or to the only one that it sees.
    for name, strata in (("shift_images", "domain"), ("shift_images_single", "source")):
        pools = [p for p in every_pool if ("source" in p["scores"][0]) == (strata == "source")]
        if not pools:
            continue
        for part, write in (
            ("scores", _write_scores),
            ("members", write_members),
            ("removals", write_removals),
            ("lemma", write_lemma),
        ):
            write(out, name, pd.DataFrame([row for pool in pools for row in pool[part]]), strata)
        scores = pd.DataFrame([row for pool in pools for row in pool["scores"]])
        weight = job.settings["weight"]
        where = f"on images at λ = {weight:g}, by mean probabilities, with 95% intervals over pools"
        write_distances(
            out, name, against_fisher(scores[scores["weight"] == weight], strata), where
        )


def mean_errors(scores: pd.DataFrame, strata: str, extra: list[str]) -> pd.DataFrame:
    """Summarise each choice's error, and its differences from λ = 0 and from all members."""
    run = case_keys(strata)
    scores = scores.assign(
        vs_plain=error_less(scores, "plain", run), vs_uniform=error_less(scores, "uniform", run)
    )
    columns = ["k", "error", "balanced_error", "vs_plain", "vs_uniform"]
    return summarise(scores, [*_CELL, *extra], columns, strata).drop(columns="k_interval")


def _write_scores(out: Outputs, name: str, scores: pd.DataFrame, strata: str) -> None:
    means, by_domain = mean_errors(scores, strata, []), mean_errors(scores, strata, [strata])
    out.csv(name, means)
    out.csv(f"{name}_by_domain", by_domain)
    out.csv(f"{name}_runs", scores)
    role = "target" if strata == "domain" else "single source"
    where = f"with 95% intervals over {by_domain['n'].min()} pools for each {role}"
    caption = f"Target error (%), and that less the error of λ = 0 (points), {where}."
    out.table(name, _overview(means), caption)
    caption = f"Target error (%) by {role}, {where}."
    out.table(f"{name}_by_domain", _by_domain(by_domain, strata), caption)
    out.figure(name, _figure(means))


def _overview(means: pd.DataFrame) -> pd.DataFrame:
    rows = []
    for dataset, of_dataset in means.groupby("dataset"):
        for method in METHODS:
            row = {"Dataset": dataset, "Method": LOOKS[method][0]}
            for _, cell in of_dataset[of_dataset["method"] == method].iterrows():
                row[COMBINATIONS[cell["combination"]]] = with_interval(cell, "error")
                difference = "" if method == "plain" else with_interval(cell, "vs_plain")
                row[f"Less λ = 0, {cell['combination']}"] = difference
            rows.append(row)
    return pd.DataFrame(rows)


def _by_domain(means: pd.DataFrame, strata: str) -> pd.DataFrame:
    rows = []
    for combination, how in COMBINATIONS.items():
        for method in METHODS:
            own = means[(means["method"] == method) & (means["combination"] == combination)]
            cells = {
                f"{cell['dataset']}, {cell[strata]}": with_interval(cell, "error")
                for _, cell in own.iterrows()
            }
            rows.append({"Method": LOOKS[method][0], "Combined by": how, **cells})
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
    axes.set_yticks(range(len(methods)), [LOOKS[method][0] for method in methods])
    axes.set(xlabel="Target error less that of λ = 0 (points)", ylim=(len(methods) - 0.5, -0.5))


def _plot_sweep(axes: Any, means: pd.DataFrame) -> None:
    for method in SWEPT:
        plot_band(axes, means[means["method"] == method], "weight", "vs_plain", method)
    axes.axhline(0, color="black", ls=":")
    style.plain_log_axes(axes, "x")
    axes.set(xlabel="λ", ylabel="Target error less that of λ = 0 (points)")
