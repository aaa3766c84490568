"""Boosting-based ordering (Section 4.2.1; Martínez-Muñoz and Suárez, 2007)."""

import numpy as np

from boostprune.pruning.ballots import Ballots
from boostprune.pruning.problem import Problem


def boosting_order(problem: Problem, k: int, rng: np.random.Generator) -> np.ndarray:
    """Run AdaBoost.M1 with the pool as its learner. If no member beats 50%, reset the weights."""
    ballots = Ballots(problem)
    wrong, votes_on = ballots.signatures < 0, ballots.votes_on
    weights = ballots.row_weights
    order: list[int] = []
    for _ in range(k):
        for tried in (weights, ballots.row_weights):
            errors = (ballots.times(wrong, tried) / ballots.times(votes_on, tried)).round(12)
            errors[order] = np.inf
            member, error, weights = int(errors.argmin()), errors.min(), tried
            if error < 0.5:
                break
        order.append(member)
        if 0 < error < 0.5:  # Eq. 5; a row on which the member abstains keeps its weight
            factors = np.where(wrong[member], 0.5 / error, 0.5 / (1 - error))
            weights = weights * np.where(votes_on[member], factors, 1.0)
    return np.array(order)
