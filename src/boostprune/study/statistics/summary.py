"""Means over splits, in the shapes that the analyses share."""

import pandas as pd

from boostprune.output import style
from boostprune.study.statistics.votes import is_weighted

MEAN_DECIMALS = 4  # means are rounded before ranking, so that ties are ties


def summarise(scores: pd.DataFrame, column: str) -> pd.DataFrame:
    """Return mean, sd and n by dataset, arm (if any), k and method.

    As in the thesis, `full` is repeated under each k, and its g̃ is multiplied by k²/T².
    """
    cell = ["dataset", "arm"] if "arm" in scores else ["dataset"]
    is_full = scores["method"] == "full"
    pruned = scores[~is_full]
    full = scores[is_full].rename(columns={"k": "T"}).merge(pruned[[*cell, "k"]].drop_duplicates())
    full["objective"] *= (full["k"] / full["T"]) ** 2
    values = pd.concat([full, pruned]).groupby([*cell, "k", "method"])[column]
    return values.agg(mean="mean", sd="std", n="size").round(MEAN_DECIMALS).reset_index()


def by_method(
    summary: pd.DataFrame, index: str | list[str] = "dataset", values: str = "mean"
) -> pd.DataFrame:
    """Return one column per method, in the thesis's order."""
    wide = summary.pivot(index=index, columns="method", values=values)
    return wide[style.in_order(wide.columns)]


def with_vote(scores: pd.DataFrame, vote: str) -> pd.DataFrame:
    """Return per-split scores with the errors that `vote` gives."""
    weighted = scores["method"].map(lambda method: is_weighted(vote, method))
    errors = {
        error: scores[f"{error}_weighted"].where(weighted, scores[f"{error}_majority"])
        for error in ("test_error", "train_error")
    }
    return scores.assign(**errors)
