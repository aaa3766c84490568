"""From rows of text cells to a `Sheet`, for delimited files and spreadsheets alike."""

import re
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from boostprune.data.columns import Column
from boostprune.data.header import Rows, find_start, name_columns
from boostprune.data.sheet import Sheet
from boostprune.data.spellings import HIDDEN, trimmed
from boostprune.data.text import TableError

_SAMPLE_ROWS = 200
_SAMPLE_CELLS = 100_000
_ROW_LABELS = re.compile(r"unnamed 1|Unnamed: 0(\.\d+)?")  # the second is pandas's, saved again


class Grid(NamedTuple):
    """Every row of a file as text, titles and header included. Empty cells fill up short rows."""

    columns: list[pa.ChunkedArray]
    lines: np.ndarray  # where each row starts in the file, from 1
    widths: np.ndarray  # how many cells each row has in the file

    def rows(self, kept: slice | np.ndarray) -> "Grid":
        """Return the rows of a slice or a mask."""
        columns = [c[kept] if isinstance(kept, slice) else c.filter(kept) for c in self.columns]
        return Grid(columns, self.lines[kept], self.widths[kept])


def clean(cell: str) -> str:
    """Remove padding and invisible marks."""
    return (cell if cell.isascii() else cell.translate(HIDDEN)).strip()


def sheet_from(
    grid: Grid, path: Path, target: Column | None, header: bool | None, advice: str
) -> Sheet:
    """Return the named columns under the header, without blank rows and unnamed blank columns.

    `advice` ends the message if there is no table.
    """
    if len(blank := _rows_equal_to([""] * len(grid.columns), grid.columns)):
        grid = grid.rows(~np.isin(np.arange(len(grid.lines)), blank))
    sample = _first_rows(grid)
    if not (start := find_start(sample, path, target, header)):
        raise TableError(f"{path} has no header with rows under it. {advice}")
    first = [""] * start.lacks_first_name + sample[-start.earliness]
    grid = grid.rows(slice((header is not False) - start.earliness, None))
    _check_widths(grid, ["?"] * len(first) if header is False else first, path)
    columns = grid.columns[: len(first)]
    names = [""] * len(first) if header is False else first
    is_used = [
        bool(name) or len(_rows_equal_to([""], [column])) < len(column)
        for name, column in zip(names, columns, strict=True)
    ]
    if header is False:
        names = [f"column {place}" for place in np.cumsum(is_used) - 1]
    elif len(repeats := _rows_equal_to(names, columns)):
        line = grid.lines[repeats[0]]
        raise TableError(f"{path}, line {line}: the header is repeated. Remove it.")
    named = {name: columns[place] for name, place in name_columns(names, is_used, path).items()}
    row_labels = [name for name in islice(named, 3) if _ROW_LABELS.fullmatch(name)]
    return Sheet(path, named, grid.lines, row_labels=row_labels)


def _first_rows(grid: Grid) -> Rows:
    widths = grid.widths[:_SAMPLE_ROWS]
    n_rows = min(len(widths), np.sum(widths.cumsum() < _SAMPLE_CELLS) + 4)
    rows = zip(*(column[:n_rows].to_pylist() for column in grid.columns), strict=True)
    return [[*map(clean, row[:width])] for row, width in zip(rows, widths, strict=False)]


def _check_widths(grid: Grid, names: list[str], path: Path) -> None:
    """Refuse a row that is longer or shorter than the header by more than empty cells."""
    is_wrong = grid.widths < len(np.trim_zeros([*map(bool, names)], "b"))
    for column in grid.columns[len(names) :]:
        is_wrong |= pc.not_equal(trimmed(column), "").to_numpy()
    for row in np.flatnonzero(is_wrong)[:1]:
        raise TableError(
            f"{path}, line {grid.lines[row]}: expected {len(names)} cells, "
            f"found {grid.widths[row]}."
        )


def _rows_equal_to(cells: list[str], columns: list[pa.ChunkedArray]) -> np.ndarray:
    rows = np.flatnonzero(pc.equal(trimmed(columns[0]), cells[0]).to_numpy())
    for cell, column in zip(cells[1:], columns[1:], strict=True):
        if not len(rows):
            break
        rows = rows[pc.equal(trimmed(column.take(rows)), cell).to_numpy()]
    return rows
