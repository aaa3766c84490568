"""Load a user's table as features and a target."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from boostprune.core.names import check_choice
from boostprune.data.cells import Converter
from boostprune.data.columns import Column, find_column
from boostprune.data.formats import open_sheet
from boostprune.data.roles import as_target, looks_like_id
from boostprune.data.spellings import Spellings
from boostprune.data.text import TableError
from boostprune.data.totals import doubt_total_row

_FEW_COLUMNS = 90  # pandas is slow with more separate arrays, and a copy joins them
TASKS = ("classification", "regression")


def load_table(
    path: str | Path,
    target: Column | None = None,
    *,
    task: str = "classification",
    drop: Iterable[Column] = (),
    nominal: Iterable[Column] = (),
    keep: Iterable[Column] = (),
    missing: Iterable[str | float] | None = None,
    header: bool | None = None,
    unlabelled: str = "error",
    separator: str | None = None,
    decimal: str | None = None,
    date_format: str | None = None,
    sheet: str | None = None,
    encoding: str | None = None,
) -> tuple[pd.DataFrame, Any]:
    """Read a table, or raise a ValueError that lists every column that needs a decision.

    Parameters
    ----------
    path : str or Path
        Delimited text, ARFF or KEEL (all also compressed), Parquet or .xlsx.
    target : str, int or None
        The column to predict. Any column is given by its name, in any letter case, or by its
        position from 0, where -1 is the last and row labels do not count.
    task : {"classification", "regression"}
    drop : list of columns
        To leave out.
    nominal : list of columns
        To read as categories, exactly as they are spelt.
    keep : list of columns
        To accept as features, although they look like identifiers or row labels.
    missing : list of str or float, optional
        What stands for a missing value besides an empty cell, in place of ?, NA, NaN and the like.
    header : bool, optional
        False names the columns "column 0" and so on. True accepts names that look like data.
    unlabelled : {"error", "drop"}
        What becomes of rows without a target.
    separator, decimal, date_format : str, optional
        Needed only if the file is ambiguous. A date format is like "%d/%m/%Y".
    sheet : str, optional
        Of a workbook; by default the first that is not hidden.
    encoding : str, optional
        Of a text file, such as "cp1251". Unicode and Windows-1252 are recognised.

    Returns
    -------
    X : DataFrame
        Float and categorical columns, with NaN where a value is missing. Dates are days since 1970.
    y : Series or None
        Integers or text, floats for regression, and None without a target.
    """
    check_choice("task", task, TASKS)
    if len(_listed(target)) > 1:
        raise TableError("target takes one column. For several, leave it out and take them from X.")
    converter, names = open_table(
        Path(path),
        target,
        has_classes=task == "classification",
        drop=drop,
        nominal=nominal,
        keep=keep,
        missing=missing,
        header=header,
        unlabelled=unlabelled,
        separator=separator,
        decimal=decimal,
        date_format=date_format,
        sheet=sheet,
        encoding=encoding,
    )
    columns, cells, y = converter.convert(), converter.sheet, None
    doubt_total_row(columns, cells)
    if names and (labels := columns.pop(name := names[0])) is not None:
        y = as_target(pd.Series(labels, name=name), cells, task, name in converter.nominal)
    if not columns:
        raise TableError(f"{path} has no columns besides the target.")
    accepted = {*converter.nominal, *converter.keep, *converter.dates}
    cells.doubts += [
        f"{path}: column {name!r} looks like an identifier, which a model would memorise. "
        "Name it in `drop`, or in `keep` if it is a real feature."
        for name, column in columns.items()
        if column is not None and name not in accepted and looks_like_id(name, column)
    ]
    cells.raise_doubts()
    X = pd.DataFrame(columns, copy=len(columns) > _FEW_COLUMNS)
    return X, None if y is None else y.copy()


def open_table(
    path: Path,
    target: Column | list[Column] | None,
    *,
    has_classes: bool = False,
    drop: Iterable[Column] = (),
    nominal: Iterable[Column] = (),
    keep: Iterable[Column] = (),
    missing: Iterable[str | float] | None = None,
    header: bool | None = None,
    unlabelled: str = "error",
    separator: str | None = None,
    decimal: str | None = None,
    date_format: str | None = None,
    sheet: str | None = None,
    encoding: str | None = None,
) -> tuple[Converter, list[str]]:
    """Return the cells as they are spelt, ready to be converted, and the targets' names."""
    check_choice("decimal mark", decimal, (None, ".", ","))
    check_choice("value of header", header, (None, True, False))
    check_choice("value of unlabelled", unlabelled, ("error", "drop"))
    cells = open_sheet(path, next(iter(_listed(target)), None), separator, header, sheet, encoding)
    row_labels = [name for name in cells.row_labels if _are_row_labels(cells.columns[name])]

    def named(columns: Any) -> set[str]:
        return {find_column(cells.columns, column, row_labels) for column in _listed(columns)}

    dropped, nominal, keep, targets = map(named, (drop, nominal, keep, target))
    names = [find_column(cells.columns, column, row_labels) for column in _listed(target)]
    if len(names) > len(targets):
        raise TableError(f"The targets {names} name a column twice.")
    for column, name in zip(_listed(target), names, strict=True):
        if name in dropped:
            raise TableError(f"The target {column!r} cannot be dropped.")
    for name in dropped | (set(row_labels) - nominal - keep - targets):
        del cells.columns[name]
    cells.doubts += [why for name, why in cells.unreadable.items() if name in cells.columns]
    cells.raise_doubts()
    words = None if missing is None else [str(word) for word in _listed(missing)]
    labels = targets if has_classes else ()
    converter = Converter(cells, nominal, keep, labels, words, decimal, date_format)
    if unlabelled == "drop" and names:
        if (is_unlabelled := np.any(list(map(converter.is_missing, names)), axis=0)).all():
            listed = " or ".join(map(repr, names))
            raise TableError(f"{path}: the target {listed} is missing in every row.")
        cells.keep_rows(~is_unlabelled)
    return converter, names


def _listed(items: Any) -> list:
    return [] if items is None else [items] if np.isscalar(items) else list(items)


def _are_row_labels(cells: pa.ChunkedArray) -> bool:
    """Whether cells are whole numbers, which repeat in joined tables, or distinct texts."""
    spellings = Spellings.of(cells)
    is_distinct = len(spellings.texts) == len(cells)
    is_text = not spellings.matching(r"[-+]?[0-9]*[.,][0-9]+(?:[eE].*)?|").any()
    return bool(spellings.matching("[0-9]+").all() or (is_distinct and is_text))
