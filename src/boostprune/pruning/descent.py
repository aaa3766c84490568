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
    order, factor = _decisive_first(certificate.squares, z)
    pairs = 2 * certificate.pairs[np.ix_(order, order)]
    start = -certificate.centre[order] @ factor
    places = np.full(k, -1)
    nodes = _search(factor, start, pairs, places, limit - certificate.bound, slack, max_nodes)
    return Descent(order[places[places >= 0]], min(nodes, max_nodes), nodes <= max_nodes)


def _decisive_first(squares: np.ndarray, z: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Factor from the last place up, giving each to the member that is cheapest to get wrong.

    Return the order and the factor, whose row d holds what member `order[d]` adds to every square.
    """
    n = len(z)
    order, rows = np.zeros(n, np.int64), np.zeros((n, n))
    _eliminate(
        squares.copy(), np.square(np.square(np.maximum(z, 1 - z))), np.ones(n, bool), order, rows
    )
    if not np.isfinite(rows).all():
        raise ArithmeticError("The certificate is not positive definite.")
    return order, rows.T[order].copy()


@kernel
def _eliminate(
    rest: np.ndarray, weight: np.ndarray, unplaced: np.ndarray, order: np.ndarray, rows: np.ndarray
) -> None:
    """Fill `order` and `rows` by pivoted Cholesky steps, which use up `rest`."""
    n = len(rest)
    for place in range(n - 1, -1, -1):
        allow_interrupt()
        pivot, least = -1, np.inf
        for i in range(n):
            if unplaced[i] and (pivot < 0 or rest[i, i] * weight[i] < least):
                pivot, least = i, rest[i, i] * weight[i]
        root = np.sqrt(rest[pivot, pivot])
        for j in range(n):
            rows[place, j] = rest[pivot, j] * unplaced[j] / root
        for i in range(n):
            if unplaced[i]:
                for j in range(n):
                    rest[i, j] -= rows[place, i] * rows[place, j]
        order[place], unplaced[pivot] = pivot, False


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
    for later in range(n):
        residual[0, later] = start[later]
    depth = nodes = 0
    while depth >= 0 and nodes <= max_nodes:
        here = place[depth]
        if depth == k or here > n - k + depth or spent[depth] >= room:
            if depth == k:
                skipped = 0.0
                for offset in residual[k, here:]:
                    skipped += offset * offset
                if spent[k] + skipped < room:
                    room = spent[k] + skipped - slack
                    for chosen in range(k):
                        best[chosen] = place[chosen] - 1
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
