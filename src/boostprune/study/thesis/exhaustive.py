"""Section 5.2 and Figures 7 and 11-19: each heuristic against the exact optimum."""

import pandas as pd
from matplotlib.figure import Figure

from boostprune.output import style
from boostprune.output.tidy import read_csv
from boostprune.study.engine.job import Job
from boostprune.study.render.outputs import Outputs, analysis
from boostprune.study.statistics.bands import repeat_means, with_interval
from boostprune.study.statistics.summary import summarise


@analysis
def exhaustive(job: Job, out: Outputs) -> None:
    """Write mean curves, and one figure per dataset."""
    scores = read_csv(job.input["scores"])
    exact = scores[scores["method"] == "exact"]
    if exact.empty or not exact["proven"].all():
        raise ValueError("This experiment needs `exact`, with a node_limit that proves every pool.")
    cell = ["dataset", "k", "method"]
    table = summarise(scores, "test_error").rename(columns={"mean": "test_error"})
    table = table.join(scores.groupby(cell)["objective"].mean(), on=cell)
    optimum = table.join(exact.groupby(cell[:2])["objective"].mean().rename("least"), on=cell[:2])
    ratio = table["objective"] / optimum["least"]
    table["ratio_to_optimum"] = ratio.mask(table["objective"] == optimum["least"], 1.0)  # 0/0
    out.csv("exhaustive", table[[*cell, "objective", "ratio_to_optimum", "test_error", "n"]])
    for dataset, own in scores.groupby("dataset"):
        out.figure(f"exhaustive/{dataset}", _curves(str(dataset), own, job.settings["folds"]))


def _curves(dataset: str, scores: pd.DataFrame, folds: int) -> Figure:
    figure, ((left, right),) = style.panels(1, 2, (9, 3.2))
    errors, costs = (repeat_means(scores, column, folds) for column in ("test_error", "objective"))
    least = costs["exact"].groupby("k").transform("mean")
    for method in errors:
        if method not in ("full", "early_stopping"):
            # Paired with the optimum of the same repeat, and with the mean of the table's ratio.
            gaps = costs[method] - costs["exact"]
            ratios = 1 + (gaps / least).mask(gaps == 0, 0.0)
            style.band(left, *with_interval(ratios), style.line(method))
        style.band(right, *with_interval(errors[method]), style.line(method))
    left.ticklabel_format(useOffset=False)
    left.set(title=f"{dataset}: mean g̃ over mean optimum", xlabel="k", ylabel="Ratio")
    right.set(title=f"{dataset}: test error", xlabel="k", ylabel="%")
    style.legend_below(figure)
    return figure


@analysis
def optimum(job: Job, out: Outputs) -> None:
    """Write how far each pruner is from the optimum of the whole pools, at most."""
    cell = ["dataset", "split", "k"]
    exact = read_csv(job.input["exact"]).query("method == 'exact'").set_index(cell)
    scores = read_csv(job.input["scores"]).query("method != 'full'").set_index(cell)
    scores = scores.join(exact[["lower_bound", "proven"]], how="inner", lsuffix="_own")
    if not job.settings["is_same_problem"]:  # then the bound says nothing of these selections
        scores = scores[:0]
    excess = (scores["objective"] - scores["lower_bound"]).clip(lower=0)
    scores["gap"] = (100 * excess / scores["lower_bound"].clip(lower=0)).mask(excess < 2e-6, 0.0)
    scores["optimal"] = 100.0 * scores["gap"].eq(0)
    table = scores.groupby(["k", "method"]).agg(
        mean_gap=("gap", "mean"),
        worst_gap=("gap", "max"),
        optimal=("optimal", "mean"),
        proven=("proven", "sum"),
        n=("gap", "size"),
    )
    out.csv("optimum", table.reset_index())
