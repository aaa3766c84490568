"""Find the separator and the header of a delimited file, and cut it into cells."""

import csv
import re
from collections import Counter
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

import pandas as pd

from boostprune.data.columns import matching_columns
from boostprune.data.text import TableError

SEPARATORS = ",;\t|"
MAX_TITLE_ROWS = 20
_SAMPLE_ROWS = 200
_INVISIBLE = dict.fromkeys(map(ord, "\ufeff\u200b\u200e\u200f"))

Record = tuple[int, list[str]]


def parse_delimited(
    lines: list[str], path: Path, target: str, separator: str | None = None
) -> pd.DataFrame:
    """Return trimmed text cells under their header, indexed by line number."""
    if declared := re.fullmatch(r'"?sep=(.)"?', lines[0], re.IGNORECASE):  # Excel's hint
        separator, lines = separator or declared[1], ["", *lines[1:]]
    if separator is not None and len(separator) != 1:
        raise TableError(f"The separator must be one character, not {separator!r}.")
    layouts = [_layout(lines, path, target, candidate) for candidate in separator or SEPARATORS]
    fit, skipped, separator = max(layouts, key=lambda layout: layout[0])
    if not fit:
        raise TableError(
            f"{path} has no header with rows under it. Expected columns separated by commas, "
            "semicolons or tabs."
        )
    (_, header), *records = islice(_records(lines, path, separator), skipped, None)
    width = len(header)
    for number, cells in records:
        if any(cells[width:]) or any(header[len(cells) :]):
            raise TableError(f"{path}, line {number}: expected {width} cells, found {len(cells)}.")
        cells[:] = (cells + [""] * width)[:width]
        if cells == header:
            raise TableError(f"{path}, line {number}: the header is repeated. Remove it.")
    table = pd.DataFrame([cells for _, cells in records], [n for n, _ in records], dtype=object)
    used = [place for place in range(width) if header[place] or table[place].ne("").any()]
    names = [header[place] or f"unnamed {place + 1}" for place in used]
    if repeated := [name for name, count in Counter(names).items() if count > 1]:
        raise TableError(f"{path}: more than one column is named {repeated[0]!r}.")
    return table[used].set_axis(names, axis=1)


def _records(lines: list[str], path: Path, separator: str) -> Iterator[Record]:
    """Yield each record that is not blank, with the line on which it starts."""
    ended = False

    def source() -> Iterator[str]:
        nonlocal ended
        yield from (f"{line}\n" for line in lines)
        ended = True

    reader, start = csv.reader(source(), delimiter=separator, skipinitialspace=True), 1
    try:
        for cells in reader:
            if ended:  # the reader ran out of lines inside this record
                raise csv.Error("a quote is not closed")
            cells = [cell.translate(_INVISIBLE).strip() for cell in cells]
            if any(cells):
                yield start, cells
            start = reader.line_num + 1
    except csv.Error as error:
        raise TableError(f"{path}, line {start}: {error}.") from error


def _layout(lines: list[str], path: Path, target: str, separator: str) -> tuple[tuple, int, str]:
    """Rate a separator by its best header row; return the rating and the rows above that header."""
    sample = []
    try:
        for _, cells in islice(_records(lines, path, separator), _SAMPLE_ROWS):
            sample.append(cells)
    except TableError:
        sample.append([])  # if this separator wins, the full read reports the line
    best: tuple[tuple, int, str] = ((), 0, separator)
    for place, cells in enumerate(sample[: min(MAX_TITLE_ROWS + 1, len(sample) - 1)]):
        named = sum(map(bool, cells))
        if named > 1:
            below = sample[place + 1 :]
            aligned = sum(len(row) == len(cells) for row in below) > len(below) / 2
            fit = (bool(matching_columns(pd.DataFrame(columns=cells), target)), aligned, named)
            best = max(best, (fit, place, separator), key=lambda layout: layout[0])
    return best
