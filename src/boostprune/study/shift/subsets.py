"""Ways to choose members that the studies of tables and of images share."""

from collections.abc import Callable
from itertools import combinations

import numpy as np

from boostprune.core.seeds import stream
from boostprune.pruning.select import select
from boostprune.pruning.selection import Selection

NODE_LIMIT = 10**8


def named_streams(rng: np.random.Generator) -> Callable[[str, int], np.random.Generator]:
    """Return a function from a selection's name and size to a stream that no other one shares.

    So adding a selection changes no other, though what a solver draws can hang on a last bit.
    """
    root = int(rng.integers(2**63))
    return lambda name, k: stream(root, "", 0, "select", name, k)


def optimum(cost: np.ndarray, k: int, rng: np.random.Generator) -> Selection:
    """Return the k members of lowest cost, proven."""
    chosen = select(cost, k, "exact", rng, node_limit=NODE_LIMIT)
    if not chosen.proven:
        raise ValueError(f"No optimum was proven within {NODE_LIMIT:,} nodes.")
    return chosen


def oracle(probabilities: np.ndarray, y: np.ndarray, k: int) -> np.ndarray:
    """Try every subset on the target's labels, which no real method can."""
    subsets = np.array(list(combinations(range(len(probabilities)), k)))
    wrong = []
    for block in np.array_split(subsets, len(subsets) // 100 + 1):
        masks = np.eye(len(probabilities), dtype=probabilities.dtype)[block].sum(axis=1)
        wrong += list((np.tensordot(masks, probabilities, 1).argmax(axis=2) != y).sum(axis=1))
    return subsets[np.argmin(wrong)]


def errors(right: np.ndarray, y: np.ndarray) -> dict[str, float]:
    """Return errors in percent, from how often each row is answered rightly."""
    by_class = [right[y == code].mean() for code in np.unique(y)]
    return {
        "error": float(100 - 100 * right.mean()),
        "balanced_error": float(100 - 100 * np.mean(by_class)),
    }
