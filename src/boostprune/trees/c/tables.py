"""The tables of a header's distinct tests, each kind in the fewest bits."""

from typing import Any

import numpy as np

from boostprune.trees.c import floats
from boostprune.trees.c.bits import Field, first_member, is_range, members_of
from boostprune.trees.c.inputs import Test

LARGEST_WHOLE = 2**15
WORTH_THE_CODE = 8 * 70, 8 * 110  # the bits that whole thresholds, and ranges, must save


class Tables:
    """The tests are `ordered` by kind: whole thresholds, other thresholds, ranges of codes, sets.

    A whole threshold is a multiple of a half. If `is_strict`, a row passes below its threshold,
    which keeps XGBoost's whole ones whole. `numbers` has the other thresholds, and then the ends of
    the `gaps`, of which those that pass come first. The `fields` go into the stream of bits.
    """

    def __init__(self, tests: set[Test], dtype: Any) -> None:
        listed = sorted(tests, key=_in_order)
        numeric = [test for test in listed if test.codes is None]
        numeric, whole, others = self._by_size([t.threshold for t in numeric], numeric, dtype)
        ranges, sets = _ranges_and_sets([test for test in listed if test.codes is not None])
        self.ordered = numeric + ranges + sets
        self.place_of = {test: place for place, test in enumerate(self.ordered)}
        self.n_whole, self.n_floats = len(whole.numbers), len(others)
        self.n_ranges, self.n_sets = len(ranges), len(sets)
        self.missing_ways = {test.if_missing for test in tests}
        self.gaps = sorted({gap for test in numeric for gap in test.gaps}, reverse=True)
        self.n_passing_gaps = sum(gap.passes for gap in self.gaps)
        self.numbers = np.append(others, np.array([gap[1:] for gap in self.gaps], dtype))
        self.set_bits, self.n_codes = _n_codes(sets), _n_codes(ranges + sets)
        self.most_gaps = max((len(test.gaps) for test in numeric), default=0)
        number = {gap: place for place, gap in enumerate(self.gaps, 1)}
        gap_numbers = np.zeros((len(numeric), self.most_gaps), int)
        for row, test in zip(gap_numbers, numeric, strict=True) if self.gaps else ():
            row[: len(test.gaps)] = [number[gap] for gap in test.gaps]
        masks = [test.codes or 0 for test in ranges]
        self.fields = {
            "tests": Field.of([self._entry(test) for test in self.ordered]),
            "gaps": Field.of(gap_numbers.ravel()),
            "whole": whole,
            "firsts": Field.of([first_member(mask) for mask in masks]),
            "spans": Field.of([mask.bit_count() - 1 for mask in masks]),
            "sets": Field(np.ravel([members_of(t.codes or 0, self.set_bits) for t in sets]), 1),
        }

    @property
    def has_flags(self) -> bool:
        """Whether each test says where a missing value goes, as they differ in it."""
        return len(self.missing_ways) > 1

    def _entry(self, test: Test) -> int:
        return test.feature << 1 | test.if_missing if self.has_flags else test.feature

    def _by_size(
        self, thresholds: list[float], tests: list[Test], dtype: Any
    ) -> tuple[list[Test], Field, np.ndarray]:
        """Return the tests with the whole ones first, their halves, and the other thresholds."""
        at_most = np.array(thresholds, dtype)
        below = floats.above(at_most)
        can_be_strict = np.isfinite(below).all() and np.isfinite(at_most).all()
        self.is_strict = bool(can_be_strict and _is_whole(below).sum() > _is_whole(at_most).sum())
        limits = below if self.is_strict else at_most
        is_whole = _is_whole(limits)
        halves = (2 * limits[is_whole]).astype(np.int64)
        bits = int(np.ptp(halves)).bit_length() if len(halves) else 0
        if not is_whole.all() and len(halves) * (8 * limits.itemsize - bits) < WORTH_THE_CODE[0]:
            is_whole, halves = np.zeros_like(is_whole), halves[:0]
        self.least = int(halves.min()) if len(halves) else 0
        ordered = [tests[place] for place in np.argsort(~is_whole, kind="stable")]
        return ordered, Field.of(halves - self.least), limits[~is_whole]


def _ranges_and_sets(tests: list[Test]) -> tuple[list[Test], list[Test]]:
    """Set apart the tests that neighbouring codes pass, as under one-hot and ordinal encoders."""
    ranges, sets = (
        [t for t in tests if is_range(t.codes or 0) == is_it] for is_it in (True, False)
    )
    apart = 2 * len(ranges) * _n_codes(ranges).bit_length() + len(sets) * _n_codes(sets)
    saved = len(tests) * _n_codes(tests) - apart
    return (ranges, sets) if saved > WORTH_THE_CODE[1] else ([], tests)


def _n_codes(tests: list[Test]) -> int:
    return max([1, *((test.codes or 0).bit_length() for test in tests)])


def _in_order(test: Test) -> tuple:
    return test.feature, test.threshold, test.codes or 0, test.if_missing, test.gaps


def _is_whole(thresholds: np.ndarray) -> np.ndarray:
    small = np.where(abs(thresholds) < LARGEST_WHOLE, thresholds, 0.25)
    return 2 * small == np.rint(2 * small)
