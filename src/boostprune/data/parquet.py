"""Parquet, whose columns come with their types."""

from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet

from boostprune.data.header import name_columns
from boostprune.data.sheet import Sheet
from boostprune.data.text import TableError, check_size


def read_parquet(path: Path) -> Sheet:
    """Return numbers as floats and all else as text, without the index that pandas adds."""
    try:
        with pyarrow.parquet.ParquetFile(path) as file:
            about, schema = file.metadata, file.schema_arrow
            groups = map(about.row_group, range(about.num_row_groups))
            n_bytes = sum(group.total_byte_size for group in groups)
            check_size(path, n_bytes, about.num_rows * about.num_columns)
            table = file.read()
    except (pa.ArrowException, OSError) as error:
        raise TableError(f"{path} cannot be read as Parquet: {error}") from error
    if not len(table):
        raise TableError(f"{path} has no rows.")
    is_used = [not name.startswith("__index_level_") for name in schema.names]
    lines = np.arange(1, len(table) + 1)
    sheet = Sheet(path, {}, lines, is_typed=True, decimal=".", unit="row")
    for name, place in name_columns(schema.names, is_used, path).items():
        sheet.columns[name] = _plain(table.column(place))
        if sheet.columns[name].type not in (pa.string(), pa.float64()):
            sheet.unreadable[name] = f"{path}: {name!r} holds neither numbers nor text. Drop it."
        if pa.types.is_date(kind := schema.types[place]) or pa.types.is_timestamp(kind):
            sheet.date_formats[name] = "ISO8601"
    return sheet


def _plain(cells: pa.ChunkedArray) -> pa.ChunkedArray:
    """Return a column as floats or text. A nested one stays, and is refused unless dropped."""
    kind = cells.type
    if pa.types.is_boolean(kind):
        return pc.if_else(cells, "True", "False")
    if pa.types.is_duration(kind):
        per_day = 86_400 * 1000.0 ** ("s", "ms", "us", "ns").index(kind.unit)
        return pc.divide(cells.cast(pa.int64()).cast(pa.float64(), safe=False), per_day)
    if pa.types.is_integer(kind) or pa.types.is_floating(kind) or pa.types.is_decimal(kind):
        floats = cells.cast(pa.float64(), safe=False)
        are_codes = pa.types.is_integer(kind) and len(floats.unique()) < len(cells.unique())
        return cells.cast(pa.string()) if are_codes else floats  # too long for a float
    if pa.types.is_dictionary(kind) and not pa.types.is_string(kind.value_type):
        return _plain(cells.cast(kind.value_type))
    try:
        return cells.cast(pa.string())
    except pa.ArrowException:
        return cells
