"""The vote of finished members, by labels or probabilities. A tie goes to the lowest code."""

import numpy as np

_VOTES_PER_BLOCK = 2**16  # so that a block stays in the cache


def tally(predictions: np.ndarray, n_classes: int, weights: np.ndarray | None = None) -> np.ndarray:
    """Return each class's support (Eq. 6), shaped (rows, classes)."""
    if predictions.size and not 0 <= predictions.min() <= predictions.max() < n_classes:
        raise ValueError(f"Class codes must lie between 0 and {n_classes - 1}.")
    weights = np.ones(len(predictions)) if weights is None else np.asarray(weights, dtype=float)
    if weights.shape != (len(predictions),):
        raise ValueError(f"Got {weights.size} vote weights for {len(predictions)} members.")
    support = np.zeros((predictions.shape[1], n_classes))
    n_rows = max(_VOTES_PER_BLOCK // max(len(predictions), 1), 1)
    for start in range(0, len(support), n_rows):
        block = support[start : start + n_rows]
        cells = predictions[:, start : start + n_rows].astype(np.intp)
        cells += n_classes * np.arange(len(block))
        sums = np.bincount(cells.ravel(), weights.repeat(len(block)), block.size)
        block[:] = sums.reshape(block.shape)
    return support


def count_vote(
    answers: np.ndarray, n_classes: int, weights: np.ndarray | None = None
) -> np.ndarray:
    """Return some members' tally, or their mean probabilities, shaped (rows, classes).

    `answers` holds codes shaped (members, rows), or probabilities shaped (members, rows, classes).
    """
    if answers.ndim == 3:
        return np.average(answers.astype(float, copy=False), axis=0, weights=weights)
    return tally(answers, n_classes, weights)


def mean_vote(answers: np.ndarray, n_classes: int, weights: np.ndarray | None = None) -> np.ndarray:
    """Return each class's share of the vote that `count_vote` counts."""
    support = count_vote(answers, n_classes, weights)
    return support if answers.ndim == 3 else support / support.sum(axis=1, keepdims=True)


def vote(predictions: np.ndarray, weights: np.ndarray | None = None) -> np.ndarray:
    """Return each row's winning code (Eq. 1, or Eq. 13 with weights)."""
    return tally(predictions, int(predictions.max(initial=0)) + 1, weights).argmax(axis=1)
