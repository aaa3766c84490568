"""Turn each split into a test of the floats that a C program passes.

A pipeline's steps and a library's own encoding are folded in by asking them: where a threshold
falls among the 32-bit floats, and where each category and a missing value go.
"""

import warnings
from collections.abc import Mapping
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from boostprune.core.names import unknown_name
from boostprune.core.wrappers import Shell
from boostprune.trees.c.steps import Source, trace
from boostprune.trees.formats.base import Format

MOST_CODES = 65_536
LARGEST_OWN_CODE = 1023  # up to here, a whole-numbered category is its own code
_UNKNOWN = "no such category"
_PROBED_CELLS = 2_000_000


class Test(NamedTuple):
    """A row passes if its value is at most `threshold`, or else if its code is among `codes`."""

    feature: int
    threshold: float
    codes: frozenset[int] | None
    if_missing: bool


class Split(NamedTuple):
    """A split as a tree holds it. `listed` are the categories that go left."""

    column: int
    threshold: float
    listed: tuple[int, ...] | None
    missing_left: bool


class Inputs:
    """The features of a model, by `names`. `codes` gives each categorical one's by category.

    A number between the two `markers` counts as missing.
    """

    def __init__(self, shell: Shell, form: Format, categories: Mapping | None = None) -> None:
        self.shell, self.format, self.markers = shell, form, form.missing_markers
        if shell.target_transformer is not None:
            raise TypeError("Cannot export a TransformedTargetRegressor. Export its regressor_.")
        first = next((step for step in shell.steps if not hasattr(step, "fit_resample")), None)
        names = form.feature_names if first is None else getattr(first, "feature_names_in_", None)
        count = form.n_features if first is None else first.n_features_in_
        self.has_names, self.names = (
            names is not None,
            list(range(count) if names is None else names),
        )
        self.has_steps, self.sources = first is not None, [Source(f) for f in range(count)]
        known: dict[int, Any] = {}
        for step in shell.steps:
            self.sources = trace(step, self.sources, known)
        if not self.has_steps:
            known = form.known_categories() | self._given(categories or {})
        elif self.markers is not None:
            raise TypeError(
                "Cannot export this pipeline: its model takes a number for a missing value. Export "
                "its last step, and do the others in your own code."
            )
        self._check_sources(known)
        self._is_asked = self.has_steps or not form.takes_codes
        self.codes = {feature: self._coded(feature, listed) for feature, listed in known.items()}
        self._tests: dict[Split, tuple[Test, bool]] = {}
        self._asked: dict[int, np.ndarray] = {}

    def tests(self, splits: list[Split]) -> list[tuple[Test, bool]]:
        """Return each split's test, and whether the rows that pass it go right, and not left."""
        new = [split for split in dict.fromkeys(splits) if split not in self._tests]
        numeric = []
        for split in new:
            feature = self._feature_of(split.column)
            if self._is_asked and feature in self.codes:
                self._tests[split] = self._by_category(feature, split)
            elif split.listed is not None:
                self._tests[split] = self._by_code(feature, split)
            else:
                numeric.append(split)
        for split, threshold in zip(numeric, self._thresholds(numeric).tolist(), strict=True):
            feature, if_missing = self._feature_of(split.column), split.missing_left
            if self._is_asked:
                if_missing = bool(_goes_left(split, self._answers(feature)[split.column])[-1])
            self._tests[split] = Test(feature, threshold, None, if_missing), False
        return [self._tests[split] for split in splits]

    def _given(self, categories: Mapping) -> dict[int, list]:
        wanted, given = self.format.known_categories(), {}
        for name, listed in categories.items():
            if name not in self.names and name not in range(len(self.names)):
                raise ValueError(unknown_name("feature in categories", name, self.names))
            feature = self.names.index(name) if name in self.names else name
            if wanted.get(feature, []) is not None:
                raise ValueError(f"The model needs no categories for {name!r}. Leave them out.")
            given[feature] = list(dict.fromkeys(listed))
        return given

    def _check_sources(self, known: dict[int, Any]) -> None:
        for source in self.sources if self.has_steps else ():
            if source.feature in known and source.kind != "encoded":
                raise TypeError(
                    f"Cannot export this pipeline: {self.names[source.feature]!r} is used both as "
                    "a category and as a number. Export its last step."
                )
        for feature in self.format.known_categories() if self.has_steps else ():
            if self.sources[feature].kind != "encoded":
                raise TypeError(
                    "Cannot export this pipeline: it passes categories on without encoding them. "
                    "Export its last step."
                )

    def _coded(self, feature: int, listed: list | None) -> dict[Any, int]:
        if listed is None and self._is_asked:
            raise ValueError(
                f"CatBoost stores only hashes of the categories of {self.names[feature]!r}. Pass "
                "categories={name: [...]} with each such feature's, or --categories with a table."
            )
        listed = listed or []
        if len(listed) > MOST_CODES:
            raise ValueError(
                f"A feature has {len(listed):,} categories; the limit is {MOST_CODES:,}."
            )
        is_own = self._is_asked and all(
            not isinstance(c, str) and c in range(LARGEST_OWN_CODE + 1) for c in listed
        )
        return {c: int(c) if is_own else place for place, c in enumerate(listed)}

    def _feature_of(self, column: int) -> int:
        features = {self.sources[f].feature for f in self.format.features_of(column)}
        if len(features) > 1:
            raise TypeError(
                "Cannot export this model: CatBoost looks up combinations of features in tables "
                "that C cannot hold compactly. Train it with max_ctr_complexity=1."
            )
        return features.pop()

    def _by_code(self, feature: int, split: Split) -> tuple[Test, bool]:
        """The library takes the codes as they are. One past the last stands for an unknown one."""
        codes, if_missing = frozenset(split.listed or ()), split.missing_left
        unknown = len(self.codes.get(feature, ())) if self.format.lists_unknown else -1
        if self.format.marks_codes and self.markers and self.markers[0] in range(MOST_CODES):
            marker = {int(self.markers[0])}
            codes = codes | marker if if_missing else codes - marker
        if unknown in codes:
            return Test(feature, 0.0, frozenset(range(unknown)) - codes, not if_missing), True
        return Test(feature, 0.0, codes, if_missing), False

    def _by_category(self, feature: int, split: Split) -> tuple[Test, bool]:
        if not self.codes[feature]:
            raise ValueError(f"None of the model's categories of {self.names[feature]!r} is given.")
        *known, unknown, missing = _goes_left(split, self._answers(feature)[split.column]).tolist()
        codes = zip(self.codes[feature].values(), known, strict=True)
        passing = frozenset(code for code, goes_left in codes if goes_left != unknown)
        return Test(feature, 0.0, passing, missing != unknown), unknown

    def _answers(self, feature: int) -> np.ndarray:
        """Return the trees' columns for each category, an unknown one and a missing value.

        The last two are NaN where the model refuses them.
        """
        if feature not in self._asked:
            known = list(self.codes.get(feature, [0.0]))
            is_text = any(isinstance(category, str) for category in known)
            parts = [self._columns({feature: known}, len(known))]
            unknown = _UNKNOWN if is_text else max(known, default=0) + 1
            for value in (unknown, "nan" if is_text and self.format.takes_text else np.nan):
                parts.append(np.full_like(parts[0][:, :1], np.nan))
                with suppress(Exception):  # each library has errors of its own
                    parts[-1] = self._columns({feature: [value]}, 1)
            self._asked[feature] = np.hstack(parts)
        return self._asked[feature]

    def _columns(self, values: dict[int, Any], n_rows: int) -> np.ndarray:
        cells = {f: [next(iter(codes), _UNKNOWN)] * n_rows for f, codes in self.codes.items()}
        cells |= values
        table = pd.DataFrame(np.zeros((n_rows, len(self.names))))
        for feature, column in cells.items():
            is_text = any(isinstance(category, str) for category in self.codes.get(feature, ()))
            table[feature] = pd.Series(column, dtype=object if is_text else None)
        X = table.set_axis(self.names, axis=1)
        X = X if self.has_names or (self.codes and not self.has_steps) else X.to_numpy()
        with warnings.catch_warnings(action="ignore"):
            return self.format.encode(self.shell.transform(X))

    def _thresholds(self, splits: list[Split]) -> np.ndarray:
        """Return the largest 32-bit float that each split sends left."""
        limits = np.array([split.threshold for split in splits], float)
        if not self.has_steps:
            with np.errstate(over="ignore"):
                rounded = limits.astype(np.float32)
            return np.where(rounded > limits, np.nextafter(rounded, np.float32(-np.inf)), rounded)
        size = max(_PROBED_CELLS // len(self.sources), 1)
        starts = range(0, len(splits), size)
        return np.concatenate([limits[:0], *(self._bisect(splits[s : s + size]) for s in starts)])

    def _bisect(self, splits: list[Split]) -> np.ndarray:
        """Scaling never reverses an order. Floats are numbered by their bits, up to 10³⁰."""
        columns, limits = (np.array(field) for field in list(zip(*splits, strict=True))[:2])
        features, rows = np.array([self._feature_of(c) for c in columns]), np.arange(len(splits))

        def as_floats(numbers: np.ndarray) -> np.ndarray:
            return np.copysign(abs(numbers).astype(np.int32).view(np.float32), numbers)

        end = int(np.float32(1e30).view(np.int32))
        low, high = np.full(len(splits), -end), np.full(len(splits), end)
        while (high - low > 1).any():
            middle = (low + high) // 2
            values = {f: as_floats(middle) * (features == f) for f in set(features.tolist())}
            goes_left = self._columns(values, len(splits))[columns, rows] <= limits
            low, high = np.where(goes_left, middle, low), np.where(goes_left, high, middle)
        return np.where(high == end, np.inf, np.where(low == -end, -np.inf, as_floats(low)))


def _goes_left(split: Split, cells: np.ndarray) -> np.ndarray:
    passes = cells <= split.threshold if split.listed is None else np.isin(cells, split.listed)
    return np.where(np.isnan(cells), split.missing_left, passes)
