"""From rows of text cells to a `Sheet`, for delimited files and spreadsheets alike."""

import re
from collections.abc import Callable, Iterator, Sequence
from itertools import islice
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from boostprune.data.header import name_columns
from boostprune.data.sheet import Sheet
from boostprune.data.spellings import HIDDEN, trimmed
from boostprune.data.text import TableError

SAMPLE_ROWS = 200
_CELLS_PER_BATCH = 2**20
_ROW_LABELS = re.compile(r"unnamed 1|Unnamed: 0(\.\d+)?")  # the second is pandas's, saved again

Record = tuple[int, list[str]]


def clean(cell: str) -> str:
    """Remove padding and invisible marks."""
    return (cell if cell.isascii() else cell.translate(HIDDEN)).strip()


def stack_records(
    records: Iterator[Record], header: list[str], path: Path
) -> list[pa.ChunkedArray]:
    """Return the columns. A row may be longer or shorter than the header by empty cells only."""
    width = len(header)
    chunks: list[list[pa.Array]] = [[] for _ in header]
    while batch := list(islice(records, _CELLS_PER_BATCH // width + 1)):
        for line, cells in batch:
            if any(cells[width:]) or any(header[len(cells) :]):
                raise TableError(
                    f"{path}, line {line}: expected {width} cells, found {len(cells)}."
                )
            cells[width:] = [""] * (width - len(cells))
        for parts, column in zip(
            chunks, zip(*(cells for _, cells in batch), strict=True), strict=True
        ):
            parts.append(pa.array(column, pa.string()))
    return [pa.chunked_array(parts) for parts in chunks]


def sheet_from(
    columns: list[pa.ChunkedArray],
    header: list[str] | None,
    path: Path,
    find_lines: Callable[[], Sequence[int]],
) -> Sheet:
    """Name the columns, and leave out blank rows and blank columns without a name."""
    if len(blank := _rows_equal_to([""] * len(columns), columns)):
        kept = pa.array(~np.isin(np.arange(len(columns[0])), blank))
        columns = [column.filter(kept) for column in columns]
    if header and len(repeats := _rows_equal_to(header, columns)):
        line = find_lines()[repeats[0]]
        raise TableError(f"{path}, line {line}: the header is repeated. Remove it.")
    is_used = [
        bool(name) or len(_rows_equal_to([""], [column])) < len(column)
        for name, column in zip(header or [""] * len(columns), columns, strict=True)
    ]
    names = header or [f"column {place}" for place in np.cumsum(is_used) - 1]
    named = {name: columns[place] for name, place in name_columns(names, is_used, path).items()}
    row_labels = [name for name in islice(named, 3) if _ROW_LABELS.fullmatch(name)]
    return Sheet(path, named, find_lines, row_labels=row_labels)


def _rows_equal_to(cells: list[str], columns: list[pa.ChunkedArray]) -> np.ndarray:
    rows = None
    for cell, column in zip(cells, columns, strict=True):
        candidates = column if rows is None else column.take(rows)
        found = np.flatnonzero(pc.equal(trimmed(candidates), cell).to_numpy())
        rows = found if rows is None else rows[found]
        if not len(rows):
            break
    assert rows is not None
    return rows
