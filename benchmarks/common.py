"""Real pools, a clock and a table printer. Run each benchmark from the repository's root."""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from functools import cache
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import numpy as np
import pandas as pd
import yaml
from threadpoolctl import threadpool_limits

from boostprune import error_matrix, load_pools, load_table
from boostprune.core.files import read_archive
from boostprune.core.seeds import stream
from boostprune.study.datasets.dataset import Dataset
from boostprune.study.datasets.download import download
from boostprune.study.engine.config import load_config
from boostprune.study.engine.plan import Plan
from boostprune.study.render.markup import to_markdown
from boostprune.study.shrink.data import fetch
from boostprune.study.shrink.originals import train_original
from boostprune.study.shrink.partition import Partition, deal
from boostprune.study.stages.splits import Split, read_splits


@cache
def plan() -> Plan:
    """The full study's plan. BOOSTPRUNE_MIRROR applies as it does there."""
    return Plan(load_config(Path(), {}))


def built(path: str) -> str:
    """Have the workflow make a cached file unless it is there."""
    if not Path(path).exists():
        options = ["--cores", "1", "-q", "all"]
        subprocess.run([sys.executable, "-m", "snakemake", *options, "--", path], check=True)
    return path


def dataset(name: str) -> Dataset:
    """One of the study's real datasets."""
    return Dataset(**read_archive(built(plan().data[name].path), "data")[0])


def shrink_sources() -> dict[str, dict]:
    """Every table of the shrinking study."""
    return yaml.safe_load(Path("config/shrink.yaml").read_text())["shrink_sources"]


def tabular_sources() -> dict[str, dict]:
    """The mid-sized public tables of the shrinking study."""
    return {
        name: source
        for name, source in shrink_sources().items()
        if "file" in source and source["group"] != "production"
    }


def tables_of(group: str) -> list[str]:
    """The names of those in one group. Choose defaults on `develop`, and never on `report`."""
    return [name for name, source in tabular_sources().items() if source["group"] == group]


def vector_leaves(n_classes: int, leaves: int, rate: float) -> dict[str, Any]:
    """XGBoost's settings for one tree a round, in which a leaf holds a number for each class."""
    task = {"objective": "multi:softprob", "num_class": n_classes, "nthread": 1, "eta": rate}
    shape = {"grow_policy": "lossguide", "max_depth": 0, "max_leaves": leaves}
    return task | shape | {"multi_strategy": "multi_output_tree"}


def table(name: str) -> tuple[np.ndarray, np.ndarray]:
    """One of those as numbers, from the folder BOOSTPRUNE_TABULAR or else downloaded."""
    source, mirror = tabular_sources()[name], os.environ.get("BOOSTPRUNE_TABULAR")
    with tempfile.TemporaryDirectory() as folder:
        path = Path(mirror or folder, source["file"])
        if not mirror:
            path.write_bytes(download(source["url"], 40, sha256=source["sha256"]))
        X, y = load_table(path, **source["reading"])
    X = X.apply(lambda column: column.cat.codes if column.dtype == "category" else column)
    is_regression = source["reading"].get("task") == "regression"
    return X.to_numpy(float), y.to_numpy() if is_regression else pd.factorize(y, sort=True)[0]


@cache
def first_partition(name: str) -> Partition:
    """The shrinking study's first split of a table, from BOOSTPRUNE_TABULAR or else downloaded."""
    source, seed = shrink_sources()[name], plan().config["seed"]
    settings = {"dataset": name, "seed": seed, "rows": plan().config["shrink"]["rows"], **source}
    settings |= {"mirror": os.environ.get("BOOSTPRUNE_TABULAR"), "seconds": 40}
    with tempfile.TemporaryDirectory() as folder:
        path = str(Path(folder, "table.npz"))
        fetch(SimpleNamespace(settings=settings, output={"archive": path}, key=name))
        return deal(read_archive(path, "table", name)[0], stream(seed, name, 0, "shrink"))


def first_seed(name: str, kind: str) -> int:
    """The seed that the study gives a model on that split."""
    return int(stream(plan().config["seed"], name, 0, kind).integers(2**31))


def first_original(name: str, kind: str) -> Any:
    """The large model that the study trains on that split."""
    return train_original(kind, first_partition(name), first_seed(name, kind))[0]


def pools_path(name: str, experiment: str = "main") -> str:
    """Where the first repeat of an experiment's boosting pools is cached."""
    study = plan()
    scores = study.scores(experiment)[study.experiments[experiment].datasets.index(name)]
    return study.steps[scores].settings["arms"][0]["pools"][0]


def first_split(name: str) -> Split:
    """The rows that the study's first pool is trained and tested on."""
    step = plan().steps[pools_path(name)]
    files = built(step.inputs["data"]), built(step.inputs["splits"])
    return next(read_splits(*files, step.settings["splits_key"], 0))


def cost_matrices(
    name: str, size: int, splits: int = 1, experiment: str = "main"
) -> Iterator[np.ndarray]:
    """G̃ of the first `size` trees of an experiment's boosting pools."""
    path = built(pools_path(name, experiment))
    for pool in list(load_pools(path).values())[:splits]:
        yield error_matrix(pool.train[:size], pool.y_train)


def timed(function: Callable[..., Any], *arguments: Any, **options: Any) -> tuple[Any, float]:
    """Return the result and its processor time in seconds, on one thread."""
    with threadpool_limits(1):
        start = time.thread_time()  # the process's would include BLAS threads that spin while idle
        return function(*arguments, **options), time.thread_time() - start


def show(caption: str, rows: Any) -> None:
    """Print a Markdown table with three significant digits."""
    cells = (
        pd.DataFrame(rows)
        .fillna("")
        .map(lambda v: f"{float(f'{v:.3g}'):g}" if isinstance(v, float) else v)
    )
    print(to_markdown(cells, caption), flush=True)
