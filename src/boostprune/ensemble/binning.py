"""Sort the training rows once, for all the trees that will be grown on them.

Every distinct value of a feature is one bin, so nothing is approximated.
"""

from typing import NamedTuple

import numpy as np

MAX_LEVELS = 1000
MAX_HISTOGRAM_CELLS = 500_000_000  # bins x classes: 4 GB


class Bins(NamedTuple):
    """Training rows as bin numbers. Each feature's bins ascend, and its last means "missing"."""

    of_cell: np.ndarray  # (features, rows)
    first: np.ndarray  # (features + 1,) where each feature's bins start
    common: np.ndarray  # (features,) the most frequent bin
    nominal: np.ndarray  # (features,)
    value: np.ndarray  # (bins,)
    feature: np.ndarray  # (bins,)
    # Each row's bins other than the common ones, whose weight follows by subtraction.
    entries: np.ndarray
    row_start: np.ndarray  # (rows + 1,)


def bin_rows(X: np.ndarray, n_levels: np.ndarray, n_classes: int) -> Bins:
    """Bin `X`, where NaN is missing and a column with `n_levels` > 0 holds level codes."""
    if n_levels.max() > MAX_LEVELS:
        raise ValueError(
            f"Feature {n_levels.argmax()} has {n_levels.max()} levels; the limit is {MAX_LEVELS}."
        )
    n_rows, n_features = X.shape
    of_cell = np.empty((n_features, n_rows), np.uint32)
    first = np.zeros(n_features + 1, np.int64)
    common = np.empty(n_features, np.int64)
    values = []
    for feature, column in enumerate(X.T):
        known = ~np.isnan(column)
        distinct, counts = np.unique(column[known], return_counts=True)
        of_cell[feature] = first[feature] + np.searchsorted(distinct, column)  # NaN sorts last
        values.append(np.append(distinct if known.any() else 0.0, np.nan))
        of_cell[feature, ~known] = first[feature] + len(values[-1]) - 1
        common[feature] = first[feature] + (counts.argmax() if known.any() else 0)
        first[feature + 1] = first[feature] + len(values[-1])
    if first[-1] * n_classes > MAX_HISTOGRAM_CELLS:
        raise ValueError(
            f"{first[-1]:,} distinct values x {n_classes} classes exceed the limit of "
            f"{MAX_HISTOGRAM_CELLS:,}. Round the features or use fewer rows."
        )
    uncommon = common != of_cell.T
    return Bins(
        of_cell=of_cell,
        first=first,
        common=common,
        nominal=n_levels > 0,
        value=np.concatenate(values),
        feature=np.repeat(np.arange(n_features, dtype=np.uint32), np.diff(first)),
        entries=of_cell.T[uncommon],
        row_start=np.append(0, uncommon.sum(axis=1).cumsum()).astype(np.uint64),
    )
