"""Find the rows that are copies of each other, or nearly so, as after oversampling.

A model that has seen a row's twin has seen the row. So twins are held out together.
"""

import numpy as np
import scipy.sparse
from scipy.sparse.csgraph import connected_components
from scipy.spatial.distance import cdist

from boostprune.shrinking.solver.bins import Bins
from boostprune.shrinking.solver.synthetic import neighbours_of

CLOSE = 0.1  # of the usual distance to a row's tenth neighbour
MOST_COPIES, COMMON_SHARE = 30, 0.02  # beyond both, a row is just a common one, and no copy
NEIGHBOUR, PROBES, MOST_FEATURES = 10, 50, 500


def first_twins(columns: np.ndarray, bins: Bins) -> np.ndarray:
    """Return for each row the first of its twins, which for most is the row itself."""
    rng, n_rows = np.random.default_rng(0), columns.shape[1]
    importances = np.array([feature.importance for feature in bins.features])
    compared = np.argsort(-importances, kind="stable")[:MOST_FEATURES]
    points = np.column_stack([_ranks(columns[place]) for place in compared])
    distances = np.sort(cdist(points[rng.permutation(n_rows)[:PROBES]], points))
    limit = CLOSE * np.median(distances[:, min(NEIGHBOUR, n_rows - 1)])
    near = neighbours_of(columns, bins, rng)
    is_twin = np.array([np.linalg.norm(points - points[other], axis=1) <= limit for other in near])
    pairs = np.nonzero(is_twin)[1], near[is_twin]
    links = scipy.sparse.coo_array((np.ones(is_twin.sum()), pairs), (n_rows, n_rows))
    groups = connected_components(links, directed=False)[1]
    is_common = np.bincount(groups)[groups] > max(MOST_COPIES, COMMON_SHARE * n_rows)
    return np.where(is_common, np.arange(n_rows), np.unique(groups, return_index=True)[1][groups])


def _ranks(cells: np.ndarray) -> np.ndarray:
    """Return each value's place among the rows, from 0 to 1. Missing values come last."""
    _, places, counts = np.unique(cells, return_inverse=True, return_counts=True)
    return ((np.cumsum(counts) - counts / 2) / len(cells)).astype(np.float32)[places]
