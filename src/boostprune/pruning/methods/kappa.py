"""Pruning for diversity alone, by the κ statistic (Eqs. 18, 19 and 25)."""

import numpy as np

from boostprune.pruning.diversity import kappa_matrix, kappas_with
from boostprune.pruning.problem import Problem
from boostprune.pruning.votes import Votes


def pairwise_kappa(problem: Problem, k: int, rng: np.random.Generator) -> np.ndarray:
    """Take pairs by increasing κ (Margineantu and Dietterich, 1997), the more accurate first."""
    return _by_pairs(Votes(problem))[:k]


def improved_kappa(problem: Problem, k: int, rng: np.random.Generator) -> np.ndarray:
    """Start with the pair of least κ, then add the member of least κ with the current vote."""
    votes = Votes(problem)
    start = _by_pairs(votes)[:2].tolist()
    return votes.grow(start, k, lambda: kappas_with(votes, votes.winners()))


def _by_pairs(votes: Votes) -> np.ndarray:
    by_error = np.argsort(votes.error_rates(), kind="stable")
    pairs = by_error[np.column_stack(np.triu_indices(len(by_error), 1))]
    kappas = kappa_matrix(votes)[pairs[:, 0], pairs[:, 1]].round(12)
    mentions = np.append(pairs[np.argsort(kappas, kind="stable")], by_error)
    return mentions[np.sort(np.unique(mentions, return_index=True)[1])]
