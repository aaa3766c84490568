"""Look up what a result file, one of its columns, or a table or figure made from it holds."""

import re
from collections.abc import Collection
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any, Literal, NamedTuple

import yaml

from boostprune.study.layout import placed

_HERE = Path(__file__).parent


@dataclass(frozen=True)
class FileKind:
    """The description of one CSV file, or of several whose names match `pattern`.

    The files of single datasets have no names of their own, so their pattern is of the whole path.
    """

    name: str
    section: str
    pattern: str
    about: str
    row: str
    columns: dict[str, str]
    per_dataset: bool

    def is_at(self, path: str) -> bool:
        """Say whether a run writes such a file at this path, given without its suffix."""
        name = path if self.per_dataset else path.rpartition("/")[2]
        return placed(name) == path and re.fullmatch(self.pattern, name) is not None

    def field(self, column: str) -> dict[str, str]:
        """Return a column as a field of a Table Schema. An unknown one has no description."""
        if column in self.columns:
            kind, *unit, meaning = self.columns[column].split(" | ")
            described = {"name": column, "type": kind, "description": meaning}
            return described | {"unit": unit[0]} if unit else described
        if (measured := column.removesuffix("_interval")) in self.columns:
            meaning = f"Half the 95% interval of `{measured}`."
            return self.field(measured) | {"name": column, "description": meaning}
        return {"name": column, "type": "any"}


class View(NamedTuple):
    """A table or a figure, the name of the CSV file behind it, and what it shows of that."""

    place: int
    is_the_thesiss: bool
    title: str
    data: str
    shows: str


@cache
def file_kinds() -> dict[str, FileKind]:
    """Return every description by its name, in the order in which they are shown."""
    keys, kinds = _load("files/keys.yaml"), dict[str, FileKind]()
    for path in sorted(_HERE.glob("files/[0-9]*.yaml")):
        section = _load(f"files/{path.name}")
        for name, entry in section["files"].items():
            inherited = kinds[entry["columns_of"]].columns if "columns_of" in entry else keys
            kinds[name] = FileKind(
                name,
                section["title"],
                entry.get("pattern", name),
                entry["about"],
                entry["row"],
                inherited | entry.get("columns", {}),
                entry.get("per_dataset", False),
            )
    return kinds


def kind_of(path: str) -> FileKind | None:
    """Return the description of the file at this path within a run, given without its suffix."""
    return next((kind for kind in file_kinds().values() if kind.is_at(path)), None)


def view_of(
    what: Literal["table", "figure"], name: str, results: Collection[str] = ()
) -> View | None:
    """Return what a table or figure is. The names of the run's `results` tell its experiments."""
    starts = [result.removesuffix("metrics") for result in results if result.endswith("metrics")]
    experiment = max(filter(name.removeprefix("cd_").startswith, starts), key=len, default="")
    groups = _load("views.yaml")
    for place, (table, figure, title, data, shows) in enumerate(
        groups["thesis"] + groups["others"]
    ):
        pattern = table if what == "table" else figure
        if pattern and (match := re.fullmatch(pattern, name)):
            data = match.expand(data).format(experiment=experiment)
            return View(place, place < len(groups["thesis"]), title, data, shows)
    return None


def report_tables() -> list[list[str]]:
    """Return the title, the CSV file and the columns of each table that only a report has."""
    return _load("views.yaml")["in_reports"]


@cache
def _load(name: str) -> Any:
    return yaml.safe_load((_HERE / name).read_bytes())
