"""Which reading of the thesis's unstated details agrees best with its numbers?"""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from boostprune.study import style
from boostprune.study.agreement import MEASURES, agreement_shares, compare_with_thesis
from boostprune.study.analyses.outputs import Outputs, analysis
from boostprune.study.job import Job
from boostprune.study.statistics import half_interval
from boostprune.study.summary import arm_settings
from boostprune.study.thesis_numbers import PRUNERS
from boostprune.study.tidy import read_csv

VOTES = ("majority", "weighted")


@analysis
def calibration(job: Job, out: Outputs) -> None:
    """Rank the readings by their mean share of agreeing cells over the three measures."""
    scores = read_csv(job.input["scores"])
    # Greedy stands in for the pruners not run, so that cells weigh as they do in Tables 4-9.
    greedy = scores[scores["method"] == "greedy"]
    absent = sorted(set(PRUNERS) - set(scores["method"]))
    scores = pd.concat([scores, *(greedy.assign(method=method) for method in absent)])
    cells = pd.concat(
        compare_with_thesis(
            own.drop(columns="arm").assign(test_error=own[f"test_error_{vote}"])
        ).assign(arm=f"{arm} vote={vote}")
        for arm, own in scores.groupby("arm")
        for vote in VOTES
    )
    shares = agreement_shares(cells, ["arm"]).pivot(index="arm", columns="measure", values="share")
    measured = shares.reindex(columns=list(MEASURES)).reindex(sorted(_arms(scores)))
    measured["mean"] = measured.mean(axis=1)
    by_dataset = agreement_shares(cells, ["dataset", "arm"]).groupby(["dataset", "arm"])["share"]
    measured = measured.join(_leads(by_dataset.mean().unstack(), job.settings["reading"]))
    measured = measured.assign(n=scores["split"].nunique()).reset_index(names="arm")
    measured = measured.sort_values("mean", ascending=False, kind="stable")
    factors = arm_settings(measured["arm"])
    table = factors.join(measured.drop(columns="arm"))
    out.csv("calibration", table)
    caption = (
        "Percentage of cells that agree with the thesis under each reading, best first. The lead "
        "is over the reading in use, averaged over datasets, with half its 95% interval."
    )
    out.table("calibration", table, caption)
    out.figure("calibration", _main_effects(table, list(factors)))


def _arms(scores: pd.DataFrame) -> list[str]:
    return [f"{arm} vote={vote}" for arm in scores["arm"].unique() for vote in VOTES]


def _leads(shares: pd.DataFrame, reading: dict[str, Any]) -> pd.DataFrame:
    """Each reading's mean lead over the study's own, dataset by dataset, with a 95% interval."""
    factors = arm_settings(shares.columns.to_series())
    own = shares.loc[:, (factors == [str(reading[key]) for key in factors]).all(axis=1)]
    leads = shares.sub(own.mean(axis=1), axis=0)
    return pd.DataFrame({"lead": leads.mean(), "lead_interval": leads.apply(half_interval)})


def _main_effects(table: pd.DataFrame, factors: list[str]) -> Figure:
    figure, (row,) = style.panels(1, len(MEASURES), (10, 4.2), sharey=True, sharex=True)
    levels = [(factor, level) for factor in factors for level in sorted(table[factor].unique())]
    heights = np.array([place + 0.6 * factors.index(f) for place, (f, _) in enumerate(levels)])
    for axes, measure in zip(row, MEASURES, strict=True):
        for height, (factor, level) in zip(heights, levels, strict=True):
            shares = table.loc[table[factor] == level, measure]
            axes.plot(shares, [height] * len(shares), ".", color="0.7", label="One reading")
            axes.plot(shares.mean(), height, "|", color=style.OTHER, ms=14, mew=2, label="Mean")
        axes.set(title=measure.capitalize(), xlabel="Cells that agree (%)")
    row[0].set_yticks(heights, [f"{factor} = {level}" for factor, level in levels])
    row[0].invert_yaxis()
    style.legend_below(figure)
    return figure
