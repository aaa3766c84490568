"""Cost-complexity pruning (Breiman et al. 1984, chapter 3), the whole path in one pass.

The kernels are handed their arrays, as NumPy's functions are slow to compile.
"""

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


def collapse_alphas(left: np.ndarray, risk: np.ndarray) -> np.ndarray:
    """Return the complexity cost from which each node is a leaf or gone; 0 for a leaf."""
    n_nodes = len(risk)
    alpha, gain, splits = np.zeros((3, n_nodes))
    _collapse(
        left,
        risk,
        alpha,
        gain,
        splits,
        np.empty((n_nodes, 2), np.int64),
        np.empty(n_nodes, np.int64),
    )
    return alpha


@kernel
def _collapse(
    left: np.ndarray,
    risk: np.ndarray,
    alpha: np.ndarray,
    gain: np.ndarray,
    splits: np.ndarray,
    heap: np.ndarray,
    top: np.ndarray,
) -> None:
    """Going up, a split absorbs every stronger group of splits below it, as those fall with it."""
    n_nodes = len(risk)
    for node in range(n_nodes - 1, -1, -1):
        child, splits[node] = left[node], 1
        heap[node, 0] = heap[node, 1] = top[node] = -1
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


@kernel
def divide_by_rows(
    alpha: np.ndarray, roots: np.ndarray, held_rows: np.ndarray, unit: float
) -> None:
    """Divide each tree's alphas by the share of the rows that it was grown on, in place.

    Tree f + 1 lacks `held_rows[f]` rows. `unit` brings the weights to a sum of at most 1.
    """
    n_rows = 0.0
    for count in held_rows:
        n_rows += count
    for index in range(len(roots) - 1):
        own_rows = n_rows - held_rows[index - 1] if index else n_rows
        scale = unit * n_rows / max(own_rows, 1.0)
        for node in range(roots[index], roots[index + 1]):
            alpha[node] *= scale


def validation_curve(
    left: np.ndarray, alpha: np.ndarray, errors: np.ndarray, roots: np.ndarray
) -> np.ndarray:
    """Return two rows: one complexity cost per subtree of the first tree, and its held-out error.

    Each is the geometric mean of the interval in which that subtree is optimal.
    """
    curve = np.zeros((2, roots[1]))
    count = _fill_curve(left, alpha, errors, roots, np.sort(alpha[: roots[1]]), curve[0], curve[1])
    return curve[:, :count]


@kernel
def _fill_curve(
    left: np.ndarray,
    alpha: np.ndarray,
    errors: np.ndarray,
    roots: np.ndarray,
    steps: np.ndarray,
    candidates: np.ndarray,
    curve: np.ndarray,
) -> int:
    """Return the number of candidates. `curve` first gets the changes, and then their sums."""
    count = 0
    for position in range(len(steps) - 1):
        if steps[position + 1] - steps[position] > SAME_ALPHA:
            candidates[count] = max(np.sqrt(steps[position] * steps[position + 1]), steps[position])
            count += 1
    candidates[count] = np.inf
    for node in range(roots[1], roots[-1]):
        child = left[node]
        if child:
            collapse = _first_from(candidates[: count + 1], alpha[node])
            curve[collapse] += errors[node] - errors[child] - errors[child + 1]
        else:
            curve[0] += errors[node]
    for position in range(count):
        curve[position + 1] += curve[position]
    return count + 1


@inner_kernel
def _first_from(ascending: np.ndarray, value: float) -> int:
    """Return the first place that has at least `value`."""
    low, high = 0, len(ascending)
    while low < high:
        middle = (low + high) >> 1
        low, high = (middle + 1, high) if ascending[middle] < value else (low, middle)
    return low
