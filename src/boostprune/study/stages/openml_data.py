"""Store a user's choice of OpenML dataset. Its first load is what later ones must match."""

import json
from pathlib import Path
from typing import Any

import pandas as pd

from boostprune.core.files import write_text
from boostprune.data.columns import find_column
from boostprune.data.roles import MAX_CLASSES
from boostprune.study.datasets.dataset import Dataset
from boostprune.study.datasets.openml import ask_openml, fetch_described, texts
from boostprune.study.datasets.sources import read_mirror
from boostprune.study.engine.job import Job
from boostprune.study.engine.own_datasets import RECORDS, suite_record
from boostprune.study.stages.data import store_dataset


def fetch(job: Job) -> None:
    """Load from the mirror or from OpenML, and record or check the fingerprint."""
    settings, name = job.settings, job.settings["dataset"]
    path = RECORDS / f"{name}.json"
    recorded = json.loads(path.read_bytes()) if path.is_file() else {}
    if settings["route"] == "mirror":
        table, source = read_mirror(Path(settings["path"])), "mirror"
        usual = recorded.get("target", table.columns[-1]), recorded.get("drop", [])
    else:
        table, *usual = _download(settings)  # type: ignore[assignment]
        source = f"OpenML {settings['openml']}"
    target = find_column(table.columns, settings["target"] or usual[0])
    dropped = [find_column(table.columns, column) for column in settings["drop"] or []]
    dropped = sorted({*dropped, *(column for column in usual[1] if column in table)} - {target})
    y = table[target]
    if y.nunique() > MAX_CLASSES or (y.dtype.kind == "f" and (y.dropna() % 1).any()):
        raise ValueError(f"The target {target!r} of {name} is continuous. The study needs classes.")
    dataset = Dataset.from_frame(table.drop(columns=[target, *dropped]), y)
    found = {
        "openml": settings["openml"],
        "target": target,
        "drop": dropped,
        **dataset.fingerprint(),
    }
    if differing := [key for key in recorded if recorded[key] != found.get(key)]:
        raise ValueError(
            f"{name} from {source} differs from its first load in {', '.join(differing)}. If that "
            f"is intended, delete {path}."
        )
    write_text(path, json.dumps(found, indent=1) + "\n")
    if suite := settings.get("suite"):
        write_text(suite_record(suite["alias"]), json.dumps(suite["datasets"], indent=1) + "\n")
    store_dataset(job, dataset, source)


def _download(settings: dict[str, Any]) -> tuple[pd.DataFrame, str, list[str]]:
    """Return all columns, OpenML's own target, and the columns that it says are no features."""
    about = ask_openml(f"data/{settings['openml']}", settings["server"], settings["seconds"])
    target = "".join(texts(about, "default_target_attribute"))
    if not (settings["target"] or target):
        raise ValueError(f"OpenML names no target for {settings['dataset']}. Give its `target`.")
    hidden = texts(about, "ignore_attribute") + texts(about, "row_id_attribute")
    hidden = [name.strip('" ') for text in hidden for name in text.split(",")]
    return fetch_described(about, settings["seconds"]), target, hidden
