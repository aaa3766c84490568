"""Check a header against the whole model, pipeline included, and refuse any mismatch.

1. Every split is probed on both sides, and with every category and kind of missing value.
2. Rows made of those values reach the splits of the trees, and must get the library's answers.
3. So must the user's own rows, if any are given.

Several doubles round to one float. Where the model itself parts them, the header can follow only
one. It must follow a short decimal, unless the model shows that its values are of another kind.
"""

from collections.abc import Iterator
from itertools import chain, islice
from typing import Any, NoReturn

import numpy as np
import pandas as pd
from sklearn.utils import _safe_indexing as take_rows  # public despite its name

from boostprune.trees.c import floats, probes
from boostprune.trees.c.base import BaseLayout
from boostprune.trees.c.empty_sides import refuse_empty_sides
from boostprune.trees.c.fractions import refuse_fractions
from boostprune.trees.c.interpreter import Interpreter
from boostprune.trees.c.layout import Layout
from boostprune.trees.c.options import INPUT_TYPES
from boostprune.trees.c.probes import Probes
from boostprune.trees.c.program import Program
from boostprune.trees.c.reader import Reader
from boostprune.trees.c.text import header_text
from boostprune.trees.links import LOG

TOLERANCE = 1e-5  # of an answer's scale
# Limits on the rows of the second check: in all, times the trees, and times the columns.
MOST_ROWS, MOST_WALKS, MOST_CELLS = 30_000, 10_000_000, 20_000_000
ROWS_IN_ANY_CASE = 1000


class MismatchError(ValueError):
    """The header would not answer as the model does. The message still lacks a remedy."""


class Check:
    """The checks of one layout. A split is known by its position in `splits`."""

    def __init__(self, layout: BaseLayout) -> None:
        self.inputs, self.sums = layout.inputs, layout.sums
        self.features, self.whole = layout.inputs.features, layout.whole
        self.interpreter = _interpreter(layout)
        self.splits, self.rules = list(self.sums.rules), list(self.sums.rules.values())
        self.tests = np.array([layout.place_of[rule.test] for rule in self.rules], int)
        self.owners = np.array([rule.test.feature for rule in self.rules], int)
        self.columns = np.array([split.column for split in self.splits], int)
        self.limits = np.array([split.threshold for split in self.splits], float)
        self.missing_left = np.array([split.missing_left for split in self.splits], bool)
        self.is_listed = np.array([split.listed is not None for split in self.splits], bool)
        self.is_swapped = np.array([rule.is_swapped for rule in self.rules], bool)
        self.is_decimal = np.array([rule.is_decimal for rule in self.rules], bool)

    def run(self) -> None:
        """Raise a `MismatchError` unless all three checks pass."""
        self.refuse_coarse_floats()
        if self.whole and self.inputs.options.X is None:
            refuse_empty_sides(self.sums, self.inputs)
        if self.whole and not self.inputs.has_rows:
            refuse_fractions(self.sums, self.inputs)
        tried = self._probes()
        is_plain = self._check_sides(tried)
        self._check_answers(tried, is_plain)
        if self.inputs.options.X is not None:
            self._check_rows(self.inputs.options.X)

    def refuse_coarse_floats(self) -> None:
        """Refuse a feature whose ordinary values on the two sides of a split become one float."""
        for rule in self.rules:
            if rule.is_too_coarse:
                raise MismatchError(
                    f"A float has too few digits for {self.features.label(rule.test.feature)}: "
                    f"near {rule.test.threshold:.10g}, values that the model tells apart become "
                    "one float."
                )

    def _probes(self) -> Probes:
        by_feature = _places_by_key(self.owners)
        numeric = [feature for feature in by_feature if feature not in self.features.codings]
        for features, value in ((by_feature, np.nan), (numeric, np.inf), (numeric, -np.inf)):
            self.features.accepting(list(features), value)  # which is faster for all at once
        parts = [
            probes.of_feature(self.inputs, feature, places, [self.rules[p] for p in places])
            for feature, places in by_feature.items()
        ]
        return Probes(*map(np.concatenate, zip((np.zeros(0, int), []), *parts, strict=True)))

    def _in_header(self, tried: Probes) -> np.ndarray:
        """Return whether the header sends each probe left."""
        passes = self.interpreter.passes(self.tests[tried.splits], tried.values)
        return passes != self.is_swapped[tried.splits]

    def _in_model(self, splits: np.ndarray, cells: np.ndarray) -> np.ndarray:
        """Return whether each split sends the cell beside it left."""
        left = np.where(np.isnan(cells), self.missing_left[splits], cells <= self.limits[splits])
        listed = np.flatnonzero(self.is_listed[splits])
        for split, places in _places_by_key(splits[listed]).items():
            left[listed[places]] = self.splits[split].sends_left(cells[listed[places]])
        return left

    def _agree(self, tried: Probes, given: np.ndarray, dtype: Any = np.float64) -> np.ndarray:
        """Return which probes go the same way if the model is `given` these for their values."""
        cells = self.features.cells(self.columns[tried.splits], given, dtype)
        return self._in_model(tried.splits, cells) == self._in_header(tried)

    def _as_given(self, values: np.ndarray) -> np.ndarray:
        """Return the doubles that a user most likely has for some inputs."""
        return (
            values if self.inputs.dtype is np.float64 else floats.as_typed(floats.nearest(values))
        )

    def _check_sides(self, tried: Probes) -> np.ndarray:
        """Return which probes agree as plain doubles. The others need an excuse."""
        is_plain = self._agree(tried, self._as_given(tried.values))
        rest = tried.take(np.flatnonzero(~is_plain))
        rounded = floats.nearest(rest.values)
        is_short = floats.is_short(self._as_given(rest.values), probes.SHORT_DIGITS)
        is_strict = self.is_decimal[rest.splits] & (is_short | (self.inputs.dtype is np.float64))
        is_excused = self._agree(rest, rounded, np.float32) | self._agree(rest, rounded)
        is_number = np.array([self.rules[s].test.codes is None for s in rest.splits], bool)
        is_near = is_number & self._is_at_an_edge(rest)
        marked = self.inputs.marked(np.unique(self.columns[rest.splits[is_near]]))
        in_gap = np.array([marked.get(column, [np.nan])[0] for column in self.columns[rest.splits]])
        for double in (floats.top_of_cell(rounded), -floats.top_of_cell(-rounded), in_gap):
            is_alike = is_near & (floats.nearest(double) == rounded)
            is_excused |= is_alike & self._agree(rest, np.where(is_alike, double, rest.values))
        # A filling for a missing value is no short decimal, and the type of the rows rounds it.
        cells = (
            self.features.cells(self.columns[rest.splits], rest.values, t)
            for t in INPUT_TYPES.values()
        )
        is_filled = np.isnan(rest.values) | self._is_marker(rest)
        is_strict = np.where(
            is_filled, self.is_decimal[rest.splits] & ~floats.differ_by_rounding(*cells), is_strict
        )
        for split, value in zip(*rest.take(is_strict | ~is_excused), strict=True):
            self._refuse(split, value)
        return is_plain

    def _is_at_an_edge(self, tried: Probes) -> np.ndarray:
        """Whether a probe's float is one of the two that a threshold or an end of a gap parts."""
        found = []
        for split, value in zip(tried.splits, floats.nearest(tried.values), strict=True):
            test = self.rules[split].test
            ends = floats.nearest([test.threshold, *(end for gap in test.gaps for end in gap[1:])])
            found.append(value in ends or value == floats.above(ends)[0])
        return np.array(found, bool) & ~self._is_marker(tried)

    def _is_marker(self, tried: Probes) -> np.ndarray:
        """Whether a probe is the number that an imputer replaces, or that XGBoost leaves out."""
        owners = self.owners[tried.splits].tolist()
        return np.array(
            [v in self.features.markers_of(f) for f, v in zip(owners, tried.values, strict=True)],
            bool,
        )

    def _check_answers(self, tried: Probes, is_plain: np.ndarray) -> None:
        values = dict.fromkeys(self.owners.tolist(), np.zeros(0))
        for feature, own in _places_by_key(self.owners[tried.splits]).items():
            found = tried.values[own]
            doubtful = found[~is_plain[own]]
            is_doubtful = np.isin(found, doubtful) | (np.isnan(found) & np.isnan(doubtful).any())
            values[feature] = np.unique(found[~is_doubtful])
        blocks = list(self._blocks_of_rows(values))
        for x, is_off in self._compared(blocks):
            # A value that was chosen for one split can lie in a float that another divides.
            for row in x[is_off]:
                parted = self._parted(row, self._table(row[None]))
                if not len(parted.splits):
                    self._refuse_trees()
                self._check_sides(parted)

    def _blocks_of_rows(self, values: dict[int, np.ndarray]) -> Iterator[np.ndarray]:
        features, walks = self.features, self.sums.walks
        most = min(MOST_ROWS, MOST_WALKS // max(len(walks), 1), MOST_CELLS // features.width)
        blank = features.blank_rows(1)[0].astype(self.inputs.dtype).astype(float)
        order = np.random.default_rng(0).permutation(len(walks))
        reaching = (probes.rows_to_splits(walks[tree], blank, values) for tree in order)
        rows = islice(chain([blank], *reaching), max(most, ROWS_IN_ANY_CASE))
        while block := list(islice(rows, features.block_size)):
            yield np.array(block)

    def _compared(self, blocks: list[np.ndarray]) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """Yield each block of inputs, and which of its rows get another answer from the model."""
        raws = [self._raw(x) for x in blocks]
        self.sizes = np.max([np.abs(raw).max(axis=0) for raw in raws], axis=0)
        for x, raw in zip(blocks, raws, strict=True):
            yield x, self._is_off(x, raw, self.features.answers(self._table(x)))

    def _check_rows(self, X: Any) -> None:
        for block in self.features.blocks(X.shape[0]):
            rows = take_rows(X, block)
            with np.errstate(over="ignore"):
                x = self.features.coded(rows).astype(self.inputs.dtype).astype(float)
            theirs = self.features.answers(rows)
            for place in np.flatnonzero(self._is_off(x, self._raw(x), theirs)).tolist():
                parted = self._parted(x[place], take_rows(rows, slice(place, place + 1)))
                for split, value in zip(*parted, strict=True):
                    self._refuse(split, value, f"row {block.start + place} of X, with ")
                self._refuse_trees()
            if (classes := self._classes(x)) is not None:
                self._refuse_other_classes(classes, theirs, block.start)

    def _table(self, x: np.ndarray) -> Any:
        return self.features.table(self._as_given(x))

    def _classes(self, x: np.ndarray) -> np.ndarray | None:
        """Return the classes that integers give, unless the model's depend on an offset."""
        if self.whole is None or not self.sums.has_class or self.sums.left_out.any():
            return None
        return self.interpreter.classes(x)

    def _refuse_other_classes(self, classes: np.ndarray, theirs: np.ndarray, first: int) -> None:
        is_reversed = self.sums.ties_go_up and theirs.shape[1] == 2
        wanted = 1 - theirs[:, ::-1].argmax(axis=1) if is_reversed else theirs.argmax(axis=1)
        for row in np.flatnonzero(classes != wanted)[:1].tolist():
            raise ValueError(
                f"Rounding the leaves to whole steps changes the class of row {first + row} of X, "
                "for which the model is all but tied. Shrink the model for this header, with "
                f'header={{"inputs": "{self.inputs.options.inputs}"}} and a budget that it meets '
                "already. It then holds the header's own numbers."
            )

    def _raw(self, x: np.ndarray) -> np.ndarray:
        raw = self.interpreter.raw(x, self.sums.left_out)
        return raw[:, 1:] if self.sums.is_pair else raw

    def _is_off(self, x: np.ndarray, raw: np.ndarray, theirs: np.ndarray) -> np.ndarray:
        sizes = np.maximum(self.sizes, np.abs(raw).max(axis=0))
        allowed: np.ndarray | float
        if outputs := self.sums.outputs:  # each of which has a scale of its own
            sizes = np.maximum(sizes, np.abs(self.sums.base))
            errors = TOLERANCE * sizes + list(map(self._rounding, sizes))
            ours, allowed = outputs.response(raw, errors)
            theirs = outputs.shown(self.inputs.format.tree_sum, theirs)
        else:
            ours, allowed = self.sums.response(raw), self._allowed(sizes.max(), theirs)
        is_off = ~(np.abs(ours - theirs[:, -ours.shape[1] :]) <= allowed).all(axis=1)
        if (classes := self._classes(x)) is not None:
            behind = theirs - theirs[np.arange(len(x)), classes][:, None]
            is_off |= (behind > 2 * allowed).any(axis=1)
        return is_off

    def _allowed(self, size: float, theirs: np.ndarray) -> np.ndarray | float:
        """Return how far the answers of a model with one output may be from the library's."""
        scale, moved = size, self._rounding(size) * self.sums.response.scale
        if self.sums.response.link == LOG:
            scale, moved = max(size, 1) * theirs, np.expm1(moved) * theirs
        elif self.inputs.format.classes is not None:
            scale = 1
        return TOLERANCE * scale + moved

    def _rounding(self, size: float) -> float:
        """Return how far a sum of whole steps may be from the library's, whose own can drift."""
        if self.whole is None:
            return 0.0
        n_terms = len(self.sums.trees) / len(self.sums.ends) * self.inputs.format.adds_floats
        return self.whole.error + n_terms * size * 2.0**-24

    def _parted(self, x: np.ndarray, X: Any) -> Probes:
        """Return the splits at which one row goes different ways in the header and the model."""
        every = Probes(np.arange(len(self.splits)), x[self.owners])
        left = self._in_model(every.splits, self.features.columns(X)[self.columns, 0])
        return every.take(np.flatnonzero(left != self._in_header(every)))

    def _refuse(self, split: int, value: float, where: str = "") -> NoReturn:
        feature = self.owners[split]
        raise MismatchError(
            f"The header would not answer as the model does for {where}"
            f"{self.features.describe(feature, self._as_given(np.array([value]))[0])} in "
            f"{self.features.label(feature)}."
        )

    def _refuse_trees(self) -> NoReturn:
        raise RuntimeError(
            f"The trees of this {type(self.inputs.format.model).__name__}, added up in floats, do "
            "not give the library's own predictions. Its version or one of its settings is not "
            "supported, or its values are beyond the range of a float."
        )


def _interpreter(layout: BaseLayout) -> Any:
    if isinstance(layout, Program):
        return Reader(layout, header_text(layout))
    assert isinstance(layout, Layout)
    return Interpreter(layout)


def _places_by_key(keys: np.ndarray) -> dict[int, np.ndarray]:
    """Return the ascending positions of each distinct key."""
    return {int(key): places for key, places in pd.Series(keys).groupby(keys).indices.items()}
