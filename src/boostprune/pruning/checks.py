"""Validation at the public edge of the pruners."""

import numbers
from typing import Any

import numpy as np

MAX_MEMBERS = 20_000  # the cost matrix then takes 3.2 GB


def check_values(predictions: Any, y: Any) -> tuple[np.ndarray, np.ndarray]:
    """Return a regression's predictions and targets as finite floats."""
    predictions, y = np.asarray(predictions, float, order="C"), np.asarray(y, float, order="C")
    _check_shapes(predictions, y)
    if not np.isfinite(y).all():
        raise ValueError("y contains NaN or infinity.")
    for place, answers in enumerate(predictions):
        check_finite(answers, place)
    return predictions, y


def check_finite(answers: np.ndarray, member: Any) -> None:
    """Refuse a member, by its name or position, whose answers on some rows are not numbers."""
    if answers.dtype.kind == "f" and not np.isfinite(answers).all():
        rows = np.flatnonzero(~np.isfinite(answers).reshape(len(answers), -1).all(axis=1))
        raise ValueError(
            f"Member {member!r} predicts NaN or infinity for {len(rows):,} of {len(answers):,} "
            f"rows, first for row {rows[0]}. Leave it out, or train it again."
        )


def _check_shapes(predictions: np.ndarray, y: np.ndarray) -> None:
    if predictions.ndim != 2 or y.ndim != 1 or predictions.shape[1] != len(y):
        transposed = predictions.ndim == 2 and (len(predictions),) == y.shape
        raise ValueError(
            "predictions must have shape (members, rows) and y shape (rows,), but got "
            f"{predictions.shape} and {y.shape}." + " Transpose predictions." * transposed
        )
    if not predictions.size:
        raise ValueError(f"predictions is empty: its shape is {predictions.shape}.")
    _check_member_count(len(predictions))


def check_predictions(predictions: Any, y: Any) -> tuple[np.ndarray, np.ndarray]:
    """Return both as arrays whose labels can be compared."""
    predictions, y = np.asarray(predictions), np.asarray(y)
    _check_shapes(predictions, y)
    kinds = {
        _label_kind(labels, f"Member {place} of predictions")
        for place, labels in enumerate(predictions)
    }
    if kinds != {_label_kind(y, "y")}:
        raise ValueError("predictions and y must both hold numbers or both hold text.")
    labels = np.unique(y)
    if not any(np.isin(member, labels).any() for member in predictions) and len(labels) > 1:
        raise ValueError("No prediction is one of the labels in y. Are they coded differently?")
    return predictions, y


def _label_kind(labels: np.ndarray, name: str) -> str:
    if labels.dtype.kind == "O":
        distinct = set(labels)
        if all(isinstance(label, str) for label in distinct):
            return "U"
        if not all(isinstance(label, numbers.Real | np.bool_) for label in distinct):
            raise ValueError(f"{name} has missing labels, or mixes text and numbers.")
        labels = np.array(list(distinct), dtype=float)
    if labels.dtype.kind == "f":
        if not np.isfinite(labels).all():
            raise ValueError(f"{name} contains NaN or infinity.")
        if (labels != np.round(labels)).any():
            raise ValueError(
                f"{name} holds fractions. Pass class labels, not scores, or use a Problem with "
                "task='regression'."
            )
    return "number" if labels.dtype.kind in "biuf" else labels.dtype.kind.replace("T", "U")


def _check_member_count(n_members: int) -> None:
    if n_members > MAX_MEMBERS:
        raise ValueError(f"{n_members:,} members exceed the limit of {MAX_MEMBERS:,}.")


def check_matrix(matrix: Any, name: str) -> np.ndarray:
    """Return the symmetric part of a finite square matrix, which gives every subset the same g̃."""
    matrix = np.asarray(matrix, dtype=np.float64)
    if matrix.ndim != 2 or matrix.shape[0] != matrix.shape[1] or not matrix.size:
        raise ValueError(f"{name} must be a non-empty square matrix, but has shape {matrix.shape}.")
    _check_member_count(len(matrix))
    if not np.isfinite(matrix).all():
        row, column = np.argwhere(~np.isfinite(matrix))[0]
        raise ValueError(f"{name} has a NaN or infinity at row {row}, column {column}.")
    return np.ascontiguousarray(matrix / 2 + matrix.T / 2)


def check_mask(mask: Any, shape: tuple[int, ...]) -> np.ndarray | None:
    """Return a boolean out-of-bag mask of the predictions' shape, or None."""
    if mask is None:
        return None
    mask = np.asarray(mask)
    if mask.shape != shape or mask.dtype != bool:
        raise ValueError(f"out_of_bag must be boolean of shape {shape}.")
    return mask
