"""Score tree sums on some rows: by the model's own loss, or by a user's scorer."""

from functools import cached_property
from typing import Any

import numpy as np

from boostprune.scoring.estimate import Estimate
from boostprune.scoring.ranking import depth_of
from boostprune.scoring.scorer import Scorer
from boostprune.shrinking.objective import Objective, RankingObjective
from boostprune.shrinking.rows import Rows
from boostprune.trees.tree_sum import TreeSum


class ModelScorer:
    """Higher is better. For rows without labels, the original's answers stand in."""

    def __init__(self, rows: Rows, objective: Objective, scoring: Any, positive: Any = 1) -> None:
        self.rows, self.objective, self.scoring = rows, objective, scoring
        loss = objective.divergence_loss if rows.truth is None else objective.loss
        self.name, self._as_score = scoring or loss.score_name, loss.as_score
        if scoring is None or isinstance(objective, RankingObjective):
            self._depth = scoring and depth_of(scoring)
            return
        classes, y = rows.reader.format.classes, rows.answers if rows.truth is None else rows.truth
        is_fraction = classes is not None and rows.truth is not None and (y.max(axis=1) < 1).any()
        if classes is None or is_fraction:
            self._order, classes, y = np.array([-1]), None, self._untransformed(y)[:, -1]
        else:
            self._order, y = np.argsort(classes), classes[y.argmax(axis=1)]
            classes = np.sort(classes)
        self._scorer = Scorer(scoring, classes, rows.X, y, rows.weights, positive=positive)

    def __call__(self, model: TreeSum) -> Estimate:
        return self.of_outputs(self.rows.outputs(model))

    @cached_property
    def original(self) -> Estimate:
        """The original's score."""
        return self.of_outputs(self.rows.answers)

    def of_outputs(self, outputs: np.ndarray) -> Estimate:
        """Score outputs whose classes stand in the model's order."""
        if self.scoring is not None and isinstance(self.objective, RankingObjective):
            return self.objective.ndcg(self.rows, outputs, self._depth)
        if self.scoring is not None:
            return self._scorer.of_outputs(self._untransformed(outputs)[:, self._order])
        measure = self.objective.divergence if self.rows.truth is None else self.objective.mean_loss
        return measure(self.rows, outputs).apply(lambda mean: self._as_score(max(mean, 0)))

    def _untransformed(self, outputs: np.ndarray) -> np.ndarray:
        """A user's score is about the target as the user gave it."""
        transformer = self.rows.reader.shell.target_transformer
        if transformer is None:
            return outputs
        return np.reshape(transformer.inverse_transform(outputs), (-1, 1))
