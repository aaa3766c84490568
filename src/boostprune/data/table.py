"""Load a user's CSV or ARFF file as features and labels."""

import re
from collections.abc import Iterable
from pathlib import Path

import pandas as pd

from boostprune.core.names import check_choice
from boostprune.data.arff import parse_arff
from boostprune.data.cells import convert_cells
from boostprune.data.columns import find_column
from boostprune.data.delimited import parse_delimited
from boostprune.data.text import TableError, read_lines

MAX_CLASSES = 1000
MAX_NUMERIC_CLASSES = 50
_FEW_ROWS = 20  # below this, distinct values are no sign of anything
_ID_NAME = re.compile(r"(?i:(.*[ _.-])?(id|uuid|index|row|no|nr)\.?|unnamed.*)|.*[a-z]I[dD]")


def load_table(
    path: str | Path,
    target: str,
    *,
    drop: Iterable[str] = (),
    nominal: Iterable[str] = (),
    keep: Iterable[str] = (),
    separator: str | None = None,
    decimal: str | None = None,
) -> tuple[pd.DataFrame, pd.Series]:
    """Read a CSV or ARFF file, or raise a ValueError that names the line and the cause.

    Parameters
    ----------
    path : str or Path
    target : str
        The column of class labels. Column names match in any letter case.
    drop : list of str
        Columns to leave out.
    nominal : list of str
        Columns to read as levels, exactly as they are spelt.
    keep : list of str
        Columns to accept although they look like identifiers.
    separator, decimal : str, optional
        Needed only if the file is ambiguous.

    Returns
    -------
    X : DataFrame
        Float and categorical columns, with NaN where a value is missing.
    y : Series
        Integers or text.
    """
    path = Path(path)
    table, nominal = read_table(path, target, drop, nominal, separator, decimal)
    target = find_column(table, target)
    y = _labels(table[target], path, declared=target in nominal)
    X = table.drop(columns=target)
    if X.columns.empty:
        raise TableError(f"{path} has no columns besides the target.")
    accepted = [*nominal, *_find_columns(table, keep)]
    for name, column in X.items():
        if name not in accepted and _looks_like_id(column):
            raise TableError(
                f"{path}: column {name!r} looks like an identifier, which a model would memorise. "
                "Name it in `drop`, or in `keep` if it is a real feature."
            )
    return X.reset_index(drop=True), y.reset_index(drop=True)


def read_table(
    path: Path,
    target: str,
    drop: Iterable[str] = (),
    nominal: Iterable[str] = (),
    separator: str | None = None,
    decimal: str | None = None,
) -> tuple[pd.DataFrame, list[str]]:
    """Return typed columns indexed by line number, and the exact names of the `nominal` ones."""
    check_choice("decimal mark", decimal, (None, ".", ","))
    lines = read_lines(path)
    is_arff = path.suffix.lower() == ".arff" or any(
        line.lstrip().lower().startswith("@relation") for line in lines[:1000]
    )
    table = parse_arff(lines, path) if is_arff else parse_delimited(lines, path, target, separator)
    dropped, nominal = _find_columns(table, drop), _find_columns(table, nominal)
    if find_column(table, target) in dropped:
        raise TableError(f"The target {target!r} cannot be dropped.")
    table = table.drop(columns=dropped)
    if is_arff:
        return table.astype({name: "category" for name in nominal if name in table}), nominal
    return convert_cells(table, path, nominal, decimal), nominal


def _find_columns(table: pd.DataFrame, names: Iterable[str]) -> list[str]:
    return [find_column(table, name) for name in ([names] if isinstance(names, str) else names)]


def _labels(column: pd.Series, path: Path, declared: bool) -> pd.Series:
    where = f"the target {column.name!r}"
    if column.isna().any():
        raise TableError(
            f"{path}, line {column.isna().idxmax()}: {where} is missing "
            f"({column.isna().sum()} of {len(column)} rows). Label or remove those rows."
        )
    n_classes, numeric = column.nunique(), column.dtype.kind == "f"
    if n_classes < 2:
        raise TableError(f"{path}: {where} has one class only, so there is nothing to learn.")
    if n_classes > MAX_CLASSES:
        raise TableError(
            f"{path}: {where} has {n_classes} values; the limit is {MAX_CLASSES} classes."
        )
    crowded = len(column) >= _FEW_ROWS and n_classes > len(column) / 2
    whole = numeric and bool((column % 1 == 0).all() and column.abs().max() < 2**53)
    if not declared and (crowded or (numeric and (not whole or n_classes > MAX_NUMERIC_CLASSES))):
        raise TableError(
            f"{path}: {where} looks continuous or like an identifier ({n_classes} values in "
            f"{len(column)} rows). Only classes can be predicted; name it as nominal if they are."
        )
    return column.astype("int64" if numeric else str)


def _looks_like_id(column: pd.Series) -> bool:
    values, named = column.dropna(), bool(_ID_NAME.fullmatch(str(column.name)))
    if len(values) < (3 if named else _FEW_ROWS) or values.nunique() < 0.9 * len(values):
        return False
    if column.dtype.kind != "f":
        return True
    counting = values.is_unique and (
        values.max() - values.min() < 1.1 * len(values) or values.is_monotonic_increasing
    )
    return bool((values % 1 == 0).all() and (named or counting))
