"""Find a column by a name that a person typed."""

import pandas as pd

from boostprune.core.names import unknown_name
from boostprune.data.text import TableError


def matching_columns(table: pd.DataFrame, name: str) -> list[str]:
    """Return the column called `name`, or else those that differ only in case and spacing."""

    def loose(text: object) -> str:
        return str(text).strip().casefold().replace("_", " ")

    return [name] if name in table.columns else [c for c in table if loose(c) == loose(name)]


def find_column(table: pd.DataFrame, name: str) -> str:
    """Return the one column that `name` stands for."""
    matches = matching_columns(table, name)
    if len(matches) > 1:
        raise TableError(f"Column {name!r} could be any of {matches}. Spell it exactly.")
    if not matches:
        raise TableError(unknown_name("column", name, table.columns))
    return matches[0]
