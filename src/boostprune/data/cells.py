"""Turn text cells into numbers or levels, and refuse what could be read in two ways."""

import re
from collections.abc import Collection
from pathlib import Path

import numpy as np
import pandas as pd

from boostprune.data.text import TableError

MISSING = {"", "?", "na", "n/a", "nan", "null", "#n/a", "<na>"}
_GROUP = "[ \u00a0\u202f'’]"


def _number_pattern(decimal: str, group: str) -> str:
    whole = rf"(?:[0-9]+|[1-9][0-9]{{0,2}}(?:(?:{group}|{_GROUP})[0-9]{{3}})+)"
    return rf"[-+−]?(?:{whole}(?:{decimal}[0-9]*)?|{decimal}[0-9]+)(?:[eE][-+]?[0-9]+)?"


_NUMBER = {".": _number_pattern(r"\.", ","), ",": _number_pattern(",", r"\.")}
_MONEY_OR_PERCENT = r"[-+(]?\s*[$€£¥]\s*[-+]?[\d.,]+\)?|[-+]?[\d.,\s]*\d\s*[%$€£¥]"
_WITH_UNIT = r"[-+]?[\d.,]*\d\s*[^\W\d_]{1,4}"
_DATE_OR_TIME = r"\d{1,4}[-/.](?:\d\d?|[A-Za-z]{3})[-/.]\d{1,4}(?:[ T].*)?|\d\d?:\d\d(?::\d\d)?"


def without_missing(cells: pd.DataFrame) -> pd.DataFrame:
    """Replace the spellings of "missing" by NaN."""
    return cells.mask(cells.map(lambda cell: cell.lower() in MISSING)).astype(object)


def convert_cells(
    cells: pd.DataFrame, path: Path, nominal: Collection[str], decimal: str | None
) -> pd.DataFrame:
    """Return float columns where the cells are numbers, and categorical ones elsewhere."""
    cells = without_missing(cells)
    distinct = {
        name: cells[name].dropna().drop_duplicates() for name in cells if name not in nominal
    }
    decimal = decimal or _decimal_mark(distinct.values(), path)
    columns = {}
    for name, column in cells.items():
        if name in nominal or not _is_numeric(column, distinct[name], decimal, path):
            columns[name] = column.astype("category")
            continue
        numbers = column.map({text: _to_float(text, decimal) for text in distinct[name]})
        columns[name] = numbers.astype(float)
        if np.isinf(columns[name]).any():
            raise _bad_cell(path, column[np.isinf(columns[name])], "is too large")
    return pd.DataFrame(columns)


def _bad_cell(path: Path, cells: pd.Series, cause: str) -> TableError:
    where = f"{path}, line {cells.index[0]}, column {cells.name!r}"
    return TableError(f"{where}: {cells.iloc[0]!r} {cause}.")


def _matches(values: pd.Series, pattern: str) -> pd.Series:
    return values.map(re.compile(pattern).fullmatch).notna()


def _decimal_mark(columns: Collection[pd.Series], path: Path) -> str:
    """Use the mark that the unambiguous numbers show."""
    evidence, doubtful = dict.fromkeys(_NUMBER, 0), []
    for values in columns:
        as_point, as_comma = (_matches(values, pattern) for pattern in _NUMBER.values())
        if (as_point | as_comma).mean() > 0.5:
            evidence["."] += (as_point & ~as_comma).sum()
            evidence[","] += (as_comma & ~as_point).sum()
            either = values[as_point & as_comma]
            # "1.234" beside "987" may be a grouped thousand. Alone, it is a decimal fraction.
            grouped = _matches(either, r".*,.*") | (
                _matches(either, r".*\..*") & _matches(either, r"-?\d{3}").any()
            )
            doubtful += [either[grouped]] if grouped.any() else []
    if doubtful and not any(evidence.values()):
        advice = "could hold a decimal mark or a thousands separator. Set decimal to '.' or ','"
        raise _bad_cell(path, doubtful[0], advice)
    return "," if evidence[","] > evidence["."] else "."


def _is_numeric(column: pd.Series, values: pd.Series, decimal: str, path: Path) -> bool:
    numeric = _matches(values, _NUMBER[decimal])
    if numeric.all():
        return True
    escape = "Fix it, drop the column, or name the column as nominal"
    any_mark = numeric | _matches(values, "|".join(_NUMBER.values()))
    if 2 * column.isin(values[any_mark]).sum() > column.count():
        cause = f"is not a number with the decimal mark {decimal!r}, in a column of numbers"
        raise _bad_cell(path, values[~numeric], f"{cause}. {escape}")
    for pattern, fewest, kind in (
        (_MONEY_OR_PERCENT, 1, "a number with a symbol"),
        (_WITH_UNIT, 12, "a number with a unit"),
        (_DATE_OR_TIME, 1, "a date or time"),
    ):
        found = values[_matches(values, pattern)]
        if len(found) >= fewest and 2 * len(found) > len(values):
            raise _bad_cell(path, found, f"looks like {kind}. {escape}")
    respelt = values[values.map(str.casefold).duplicated()]
    if len(respelt):
        raise _bad_cell(path, respelt, f"also occurs in another letter case. {escape}")
    return False


def _to_float(text: str, decimal: str) -> float:
    digits = re.sub(rf"{_GROUP}|[{',' if decimal == '.' else '.'}]", "", text)
    return float(digits.replace(",", ".").replace("−", "-"))
