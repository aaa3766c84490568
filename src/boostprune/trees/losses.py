"""The losses that tree models are trained on: one class each, composed with a link.

Every loss can score outputs, which are shaped (rows, columns), and is zero for a perfect answer.
A `SmoothLoss` also has the derivatives that fit trees. Its arrays are then shaped (groups, rows,
width), where a group is the set of trees that add to the same outputs.
"""

from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize_scalar
from scipy.special import expit, xlogy

from boostprune.scoring.metrics import ROOT_BRIER
from boostprune.scoring.ranking import NDCG
from boostprune.trees.links import IDENTITY, LARGEST_RAW, LOG, SOFTMAX, Link, Logistic

_SHIFT_STEPS = 20


class Loss:
    """What a model was trained to minimise."""

    link: Link = IDENTITY
    score_name: str  # of the score that `as_score` gives
    floor: float | None = None  # the least output that is told from zero, if not the link's
    fits_the_mean = True  # so that the loss from one model's answers to another's is a divergence
    can_learn_labels = True  # or else a student only imitates the original

    def of_rows(self, truth: np.ndarray, outputs: np.ndarray) -> np.ndarray:
        """Return the loss of each row."""
        raise NotImplementedError

    def pull(self, truth: np.ndarray, outputs: np.ndarray) -> np.ndarray:
        """Return a multiple of the negative gradient by raw outputs, if the loss fits the mean."""
        return truth - outputs

    def as_score(self, mean: float) -> float:
        """Turn a mean loss into a score, for which higher is better."""
        return 0.0 - (mean**0.5 if "root" in self.score_name else mean)

    def to_raw(self, outputs: np.ndarray) -> np.ndarray:
        """Return outputs on the scale on which a constant or a tree is added to them."""
        return self.link.on_outputs.raw_of(outputs, self.floor)

    def to_outputs(self, raw: np.ndarray) -> np.ndarray:
        """Return the outputs for which `to_raw` gives these values."""
        return self.link.on_outputs.outputs(raw)

    def best_shift(self, truth: np.ndarray, raw: np.ndarray, weights: np.ndarray) -> np.ndarray:
        """Return about the constant, one for each column, that is best added to raw outputs."""
        wanted = self.to_raw(np.average(truth, 0, weights)[None])
        shift = wanted - np.average(raw, 0, weights)
        for _ in range(_SHIFT_STEPS):
            step = wanted - self.to_raw(np.average(self.to_outputs(raw + shift), 0, weights)[None])
            shift = shift + step
            if np.ptp(step) < 1e-9 and (step.size > 1 or abs(step.item()) < 1e-9):
                break
        return shift

    @property
    def between_models(self) -> "Loss":
        """The loss that measures one model against another's answers."""
        return self if self.fits_the_mean else SquaredError()

    def under(self, link: Link) -> "SmoothLoss":
        """Return the loss by which trees with some link learn the answers of such a model."""
        return usual_loss(link)


class Targets(NamedTuple):
    """What trees are fitted to. `weights` is shaped (rows,), and `weighted` is the product."""

    means: np.ndarray
    weights: np.ndarray
    weighted: np.ndarray

    @classmethod
    def of(cls, means: np.ndarray, weights: np.ndarray) -> "Targets":
        """Work out the product once."""
        return cls(means, weights, means * weights[:, None])


class SmoothLoss(Loss):
    """A loss that is linear in its targets, so that they can be any mixture of answers."""

    largest_step = 2.0  # of a new split, beyond which the quadratic model soon fails

    def evaluate(self, raw: np.ndarray, targets: Targets) -> tuple[float, np.ndarray]:
        """Return the weighted sum over rows up to a constant, and the response."""
        raise NotImplementedError

    def gradient(self, response: np.ndarray, targets: Targets) -> np.ndarray:
        """Return the slope in each raw output."""
        return response * targets.weights[:, None] - targets.weighted

    def hessian(self, response: np.ndarray, weights: np.ndarray) -> np.ndarray:
        """Return one curvature for each group and row: the largest of its outputs'."""
        raise NotImplementedError

    def curvature(self, response: np.ndarray, change: np.ndarray, weights: np.ndarray) -> float:
        """Return the second derivative along a change of the raw outputs."""
        return float(np.einsum("gr,grw,grw->", self.hessian(response, weights), change, change))

    def factors(self, response: np.ndarray) -> np.ndarray | float:
        """Return by how much the gradient exceeds the error of the response."""
        return 1.0


class SquaredError(SmoothLoss):
    """Trees are fitted to half of it."""

    score_name, largest_step = "neg_root_mean_squared_error", np.inf

    def of_rows(self, truth: np.ndarray, outputs: np.ndarray) -> np.ndarray:
        return np.square(truth - outputs)[:, 0]

    def evaluate(self, raw: np.ndarray, targets: Targets) -> tuple[float, np.ndarray]:
        errors = raw - targets.means
        return float(np.einsum("grw,grw,r->", errors, errors, targets.weights)) / 2, raw.copy()

    def hessian(self, response: np.ndarray, weights: np.ndarray) -> np.ndarray:
        return weights[None].copy()


class LogLoss(SmoothLoss):
    """The loss of probabilities. For fractional labels, it is the Kullback-Leibler divergence."""

    link: Logistic
    score_name, floor = "neg_log_loss", 1e-15

    def __init__(self, link: Logistic = SOFTMAX) -> None:
        self.link = link

    def of_rows(self, truth: np.ndarray, outputs: np.ndarray) -> np.ndarray:
        return xlogy(truth, truth / outputs.clip(self.floor)).sum(axis=1)

    def evaluate(self, raw: np.ndarray, targets: Targets) -> tuple[float, np.ndarray]:
        log_total, response = self.link.normalised(raw)
        value = np.einsum("grw,r->", log_total, targets.weights)
        return float(value - np.vdot(targets.weighted, raw)), response

    def hessian(self, response: np.ndarray, weights: np.ndarray) -> np.ndarray:
        variance = self.link.slope(response)
        return (variance[:, :, 0] if variance.shape[2] == 1 else variance.max(axis=2)) * weights

    def curvature(self, response: np.ndarray, change: np.ndarray, weights: np.ndarray) -> float:
        if self.link != SOFTMAX:
            return super().curvature(response, change, weights)
        weighted = response * change
        variance = (weighted * change).sum(axis=(0, 2)) - np.square(weighted.sum(axis=(0, 2)))
        return float(weights @ variance)


class Tweedie(SmoothLoss):
    """The deviance of counts (a power of 1), of amounts (2), or of their compound."""

    link = LOG

    def __init__(self, power: float) -> None:
        self.power = power
        family = "poisson" if power == 1 else "gamma" if power == 2 else "tweedie"
        self.score_name = f"neg_mean_{family}_deviance"

    def of_rows(self, truth: np.ndarray, outputs: np.ndarray) -> np.ndarray:
        y, mean, power = truth[:, 0], outputs[:, 0].clip(LOG.floor), self.power
        if power == 1:
            return 2 * (xlogy(y, y / mean) - y + mean)
        if power == 2:
            return 2 * (np.log(mean / y.clip(LOG.floor)) + y / mean - 1)
        saturated = y ** (2 - power) / ((1 - power) * (2 - power))
        return 2 * (
            saturated - y * mean ** (1 - power) / (1 - power) + mean ** (2 - power) / (2 - power)
        )

    def pull(self, truth: np.ndarray, outputs: np.ndarray) -> np.ndarray:
        return (truth - outputs) * self.factors(outputs.clip(LOG.floor))

    def best_shift(self, truth: np.ndarray, raw: np.ndarray, weights: np.ndarray) -> np.ndarray:
        mean = self.to_outputs(raw)
        factors = weights * self.factors(mean[:, 0])
        return self.to_raw((factors @ truth / (factors @ mean))[None])

    def under(self, link: Link) -> SmoothLoss:
        return self if link == self.link else super().under(link)

    def evaluate(self, raw: np.ndarray, targets: Targets) -> tuple[float, np.ndarray]:
        mean, power = self.link.response(raw), self.power
        if np.abs(raw).max() > LARGEST_RAW:
            return np.inf, mean
        natural = raw if power == 1 else self.factors(mean) / (1 - power)
        cumulant = raw if power == 2 else mean * self.factors(mean) / (2 - power)
        return float(cumulant[0, :, 0] @ targets.weights - np.vdot(targets.weighted, natural)), mean

    def gradient(self, response: np.ndarray, targets: Targets) -> np.ndarray:
        return super().gradient(response, targets) * self.factors(response)

    def hessian(self, response: np.ndarray, weights: np.ndarray) -> np.ndarray:
        """Return the expected curvature, which does not depend on the labels."""
        return (response * self.factors(response))[:, :, 0] * weights

    def factors(self, response: np.ndarray) -> np.ndarray | float:
        return 1.0 if self.power == 1 else response ** (1 - self.power)


def usual_loss(link: Link) -> SmoothLoss:
    """Return the loss that a link is made for."""
    if isinstance(link, Logistic):
        return LogLoss(link)
    return Tweedie(1) if link == LOG else SquaredError()


class Brier(Loss):
    """What a forest's Gini splits lower. Its log loss is infinite if no tree names the class."""

    link, score_name, floor = SOFTMAX, ROOT_BRIER, 1e-4

    def of_rows(self, truth: np.ndarray, outputs: np.ndarray) -> np.ndarray:
        return np.square(truth - outputs).sum(axis=1) / (2 if truth.shape[1] == 2 else 1)


class Ndcg(Loss):
    """One less a ranker's normalised discounted cumulative gain. It is by query, and not by row."""

    score_name = NDCG
    fits_the_mean = can_learn_labels = False

    def as_score(self, mean: float) -> float:
        return 1 - mean


class RobustLoss(Loss):
    """A loss of one value, whose best answer is not the mean. Some have a `parameter`."""

    fits_the_mean = can_learn_labels = False

    def __init__(self, parameter: float = 0.0) -> None:
        self.parameter = parameter

    def of_errors(self, errors: np.ndarray, y: np.ndarray) -> np.ndarray:
        """Return the loss of each row, whose error is y less the prediction."""
        raise NotImplementedError

    def of_rows(self, truth: np.ndarray, outputs: np.ndarray) -> np.ndarray:
        return self.of_errors(truth[:, 0] - outputs[:, 0], truth[:, 0])

    def best_shift(self, truth: np.ndarray, raw: np.ndarray, weights: np.ndarray) -> np.ndarray:
        low, span = (truth - raw).min(), np.ptp(truth - raw)
        found = minimize_scalar(
            lambda share: weights @ self.of_rows(truth, raw + low + share * span),
            bounds=(0, 1),
            options={"xatol": 1e-9},
        )
        return np.array([[low + found.x * span]])


class Pinball(RobustLoss):
    """The loss of the quantile `parameter`. Once it is smoothed, trees can be fitted to it."""

    score_name, can_learn_labels = "neg_mean_pinball_loss", True

    def of_errors(self, errors: np.ndarray, y: np.ndarray) -> np.ndarray:
        return errors * (self.parameter - (errors < 0))

    def smoothed(self, above: np.ndarray, noise: float) -> np.ndarray:
        """Return the loss that is expected, under logistic noise, of a prediction above y."""
        return noise * np.logaddexp(0, above / noise) - self.parameter * above

    def smoothed_slope(self, above: np.ndarray, noise: float) -> np.ndarray:
        """Return the derivative of the smoothed loss."""
        return expit(above / noise) - self.parameter


class Expectile(RobustLoss):
    """Squared errors, weighted by `parameter` above the prediction and by the rest below it."""

    score_name = "neg_mean_expectile_loss"

    def of_errors(self, errors: np.ndarray, y: np.ndarray) -> np.ndarray:
        return np.abs(self.parameter - (errors < 0)) * errors**2


class Huber(RobustLoss):
    """Squared up to an error of `parameter`, and linear beyond it."""

    score_name = "neg_mean_huber_loss"

    def of_errors(self, errors: np.ndarray, y: np.ndarray) -> np.ndarray:
        delta, sizes = self.parameter, np.abs(errors)
        return np.where(sizes <= delta, errors**2 / 2, delta * (sizes - delta / 2))


class PseudoHuber(RobustLoss):
    """A smooth form of Huber's loss."""

    score_name = "neg_mean_pseudo_huber_loss"

    def of_errors(self, errors: np.ndarray, y: np.ndarray) -> np.ndarray:
        return self.parameter**2 * (np.hypot(1, errors / self.parameter) - 1)


class Fair(RobustLoss):
    """LightGBM's smooth form of the absolute error."""

    score_name = "neg_mean_fair_loss"

    def of_errors(self, errors: np.ndarray, y: np.ndarray) -> np.ndarray:
        scale, sizes = self.parameter, np.abs(errors)
        return scale * sizes - scale**2 * np.log1p(sizes / scale)


class RelativeError(RobustLoss):
    """The absolute error as a share of y, or of 1 if y is smaller."""

    score_name = "neg_mean_relative_loss"

    def of_errors(self, errors: np.ndarray, y: np.ndarray) -> np.ndarray:
        return np.abs(errors) / np.maximum(np.abs(y), 1)


class PowerError(RobustLoss):
    """The absolute error to the power of `parameter`."""

    score_name = "neg_mean_power_loss"

    def of_errors(self, errors: np.ndarray, y: np.ndarray) -> np.ndarray:
        return np.abs(errors) ** self.parameter


class LogCosh(RobustLoss):
    """The logarithm of the error's hyperbolic cosine."""

    score_name = "neg_mean_log_cosh_loss"

    def of_errors(self, errors: np.ndarray, y: np.ndarray) -> np.ndarray:
        return np.logaddexp(errors, -errors) - np.log(2)


class SquaredLogError(RobustLoss):
    """The squared error of log(1 + y)."""

    score_name = "neg_mean_squared_log_loss"

    def of_errors(self, errors: np.ndarray, y: np.ndarray) -> np.ndarray:
        return (np.log1p(y) - np.log1p((y - errors).clip(1e-6 - 1))) ** 2
