"""Read a table with one column of predicted labels per model."""

from collections.abc import Iterable
from pathlib import Path

import pandas as pd

from boostprune.data.columns import find_column
from boostprune.data.table import read_table
from boostprune.data.text import TableError


def load_predictions(
    path: Path, target: str, drop: Iterable[str], separator: str | None, decimal: str | None
) -> tuple[pd.DataFrame, pd.Series]:
    """Return the models' columns and the true labels, all as text."""
    table, _ = read_table(path, target, drop, (), separator, decimal)
    target = find_column(table, target)
    for name, column in table.items():
        if column.isna().any():
            raise TableError(
                f"{path}, line {column.isna().idxmax()}: column {name!r} has no label."
            )
        if column.dtype.kind == "f":
            if (column % 1).any():
                raise TableError(
                    f"{path}: column {name!r} holds scores, not labels. Convert or drop it."
                )
            table[name] = column.map("{:.0f}".format)
    table = table.astype(str)
    y, models = table[target], table.drop(columns=target)
    if models.columns.empty or y.nunique() < 2:
        raise TableError(
            f"{path} needs at least two classes in {target!r}, and one model's column."
        )
    for name, column in models.items():
        foreign = ~column.isin(y)
        # The target can lack a rare class, but a model coded otherwise lacks one in turn.
        recoded = foreign.mean() > 0.1 and not y.isin(column).all()
        if foreign.mean() > 0.5 or recoded or column[foreign].str.lower().isin(y.str.lower()).any():
            raise TableError(
                f"{path}, line {foreign.idxmax()}: column {name!r} says "
                f"{column[foreign].iloc[0]!r}, which {target!r} never does. "
                "Spell the labels alike, or drop the column."
            )
    return models, y
