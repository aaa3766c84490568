"""Complementarity ordering (Eq. 26)."""

import numpy as np

from boostprune.pruning.problem import Problem
from boostprune.pruning.votes import Votes


def complementarity(problem: Problem, k: int, rng: np.random.Generator) -> np.ndarray:
    """Start with the most accurate member, then add the one that is right where the vote is not."""
    votes = Votes(problem)

    def losses() -> np.ndarray:
        wrong = votes.winners() != votes.y
        return -votes.times(votes.right, votes.row_weights * wrong)

    return votes.grow([int(votes.error_rates().argmin())], k, losses)
