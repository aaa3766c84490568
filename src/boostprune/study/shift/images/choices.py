"""Every way to choose from a pool of image networks. None of them is given a target label."""

from collections.abc import Callable, Iterator
from typing import Any

import cvxpy as cp
import numpy as np
from scipy.spatial.distance import pdist, squareform

from boostprune.pruning.objective import error_matrix
from boostprune.pruning.select import select
from boostprune.pruning.topology.distances import every_similarity, fisher_similarity
from boostprune.study.shift.images.pool import COMBINATIONS, Predictions
from boostprune.study.shift.subsets import (
    Choice,
    best_and_all,
    named_streams,
    optimum,
    with_topology,
    without_topology,
)

RANDOM_SUBSETS = 3  # in each pool; each costs a pass over the target


def similarities(
    probabilities: np.ndarray, paper: np.ndarray, authors: np.ndarray
) -> dict[str, np.ndarray]:
    """Return each W, from the members' target probabilities and both kinds of Fisher vector."""
    return every_similarity(probabilities, paper) | {
        "unscaled": np.exp(-(squareform(pdist(paper)) ** 2) / 2),  # the paper's W to the letter
        "authors": fisher_similarity(authors, cosine=True),
    }


def choose(
    held: Predictions,
    y: np.ndarray,
    graphs: dict[str, np.ndarray],
    settings: dict[str, Any],
    rng: np.random.Generator,
) -> Iterator[Choice]:
    """Yield each method's `subsets`, and its `combinations` unless it is meant for both."""
    k, weight = settings["k"], settings["weight"]
    cost, streams = error_matrix(held.probabilities.argmax(axis=2), y), named_streams(rng)
    yield from best_and_all(cost)
    best_first = np.argsort(cost.diagonal(), kind="stable")
    for how in COMBINATIONS:
        kept = greedy(best_first, lambda members, how=how: np.sum(held.of(members, how) == y))
        yield {"method": "greedy_selection", "subsets": [kept], "combinations": [how]}
    yield from without_topology(cost, k, RANDOM_SUBSETS, streams)
    total = cost + weight * graphs["fisher"]
    relaxed = select(total, k, "sdp", streams("paper", k), rounding="diagonal")
    yield {"method": "tep_paper", "weight": weight, "subsets": [relaxed.indices]}
    yield {"method": "tep_code", "weight": 1.0, "subsets": [as_authors(cost, graphs["authors"])]}
    # The sweep is too long for a pass over the target with each subset's mean weights.
    for choice in with_topology(cost, graphs, k, {weight, *settings["weights"]}, streams):
        yield choice | {"combinations": ["probabilities"]}


def choose_removals(
    held: Predictions,
    y: np.ndarray,
    graphs: dict[str, np.ndarray],
    settings: dict[str, Any],
    rng: np.random.Generator,
) -> dict[str, int]:
    """Return the member that TEP and plain pruning each drop when they keep all but one."""
    cost, removed = error_matrix(held.probabilities.argmax(axis=2), y), {}
    for method, weight in (("tep", settings["weight"]), ("plain", 0)):
        kept = optimum(cost + weight * graphs["fisher"], len(cost) - 1, rng).indices
        removed[method] = np.delete(np.arange(len(cost)), kept).item()
    return removed


def greedy(best_first: np.ndarray, count_right: Callable[..., int]) -> list[int]:
    """DiWA's restricted selection: add each member in turn, unless that makes the whole worse."""
    kept: list[int] = []
    best = -1
    for member in best_first:
        if (right := count_right([*kept, member])) >= best:
            kept, best = [*kept, member], right
    return kept


def as_authors(cost: np.ndarray, graph: np.ndarray) -> np.ndarray:
    """Select as the authors' code does: λ = 1, and the larger half of a convex relaxation."""
    k, shares = len(cost) // 2, cp.Variable(len(cost))
    total = cp.psd_wrap(_without_negative_eigenvalues(cost) + _without_negative_eigenvalues(graph))
    constraints = [cp.sum(shares) == k, shares >= 0, shares <= 1]
    cp.Problem(cp.Minimize(cp.quad_form(shares, total)), constraints).solve(cp.CLARABEL)
    return np.argsort(-np.asarray(shares.value), kind="stable")[:k]


def _without_negative_eigenvalues(matrix: np.ndarray) -> np.ndarray:
    values, vectors = np.linalg.eigh(matrix)
    return vectors * values.clip(min=0) @ vectors.T
