"""Intervals for the curves of one dataset."""

import pandas as pd

from boostprune.study.statistics.comparisons import half_interval
from boostprune.study.statistics.summary import by_method, summarise


def repeat_means(scores: pd.DataFrame, column: str, folds: int) -> pd.DataFrame:
    """Return each repeat's mean, by k and repeat, with a column for each method.

    The folds of one repeat share their training rows, so they are no independent samples.
    """
    repeats = scores.groupby(scores["split"] // folds)
    means = {repeat: by_method(summarise(own, column), "k") for repeat, own in repeats}
    return pd.concat(means, names=["repeat"])


def with_interval(values: pd.Series) -> tuple[pd.Index, pd.Series, tuple[pd.Series, pd.Series]]:
    """Return k, the mean over repeats, and the ends of its 95% interval."""
    mean, half = values.groupby("k").mean(), values.groupby("k").agg(half_interval)
    return mean.index, mean, (mean - half, mean + half)
