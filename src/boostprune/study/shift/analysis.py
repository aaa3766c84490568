"""Tables and figures of the shift study."""

import pandas as pd
from matplotlib.figure import Figure

from boostprune.core.files import read_archive
from boostprune.output import style
from boostprune.output.tidy import read_csv
from boostprune.pruning.topology.plot import plot_topology
from boostprune.study.engine.job import Job
from boostprune.study.render.outputs import Outputs, analysis
from boostprune.study.shift.distances import against_fisher, write_distances
from boostprune.study.shift.summary import LOOKS, error_less, plot_band, summarise, with_interval

_CELL = ["dataset", "pool", "method", "k", "weight"]


@analysis
def shift(job: Job, out: Outputs) -> None:
    """Average over target domains within a seed; intervals are over seeds."""
    scores, k, weight = read_csv(job.input["scores"]), job.settings["k"], job.settings["weight"]
    means = _means(scores, [])
    out.csv("shift", means)

    def at_defaults(table: pd.DataFrame) -> pd.DataFrame:
        sized = (table["k"] == k) | table["method"].isin(["best_single", "uniform"])
        return table[sized & ((table["weight"] == weight) | ~table["method"].str.startswith("tep"))]

    out.csv("shift_by_domain", at_defaults(_means(scores, ["domain"])))
    shown = at_defaults(means)
    where = f"at k = {k} and λ = {weight:g}, with 95% intervals over {shown['n'].min()} seeds"
    for name, column, what in (
        ("shift", "error", "Target error (%)"),
        ("shift_effect", "vs_plain", "Target error less that of λ = 0 (points)"),
    ):
        out.table(name, _layout(shown, column), f"{what} {where}.")
    write_distances(out, "shift", against_fisher(at_defaults(scores)), f"for networks {where}")
    relaxed = scores.dropna(subset="relaxation")
    gaps = pd.DataFrame(
        {
            "bound_below": 100 * (1 - relaxed["relaxation"] / relaxed["objective"]),
            "rounding_above": 100 * (relaxed["rounded"] / relaxed["objective"] - 1),
            "rounding_optimal": 100.0 * (relaxed["rounded"] <= relaxed["objective"] + 2e-6),
        }
    )
    out.csv(
        "shift_relaxation", gaps.groupby([relaxed[key] for key in _CELL[:3]]).mean().reset_index()
    )
    tep = means["method"].str.startswith("tep")
    out.figure("shift_weight", _sweep(means[tep & (means["k"] == k)], "weight", "vs_plain"))
    swept = means[(~tep | (means["weight"] == weight)) & (means["method"] != "oracle")]
    out.figure("shift_k", _sweep(swept[swept["method"] != "best_single"], "k", "error"))
    out.figure("shift_topology", _topology(job, at_defaults(scores)))


def _means(scores: pd.DataFrame, extra: list[str]) -> pd.DataFrame:
    vs_plain = error_less(scores, "plain", ["dataset", "pool", "domain", "seed", "k"])
    columns = ["error", "balanced_error", "vs_plain"]
    return summarise(scores.assign(vs_plain=vs_plain), [*_CELL, *extra], columns)


def _layout(means: pd.DataFrame, column: str) -> pd.DataFrame:
    means = means.dropna(subset=column)
    means = means.assign(
        text=[with_interval(row, column) for _, row in means.iterrows()],
        heading=means["dataset"] + ", " + means["pool"],
    )
    table = means.pivot(index="method", columns="heading", values="text")
    table = table.reindex([method for method in LOOKS if method in table.index])
    return table.rename(index=lambda method: LOOKS[method][0]).reset_index(names="Method")


def _sweep(means: pd.DataFrame, along: str, column: str) -> Figure:
    pools, datasets = means["pool"].unique(), means["dataset"].unique()
    figure, grid = style.panels(len(pools), len(datasets), (max(3.8 * len(datasets), 8), 6.6))
    for pool, row in zip(pools, grid, strict=True):
        for dataset, axes in zip(datasets, row, strict=True):
            for method, (name, colour) in LOOKS.items():
                points = means[
                    means[["dataset", "pool", "method"]].eq([dataset, pool, method]).all(axis=1)
                ]
                if method == "uniform" and len(points):
                    axes.axhline(points[column].iloc[0], color=colour, ls="--", label=name)
                elif len(points):
                    plot_band(axes, points, along, column, method)
            if along == "weight":
                style.plain_log_axes(axes, "x")
                axes.axhline(0, color=LOOKS["plain"][1], ls=":")
            axes.set(title=f"{dataset}, {pool}", xlabel="λ" if along == "weight" else "k")
        row[0].set_ylabel("Target error (%)" if column == "error" else "Error less that of λ = 0")
    style.legend_below(figure, 5)
    return figure


def _topology(job: Job, scores: pd.DataFrame) -> Figure:
    """The first run of the first pool of networks."""
    row = scores[scores["method"] == "tep_fisher"].iloc[0]
    arrays, _ = read_archive(job.input["pools"][0], "shift pools")
    figure, ((axes,),) = style.panels(1, 1, (5.5, 4.5))
    plot_topology(arrays["0/W_fisher"], list(map(int, row["members"].split())), axes)
    axes.set_title(f"Fisher topology of networks: {row['dataset']}, target {row['domain']}")
    return figure
