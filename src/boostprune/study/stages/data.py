"""Store one of the thesis's datasets in canonical form."""

import sys
from dataclasses import asdict
from pathlib import Path

from boostprune.core.files import write_archive
from boostprune.study.datasets.dataset import Dataset
from boostprune.study.datasets.sources import (
    bundled_wine,
    check_fingerprint,
    read_mirror,
    to_dataset,
)
from boostprune.study.engine.job import Job


def fetch(job: Job) -> None:
    """Load by the route that the plan chose, and check the fingerprint."""
    settings = job.settings
    name, route = settings["dataset"], settings["route"]
    if route == "online":
        from boostprune.study.datasets.online import download_dataset  # slow to import

        dataset, route, warning = download_dataset(
            name, settings, settings["server"], settings["seconds"]
        )
    else:
        table = read_mirror(Path(settings["path"])) if route == "mirror" else bundled_wine()
        try:
            dataset = to_dataset(table, settings["target"], settings.get("drop", []))
        except ValueError as error:
            raise ValueError(f"The mirror's {name}.arff is not that dataset. {error}") from None
        warning = check_fingerprint(name, dataset.fingerprint(), settings["fingerprint"])
    if warning:
        print(f"Warning: {name} from {route} is not the reference copy: {warning}", file=sys.stderr)
    store_dataset(job, dataset, route, warning)


def store_dataset(job: Job, dataset: Dataset, source: str, warning: str = "") -> None:
    """Write the arrays with their row of the provenance table."""
    about = {"source": source, **dataset.fingerprint(), "warning": warning}
    print(f"{len(dataset.y)} rows from {source}")
    about["classes"] = len(about["class_counts"])
    write_archive(job.output["data"], "data", job.key, asdict(dataset), about)
