"""Ways to choose members that the studies of tables and of images share."""

from collections.abc import Callable, Iterator, Sequence
from itertools import combinations
from typing import Any

import numpy as np

from boostprune.core.seeds import stream
from boostprune.pruning.select import select
from boostprune.pruning.selection import Selection

NODE_LIMIT = 10**8

Choice = dict[str, Any]  # a `method`, the `subsets` that it keeps, and any `weight`
Streams = Callable[[str, int], np.random.Generator]


def named_streams(rng: np.random.Generator) -> Streams:
    """Return a function from a selection's name and size to a stream that no other one shares.

    So adding a selection changes no other, though what a solver draws can hang on a last bit.
    """
    root = int(rng.integers(2**63))
    return lambda name, k: stream(root, "", 0, "select", name, k)


def best_and_all(cost: np.ndarray) -> Iterator[Choice]:
    """Yield the two choices that have no size."""
    yield {"method": "best_single", "subsets": [[cost.diagonal().argmin()]]}
    yield {"method": "uniform", "subsets": [np.arange(len(cost))]}


def without_topology(cost: np.ndarray, k: int, draws: int, streams: Streams) -> Iterator[Choice]:
    """Yield random subsets, and plain pruning."""
    rng = streams("random", k)
    yield {"method": "random", "subsets": [rng.permutation(len(cost))[:k] for _ in range(draws)]}
    yield _optimal("plain", 0.0, cost, k, streams("plain", k))


def with_topology(
    cost: np.ndarray, graphs: dict[str, np.ndarray], k: int, weights: set[float], streams: Streams
) -> Iterator[Choice]:
    """Yield the optimum of Eq. 6 for each W and each λ."""
    for distance, graph in graphs.items():
        for weight in sorted(weights):
            rng = streams(f"{distance} {weight:g}", k)
            yield _optimal(f"tep_{distance}", weight, cost + weight * graph, k, rng)


def _optimal(
    method: str, weight: float, cost: np.ndarray, k: int, rng: np.random.Generator
) -> Choice:
    chosen = optimum(cost, k, rng)
    choice = {"method": method, "weight": weight}
    return choice | {"subsets": [chosen.indices], "objective": chosen.objective}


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


def scored(subsets: Sequence[Any], answers: Sequence[np.ndarray], y: np.ndarray) -> dict[str, Any]:
    """Return a choice's size, its errors as a mean over its subsets, and its members."""
    members = " ".join(map(str, sorted(subsets[0]))) if len(subsets) == 1 else ""
    right = np.mean([own == y for own in answers], axis=0)
    return {"k": len(subsets[0]), **errors(right, y), "members": members}


def errors(right: np.ndarray, y: np.ndarray) -> dict[str, float]:
    """Return errors in percent, from how often each row is answered rightly."""
    by_class = [right[y == code].mean() for code in np.unique(y)]
    return {
        "error": float(100 - 100 * right.mean()),
        "balanced_error": float(100 - 100 * np.mean(by_class)),
    }
