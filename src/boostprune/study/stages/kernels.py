"""Compile the pruners' kernels while the first trees are being trained."""

import numpy as np

from boostprune.pruning.problem import Problem
from boostprune.pruning.select import select
from boostprune.study.engine.job import Job


def compile_pruners(job: Job) -> None:
    """Run each method once, on a made-up pool of the study's types."""
    rng = np.random.default_rng(0)
    y, *predictions = rng.integers(2, size=(16, 50), dtype=np.uint8)
    problem = Problem(np.array(predictions), y)
    for method in job.settings["methods"]:
        select(problem, 5, method, rng)
        print(f"{method} is ready")
