"""Validation of plain arguments."""

import numbers
from typing import Any

import numpy as np


def check_count(name: str, value: Any, low: int = 1, high: int | None = None) -> int:
    """Return `value` if it is a whole number in range."""
    whole = isinstance(value, numbers.Integral) and not isinstance(value, bool)
    if not whole or value < low or (high is not None and value > high):
        limits = f"of at least {low}" if high is None else f"from {low} to {high}"
        raise ValueError(f"{name} must be a whole number {limits}, but is {value!r}.")
    return int(value)


def as_whole(value: Any) -> Any:
    """Turn a float that is a whole number, such as 1e6, into an int, and leave all else alone."""
    return int(value) if isinstance(value, float | np.floating) and value.is_integer() else value


def check_between(name: str, value: Any, low: float, high: float, *, ends: bool = False) -> float:
    """Return `value` if it is a number between the limits, which count only with `ends`."""
    real = isinstance(value, numbers.Real) and not isinstance(value, bool)
    if not real or not (low <= value <= high if ends else low < value < high):
        strictly = "" if ends else "strictly "
        raise ValueError(f"{name} must lie {strictly}between {low} and {high}, but is {value!r}.")
    return float(value)


def check_weights(weights: Any, length: int, name: str) -> np.ndarray | None:
    """Return non-negative weights with a positive sum, or None."""
    if weights is None:
        return None
    weights = np.array(weights, dtype=np.float64)
    if weights.shape != (length,):
        raise ValueError(f"{name} must have shape ({length},), but has {weights.shape}.")
    if not np.isfinite(weights).all() or weights.min() < 0 or not weights.any():
        raise ValueError(f"{name} must be finite, non-negative and not all zero.")
    return weights


def count_rows(X: Any) -> int:
    """Return the length of a table, a sparse matrix or a list."""
    return X.shape[0] if hasattr(X, "shape") else len(X)


def check_row_order(X: Any, columns: dict[str, Any]) -> None:
    """Refuse by name a column of pandas whose index is that of X in another order."""
    for name, column in columns.items():
        if not hasattr(X, "iloc") or not hasattr(column, "iloc") or len(column) != len(X):
            continue
        ours, theirs = X.index.to_flat_index(), column.index.to_flat_index()
        if not theirs.equals(ours) and theirs.isin(ours).all() and ours.isin(theirs).all():
            raise ValueError(
                f"{name} has the index of X in another order. Align it with .loc[X.index], or "
                "pass its .to_numpy() if the rows match by position."
            )


def check_targets(
    y: Any, n_rows: int, classes: np.ndarray | None, name: str = "y", hint: str = ""
) -> np.ndarray:
    """Return labels as positions in a model's `classes`, or a regressor's targets as floats.

    `hint` ends the error about labels that the model does not know.
    """
    from sklearn.utils.validation import column_or_1d  # slow to import, and pruners do without it

    y = column_or_1d(y)
    if len(y) != n_rows:
        raise ValueError(f"X has {n_rows} rows and {name} has {len(y)}.")
    if classes is None:
        if y.dtype.kind not in "biuf" or not np.isfinite(y).all():
            raise ValueError(f"{name} must hold finite numbers, as the model is a regressor.")
        return y.astype(float)
    position = {label: place for place, label in enumerate(classes.tolist())}
    labels = y.tolist()
    if unknown := set(labels) - set(position):
        from pandas import isna

        if n_missing := np.count_nonzero(isna(y)):
            raise ValueError(f"{name} lacks {n_missing:,} of {n_rows:,} labels. Drop those rows.")
        raise ValueError(
            f"{name} has labels {sorted(unknown, key=str)[:5]} that the model never gives; its "
            f"own are {list(position)[:20]}. {hint}".strip()
        )
    return np.fromiter(map(position.__getitem__, labels), np.intp, n_rows)
