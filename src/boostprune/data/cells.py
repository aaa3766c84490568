"""Give each column its meaning, and note every one that could be read in two ways."""

from collections.abc import Collection
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from boostprune.core.warn import warn
from boostprune.data import dates, numerals
from boostprune.data.sheet import Sheet
from boostprune.data.spellings import MISSING, NEVER_A_CATEGORY, Spellings

_ESCAPE = "Fix it, drop the column, or name the column as nominal"
_AMOUNTS = (  # a pattern, how many distinct texts make it a sign, and what it is
    (r"[-+(]?\pZ*[$€£¥]\pZ*[-+]?[\d.,]+\)?|[-+]?[\d.,\pZ]*\d\pZ*[%$€£¥]", 1, "a symbol"),
    (r"[-+]?[\d.,]*\d\pZ*[\pL²³]{1,4}", 12, "a unit"),
)


@dataclass
class Converter:
    """Turns a sheet's columns into float arrays and categoricals.

    `labels` are columns of classes. `dates` gets the names of the columns that were dates.
    """

    sheet: Sheet
    nominal: Collection[str] = ()
    keep: Collection[str] = ()
    labels: Collection[str] = ()
    missing: list[str] | None = None
    decimal: str | None = None
    date_format: str | None = None
    has_only_labels: bool = False  # in its columns of text
    dates: set[str] = field(default_factory=set)

    def convert(self) -> dict[str, Any]:
        """Return all columns, with None for one in doubt. The sheet gives up its text."""
        sheet, columns = self.sheet, dict.fromkeys(self.sheet.columns)
        words = pa.array(self._missing_spellings, pa.string())
        for name, cells in sheet.columns.items():
            if cells.type == pa.float64():
                columns[name] = np.array(cells.to_numpy())
            elif not sheet.is_typed and name not in self.nominal and name not in self.labels:
                columns[name] = numerals.plain_numbers(cells, words)
        spelt = {name: self.spellings(name) for name, column in columns.items() if column is None}
        plain = [name for name in columns if name not in spelt and not sheet.is_typed]
        free = {name: column for name, column in spelt.items() if name not in self.nominal}
        decimal = self.decimal or sheet.decimal or numerals.decimal_mark(sheet, free, plain)
        for name in plain if decimal == "," else ():
            if pc.any(pc.match_substring(sheet.columns[name], ".")).as_py():
                spelt[name] = self.spellings(name)
        sheet.columns = {}
        for name, column in columns.items():
            column = self._read(name, spelt.pop(name), decimal) if name in spelt else column
            columns[name] = (
                self._checked_numbers(name, column) if isinstance(column, np.ndarray) else column
            )
        return columns

    def spellings(self, name: str) -> Spellings:
        """Return a text column without what stands for a missing value."""
        found = Spellings.of(self.sheet.columns[name], trim=not self.sheet.is_declared)
        if self.missing is not None:
            return found.without(found.among(["", *self.missing], any_case=False))
        if self.sheet.is_typed:
            return found
        is_missing = found.among(MISSING, any_case=True)
        if name in self.nominal and not (is_missing | found.matching(numerals.ANY_NUMBER)).all():
            is_missing = found.among(NEVER_A_CATEGORY, any_case=True)  # NA may be North America
        return found.without(is_missing)

    def is_missing(self, name: str) -> np.ndarray:
        """Mark the rows in which a column has no value."""
        cells = self.sheet.columns[name]
        if cells.type == pa.float64():
            return np.isnan(values := cells.to_numpy()) | np.isin(values, self._missing_numbers)
        found = self.spellings(name)
        values = pd.to_numeric(found.texts.to_pandas(), errors="coerce").to_numpy(float)
        return found.spread(np.isin(values, self._missing_numbers), True)

    @cached_property
    def _missing_spellings(self) -> list[str]:
        usual = [*MISSING, *map(str.upper, MISSING), "NaN"]
        return usual if self.missing is None else ["", *self.missing]

    @cached_property
    def _missing_numbers(self) -> np.ndarray:
        values = pd.to_numeric(pd.Series(self.missing or [], dtype=object), errors="coerce")
        return values.dropna().to_numpy(float)

    def _checked_numbers(self, name: str, values: np.ndarray) -> Any:
        if len(self._missing_numbers) and name not in self.dates:
            values = np.where(np.isin(values, self._missing_numbers), np.nan, values)
        if self.sheet.is_typed and (is_infinite := np.isinf(values)).any():
            self.sheet.doubt(name, int(is_infinite.argmax()), "inf", "is not a finite number")
        return pd.Categorical(values) if name in self.nominal else values

    def _read(self, name: str, spellings: Spellings, decimal: str) -> Any:
        if name in self.nominal:
            return spellings.categories()
        if name in self.sheet.date_formats:
            declared = self.sheet.date_formats[name]
            if "%y" in declared and self.date_format is None:
                cause = (
                    f"has a year of two digits. Set date_format={declared!r} if 69 is 1969 and 68 "
                    "is 2068, or else write the years in full"
                )
                return self._doubted(name, spellings, spellings.matching(".*"), cause)
            return self._dates(name, spellings, self.date_format if "%y" in declared else declared)
        if self.sheet.is_declared:
            return spellings.categories()
        if not self.sheet.is_typed:
            is_number = spellings.matching(numerals.NUMBER[decimal])
            if is_number.all():
                return self._numbers(name, spellings, decimal)
            is_any = spellings.matching(numerals.ANY_NUMBER)
            if spellings.share_of_rows(is_any) > 0.5 or is_any.mean() > 0.5:
                cause = f"is not a number with the decimal mark {decimal!r}, in a column of numbers"
                advice = "Fix it, name it in `missing`, drop the column, or name that as nominal"
                return self._doubted(name, spellings, ~is_number, f"{cause}. {advice}")
        for pattern, fewest, kind in _AMOUNTS:
            found = spellings.matching(pattern)
            if found.sum() >= fewest and found.mean() > 0.5:
                cause = f"looks like a number with {kind}. {_ESCAPE}"
                return self._doubted(name, spellings, found, cause)
        if 2 * spellings.matching(dates.DATE_OR_TIME).sum() > len(spellings.texts):
            return self._dates(name, spellings, self.date_format)
        return self._categories(name, spellings)

    def _numbers(self, name: str, spellings: Spellings, decimal: str) -> Any:
        values = numerals.to_floats(spellings, decimal)
        if np.isinf(values).any():
            return self._doubted(name, spellings, np.isinf(values), "is too large")
        is_padded = spellings.matching(numerals.ZERO_PADDED)
        merging = is_padded & pd.Series(values).duplicated(keep=False).to_numpy()
        if merging.any() and name in self.labels:
            return spellings.categories()
        if merging.any() and name not in self.keep:
            cause = (
                "also occurs with other leading zeros. Name the column as nominal if these are "
                "codes, or in `keep` if they are numbers"
            )
            return self._doubted(name, spellings, merging, cause)
        return spellings.spread(values)

    def _dates(self, name: str, spellings: Spellings, date_format: str | None) -> Any:
        days, *others = dates.readings(spellings, date_format)
        advice = "Set date_format, such as '%d/%m/%Y', drop the column, or name it as nominal"
        if np.isnan(days).any():
            cause = f"is not a date in a known format, in a column that looks like dates. {advice}"
            return self._doubted(name, spellings, np.isnan(days), cause)
        if others and (differing := days != others[0]).any():
            cause = f"is a date that could have the day or the month first. {advice}"
            return self._doubted(name, spellings, differing, cause)
        self.dates.add(name)
        return spellings.spread(days)

    def _categories(self, name: str, spellings: Spellings) -> Any:
        """Return categories. A slip in a class or in letter case is an error, others a warning."""
        for loosely in (False, True):
            if pair := spellings.twins(loosely=loosely):
                places = np.arange(len(spellings.texts))
                (row, text), (later_row, later) = (
                    spellings.first(places == place) for place in pair
                )
                how = "spelling" if loosely else "letter case"
                cause = f"also occurs in another {how}, as {text!r} in {self.sheet.line(row)}"
                advice = "Spell them alike" if self.has_only_labels else _ESCAPE
                if not loosely or name in self.labels or self.has_only_labels:
                    return self._doubted(name, spellings, places == pair[1], f"{cause}. {advice}")
                where = f"{self.sheet.path}, {self.sheet.line(later_row)}, column {name!r}"
                warn(f"{where}: {later!r} {cause}. They stay apart. {_ESCAPE}.")
        return spellings.categories()

    def _doubted(self, name: str, spellings: Spellings, marked: np.ndarray, cause: str) -> None:
        self.sheet.doubt(name, *spellings.first(marked), cause)
