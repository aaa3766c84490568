"""Keep each tree monotone, and so their sum, for all inputs.

A tree rises with a feature if, of any two leaves that differ in that feature alone, the one with
the larger values of it has the larger value. So the constraint is a list of pairs of leaves.
"""

import numpy as np

from boostprune.core.kernel import kernel
from boostprune.shrinking.solver.bins import Bins

PASSES = 30


def ordered_leaves(
    left: np.ndarray, feature: np.ndarray, masks: list[np.ndarray], bins: Bins, signs: np.ndarray
) -> np.ndarray:
    """Return the (lower, higher) pairs of one tree's leaves, shaped (pairs, 2).

    `left` is 0 at a leaf, and parents come first. `masks` and `feature` are by node, and `signs`
    by feature.
    """
    splits, leaves = np.flatnonzero(left), np.flatnonzero(left == 0)
    used = np.unique(feature[splits])
    if not signs[used].any():
        return np.zeros((0, 2), np.int64)
    first = dict(zip(used.tolist(), np.cumsum(bins.n_bins[used]) - bins.n_bins[used], strict=True))
    admits = np.ones((len(left), bins.n_bins[used].sum()), bool)  # the bins that reach each node
    for node in splits:
        tested = slice(first[feature[node]], first[feature[node]] + len(masks[node]))
        admits[left[node] : left[node] + 2] = admits[node]
        admits[left[node], tested] &= masks[node] > 0
        admits[left[node] + 1, tested] &= masks[node] == 0
    parts = np.split(admits[leaves], list(first.values())[1:], axis=1)
    n_apart, is_below = np.zeros((len(leaves),) * 2, int), np.zeros((len(leaves),) * 2, bool)
    for sign, part in zip(signs[used], parts, strict=True):
        as_numbers = part.astype(np.float32)
        is_apart = as_numbers @ as_numbers.T == 0
        n_apart += is_apart
        if sign:  # the last bin, of the missing values, has no place in the order
            lowest = np.where(part[:, :-1].any(axis=1), sign * part[:, :-1].argmax(axis=1), np.nan)
            is_below |= is_apart & (lowest[:, None] < lowest)
    return leaves[np.argwhere(is_below & (n_apart == 1))]


@kernel
def project(values: np.ndarray, masses: np.ndarray, pairs: np.ndarray) -> None:
    """Move values, shaped (nodes,), towards the nearest ordered ones (Hildreth, 1957)."""
    pushes = np.zeros(len(pairs))
    for _ in range(PASSES):
        for place in range(len(pairs)):
            low, high = pairs[place, 0], pairs[place, 1]
            push = (values[low] - values[high]) / (1 / masses[low] + 1 / masses[high])
            push = max(push, -pushes[place])
            pushes[place] += push
            values[low] -= push / masses[low]
            values[high] += push / masses[high]


@kernel
def repair(values: np.ndarray, pairs: np.ndarray) -> None:
    """Order values exactly, by the mean of the nearest ordered ones from above and from below."""
    above, below, is_done = values.copy(), values.copy(), False
    while not is_done:
        is_done = True
        for place in range(len(pairs)):
            low, high = pairs[place, 0], pairs[place, 1]
            if above[low] > above[high] or below[low] > below[high]:
                above[high], below[low] = max(above[low], above[high]), min(below[low], below[high])
                is_done = False
    for node in range(len(values)):
        values[node] = (above[node] + below[node]) / 2
