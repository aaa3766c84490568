"""Swap search on a smooth loss of the vote's margin."""

import numpy as np

from boostprune.core.checks import check_between
from boostprune.pruning.problem import Problem
from boostprune.pruning.votes import Votes

SHARPNESS = 8.0  # the best of `snakemake sharpness`, which uses only the calibration datasets


def smooth_margin(
    problem: Problem, k: int, rng: np.random.Generator, *, sharpness: float = SHARPNESS
) -> np.ndarray:
    """Minimise the mean of exp(-sharpness x margin), which still falls at zero training error.

    A row's margin is the mean signature (Eq. 28) of the kept members. The subset is built
    greedily, and then the best swap is made while one helps.
    """
    check_between("sharpness", sharpness, 0, 100)
    votes = Votes(problem)
    say = votes.member_weights / votes.member_weights.mean()
    # The loss is a product over members, so one matrix product rates every swap.
    factors = np.exp(-sharpness / k * say[:, None].clip(max=k) * votes.signatures)
    losses, kept = votes.row_weights.copy(), np.zeros(problem.n_members, bool)
    for _ in range(k):
        member = np.where(kept, np.inf, factors @ losses).argmin()
        kept[member] = True
        losses *= factors[member]
    while not kept.all():
        inside, outside = np.flatnonzero(kept), np.flatnonzero(~kept)
        swapped = (losses / factors[inside]) @ factors[outside].T
        i, j = np.unravel_index(swapped.argmin(), swapped.shape)
        if swapped[i, j] >= losses.sum() * (1 - 1e-9):
            break
        kept[inside[i]], kept[outside[j]] = False, True
        losses *= factors[outside[j]] / factors[inside[i]]
    return np.flatnonzero(kept)
