"""Table 3: time against pool size."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from boostprune.output import style
from boostprune.output.tidy import read_csv
from boostprune.study.engine.job import Job
from boostprune.study.render.captions import about_times, rough
from boostprune.study.render.outputs import Outputs, analysis
from boostprune.study.stages.limits import LONG_SECONDS
from boostprune.study.thesis.numbers import published

# From Table 3 and Section 5.4 of the thesis, which spells its processor so.
COMPLEXITY = {"greedy": "O(T²)", "sdp": "O(T³)", "genetic": "O(E P T²)", "annealing": "O(M T²)"}
THESIS_PROCESSOR = "QuadCore Q6660"
_SYMBOLS = {"genetic": "E epochs of a population of P", "annealing": "at most M iterations"}


@analysis
def timing(job: Job, out: Outputs) -> None:
    """Write the table, the fitted exponents and a log-log plot.

    The thesis's times stand beside ours only where both are of the same task.
    """
    timed, methods = read_csv(job.input["timing"]), job.settings["methods"]
    ours = timed.groupby(["method", "T", "k"], as_index=False)[
        ["seconds", "objective", "fastest", "slowest"]
    ].mean()
    thesis = published("timing").merge(ours[["method", "T", "k"]])
    thesis = thesis if job.settings["is_thesis_pool"] else thesis[:0]
    thesis = thesis.assign(
        printed=thesis["seconds"],
        seconds=pd.to_numeric(thesis["seconds"], errors="coerce"),  # ">7200" is no time
    )
    exponents = pd.DataFrame(
        {"method": method, "ours": _exponent(ours, method), "thesis": _exponent(thesis, method)}
        for method in methods
    )
    out.csv("timing_exponents", exponents)
    table = _table(ours, thesis, exponents)
    out.table("table3", table, _caption(timed, methods, has_thesis=not thesis.empty))
    panels = {f"Ours ({_datasets(timed)})": ours}
    if not thesis.empty:
        panels["Thesis (diabetes, 2009)"] = thesis.dropna(subset="seconds")
    out.figure("timing", _figure(panels, methods))


def _table(ours: pd.DataFrame, thesis: pd.DataFrame, exponents: pd.DataFrame) -> pd.DataFrame:
    sizes = sorted(set(zip(ours["T"], ours["k"], strict=True)))
    has_several_k = len(sizes) > ours["T"].nunique()
    headings = {(T, k): f"T = {T}" + f", k = {k}" * has_several_k for T, k in sizes}
    rows = []
    for method, exponent, printed_exponent in exponents.itertuples(index=False):
        name, complexity = style.label(method), COMPLEXITY.get(method, "")
        cells = {
            headings[row.T, row.k]: f"{rough(row.seconds)} ({row.objective:.2f})"
            for row in ours[ours["method"] == method].itertuples()
        }
        rows.append({"Method": name, "Complexity": complexity, **cells, "Exponent": exponent})
        theirs = thesis[thesis["method"] == method]
        if cells := {headings[row.T, row.k]: row.printed for row in theirs.itertuples()}:
            rows.append({"Method": f"{name}, in the thesis", **cells, "Exponent": printed_exponent})
    table = pd.DataFrame(rows, columns=["Method", "Complexity", *headings.values(), "Exponent"])
    return table.loc[:, table.fillna("").ne("").any()]


def _caption(timed: pd.DataFrame, methods: list[str], has_thesis: bool) -> str:
    ks = ", ".join(map(str, timed.sort_values(["T", "k"]).drop_duplicates(["T", "k"])["k"]))
    sentences = [
        f"Mean seconds (and g̃ reached) to keep k = {ks} of T members on {_datasets(timed)}",
        f"Our times are for one thread of this processor: {timed['processor'].iloc[0]}",
        about_times(timed),
    ]
    if has_thesis:
        sentences.append(f"The thesis names its processor as a {THESIS_PROCESSOR}")
    if set(methods) & set(COMPLEXITY):
        symbols = " and ".join(_SYMBOLS[method] for method in methods if method in _SYMBOLS)
        sentences.append(
            "The complexity is as the thesis gives it" + f", for {symbols}" * bool(symbols)
        )
    if timed["T"].nunique() > 1:
        sentences.append("The exponent is the fitted slope of log time against log T")
    if timed["slowest"].max() > LONG_SECONDS:
        sentences.append(
            f"What took over {LONG_SECONDS} seconds was not repeated, nor tried on a larger pool"
        )
    return ". ".join(sentences) + "."


def _figure(panels: dict[str, pd.DataFrame], methods: list[str]) -> Figure:
    figure, (row,) = style.panels(1, len(panels), (9, 3.8), sharex=True, sharey=True)
    sizes = np.unique(np.concatenate([table["T"] for table in panels.values()]))
    for axes, (title, table) in zip(row, panels.items(), strict=True):
        for method in methods:
            times = table[table["method"] == method].groupby("T").mean(numeric_only=True)
            if "fastest" in times:
                ends = times["fastest"], times["slowest"]
                style.band(axes, times.index, times["seconds"], ends, style.line(method))
            else:
                axes.plot(times.index, times["seconds"], **style.line(method))
        style.plain_log_axes(axes)
        axes.set(title=title, xlabel="Pool size T", xticks=sizes)
    has_several_k = any(table.groupby("T")["k"].nunique().max() > 1 for table in panels.values())
    row[0].set_ylabel("Seconds, mean over the splits" + " and over k" * has_several_k)
    style.legend_below(figure)
    return figure


def _datasets(timed: pd.DataFrame) -> str:
    return ", ".join(timed["dataset"].unique())


def _exponent(table: pd.DataFrame, method: str) -> float:
    times = table[table["method"] == method].dropna(subset="seconds")
    if times["T"].nunique() < 2:
        return np.nan
    return float(np.polyfit(np.log(times["T"]), np.log(times["seconds"]), 1)[0])
