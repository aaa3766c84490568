"""How much of pruning's lead is due to the vote?"""

import pandas as pd
from matplotlib.figure import Figure

from boostprune.output import style
from boostprune.output.tidy import read_csv
from boostprune.study.engine.job import Job
from boostprune.study.render.outputs import Outputs, analysis
from boostprune.study.statistics.comparisons import half_interval, wilcoxon_p
from boostprune.study.statistics.summary import MEAN_DECIMALS, by_method, summarise, with_vote
from boostprune.study.statistics.votes import BASES, VOTES
from boostprune.study.thesis.numbers import POOL_SIZE, PRUNERS, published

_REFERENCES = {"early_stopping": "the first k trees", "full": "all trees"}
_LOOKS = {
    "printed": ("#000000", "D"),
    "mixed": ("#D55E00", "o"),
    "majority": ("#0072B2", "s"),
    "weighted": ("#009E73", "^"),
}
TIE = 10.0**-MEAN_DECIMALS  # what the rounding of means can add
_COLUMNS = ["basis", "reference", "k", "pruned", "baseline", "difference", "interval", "p", "n"]


@analysis
def vote_effect(job: Job, out: Outputs) -> None:
    """Write and draw the pruners' difference from each baseline, under each vote."""
    scores = read_csv(job.input["scores"])
    table, by_dataset = pruning_effects(scores), dataset_effects(scores)
    out.csv("vote_effect", table)
    out.csv("vote_effect_by_dataset", by_dataset)
    out.figure("vote_effect", _figure(table))
    out.figure("vote_effect_by_dataset", _dataset_figure(by_dataset))


def dataset_effects(scores: pd.DataFrame) -> pd.DataFrame:
    """Return the mean error of the thesis's pruners less a baseline's, on each dataset.

    The reference "weighted_pruned" is the same pruned ensembles, voting with their weights.
    """
    means = {vote: summarise(with_vote(scores, vote), "test_error") for vote in VOTES}
    if scores.loc[scores["method"] == "full", "k"].eq(POOL_SIZE).all():
        cells = means[VOTES[0]][["dataset", "k", "method"]]
        means = {"printed": published("test_error").merge(cells), **means}
    wide = {
        basis: by_method(errors, ["k", "dataset"]) for basis, errors in means.items() if len(errors)
    }
    wide["majority"]["weighted_pruned"] = wide["weighted"].filter(PRUNERS).mean(axis=1)
    parts = [
        pd.DataFrame({"pruned": errors.filter(PRUNERS).mean(axis=1), "baseline": errors[reference]})
        .reset_index()
        .assign(basis=basis, reference=reference)
        for basis, errors in wide.items()
        for reference in errors.filter([*_REFERENCES, "weighted_pruned"])
    ]
    table = pd.concat(parts).dropna()[["basis", "reference", "k", "dataset", "pruned", "baseline"]]
    return table.assign(difference=table["pruned"] - table["baseline"])


def pruning_effects(scores: pd.DataFrame) -> pd.DataFrame:
    """Summarise those over datasets. `wins` counts the datasets on which pruning is better."""
    rows = []
    for keys, part in dataset_effects(scores).groupby(_COLUMNS[:3], sort=False):
        gaps, levels = part["difference"], part[["pruned", "baseline"]].mean()
        tested = gaps.mean(), half_interval(gaps), wilcoxon_p(gaps), len(gaps)
        rows.append((*keys, *levels, *tested, gaps.median(), int((gaps < -TIE).sum())))
    return pd.DataFrame(rows, columns=[*_COLUMNS, "median", "wins"])


def _dataset_figure(table: pd.DataFrame) -> Figure:
    table = table[(table["reference"] == "early_stopping") & (table["basis"] != "printed")]
    datasets = (
        table[table["basis"] == "majority"]
        .groupby("dataset")["difference"]
        .mean()
        .sort_values()
        .index
    )
    sizes = table["k"].unique().tolist()[:3] or [0]
    figure, (panels,) = style.panels(
        1, len(sizes), (8, 1.6 + 0.19 * len(datasets)), sharex=True, sharey=True
    )
    for axes, k in zip(panels, sizes, strict=True):
        axes.axvline(0, color="0.6", lw=0.8)
        for basis, points in table[table["k"] == k].groupby("basis", sort=False):
            colour, marker = _LOOKS[basis]
            places = datasets.get_indexer(points["dataset"])
            axes.plot(
                points["difference"], places, marker, color=colour, mfc="none", label=BASES[basis]
            )
        axes.set(title=f"k = {k}", yticks=range(len(datasets)), yticklabels=datasets)
        axes.grid(axis="y", color="0.93")
    panels[len(sizes) // 2].set_xlabel(
        "Pruned − early stopping (points); below 0, pruning is better"
    )
    style.legend_below(figure)
    return figure


def _figure(table: pd.DataFrame) -> Figure:
    figure, (pair,) = style.panels(1, 2, (8, 4), sharey=True)
    step = 0.035 * max(table["k"].max() - table["k"].min(), 1)  # so that intervals do not overlap
    for axes, (reference, name) in zip(pair, _REFERENCES.items(), strict=True):
        axes.axhline(0, color="0.6", lw=0.8)
        for place, (basis, (colour, marker)) in enumerate(_LOOKS.items()):
            points = table[(table["basis"] == basis) & (table["reference"] == reference)]
            if len(points):
                x, label = points["k"] + step * (place - 1.5), BASES[basis]
                look = {"fmt": marker, "color": colour, "ms": 6, "label": label}
                axes.errorbar(x, points["difference"], points["interval"], **look)
        axes.set(title=f"Pruned against {name}", xlabel="Trees kept, k")
        axes.set_xticks(table["k"].unique().tolist())
    pair[0].set_ylabel("Difference in test error (points)\nBelow 0, pruning is better")
    style.legend_below(figure)
    return figure
