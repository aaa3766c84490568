"""What is learnt from some rows: their labels, a ranking of them, or the original's answers.

An `Objective` holds the rows with the model's own loss and class weights. Fitting, tuning,
acceptance, the report and the rivals all measure through it, and `objective_on` alone asks which
kind some rows call for. Outputs are shaped (rows, columns), as `TreeSum.outputs` gives them.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any, NoReturn, Self

import numpy as np
import pandas as pd
from scipy.optimize import minimize

from boostprune.scoring.estimate import Estimate, deal_groups, mean_of
from boostprune.scoring.ranking import DEPTH, depth_of, ndcg
from boostprune.scoring.scorer import Scorer
from boostprune.shrinking.rows import Rows
from boostprune.shrinking.solver.distillation import Lesson
from boostprune.trees.losses import Loss
from boostprune.trees.several import link_of
from boostprune.trees.tree_sum import TreeSum

Measure = Callable[[np.ndarray], Estimate]  # of outputs
_OVER_LABELS = ("_micro", "_macro", "_weighted", "_samples")  # how some scorers' names end


def objective_on(rows: Rows, loss: Loss, class_weights: np.ndarray | None = None) -> "Objective":
    """Return what can be learnt from some rows, for a model that was trained on `loss`."""
    is_ranker = rows.reader.format.is_ranker
    if rows.truth is None:
        kind = ImitatedRanking if is_ranker else Imitation
        return kind(rows, rows.answers, loss, class_weights)
    if rows.reader.format.is_several:
        return SeveralLabels(rows, rows.truth, loss)
    return (Ranking if is_ranker else Labels)(rows, rows.truth, loss, class_weights)


@dataclass(frozen=True)
class Score:
    """A measure of outputs on an objective's rows, under its name. Higher is better."""

    name: Any
    objective: "Objective"
    of_outputs: Measure

    def __call__(self, model: TreeSum) -> Estimate:
        return self.of_outputs(self.objective.rows.outputs(model))

    @cached_property
    def original(self) -> Estimate:
        """The original's score."""
        return self.of_outputs(self.objective.rows.answers)


@dataclass(frozen=True, eq=False)
class Objective:
    """Rows, the outputs that would be right for them, and how a miss counts."""

    rows: Rows
    truth: np.ndarray
    loss: Loss
    class_weights: np.ndarray | None = None

    @property
    def weights(self) -> np.ndarray:
        """Each row's weight, with that of its class."""
        raise NotImplementedError

    def mean_loss(self, outputs: np.ndarray) -> Estimate:
        """Return the loss of some outputs."""
        raise NotImplementedError

    def lesson(self) -> Lesson | None:
        """Return any labels that a student can learn, beside the original's answers."""
        return None

    def on(self, rows: Rows) -> "Objective":
        """Return the objective of the same model on other rows."""
        return objective_on(rows, self.loss, self.class_weights)

    def take(self, rows: np.ndarray) -> Self:
        """Keep some rows."""
        return replace(self, rows=self.rows.take(rows), truth=self.truth[rows])

    @cached_property
    def imitation(self) -> "Objective":
        """The objective on the same rows, had they no labels."""
        return self.on(self.rows.unlabelled())

    @cached_property
    def parts(self) -> np.ndarray:
        """Each row's part, of those that are left out in turn for an interval."""
        if self.rows.queries is None:
            return deal_groups(len(self.rows), self._strata)
        codes = np.unique(self.rows.queries, return_inverse=True)[1]
        return deal_groups(codes.max() + 1, None)[codes]

    @property
    def n_cases(self) -> float:
        """How much evidence the rows hold: their number, or that of what is rarest in them."""
        queries = self.rows.queries
        return len(self.rows if queries is None else np.unique(queries))

    def loss_of(self, model: TreeSum) -> Estimate:
        """Return the loss of a model that tests only the original's columns."""
        return self.mean_loss(self.rows.outputs(model))

    def divergence(self, outputs: np.ndarray) -> Estimate:
        """Return the excess loss that is expected if the original's answers are right."""
        losses = self.loss.between_models.of_rows(self.rows.answers, outputs)
        return mean_of(losses, self.weights, self.parts)

    @cached_property
    def spread(self) -> float:
        """The divergence of the nearest constant: how much the original's answers vary."""
        return self.divergence(self._constant(self.loss.between_models, self.rows.answers)).value

    def score(self, scoring: Any = None, positive: Any = 1) -> Score:
        """Return a user's scorer, or else minus the loss. `positive` is the class that is yes."""
        if scoring is not None:
            return Score(scoring, self, self._measure(scoring, positive))
        loss = self._scored_loss

        def of_outputs(outputs: np.ndarray) -> Estimate:
            return self.mean_loss(outputs).apply(lambda mean: loss.as_score(max(mean, 0)))

        return Score(loss.score_name, self, of_outputs)

    @property
    def _scored_loss(self) -> Loss:
        return self.loss

    @property
    def _strata(self) -> np.ndarray | None:
        return None

    @property
    def _classes(self) -> np.ndarray | None:
        """The classes that a scorer is told of."""
        return self.rows.reader.format.classes

    def _measure(self, scoring: Any, positive: Any) -> Measure:
        """A user's score is about the target as the user gave it, with the classes sorted."""
        if self.rows.reader.format.is_several:
            return self._mean_measure(scoring, positive)
        truth, weights = self._restored(self.truth), self.rows.weights
        measure = self._scorer(scoring, positive, self._classes, truth, weights)
        return lambda outputs: measure(self._restored(outputs))

    def _mean_measure(self, scoring: Any, positive: Any) -> Measure:
        """Score each output by itself. For an interval, all leave out the same rows in turn."""
        model, truth = self.rows.reader.format, self._restored(self.truth)
        is_binary = all(part.classes is not None and len(part.classes) < 3 for part in model.parts)
        if is_binary and isinstance(scoring, str) and scoring.endswith(_OVER_LABELS):
            raise ValueError(
                f"Each output is scored by itself, and scoring={scoring!r} is an average over "
                f"labels. Use {scoring.rpartition('_')[0]!r}."
            )

        def mean(outputs: np.ndarray, left_out: int) -> float:
            weights, scores = self.rows.weights * (self.parts != left_out), []
            for part, span in zip(model.parts, link_of(model.tree_sum).spans, strict=True):
                measure = self._scorer(scoring, positive, part.classes, truth[:, span], weights)
                scores.append(measure(outputs[:, span]).value)
            return float(np.mean(scores))

        n_parts = int(self.parts.max()) + 1
        return lambda outputs: Estimate(partial(mean, self._restored(outputs)), n_parts)

    def _scorer(
        self, scoring: Any, positive: Any, classes: Any, truth: np.ndarray, weights: np.ndarray
    ) -> Measure:
        if classes is None:
            order, y = np.array([-1]), truth[:, -1]
        else:
            order, y = np.argsort(classes), classes[truth.argmax(axis=1)]
            classes = classes[order]
        scorer = Scorer(scoring, classes, self.rows.table.X, y, weights, positive=positive)
        return lambda outputs: scorer.of_outputs(outputs[:, order])

    def _restored(self, outputs: np.ndarray) -> np.ndarray:
        if (transformer := self.rows.reader.shell.target_transformer) is None:
            return outputs
        return np.reshape(transformer.inverse_transform(outputs), (len(outputs), -1))

    def _constant(self, loss: Loss, truth: np.ndarray) -> np.ndarray:
        raw, offset = np.zeros(truth.shape), self.rows.raw_offset
        if offset is not None:
            raw[:, -offset.shape[1] :] = offset
        return loss.to_outputs(raw + loss.best_shift(truth, raw, self.weights))


class Imitation(Objective):
    """The original's answers stand in for labels."""

    @cached_property
    def weights(self) -> np.ndarray:
        """The answers are under the class weights already, so a row gets their harmonic mean."""
        if self.class_weights is None:
            return self.rows.weights
        factors = self.truth.sum(axis=1) / (self.truth @ (1 / self.class_weights)).clip(1e-300)
        return self.rows.weights * factors

    def mean_loss(self, outputs: np.ndarray) -> Estimate:
        return self.divergence(outputs)

    @property
    def _scored_loss(self) -> Loss:
        return self.loss.between_models


class Labels(Objective):
    """The rows' own labels or values."""

    @cached_property
    def weights(self) -> np.ndarray:
        if self.class_weights is None:
            return self.rows.weights
        return self.rows.weights * (self.truth @ self.class_weights)

    def mean_loss(self, outputs: np.ndarray) -> Estimate:
        return mean_of(self.loss.of_rows(self.truth, outputs), self.weights, self.parts)

    def lesson(self) -> Lesson | None:
        if not self.loss.can_learn_labels:
            return None
        if not self.loss.fits_the_mean or self.rows.reader.format.classes is not None:
            return Lesson(self.truth, self.weights)
        # Values may teach the shape, but not move the total.
        shift = self.loss.best_shift(self.truth, self.loss.to_raw(self.rows.answers), self.weights)
        return Lesson(self.loss.link.unshifted(self.truth, shift), self.weights)

    @property
    def n_cases(self) -> float:
        return self.truth.sum(axis=0).min() if self.truth.shape[1] == 2 else super().n_cases

    @cached_property
    def has_fractions(self) -> bool:
        """Whether some row lies between two classes."""
        return self.truth.shape[1] > 1 and bool((self.truth.max(axis=1) < 1).any())

    @cached_property
    def constant(self) -> np.ndarray:
        """The outputs of the best model without a split."""
        return self._constant(self.loss, self.truth)

    def shifted(self, outputs: np.ndarray) -> np.ndarray:
        """Return outputs with the constant added that suits the labels best."""
        raw = self.loss.to_raw(outputs)
        return self.loss.to_outputs(raw + self.loss.best_shift(self.truth, raw, self.weights))

    def recalibrated(self, outputs: np.ndarray) -> np.ndarray:
        """Return outputs with the best slope and shift, so that only their order counts."""
        truth, loss, weights = self.truth, self.loss, self.weights
        flat = loss.to_raw(self.constant)
        varying = loss.to_raw(outputs) - flat
        unit = varying[:, -1].std() * (np.arange(outputs.shape[1]) == outputs.shape[1] - 1)
        before = weights @ loss.of_rows(truth, outputs)

        def changed(point: np.ndarray) -> np.ndarray:
            return loss.to_outputs(flat + max(point[0], 0) * varying + point[1] * unit)

        found = minimize(
            lambda point: weights @ loss.of_rows(truth, changed(point)) / max(before, 1e-300),
            [1, 0],
            method="Nelder-Mead",
            options={"initial_simplex": [[1, 0], [0.7, 0], [1, 0.3]], "xatol": 0.01, "fatol": 1e-5},
        )
        return changed(found.x) if found.fun < 1 else outputs

    @property
    def _strata(self) -> np.ndarray | None:
        return self.truth.argmax(axis=1) if self.truth.shape[1] > 1 else None

    @property
    def _classes(self) -> np.ndarray | None:
        return None if self.has_fractions else super()._classes


@dataclass(frozen=True, eq=False, kw_only=True)
class BesideLabels(Imitation):
    """The original's answers on rows whose `labels` it predicts no better than a constant."""

    labels: Labels

    @classmethod
    def of(cls, labels: Labels) -> Self:
        """Return the imitation on the rows of some labels."""
        own = labels.imitation
        return cls(own.rows, own.truth, own.loss, own.class_weights, labels=labels)


class SeveralLabels(Labels):
    """The labels of several outputs, side by side."""

    def lesson(self) -> Lesson | None:
        model, truth = self.rows.reader.format, self.truth
        if not self.loss.can_learn_labels:
            return None
        if model.parts[0].classes is None:  # values may teach the shape, but not move the total
            truth = truth - np.average(truth - self.rows.answers, 0, self.weights)
        return Lesson(link_of(model.tree_sum).response_of(truth), self.weights)

    @property
    def n_cases(self) -> float:
        if self.rows.reader.format.parts[0].classes is None:
            return len(self.rows)
        return self.truth.sum(axis=0).min()

    @property
    def _strata(self) -> np.ndarray | None:
        return None


class Ranking(Labels):
    """The rows' relevance, of which only the order within a query counts."""

    def mean_loss(self, outputs: np.ndarray) -> Estimate:
        return self._ndcg(DEPTH, outputs).apply(lambda score: 1 - score)

    def divergence(self, outputs: np.ndarray) -> Estimate:
        return self.imitation.divergence(outputs)

    @cached_property
    def constant(self) -> np.ndarray:
        return np.zeros((len(self.rows), 1))

    def recalibrated(self, outputs: np.ndarray) -> np.ndarray:
        return outputs

    def _measure(self, scoring: Any, positive: Any) -> Measure:
        return partial(self._ndcg, depth_of(scoring))

    def _ndcg(self, depth: int | None, outputs: np.ndarray) -> Estimate:
        assert self.rows.queries is not None
        if not self.truth.any():
            raise ValueError("No query has a relevant row: y is 0 everywhere.")
        return ndcg(outputs[:, 0], self.truth[:, 0], self.rows.queries, self.weights, depth)


class ImitatedRanking(Imitation):
    """A ranker's answers, to which any query may add a constant."""

    def divergence(self, outputs: np.ndarray) -> Estimate:
        gaps = pd.Series((outputs - self.truth)[:, 0])
        if self.rows.queries is not None:
            gaps -= gaps.groupby(self.rows.queries).transform("mean")
        return mean_of(np.square(gaps.to_numpy()), self.weights, self.parts)

    def _measure(self, scoring: Any, positive: Any) -> Measure:
        def refuse(outputs: np.ndarray) -> NoReturn:
            raise ValueError("NDCG needs validation rows with y and groups.")

        depth_of(scoring)  # which refuses a score that is not a ranker's
        return refuse
