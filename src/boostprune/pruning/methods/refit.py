"""Keep the members of `smooth_margin`, and fit their vote weights to the same loss."""

import numpy as np
from scipy.optimize import minimize
from scipy.special import logsumexp, softmax

from boostprune.pruning.methods.smooth_margin import SHARPNESS, smooth_margin
from boostprune.pruning.problem import Problem
from boostprune.pruning.selection import Proposal
from boostprune.pruning.votes import Votes


def refit(
    problem: Problem, k: int, rng: np.random.Generator, *, sharpness: float = SHARPNESS
) -> Proposal:
    """Minimise the mean of exp(-sharpness x margin) over positive weights that sum to 1."""
    members = smooth_margin(problem, k, rng, sharpness=sharpness)
    votes = Votes(problem)
    used = votes.row_weights > 0
    signatures = float(sharpness) * votes.signatures[members][:, used]
    offsets = np.log(votes.row_weights[used])

    def log_loss_and_gradient(logits: np.ndarray) -> tuple[float, np.ndarray]:
        weights = softmax(logits)
        exponents = offsets - weights @ signatures
        slopes = -signatures @ softmax(exponents)
        return logsumexp(exponents), weights * (slopes - weights @ slopes)

    fitted = minimize(log_loss_and_gradient, np.zeros(k), jac=True, bounds=[(-4, 4)] * k)
    return Proposal(members, weights=softmax(fitted.x))
