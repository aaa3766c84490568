"""Store a user's file as a study dataset."""

from boostprune.data.table import load_table
from boostprune.study.datasets.dataset import Dataset
from boostprune.study.engine.job import Job
from boostprune.study.stages.data import store_dataset


def fetch(job: Job) -> None:
    """Read the file with `load_table`."""
    X, y = load_table(job.settings["path"], **job.settings["reading"])
    store_dataset(job, Dataset.from_frame(X, y), "own file")
