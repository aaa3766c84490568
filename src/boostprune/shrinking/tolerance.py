"""Decide on validation rows whether a smaller model is as good as the original."""

import math
from collections.abc import Callable

import numpy as np

from boostprune.scoring.estimate import Estimate
from boostprune.scoring.metrics import RAREST_PRECISION
from boostprune.shrinking.objective import Objective, RankingObjective
from boostprune.shrinking.rows import Rows
from boostprune.shrinking.scores import ModelScorer

RELATIVE_TOLERANCE, CONFIDENCE = 0.02, 0.95
# As multiples of the relative tolerance: of the original's gain over a constant, of how much its
# answers vary, and of the AUC and the average precision of two classes.
OF_GAIN, OF_SPREAD, OF_AUC, OF_PRECISION = 2.5, 0.5, 0.3, 3.0
OF_RANKERS_SPREAD = 2.5

Test = Callable[[np.ndarray], bool]  # of a model's outputs on the validation rows


def within_score(scorer: ModelScorer, tolerance: float, is_relative: bool) -> Test:
    """Pass a model whose score is surely within a tolerance of the original's."""
    floor, limit = scorer.original, -tolerance
    if is_relative:
        floor, limit = floor * (1 - math.copysign(1, floor.value) * tolerance), 0.0
    return lambda outputs: (scorer.of_outputs(outputs) - floor).is_surely_above(limit, CONFIDENCE)


def close_to_the_original(rows: Rows, objective: Objective, tolerance: float) -> Test:
    """Pass a model whose divergence from the original is a small part of a constant's."""
    limit = OF_SPREAD * tolerance * objective.spread(rows)
    return lambda outputs: _is_surely_below(objective.divergence(rows, outputs), limit)


class OwnLoss:
    """The default test, by the model's own loss L and that of the best constant, L₀.

    A model may lose what raises the root of L by the tolerance, but no more than a small part of
    L₀ - L. That must hold as the two models stand, and again when both are recalibrated: an
    overconfident original would otherwise be matched by a model that knows less.
    """

    def __init__(self, rows: Rows, objective: Objective, tolerance: float) -> None:
        self.rows, self.objective, self.tolerance = rows, objective, tolerance
        self.constant = objective.constant(rows)
        self.loss = objective.mean_loss(rows, rows.answers)
        self.calibrated = self._calibrated_loss(rows.answers)
        self.gain = objective.mean_loss(rows, self.constant) - self.calibrated
        of_loss = ((1 + tolerance) ** 2 - 1) * self.calibrated.value
        self.limit = min(of_loss, OF_GAIN * tolerance * self.gain.value)
        # A model that diverges less than this needs no confidence bound on the noisy labels.
        self.closeness = self.limit if objective.loss.fits_the_mean else -math.inf
        if isinstance(objective, RankingObjective):
            self.closeness = OF_RANKERS_SPREAD * tolerance * objective.spread(rows)
        self.rankings: list[tuple[ModelScorer, float]] = []
        truth = rows.truth
        if (
            truth is not None
            and truth.shape[1] == 2
            and (truth.max(axis=1) == 1).all()
            and truth.sum(axis=0).min() > 1
        ):
            self.rankings = _rankings(rows, objective, tolerance)

    def __call__(self, outputs: np.ndarray) -> bool:
        rows, objective = self.rows, self.objective
        is_close = _is_surely_below(objective.divergence(rows, outputs), self.closeness)
        if not self._holds(objective.mean_loss(rows, outputs) - self.loss, self.limit, is_close):
            return False
        if not self._holds(self._calibrated_loss(outputs) - self.calibrated, self.limit, is_close):
            return False
        return all(
            self._holds(scorer.original - scorer.of_outputs(outputs), limit, False)
            for scorer, limit in self.rankings
        )

    def _holds(self, excess: Estimate, limit: float, is_close: bool) -> bool:
        return excess.value <= limit if is_close else _is_surely_below(excess, limit)

    def _calibrated_loss(self, outputs: np.ndarray) -> Estimate:
        calibrated = self.objective.recalibrated(self.rows, outputs, self.constant)
        return self.objective.mean_loss(self.rows, calibrated)


def _rankings(
    rows: Rows, objective: Objective, tolerance: float
) -> list[tuple[ModelScorer, float]]:
    auc, precision = (ModelScorer(rows, objective, name) for name in ("roc_auc", RAREST_PRECISION))
    return [
        (auc, OF_AUC * tolerance),
        (precision, OF_PRECISION * tolerance * precision.original.value),
    ]


def _is_surely_below(estimate: Estimate, limit: float) -> bool:
    return (estimate * -1).is_surely_above(-limit, CONFIDENCE)
