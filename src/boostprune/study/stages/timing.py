"""Time the pruners on stored pools, from predictions to selection."""

import platform
import re
import subprocess
import sys
import time
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Any

import pandas as pd
from threadpoolctl import threadpool_limits

from boostprune.core.pool import Pool
from boostprune.core.seeds import stream
from boostprune.output.tidy import write_csv
from boostprune.pruning.plugins import load_plugins
from boostprune.pruning.registry import find_pruner
from boostprune.study.engine.job import Job
from boostprune.study.stages.limits import LONG_SECONDS
from boostprune.study.stages.selections import problem_of, select_from
from boostprune.study.stages.stored import read_pools

WARM_UP_MEMBERS = 15
_CELL = ["dataset", "arm", "method", "T", "k"]


def time_pruners(job: Job) -> None:
    """Write mean seconds, their range, and mean g̃ over the first splits, on one thread."""
    load_plugins(job.settings["plugins"])
    rows: list[dict[str, Any]] = []
    slow_at: dict[tuple[str, str], int] = {}
    for settings in sorted(job.settings["selections"], key=lambda settings: settings["size"]):
        which, size = (settings["dataset"], settings["name"]), settings["size"]
        if size <= slow_at.get(which, size):
            timed = list(_timed(settings, job.settings["splits"]))
            rows += timed
            if any(row["seconds"] > LONG_SECONDS for row in timed):
                slow_at[which] = size
    cells = pd.DataFrame(rows).groupby(_CELL)
    spread = cells["seconds"].agg(n="size", fastest="min", slowest="max")
    table = cells.mean().join(spread).reset_index().assign(processor=processor())
    write_csv(job.output["timing"], table if table["arm"].any() else table.drop(columns="arm"))


def _timed(settings: dict[str, Any], n_splits: int) -> Iterator[dict[str, Any]]:
    pools = read_pools(settings["pools"], settings["pool_keys"], settings["size"])
    ks = list(settings["ks"])
    for run, (split, pool) in enumerate(islice(pools, n_splits)):
        if run == 0:  # compiles the kernels and loads the libraries
            small = pool.first(WARM_UP_MEMBERS)
            select_from(small, split, {**settings, "ks": [min(3, len(small.train))]})
        for k in ks.copy():
            with threadpool_limits(1):
                seconds, reached = _time_one(pool, split, settings, k)
            cell = settings["dataset"], settings["arm"], settings["name"], settings["size"], k
            measured = {"seconds": seconds, "objective": reached}
            yield dict(zip(_CELL, cell, strict=True)) | measured
            if seconds > LONG_SECONDS:
                ks.remove(k)


def _time_one(pool: Pool, split: int, settings: dict[str, Any], k: int) -> tuple[float, float]:
    """Return the seconds and g̃ of one selection.

    Every selection ends by computing its g̃. A pruner that does not read the cost matrix is not
    charged for that, so it is run once more alone.
    """
    pruner, start = find_pruner(settings["method"]), time.perf_counter()
    (selection,) = select_from(pool, split, {**settings, "ks": [k]})
    if pruner.needs != "cost":
        use = settings["seed"], settings["dataset"], split, "select", settings["method"]
        rng = stream(*use) if pruner.ordered else stream(*use, k)
        start = time.perf_counter()
        pruner.function(problem_of(pool, settings), k, rng, **settings["options"])
    return time.perf_counter() - start, selection.objective


def processor() -> str:
    """Return the processor's name. `platform.processor` gives only its family, or nothing."""
    if sys.platform == "darwin":
        command = ["/usr/sbin/sysctl", "-n", "machdep.cpu.brand_string"]
        return subprocess.run(command, capture_output=True, text=True, check=True).stdout.strip()
    named = re.search(r"(?m)^model name\s*: (.+)$", Path("/proc/cpuinfo").read_text())
    return named[1].strip() if named else platform.machine()
