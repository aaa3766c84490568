"""Weigh some models' answers on the scale of their loss, such as that of the log odds."""

from dataclasses import dataclass

import numpy as np
from scipy.optimize import minimize

from boostprune.shrinking.objective import Labels
from boostprune.trees.losses import LogLoss, Loss

UNNAMED = 0.003  # added to each probability, since a class that no tree names is still possible
LARGEST_WEIGHT = 4.0


@dataclass(frozen=True)
class Blend:
    """Each weight scales a model's distance from the constant `centre`.

    A forest is underconfident, so by itself it gets a weight above one.
    """

    loss: Loss
    centre: np.ndarray
    weights: np.ndarray

    @classmethod
    def fitted(cls, labels: Labels, answers: list[np.ndarray]) -> "Blend":
        """Fit the weights to rows that trained none of the models."""
        loss = LogLoss() if labels.truth.shape[1] > 1 else labels.loss
        centre = _raw(loss, labels.constant[:1])
        unit = max(labels.weights @ loss.of_rows(labels.truth, labels.constant), 1e-300)

        def relative_loss(weights: np.ndarray) -> float:
            outputs = cls(loss, centre, weights)(answers)
            return float(labels.weights @ loss.of_rows(labels.truth, outputs) / unit)

        start, bounds = np.full(len(answers), 1 / len(answers)), (0, LARGEST_WEIGHT)
        return cls(loss, centre, minimize(relative_loss, start, bounds=[bounds] * len(answers)).x)

    def __call__(self, answers: list[np.ndarray]) -> np.ndarray:
        distances = [_raw(self.loss, outputs) - self.centre for outputs in answers]
        return self.loss.to_outputs(self.centre + np.tensordot(self.weights, distances, 1))


def _raw(loss: Loss, outputs: np.ndarray) -> np.ndarray:
    return loss.to_raw(outputs + UNNAMED * (outputs.shape[1] > 1))
