"""What a student minimises: a loss on its examples, and a ridge penalty on its splits.

Arrays are shaped (groups, rows, width): a group is the set of trees that add to the same outputs.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.special import logit

from boostprune.trees.losses import LogLoss, Pinball, SmoothLoss, Targets, Tweedie

QUADRATIC, LOGISTIC, POISSON = range(3)
_FAMILIES = {LogLoss: LOGISTIC, Tweedie: POISSON}
_START_STEPS = 8


class Local(NamedTuple):
    """A loss near the present outputs, as one of the three families that `move` knows exactly."""

    family: int
    means: np.ndarray
    targets: np.ndarray
    weights: np.ndarray  # (rows,)
    curvature: np.ndarray  # (groups, rows), for a unit weight; only QUADRATIC reads it


@dataclass(frozen=True)
class Datafit:
    """A loss with its targets. `offset` is added to the raw outputs."""

    loss: SmoothLoss
    targets: Targets
    offset: np.ndarray | None = None
    ridge: float = 0.0

    @property
    def weights(self) -> np.ndarray:
        """Each row's weight."""
        return self.targets.weights

    def evaluate(self, raw: np.ndarray) -> tuple[float, np.ndarray]:
        """Return the loss up to a constant, and the response that the other methods take."""
        return self.loss.evaluate(raw if self.offset is None else raw + self.offset, self.targets)

    def gradient(self, response: np.ndarray) -> np.ndarray:
        """Return the slope in each raw output."""
        return self.loss.gradient(response, self.targets)

    def hessian(self, response: np.ndarray) -> np.ndarray:
        """Return one curvature for each group and row."""
        return self.loss.hessian(response, self.weights)

    def curvature(self, response: np.ndarray, change: np.ndarray) -> float:
        """Return the second derivative along a change of the raw outputs."""
        return self.loss.curvature(response, change, self.weights)

    def local(self, response: np.ndarray) -> Local:
        """Describe the loss for moving thresholds. The caller may overwrite the means."""
        family = _FAMILIES.get(type(self.loss), QUADRATIC) if response.shape[2] == 1 else QUADRATIC
        weights = self.weights * np.ravel(self.loss.factors(response))
        curvature = self.hessian(response) / self.weights.clip(1e-300)
        return Local(family, response.copy(), self.targets.means, weights, curvature)

    def start(self) -> np.ndarray:
        """Return about the best constant, shaped (groups, width)."""
        raw_of, (means, weights, weighted) = self.loss.link.raw_of, self.targets
        constant = wanted = raw_of(weighted.sum(axis=1) / weights.sum())
        for _ in range(0 if self.offset is None else _START_STEPS):
            response = self.evaluate(np.broadcast_to(constant[:, None], means.shape))[1]
            constant = constant + wanted - raw_of(np.average(response, 1, weights))
        return constant


class Term(NamedTuple):
    """Values for the first rows, with their weights and the scale of the noise around them."""

    values: np.ndarray
    weights: np.ndarray
    noise: float


@dataclass(frozen=True, kw_only=True)
class QuantileFit(Datafit):
    """The smoothed pinball loss, scaled to a mean curvature of about one.

    It is not linear in its targets, so answers and labels each have a term of their own. A squared
    error, as `loss`, stands in for its curvature.
    """

    pinball: Pinball
    answers: Term  # the original's quantiles
    labels: Term

    def evaluate(self, raw: np.ndarray) -> tuple[float, np.ndarray]:
        response, value = raw.copy() if self.offset is None else raw + self.offset, 0.0
        for values, weights, noise in self._terms():
            value += weights @ self.pinball.smoothed(response[0, : len(values), 0] - values, noise)
        return float(self._scale() * value), response

    def gradient(self, response: np.ndarray) -> np.ndarray:
        slopes = np.zeros_like(response)
        for values, weights, noise in self._terms():
            above = response[0, : len(values), 0] - values
            slopes[0, : len(values), 0] += weights * self.pinball.smoothed_slope(above, noise)
        return self._scale() * slopes

    def local(self, response: np.ndarray) -> Local:
        slopes = self.gradient(response) / self.weights[:, None].clip(1e-300)
        return super().local(response)._replace(targets=response - slopes)

    def _terms(self) -> tuple[Term, Term]:
        quantiles, weights, noise = self.answers
        return Term(quantiles - noise * logit(self.pinball.parameter), weights, noise), self.labels

    def _scale(self) -> float:
        return self.answers.noise / (self.pinball.parameter * (1 - self.pinball.parameter))
