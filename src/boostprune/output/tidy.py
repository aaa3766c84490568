"""Result files: tidy CSV at a fixed precision."""

import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import pandas as pd

from boostprune.core.files import write_text

DECIMALS = 6
_FORMULA = r"(?s)'*(?:[=@\t\r]|[-+](?![\d.]*$))"  # a signed number is none


def write_csv(path: str | Path, table: pd.DataFrame) -> None:
    """Write atomically. p-values keep their significant digits."""
    table = table.copy()
    for name, column in table.items():
        if column.dtype.kind == "O":
            marked = {value: _as_text(value) for value in column.dropna().unique()}
            table[name] = column.astype(object).map(marked)
        elif column.dtype.kind != "f":
            continue
        elif name == "p" or str(name).endswith("_p"):
            table[name] = column.map("{:.4g}".format, na_action="ignore")
        else:
            table[name] = column.round(DECIMALS) + 0.0  # no negative zero
    table = table.rename(columns=_as_text)
    write_text(path, table.to_csv(index=False, float_format=f"%.{DECIMALS}f", lineterminator="\n"))


def _as_text(value: Any) -> Any:
    """Mark a text that a spreadsheet would run as a formula."""
    return f"'{value}" if isinstance(value, str) and re.match(_FORMULA, value) else value


def read_csv(paths: str | Path | Iterable[str]) -> pd.DataFrame:
    """Read one result file, or several end to end. Names stay text, even "NA" or "2024"."""
    text = dict.fromkeys(["dataset", "arm", "method", "members", "section"], str)
    tables = [
        pd.read_csv(path, dtype=text, keep_default_na=False, na_values=[""])
        for path in ([paths] if isinstance(paths, str | Path) else paths)
    ]
    table = pd.concat(tables, ignore_index=True)
    for name, column in table.items():
        if column.dtype.kind == "O":
            marked = (text for text in column.dropna().unique() if isinstance(text, str))
            if plain := {
                text: text[1:] for text in marked if re.match(f"'(?={_FORMULA[4:]})", text)
            }:
                table[name] = column.replace(plain)
    return table
