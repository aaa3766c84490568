"""Depth-first search through all subsets that a certificate cannot rule out.

With squares = L'L and L lower triangular, square d depends on the first d members alone. So a
node's bound is its parent's plus one square, as in a sphere decoder.
"""

from typing import NamedTuple

import numpy as np

from boostprune.core.kernel import allow_interrupt, kernel
from boostprune.pruning.certificate import Certificate


class Descent(NamedTuple):
    """The best subset below the limit (or an empty one), and whether the search finished."""

    members: np.ndarray
    nodes: int
    finished: bool


def descend(
    certificate: Certificate, z: np.ndarray, k: int, limit: float, slack: float, max_nodes: int
) -> Descent:
    """Look for subsets with g̃ below `limit`; each find lowers it to that g̃ less `slack`."""
    order = np.zeros(len(z), np.int64)
    factor = _decisive_first(certificate.squares, z, order)
    pairs = 2 * certificate.pairs[np.ix_(order, order)]
    start = -certificate.centre[order] @ factor
    places = np.full(k, -1)
    nodes = _search(factor, start, pairs, places, limit - certificate.bound, slack, max_nodes)
    return Descent(order[places[places >= 0]], min(nodes, max_nodes), nodes <= max_nodes)


@kernel
def _decisive_first(squares: np.ndarray, z: np.ndarray, order: np.ndarray) -> np.ndarray:
    """Factor from the last place up, giving each to the member that is cheapest to get wrong.

    It fills `order`. Row d of the factor holds what member `order[d]` adds to every square.
    """
    n = len(z)
    rest = squares.copy()
    weight = np.maximum(z, 1 - z) ** 4
    rows = np.zeros((n, n))
    unplaced = np.ones(n, np.bool_)
    for place in range(n - 1, -1, -1):
        allow_interrupt()
        candidates = np.flatnonzero(unplaced)
        pivot = candidates[(np.diag(rest) * weight)[candidates].argmin()]
        rows[place] = rest[pivot] * unplaced / np.sqrt(rest[pivot, pivot])
        order[place], unplaced[pivot] = pivot, False
        for i in candidates:
            for j in range(n):
                rest[i, j] -= rows[place, i] * rows[place, j]
    if not np.isfinite(rows).all():
        raise ArithmeticError("The certificate is not positive definite.")
    return rows.T[order].copy()


@kernel
def _search(
    factor: np.ndarray,
    start: np.ndarray,
    pairs: np.ndarray,
    best: np.ndarray,
    room: float,
    slack: float,
    max_nodes: int,
) -> int:
    """Put the places of any find in `best`, and return the number of nodes.

    Each depth adds one member; the loop within a depth skips members in order.
    """
    n, k = len(pairs), len(best)
    residual, paired = np.zeros((k + 1, n)), np.zeros((k + 1, n))
    spent, place = np.zeros(k + 1), np.zeros(k + 1, np.int64)
    residual[0] = start
    depth = nodes = 0
    while depth >= 0 and nodes <= max_nodes:
        here = place[depth]
        if depth == k or here > n - k + depth or spent[depth] >= room:
            if depth == k:
                total = spent[k] + (residual[k, here:] ** 2).sum()
                if total < room:
                    best[:], room = place[:k] - 1, total - slack
            depth -= 1
            continue
        nodes += 1
        if not nodes % 65536:
            allow_interrupt()
        offset = residual[depth, here]
        with_it = spent[depth] + (offset + factor[here, here]) ** 2 + paired[depth, here]
        spent[depth] += offset * offset
        place[depth] = here + 1
        if with_it < room:
            for later in range(np.uint64(here + 1), np.uint64(n)):
                residual[depth + 1, later] = residual[depth, later] + factor[here, later]
                paired[depth + 1, later] = paired[depth, later] + pairs[here, later]
            depth += 1
            spent[depth], place[depth] = with_it, here + 1
    return nodes
