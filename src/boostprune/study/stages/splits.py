"""Store the splits that every experiment shares, and read the rows of one."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from boostprune.core.files import read_archive, write_archive
from boostprune.core.seeds import stream
from boostprune.core.splits import stratified_folds
from boostprune.study.datasets.generators import GENERATORS, TEST_ROWS, TRAINING_ROWS
from boostprune.study.engine.job import Job
from boostprune.study.stages.groups import grouped_folds

MAX_REPEATS = 100  # all are stored, so that asking for more repeats retrains none


class Split(NamedTuple):
    """The rows of split `number`, which is repeat x folds + fold."""

    number: int
    X: np.ndarray
    y: np.ndarray
    X_test: np.ndarray
    y_test: np.ndarray
    n_categories: np.ndarray
    groups: np.ndarray | None = None  # of the training rows


def make_splits(job: Job) -> None:
    """Store each row's fold per repeat, or for a generator each draw's seed."""
    seed, name, n_folds = (job.settings[key] for key in ("seed", "dataset", "folds"))
    data, _ = read_archive(job.input["data"], "data", job.settings["data_key"])
    streams = [stream(seed, name, repeat * n_folds, "split") for repeat in range(MAX_REPEATS)]
    if data:
        arrays = {"folds": [_folds(data, n_folds, rng).astype(np.uint8) for rng in streams]}
    else:
        arrays = {"draws": [rng.integers(2**63, size=n_folds) for rng in streams]}
    write_archive(job.output["splits"], "splits", job.key, arrays, job.settings)


def _folds(data: dict[str, np.ndarray], n_folds: int, rng: np.random.Generator) -> np.ndarray:
    if "groups" in data:
        return grouped_folds(data["y"], data["groups"], n_folds, rng)
    return stratified_folds(data["y"], n_folds, rng)


def read_splits(data_path: str, splits_path: str, key: str, repeat: int) -> Iterator[Split]:
    """Yield the splits of one repeat."""
    stored, about = read_archive(splits_path, "splits", key)
    data, _ = read_archive(data_path, "data", about["data_key"])
    for fold in range(about["folds"]):
        number = repeat * about["folds"] + fold
        if data:
            X, y, test = data["X"], data["y"], stored["folds"][repeat] == fold
            groups = data["groups"][~test] if "groups" in data else None
            yield Split(number, X[~test], y[~test], X[test], y[test], data["n_levels"], groups)
        else:
            draw = GENERATORS[about["dataset"]]
            rng = np.random.default_rng(stored["draws"][repeat, fold])
            X, y = draw(TRAINING_ROWS, rng)
            yield Split(number, X, y, *draw(TEST_ROWS, rng), np.zeros(X.shape[1], np.int64))
