"""AdaBoost.M1 (Algorithm 2) that resets where the original would stop."""

import math
from collections.abc import Iterator

import numpy as np

from boostprune.core.names import check_choice
from boostprune.ensemble.cart.trainer import Cart
from boostprune.ensemble.tree import Tree

WEIGHT_FLOOR = 1e-8
TRUSTED_ODDS = 1e10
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
    after_reset: str = "return",
    zero_error: str = "trust",
    weight_floor: str = "of_average",
    sample_weight: np.ndarray | None = None,
    n_classes: int = 2,
) -> Iterator[tuple[Tree, float]]:
    """Yield trees with their vote weights without end. docs/method.md explains each option.

    With `n_classes` above two, this is SAMME, which multiplies a tree's odds by the other classes.
    """
    check_choice("sampling", sampling, ("reweighting", "resampling"))
    check_choice("after_reset", after_reset, ("stay", "return"))
    check_choice("zero_error", zero_error, ("trust", "keep", "discard"))
    check_choice("weight_floor", weight_floor, ("of_average", "of_total"))
    n_rows = len(cart.y)
    floor = WEIGHT_FLOOR / n_rows if weight_floor == "of_average" else WEIGHT_FLOOR
    start = np.ones(n_rows) if sample_weight is None else sample_weight
    start = start / start.sum()
    weights = fitted_on = start
    drawn, discards = False, 0
    others = n_classes - 1
    chance = CHANCE + (others / n_classes - 0.5)
    while discards < MAX_DISCARDS:
        if sampling == "resampling":
            fitted_on, drawn = draw_sample(weights, rng), True
        tree = cart.fit(fitted_on, rng, drawn=drawn)
        wrong = tree.predict(cart.X) != cart.y
        error = float(weights[wrong].sum())  # Eq. 3
        if error >= chance or (error == 0 and zero_error == "discard"):
            discards += 1
        else:
            discards = 0
            yield tree, shrinkage * math.log(others * _odds(error, zero_error, n_rows))  # Eq. 6
        if 0 < error < chance:
            beta = (error / (1 - error) / others) ** shrinkage
            weights = fitted_on = _reweight(weights, wrong, beta, floor)
            drawn = False
        elif sampling == "resampling":
            weights = start
        else:
            fitted_on, drawn = draw_sample(start, rng), True
            weights = fitted_on / n_rows if after_reset == "stay" else start
    cause = (
        "they made no error, and zero_error is 'discard'"
        if error == 0
        else f"their weighted error was {chance:.0%} or more: too weak for these classes"
    )
    raise BoostingStalled(f"Boosting discarded {MAX_DISCARDS} trees in a row: {cause}.")


def draw_sample(weights: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Return how often each row occurs in a bootstrap sample drawn by `weights`."""
    drawn = rng.choice(len(weights), size=len(weights), p=weights)
    return np.bincount(drawn, minlength=len(weights)).astype(np.float64)


def _odds(error: float, zero_error: str, n_rows: int) -> float:
    """Return 1/β, with a finite value for a faultless tree."""
    if error == 0 and zero_error == "trust":
        return TRUSTED_ODDS
    error = error or 0.5 / (n_rows + 1)  # as if it had missed half a row
    return (1 - error) / error


def _reweight(weights: np.ndarray, wrong: np.ndarray, beta: float, floor: float) -> np.ndarray:
    updated = np.where(wrong, weights, weights * beta)  # Eq. 5
    updated /= updated.sum()
    updated = np.where(weights > 0, np.maximum(updated, floor), 0.0)
    return updated / updated.sum()
