"""Cost-complexity pruning (Breiman et al. 1984, chapter 3), the whole path in one pass."""

import numpy as np

from boostprune.core.kernel import inner_kernel, kernel

SAME_ALPHA = 1e-14  # risks are at most 1, so closer links differ by rounding only


@inner_kernel
def _merge(first: int, second: int, alpha: np.ndarray, heap: np.ndarray) -> int:
    """Merge two skew max-heaps of nodes keyed by `alpha`; -1 is the empty heap."""
    if first < 0 or second < 0:
        return max(first, second)
    if alpha[first] < alpha[second]:
        first, second = second, first
    top = first
    while True:
        rest = heap[first, 1]
        heap[first, 1] = heap[first, 0]
        if rest >= 0 and alpha[rest] >= alpha[second]:
            rest, second = second, rest
        heap[first, 0] = second
        if rest < 0:
            return top
        first, second = second, rest


@kernel
def collapse_alphas(left: np.ndarray, risk: np.ndarray) -> np.ndarray:
    """Return the complexity cost from which each node is a leaf or gone; 0 for a leaf.

    Going up, a split absorbs every stronger group of splits below it, since those fall with it.
    """
    n_nodes = len(risk)
    alpha, gain, splits = np.zeros(n_nodes), np.zeros(n_nodes), np.ones(n_nodes)
    heap, top = np.full((n_nodes, 2), -1), np.full(n_nodes, -1)
    for node in range(n_nodes - 1, -1, -1):
        child = left[node]
        if child:
            gain[node] = max(risk[node] - risk[child] - risk[child + 1], 0.0)
            below = _merge(top[child], top[child + 1], alpha, heap)
            while below >= 0 and alpha[below] >= gain[node] / splits[node]:
                gain[node] += gain[below]
                splits[node] += splits[below]
                below = _merge(heap[below, 0], heap[below, 1], alpha, heap)
            alpha[node] = gain[node] / splits[node]
            top[node] = _merge(node, below, alpha, heap)
    for node in range(n_nodes):
        if left[node]:
            for child in range(left[node], left[node] + 2):
                alpha[child] = min(alpha[child], alpha[node])
    return alpha


@kernel
def divide_by_rows(
    alpha: np.ndarray, roots: np.ndarray, held_rows: np.ndarray, unit: float
) -> None:
    """Divide each tree's alphas by the share of the rows that it was grown on, in place.

    Tree f + 1 lacks `held_rows[f]` rows. `unit` brings the weights to a sum of at most 1.
    """
    n_rows = held_rows.sum()
    for index in range(len(roots) - 1):
        own_rows = n_rows - held_rows[index - 1] if index else n_rows
        scale = unit * n_rows / max(own_rows, 1.0)
        for node in range(roots[index], roots[index + 1]):
            alpha[node] *= scale


@kernel
def validation_curve(
    left: np.ndarray, alpha: np.ndarray, errors: np.ndarray, roots: np.ndarray
) -> np.ndarray:
    """Return two rows: one complexity cost per subtree of the first tree, and its held-out error.

    Each is the geometric mean of the interval in which that subtree is optimal.
    """
    steps = np.sort(alpha[: roots[1]])
    candidates = np.empty(len(steps))
    count = 0
    for position in range(len(steps) - 1):
        if steps[position + 1] - steps[position] > SAME_ALPHA:
            candidates[count] = max(np.sqrt(steps[position] * steps[position + 1]), steps[position])
            count += 1
    candidates[count] = np.inf
    candidates = candidates[: count + 1]
    change = np.zeros(len(candidates))
    for node in range(roots[1], roots[-1]):
        child = left[node]
        if child:
            collapse = np.searchsorted(candidates, alpha[node])
            change[collapse] += errors[node] - errors[child] - errors[child + 1]
        else:
            change[0] += errors[node]
    curve, total = np.empty((2, len(candidates))), 0.0
    for position in range(len(candidates)):
        total += change[position]
        curve[0, position], curve[1, position] = candidates[position], total
    return curve
