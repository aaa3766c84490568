"""Find a column by a name that a person typed, or by its position."""

import numbers
import re
import unicodedata
from collections.abc import Iterable

from boostprune.core.names import unknown_name
from boostprune.data.text import TableError

Column = str | int


def matching_columns(names: Iterable[str], name: str) -> list[str]:
    """Return the column called `name`, or else those that differ only in case and spacing."""

    def loose(text: object) -> str:
        return unicodedata.normalize("NFC", str(text)).strip().casefold().replace("_", " ")

    names, wanted = list(names), loose(name)
    return [name] if name in names else [other for other in names if loose(other) == wanted]


def find_column(names: Iterable[str], column: Column, uncounted: Iterable[str] = ()) -> str:
    """Return the one name that `column` stands for. Positions skip the `uncounted` columns."""
    names = list(names)
    matches = [] if isinstance(column, numbers.Integral) else matching_columns(names, str(column))
    if len(matches) > 1:
        raise TableError(f"Column {column!r} could be any of {matches}. Spell it exactly.")
    if matches:
        return matches[0]
    if not re.fullmatch(r"-?[0-9]+", str(column)):
        raise TableError(unknown_name("column", column, names))
    counted = [name for name in names if name not in uncounted]
    if not -len(counted) <= int(column) < len(counted):
        raise TableError(
            f"There is no column at position {column}. Positions run from 0 to "
            f"{len(counted) - 1}, and -1 is the last."
        )
    return counted[int(column)]
