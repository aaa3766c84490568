"""The ablation: what does changing one rule of the recipe do to g̃ and to the error?"""

from typing import Any

import pandas as pd
from matplotlib.figure import Figure

from boostprune.output import style
from boostprune.output.tidy import read_csv
from boostprune.study.engine.job import Job
from boostprune.study.render.captions import counted, signed
from boostprune.study.render.outputs import Outputs, analysis
from boostprune.study.statistics.comparisons import half_interval
from boostprune.study.statistics.summary import summarise
from boostprune.study.thesis.agreement import MEASURES, agreement_shares, compare_with_thesis
from boostprune.study.thesis.numbers import PRUNERS

_CHANGES = {
    "objective_full": "g̃, full pool (%)",
    "objective_pruned": "g̃, pruned (%)",
    "error_full": "Error, full pool (points)",
    "error_pruned": "Error, pruned (points)",
}


@analysis
def calibration(job: Job, out: Outputs) -> None:
    """Compare each arm with the first, and with the thesis."""
    scores, arms = read_csv(job.input["scores"]), dict(job.settings["arms"])
    scores["arm"] = scores.get("arm", "")
    base = next(iter(arms))
    by_dataset = changes_from(scores, base)
    out.csv("calibration_by_dataset", by_dataset.reset_index())
    changes = by_dataset.groupby("arm")
    table = pd.DataFrame.from_dict(arms, orient="index")
    table.insert(0, "change", [_describe(arm, rules, arms[base]) for arm, rules in arms.items()])
    intervals = changes.agg(half_interval).add_suffix("_interval")
    table = table.join([_agreement(scores), changes.mean(), intervals])
    out.csv("calibration", table.assign(n=scores["split"].nunique()).reset_index(names="arm"))
    layout = table[["change"]].rename(columns=style.label)
    for column, heading in _CHANGES.items():
        text = map(signed, table[column], table[f"{column}_interval"])
        layout[heading] = ["", *list(text)[1:]]
    layout["g̃ within 15% of the thesis (%)"] = table["objective"].map("{:.1f}".format, "ignore")
    n_datasets = scores["dataset"].nunique()
    caption = (
        "What changing one rule does to g̃ and to the test error: the mean change over "
        f"{counted(n_datasets, 'dataset')} of {scores['split'].nunique()} splits"
        f"{', with a 95% interval' * (n_datasets > 1)}. "
        "The last column is the share of cells that then agree with the thesis, "
        "after our corrections of its misprints."
    )
    out.table("calibration", layout, caption)
    out.figure("calibration", _figure(by_dataset, table["change"].iloc[1:]))


def changes_from(scores: pd.DataFrame, base: str) -> pd.DataFrame:
    """Return, by arm and dataset, the change from the arm `base`, averaged over k."""
    kinds = {"full": "full", **dict.fromkeys(PRUNERS, "pruned")}
    columns = {}
    for name, column in (("objective", "objective"), ("error", "test_error")):
        cells = summarise(scores, column)
        means = cells.groupby(["arm", "dataset", cells["method"].map(kinds)])["mean"].mean()
        before = means.loc[base].reindex(means.index.droplevel("arm")).to_numpy()
        change = means - before
        if name == "objective":
            change = (100 * change / before).mask(change == 0, 0.0)
        columns[name] = change.unstack().add_prefix(f"{name}_")
    return pd.concat(columns.values(), axis=1).reindex(columns=list(_CHANGES))


def _agreement(scores: pd.DataFrame) -> pd.DataFrame:
    # Greedy stands in for the pruners not run, so that cells weigh as they do in Tables 4-9.
    greedy = scores[scores["method"] == "greedy"]
    absent = sorted(set(PRUNERS) - set(scores["method"]))
    scores = pd.concat([scores, *(greedy.assign(method=method) for method in absent)])
    cells = pd.concat(
        compare_with_thesis(of_arm.drop(columns="arm")).assign(arm=arm)
        for arm, of_arm in scores.groupby("arm")
    )
    shares = agreement_shares(cells, ["arm"]).pivot(index="arm", columns="measure", values="share")
    return shares.reindex(columns=list(MEASURES))


def _describe(arm: str, rules: dict[str, Any], base: dict[str, Any]) -> str:
    changed = [f"{rule}: {value}" for rule, value in rules.items() if value != base[rule]]
    return style.label(", ".join(changed) or arm)


def _figure(by_dataset: pd.DataFrame, names: pd.Series) -> Figure:
    figure, grid = style.panels(2, 2, (8.5, 2.2 + 0.5 * len(names)), sharey=True)
    for axes, (column, heading) in zip(grid.flat, _CHANGES.items(), strict=True):
        axes.axvline(0, color="0.85", lw=0.8)
        for height, arm in enumerate(names.index):
            values = by_dataset.loc[arm, column]
            axes.plot(values, [height] * len(values), ".", color="0.55", label="One dataset")
            axes.plot(values.mean(), height, "|", color=style.OTHER, ms=12, mew=2, label="Mean")
        axes.set_xlabel(f"Change in {heading[0].lower()}{heading[1:]}")
    grid[0, 0].set_yticks(range(len(names)), names)
    grid[0, 0].invert_yaxis()
    style.legend_below(figure)
    return figure
