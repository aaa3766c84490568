"""Time the pruners on stored pools, from predictions to selection."""

import time
from itertools import islice

import pandas as pd
from threadpoolctl import threadpool_limits

from boostprune.output.tidy import write_csv
from boostprune.pruning.plugins import load_plugins
from boostprune.study.engine.job import Job
from boostprune.study.stages.selections import read_pools, select_from

RUNS = 10
WARM_UP_MEMBERS = 15


def time_pruners(job: Job) -> None:
    """Write mean seconds, their range, and mean g̃ over the first ten splits, on one thread."""
    rows = []
    load_plugins(job.settings["plugins"])
    for settings in job.settings["selections"]:
        pools = read_pools(settings["pools"], settings["pool_keys"], settings["size"])
        for run, (split, pool) in enumerate(islice(pools, RUNS)):
            if run == 0:  # compiles the kernels and loads the libraries
                small = pool.first(WARM_UP_MEMBERS)
                select_from(small, split, {**settings, "ks": [min(3, len(small.train))]})
            for k in settings["ks"]:
                with threadpool_limits(1):
                    start = time.perf_counter()
                    (selection,) = select_from(pool, split, {**settings, "ks": [k]})
                    seconds = time.perf_counter() - start
                cell = settings["dataset"], settings["method"], settings["size"], k
                rows.append((*cell, seconds, selection.objective))
    keys = ["dataset", "method", "T", "k"]
    cells = pd.DataFrame(rows, columns=[*keys, "seconds", "objective"]).groupby(keys)
    spread = cells["seconds"].agg(n="size", fastest="min", slowest="max")
    write_csv(job.output["timing"], cells.mean().join(spread).reset_index())
