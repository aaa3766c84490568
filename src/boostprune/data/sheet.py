"""A file's cells before they are given a meaning: what every format is read into."""

from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import pyarrow as pa

from boostprune.data.text import TableError


@dataclass
class Sheet:
    """Named columns of text or floats, and the doubts that reading them has raised so far."""

    path: Path
    columns: dict[str, pa.ChunkedArray]
    lines: np.ndarray  # where each row starts in the file, from 1
    is_typed: bool = False  # the format says which columns are numbers, so text is never one
    is_declared: bool = False  # it also lists the categories, so none is a slip
    decimal: str | None = None
    date_formats: dict[str, str] = field(default_factory=dict)
    row_labels: list[str] = field(default_factory=list)  # columns that may be nothing more
    unreadable: dict[str, str] = field(default_factory=dict)  # why a column must be dropped
    separator: str = ""
    unit: str = "line"
    doubts: list[str] = field(default_factory=list)

    def line(self, row: int) -> str:
        """Say where a row stands in the file."""
        return f"{self.unit} {self.lines[row]}"

    def keep_rows(self, mask: np.ndarray) -> None:
        """Keep only the rows that `mask` marks."""
        self.columns = {name: cells.filter(pa.array(mask)) for name, cells in self.columns.items()}
        self.lines = self.lines[mask]

    def doubt(self, name: str, row: int, text: str, cause: str) -> None:
        """Note a cell that needs a decision, and read on."""
        self.doubts.append(f"{self.path}, {self.line(row)}, column {name!r}: {text!r} {cause}.")

    def raise_doubts(self) -> None:
        """Raise one error that lists every doubt, if there is any."""
        if self.doubts:
            raise TableError("\n".join(self.doubts))
