"""Normalised discounted cumulative gain (NDCG), the usual score of a ranking."""

import re

import numpy as np
import pandas as pd

from boostprune.scoring.estimate import Estimate, deal_groups, mean_of

DEPTH = 10
NDCG = f"ndcg@{DEPTH}"


def query_codes(groups: object, n_rows: int, name: str) -> np.ndarray:
    """Number the queries from 0, given the id of each row's."""
    ids = np.asarray(groups).ravel()
    if len(ids) != n_rows:
        raise ValueError(
            f"{name} needs one query id for each of {n_rows} rows, and has {len(ids)}. If it holds "
            "the queries' sizes, pass np.repeat(np.arange(len(sizes)), sizes)."
        )
    codes = pd.factorize(ids)[0]
    if codes.min() < 0:
        raise ValueError(f"{name} has a missing query id.")
    return codes


def depth_of(scoring: object) -> int | None:
    """Return the k of "ndcg@k", or None for plain "ndcg", which counts every place."""
    named = re.fullmatch(r"ndcg(?:@([1-9]\d*))?", scoring) if isinstance(scoring, str) else None
    if not named:
        raise ValueError(f"A ranker's scoring is 'ndcg' or such as {NDCG!r}, and not {scoring!r}.")
    return int(named[1]) if named[1] else None


def ndcg(
    scores: np.ndarray,
    relevance: np.ndarray,
    queries: np.ndarray,
    weights: np.ndarray,
    depth: int | None = DEPTH,
) -> Estimate:
    """Return the mean over the queries that have a relevant row, with an interval by query.

    A row gains 2^relevance - 1, and rows that tie share their places. A query has its rows' mean
    weight.
    """
    queries, gains = pd.factorize(queries)[0], np.exp2(relevance) - 1
    found, best = (_discounted(keys, gains, queries, depth) for keys in (scores, gains))
    has_relevant = best > 0
    if not has_relevant.any():
        return Estimate(lambda _: np.nan, 0)
    of_queries = (np.bincount(queries, weights) / np.bincount(queries))[has_relevant]
    groups = deal_groups(len(of_queries), None)
    return mean_of(found[has_relevant] / best[has_relevant], of_queries, groups)


def _discounted(
    keys: np.ndarray, gains: np.ndarray, queries: np.ndarray, depth: int | None
) -> np.ndarray:
    order = np.lexsort((-keys, queries))
    keys, queries = keys[order], queries[order]
    places = np.arange(len(keys)) - queries.searchsorted(queries)
    discounts = (places < (depth or len(keys))) / np.log2(places + 2)
    ties = np.cumsum((places == 0) | (keys != np.roll(keys, 1))) - 1
    shared = np.bincount(ties, discounts) / np.bincount(ties)
    return np.bincount(queries, gains[order] * shared[ties])
