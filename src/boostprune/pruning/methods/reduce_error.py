"""Reduce-error pruning (Eq. 24; Margineantu and Dietterich, 1997), without backfitting."""

import numpy as np

from boostprune.pruning.ballots import Ballots
from boostprune.pruning.problem import Problem


def reduce_error(problem: Problem, k: int, rng: np.random.Generator) -> np.ndarray:
    """Start with the most accurate member, then add the one that leaves the fewest errors."""
    ballots = Ballots(problem)
    return ballots.grow([int(ballots.error_rates().argmin())], k, ballots.errors_if_added)
