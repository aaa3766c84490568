"""Orientation ordering (Martínez-Muñoz and Suárez, 2006)."""

import numpy as np

from boostprune.pruning.ballots import Ballots
from boostprune.pruning.problem import Problem


def orientation(problem: Problem, k: int, rng: np.random.Generator) -> np.ndarray:
    """Sort by the angle between each signature and a reference that stresses the hard rows.

    The reference is the diagonal of the first quadrant, less its part along the mean signature.
    """
    ballots = Ballots(problem)
    diagonal = np.sqrt(ballots.row_weights)
    mean = ballots.signatures.mean(axis=0) * diagonal
    reference = diagonal - mean * (diagonal @ mean) / (mean @ mean or 1.0)
    if np.allclose(reference, 0):  # all rows are equally hard
        reference = diagonal
    lengths = np.sqrt(ballots.times(ballots.votes_on, ballots.row_weights))
    cosines = ballots.times(ballots.signatures, diagonal * reference) / lengths
    return np.argsort(-cosines.round(9), kind="stable")[:k]
