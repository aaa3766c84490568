"""Store a user's file as a study dataset."""

import re
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from boostprune.core.names import unknown_name
from boostprune.data.columns import find_column, matching_columns
from boostprune.data.table import load_table
from boostprune.study.datasets.dataset import Dataset
from boostprune.study.engine.job import Job
from boostprune.study.stages.data import store_dataset


@dataclass(frozen=True)
class GroupedDataset(Dataset):
    """A dataset with the code of each row's group."""

    groups: np.ndarray


def fetch(job: Job) -> None:
    """Read the file with `load_table`."""
    path, reading = job.settings["path"], dict(job.settings["reading"])
    if "groups" in reading:
        dataset: Dataset = _read_grouped(path, reading.pop("groups"), reading)
    else:
        dataset = Dataset.from_frame(*load_table(path, **reading))
    store_dataset(job, dataset, "own file")


def _read_grouped(path: str, column: str, reading: dict[str, Any]) -> GroupedDataset:
    """The column of groups is read as text, and is no feature."""
    if re.fullmatch(r"-?[0-9]+", column):
        raise ValueError(f"{path}: groups takes the name of a column, and not its position.")
    drop = [other for other in reading.get("drop", []) if not matching_columns([column], other)]
    reading = reading | {"drop": drop, "nominal": [*reading.get("nominal", []), column]}
    X, y = load_table(path, **reading)
    if not matching_columns(X.columns, column):
        raise ValueError(
            f"{path}: groups must be neither the target nor dropped. "
            + unknown_name("column", column, X.columns)
        )
    groups = X.pop(find_column(X.columns, column))
    if X.columns.empty:
        raise ValueError(f"{path} has no columns besides the target and the groups.")
    dataset = Dataset.from_frame(X, y)
    return GroupedDataset(**vars(dataset), groups=_group_codes(path, groups)[dataset.source_rows])


def _group_codes(path: str, groups: pd.Series) -> np.ndarray:
    """Refuse what could put one group on both sides of a split."""
    if n_missing := groups.isna().sum():
        raise ValueError(
            f"{path}: {n_missing} rows have no group in the column {groups.name!r}. Give each one, "
            "or remove them."
        )
    codes, names = pd.factorize(groups.astype(str), sort=True)
    seen: dict[str, str] = {}
    for name in names:
        plain = re.sub(r"^0*([0-9]+?)(\.0*)?$", r"\1", "".join(name.split()).casefold())
        if seen.setdefault(plain, name) != name:
            raise ValueError(
                f"{path}: {seen[plain]!r} and {name!r} in the column {groups.name!r} may be one "
                "group. Spell them alike if they are, and clearly apart if not."
            )
    return codes.astype(np.int64)
