"""Store one table of the shrinking study."""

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

_OFFLINE = {
    "breast-cancer": lambda: load_breast_cancer(return_X_y=True),
    "friedman": lambda: make_friedman1(1500, noise=1.0, random_state=0),
}


def fetch(job: Job) -> None:
    """Write a sample of the rows, with categories and classes as codes."""
    settings, name = job.settings, job.settings["dataset"]
    X, y = _read(settings) if "file" in settings else _OFFLINE[name]()
    X, y = pd.DataFrame(X), np.asarray(y)
    n_categories = [
        len(column.cat.categories) if column.dtype == "category" else 0 for _, column in X.items()
    ]
    X = X.apply(
        lambda column: (
            column.cat.codes.where(column.notna()) if column.dtype == "category" else column
        )
    )
    y = y if y.dtype.kind == "f" else np.unique(y, return_inverse=True)[1]
    rows = stream(settings["seed"], name, 0, "sample").permutation(len(y))[: settings["rows"]]
    arrays = {"X": X.to_numpy(float)[rows], "y": y[rows], "n_levels": np.array(n_categories)}
    write_archive(job.output["archive"], "table", job.key, arrays)


def _read(settings: dict) -> tuple[pd.DataFrame, pd.Series]:
    local = Path(settings["mirror"], settings["file"]) if settings["mirror"] else None
    content = read_checked(
        settings["url"], settings["sha256"], local, settings["seconds"], "shrink_mirror"
    )
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, settings["file"]).write_bytes(content)
        return load_table(Path(folder, settings["file"]), **settings["reading"])
