"""Store a user's choice of OpenML dataset. Its first load is what later ones must match."""

import json
from pathlib import Path

from boostprune.core.files import write_text
from boostprune.data.columns import find_column
from boostprune.data.roles import MAX_CLASSES, MAX_NUMERIC_CLASSES
from boostprune.study.datasets.dataset import Dataset
from boostprune.study.datasets.download import tell
from boostprune.study.datasets.openml import fetch_openml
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
        table, *usual = fetch_openml(settings["openml"], settings["server"], settings["seconds"])  # type: ignore[assignment]
        if not (settings["target"] or usual[0]):
            raise ValueError(f"OpenML names no target for {name}. Give its `target`.")
        source = f"OpenML {settings['openml']}"
        tell(f"{name}: downloaded {len(table):,} rows from {source}")
    target = find_column(table.columns, settings["target"] or usual[0])
    dropped = [find_column(table.columns, column) for column in settings["drop"] or []]
    dropped = sorted({*dropped, *(column for column in usual[1] if column in table)} - {target})
    y = table[target]
    is_numeric = y.dtype.kind in "fiu"
    if y.nunique() > (MAX_NUMERIC_CLASSES if is_numeric else MAX_CLASSES) or (
        is_numeric and (y.dropna() % 1).any()
    ):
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
