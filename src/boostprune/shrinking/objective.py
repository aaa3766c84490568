"""What a model was trained to do: one loss, under its link, offset and weights.

The refit, the tolerance, the report and the rivals all take it from here.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.optimize import minimize

from boostprune.scoring.estimate import Estimate, mean_of
from boostprune.scoring.ranking import DEPTH, ndcg
from boostprune.shrinking.losses import Loss
from boostprune.shrinking.rows import Rows


@dataclass(frozen=True)
class Objective:
    """`doubt` says why the labels are not what the model predicts, and is "" if they are."""

    loss: Loss
    class_weights: np.ndarray | None = None
    doubt: str = ""

    def weights(self, rows: Rows) -> np.ndarray:
        """Return each row's weight with that of its class, or of the class that is expected."""
        if self.class_weights is None:
            return rows.weights
        if rows.truth is None:
            return rows.weights / (rows.answers @ (1 / self.class_weights))
        return rows.weights * (rows.truth @ self.class_weights)

    def mean_loss(self, rows: Rows, outputs: np.ndarray) -> Estimate:
        """Return the loss against the rows' labels."""
        assert rows.truth is not None
        return mean_of(self.loss.of_rows(rows.truth, outputs), self.weights(rows), rows.groups)

    @property
    def divergence_loss(self) -> Loss:
        """The loss that measures a model against the original's answers."""
        return self.loss if self.loss.fits_the_mean else Loss()

    def divergence(self, rows: Rows, outputs: np.ndarray) -> Estimate:
        """Return the excess loss that is expected if the original's answers are right."""
        losses = self.divergence_loss.of_rows(rows.answers, outputs)
        return mean_of(losses, self.weights(rows), rows.groups)

    def spread(self, rows: Rows) -> float:
        """Return the divergence of the nearest constant: how much the original's answers vary."""
        loss = self.divergence_loss
        constant = loss.to_outputs(_best_constant(loss, rows, rows.answers, self.weights(rows)))
        return self.divergence(rows, constant).value

    def constant(self, rows: Rows) -> np.ndarray:
        """Return the outputs of the best model without a split."""
        assert rows.truth is not None
        return self.loss.to_outputs(_best_constant(self.loss, rows, rows.truth, self.weights(rows)))

    def shifted(self, rows: Rows, outputs: np.ndarray) -> np.ndarray:
        """Return outputs with the constant added that suits the labels best."""
        assert rows.truth is not None
        raw = self.loss.to_raw(outputs)
        return self.loss.to_outputs(raw + self.loss.best_shift(rows.truth, raw, self.weights(rows)))

    def recalibrated(self, rows: Rows, outputs: np.ndarray, constant: np.ndarray) -> np.ndarray:
        """Return outputs with the best slope and shift, so that only their order counts."""
        truth, loss, weights = rows.truth, self.loss, self.weights(rows)
        assert truth is not None
        flat = loss.to_raw(constant)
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


class RankingObjective(Objective):
    """Only the order within a query counts."""

    def mean_loss(self, rows: Rows, outputs: np.ndarray) -> Estimate:
        return self.ndcg(rows, outputs, DEPTH).apply(lambda score: 1 - score)

    def ndcg(self, rows: Rows, outputs: np.ndarray, depth: int | None) -> Estimate:
        """Return the score against the rows' labels."""
        if rows.truth is None or rows.queries is None:
            raise ValueError("NDCG needs validation rows with y and groups.")
        if not rows.truth.any():
            raise ValueError("No query has a relevant row: y is 0 everywhere.")
        return ndcg(outputs[:, 0], rows.truth[:, 0], rows.queries, rows.weights, depth)

    def divergence(self, rows: Rows, outputs: np.ndarray) -> Estimate:
        gaps = pd.Series((outputs - rows.answers)[:, 0])
        if rows.queries is not None:
            gaps -= gaps.groupby(rows.queries).transform("mean")
        return mean_of(np.square(gaps.to_numpy()), rows.weights, rows.groups)

    def constant(self, rows: Rows) -> np.ndarray:
        return np.zeros((len(rows), 1))

    def recalibrated(self, rows: Rows, outputs: np.ndarray, constant: np.ndarray) -> np.ndarray:
        return outputs


def _best_constant(loss: Loss, rows: Rows, truth: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Return its raw outputs, which include the offset."""
    raw = np.zeros(truth.shape)
    if rows.raw_offset is not None:
        raw[:, -rows.raw_offset.shape[1] :] = rows.raw_offset
    return raw + loss.best_shift(truth, raw, weights)
