"""Refuse selection rows that one member of a mixed ensemble has plainly learnt by heart."""

from typing import Any

import numpy as np
import scipy.sparse

from boostprune.core.wrappers import unwrap

SUSPECT_ERRORS = 20  # by the median member, beside which a faultless one has seen the rows
FAR_AHEAD = 0.5  # of the median member's loss


def check_not_memorised(members: list, X: Any, predictions: np.ndarray, y: np.ndarray) -> None:
    """Refuse rows on which a member is faultless, or is far ahead and was trained."""
    if y.dtype.kind == "f":
        losses = np.array([np.square(answers - y).sum() for answers in predictions])
        errors = np.array([np.sum(~np.isclose(answers, y, 1e-6, 0)) for answers in predictions])
    else:
        losses = errors = np.array([np.sum(answers != y) for answers in predictions])
    if np.median(errors) < SUSPECT_ERRORS:
        return
    for place in np.flatnonzero(losses < FAR_AHEAD * np.median(losses)):
        if not errors[place] or _was_trained_on(members[place], X, len(y)):
            raise ValueError(
                f"Member {place} seems to have memorised the selection rows, so it would look far "
                "better than it is. Select on rows that no member has seen, as PrunedEnsemble "
                "does. If these are such rows, say so with rows='held_out'."
            )


def _was_trained_on(member: Any, X: Any, n_rows: int) -> bool:
    """Return whether a member was trained on X, which trees and nearest neighbours can tell."""
    shell = unwrap(member)
    model = shell.core
    if getattr(model, "n_samples_fit_", None) == n_rows and hasattr(model, "kneighbors"):
        return bool(np.mean(model.kneighbors(shell.transform(X), 1)[0] < 1e-6) > 0.99)
    first, drawn = model, np.arange(n_rows)
    if getattr(model, "_n_samples", None) == n_rows and hasattr(model, "apply"):  # a forest
        first, drawn = model.estimators_[0], np.unique(model.estimators_samples_[0])
    if not hasattr(first, "tree_") or first.tree_.n_node_samples[0] != len(drawn):
        return False
    rows = shell.transform(X)
    leaves = first.apply(rows if scipy.sparse.issparse(rows) else np.asarray(rows, np.float32))
    counts, is_leaf = (
        np.bincount(leaves[drawn], minlength=first.tree_.node_count),
        first.tree_.children_left < 0,
    )
    return is_leaf.sum() > 2 and np.array_equal(
        counts[is_leaf], first.tree_.n_node_samples[is_leaf]
    )
