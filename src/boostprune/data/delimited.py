"""Cut delimited text into cells. CleverCSV finds the separator, and PyArrow parses."""

import io
import re
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from boostprune.data.columns import Column
from boostprune.data.grid import Grid, sheet_from
from boostprune.data.sheet import Sheet
from boostprune.data.text import TableError, check_size

SEPARATORS = ",;\t| "
_SAMPLE_LINES = 100
_SAMPLE_BYTES = 2**14
_PADDING = re.compile(r" +(?=[ ,;|\t\n])|(?<=[,;|\t\n]) +")
_JOINED_NAMES = re.compile(r"[^ ]*[,;\t|][^ ]*")
_SUSPECT_CELLS = 10_000
_NUMBER = re.compile(r"[-+]?[\d.,]+")
_ADVICE = (
    "Expected columns separated by commas, semicolons, tabs, bars or spaces. If it has them, or "
    "another character, name it as `separator`."
)


def parse_delimited(
    text: bytes, path: Path, target: Column | None, separator: str | None, header: bool | None
) -> Sheet:
    """Find the separator and the header, and return the cells under it."""
    if not text or text.isspace():
        raise TableError(f"{path} has no header with rows under it: it is empty.")
    is_named = separator is not None
    separator = _find_separator(text, path) if separator is None else separator
    if len(separator) != 1:
        raise TableError(f"The separator must be one character, not {separator!r}.")
    mark = separator
    if not separator.isascii():  # PyArrow separates by one byte
        text, mark = text.replace(separator.encode(), b"\x1f"), "\x1f"
    grid = _grid(_unpadded(text, mark), mark, path)
    if mark != separator:
        grid.columns[:] = [pc.replace_substring(cells, mark, separator) for cells in grid.columns]
    sheet = sheet_from(grid, path, target, header, _ADVICE)
    if separator == " " and not is_named and any(map(_JOINED_NAMES.fullmatch, sheet.columns)):
        raise TableError(f"{path} could be separated by spaces or otherwise. Name its `separator`.")
    sheet.separator = separator
    if b'"' in text:
        _check_quotes(sheet, int(np.median(grid.widths)))
    return sheet


def _sample(text: bytes) -> bytes:
    """Return the first lines whole, and at least three however long they are."""
    file = io.BytesIO(text.lstrip(b"\n"))
    lines = [*file.readlines(_SAMPLE_BYTES), file.readline(), file.readline()]
    return b"".join(lines[:_SAMPLE_LINES])


def _find_separator(text: bytes, path: Path) -> str:
    import clevercsv  # slow to import

    dialect = clevercsv.Detector().detect(_PADDING.sub("", _sample(text).decode()), SEPARATORS)
    if dialect is None or not dialect.delimiter:
        raise TableError(f"{path} has no header with rows under it. {_ADVICE}")
    return dialect.delimiter


def _unpadded(text: bytes, separator: str) -> bytes:
    """Remove the spaces that PyArrow would misread: before a quote, and between aligned columns."""
    is_padded = b' "' in text
    if separator == " ":
        # In even rows under a header without padding, two spaces hold an empty cell.
        sample = _sample(text)
        header = b" %b " % sample.partition(b"\n")[0]
        is_uneven = b"  " in header or len(set(_widths(sample, separator))) > 1
        is_padded = is_uneven and (b"  " in text or b"\n " in text or text.startswith(b" "))
    if not is_padded:
        return text
    cell = rb' *+((?:"[^"]*+")*+[^%b\n]*+(?s:.)?)' % re.escape(separator.encode())
    unpadded = io.BytesIO()
    unpadded.writelines(match[1] for match in re.finditer(cell, text))
    return unpadded.getvalue()


def _grid(text: bytes, separator: str, path: Path) -> Grid:
    """Parse the rows of the usual width, then the others, filled up to the widest."""
    ends = np.append(np.flatnonzero(np.frombuffer(text, np.uint8) == ord("\n")), len(text))
    starts = np.append(0, ends[:-1] + 1)
    lines = np.flatnonzero(ends > starts)  # PyArrow skips empty lines
    usual = int(np.bincount(_widths(_sample(text), separator)).argmax())
    table, ragged = _parse(text, separator, usual)
    places = np.array([row.number - 1 for row in ragged], int)
    widths = np.full(len(table) + len(ragged), usual)
    order = np.append(places, np.delete(np.arange(len(widths)), places))
    widths[places] = [row.actual_columns for row in ragged]
    if len(lines) > len(widths):  # some quoted cells have several lines
        spans = np.ones(len(widths), int)
        spans[places] += np.array([len(re.findall("\n+", row.text)) for row in ragged], int)
        for cells in table.columns:
            if pc.any(pc.match_substring(cells, "\n")).as_py():
                spans[order[len(ragged) :]] += pc.count_substring_regex(cells, "\n+").to_numpy()
        lines = lines[spans.cumsum() - spans]
    last_row = text[starts[lines[-1]] :]
    if b'"' in last_row and len(_widths(last_row + b"\nanother row", separator)) == 1:
        raise TableError(f"{path}, line {lines[-1] + 1}: a quote is not closed.")
    if ragged:
        widest = int(widths.max())
        check_size(path, n_cells=int(np.sum(widest - widths)))
        filled = "\n".join(row.text + separator * (widest - row.actual_columns) for row in ragged)
        parts = [_parse(filled.encode() + b"\n", separator, widest)[0], table]
        table = pa.concat_tables(parts, promote_options="default")
    if (np.diff(order) < 0).any():  # titles alone are in place already
        table = table.take(order.argsort())
    columns = [cells.fill_null("") if cells.null_count else cells for cells in table.columns]
    return Grid(columns, lines + 1, widths)


def _widths(text: bytes, separator: str) -> list[int]:
    """Return the number of cells of each row, in no order."""
    table, ragged = _parse(text + b"\n", separator, 1)
    return [1] * len(table) + [row.actual_columns for row in ragged]


def _parse(
    text: bytes, separator: str, width: int, block_size: int = 2**20
) -> tuple[pa.Table, list[pyarrow.csv.InvalidRow]]:
    """Return the rows of `width` cells as a table of text, and the other rows unparsed."""
    names, ragged = [*map(str, range(width))], []

    def set_aside(row: pyarrow.csv.InvalidRow) -> str:
        ragged.append(row)
        return "skip"

    block_size = min(max(block_size, 2**10 * width), 2**31 - 1)  # a block costs for each column
    try:
        table = pyarrow.csv.read_csv(
            pa.py_buffer(text),
            pyarrow.csv.ReadOptions(column_names=names, block_size=block_size, use_threads=False),
            pyarrow.csv.ParseOptions(
                delimiter=separator, newlines_in_values=b'"' in text, invalid_row_handler=set_aside
            ),
            pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string())),
        )
    except pa.ArrowInvalid:  # a row is longer than a block, as after a stray quote
        if block_size >= min(len(text), 2**31 - 1):
            raise
        return _parse(text, separator, width, len(text))
    return table, ragged


def _check_quotes(sheet: Sheet, width: int) -> None:
    """Refuse a quoted cell whose lines are rows of the table, between two stray quotes."""
    columns, mark = list(sheet.columns.values()), sheet.separator
    for place, (name, cells) in enumerate(sheet.columns.items()):
        has_lines = pc.and_(pc.match_substring(cells, "\n"), pc.match_substring(cells, mark))
        for row in np.flatnonzero(has_lines.to_numpy())[:_SUSPECT_CELLS].tolist():
            texts = [column[row].as_py() for column in columns]
            lines = [line.split(mark) for line in texts[place].split("\n") if line]
            if len(lines) < 2:
                continue
            lines = [texts[:place] + lines[0], *lines[1:-1], lines[-1] + texts[place + 1 :]]
            n_whole = sum(len(line) in (width, len(columns)) for line in lines)
            shapes = [set(map(_shape, column)) for column in zip(*lines, strict=False)]
            are_alike = all(len(found) == 1 for found in shapes[:place] + shapes[place + 1 :])
            if (n_whole == len(lines) and are_alike) or n_whole > max(3, 0.9 * len(lines)):
                raise TableError(
                    f"{sheet.path}, {sheet.line(row)}, column {name!r}: a quote opens here, and "
                    f"takes in {len(lines) - 1} more rows before it is closed. Remove it, or quote "
                    "the whole cell and double the quotes inside."
                )


def _shape(cell: str) -> tuple[bool, ...]:
    """Whether a cell is empty, a number, padded, and of several words."""
    return not cell, bool(_NUMBER.fullmatch(cell.strip())), cell[:1].isspace(), " " in cell.strip()
