"""Tests over datasets (Demšar, 2006). The unit is the dataset, never the fold."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache
from itertools import combinations, permutations

import numpy as np
import pandas as pd
import scipy  # it loads `stats`, which is slow to import, on first use

from boostprune.study.statistics.summary import MEAN_DECIMALS

ALPHA = 0.05  # the default of the setting `significance`
CONFIDENCE = 0.95
FEW_DATASETS, REARRANGEMENTS = 10, 100_000
ENUMERATED = 13  # differences, up to which SciPy too gives an exact p-value despite ties
NOT_SHOWN = "not shown"
BY_F, BY_PERMUTATION = "Iman-Davenport", "Iman-Davenport by permutation"
MARGIN = 0.5  # points of test error within which two methods count as equivalent


@dataclass(frozen=True)
class Ranking:
    """Mean ranks (1 is the lowest error). If no test was possible, `note` says why.

    `iman_davenport_p` decides. For few datasets, or if all agree, it is from permutations, and
    `test` says so.
    """

    mean_ranks: pd.Series
    n_datasets: int
    chi_square: float = np.nan
    friedman_p: float = np.nan
    iman_davenport_f: float = np.nan
    iman_davenport_p: float = np.nan
    critical_difference: float = np.nan
    note: str = ""
    significance: float = ALPHA
    test: str = ""

    def worse(self, method: str, other: str) -> bool:
        """Whether Iman and Davenport's test rejects, and Nemenyi puts `method` behind `other`."""
        gap = self.mean_ranks[method] - self.mean_ranks[other]
        return bool(self.iman_davenport_p < self.significance and gap > self.critical_difference)

    def table(self) -> pd.DataFrame:
        """Return one row per method."""
        shared = {key: value for key, value in vars(self).items() if key != "mean_ranks"}
        return self.mean_ranks.rename_axis("method").reset_index(name="mean_rank").assign(**shared)


def rank_methods(means: pd.DataFrame, alpha: float = ALPHA) -> Ranking:
    """Run the Friedman test on a table of datasets by methods."""
    _check_complete(means)
    ranks = means.round(MEAN_DECIMALS).rank(axis=1)
    n, m = ranks.shape
    if n < 2 or m < 3:
        note = f"No test: it needs 2 datasets and 3 methods, and there are {n} and {m}."
        return Ranking(ranks.mean(), n, note=note, significance=alpha)
    if ranks.nunique(axis=1).eq(1).all():
        note = "No test: all methods are tied on every dataset."
        return Ranking(ranks.mean(), n, note=note, significance=alpha)
    chi_square, p = scipy.stats.friedmanchisquare(*ranks.to_numpy().T)
    unexplained = n * (m - 1) - chi_square  # 0 if all datasets agree on the order
    f = (n - 1) * chi_square / unexplained if unexplained > 1e-9 else np.inf
    q = _nemenyi_q(alpha, m)
    is_coarse = n < FEW_DATASETS or np.isinf(f)
    f_p = (
        _permutation_p(ranks.to_numpy())
        if is_coarse
        else scipy.stats.f.sf(f, m - 1, (m - 1) * (n - 1))
    )
    critical_difference = q * np.sqrt(m * (m + 1) / (6 * n))
    test = BY_PERMUTATION if is_coarse else BY_F
    return Ranking(ranks.mean(), n, chi_square, p, f, f_p, critical_difference, "", alpha, test)


@cache
def _nemenyi_q(alpha: float, n_methods: int) -> float:
    return scipy.stats.studentized_range.ppf(1 - alpha, n_methods, np.inf) / np.sqrt(2)


def _permutation_p(ranks: np.ndarray) -> float:
    """Return the share of rearrangements within each dataset whose ranks agree as well.

    It is exact if there are few. The F distribution would give 0 whenever all datasets agree.
    """
    n, m = ranks.shape
    if math.factorial(m) ** (n - 1) <= REARRANGEMENTS:
        sums, itself = ranks[:1], 0
        for row in ranks[1:]:  # the first can stay, as the methods' names do not matter
            sums = (sums[:, None] + np.array(list(permutations(row)))).reshape(-1, m)
    else:
        rng, itself = np.random.default_rng(0), 1
        sums = sum(rng.permuted(np.tile(row, (REARRANGEMENTS, 1)), axis=1) for row in ranks)  # type: ignore[assignment]
    as_extreme = np.square(sums).sum(axis=1) >= np.square(ranks.sum(axis=0)).sum() - 1e-9
    return float((as_extreme.sum() + itself) / (len(sums) + itself))


def _check_complete(means: pd.DataFrame) -> None:
    for row, column in np.argwhere(means.isna().to_numpy())[:1]:
        raise ValueError(
            f"Method {means.columns[column]} has no value for dataset {means.index[row]}. "
            "A test over datasets needs every method on every dataset."
        )


def nemenyi_p(means: pd.DataFrame) -> pd.DataFrame:
    """Return Nemenyi's p-value for every two methods."""
    from scikit_posthocs import posthoc_nemenyi_friedman

    _check_complete(means)
    table = posthoc_nemenyi_friedman(means.round(MEAN_DECIMALS).to_numpy())
    return table.set_axis(means.columns).set_axis(means.columns, axis=1)


def wilcoxon_p(differences: Iterable[float], alternative: str = "two-sided") -> float:
    """Return the signed-rank p-value; 1 if nothing differs.

    As in Demšar's Section 3.1.3, zero differences split their ranks between the two sums, and an
    odd one is left out.
    """
    values = np.round(list(differences), MEAN_DECIMALS)
    if np.isnan(values).any():
        raise ValueError("A difference is missing. Wilcoxon's test needs one for every dataset.")
    if not values.any():
        return 1.0
    values = np.append(values[values != 0], np.zeros(np.sum(values == 0) // 2 * 2))
    if len(values) <= ENUMERATED:
        return _enumerated_p(values, alternative)
    return float(scipy.stats.wilcoxon(values, zero_method="zsplit", alternative=alternative).pvalue)


def _enumerated_p(values: np.ndarray, alternative: str) -> float:
    """Try every choice of signs. With ties SciPy does the same, but one choice at a time."""
    sizes = np.abs(values)
    ranks = (sizes[:, None] > sizes).sum(axis=1) + ((sizes[:, None] == sizes).sum(axis=1) + 1) / 2
    sums = np.zeros(1)
    for rank in ranks[values != 0]:
        sums = np.append(sums, sums + rank)
    observed = ranks[values > 0].sum()
    less, greater = float(np.mean(sums <= observed)), float(np.mean(sums >= observed))
    return {"less": less, "greater": greater, "two-sided": min(2 * less, 2 * greater, 1.0)}[
        alternative
    ]


def holm(p_values: Iterable[float]) -> np.ndarray:
    """Return Holm's step-down adjusted p-values."""
    given = np.array(list(p_values), float)
    order, adjusted = np.argsort(given), np.empty(len(given))
    adjusted[order] = np.maximum.accumulate(given[order] * np.arange(len(given), 0, -1))
    return adjusted.clip(max=1)


def paired_tests(
    means: pd.DataFrame, pairs: Iterable[tuple[str, str]], alpha: float = ALPHA
) -> pd.DataFrame:
    """Compare each method with its reference, Holm-corrected over the pairs given.

    `outcome` is "worse", "better" or "not shown". `equivalent` is a separate finding: two
    one-sided Wilcoxon tests place the difference within the margin.
    """
    rows = []
    for method, reference in pairs:
        _check_complete(means[[method, reference]])
        gaps = means[method] - means[reference]
        within = max(wilcoxon_p(gaps - MARGIN, "less"), wilcoxon_p(gaps + MARGIN, "greater"))
        side = "worse" if wilcoxon_p(gaps, "greater") < wilcoxon_p(gaps, "less") else "better"
        rows.append((method, reference, len(gaps), gaps.mean(), wilcoxon_p(gaps), within, side))
    columns = ["method", "reference", "n", "difference", "holm_p", "equivalence_p", "outcome"]
    table = pd.DataFrame(rows, columns=columns)
    table["holm_p"], table["equivalence_p"] = holm(table["holm_p"]), holm(table["equivalence_p"])
    table["outcome"] = table["outcome"].where(table["holm_p"] < alpha, NOT_SHOWN)
    return table.assign(equivalent=table["equivalence_p"] < alpha)


def all_pairs(means: pd.DataFrame, alpha: float = ALPHA) -> pd.DataFrame:
    """Compare each method with every one in an earlier column."""
    return paired_tests(means, [(b, a) for a, b in combinations(means.columns, 2)], alpha)


def half_interval(values: pd.Series) -> float:
    """Return half the width of a 95% t interval for the mean of independent values."""
    n = len(values)
    return float(_t_quantile(n - 1) * values.sem()) if n > 1 else np.nan


def stratified_half_interval(values: pd.Series, strata: pd.Series) -> float:
    """The same for the mean of the strata's means, with Welch's degrees of freedom."""
    groups = values.groupby(strata)
    variances, sizes = groups.var() / groups.size(), groups.size()
    if variances.isna().any() or not variances.any():
        return float(variances.sum(skipna=False))
    freedom = variances.sum() ** 2 / (variances**2 / (sizes - 1)).sum()
    return float(_t_quantile(freedom) * variances.sum() ** 0.5 / len(sizes))


def _t_quantile(freedom: float) -> float:
    return float(scipy.special.stdtrit(freedom, (1 + CONFIDENCE) / 2))
