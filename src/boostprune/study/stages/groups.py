"""Divide rows so that those of one group, such as a patient's, stay together."""

import numpy as np


def grouped_folds(
    y: np.ndarray, groups: np.ndarray, n_folds: int, rng: np.random.Generator
) -> np.ndarray:
    """Return each row's fold, with every class spread as evenly as whole groups allow."""
    if (n_groups := len(np.unique(groups))) < n_folds:
        raise ValueError(f"{n_groups} groups cannot fill {n_folds} folds. Set folds: {n_groups}")
    return rng.permutation(n_folds)[_deal(y, groups, np.ones(n_folds), rng)]


def grouped_hold_out(
    y: np.ndarray, groups: np.ndarray, share: float, rng: np.random.Generator
) -> np.ndarray:
    """Mark whole groups that have about a `share` of each class, and at least one group."""
    if not share:
        return np.zeros(len(y), bool)
    if len(np.unique(groups)) < 2:
        raise ValueError("A split trains on a single group, so it has none to hold out.")
    return _deal(y, groups, np.array([1 - share, share]), rng) == 1


def _deal(
    y: np.ndarray, groups: np.ndarray, shares: np.ndarray, rng: np.random.Generator
) -> np.ndarray:
    """Give each group in turn to the part that most lacks its classes. No part stays empty.

    scikit-learn's StratifiedGroupKFold shuffles only groups that tie, so its repeats can be equal.
    """
    group_of, class_of = (np.unique(codes, return_inverse=True)[1] for codes in (groups, y))
    counts = np.zeros((group_of.max() + 1, class_of.max() + 1))
    np.add.at(counts, (group_of, class_of), 1)
    sizes, totals = counts.sum(axis=1), counts.sum(axis=0)
    filled = np.zeros((len(shares), len(totals)))
    part_of = np.empty(len(counts), np.int64)
    # Large groups tend to come first, which leaves small ones to even the parts out.
    order = np.argsort(-sizes * rng.uniform(0.5, 1, len(sizes)), kind="stable")
    for turn, group in enumerate(order):
        # By how much each part would add to the chi-squared distance from the wanted counts.
        harm = ((filled + counts[group] / 2) * counts[group] / totals).sum(axis=1) / shares
        part = np.lexsort([filled.sum(axis=1) / shares, harm])[0]
        n_left, empty = len(sizes) - turn, np.flatnonzero(~filled.any(axis=1))
        part_of[group] = empty[0] if n_left == len(empty) else part
        filled[part_of[group]] += counts[group]
    return part_of[group_of]
