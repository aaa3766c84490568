"""Take predictions that were made elsewhere into the cache."""

from boostprune.core.files import read_archive, write_archive
from boostprune.core.pool import load_pools, save_pools
from boostprune.study.engine.job import Job


def describe(job: Job) -> None:
    """Write the row of the provenance table. The features are unknown."""
    names = read_archive(job.settings["predictions"], "pool", with_arrays=False)[1]["class_names"]
    about = {"source": "own predictions", "classes": len(names), "class_names": names}
    write_archive(job.output["data"], "data", job.key, {}, about)


def copy(job: Job) -> None:
    """Store the pools under their key."""
    save_pools(job.output["pools"], load_pools(job.settings["predictions"]), job.key)
