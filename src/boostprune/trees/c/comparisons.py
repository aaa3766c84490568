"""Break a test into the plain comparisons that the code and the table of jumps are made of."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from boostprune.trees.c import floats
from boostprune.trees.c.bits import first_member, is_range, members_of
from boostprune.trees.c.inputs import Test
from boostprune.trees.c.options import INPUT_TYPES, HeaderOptions


class Comparison(NamedTuple):
    """It holds from `low` to `high`, or else for the categories whose bits are in `codes`.

    Among integers a missing value is a number, so only NaN needs `if_missing`.
    """

    feature: int
    low: float
    high: float
    codes: int = 0
    if_missing: bool = False

    def holds(self, values: np.ndarray) -> np.ndarray:
        """Return for which of the feature's inputs it holds."""
        if self.codes:
            return Test(self.feature, 0.0, self.codes, False).passes(values)
        return (self.low <= values) & (values <= self.high) | (np.isnan(values) & self.if_missing)


class Condition(NamedTuple):
    """The first of the `exceptions` that holds gives its outcome, and otherwise `last` decides."""

    last: Comparison
    exceptions: tuple[tuple[Comparison, bool], ...] = ()

    @property
    def comparisons(self) -> list[Comparison]:
        """All, in the order in which they are made."""
        return [*(comparison for comparison, _ in self.exceptions), self.last]

    def implies(self, other: "Condition") -> bool:
        """Whether every row that passes is known to pass another condition of the same feature."""
        own, wider = self.last, other.last
        if self.exceptions or other.exceptions or own.codes or wider.codes:
            return False
        return (
            wider.low <= own.low and own.high <= wider.high and own.if_missing <= wider.if_missing
        )


def condition_of(test: Test, options: HeaderOptions) -> tuple[Condition | None, bool]:
    """Return a test's condition and whether it is the opposite, or None and the only outcome."""
    feature = test.feature
    if options.is_whole:
        marker = options.whole_range[0] - 1.0
        missing = Comparison(feature, marker, marker)
    else:
        missing = Comparison(feature, np.inf, -np.inf, if_missing=True)
    exceptions = [(Comparison(feature, gap.low, gap.high), gap.passes) for gap in test.gaps]
    if test.codes is None:
        last = _of_threshold(test, options)
    else:
        exceptions += [(missing, True)] * test.if_missing
        last = _of_codes(feature, test.codes, options)
    if isinstance(last, Comparison):
        return Condition(last, tuple(exceptions)), False
    while exceptions and exceptions[-1][1] == last:
        exceptions.pop()
    if not exceptions:
        return None, last
    others = tuple((comparison, outcome != last) for comparison, outcome in exceptions[:-1])
    return Condition(exceptions[-1][0], others), last


def _of_threshold(test: Test, options: HeaderOptions) -> Comparison | bool:
    if not options.is_whole:
        is_certain = test.threshold == np.inf and test.if_missing
        return is_certain or Comparison(test.feature, -np.inf, test.threshold, 0, test.if_missing)
    least, most = options.whole_range
    low = float(least - test.if_missing)
    if test.threshold < low or (test.threshold == most and test.if_missing):
        return test.threshold == most
    return Comparison(test.feature, low, test.threshold)


def _of_codes(feature: int, codes: int, options: HeaderOptions) -> Comparison | bool:
    if not is_range(codes):
        return bool(codes) and Comparison(feature, 0.0, 0.0, codes)
    end = codes.bit_length()
    if options.is_whole:
        return Comparison(feature, float(first_member(codes)), end - 1.0)
    high = floats.below(np.array([end], INPUT_TYPES[options.inputs]))  # libraries drop a fraction
    return Comparison(feature, float(first_member(codes)), float(high[0]))


class Sets:
    """The distinct sets of categories. Eight share a row of `table`, which has a byte a code."""

    def __init__(self, masks: Iterable[int]) -> None:
        self.masks = list(masks)
        self.n_codes = max((mask.bit_length() for mask in self.masks), default=0)
        self.n_bytes = -(-len(self.masks) // 8) * self.n_codes

    @property
    def table(self) -> np.ndarray:
        """The bytes, row by row."""
        members = [members_of(mask, self.n_codes) for mask in self.masks]
        return np.packbits(members, axis=0, bitorder="little").ravel()
