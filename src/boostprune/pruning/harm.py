"""Notice and mend a selection that does worse than a trivial one."""

from collections.abc import Callable

import numpy as np

from boostprune.core.warn import warn
from boostprune.pruning.mean import Mean
from boostprune.pruning.problem import Problem
from boostprune.pruning.select import select
from boostprune.pruning.selection import Selection
from boostprune.scoring.estimate import Estimate
from boostprune.scoring.scorer import Scorer

CLEARLY = 0.975  # one-sided confidence
DOUBLINGS = 12


class HarmfulSelectionWarning(UserWarning):
    """The chosen members are clearly worse than the first k, even on the selection rows."""


def score_members(
    problem: Problem, scorer: Scorer, members: np.ndarray, weights: np.ndarray | None = None
) -> Estimate:
    """Return the score of some members' vote on the selection rows."""
    return scorer.of_outputs(Mean(problem).of(members, weights))


def warn_if_worse_than_first(problem: Problem, selection: Selection, scorer: Scorer) -> None:
    """Warn if a confidence bound of the paired difference shows the first k to be better."""
    k = len(selection.indices)
    if selection.weights is None and selection.indices[-1] == k - 1:
        return
    chosen = score_members(problem, scorer, selection.indices, selection.weights)
    first = score_members(problem, scorer, np.arange(k))
    if first.value > chosen.value and (first - chosen).is_surely_above(0, CLEARLY):
        warn(
            f"The {k} chosen members score {chosen.value:.4g} on the selection rows, and the first "
            f"{k} score {first.value:.4g} ({scorer.scoring}). Try the method 'hill_climb', or keep "
            "the first with 'early_stopping'.",
            HarmfulSelectionWarning,
        )


def no_worse_than_first(
    problem: Problem, chosen: Selection, scorer: Scorer, climb: Callable[[], Selection]
) -> Selection:
    """Give up a selection that trails the first k, for those or for a hill climb.

    The selection rows flatter what was chosen on them, so it need not trail by much.
    """
    first = select(problem, len(chosen.indices), "early_stopping")
    of_chosen, of_first = (_score(problem, scorer, s) for s in (chosen, first))
    lead = of_first - of_chosen
    if lead.value <= 0 or lead.value < lead.standard_error / 2:
        return chosen
    gain = _score(problem, scorer, climbed := climb()) - of_first
    return climbed if gain.is_surely_above(0, CLEARLY) else first


def no_worse_than_best(problem: Problem, chosen: Selection, scorer: Scorer) -> Selection:
    """Double the best member's vote weight until the vote is as good as that member alone."""
    alone = [score_members(problem, scorer, np.array([m])) for m in range(problem.n_members)]
    best = max(range(problem.n_members), key=lambda member: alone[member].value)
    members, weights = chosen.indices.copy(), chosen.weights
    if weights is None:
        weights = Mean(problem).member_weights[members]
    for _ in range(DOUBLINGS):
        lead = alone[best] - _score(problem, scorer, chosen)
        if lead.value <= 0 or lead.value < lead.standard_error / 2:
            break
        weights = weights.copy()
        if best not in members:
            members[weights.argmin()] = best
        weights[members == best] = max(2 * weights[members == best].item(), weights.max())
        order = np.argsort(members)
        objective = float(problem.cost[np.ix_(members, members)].sum())
        chosen = Selection(members[order], objective, weights=weights[order])
    return chosen


def _score(problem: Problem, scorer: Scorer, chosen: Selection) -> Estimate:
    return score_members(problem, scorer, chosen.indices, chosen.weights)
