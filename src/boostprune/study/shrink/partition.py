"""One table, dealt into training, validation and test rows."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

SHARES = (0.6, 0.8)  # where the training and the validation rows end
SPARSE_SHARE = 0.1  # of the cells that are not zero
Part = dict[str, Any]  # X and y, with any offset or groups, named as `shrink` names them


@dataclass(frozen=True)
class Partition:
    """X holds floats, with categories as codes. `monotone` has a sign or 0 for each column."""

    training: Part
    validation: Part
    test: Part
    n_categories: np.ndarray
    monotone: np.ndarray

    @property
    def objective(self) -> str:
        """What is to be learnt, in LightGBM's words."""
        if "groups" in self.training:
            return "lambdarank"
        if "offset" in self.training:
            return "poisson"
        if self.training["y"].dtype.kind == "f":
            return "regression"
        return "binary" if self.n_groups == 1 else "multiclass"

    @property
    def n_groups(self) -> int:
        """The trees in a round of boosting."""
        y = self.training["y"]
        return int(y.max()) + 1 if y.dtype.kind != "f" and y.max() > 1 else 1

    @property
    def is_plain(self) -> bool:
        """Whether it needs no offset, no queries and no constraint."""
        return set(self.training) == {"X", "y"} and not self.monotone.any()

    def as_input(self, library: str, X: np.ndarray) -> Any:
        """LightGBM and XGBoost get categories as such. Others read their codes as numbers."""
        if library == "lightgbm" and np.mean(self.training["X"] != 0) < SPARSE_SHARE:
            return sparse.csr_matrix(X)
        if library not in ("lightgbm", "xgboost") or not self.n_categories.any():
            return X
        table = pd.DataFrame(X).add_prefix("x")
        for place in np.flatnonzero(self.n_categories):
            codes = np.nan_to_num(X[:, place], nan=-1).astype(int)
            table.isetitem(place, pd.Categorical.from_codes(codes, range(self.n_categories[place])))
        return table

    def parts(self, library: str) -> list[Part]:
        """Return the training, validation and test rows as a library takes them."""
        parts = self.training, self.validation, self.test
        return [part | {"X": self.as_input(library, part["X"])} for part in parts]


def deal(table: dict[str, np.ndarray], rng: np.random.Generator) -> Partition:
    """Split a stored table at random. A query's rows stay together, and in a run."""
    units = table.get("groups", np.arange(len(table["y"])))
    names, unit_of = np.unique(units, return_inverse=True)
    part_of = np.digitize(rng.permutation(len(names)) / len(names), SHARES)[unit_of]
    order = np.argsort(unit_of, kind="stable")
    columns: list[str] = [key for key in ("X", "y", "offset", "groups") if key in table]
    training, validation, test = (
        {key: table[key][order[part_of[order] == part]] for key in columns} for part in range(3)
    )
    if "offset" in table:  # given an offset, LightGBM fits no constant, so the offset holds it
        level = np.log(training["y"].sum() / np.exp(training["offset"]).sum())
        for part in (training, validation, test):
            part["offset"] += level
    return Partition(training, validation, test, table["n_levels"], table["monotone"])


def query_sizes(part: Part) -> np.ndarray | None:
    """Return the rows of each query, which is how LightGBM takes them."""
    return np.unique(part["groups"], return_counts=True)[1] if "groups" in part else None
