"""Datasets and suites of OpenML, through its REST API.

The package `openml` has no public way to limit a request's time or size, so a silent server would
hang it for ever.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from http import HTTPStatus
from typing import Any, NamedTuple
from urllib.parse import quote
from xml.etree import ElementTree

import pandas as pd

from boostprune.study.datasets.download import (
    DownloadError,
    UnavailableError,
    WrongFileError,
    download,
    tell,
)
from boostprune.study.datasets.outage import note_outage
from boostprune.study.datasets.sources import parse_copy

SERVER = "https://www.openml.org/api/v1/xml"
_BUSY_CODE = "107"  # "Database connection error"
_TASKS_WITH_CLASSES = ("1", "3")  # supervised classification, and learning curve


class Described(NamedTuple):
    """Every column of a dataset, OpenML's target, and the columns that it says are no features."""

    table: pd.DataFrame
    target: str
    hidden: list[str]


def fetch_openml(dataset_id: int, server: str | None, seconds: float) -> Described:
    """ARFF is tried first, since only it has a checksum."""
    with _noting_an_outage():
        about = _ask(server, f"data/{dataset_id}", "data_set_description", seconds)
    try:
        with _noting_an_outage():
            arff = download(_text(about, "url"), seconds, md5=_text(about, "md5_checksum"))
        table = parse_copy(arff, "arff")
    except (DownloadError, ValueError) as error:
        if not (parquet_url := _text(about, "parquet_url")):
            raise
        tell(f"{error}. Trying Parquet.")
        with _noting_an_outage():
            table = parse_copy(download(parquet_url, seconds), "parquet")
    hidden = [*_texts(about, "ignore_attribute"), *_texts(about, "row_id_attribute")]
    hidden = [name.strip('" ') for text in hidden for name in text.split(",")]
    return Described(table, _text(about, "default_target_attribute"), hidden)


def list_suite(alias: str, server: str | None, seconds: float) -> list[dict[str, Any]]:
    """Return the dataset, its name and the target of each of a suite's tasks."""
    suite = _ask(server, f"study/{quote(str(alias))}", "study", seconds)
    if _text(suite, "main_entity_type") != "task":
        raise DownloadError("it is a collection of runs, and not of tasks")
    tasks = []
    for number in _texts(suite, "task_id"):
        task = _ask(server, f"task/{number}", "task", seconds)
        dataset_id = int(_text(task, "data_set_id"))
        about = _ask(server, f"data/{dataset_id}", "data_set_description", seconds)
        tasks.append(
            {
                "openml": dataset_id,
                "name": _text(about, "name"),
                "target": _text(task, "target_feature") or None,
                "has_classes": _text(task, "task_type_id") in _TASKS_WITH_CLASSES,
            }
        )
    return tasks


@contextmanager
def _noting_an_outage() -> Iterator[None]:
    try:
        yield
    except (UnavailableError, WrongFileError):
        note_outage()
        raise


def _ask(server: str | None, route: str, kind: str, seconds: float) -> ElementTree.Element:
    """Return the API's reply, which must be a document of that `kind`."""
    url = f"{(server or SERVER).rstrip('/')}/{route}"

    def check_reply(status: int, body: bytes) -> None:
        found, reply = _parse(body)
        if found == "error":  # under any status: overload comes as 412
            fault = UnavailableError if _text(reply, "code") == _BUSY_CODE else DownloadError
            raise fault(f"{url}: {_text(reply, 'message')}")
        if status == HTTPStatus.OK and found != kind:  # such as a notice of maintenance
            raise UnavailableError(f"{url}: the reply is not OpenML's {kind}")

    return _parse(download(url, seconds, check_reply=check_reply))[1]


def _parse(body: bytes) -> tuple[str, ElementTree.Element]:
    """Return a document's kind and its root. What is not XML is of no kind, and empty."""
    try:
        root = ElementTree.fromstring(body.strip())
    except ElementTree.ParseError:
        root = ElementTree.Element("")
    return root.tag.rpartition("}")[2], root


def _texts(document: ElementTree.Element, tag: str) -> list[str]:
    texts = ((found.text or "").strip() for found in document.iterfind(f".//{{*}}{tag}"))
    return [text for text in texts if text]


def _text(document: ElementTree.Element, tag: str) -> str:
    return next(iter(_texts(document, tag)), "")
