"""Boosting-based ordering (Section 4.2.1; Martínez-Muñoz and Suárez, 2007)."""

import numpy as np

from boostprune.pruning.problem import Problem
from boostprune.pruning.votes import Votes


def boosting_order(problem: Problem, k: int, rng: np.random.Generator) -> np.ndarray:
    """Run AdaBoost.M1 with the pool as its learner. If no member beats 50%, reset the weights."""
    votes = Votes(problem)
    wrong, votes_on = votes.signatures < 0, votes.votes_on
    weights = votes.row_weights
    order: list[int] = []
    for _ in range(k):
        for tried in (weights, votes.row_weights):
            errors = (votes.times(wrong, tried) / votes.times(votes_on, tried)).round(12)
            errors[order] = np.inf
            member, error, weights = int(errors.argmin()), errors.min(), tried
            if error < 0.5:
                break
        order.append(member)
        if 0 < error < 0.5:  # Eq. 5; a row on which the member abstains keeps its weight
            factors = np.where(wrong[member], 0.5 / error, 0.5 / (1 - error))
            weights = weights * np.where(votes_on[member], factors, 1.0)
    return np.array(order)
