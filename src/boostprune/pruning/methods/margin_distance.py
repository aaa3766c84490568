"""Margin distance minimisation (Eqs. 27-30)."""

import numpy as np

from boostprune.core.checks import check_between
from boostprune.pruning.methods.greedy import greedy_order
from boostprune.pruning.problem import Problem
from boostprune.pruning.votes import Votes


def margin_distance(
    problem: Problem, k: int, rng: np.random.Generator, *, p: float = 0.075
) -> np.ndarray:
    """Add the member that brings the summed signatures, over T, nearest to p on every row."""
    check_between("p", p, 0, 1)
    votes = Votes(problem)
    # The squared distance, times T^2 and less a constant, is a quadratic form in the subset.
    form = np.zeros((problem.n_members,) * 2)
    for rows in votes.blocks():
        signatures = votes.signatures[:, rows].astype(float)
        weighted = signatures * votes.row_weights[rows]
        form += weighted @ signatures.T - np.diag(2 * p * problem.n_members * weighted.sum(axis=1))
    return greedy_order(form, k)
