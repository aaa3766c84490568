"""Find where a table starts among a file's first rows, and what its columns are called."""

import re
import unicodedata
from collections import Counter
from pathlib import Path
from typing import NamedTuple

from boostprune.data.columns import Column, matching_columns
from boostprune.data.spellings import MISSING
from boostprune.data.text import TableError

MAX_TITLE_ROWS = 20
_SAMPLE_COLUMNS = 50  # at each end of a wide table
_NUMBER = re.compile(r"[-+−]?[.,]?\d[\d.,]*(?:[eE][-+]?\d+)?")

Rows = list[list[str]]


class Start(NamedTuple):
    """A row that could start the table. Of several, the greatest is the likeliest."""

    names_target: bool
    is_aligned: bool
    n_named: int
    earliness: int  # minus the number of rows above it
    lacks_first_name: bool  # R leaves out the name above its row labels


def find_start(rows: Rows, path: Path, target: Column | None, header: bool | None) -> Start | None:
    """Return the row that names the target, or else the best one above the first row of data."""
    starts = _candidates(rows, target, header)
    if header is False or not starts:
        return next(iter(starts), None)
    best = max(starts)
    if not best.names_target:
        for count, start in enumerate(starts):
            if start.is_aligned and _is_data(rows, start):
                best = max(starts[:count], default=start)
                best = best if best.is_aligned else start
                break
    if header is None and _is_data(rows, best):
        raise TableError(
            f"{path} seems to have no header: its first row, {rows[-best.earliness][:6]}, looks "
            "like data. Set header=False (--no-header) and give the target by position, such as "
            "-1 for the last column. If those are names, set header=True (--header)."
        )
    return best


def _candidates(sample: Rows, target: Column | None, header: bool | None) -> list[Start]:
    """Rate each of the first rows as the header, or as the first row if there is none."""
    found = []
    for place, cells in enumerate(sample[: MAX_TITLE_ROWS + 1]):
        below, n_named = sample[place + 1 :], sum(map(bool, cells))
        is_short = header is not False and _is_short_of_row_labels(cells, below)
        if n_named + is_short < 2 or not (below or header is False):
            continue
        n_fitting = sum(len(row) >= len(cells) and not any(row[len(cells) :]) for row in below)
        is_aligned = is_short or 2 * n_fitting > len(below)
        names_target = isinstance(target, str) and bool(matching_columns(cells, target))
        width = n_named + (is_short or not cells[0])
        found.append(Start(names_target, is_aligned, width, -place, is_short))
    return found


def name_columns(header: list[str], is_used: list[bool], path: Path) -> dict[str, int]:
    """Return the position of each column that has a name or a cell."""
    names = {
        place: unicodedata.normalize("NFC", name) or f"unnamed {place + 1}"
        for place, name in enumerate(header)
        if is_used[place]
    }
    if repeated := [name for name, count in Counter(names.values()).items() if count > 1]:
        raise TableError(f"{path}: more than one column is named {repeated[0]!r}.")
    return {name: place for place, name in names.items()}


def _is_short_of_row_labels(cells: list[str], below: Rows) -> bool:
    if not below or any(len(row) != len(cells) + 1 for row in below):
        return False
    labels = {row[0] for row in below}
    are_labels = all(label.isdecimal() or not _NUMBER.fullmatch(label) for label in labels)
    return len(labels) == len(below) > 1 and are_labels and any(row[-1] for row in below)


def _is_data(sample: Rows, start: Start) -> bool:
    """Whether a row has numbers above the numbers, and mostly categories that occur again."""
    first, *below = sample[-start.earliness :]
    below = [row for row in below if len(row) == len(first)]
    counting = [str(number) for number in range(len(first) + 1)]
    if not below or first in (counting[:-1], counting[1:], ["", *counting[:-2]]):
        return False
    recurring, n_numeric = [], 0
    for place in sorted(
        {*range(len(first))[:_SAMPLE_COLUMNS], *range(len(first))[-_SAMPLE_COLUMNS:]}
    ):
        cells = [row[place] for row in below if row[place].lower() not in MISSING]
        if first[place].lower() in MISSING or not cells:
            continue
        if 2 * sum(bool(_NUMBER.fullmatch(cell)) for cell in cells) <= len(cells):
            recurring.append(first[place] in cells)
        elif _NUMBER.fullmatch(first[place]):
            n_numeric += 1
        else:
            return False
    if start.names_target and not all(recurring):
        return False
    return 2 * sum(recurring) >= len(recurring) and n_numeric + sum(recurring) > 0
