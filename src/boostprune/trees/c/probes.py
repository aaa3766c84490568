"""The inputs at which a header is most likely to part from its model."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from boostprune.trees.c import floats
from boostprune.trees.c.bits import members_of
from boostprune.trees.c.categories import UNKNOWN_CODE
from boostprune.trees.c.features import Features
from boostprune.trees.c.inputs import Inputs, Rule, Test
from boostprune.trees.c.sums import Walk

SMALLEST_PROBE, LARGEST_PROBE = 1e-25, 1e25  # beyond which a scaler could leave the floats
MOST_CATEGORY_PROBES = 500_000  # of one feature; each category is still tried on some split
SHORT_DIGITS = 6  # which every float keeps apart


class Probes(NamedTuple):
    """Values of the header's type, each with the position of the split that it is for."""

    splits: np.ndarray
    values: np.ndarray

    def take(self, which: np.ndarray) -> "Probes":
        """Return some of the probes."""
        return Probes(self.splits[which], self.values[which])


def of_feature(inputs: Inputs, feature: int, splits: np.ndarray, rules: list[Rule]) -> Probes:
    """Return the probes for the splits of one feature, which stand at `splits` among all."""
    features, tests = inputs.features, [rule.test for rule in rules]
    special = [np.nan] * bool(features.accepting([feature], np.nan))
    if feature in features.codings or any(test.codes is not None for test in tests):
        special += [UNKNOWN_CODE] * features.takes_unknown(feature)
        own = _categories(_codes(features, feature, tests), tests, splits)
    elif inputs.options.is_whole:
        least, most = inputs.options.whole_range
        markers = [m for m in features.markers_of(feature) if abs(m) <= most and m == round(m)]
        special = [] if feature in inputs.lowest.readings else special
        takes_lowest = feature in inputs.lowest.readings or feature in inputs.lowest.markers
        special += [0.0, least, most, *markers, *[least - 1] * takes_lowest]
        own = _beside_integers(tests, splits)
        own = own.take(abs(own.values) <= most)
    else:
        special += [0.0, *features.markers_of(feature)]
        special += [end for end in (-np.inf, np.inf) if features.accepting([feature], end)]
        own = _beside_thresholds(tests, splits, inputs.dtype)
    sizes = abs(own.values)
    is_plain = (sizes == 0) | ((sizes >= SMALLEST_PROBE) & (sizes <= LARGEST_PROBE))
    parts = [own.take(is_plain), *(Probes(splits, np.full(len(splits), v)) for v in special)]
    at, values = map(np.concatenate, zip(*parts, strict=True))
    return Probes(at, values.astype(inputs.dtype).astype(float))


def _codes(features: Features, feature: int, tests: list[Test]) -> np.ndarray:
    if feature in features.codings:
        return np.array(list(features.codings[feature].codes.values()))
    return np.arange(max((test.codes or 0).bit_length() for test in tests) + 1)


def _categories(codes: np.ndarray, tests: list[Test], splits: np.ndarray) -> Probes:
    if len(codes) * len(splits) <= MOST_CATEGORY_PROBES:
        return Probes(splits.repeat(len(codes)), np.tile(codes, len(splits)))
    # The splits share the categories out, and each also gets both sides of where its list ends.
    each = MOST_CATEGORY_PROBES // len(splits) + 1
    at, values = [splits.repeat(each)], [np.resize(codes, each * len(splits))]
    for split, test in zip(splits, tests, strict=True):
        is_member = members_of(test.codes or 0, codes.max() + 1)[codes]
        changes = np.flatnonzero(np.diff(is_member))[:each]
        values.append(codes[np.append(changes, changes + 1)])
        at.append(np.full(2 * len(changes), split))
    return Probes(np.concatenate(at), np.concatenate(values))


def _beside_thresholds(tests: list[Test], splits: np.ndarray, dtype: Any) -> Probes:
    """The last value that passes and the first that fails, and the short decimals around them."""
    last = np.array([test.threshold for test in tests], dtype)
    values = [last, floats.above(last), *floats.decimals_around(last, SHORT_DIGITS)]
    ends = np.array([end for test in tests for gap in test.gaps for end in gap[1:]], dtype)
    at = [splits] * len(values) + [splits.repeat([2 * len(test.gaps) for test in tests])]
    return Probes(np.concatenate(at), np.concatenate([*values, ends]))


def _beside_integers(tests: list[Test], splits: np.ndarray) -> Probes:
    """The integers on the two sides of each threshold, and of each end of a gap."""
    lasts = [
        [test.threshold, *(end for gap in test.gaps for end in (gap.low - 1, gap.high))]
        for test in tests
    ]
    at, values = splits.repeat(list(map(len, lasts))), np.concatenate(lasts)
    return Probes(np.tile(at, 2), np.append(values, values + 1))


def rows_to_splits(
    walk: Walk, blank: np.ndarray, values: dict[int, np.ndarray]
) -> Iterator[np.ndarray]:
    """Yield rows that reach each split of a tree, and take it at the edges of its two sides.

    `values` has by feature the ascending ones to choose from, with any NaN last.
    """
    waiting: list[tuple[int, int, np.ndarray, dict]] = [(0, len(walk.tests), blank, {})]
    while waiting:
        node, n_below, row, narrowed = waiting.pop()
        test, n_passed = walk.tests[node], walk.counts[node]
        possible = narrowed.get(test.feature, values[test.feature])
        passes = test.passes(possible)
        # Wherever the outcome changes: at a threshold, a gap, a missing value or a category.
        changes = np.flatnonzero(np.diff(passes))[-3:]
        for value in possible[np.union1d(changes, changes + 1)]:
            yield _with(row, test.feature, value)
        for child, count, left in (
            (node + 1, n_passed, possible[passes]),
            (node + 1 + n_passed, n_below - 1 - n_passed, possible[~passes]),
        ):
            if count and len(left):
                reaching = _with(row, test.feature, left[len(left) // 2])
                waiting.append((child, count, reaching, narrowed | {test.feature: left}))


def _with(row: np.ndarray, feature: int, value: float) -> np.ndarray:
    changed = row.copy()
    changed[feature] = value
    return changed
