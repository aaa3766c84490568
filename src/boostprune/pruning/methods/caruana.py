"""Ensemble selection (Caruana, Niculescu-Mizil, Crew and Ksikes, 2004), on squared error."""

import numpy as np

from boostprune.core.checks import check_count
from boostprune.pruning.ballots import Ballots
from boostprune.pruning.problem import Problem
from boostprune.pruning.selection import Proposal


def caruana(
    problem: Problem, k: int, rng: np.random.Generator, *, max_repeats: int | None = None
) -> Proposal:
    """Add members, with replacement, to an average until it holds k distinct ones.

    A member's vote weight is how often it was added. After `max_repeats` repeats in all
    (default k), only new members may enter.
    """
    repeats = k if max_repeats is None else check_count("max_repeats", max_repeats, 0)
    products = residual_products(Ballots(problem))
    counts, increase = np.zeros(problem.n_members), products.diagonal().copy()
    while np.count_nonzero(counts) < k:
        member = np.where((counts == 0) | (repeats > 0), increase, np.inf).round(12).argmin()
        repeats -= bool(counts[member])
        counts[member] += 1
        increase += 2 * products[member]
    return Proposal(np.flatnonzero(counts), weights=counts[counts > 0])


def residual_products(ballots: Ballots) -> np.ndarray:
    """Return the matrix whose quadratic form is the Brier score of a weighted average.

    Each entry is a mean over the rows on which both members vote.
    """
    soft, scale = ballots.problem.probabilities, ballots.votes_on * np.sqrt(ballots.row_weights)
    products = np.zeros((len(scale), len(scale)))
    for code in range(ballots.support.shape[1]):
        shares = ballots.codes == code if soft is None else soft[:, :, code]
        residuals = (shares - 1.0 * (ballots.y == code)) * scale
        products += residuals @ residuals.T
    shared = scale @ scale.T
    return np.divide(products, shared, out=np.zeros_like(products), where=shared > 0)
