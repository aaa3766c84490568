"""What a student minimises: one class for each loss, on soft targets.

Arrays are shaped (groups, rows, width): a group is the set of trees that add to the same outputs.
A `response` is whatever `evaluate` returns for the other methods to use.
"""

from typing import NamedTuple

import numpy as np
from scipy.special import expit, logit

QUADRATIC, LOGISTIC, POISSON = range(3)
_LARGEST_RAW = 300.0  # whose exponential is still finite
_CONSTANT_STEPS = 8


class Local(NamedTuple):
    """A loss near the present outputs, as one of the three families that `move` knows exactly."""

    family: int
    means: np.ndarray
    targets: np.ndarray
    weights: np.ndarray  # (rows,)
    curvature: np.ndarray  # (groups, rows), for a unit weight; only QUADRATIC reads it


class Loss:
    """A weighted sum over rows, up to a constant. `offset` is added to the raw outputs."""

    largest_step = 2.0  # of a new split, beyond which the quadratic model soon fails
    ridge = 0.0

    def __init__(
        self, targets: np.ndarray, weights: np.ndarray, offset: np.ndarray | None = None
    ) -> None:
        self.targets, self.weights, self.offset = targets, weights, offset
        self.weighted_targets = targets * weights[:, None]

    def evaluate(self, raw: np.ndarray) -> tuple[float, np.ndarray]:
        """Return the loss and the response."""
        raise NotImplementedError

    def link(self, mean: np.ndarray) -> np.ndarray:
        """Return the raw output that gives a response."""
        raise NotImplementedError

    def gradient(self, response: np.ndarray) -> np.ndarray:
        """Return the slope in each raw output."""
        return response * self.weights[:, None] - self.weighted_targets

    def hessian(self, response: np.ndarray) -> np.ndarray:
        """Return one curvature for each group and row: the largest of its outputs'."""
        raise NotImplementedError

    def curvature(self, response: np.ndarray, change: np.ndarray) -> float:
        """Return the second derivative along a change of the raw outputs."""
        return float(np.einsum("gr,grw,grw->", self.hessian(response), change, change))

    def local(self, response: np.ndarray) -> Local:
        """Describe the loss for moving thresholds. The caller may overwrite the means."""
        curvature = self.hessian(response) / self.weights.clip(1e-300)
        return Local(QUADRATIC, response.copy(), self.targets, self.weights, curvature)

    def start(self) -> np.ndarray:
        """Return about the best constant, shaped (groups, width)."""
        constant = wanted = self.link(self.weighted_targets.sum(axis=1) / self.weights.sum())
        for _ in range(0 if self.offset is None else _CONSTANT_STEPS):
            response = self.evaluate(np.broadcast_to(constant[:, None], self.targets.shape))[1]
            constant = constant + wanted - self.link(np.average(response, 1, self.weights))
        return constant

    def _shifted(self, raw: np.ndarray) -> np.ndarray:
        return raw if self.offset is None else raw + self.offset

    def _exponential(self, raw: np.ndarray) -> np.ndarray:
        return np.exp(raw.clip(-_LARGEST_RAW, _LARGEST_RAW))


class SquaredError(Loss):
    """Half the squared distance to the targets."""

    largest_step = np.inf

    def evaluate(self, raw: np.ndarray) -> tuple[float, np.ndarray]:
        response = raw.copy() if self.offset is None else raw + self.offset
        errors = response - self.targets
        return float(np.einsum("grw,grw,r->", errors, errors, self.weights)) / 2, response

    def link(self, mean: np.ndarray) -> np.ndarray:
        return mean

    def hessian(self, response: np.ndarray) -> np.ndarray:
        return self.weights[None].copy()


class Pinball(SquaredError):
    """The pinball loss of a quantile, smoothed, and scaled to a mean curvature of about one.

    A row's `targets` entry is the original's quantile. Its term is the loss that is expected under
    logistic noise of scale `noise`. The first rows also have `labels`, with far less smoothing.
    """

    SHARPER = 5

    def __init__(
        self,
        targets: np.ndarray,
        weights: np.ndarray,
        offset: np.ndarray | None,
        quantile: float,
        noise: float,
        labels: np.ndarray,
        label_weights: np.ndarray,
    ) -> None:
        super().__init__(
            targets, weights + np.pad(label_weights, (0, len(weights) - len(labels))), offset
        )
        self.quantile, self.scale = quantile, noise / (quantile * (1 - quantile))
        self.terms = [
            (targets[0, :, 0] - noise * logit(quantile), weights, noise),
            (labels, label_weights, noise / self.SHARPER),
        ]

    def evaluate(self, raw: np.ndarray) -> tuple[float, np.ndarray]:
        response, value = self._shifted(raw).copy(), 0.0
        for values, weights, width in self.terms:
            above = response[0, : len(values), 0] - values
            value += weights @ (width * np.logaddexp(0, above / width) - self.quantile * above)
        return float(self.scale * value), response

    def gradient(self, response: np.ndarray) -> np.ndarray:
        slopes = np.zeros_like(response)
        for values, weights, width in self.terms:
            above = response[0, : len(values), 0] - values
            slopes[0, : len(values), 0] += weights * (expit(above / width) - self.quantile)
        return self.scale * slopes

    def local(self, response: np.ndarray) -> Local:
        slopes = self.gradient(response) / self.weights[:, None].clip(1e-300)
        return super().local(response)._replace(targets=response - slopes)


class Logistic(Loss):
    """The log loss of each output against the rest."""

    def evaluate(self, raw: np.ndarray) -> tuple[float, np.ndarray]:
        raw = self._shifted(raw)
        beyond = self._beyond(raw) if max(raw.max(), -raw.min()) > _LARGEST_RAW else 0.0
        odds = self._exponential(raw - beyond)
        total = self._total(odds)
        value = np.einsum("grw,r->", np.log(total) + beyond, self.weights)
        return float(value - np.vdot(self.weighted_targets, raw)), np.divide(odds, total, out=odds)

    def link(self, mean: np.ndarray) -> np.ndarray:
        return logit(mean.clip(1e-9, 1 - 1e-9))

    def hessian(self, response: np.ndarray) -> np.ndarray:
        variance = response * (1 - response)
        return (
            variance[:, :, 0] if variance.shape[2] == 1 else variance.max(axis=2)
        ) * self.weights

    def local(self, response: np.ndarray) -> Local:
        family = LOGISTIC if response.shape[2] == 1 else QUADRATIC
        return super().local(response)._replace(family=family)

    def _total(self, odds: np.ndarray) -> np.ndarray:
        return 1 + odds

    def _beyond(self, raw: np.ndarray) -> np.ndarray:
        """Return what would overflow. Left out of the loss, it would reward ever larger outputs."""
        return (raw - _LARGEST_RAW).clip(0)


class Softmax(Logistic):
    """The log loss of several classes."""

    def link(self, mean: np.ndarray) -> np.ndarray:
        return np.log(mean.clip(1e-9))

    def curvature(self, response: np.ndarray, change: np.ndarray) -> float:
        weighted = response * change
        variance = (weighted * change).sum(axis=(0, 2)) - np.square(weighted.sum(axis=(0, 2)))
        return float(self.weights @ variance)

    def _total(self, odds: np.ndarray) -> np.ndarray:
        return odds.sum(axis=(0, 2), keepdims=True)

    def _beyond(self, raw: np.ndarray) -> np.ndarray:
        return raw.max(axis=(0, 2), keepdims=True)


class Tweedie(Loss):
    """The deviance under a log link: Poisson's at a power of 1, and the gamma's at 2."""

    def __init__(
        self, targets: np.ndarray, weights: np.ndarray, offset: np.ndarray | None, power: float
    ) -> None:
        super().__init__(targets, weights, offset)
        self.power = power

    def evaluate(self, raw: np.ndarray) -> tuple[float, np.ndarray]:
        raw, power = self._shifted(raw), self.power
        mean = self._exponential(raw)
        if np.abs(raw).max() > _LARGEST_RAW:
            return np.inf, mean
        natural = raw if power == 1 else self._factors(mean) / (1 - power)
        cumulant = raw if power == 2 else mean * self._factors(mean) / (2 - power)
        return float(
            cumulant[0, :, 0] @ self.weights - np.vdot(self.weighted_targets, natural)
        ), mean

    def link(self, mean: np.ndarray) -> np.ndarray:
        return np.log(mean.clip(1e-300))

    def gradient(self, response: np.ndarray) -> np.ndarray:
        return super().gradient(response) * self._factors(response)

    def hessian(self, response: np.ndarray) -> np.ndarray:
        """The expected curvature, which unlike the observed one does not depend on the labels."""
        return (response * self._factors(response))[:, :, 0] * self.weights

    def local(self, response: np.ndarray) -> Local:
        weights = self.weights * np.ravel(self._factors(response))
        return super().local(response)._replace(family=POISSON, weights=weights)

    def _factors(self, mean: np.ndarray) -> np.ndarray | float:
        return 1.0 if self.power == 1 else mean ** (1 - self.power)
