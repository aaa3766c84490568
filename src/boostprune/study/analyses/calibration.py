"""Which reading of the thesis's unstated details agrees best with its numbers?"""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from boostprune.study import style
from boostprune.study.agreement import MEASURES, agreement_shares, compare_with_thesis
from boostprune.study.analyses.outputs import Outputs, analysis
from boostprune.study.job import Job
from boostprune.study.summary import arm_settings
from boostprune.study.tidy import read_csv


@analysis
def calibration(job: Job, out: Outputs) -> None:
    """Rank the readings by their mean share of agreeing cells over the three measures."""
    scores = read_csv(job.input["scores"])
    rows = []
    for arm, own in scores.groupby("arm"):
        for vote in ("majority", "weighted"):
            voted = own.drop(columns="arm").assign(test_error=own[f"test_error_{vote}"])
            shares = agreement_shares(compare_with_thesis(voted), []).set_index("measure")["share"]
            rows.append({"arm": f"{arm} vote={vote}", **shares, "n": own["split"].nunique()})
    measured = pd.DataFrame(rows).reindex(columns=["arm", *MEASURES, "n"])
    measured["mean"] = measured[list(MEASURES)].mean(axis=1)
    measured = measured.sort_values("mean", ascending=False, kind="stable")
    factors = arm_settings(measured["arm"])
    table = factors.join(measured.drop(columns="arm"))
    out.csv("calibration", table)
    caption = "Percentage of cells that agree with the thesis under each reading, best first."
    out.table("calibration", table, caption)
    out.figure("calibration", _main_effects(table, list(factors)))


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
