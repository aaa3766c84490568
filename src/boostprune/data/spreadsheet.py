"""A sheet of an .xlsx workbook."""

import zipfile
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from typing import Any

from boostprune.core.names import check_choice
from boostprune.data.columns import Column
from boostprune.data.grid import SAMPLE_ROWS, Record, clean, sheet_from, stack_records
from boostprune.data.header import candidates, choose_start
from boostprune.data.sheet import Sheet
from boostprune.data.text import TableError, check_size


def read_spreadsheet(
    path: Path, target: Column | None, header: bool | None, tab: str | None
) -> Sheet:
    """Read the sheet called `tab`, or the first. A formula gives the value that was saved."""
    records = _records(path, tab)
    width = max((len(cells) for _, cells in records), default=0)
    check_size(path, n_cells=width * len(records))
    for _, cells in records:
        cells += [""] * (width - len(cells))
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
    return sheet


def _records(path: Path, tab: str | None) -> list[Record]:
    import openpyxl  # slow to import

    try:
        with zipfile.ZipFile(path) as archive:
            check_size(path, sum(part.file_size for part in archive.infolist()))
        with closing(openpyxl.load_workbook(path, read_only=True, data_only=True)) as book:
            if tab is not None:
                check_choice("sheet", tab, book.sheetnames)
            return list(_filled_rows(book.worksheets[0] if tab is None else book[tab], path))
    except (zipfile.BadZipFile, KeyError, SyntaxError) as error:
        raise TableError(f"{path} cannot be read as a workbook: {error}.") from error


def _filled_rows(worksheet: Any, path: Path) -> Iterator[Record]:
    worksheet.reset_dimensions()  # programs often state them wrongly
    n_cells = 0
    for number, values in enumerate(worksheet.iter_rows(values_only=True), start=1):
        n_cells += len(values)
        check_size(path, n_cells=n_cells)
        cells = ["" if value is None else clean(str(value)) for value in values]
        while cells and not cells[-1]:
            cells.pop()
        if cells:
            yield number, cells
