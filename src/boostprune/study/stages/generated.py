"""Describe a dataset that is drawn afresh for every split, and so has no rows to store."""

import numpy as np

from boostprune.core.files import write_archive
from boostprune.study.datasets.generators import GENERATORS, TRAINING_ROWS
from boostprune.study.engine.job import Job


def describe(job: Job) -> None:
    """Write the row of the provenance table."""
    X, y = GENERATORS[job.settings["dataset"]](TRAINING_ROWS, np.random.default_rng(0))
    about = {"source": "generator", "rows": len(y), "features": X.shape[1], "classes": len(set(y))}
    write_archive(job.output["data"], "data", job.key, {}, about)
