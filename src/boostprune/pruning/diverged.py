"""Set aside members whose errors dwarf all others, such as a regressor that diverged in training.

Pruners take their tolerances and temperatures from the size of the matrix's entries. Beside one
huge entry, the differences between all other members vanish in those, or in rounding.
"""

from collections.abc import Callable

import numpy as np

from boostprune.pruning.objective import objective
from boostprune.pruning.problem import Problem
from boostprune.pruning.selection import Proposal

FAR = 100  # times the root mean squared error of the k-th best member
STRAY = 10  # times that of the median member


class DivergedMemberWarning(UserWarning):
    """Some members err by far more than the others, and spoil any average that they are in."""


def is_diverged(cost: np.ndarray, k: int) -> np.ndarray:
    """Return whether each member errs by far more than the best k members together can offset."""
    errors = cost.diagonal()
    best = np.argsort(errors, kind="stable")[:k]
    # Beside faultless members, the best of the others sets the scale.
    usual = np.abs(cost[np.ix_(best, best)]).max() or errors[errors > 0].min(initial=np.inf)
    return errors / max(FAR, 2 * k) ** 2 > usual


def is_stray(cost: np.ndarray) -> np.ndarray:
    """Return whether each member errs by far more than most do."""
    errors = cost.diagonal()
    return errors / STRAY**2 > (np.median(errors) or np.inf)


def without_diverged(problem: Problem, k: int, propose: Callable[[Problem], Proposal]) -> Proposal:
    """Let a pruner choose among the sound members, and make its bound and proof cover all."""
    if problem.has_predictions and not problem.is_regression:
        return propose(problem)  # a classifier's errors are bounded
    cost = problem.cost
    if not (is_aside := is_diverged(cost, k)).any():
        return propose(problem)
    floor, kept = _least_with_any(cost, is_aside, k), np.flatnonzero(~is_aside)
    if not problem.is_regression and not floor > objective(cost, kept[:k]):
        return propose(problem)  # in a bare matrix, a huge entry may well be offset by others
    found = propose(problem.of_members(kept))
    members = kept[found.members]
    bound = None if found.lower_bound is None else min(found.lower_bound, floor)
    return Proposal(
        members, bound, found.proven and floor >= objective(cost, members), found.weights
    )


def _least_with_any(cost: np.ndarray, is_aside: np.ndarray, k: int) -> float:
    """Return a lower bound on g̃ of the subsets that hold a member that was set aside.

    Each such member is charged its own entry, and its most negative ones with smaller members.
    """
    order, n_kept = np.argsort(cost.diagonal(), kind="stable"), int((~is_aside).sum())
    charges = [
        cost[member, member] + 2 * np.sort(cost[member, order[:place]])[: k - 1].clip(max=0).sum()
        for place, member in enumerate(order[n_kept:], start=n_kept)
    ]
    least = np.nan_to_num(charges, nan=-np.inf).min()
    among_kept = k * k * min(cost[np.ix_(~is_aside, ~is_aside)].min(), 0)
    return float((least if least > 0 else k * least) + among_kept)
