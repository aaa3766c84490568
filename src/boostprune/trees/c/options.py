"""The choices that `to_c`, `boostprune export` and `shrink(header=)` share."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, fields
from typing import Any

import numpy as np
import scipy.sparse

from boostprune.core.names import check_choice

INPUT_TYPES = {"float": np.float32, "double": np.float64}
WHOLE_TYPES = {"int16": np.int16, "int32": np.int32}
GOALS = ("size", "speed")


@dataclass(frozen=True, eq=False)
class HeaderOptions:
    """The arguments of `to_c` that have these names."""

    name: str = "model"
    inputs: str = "float"
    offset: bool = False
    categories: Mapping | None = None
    X: Any = None
    missing: float | None = None
    optimize: str = "size"

    def __post_init__(self) -> None:
        if not isinstance(self.name, str) or not re.fullmatch(r"[A-Za-z]\w{0,49}", self.name, re.A):
            raise ValueError(
                f"name must be a C name of letters, digits and _, but is {self.name!r}."
            )
        check_choice("type of inputs", self.inputs, INPUT_TYPES | WHOLE_TYPES)
        check_choice("goal to optimize", self.optimize, GOALS)
        if not isinstance(self.offset, bool | np.bool_):
            raise ValueError(
                "A header's offset is True or False: whether the model was trained with one. Your "
                "program adds each row's own."
            )
        if not isinstance(self.categories, Mapping | None):
            raise ValueError("categories must be a dict from a feature to its categories.")
        object.__setattr__(self, "X", as_rows(self.X))

    @property
    def is_whole(self) -> bool:
        """Whether the inputs are integers."""
        return self.inputs in WHOLE_TYPES

    @property
    def c_type(self) -> str:
        """The type of an input, as C spells it."""
        return f"{self.inputs}_t" if self.is_whole else self.inputs

    @property
    def whole_range(self) -> tuple[int, int]:
        """The least and the largest integer input. The one below stands for a missing value."""
        most = 2 ** (8 * np.dtype(WHOLE_TYPES[self.inputs]).itemsize - 1) - 1
        return -most, most

    @classmethod
    def of(cls, given: Any) -> "HeaderOptions":
        """Read the dict that a user passed as `header`."""
        if not isinstance(given, Mapping):
            raise ValueError('header must be a dict such as {"inputs": "double"}.')
        for key in given:
            check_choice("key in header", key, [field.name for field in fields(cls)])
        return cls(**given)


def as_rows(X: Any) -> Any:
    """Return a table that can be sliced by rows."""
    if X is None:
        return None
    if scipy.sparse.issparse(X):
        X = X.tocsr()
    elif not hasattr(X, "shape"):
        X = np.array(X, object if np.asarray(X).dtype.kind in "US" else None)
    if len(X.shape) != 2 or not X.shape[0]:
        raise ValueError(f"X must be a table with one row or more, but has the shape {X.shape}.")
    return X
