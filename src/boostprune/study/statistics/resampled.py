"""The corrected resampled t-test (Nadeau and Bengio, 2003), for the splits of one dataset."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from scipy import stats

from boostprune.study.statistics.comparisons import CONFIDENCE, NOT_SHOWN, holm

_NO_SPREAD = 1e-5  # scores are stored with six decimals


def overlaps(index: pd.DataFrame) -> pd.Series:
    """Return each dataset's test rows over its training rows, from the index of its splits.

    Fresh draws of generated data share no rows, and need no correction.
    """
    splits = index.drop_duplicates(["dataset", "split"]).groupby("dataset")
    ratios = splits["n_test"].sum() / splits["n_train"].sum()
    return ratios.mask(splits["splitting"].first() == "fresh draws", 0.0)


def corrected_t_test(differences: pd.Series, overlap: float) -> dict[str, float]:
    """Test that the mean of n differences is 0, with the variance (1/n + overlap) s².

    Splits without a value are left out. Differences that never vary allow no test.
    """
    differences = differences.dropna()
    n, mean, spread = len(differences), differences.mean(), differences.std()
    found = {"n": n, "difference": mean, "interval": np.nan, "overlap": overlap}
    if not spread > _NO_SPREAD:
        return found | {"t": np.nan, "p": np.nan}
    error = spread * np.sqrt(1 / n + overlap)
    found["interval"] = error * stats.t.ppf((1 + CONFIDENCE) / 2, n - 1)
    return found | {"t": mean / error, "p": 2 * stats.t.sf(abs(mean / error), n - 1)}


def t_tests(
    scores: pd.DataFrame,
    column: str,
    pairs: Sequence[tuple[str, str]],
    overlap: pd.Series,
    alpha: float,
    *,
    is_loss: bool = True,
) -> pd.DataFrame:
    """Compare each method with its reference on each dataset, Holm-corrected over the pairs.

    `scores` has one row for each dataset, split and method.
    """
    rows = []
    for dataset, own in scores.groupby("dataset"):
        values = own.pivot(index="split", columns="method", values=column)
        rows += [
            {"dataset": dataset, "method": method, "reference": reference}
            | corrected_t_test(values[method] - values[reference], overlap[dataset])
            for method, reference in pairs
        ]
    table = pd.DataFrame(rows)
    corrected = table["p"].fillna(1).groupby(table["dataset"]).transform(holm)
    table["holm_p"] = corrected.where(table["p"].notna())
    sides = np.where((table["difference"] < 0) == is_loss, "better", "worse")
    return table.assign(outcome=np.where(table["holm_p"] < alpha, sides, NOT_SHOWN))
