"""A sheet of an .xlsx workbook."""

import re
import zipfile
from collections import defaultdict
from contextlib import closing
from pathlib import Path
from typing import Any

from boostprune.core.names import check_choice
from boostprune.data.columns import Column
from boostprune.data.grid import SAMPLE_ROWS, clean, sheet_from, stack_records
from boostprune.data.header import candidates, choose_start
from boostprune.data.sheet import Sheet
from boostprune.data.text import TableError, check_size

_UNSAVED = "\0a formula without a value"
_FORMULA = re.compile(
    rb'<c r="([A-Z]+\d+)"([^>]*)>\s*<f(?:[^>]*/>|[^>]*>[^<]*</f>)\s*(?:<v>([^<]*))?'
)
_MERGED = re.compile(rb'<mergeCell ref="([A-Z]+\d+:[A-Z]+\d+)"')

Cells = dict[int, dict[int, str]]  # by row from 1, and by column from 0


def read_spreadsheet(
    path: Path, target: Column | None, header: bool | None, tab: str | None
) -> Sheet:
    """Read the sheet called `tab`, or the first visible one. A formula gives its saved value."""
    rows = _cells(path, tab)
    used = sorted({place for cells in rows.values() for place in cells})
    # A lone note far to the right must not widen every row.
    places = sorted({*range(min(max(used, default=-1) + 1, 2 * len(used) + 10)), *used})
    width = len(places)
    check_size(path, n_cells=width * len(rows))
    records = [(line, [rows[line].get(place, "") for place in places]) for line in sorted(rows)]
    sample = [cells for _, cells in records[:SAMPLE_ROWS]]
    if not (starts := candidates(sample, target, header)):
        raise TableError(f"{path} has no header with rows under it. Is it on another `sheet`?")
    place = -choose_start(sample, starts, path, header).earliness
    names, body = (
        (None, records[place:]) if header is False else (sample[place], records[place + 1 :])
    )
    lines = [line for line, _ in body]
    sheet = sheet_from(stack_records(iter(body), [""] * width, path), names, path, lambda: lines)
    sheet.decimal, sheet.unit = ".", "row"
    for name, cells in sheet.columns.items():
        if (row := cells.index(_UNSAVED).as_py()) >= 0:
            sheet.unreadable[name] = (
                f"{path}, {sheet.line(row)}, column {name!r}: the formulas have no saved values. "
                "Open and save the workbook in a spreadsheet program, or drop the column."
            )
    return sheet


def _cells(path: Path, tab: str | None) -> Cells:
    import openpyxl  # slow to import

    try:
        with zipfile.ZipFile(path) as archive:
            check_size(path, sum(part.file_size for part in archive.infolist()))
            with closing(openpyxl.load_workbook(path, read_only=True, data_only=True)) as book:
                if tab is not None:
                    check_choice("sheet", tab, book.sheetnames)
                visible = (sheet for sheet in book.worksheets if sheet.sheet_state == "visible")
                worksheet = next(visible, book.worksheets[0]) if tab is None else book[tab]
                rows = _filled_cells(worksheet, path)
                # This mode of openpyxl tells of neither formulas nor merged cells.
                source = archive.read(worksheet._worksheet_path)
                _mark_unsaved(
                    rows, source, bool(book.calculation and book.calculation.fullCalcOnLoad)
                )
    except (zipfile.BadZipFile, KeyError, SyntaxError) as error:
        raise TableError(f"{path} cannot be read as a workbook: {error}.") from error
    _fill_merged(rows, source, path)
    return rows


def _filled_cells(worksheet: Any, path: Path) -> Cells:
    worksheet.reset_dimensions()  # programs often state them wrongly
    rows: Cells = defaultdict(dict)
    n_cells = 0
    for number, values in enumerate(worksheet.iter_rows(values_only=True), start=1):
        check_size(path, n_cells=(n_cells := n_cells + len(values)))
        texts = {
            place: clean(str(value)) for place, value in enumerate(values) if value is not None
        }
        if filled := {place: text for place, text in texts.items() if text}:
            rows[number] = filled
    return rows


def _mark_unsaved(rows: Cells, source: bytes, asks_to_calculate: bool) -> None:
    """Programs that cannot calculate leave a formula's value out, or write 0 for all."""
    from openpyxl.utils.cell import coordinate_to_tuple

    formulas = _FORMULA.findall(source)
    are_zeros = asks_to_calculate and all(value == b"0" for *_, value in formulas)
    for place, attributes, value in formulas:
        if are_zeros or not (value or b't="str"' in attributes):
            row, column = coordinate_to_tuple(place.decode())
            rows[row][column - 1] = _UNSAVED


def _fill_merged(rows: Cells, source: bytes, path: Path) -> None:
    """Give each cell of a range its value, unless it is alone in its rows, as a title is."""
    from openpyxl.utils.cell import range_boundaries

    last = max(rows, default=0)
    for merged in _MERGED.findall(source):
        left, top, right, bottom = range_boundaries(merged.decode())
        text, filled = rows.get(top, {}).get(left - 1), range(top, min(bottom, last) + 1)
        if text and any(len(rows.get(row, ())) > (row == top) for row in filled):
            check_size(path, n_cells=len(filled) * (right - left + 1))
            for row in filter(rows.__contains__, filled):
                rows[row].update(dict.fromkeys(range(left - 1, right), text))
