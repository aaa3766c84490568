"""A score with its uncertainty, from leaving out each of some groups of rows (a jackknife)."""

from collections.abc import Callable
from functools import cache, cached_property

import numpy as np
from scipy.special import stdtrit

GROUPS = 40
FEWEST_FOR_A_BOUND = 20  # rows, below which none is trusted
NO_GROUP = -1


def deal_groups(n_rows: int, strata: np.ndarray | None) -> np.ndarray:
    """Return each row's group. A class is spread over the groups, so that none takes it along."""
    order = np.random.default_rng(0).permutation(n_rows)
    if strata is not None:
        order = order[np.argsort(strata[order], kind="stable")]
    groups = np.empty(n_rows, np.int64)
    groups[order] = np.arange(n_rows) % GROUPS
    return groups


class Estimate:
    """A score on some rows. Subtracting another on the same rows gives the paired difference.

    `without` gives the score without one of `n_groups` groups. `step` is one row's share of a
    classifier's rows. `reach` gives what one row can really change, which is far more for a score
    that rests on a rare class. It is `step` unless it is given.
    """

    def __init__(
        self,
        without: Callable[[int], float],
        n_groups: int,
        step: float = 0.0,
        reach: Callable[[], float] | None = None,
    ) -> None:
        self.without, self.n_groups, self.step = cache(without), n_groups, step
        self.reach = cache(reach or (lambda: step))

    @property
    def value(self) -> float:
        """The score on all rows."""
        return float(self.without(NO_GROUP))

    @cached_property
    def standard_error(self) -> float:
        """How far the score would vary between samples of this size; NaN if that is unknown."""
        if self.n_groups < 2:
            return np.nan
        scores = [self.without(group) for group in range(self.n_groups)]
        return float(np.sqrt((self.n_groups - 1) * np.var(scores)))

    def margin(self, confidence: float = 0.975) -> float:
        """Return the distance to Student's one-sided bound: by default, half a 95% interval."""
        return self._quantile(confidence) * self.standard_error

    def safe_margin(self, confidence: float = 0.975) -> float:
        """Return that of a difference, with room for rows on which the models differ unseen.

        Models that agree on 15 positives may still differ on a fifth of all. The rows that would
        take the difference to its bound add to the variance, as in Wilson's interval. For a count
        of changed rows, this is close to Poisson's exact bound: three rows at 95% if none is seen.
        """
        half = -np.log1p(-confidence) * self.reach() / 2
        return float(half + np.hypot(self.margin(confidence), half))

    def is_shown_above(self, limit: float, confidence: float = 0.95) -> bool:
        """Whether the safe lower bound reaches `limit`. This is the test of a user's tolerance."""
        if self.n_groups < FEWEST_FOR_A_BOUND:
            return False
        return self.value >= limit and self.value - limit >= self.safe_margin(confidence)

    def is_surely_above(self, limit: float, confidence: float = 0.95) -> bool:
        """Whether Student's bound reaches `limit`, with one `step` added to the spread.

        This is for the product's own rules of choice. It is too narrow to quote for a rare class.
        """
        if self.n_groups < FEWEST_FOR_A_BOUND:
            return False
        if not self.value >= limit:
            return False
        spread = float(np.hypot(self.standard_error, self.step))
        return self.value - limit >= self._quantile(confidence) * spread

    def _quantile(self, confidence: float) -> float:
        return float(stdtrit(max(self.n_groups - 1, 1), confidence))

    def __sub__(self, other: "Estimate") -> "Estimate":
        return Estimate(
            lambda group: self.without(group) - other.without(group),
            self.n_groups,
            self.step,
            lambda: max(self.reach(), other.reach()),
        )

    def apply(self, function: Callable[[float], float]) -> "Estimate":
        """Return a function of the score, such as its root."""
        return Estimate(lambda group: function(self.without(group)), self.n_groups, self.step)

    def __mul__(self, factor: float) -> "Estimate":
        return Estimate(
            lambda group: factor * self.without(group),
            self.n_groups,
            self.step,
            lambda: abs(factor) * self.reach(),
        )


def mean_of(values: np.ndarray, weights: np.ndarray, groups: np.ndarray) -> Estimate:
    """Return the weighted mean of one value a row."""
    sums, masses = (np.append(np.bincount(groups, w), 0) for w in (values * weights, weights))
    means = (sums.sum() - sums) / np.maximum(masses.sum() - masses, np.finfo(float).tiny)
    return Estimate(means.__getitem__, len(means) - 1)  # the last is that without NO_GROUP
