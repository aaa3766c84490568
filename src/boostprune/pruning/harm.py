"""Notice a selection that does worse than making no choice at all."""

import numpy as np

from boostprune.core.warn import warn
from boostprune.pruning.blend import Blend
from boostprune.pruning.problem import Problem
from boostprune.pruning.selection import Selection
from boostprune.scoring.estimate import Estimate
from boostprune.scoring.scorer import Scorer

CLEARLY = 0.975  # one-sided confidence


class HarmfulSelectionWarning(UserWarning):
    """The chosen members are clearly worse than the first k, even on the selection rows."""


def score_members(
    problem: Problem, scorer: Scorer, members: np.ndarray, weights: np.ndarray | None = None
) -> Estimate:
    """Return the score of some members' vote on the selection rows."""
    blend = Blend(problem)
    for place, member in enumerate(members):
        blend.add(member, None if weights is None else weights[place])
    return scorer.of_outputs(blend.average())


def warn_if_worse_than_first(problem: Problem, selection: Selection, scorer: Scorer) -> None:
    """Compare by a confidence bound of the paired difference."""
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
