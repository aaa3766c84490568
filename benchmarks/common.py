"""Real pools, a clock and a table printer. Run each benchmark from the repository's root."""

import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import yaml
from threadpoolctl import threadpool_limits

from boostprune import error_matrix, load_pools
from boostprune.core.files import read_archive
from boostprune.data.dataset import Dataset
from boostprune.study.config import check_config
from boostprune.study.markup import to_markdown
from boostprune.study.plan import Plan
from boostprune.study.stages.splits import Split, read_splits


@cache
def plan() -> Plan:
    """The full study's plan. BOOSTPRUNE_MIRROR applies as it does there."""
    config: dict[str, Any] = {"experiments": {}}
    for path in [
        "config/datasets.yaml",
        "config/thesis.yaml",
        "config/shift.yaml",
        *Path("config/experiments").glob("*.yaml"),
    ]:
        own = yaml.safe_load(Path(path).read_text())
        config |= own | {"experiments": config["experiments"] | own.get("experiments", {})}
    schema = yaml.safe_load(Path("workflow/schemas/config.schema.yaml").read_text())
    return Plan(check_config(config, schema))


def built(path: str) -> str:
    """Have the workflow make a cached file unless it is there."""
    if not Path(path).exists():
        subprocess.run(
            [sys.executable, "-m", "snakemake", "--cores", "1", "-q", "all", "--", path], check=True
        )
    return path


def dataset(name: str) -> Dataset:
    """One of the study's real datasets."""
    return Dataset(**read_archive(built(plan().data[name].path), "data")[0])


def pools_path(name: str, experiment: str = "main") -> str:
    """Where the first repeat of an experiment's boosting pools is cached."""
    scores = plan().scores(experiment)[plan().experiments[experiment].datasets.index(name)]
    return plan().steps[scores].task["settings"]["arms"][0]["pools"][0]


def first_split(name: str) -> Split:
    """The rows that the study's first pool is trained and tested on."""
    step = plan().steps[pools_path(name)]
    files = built(step.inputs["data"]), built(step.inputs["splits"])
    return next(read_splits(*files, step.task["settings"]["splits_key"], 0))


def cost_matrices(
    name: str, size: int, splits: int = 1, experiment: str = "main"
) -> Iterator[np.ndarray]:
    """G̃ of the first `size` trees of an experiment's boosting pools."""
    for pool in list(load_pools(built(pools_path(name, experiment))).values())[:splits]:
        yield error_matrix(pool.train[:size], pool.y_train)


def timed(function: Callable[..., Any], *arguments: Any, **options: Any) -> tuple[Any, float]:
    """Return the result and its processor time in seconds, on one thread."""
    with threadpool_limits(1):
        start = time.thread_time()  # the process's would include BLAS threads that spin while idle
        return function(*arguments, **options), time.thread_time() - start


def show(caption: str, rows: Any) -> None:
    """Print a Markdown table with three significant digits."""
    table = (
        pd.DataFrame(rows)
        .fillna("")
        .map(lambda v: f"{float(f'{v:.3g}'):g}" if isinstance(v, float) else v)
    )
    print(to_markdown(table, caption), flush=True)
