"""Stratified folds that cope with classes of any size."""

import numpy as np


def stratified_folds(y: np.ndarray, n_folds: int, rng: np.random.Generator) -> np.ndarray:
    """Return each row's fold. Fold sizes differ by at most one, overall and within each class."""
    if len(y) < n_folds:
        raise ValueError(f"{len(y)} rows cannot fill {n_folds} folds.")
    shuffled = rng.permutation(len(y))
    by_class = shuffled[np.argsort(y[shuffled], kind="stable")]
    folds = np.empty(len(y), np.int64)
    folds[by_class] = rng.permutation(n_folds)[np.arange(len(y)) % n_folds]
    return folds


def hold_out(y: np.ndarray, share: float, rng: np.random.Generator) -> np.ndarray:
    """Mark a stratified `share` of the rows. Every class keeps at least one unmarked row."""
    shuffled = rng.permutation(len(y))
    by_class = shuffled[np.argsort(y[shuffled], kind="stable")]
    marked = np.diff(np.floor(np.arange(len(y) + 1) * share + 0.5)) > 0
    for start, count in zip(*np.unique(y[by_class], True, return_counts=True)[1:], strict=True):
        if marked[start : start + count].all():
            marked[start] = False
    held = np.empty(len(y), bool)
    held[by_class] = marked
    return held
