"""From a fitted ensemble and rows of data to the `Problem` that a pruner sees."""

import math
import warnings
from typing import Any

import numpy as np
from sklearn.utils.validation import column_or_1d

from boostprune.adapters import Adapter, adapt
from boostprune.core.checks import check_between
from boostprune.core.names import check_choice
from boostprune.pruning.problem import Problem
from boostprune.topology.distances import (
    BETWEEN_PREDICTIONS,
    fisher_similarity,
    similarity,
    stack_fisher,
)
from boostprune.topology.fisher import fisher_information, is_differentiable

ROWS = ("auto", "training", "out_of_bag", "held_out")
DISTANCES = ("auto", "fisher", "cosine", *BETWEEN_PREDICTIONS)
TOPOLOGY_WEIGHT = 1.0  # λ, as in the code of Qiao and Peng


class DegenerateSelectionWarning(UserWarning):
    """The selection rows cannot tell the members apart."""


def build_problem(
    adapter: Adapter, X: Any, y: Any, rows: str, sample_weight: Any, penalty: np.ndarray | None
) -> Problem:
    """Ask every member about every row, under the vote that the pruned model will use."""
    check_choice("value of rows", rows, ROWS)
    y = label_codes(adapter, y)
    shares = adapter.shares(X) if adapter.soft else None
    codes = adapter.codes(X) if shares is None else shares.argmax(axis=2)
    if codes.shape[1] != len(y):
        raise ValueError(f"X has {codes.shape[1]} rows and y has {len(y)}.")
    mask = None
    if rows == "out_of_bag" or (rows == "auto" and _is_degenerate(codes, y)):
        try:
            mask = _out_of_bag(adapter, X, sample_weight)
        except ValueError:
            if rows == "out_of_bag":
                raise
    if _is_degenerate(codes, y, mask):
        warnings.warn(
            "Most members make no error on the selection rows, or all make the same ones, so the "
            "choice among them is arbitrary. Select on held-out or out-of-bag rows.",
            DegenerateSelectionWarning,
            stacklevel=4,
        )
    return Problem(
        codes,
        y,
        probabilities=shares,
        member_weights=adapter.weights,
        row_weights=sample_weight,
        out_of_bag=mask,
        penalty=penalty,
        classes=np.arange(len(adapter.classes)),
    )


def _out_of_bag(adapter: Adapter, X: Any, sample_weight: Any) -> np.ndarray:
    mask = adapter.out_of_bag(X)
    counted = mask if sample_weight is None else mask & (np.asarray(sample_weight) > 0)
    if not counted.any(axis=1).all():
        raise ValueError("Some members saw every row, so they have no out-of-bag rows.")
    return mask


def label_codes(adapter: Adapter, y: Any) -> np.ndarray:
    """Return labels as positions in the ensemble's classes."""
    labels, codes = np.unique(column_or_1d(y), return_inverse=True)
    position = {label: place for place, label in enumerate(adapter.classes.tolist())}
    if unknown := [label for label in labels.tolist() if label not in position]:
        raise ValueError(
            f"y has labels {unknown[:5]} that the members never give; theirs are "
            f"{list(position)[:20]}. Trees taken out of a forest answer in class positions: "
            "pass the forest itself."
        )
    return np.array([position[label] for label in labels.tolist()])[codes]


def _is_degenerate(codes: np.ndarray, y: np.ndarray, mask: np.ndarray | None = None) -> bool:
    wrong = (codes != y) if mask is None else (codes != y) & mask
    return len(codes) > 1 and bool(np.mean(~wrong.any(axis=1)) > 0.5 or (wrong == wrong[0]).all())


def topology_matrix(ensemble: Any, X_target: Any, distance: str = "auto") -> np.ndarray:
    """Return W: how alike the members behave on unlabelled rows, from 0 to 1.

    Parameters
    ----------
    ensemble : fitted ensemble or list of classifiers
    X_target : array-like of shape (rows, features)
    distance : {"auto", "fisher", "cosine", "l2", "mmd", "emd"}
        "fisher" and "cosine" compare diagonal Fisher information, and the others predictions.
        "auto" is "fisher" if every member is differentiable, and otherwise "l2".

    References
    ----------
    Qiao and Peng, "Ensemble pruning for out-of-distribution generalization", ICML 2024.
    """
    return _topology(adapt(ensemble, X=X_target), X_target, distance)


def _topology(adapter: Adapter, X_target: Any, distance: str) -> np.ndarray:
    check_choice("distance", distance, DISTANCES)
    if distance == "auto":
        distance = "fisher" if all(map(is_differentiable, adapter.members)) else "l2"
    if distance in BETWEEN_PREDICTIONS:
        return similarity(BETWEEN_PREDICTIONS[distance](adapter.shares(X_target)))
    columns = getattr(adapter.model, "estimators_features_", [])
    if any(not np.array_equal(own, columns[0]) for own in columns):
        raise ValueError("Fisher distance needs members that read the same columns. Use 'l2'.")
    vectors = stack_fisher(fisher_information(m, rows) for m, rows in adapter.inputs(X_target))
    return fisher_similarity(vectors, cosine=distance == "cosine")


def topology_penalty(
    adapter: Adapter, X: Any, X_target: Any, distance: str, weight: float | None
) -> np.ndarray | None:
    """Return λW, or None without target rows."""
    if X_target is None:
        if distance != "auto" or weight is not None:
            raise ValueError("distance and topology_weight would be ignored without X_target.")
        return None
    weight = TOPOLOGY_WEIGHT if weight is None else weight
    check_between("topology_weight", weight, 0, math.inf, ends=True)
    named = hasattr(X, "columns") and hasattr(X_target, "columns")
    own, other = (list(rows.columns) if named else np.shape(rows)[1:] for rows in (X, X_target))
    if own != other:
        raise ValueError(f"X_target must have the columns of X, {own}, but has {other}.")
    if not np.shape(X_target)[0]:
        raise ValueError("X_target has no rows.")
    return weight * _topology(adapter, X_target, distance)
