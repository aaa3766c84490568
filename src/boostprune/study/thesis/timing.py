"""Table 3: time against pool size."""

import numpy as np
import pandas as pd

from boostprune.output import style
from boostprune.output.tidy import read_csv
from boostprune.study.engine.job import Job
from boostprune.study.render.outputs import Outputs, analysis
from boostprune.study.thesis.numbers import published


@analysis
def timing(job: Job, out: Outputs) -> None:
    """Write the table, the fitted exponents and a log-log plot."""
    ours = read_csv(job.input["timing"])
    dataset = ", ".join(ours["dataset"].unique())
    ours = ours.groupby(["method", "T"], as_index=False)[
        ["seconds", "objective", "fastest", "slowest"]
    ].mean()
    thesis, printed = published("timing"), published("timing")
    thesis["seconds"] = pd.to_numeric(thesis["seconds"], errors="coerce")  # ">7200" is no time
    figure, (pair,) = style.panels(1, 2, (9, 3.8), sharex=True, sharey=True)
    rows, exponents = [], []
    for method in style.in_order(ours["method"]):
        measured, theirs = (table[table["method"] == method].dropna() for table in (ours, thesis))
        ends = measured["fastest"], measured["slowest"]
        style.band(pair[0], measured["T"], measured["seconds"], ends, style.line(method))
        pair[1].plot(theirs["T"], theirs["seconds"], **style.line(method))
        exponents.append(
            {"method": method, "ours": _exponent(measured), "thesis": _exponent(theirs)}
        )
        cells = {
            f"T = {r.T}": f"{r.seconds:.3g} ({r.objective:.2f})" for r in measured.itertuples()
        }
        rows.append({"Method": style.label(method), **cells, "Exponent": _exponent(measured)})
        if len(theirs):
            shown = printed[(printed["method"] == method) & printed["T"].isin(measured["T"])]
            cells = {f"T = {r.T}": r.seconds for r in shown.itertuples()}
            rows.append(
                {
                    "Method": f"{style.label(method)}, in the thesis",
                    **cells,
                    "Exponent": _exponent(theirs),
                }
            )
    for axes, title in zip(pair, (f"Ours ({dataset})", "Thesis (diabetes, 2009)"), strict=True):
        style.plain_log_axes(axes)
        axes.set(title=title, xlabel="Pool size T", xticks=thesis["T"].unique())
    pair[0].set_ylabel("Seconds")
    style.legend_below(figure)
    out.figure("timing", figure)
    out.csv("timing_exponents", pd.DataFrame(exponents))
    caption = (
        f"Mean seconds (and g̃ reached) to prune to a fifth on {dataset}, with fitted exponents."
    )
    out.table("table3", pd.DataFrame(rows), caption)


def _exponent(times: pd.DataFrame) -> float:
    if len(times) < 2:
        return np.nan
    return float(np.polyfit(np.log(times["T"]), np.log(times["seconds"]), 1)[0])
