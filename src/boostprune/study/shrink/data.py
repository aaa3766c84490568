"""Store one table of the shrinking study."""

import hashlib
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.datasets import load_breast_cancer, make_friedman1

from boostprune.core.files import write_archive
from boostprune.core.seeds import stream
from boostprune.data.table import load_table
from boostprune.study.datasets.domains import read_checked
from boostprune.study.engine.job import Job
from boostprune.study.shrink.production import READERS

MOST_YEARS, MOST_CLAIMS = 1, 4  # beyond these, freMTPL2's records are taken to be mistakes
_OFFLINE = {
    "breast-cancer": lambda: load_breast_cancer(return_X_y=True),
    "friedman": lambda: make_friedman1(1500, noise=1.0, random_state=0),
}


def fetch(job: Job) -> None:
    """Write a sample of the rows, with categories and classes as codes."""
    settings, name = job.settings, job.settings["dataset"]
    if "files" in settings:
        X, arrays = task_of(production_table(settings), settings["reading"])
    else:
        X, y = _read(settings) if "file" in settings else _OFFLINE[name]()
        X, arrays = pd.DataFrame(X), {"y": np.asarray(y)}
    if arrays["y"].dtype.kind != "f":
        arrays["y"] = np.unique(arrays["y"], return_inverse=True)[1]
    rows = stream(settings["seed"], name, 0, "sample").permutation(len(X))[: settings["rows"]]
    arrays = {key: array[rows] for key, array in (arrays | {"X": _coded(X)}).items()}
    arrays["n_levels"] = np.array([c.nunique() * _is_text(c) for _, c in X.items()])
    arrays["monotone"] = np.array([settings.get("monotone", {}).get(column, 0) for column in X])
    write_archive(job.output["archive"], "table", job.key, arrays)


def production_table(settings: dict) -> pd.DataFrame:
    """Return a table from its published files or a mirror's Parquet copy, checked by content."""
    name = settings["dataset"]
    copy = Path(settings["mirror"] or "", f"{name}.parquet")
    if settings["mirror"] and copy.is_file():
        table = pd.read_parquet(copy)
    else:
        files = settings["files"].items()
        table = READERS[name](*(_content(settings, settings["url"] + f, f, h) for f, h in files))
    table = table.drop(columns=settings["reading"].get("drop", []), errors="ignore")
    if (found := fingerprint(table)) != settings["fingerprint"]:
        raise ValueError(
            f"The table {name} is not the expected one: its fingerprint is {found}, and not "
            f"{settings['fingerprint']}."
        )
    return table


def fingerprint(table: pd.DataFrame) -> str:
    """Hash every cell, whatever the columns' names and types."""
    return hashlib.sha256(_coded(table).astype("<f8").tobytes()).hexdigest()


def task_of(table: pd.DataFrame, reading: dict) -> tuple[pd.DataFrame, dict[str, np.ndarray]]:
    """Return the features, and `y` with any `offset` or `groups`."""
    roles = [reading[role] for role in ("target", "exposure", "groups") if role in reading]
    arrays = {"y": np.asarray(table[reading["target"]])}
    if "exposure" in reading:
        y = arrays["y"].astype(float).clip(max=MOST_CLAIMS)
        years = table[reading["exposure"]].to_numpy().clip(max=MOST_YEARS)
        arrays = {"y": y, "offset": np.log(years)}
    if "groups" in reading:
        arrays = {"y": arrays["y"].astype(float), "groups": table[reading["groups"]].to_numpy()}
    return table.drop(columns=roles), arrays


def _is_text(column: pd.Series) -> bool:
    return not pd.api.types.is_numeric_dtype(column)


def _coded(table: pd.DataFrame) -> np.ndarray:
    """Return floats, with each category as its place in the alphabet."""

    def codes(column: pd.Series) -> np.ndarray:
        places = pd.factorize(column.astype(object), sort=True)[0]
        return np.where(places < 0, np.nan, places)

    columns = [codes(c) if _is_text(c) else c.to_numpy(float) for _, c in table.items()]
    return np.column_stack(columns)


def _content(settings: dict, url: str, file: str, sha256: str) -> bytes:
    local = Path(settings["mirror"], file) if settings["mirror"] else None
    return read_checked(url, sha256, local, settings["seconds"], "shrink_mirror")


def _read(settings: dict) -> tuple[pd.DataFrame, pd.Series]:
    content = _content(settings, settings["url"], settings["file"], settings["sha256"])
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, settings["file"]).write_bytes(content)
        return load_table(Path(folder, settings["file"]), **settings["reading"])
