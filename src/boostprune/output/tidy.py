"""Result files: tidy CSV at a fixed precision."""

from collections.abc import Iterable
from pathlib import Path

import pandas as pd

from boostprune.core.files import write_text

DECIMALS = 6


def write_csv(path: str | Path, table: pd.DataFrame) -> None:
    """Write atomically. p-values keep their significant digits."""
    table = table.copy()
    for name, column in table.items():
        if column.dtype.kind != "f":
            continue
        if name == "p" or str(name).endswith("_p"):
            table[name] = column.map("{:.4g}".format, na_action="ignore")
        else:
            table[name] = column.round(DECIMALS) + 0.0  # no negative zero
    write_text(path, table.to_csv(index=False, float_format=f"%.{DECIMALS}f", lineterminator="\n"))


def as_text(name: str) -> str:
    """Mark a user's name that a spreadsheet would run as a formula."""
    return f"'{name}" if name.startswith(("=", "+", "-", "@", "\t", "\r")) else name


def read_csv(paths: str | Path | Iterable[str]) -> pd.DataFrame:
    """Read one result file, or several end to end. Names stay text, even "NA" or "2024"."""
    text = dict.fromkeys(["dataset", "arm", "method", "members", "section"], str)
    tables = [
        pd.read_csv(path, dtype=text, keep_default_na=False, na_values=[""])
        for path in ([paths] if isinstance(paths, str | Path) else paths)
    ]
    return pd.concat(tables, ignore_index=True)
