"""Whether a column can play its part: as classes, as values to predict, or as a feature."""

import re
from typing import Any

import numpy as np
import pandas as pd

from boostprune.data.sheet import Sheet

MAX_CLASSES = 1000
MAX_NUMERIC_CLASSES = 50
_MIN_TELLING_ROWS = 20  # below this, distinct values are no sign of anything
_ID_NAME = re.compile(r"(?i:(.*[ _.-])?(id|uuid|index|row|no|nr)\.?|unnamed.*)|.*[a-z]I[dD]")


def as_target(column: pd.Series, sheet: Sheet, task: str, is_categorical: bool) -> pd.Series | None:
    """Return floats, whole numbers or text, or else note why it cannot be the target."""
    where, numeric = f"the target {column.name!r}", column.dtype.kind == "f"
    if (unlabelled := column.isna()).any():
        sheet.doubts.append(
            f"{sheet.path}, {sheet.line(int(unlabelled.argmax()))}: {where} is missing "
            f'({unlabelled.sum()} of {len(column)} rows). Set unlabelled="drop" to leave those '
            "rows out, or `missing` if that is a real label."
        )
        return None
    n_values = column.nunique()
    whole = numeric and bool((column % 1 == 0).all() and column.abs().max() < 2**53)
    crowded = len(column) >= _MIN_TELLING_ROWS and n_values > len(column) / 2
    continuous = crowded or (numeric and (not whole or n_values > MAX_NUMERIC_CLASSES))
    if n_values < 2:
        kind = "value" if task == "regression" else "class"
        cause = f"has one {kind} only, so there is nothing to learn"
    elif task == "regression":
        if numeric:
            return column
        cause = "holds categories, but regression needs numbers"
    elif continuous and not is_categorical:
        cause = (
            f"looks continuous or like an identifier ({n_values} values in {len(column)} rows). "
            'Set task="regression", or name it as nominal if these are classes'
        )
    elif n_values > MAX_CLASSES:
        cause = f"has {n_values} values; the limit is {MAX_CLASSES} classes"
    else:
        if numeric:
            return column.astype("int64")
        names = column.cat.categories.astype(str)
        return pd.Series(names.take(column.cat.codes), name=column.name).astype(str)
    sheet.doubts.append(f"{sheet.path}: {where} {cause}.")
    return None


def looks_like_id(name: str, column: Any) -> bool:
    """Whether nearly every row has a text of its own, or a whole number that counts the rows."""
    is_named, is_numeric = bool(_ID_NAME.fullmatch(name)), isinstance(column, np.ndarray)
    if is_numeric and (column[:8] % 1 > 0).any():
        return False
    if is_numeric and not is_named and len(set(column[:20].tolist())) < len(column[:20]):
        return False  # a quick way out for most columns
    values = column[~np.isnan(column)] if is_numeric else column.codes[column.codes >= 0]
    if len(values) < (3 if is_named else _MIN_TELLING_ROWS):
        return False
    is_rising = (values[1:] > values[:-1]).all()
    if is_numeric and not is_named:
        is_dense = len(values) - 1 <= values.max() - values.min() < 1.1 * len(values)
        counts = is_rising or (is_dense and len(pd.unique(values)) == len(values))
        return bool(counts and not (values % 1).any())
    return len(pd.unique(values)) >= 0.9 * len(values) and not (values % 1).any()
