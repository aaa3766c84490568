"""Number each feature's values. Every distinct value is one bin, so nothing is approximated."""

from typing import NamedTuple

import numpy as np

MAX_CATEGORIES = 1000


class Bins(NamedTuple):
    """Training rows as bin numbers. Each feature's bins ascend, and its last means "missing"."""

    of_row: np.ndarray  # (features, rows)
    first: np.ndarray  # (features + 1,) where each feature's bins start
    common: np.ndarray  # (features,) the most frequent bin
    categorical: np.ndarray  # (features,)
    value: np.ndarray  # (bins,)


def bin_rows(X: np.ndarray, n_categories: np.ndarray) -> Bins:
    """Bin `X`, where NaN is missing and a column with `n_categories` > 0 holds category codes."""
    if n_categories.max() > MAX_CATEGORIES:
        raise ValueError(
            f"Feature {n_categories.argmax()} has {n_categories.max()} categories; "
            f"the limit is {MAX_CATEGORIES}."
        )
    n_rows, n_features = X.shape
    of_row = np.empty((n_features, n_rows), np.uint32)
    first = np.zeros(n_features + 1, np.int64)
    common = np.empty(n_features, np.int64)
    values = []
    for feature, column in enumerate(X.T):
        distinct, bin_, counts = np.unique(column, return_inverse=True, return_counts=True)
        n_known = len(distinct) - np.isnan(distinct[-1])  # NaN sorts last
        values.append(np.append(distinct[:n_known], np.nan))
        of_row[feature] = first[feature] + bin_
        common[feature] = first[feature] + counts[: max(n_known, 1)].argmax()
        first[feature + 1] = first[feature] + n_known + 1
    return Bins(of_row, first, common, n_categories > 0, np.concatenate(values))
