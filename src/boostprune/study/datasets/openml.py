"""Datasets and suites of OpenML, through its own package."""

import logging
import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple
from unittest import mock

import pandas as pd
import requests

from boostprune.study.datasets.download import DownloadError, download, explain, read_within_limit
from boostprune.study.datasets.sources import parse_copy

TRIES = 3


class Described(NamedTuple):
    """Every column of a dataset, OpenML's target, and the columns that it says are no features."""

    table: pd.DataFrame
    target: str
    hidden: list[str]


def fetch_openml(dataset_id: int, server: str | None, seconds: float) -> Described:
    """ARFF is tried first, since only it has a checksum."""
    with _client(server, seconds) as openml:
        about = openml.datasets.get_dataset(dataset_id)
    try:
        with _client(server, seconds) as openml:
            file = openml.datasets.get_dataset(dataset_id, download_data=True).data_file
            table = parse_copy(Path(file).read_bytes(), "arff")  # the package's parser rejects some
    except (DownloadError, ValueError) as error:
        if not about._parquet_url:
            raise
        print(f"{error}. Trying Parquet.")
        table = parse_copy(download(about._parquet_url, seconds), "parquet")
    hidden = [*(about.ignore_attribute or []), *filter(None, [about.row_id_attribute])]
    hidden = [name.strip('" ') for text in hidden for name in text.split(",")]
    return Described(table, about.default_target_attribute or "", hidden)


def list_suite(alias: str, server: str | None, seconds: float) -> list[dict[str, Any]]:
    """Return the dataset, its name and the target of each of a suite's tasks."""
    with _client(server, seconds) as openml:
        tasks = [openml.tasks.get_task(number) for number in openml.study.get_suite(alias).tasks]
        return [
            {
                "openml": task.dataset_id,
                "name": task.get_dataset().name,
                "target": getattr(task, "target_name", None),
                "has_classes": isinstance(task, openml.tasks.OpenMLClassificationTask),
            }
            for task in tasks
        ]


@contextmanager
def _client(server: str | None, seconds: float) -> Iterator[Any]:
    """Yield the package, with limits of time and size, and a cache that no other job shares."""
    send = requests.Session.send

    def send_within_limits(session: requests.Session, request: Any, **options: Any) -> Any:
        request.register_hook("response", read_within_limit)
        try:
            response = send(session, request, **options | {"timeout": seconds, "stream": True})
        except requests.Timeout as error:  # which the package would not try again
            raise requests.ConnectionError(error) from error
        response.encoding = "utf-8"  # or its checksum fails for a file beyond ASCII
        return response

    # The package sets no timeout, and fetches Parquet by another client that has neither limit.
    with (
        tempfile.TemporaryDirectory() as folder,
        mock.patch.dict(os.environ, OPENML_SKIP_PARQUET="true", OPENML_CACHE_DIR=folder),
        mock.patch.object(requests.Session, "send", send_within_limits),
    ):
        import openml  # slow to import

        before = openml.config.server, openml.config.get_config_as_dict()["cachedir"]
        openml.config.server = (server or before[0]).rstrip("/")
        openml.config.set_root_cache_directory(folder)
        openml.config.set_retry_policy("human", TRIES)
        logging.disable(logging.WARNING)  # of every reply that is not compressed
        try:
            yield openml
        except Exception as error:  # the package lets its parsers' errors through
            raise DownloadError(explain(error, seconds)) from error
        finally:
            logging.disable(logging.NOTSET)
            openml.config.server = before[0]
            openml.config.set_root_cache_directory(before[1])
