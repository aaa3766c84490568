"""Complementarity ordering (Eq. 26)."""

import numpy as np

from boostprune.pruning.ballots import Ballots
from boostprune.pruning.problem import Problem


def complementarity(problem: Problem, k: int, rng: np.random.Generator) -> np.ndarray:
    """Start with the most accurate member, then add the one that is right where the vote is not."""
    ballots = Ballots(problem)

    def losses() -> np.ndarray:
        wrong = ballots.winners() != ballots.y
        return -ballots.times(ballots.right, ballots.row_weights * wrong)

    return ballots.grow([int(ballots.error_rates().argmin())], k, losses)
