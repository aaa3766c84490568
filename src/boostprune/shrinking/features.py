"""Relate the columns of X to those of the trees, through whatever steps a pipeline has.

The steps are probed with rows of X, so a transformer of any class can be followed.
"""

from contextlib import suppress
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
import scipy.sparse

from boostprune.shrinking.rows import Rows, Table, take_rows

_PROBED_ROWS = 200
_ROUNDING = 1e-9  # of a range, by which a monotone function may step back


class Features:
    """The names of a model's features, and what the trees see of each.

    A *feature* is the position of a column of X, and a *column* is one that the trees test.
    `is_piped` says that steps lie between the two, and that X is a table that can be probed.
    """

    def __init__(self, rows: Rows) -> None:
        self.rows, self.format, self.steps = rows, rows.reader.format, rows.reader.shell.steps
        self.X: Any = np.array(X, object) if isinstance(X := rows.table.X, list) else X
        self.is_piped = (bool(self.steps) or self.format.has_own_steps) and len(self.X.shape) == 2

    @cached_property
    def names(self) -> list:
        """The names of the columns of X, or else their positions."""
        if not self.is_piped:
            return self.last_names
        given = list(getattr(self.X, "columns", ()))
        is_named = given and all(isinstance(name, str) for name in given)
        return given if is_named else list(range(self.X.shape[1]))

    @cached_property
    def last_names(self) -> list:
        """The names of what the trees' own model takes, or else its positions."""
        model = self.format
        given = list(getattr(self._probe.inner, "columns", ()))
        is_fitting = len(given) == model.n_features and (
            not model.feature_names or given[0] not in model.feature_names[1:]
        )
        if is_fitting:
            return given
        return model.feature_names or self._names_from_steps() or list(range(model.n_features))

    def columns_of(self, features: list[int]) -> set[int]:
        """Return the columns that change with some features, whether a tree tests them or not."""
        X = take_rows(self.X, self._places)
        others = take_rows(self.X, np.roll(self._places, 1))
        mixed = self.rows.reader.rows(_mixed(X, others, features), None, None, None)
        after = self.format.encode(mixed.table.inner)
        return set(np.flatnonzero(_differs(self._encoded, after).any(axis=1)).tolist())

    def behind(self, columns: set[int]) -> list[int]:
        """Return the features that any of some columns is made from, by halving the candidates."""

        def among(features: list[int]) -> list[int]:
            # A step that refuses the mixed rows does read these features.
            with suppress(ValueError, AssertionError):
                if not self.columns_of(features) & columns:
                    return []
            half = len(features) // 2
            return among(features[:half]) + among(features[half:]) if half else features

        return among(list(range(len(self.names)))) if columns else []

    def order_of(self, feature: int) -> np.ndarray | None:
        """Return a feature's numbers or ordered codes, or None if it has no order."""
        if isinstance(self.X, pd.DataFrame):
            values = self.X.iloc[:, feature]
        elif scipy.sparse.issparse(self.X):
            values = pd.Series(self.X[:, [feature]].toarray().ravel())
        else:
            values = self.X[:, feature]
            values = pd.Series(values) if isinstance(values, np.ndarray) else values.to_pandas()
        if isinstance(values.dtype, pd.CategoricalDtype):
            codes = values.cat.codes.to_numpy()
            return np.where(codes < 0, np.nan, codes) if values.cat.ordered else None
        values = values.infer_objects()
        is_numeric = pd.api.types.is_numeric_dtype(values)
        return values.to_numpy(float, na_value=np.nan) if is_numeric else None

    def directions(self, feature: int) -> dict[int, int]:
        """Return 1 or -1 for each tested column that only rises or falls with a feature, else 0."""
        order, used = self.order_of(feature), self.rows.reader.used
        return {
            column: 0
            if order is None
            else direction(order, self.rows.table.columns[used.searchsorted(column)])
            for column in sorted(self.columns_of([feature]) & set(used.tolist()))
        }

    @cached_property
    def _places(self) -> np.ndarray:
        """Some rows in which every tested column varies that does so in X."""
        columns = self.rows.table.columns
        places = self.rows.spaced(_PROBED_ROWS)
        differs = _differs(columns, columns[:, :1])
        return np.union1d(places, differs[~differs[:, places].any(axis=1)].argmax(axis=1))

    @cached_property
    def _probe(self) -> Table:
        return self.rows.table.take(self._places)

    @cached_property
    def _encoded(self) -> np.ndarray:
        return self.format.encode(self._probe.inner)

    def _names_from_steps(self) -> list[str]:
        names = None
        try:
            for step in self.steps:
                if not hasattr(step, "fit_resample"):
                    names = step.get_feature_names_out(names)
        except (AttributeError, ValueError):  # a step that does not name its columns
            return []
        return [] if names is None else list(map(str, names))


def direction(inputs: np.ndarray, outputs: np.ndarray) -> int:
    """Return 1 if the outputs only rise with the inputs, -1 if they only fall, and otherwise 0."""
    is_known = ~np.isnan(inputs) & ~np.isnan(outputs)
    inputs, outputs = inputs[is_known], outputs[is_known].clip(-1e300, 1e300)
    if not len(inputs) or not np.ptp(outputs):
        return 0
    order = np.argsort(inputs)
    steps, slack = np.diff(outputs[order]), _ROUNDING * np.ptp(outputs)
    if (np.abs(steps[inputs[order][1:] == inputs[order][:-1]]) > slack).any():
        return 0
    return int(steps.min() >= -slack) - int(steps.max() <= slack)


def _differs(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    return (first != second) & ~(np.isnan(first) & np.isnan(second))


def _mixed(X: Any, others: Any, features: list[int]) -> Any:
    """Return a table with some columns taken from another of the same kind and shape."""
    if isinstance(X, pd.DataFrame):
        X = X.copy()
        for feature in features:
            X.isetitem(feature, others.iloc[:, feature].set_axis(X.index))
        return X
    if hasattr(X, "with_columns"):  # polars
        return X.with_columns(others[:, features])
    is_taken = np.isin(np.arange(X.shape[1]), features)
    if scipy.sparse.issparse(X):
        return type(X)(np.where(is_taken, others.toarray(), X.toarray()))
    return np.where(is_taken, others, X)
