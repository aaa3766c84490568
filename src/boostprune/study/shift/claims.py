"""Measures for the claims of Qiao and Peng's Figure 1 and Lemma 4.1."""

from collections.abc import Sequence

import numpy as np
from scipy.spatial.distance import pdist

HALVINGS = 100


def gain_on_other_rows(gains: np.ndarray, rng: np.random.Generator) -> float:
    """Pick the best removal on half of the rows, and return its mean gain on the other half.

    `gains` is members × rows: 1 where a member's removal mends the answer, -1 where it spoils it.
    Picking and scoring on the same rows would gain something by chance alone.
    """
    found = []
    for _ in range(HALVINGS):
        halves = np.array_split(rng.permutation(gains.shape[1]), 2)
        first, second = (gains[:, rows].mean(axis=1) for rows in halves)
        found += [second[first == first.max()].mean(), first[second == second.max()].mean()]
    return float(np.mean(found))


def mean_similarity(graph: np.ndarray, members: Sequence[int]) -> float:
    """Return the mean of W over the pairs of different members, as in Lemma 4.1."""
    pairs = graph[np.ix_(members, members)][np.triu_indices(len(members), 1)]
    return float(pairs.mean()) if len(pairs) else np.nan


def disagreement(probabilities: np.ndarray) -> float:
    """Return the percent of rows on which two members answer differently, over all pairs."""
    return float(100 * pdist(probabilities.argmax(axis=2), "hamming").mean())
