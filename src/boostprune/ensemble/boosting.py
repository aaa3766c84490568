"""AdaBoost.M1 (Algorithm 2) that resets where the original would stop."""

import math
from collections.abc import Iterator

import numpy as np

from boostprune.core.names import check_choice
from boostprune.ensemble.cart import Cart
from boostprune.ensemble.tree import Tree

WEIGHT_FLOOR = 1e-8
CHANCE = 0.5 - 1e-10  # a repeated tree has an error of one half only up to rounding
MAX_DISCARDS = 200  # in a row


class BoostingStalled(ValueError):
    """Tree after tree had to be discarded."""


def boost(
    cart: Cart,
    rng: np.random.Generator,
    *,
    sampling: str = "reweighting",
    shrinkage: float = 1.0,
    after_reset: str = "stay",
    zero_error: str = "keep",
    sample_weight: np.ndarray | None = None,
) -> Iterator[tuple[Tree, float]]:
    """Yield trees with their vote weights without end. docs/method.md explains each option."""
    check_choice("sampling", sampling, ("reweighting", "resampling"))
    check_choice("after_reset", after_reset, ("stay", "return"))
    check_choice("zero_error", zero_error, ("keep", "discard"))
    n_rows = len(cart.y)
    start = np.ones(n_rows) if sample_weight is None else sample_weight
    start = start / start.sum()
    weights = fitted_on = start
    discards = 0
    while discards < MAX_DISCARDS:
        if sampling == "resampling":
            fitted_on = draw_sample(weights, rng)
        tree = cart.fit(fitted_on, rng)
        wrong = tree.predict(cart.X) != cart.y
        error = float(weights[wrong].sum())  # Eq. 3
        if error >= CHANCE or (error == 0 and zero_error == "discard"):
            discards += 1
        else:
            discards = 0
            # A faultless tree votes as if it had missed half a row.
            vote_error = error or 0.5 / (n_rows + 1)
            yield tree, shrinkage * math.log((1 - vote_error) / vote_error)  # Eq. 6
        if 0 < error < CHANCE:
            weights = fitted_on = _reweight(weights, wrong, (error / (1 - error)) ** shrinkage)
        elif sampling == "resampling":
            weights = start
        else:
            fitted_on = draw_sample(start, rng)
            weights = fitted_on / n_rows if after_reset == "stay" else start
    cause = (
        "they made no error, and zero_error is 'discard'"
        if error == 0
        else "their weighted error was 50% or more, so these trees are too weak for these classes"
    )
    raise BoostingStalled(f"Boosting discarded {MAX_DISCARDS} trees in a row: {cause}.")


def draw_sample(weights: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Return how often each row occurs in a bootstrap sample drawn by `weights`."""
    drawn = rng.choice(len(weights), size=len(weights), p=weights)
    return np.bincount(drawn, minlength=len(weights)).astype(np.float64)


def _reweight(weights: np.ndarray, wrong: np.ndarray, beta: float) -> np.ndarray:
    updated = np.where(wrong, weights, weights * beta)  # Eq. 5
    updated /= updated.sum()
    updated = np.where(weights > 0, np.maximum(updated, WEIGHT_FLOOR), 0.0)
    return updated / updated.sum()
