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
