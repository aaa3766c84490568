"""Cut delimited text into cells."""

import csv
import io
import re
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from boostprune.data.columns import Column
from boostprune.data.grid import SAMPLE_ROWS, Record, clean, sheet_from, stack_records
from boostprune.data.header import Rows, candidates, choose_start
from boostprune.data.sheet import Sheet
from boostprune.data.text import TableError, read_text

SEPARATORS = ",;\t| "
_SUSPECT_CELLS = 10_000
_NUMBER = re.compile(r"[-+]?[\d.,]+")
_SAMPLE_CELLS = 100_000
_EXCEL_HINT = re.compile(rb'"?sep=(.)"?(?=\n)', re.IGNORECASE)


def parse_delimited(
    text: bytes,
    path: Path,
    target: Column | None,
    separator: str | None,
    header: bool | None,
    encoding: str | None,
) -> Sheet:
    """Find the separator and the header, and return the cells under it."""
    if hint := _EXCEL_HINT.match(text):
        separator = separator or hint[1].decode()
    if separator is not None and len(separator) != 1:
        raise TableError(f"The separator must be one character, not {separator!r}.")
    samples = {mark: _sample(text, path, mark) for mark in separator or SEPARATORS}
    starts = {mark: candidates(sample, target, header) for mark, sample in samples.items()}
    if not any(starts.values()):
        raise TableError(
            f"{path} has no header with rows under it. Expected columns separated by commas, "
            "semicolons, tabs, bars or spaces."
        )

    def rating(mark: str) -> tuple:
        best = max(starts[mark])  # spaces also occur within cells, so they lose a tie
        return best.names_target, best.is_aligned, mark != " ", best.n_named

    mark = max(filter(starts.get, starts), key=rating)
    start = choose_start(samples[mark], starts[mark], path, header)
    first, n_above = samples[mark][-start.earliness], (header is not False) - start.earliness
    width = len(first) + start.lacks_first_name

    def body(text: bytes) -> Iterator[Record]:
        return islice(_records(text, path, mark), n_above, None)

    names = None if header is False else [""] * start.lacks_first_name + first
    columns = _parse_regular(text, mark, next(body(text))[0], width)
    if columns is None:
        columns = stack_records(body(text), names or ["?"] * width, path)
    sheet = sheet_from(
        columns, names, path, lambda: [n for n, _ in body(read_text(path, encoding))]
    )
    if b'"' in text:
        _check_quotes(sheet, mark, width)
    sheet.separator = mark
    return sheet


def _check_quotes(sheet: Sheet, mark: str, width: int) -> None:
    """Refuse a quoted cell whose lines are rows of the table, between two stray quotes."""
    columns = list(sheet.columns.values())
    for place, (name, cells) in enumerate(sheet.columns.items()):
        has_lines = pc.and_(pc.match_substring(cells, "\n"), pc.match_substring(cells, mark))
        for row in np.flatnonzero(has_lines.to_numpy())[:_SUSPECT_CELLS].tolist():
            before, after = (
                [c[row].as_py() for c in part] for part in (columns[:place], columns[place + 1 :])
            )
            first, *others = (line.split(mark) for line in cells[row].as_py().split("\n") if line)
            if not others:
                continue
            lines = [before + first, *others[:-1], others[-1] + after]
            n_whole = sum(len(line) in (width, len(columns)) for line in lines)
            if (n_whole == len(lines) and _are_alike(lines, place)) or n_whole > max(
                3, 0.9 * len(lines)
            ):
                raise TableError(
                    f"{sheet.path}, {sheet.line(row)}, column {name!r}: a quote opens here, and "
                    f"takes in {len(others)} more rows before it is closed. Remove it, or quote "
                    "the whole cell and double the quotes inside."
                )


def _are_alike(lines: list[list[str]], quoted: int) -> bool:
    """Whether each of the other columns has cells of one shape, such as numbers or words."""
    shapes = (
        {
            (bool(_NUMBER.fullmatch(cell.strip())), cell[:1].isspace(), " " in cell.strip())
            if cell
            else None
            for cell in cells
        }
        for place, cells in enumerate(zip(*lines, strict=False))
        if place != quoted
    )
    return all(len(shape) == 1 for shape in shapes)


def _parse_regular(text: bytes, mark: str, line: int, width: int) -> list[pa.ChunkedArray] | None:
    """Parse from `line` on with PyArrow, unless rows are ragged or quotes follow padding."""
    has_quotes = b'"' in text
    if has_quotes and b' "' in text and (mark != " " or b'  "' in text):
        return None
    offset, names = sum(map(len, islice(io.BytesIO(text), line - 1))), [*map(str, range(width))]
    block_size = min(max(2**20, 2**10 * width), 2**28)  # each block has a cost for each column
    try:
        table = pyarrow.csv.read_csv(
            pa.py_buffer(text)[offset:],
            pyarrow.csv.ReadOptions(column_names=names, block_size=block_size, use_threads=False),
            pyarrow.csv.ParseOptions(delimiter=mark, newlines_in_values=has_quotes),
            pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string())),
        )
    except ValueError:
        return None
    may_be_unclosed = "\n" in table.columns[-1][-1].as_py()
    return None if may_be_unclosed else table.columns


def _records(text: bytes, path: Path, separator: str) -> Iterator[Record]:
    """Yield each record that is not blank, with the line on which it starts."""
    ended = False

    def source() -> Iterator[str]:
        nonlocal ended
        for number, line in enumerate(io.BytesIO(text)):
            yield "" if not number and _EXCEL_HINT.match(line) else line.decode()
        ended = True

    reader, start = csv.reader(source(), delimiter=separator, skipinitialspace=True), 1
    try:
        for cells in reader:
            if ended:  # the reader ran out of lines inside this record
                raise csv.Error("a quote is not closed")
            if any(cells := [*map(clean, cells)]):
                yield start, cells
            start = reader.line_num + 1
    except csv.Error as error:
        raise TableError(f"{path}, line {start}: {error}.") from error


def _sample(text: bytes, path: Path, separator: str) -> Rows:
    sample: Rows = []
    try:
        for _, cells in islice(_records(text, path, separator), SAMPLE_ROWS):
            sample.append(cells)
            if len(sample) > 4 and len(sample) * len(sample[-4]) > _SAMPLE_CELLS:
                break
    except TableError:
        sample.append([])  # if this separator wins, the full read reports the line
    return sample
