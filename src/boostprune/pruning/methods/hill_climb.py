"""Forward selection, with replacement, on any score (Caruana et al., 2004)."""

from typing import Any

import numpy as np

from boostprune.core.checks import check_count
from boostprune.pruning.mean import Mean
from boostprune.pruning.problem import Problem
from boostprune.pruning.selection import Proposal
from boostprune.scoring.metrics import neg_brier, neg_squared_error
from boostprune.scoring.scorer import Scorer

REPEATS_PER_MEMBER = 4
DIGITS = 12  # of a score that count, so that ties are ties


def hill_climb(
    problem: Problem,
    k: int,
    rng: np.random.Generator,
    *,
    scoring: Any = None,
    max_repeats: int | None = None,
) -> Proposal:
    """Add the member that gives the average the best score, until k distinct ones are in.

    `scoring` is a scikit-learn scorer or its name. Squared error is the default, and breaks ties.
    A member's vote weight is how often it was added. There are at most `max_repeats` repeats in
    all (default 4k), and none while the vote makes no error, as they could only overfit.
    """
    repeats = REPEATS_PER_MEMBER * k if max_repeats is None else max_repeats
    check_count("max_repeats", repeats, 0)
    mean, counts = Mean(problem), np.zeros(problem.n_members)
    squared = neg_squared_error if problem.is_regression else neg_brier
    scores = [lambda outputs: squared(outputs, mean.truth, mean.row_weights)]
    if scoring is not None:
        scores.insert(0, _scorer(problem, scoring).score)
    while True:
        may_repeat = repeats > 0 and not mean.is_faultless()
        allowed = np.where(counts > 0, may_repeat, np.count_nonzero(counts) < k)
        if not allowed.any():
            break
        candidates = np.flatnonzero(allowed)
        for score in scores:
            values = np.array([score(mean.average_with(m)) for m in candidates.tolist()])
            candidates = candidates[values >= values.max() - abs(values.max()) * 10.0**-DIGITS]
        member = int(candidates[counts[candidates].argmin()])
        repeats -= bool(counts[member])
        counts[member] += 1
        mean.add(member)
    members = np.flatnonzero(counts)
    if counts.max() == counts[members].min():
        return Proposal(members)
    return Proposal(members, weights=(counts * mean.member_weights)[members])


def _scorer(problem: Problem, scoring: Any) -> Scorer:
    if isinstance(scoring, Scorer):
        return scoring
    classes = None if problem.is_regression else problem.classes
    return Scorer(scoring, classes, None, problem.y, problem.row_weights)
