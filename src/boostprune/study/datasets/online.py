"""Get one of the thesis's datasets from OpenML, or else from a copy pinned by its hash."""

from collections.abc import Callable
from typing import Any

import pandas as pd

from boostprune.study.datasets.dataset import Dataset
from boostprune.study.datasets.download import DownloadError, download, tell
from boostprune.study.datasets.openml import fetch_openml
from boostprune.study.datasets.outage import is_outage_noted
from boostprune.study.datasets.sources import check_fingerprint, parse_copy, to_dataset


def download_dataset(
    name: str, source: dict[str, Any], server: str | None, seconds: float
) -> tuple[Dataset, str, str]:
    """Return the dataset, where it came from, and how it differs from the published run's, or "".

    A copy that differs is used only if no other can be had.
    """
    routes: dict[str, Callable[[], pd.DataFrame]] = {
        f"OpenML {source['openml']}": lambda: _fetch_unless_down(source, server, seconds)
    }
    if "copy" in source:
        routes["pinned copy"] = lambda: _fetch_copy(source["copy"], seconds)
    differing, failures = [], []
    for route, fetch in routes.items():
        try:
            dataset = to_dataset(fetch(), source["target"], source.get("drop", []))
            difference = check_fingerprint(name, dataset.fingerprint(), source["fingerprint"])
        except (DownloadError, ValueError) as error:
            failures.append(f"{route}: {error}")
            tell(f"{name}: not from {failures[-1]}")
            continue
        if not difference:
            tell(f"{name}: downloaded from {route}")
            return dataset, route, ""
        tell(f"{name}: {route} is not the published run's copy: {difference}")
        differing.append((dataset, route, difference))
    if differing:
        return differing[0]
    raise DownloadError(
        "\n".join([f"Cannot download {name}.", *failures])
        + "\nThere are two ways out: connect to the internet and run again, or name a folder of "
        "<name>.arff files with `--config mirror=DIR` or the variable BOOSTPRUNE_MIRROR."
    )


def _fetch_unless_down(source: dict[str, Any], server: str | None, seconds: float) -> pd.DataFrame:
    """A dataset without a copy has no other source, so it asks in any case."""
    if "copy" in source and is_outage_noted():
        raise DownloadError("it was down earlier in this run")
    return fetch_openml(source["openml"], server, seconds).table


def _fetch_copy(copy: dict[str, Any], seconds: float) -> pd.DataFrame:
    content = download(copy["url"], seconds, sha256=copy["sha256"])
    table = parse_copy(content, copy.get("format", "arff"))
    return table.astype(dict.fromkeys(copy.get("nominal", []), "category"))
