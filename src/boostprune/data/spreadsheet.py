"""A sheet of an .xlsx workbook, read by openpyxl."""

import zipfile
from collections import defaultdict
from contextlib import closing
from pathlib import Path
from typing import IO, Any
from xml.etree.ElementTree import iterparse

import numpy as np
import pyarrow as pa
from openpyxl.reader.excel import ExcelReader
from openpyxl.utils.cell import coordinate_to_tuple, range_boundaries
from openpyxl.xml.constants import SHEET_MAIN_NS

from boostprune.core.names import check_choice
from boostprune.data.columns import Column
from boostprune.data.grid import Grid, clean, sheet_from
from boostprune.data.sheet import Sheet
from boostprune.data.text import TableError, check_size

_UNSAVED = "\0a formula without a value"
_ROW, _FORMULA, _VALUE, _MERGE = (f"{{{SHEET_MAIN_NS}}}{n}" for n in ("row", "f", "v", "mergeCell"))

Cells = dict[int, dict[int, str]]  # by row and by column, from 1


def read_spreadsheet(
    path: Path, target: Column | None, header: bool | None, tab: str | None
) -> Sheet:
    """Read the sheet called `tab`, or the first visible one. A formula gives its saved value."""
    rows = _cells(path, tab)
    used = {place for cells in rows.values() for place in cells}
    # A lone note far to the right must not widen every row.
    places = sorted({*range(1, min(max(used, default=1), 2 * len(used) + 10) + 1), *used})
    check_size(path, n_cells=len(places) * len(rows))
    lines = sorted(rows)
    columns = [
        pa.chunked_array([[rows[line].get(place, "") for line in lines]], pa.string())
        for place in places
    ]
    grid = Grid(columns, np.array(lines), np.full(len(lines), len(places)))
    sheet = sheet_from(grid, path, target, header, "Is it on another `sheet`?")
    sheet.decimal, sheet.unit = ".", "row"
    for name, cells in sheet.columns.items():
        if (row := cells.index(_UNSAVED).as_py()) >= 0:
            sheet.unreadable[name] = (
                f"{path}, {sheet.line(row)}, column {name!r}: the formulas have no saved values. "
                "Open and save the workbook in a spreadsheet program, or drop the column."
            )
    return sheet


def _cells(path: Path, tab: str | None) -> Cells:
    try:
        reader = ExcelReader(path, read_only=True, data_only=True)
        with closing(reader.archive) as archive:
            check_size(path, sum(part.file_size for part in archive.infolist()))
            reader.read()
            book = reader.wb
            if tab is not None:
                check_choice("sheet", tab, [sheet.title for sheet in book.worksheets])
            visible = (sheet for sheet in book.worksheets if sheet.sheet_state == "visible")
            worksheet = next(visible, book.worksheets[0]) if tab is None else book[tab]
            rows = _filled_cells(worksheet, path)
            parts = {sheet.name: link.target for sheet, link in reader.parser.find_sheets()}
            with archive.open(parts[worksheet.title]) as source:
                formulas, merged = _formulas_and_merges(source)
    except (zipfile.BadZipFile, KeyError, SyntaxError) as error:
        raise TableError(f"{path} cannot be read as a workbook: {error}.") from error
    # Programs that cannot calculate leave a formula's value out, or write 0 for all.
    are_zeros = getattr(book.calculation, "fullCalcOnLoad", False) and {*formulas.values()} == {"0"}
    for (row, column), value in formulas.items():
        if are_zeros or value is None:
            rows[row][column] = _UNSAVED
    _fill_merged(rows, merged, path)
    return rows


def _filled_cells(worksheet: Any, path: Path) -> Cells:
    worksheet.reset_dimensions()  # programs often state them wrongly
    rows: Cells = defaultdict(dict)
    n_cells = 0
    for row, values in enumerate(worksheet.iter_rows(values_only=True), start=1):
        check_size(path, n_cells=(n_cells := n_cells + len(values)))
        for column, value in enumerate(values, start=1):
            if value is not None and (text := clean(str(value))):
                rows[row][column] = text
    return rows


def _formulas_and_merges(source: IO[bytes]) -> tuple[dict[tuple[int, int], str | None], list[str]]:
    """Return each formula's saved value, and the merged ranges. Streaming, openpyxl omits both."""
    formulas, merged, row = {}, [], 0
    for _, element in iterparse(source):
        if element.tag == _MERGE:
            merged.append(element.attrib["ref"])
        elif element.tag == _ROW:
            row = int(float(element.get("r", row + 1)))
            for column, cell in enumerate(element, start=1):
                if cell.find(_FORMULA) is not None:
                    place = coordinate_to_tuple(cell.get("r")) if cell.get("r") else (row, column)
                    empty = "" if cell.get("t") == "str" else None
                    formulas[place] = cell.findtext(_VALUE) or empty
            element.clear()
    return formulas, merged


def _fill_merged(rows: Cells, ranges: list[str], path: Path) -> None:
    """Give each cell of a range its value, unless it is alone in its rows, as a title is."""
    last = max(rows, default=0)
    for left, top, right, bottom in map(range_boundaries, ranges):
        text, filled = rows.get(top, {}).get(left), range(top, min(bottom, last) + 1)
        if text and any(len(rows.get(row, ())) > (row == top) for row in filled):
            check_size(path, n_cells=len(filled) * (right - left + 1))
            for row in filter(rows.__contains__, filled):
                rows[row].update(dict.fromkeys(range(left, right + 1), text))
