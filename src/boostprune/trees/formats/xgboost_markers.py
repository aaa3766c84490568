"""Find the number that XGBoost took as missing in training, from what its leaves record."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from scipy.special import rel_entr

from boostprune.trees.formats.base import Marker
from boostprune.trees.tree_sum import TreeSum

_COMPARED_TREES, _COMMONEST = 30, 4
_CLEAR_NATS = 10  # of all rows together, beside halving the mismatch


def likely_markers(
    model: TreeSum, columns: np.ndarray, weights: np.ndarray, raw_offset: np.ndarray | None
) -> Iterator[Marker]:
    """Yield the numbers that, if missing, let rows fill the leaves more like the training rows."""
    is_numeric = np.ones(len(columns), bool)
    is_numeric[[tree.feature[node] for tree in model.trees for node in tree.categories]] = False
    candidates = _candidates(columns[is_numeric])
    as_given = _mismatch(model, columns, weights, raw_offset) if candidates else 0.0
    for value in candidates:
        marked = np.where((columns == value) & is_numeric[:, None], np.nan, columns)
        gain = as_given - _mismatch(model, marked, weights, raw_offset)
        if gain > 0:
            yield Marker(value, marked, gain > max(as_given / 2, _CLEAR_NATS / len(weights)))


def _candidates(columns: np.ndarray) -> list[float]:
    """A marker is zero, or else it is the least or the greatest value of a column, repeatedly."""
    filled = columns[~np.isnan(columns).all(axis=1)]
    ends = np.array([np.nanmin(filled, axis=1), np.nanmax(filled, axis=1)])
    counts = (filled == ends[:, :, None]).sum(axis=2)
    values, places = np.unique(ends[counts > 2], return_inverse=True)
    commonest = values[np.argsort(-np.bincount(places, counts[counts > 2]))[:_COMMONEST]]
    zero = [0.0] * bool((filled == 0).any())
    return list(
        dict.fromkeys([*values[:1].tolist(), *values[-1:].tolist(), *commonest.tolist(), *zero])
    )


def _mismatch(
    model: TreeSum, columns: np.ndarray, weights: np.ndarray, raw_offset: np.ndarray | None
) -> float:
    """Return how far the leaves' shares of the rows are from those in training, in nats a tree.

    XGBoost records a leaf's sum of curvatures, which differ by row once the outputs do.
    """
    raw = np.tile(model.base, (len(weights), 1)) + (0 if raw_offset is None else raw_offset)
    mismatches = []
    for tree in model.trees[:_COMPARED_TREES]:
        curvature = model.link.slope(model.link.response(raw))[:, tree.output]
        numbered = replace(tree, value=np.arange(len(tree.left))[:, None] * 1.0, output=0)
        numbered.add_to(leaves := np.zeros((len(weights), 1)), columns)
        is_leaf, reached = tree.left < 0, leaves[:, 0].astype(int)
        found = np.bincount(reached, weights * curvature, len(is_leaf))[is_leaf]
        trained = tree.count[is_leaf].clip(1e-6)
        mismatches.append(rel_entr(found / found.sum(), trained / trained.sum()).sum())
        if not model.is_mean:
            raw[:, tree.output : tree.output + model.width] += tree.value[reached]
    return float(np.mean(mismatches))
