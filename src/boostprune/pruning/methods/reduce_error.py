"""Reduce-error pruning (Eq. 24; Margineantu and Dietterich, 1997), without backfitting."""

import numpy as np

from boostprune.pruning.problem import Problem
from boostprune.pruning.votes import Votes


def reduce_error(problem: Problem, k: int, rng: np.random.Generator) -> np.ndarray:
    """Start with the most accurate member, then add the one that leaves the fewest errors."""
    votes = Votes(problem)
    return votes.grow([int(votes.error_rates().argmin())], k, votes.errors_if_added)
