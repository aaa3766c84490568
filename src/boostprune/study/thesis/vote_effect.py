"""How much of pruning's lead is due to the vote?"""

import pandas as pd
from matplotlib.figure import Figure

from boostprune.output import style
from boostprune.output.tidy import read_csv
from boostprune.study.engine.job import Job
from boostprune.study.render.outputs import Outputs, analysis
from boostprune.study.statistics.comparisons import half_interval, wilcoxon_p
from boostprune.study.statistics.summary import by_method, summarise, with_vote
from boostprune.study.statistics.votes import BASES, VOTES
from boostprune.study.thesis.numbers import POOL_SIZE, PRUNERS, published

_REFERENCES = {"early_stopping": "the first k trees", "full": "all trees"}
_LOOKS = {
    "printed": ("#000000", "D"),
    "mixed": ("#D55E00", "o"),
    "majority": ("#0072B2", "s"),
    "weighted": ("#009E73", "^"),
}
_COLUMNS = ["basis", "reference", "k", "pruned", "baseline", "difference", "interval", "p", "n"]


@analysis
def vote_effect(job: Job, out: Outputs) -> None:
    """Write and draw the pruners' difference from each baseline, under each vote."""
    table = pruning_effects(read_csv(job.input["scores"]))
    out.csv("vote_effect", table)
    out.figure("vote_effect", _figure(table))


def pruning_effects(scores: pd.DataFrame) -> pd.DataFrame:
    """Return the mean error of the thesis's pruners less a baseline's, over datasets."""
    means = {vote: summarise(with_vote(scores, vote), "test_error") for vote in VOTES}
    if scores.loc[scores["method"] == "full", "k"].eq(POOL_SIZE).all():
        cells = means[VOTES[0]][["dataset", "k", "method"]]
        means = {"printed": published("test_error").merge(cells), **means}
    rows = []
    for basis, errors in means.items():
        for k, at_k in errors.groupby("k"):
            wide = by_method(at_k)
            pruned = wide.filter(PRUNERS).mean(axis=1)
            for reference in wide.filter(_REFERENCES) if pruned.notna().all() else []:
                gaps = pruned - wide[reference]
                levels = pruned.mean(), wide[reference].mean()
                tested = gaps.mean(), half_interval(gaps), wilcoxon_p(gaps), len(gaps)
                rows.append((basis, reference, k, *levels, *tested))
    return pd.DataFrame(rows, columns=_COLUMNS)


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
