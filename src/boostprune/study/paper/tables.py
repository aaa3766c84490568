"""Lay out a paper's results. Each function returns a table and its caption."""

import numpy as np
import pandas as pd

from boostprune.output import style
from boostprune.study.render.captions import MARKS, about_times, headed, rough
from boostprune.study.render.markup import ranked_cells
from boostprune.study.statistics.metric_names import METRICS, Metric
from boostprune.study.statistics.summary import by_method

Captioned = tuple[pd.DataFrame, str]
LEAST_P = 0.0001  # that is printed in full
_WILCOXON = "Wilcoxon's test over datasets, Holm-corrected"
_HEADINGS = {"holm_p": "p"}


def means(summary: pd.DataFrame, mean_ranks: pd.Series, metric: Metric, title: str) -> Captioned:
    """Each dataset's row, and then the means and the mean ranks, in the order of `mean_ranks`."""
    cells, deviations = (by_method(summary, values=v)[mean_ranks.index] for v in ("mean", "sd"))
    rows = [
        ranked_cells(cells, deviations, metric.decimals, metric.is_loss),
        ranked_cells(cells.mean().to_frame("Mean").T, None, metric.decimals, metric.is_loss),
        ranked_cells(mean_ranks.to_frame("Mean rank").T),
    ]
    caption = (
        f"{title}: mean ± sd over {summary['n'].min()} splits. The last two rows are over the "
        f"datasets, and rank 1 is the best. {MARKS} {metric.note}"
    ).strip()
    return headed(pd.concat(rows).rename_axis("dataset")), caption


def wins(table: pd.DataFrame, voting: str) -> Captioned:
    """The datasets won, tied and lost."""
    shown, reference = _against_reference(table)
    caption = (
        f"Datasets on which a method's mean wins, ties or loses against {reference}. The p-value "
        f"and the outcome are by {_WILCOXON}. {voting}"
    )
    return _headed(shown), caption


def t_tests(table: pd.DataFrame, voting: str) -> Captioned:
    """The test of each dataset."""
    shown, reference = _against_reference(table)
    shown["difference"] += [
        "" if np.isnan(half) else f" ± {half:.{METRICS[metric].decimals}f}"
        for half, metric in zip(table["interval"], table["metric"], strict=True)
    ]
    caption = (
        f"Each method less {reference} on each dataset, with a 95% interval, by the corrected "
        "resampled t-test (Nadeau and Bengio, 2003). The p-value is Holm-corrected over the "
        f"methods, and is missing if the difference never varies. {voting}"
    )
    return _headed(shown.drop(columns=["n", "interval", "overlap", "t", "p"])), caption


def findings(table: pd.DataFrame, voting: str) -> Captioned:
    """The verdicts on the config's claims."""
    caption = (
        f"A claim compares pairs of methods, each of which is shown or reversed by {_WILCOXON}."
    )
    return _headed(table), f"{caption} {voting}"


def constant_members(table: pd.DataFrame) -> Captioned:
    """The share of members that have one answer."""
    return _headed(table), "Members that give one class to every selection row (%)."


def times(timing: pd.DataFrame, methods: list[str]) -> Captioned:
    """The time that each method takes on each dataset."""
    text = [rough(1000 * seconds) for seconds in timing["seconds"]]
    table = by_method(timing.assign(text=text), ["arm", "k", "dataset"], "text")
    # One column names the row, since a table too wide for LaTeX repeats only its first.
    names = [f"{dataset}, k = {k}" + f", {arm}" * bool(arm) for arm, k, dataset in table.index]
    table = table.set_axis(pd.Index(names, name="dataset"))
    caption = (
        "Milliseconds to select k members, from their predictions, as a mean over the first "
        f"{timing['n'].max()} splits or fewer. Each ran alone on one thread of the processor "
        f"{timing['processor'].iloc[0]}. {about_times(timing)}."
    )
    return headed(table.reindex(columns=methods)), caption


def _against_reference(table: pd.DataFrame) -> tuple[pd.DataFrame, str]:
    """Print the columns that tests share. One reference for all rows moves to the caption."""
    shown = table.assign(
        method=table["method"].map(style.label),
        reference=table["reference"].map(style.label),
        difference=[
            f"{difference:+z.{METRICS[metric].decimals}f}"
            for difference, metric in zip(table["difference"], table["metric"], strict=True)
        ],
        holm_p=table["holm_p"].map(_printed_p, na_action="ignore"),
    )
    if shown["reference"].nunique() > 1:
        return shown, "its reference"
    return shown.drop(columns="reference"), f"the baseline ({shown['reference'].iloc[0]})"


def _printed_p(p: float) -> str:
    return f"< {LEAST_P}" if p < LEAST_P else f"{p:.3g}"


def _headed(table: pd.DataFrame) -> pd.DataFrame:
    table = table if table["arm"].ne("").any() else table.drop(columns="arm")
    return table.rename(columns=lambda name: _HEADINGS.get(name) or style.label(name))
