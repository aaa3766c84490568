"""Find the categories of a model's features, and give each the code that C passes for it."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import date, timedelta
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from boostprune.core.names import unknown_name

MOST_CODES = 65_536
LARGEST_OWN_CODE = 1023  # up to here, a whole-numbered category is its own code
UNKNOWN_CODE = -1
_UNKNOWN_TEXT = "no such category"


@dataclass(frozen=True)
class Coding:
    """The `codes` of one feature's categories. `blank` is the value that C's NaN stands for.

    An encoder can tell None from NaN. The one of the two that is not the blank then has a code.
    """

    codes: dict[Any, int]
    blank: Any = np.nan
    is_pandas: bool = False  # so that the library wants the dtype "category"

    @classmethod
    def of(cls, listed: list, may_be_own: bool, is_pandas: bool = False) -> "Coding":
        """Number a model's list of categories, in which None and NaN may stand."""
        known = list(dict.fromkeys(category for category in listed if not pd.isna(category)))
        if len(known) > MOST_CODES:
            raise ValueError(
                f"A feature has {len(known):,} categories; the limit is {MOST_CODES:,}."
            )
        if any(
            isinstance(category, float) and 2**53 <= abs(category) < np.inf for category in known
        ):
            raise ValueError(
                "The model has rounded categories of more than 15 digits, so it cannot list them. "
                "Train it on those as text."
            )
        is_own = may_be_own and all(
            not isinstance(c, str) and c in range(LARGEST_OWN_CODE + 1) for c in known
        )
        codes = {c: int(c) if is_own else place for place, c in enumerate(known)}
        has_none = any(category is None for category in listed)
        has_nan = any(category is not None and pd.isna(category) for category in listed)
        coding = cls(codes, None if has_none and not has_nan else np.nan, is_pandas)
        return coding.with_code_for(None) if has_none and has_nan else coding

    def with_code_for(self, category: Any) -> "Coding":
        """Return the same coding with one more category."""
        code = max(self.codes.values(), default=-1) + 1
        return Coding(self.codes | {category: code}, self.blank, self.is_pandas)

    @cached_property
    def holds_objects(self) -> bool:
        """Whether a column of these is other than numbers."""
        return self.blank is None or any(c is None or isinstance(c, str) for c in self.codes)

    @cached_property
    def has_own_codes(self) -> bool:
        """Whether C passes the categories themselves."""
        return not self.holds_objects and all(c == code for c, code in self.codes.items())

    @cached_property
    def unknown(self) -> Any:
        """A value that is no category, and of their type."""
        known = [category for category in self.codes if not pd.isna(category)]
        if not known or any(isinstance(category, str) for category in known):
            return _UNKNOWN_TEXT
        last = max(known)
        return last + (timedelta(days=1) if isinstance(last, date | timedelta) else 1)

    @cached_property
    def _by_code(self) -> dict[int, Any]:
        return {code: category for category, code in self.codes.items()}

    def decoded(self, codes: np.ndarray) -> Any:
        """Return the column of a table that some codes stand for."""
        values = [
            self._by_code.get(code, self.unknown) if code == code else self.blank
            for code in codes.tolist()
        ]
        if self.is_pandas:
            unknown = [self.unknown] * bool((codes == UNKNOWN_CODE).any())
            return pd.Categorical(values, [*self.codes, *unknown])
        return pd.Series(values, dtype=object if self.holds_objects else None)

    def coded(self, column: pd.Series, other_blank: float) -> np.ndarray:
        """Return the codes of a column. `other_blank` is for a missing value that is no `blank`."""

        def code(value: Any) -> float:
            if not pd.isna(value):
                return self.codes.get(value, UNKNOWN_CODE)
            return np.nan if (value is None) == (self.blank is None) else other_blank

        return np.array([code(value) for value in column.tolist()], float)


def by_position(categories: Mapping, names: list) -> dict[int, list]:
    """Read the `categories` that a user gave by the features' names or positions."""
    given = {}
    for name, listed in categories.items():
        if name not in names and name not in range(len(names)):
            raise ValueError(unknown_name("feature in categories", name, names))
        if isinstance(listed, str):
            raise ValueError(f"The categories of {name!r} must be a list, and not one text.")
        given[names.index(name) if name in names else name] = list(listed)
    return given
