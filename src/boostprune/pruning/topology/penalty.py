"""The topology penalty of a fitted ensemble, from unlabelled rows where it will be used."""

import math
from typing import Any

import numpy as np

from boostprune.core.checks import check_between
from boostprune.core.names import check_choice
from boostprune.pruning.adapters import Adapter, adapt
from boostprune.pruning.topology.distances import (
    BETWEEN_PREDICTIONS,
    fisher_similarity,
    similarity,
    stack_fisher,
)
from boostprune.pruning.topology.fisher import fisher_information, is_differentiable

DISTANCES = ("auto", "fisher", "cosine", *BETWEEN_PREDICTIONS)
TOPOLOGY_WEIGHT = 1.0  # λ, as in the code of Qiao and Peng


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
    if adapter.classes is None:
        raise ValueError("X_target is for classifiers: its distances compare their probabilities.")
    adapter, X_target = adapter.bare(X_target)
    if distance == "auto":
        distance = "fisher" if all(map(is_differentiable, adapter.members)) else "l2"
    if distance in BETWEEN_PREDICTIONS:
        return similarity(BETWEEN_PREDICTIONS[distance](adapter.probabilities(X_target)))
    columns = getattr(adapter.model, "estimators_features_", [])
    if any(not np.array_equal(subset, columns[0]) for subset in columns):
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
    expected, other = (
        list(rows.columns) if named else np.shape(rows)[1:] for rows in (X, X_target)
    )
    if expected != other:
        raise ValueError(f"X_target must have the columns of X, {expected}, but has {other}.")
    if not np.shape(X_target)[0]:
        raise ValueError("X_target has no rows.")
    return weight * _topology(adapter, X_target, distance)
