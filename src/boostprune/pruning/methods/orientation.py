"""Orientation ordering (Martínez-Muñoz and Suárez, 2006)."""

import numpy as np

from boostprune.pruning.problem import Problem
from boostprune.pruning.votes import Votes


def orientation(problem: Problem, k: int, rng: np.random.Generator) -> np.ndarray:
    """Sort by the angle between each signature and a reference that stresses the hard rows.

    The reference is the diagonal of the first quadrant, less its part along the mean signature.
    """
    votes = Votes(problem)
    diagonal = np.sqrt(votes.row_weights)
    mean = votes.signatures.mean(axis=0) * diagonal
    reference = diagonal - mean * (diagonal @ mean) / (mean @ mean or 1.0)
    if np.allclose(reference, 0):  # all rows are equally hard
        reference = diagonal
    lengths = np.sqrt(votes.times(votes.votes_on, votes.row_weights))
    cosines = votes.times(votes.signatures, diagonal * reference) / lengths
    return np.argsort(-cosines.round(9), kind="stable")[:k]
