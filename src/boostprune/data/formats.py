"""Open a file of any supported format as a `Sheet`."""

import re
from pathlib import Path

import numpy as np
import pyarrow as pa

from boostprune.data.arff import parse_arff
from boostprune.data.columns import Column
from boostprune.data.delimited import parse_delimited
from boostprune.data.parquet import read_parquet
from boostprune.data.sheet import Sheet
from boostprune.data.text import TableError, check_size, read_text, split_lines

_RELATION = re.compile(rb"^[ \t]*@relation", re.IGNORECASE | re.MULTILINE)


def open_sheet(
    path: Path,
    target: Column | None,
    separator: str | None,
    header: bool | None,
    tab: str | None,
    encoding: str | None,
) -> Sheet:
    """Read a file in the format that its name says. ARFF and KEEL files can have any name."""
    suffix = path.suffix.lower()
    check_size(path, path.stat().st_size)
    if suffix in (".xlsx", ".xlsm"):
        from boostprune.data.spreadsheet import read_spreadsheet  # openpyxl is slow to import

        return read_spreadsheet(path, target, header, tab)
    if tab is not None:
        raise TableError(f"sheet is for .xlsx files, and {path} is not one.")
    if suffix in (".parquet", ".pq"):
        sheet = read_parquet(path)
    else:
        text = read_text(path, encoding)
        if suffix != ".arff" and not _RELATION.search(text, endpos=2**18):
            return parse_delimited(text, path, target, separator, header)
        sheet = _arff_sheet(text, path)
    if header is False:
        raise TableError(f"{path} names its own columns, so header=False does not apply.")
    return sheet


def _arff_sheet(text: bytes, path: Path) -> Sheet:
    table = parse_arff(split_lines(text), path)
    sheet = Sheet(path, {}, table.index.to_numpy(), is_typed=True, is_declared=True, decimal=".")
    sheet.date_formats = table.attrs.pop("date_formats")
    for name, column in table.items():
        kind = pa.float64() if column.dtype.kind == "f" else pa.string()
        cells = pa.array(np.asarray(column), kind, from_pandas=True)
        sheet.columns[name] = pa.chunked_array([cells])
    return sheet
