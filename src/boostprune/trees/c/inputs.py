"""Turn each split into a test of the numbers that a C program passes.

A pipeline's steps and a library's own encoding are folded in by asking them: where a threshold
falls, and where each category and a missing value go.
"""

from collections import defaultdict
from typing import Any, NamedTuple

import numpy as np
from sklearn.utils import _safe_indexing as take_rows  # public despite its name

from boostprune.core.wrappers import Shell
from boostprune.trees.c import floats, integers
from boostprune.trees.c.bits import as_mask, members_of
from boostprune.trees.c.categories import MOST_CODES, UNKNOWN_CODE, by_position
from boostprune.trees.c.features import Features
from boostprune.trees.c.lowest import Lowest, read_lowest
from boostprune.trees.c.options import INPUT_TYPES, HeaderOptions, as_rows
from boostprune.trees.c.several import check_exportable
from boostprune.trees.c.thresholds import Thresholds
from boostprune.trees.formats.base import Format


class Gap(NamedTuple):
    """The numbers from `low` to `high` count as missing, and all pass a test or all fail it."""

    passes: bool
    low: float
    high: float


class Test(NamedTuple):
    """A row passes if its value is at most `threshold`, or if its code's bit is in `codes`."""

    feature: int
    threshold: float
    codes: int | None
    if_missing: bool
    gaps: tuple[Gap, ...] = ()  # of which the first that holds a value decides

    def passes(self, values: np.ndarray) -> np.ndarray:
        """Return which of the feature's values pass."""
        if self.codes is None:
            passes = values <= self.threshold
        else:
            members = members_of(self.codes, self.codes.bit_length() + 1)
            passes = members[
                np.where((values >= 0) & (values < len(members)), values, -1).astype(int)
            ]
        for gap in reversed(self.gaps):
            passes[(gap.low <= values) & (values <= gap.high)] = gap.passes
        return np.where(np.isnan(values), self.if_missing, passes)


class Split(NamedTuple):
    """A split as a tree holds it. `listed` are the categories that go left."""

    column: int
    threshold: float
    listed: tuple[int, ...] | None
    missing_left: bool

    def sends_left(self, cells: np.ndarray) -> np.ndarray:
        """Return which of a column's cells go left."""
        passes = cells <= self.threshold if self.listed is None else np.isin(cells, self.listed)
        return np.where(np.isnan(cells), self.missing_left, passes)


class Rule(NamedTuple):
    """A split's test. `Placed` explains `is_decimal` and `is_too_coarse`."""

    test: Test
    is_swapped: bool = False  # so that the rows that pass go right
    is_decimal: bool = False
    is_too_coarse: bool = False
    edge: float | None = None  # a threshold as it was before it became an integer


class Inputs:
    """The rules for the splits of one model, and of any that is cut from it."""

    def __init__(
        self,
        shell: Shell,
        model_format: Format,
        options: HeaderOptions | None = None,
        seen: Any = None,
    ) -> None:
        """Rows that are only `seen` give categories, but unlike the options' move no threshold."""
        self.format, self.options = model_format, options or HeaderOptions()
        if model_format.parts:
            check_exportable(model_format, self.options.offset)
        if self.options.offset and not model_format.takes_offset:
            raise ValueError(
                f"A {type(shell.core).__name__} is never trained with an offset. Export it without."
            )
        self.dtype: Any = INPUT_TYPES.get(self.options.inputs, np.float64)  # which holds integers
        X = as_rows(seen) if self.options.X is None else self.options.X
        self.features = Features(shell, model_format, self.options.categories, X)
        self.thresholds = Thresholds(self.features, self.dtype, self.options.X)
        if self.options.X is not None:
            self.features.answers(take_rows(X, slice(1)))  # the library names what it cannot read
            if model_format.takes_text:
                self._check_all_categories()
        self.has_rows, self.lowest = X is not None, Lowest()
        if self.options.is_whole:
            self.lowest = read_lowest(self.features, self.options, seen is not None)
            integers.check_codes(self.features, self.options)
            if self.options.X is not None:
                integers.check_rows(self.features, self.options.X, self.options, self.lowest)
        self._of_categories: dict[Split, Rule] = {}
        self._if_missing: dict[int, np.ndarray] = {}

    def rules(self, splits: list[Split]) -> dict[Split, Rule]:
        """Return the rule for each of a model's splits."""
        features, rules = self.features, {}
        numeric, asked = [], defaultdict(list)
        for split in dict.fromkeys(splits):
            feature = features.source_of(split.column).feature
            if split in self._of_categories:
                rules[split] = self._of_categories[split]
            elif features.is_asked and feature in features.codings:
                asked[feature].append(split)
            elif split.listed is not None:
                rules[split] = self._by_code(feature, split)
            else:
                numeric.append(split)
        for feature, own in asked.items():
            rules |= self._by_category(feature, own)
        return rules | self._by_threshold(numeric)

    def _check_all_categories(self) -> None:
        """Refuse an X that lacks categories of CatBoost, which the header would take as unknown."""
        features = self.features
        given = by_position(self.options.categories or {}, features.names)
        for place in features.places.lists:
            source, count = features.sources[place], self.format.n_categories(place)
            if source.kind != "itself" or source.feature in given:
                continue
            if (n_seen := len(features.codings[source.feature].codes)) < count - bool(
                source.imputer
            ):
                raise ValueError(
                    f"The model knows {count:,} or more categories of "
                    f"{features.label(source.feature)}, and X has {n_seen:,}. Pass all training "
                    "rows, or name those that you need in categories= or --categories."
                )

    def _by_code(self, feature: int, split: Split) -> Rule:
        """The library takes the codes as they are. One past the last stands for an unknown one."""
        codes, if_missing = as_mask(np.array(split.listed, int)), split.missing_left
        markers, coding = self.features.markers, self.features.codings.get(feature)
        if self.format.marks_codes and markers and markers[0] in range(MOST_CODES):
            marker = 1 << int(markers[0])
            codes = codes | marker if if_missing else codes & ~marker
        if self.features.has_steps:
            if_missing = self._missing_goes_left([split], [False])[0]
        if coding and self.format.lists_unknown and codes & (unknown := 1 << len(coding.codes)):
            return Rule(Test(feature, 0.0, (unknown - 1) & ~codes, not if_missing), True)
        return Rule(Test(feature, 0.0, codes, if_missing))

    def _by_category(self, feature: int, splits: list[Split]) -> dict[Split, Rule]:
        features = self.features
        codes = np.array(list(features.codings[feature].codes.values()))
        none_is_given = f"None of the model's categories of {features.label(feature)} is given."
        if not len(codes):
            raise ValueError(none_is_given)
        others = [code for code in (UNKNOWN_CODE, np.nan) if features.accepting([feature], code)]
        asked, parts = np.append(codes, others), []
        for block in features.blocks(len(asked)):
            x = features.blank_rows(len(asked[block]))
            x[:, feature] = asked[block]
            for _, columns in features.column_parts(features.table(x)):
                parts.append(np.packbits([s.sends_left(columns[s.column]) for s in splits], axis=1))
        for split, bits in zip(splits, np.hstack(parts), strict=True):
            goes_left = np.unpackbits(bits, count=len(asked)).astype(bool)
            known = goes_left[: len(codes)]
            # What the model refuses joins most categories, which keeps the list short.
            unknown = goes_left[len(codes)] if UNKNOWN_CODE in others else known.mean() > 0.5
            missing = goes_left[-1] if np.isnan(asked[-1]) else unknown
            passing = as_mask(codes[known != unknown])
            test = Test(feature, 0.0, passing, bool(missing != unknown))
            self._of_categories[split] = Rule(test, bool(unknown))
        rules = {split: self._of_categories[split] for split in splits}
        is_used = any(rule.test.codes or rule.test.if_missing for rule in rules.values())
        if self.format.takes_text and not is_used and not self._is_any_known(feature):
            raise ValueError(none_is_given)
        return rules

    def _is_any_known(self, feature: int) -> bool:
        """Whether the model tells any of a feature's categories from an unknown one."""
        features = self.features
        codes = [UNKNOWN_CODE, *features.codings[feature].codes.values()][: features.block_size]
        if not features.accepting([feature], UNKNOWN_CODE):
            return True
        x = features.blank_rows(len(codes))
        x[:, feature] = codes
        columns = np.nan_to_num(features.columns(features.table(x)))
        return bool((columns != columns[:, :1]).any())

    def _by_threshold(self, splits: list[Split]) -> dict[Split, Rule]:
        keys = {key: n for n, key in enumerate(dict.fromkeys(split[:2] for split in splits))}
        columns = np.array([column for column, _ in keys], int)
        placed = self.thresholds.place(columns, np.array([limit for _, limit in keys], float))
        places = np.array([keys[split[:2]] for split in splits], int)
        thresholds, is_decimal, is_too_coarse, is_in_floats = (f[places].tolist() for f in placed)
        marked, rules = self.marked(np.unique(columns)), {}
        for place, if_missing in enumerate(self._missing_goes_left(splits, is_in_floats)):
            split = splits[place]
            source = self.features.source_of(split.column)
            test = Test(source.feature, thresholds[place], None, if_missing)
            if ends := self._as_inputs(marked.get(split.column), is_decimal[place]):
                test = _with_gap(test, Gap(split.missing_left, *ends))
            if source.feature in self.features.codings:  # an ordered one of LightGBM
                test = _with_gap(test, Gap(split.missing_left, UNKNOWN_CODE, UNKNOWN_CODE))
            if source.marker == source.marker:
                test = _with_gap(test, Gap(if_missing, *[float(self.dtype(source.marker))] * 2))
            if self.options.is_whole:
                test = self._for_integers(test)
            flags = is_decimal[place], is_too_coarse[place]
            rules[split] = Rule(test, False, *flags, edge=thresholds[place])
        return rules

    def _for_integers(self, test: Test) -> Test:
        """Thresholds between the same two integers become one, and so can their tests."""
        label = self.features.label(test.feature)
        reads_lowest, if_missing = test.feature in self.lowest.readings, test.if_missing
        # XGBoost sets missing values apart by a threshold at twice the largest value.
        is_in_range = self.has_rows or test.feature in self.lowest.markers
        parts_missing = is_in_range and not reads_lowest and if_missing == (test.threshold < 0)
        threshold = integers.whole_threshold(
            test.threshold, label, self.options, reads_lowest, parts_missing
        )
        if reads_lowest:
            if_missing = bool(test.passes(np.array([self.options.whole_range[0] - 1.0]))[0])
        whole = Test(test.feature, threshold, None, if_missing)
        for gap in reversed(test.gaps):
            if ends := integers.whole_span(gap.low, gap.high, self.options):
                whole = _with_gap(whole, Gap(gap.passes, *ends))
        return whole

    def _as_inputs(self, ends: tuple[float, float] | None, is_decimal: bool) -> list[float]:
        """Round the ends of a gap. One that only comes close to a decimal does not hold it."""
        if ends is None or self.dtype is np.float64:
            return list(ends or ())
        rounded = floats.nearest(ends)
        if is_decimal and rounded[0] == rounded[1]:
            return rounded.tolist() if ends[0] <= floats.as_typed(rounded)[0] <= ends[1] else []
        return rounded.tolist()

    def marked(self, columns: np.ndarray) -> dict[int, tuple[float, float]]:
        """Return by column the first and the last double that the library takes as missing."""
        if not len(columns) or (markers := self.features.markers) is None:
            return {}
        if not np.isfinite(markers).all():
            return dict.fromkeys(columns.tolist(), markers)
        lows, highs = (np.full(len(columns), marker) for marker in markers)
        before, last = (
            self.thresholds.last_left(columns, limits, np.float64)
            for limits in (floats.below(lows), highs)
        )
        found = zip(columns.tolist(), floats.above(before).tolist(), last.tolist(), strict=True)
        return {column: (low, high) for column, low, high in found if low <= high}

    def _missing_goes_left(self, splits: list[Split], in_floats: list[bool]) -> list[bool]:
        features = self.features
        if not features.is_asked:
            return [split.missing_left for split in splits]
        if new := sorted({split.column for split in splits} - set(self._if_missing)):
            sources = [features.source_of(column) for column in new]
            x = features.blank_rows(1)
            x[:, features.accepting(sorted({s.feature for s in sources}), np.nan)] = np.nan
            for source in sources:
                if source.marker == source.marker:
                    x[:, source.feature] = source.marker
            cells = np.hstack(
                [features.columns(features.table(x, t)) for t in INPUT_TYPES.values()]
            )
            for column, source in zip(new, sources, strict=True):
                is_refused = x[0, source.feature] == 0 != source.marker
                self._if_missing[column] = np.full(2, np.nan) if is_refused else cells[column]
        return [self._filling_goes_left(*each) for each in zip(splits, in_floats, strict=True)]

    def _filling_goes_left(self, split: Split, is_in_floats: bool) -> bool:
        cells = self._if_missing[split.column]
        of_floats, of_doubles = split.sends_left(cells).tolist()
        side = self.format.touching_side
        # A filling can be the very value that a split is at, and then rounding must not move it.
        if side and of_floats != of_doubles and floats.differ_by_rounding(*cells):
            return side == "left"
        return of_floats if is_in_floats else of_doubles


def _with_gap(test: Test, gap: Gap) -> Test:
    """Let a gap overrule a test, unless that changes nothing."""
    is_idle = (test.passes(np.array(gap[1:])) == gap.passes).all()
    return test if is_idle else test._replace(gaps=(gap, *test.gaps))
