"""Read a dataset through OpenML's REST API.

Its Python client sets no time limit on a request, and hides the columns marked as ignored.
"""

from xml.etree import ElementTree

import pandas as pd

from boostprune.study.datasets.download import DownloadError, download
from boostprune.study.datasets.sources import parse_copy

SERVER = "https://www.openml.org/api/v1/xml"
_NAMESPACES = {"oml": "http://openml.org/openml"}


def ask_openml(route: str, server: str | None, seconds: float) -> ElementTree.Element:
    """Return the answer to a route such as "data/3"."""
    address = f"{(server or SERVER).rstrip('/')}/{route}"
    try:
        return ElementTree.fromstring(download(address, seconds))
    except ElementTree.ParseError as error:
        raise DownloadError(f"{address}: not a dataset's description ({error})") from error


def texts(answer: ElementTree.Element, tag: str) -> list[str]:
    """Return the texts of a tag, at any depth."""
    return [
        (element.text or "").strip() for element in answer.iterfind(f".//oml:{tag}", _NAMESPACES)
    ]


def fetch_openml(dataset_id: int, server: str | None, seconds: float) -> pd.DataFrame:
    """Return every column of a dataset."""
    return fetch_described(ask_openml(f"data/{dataset_id}", server, seconds), seconds)


def fetch_described(description: ElementTree.Element, seconds: float) -> pd.DataFrame:
    """ARFF is tried first, since only it has a checksum."""
    arff, md5, parquet = (
        description.findtext(f"oml:{tag}", "", _NAMESPACES).strip()
        for tag in ("url", "md5_checksum", "parquet_url")
    )
    routes = [(arff, "arff", {"md5": md5} if md5 else {}), (parquet, "parquet", {})]
    failures = []
    for url, kind, checksums in (route for route in routes if route[0]):
        try:
            return parse_copy(download(url, seconds, **checksums), kind)
        except (DownloadError, ValueError) as error:
            failures.append(str(error))
    raise DownloadError("; ".join(failures) or "the description names no file")
