"""The losses that models are trained on, for judging them: one class each, composed with a link.

Arrays are shaped (rows, columns), like `TreeSum.outputs`. Every loss is zero for a perfect answer.
"""

from collections.abc import Callable

import numpy as np
from scipy.optimize import minimize_scalar
from scipy.special import xlogy

from boostprune.scoring.metrics import ROOT_BRIER
from boostprune.scoring.ranking import NDCG
from boostprune.trees.formats.base import LossName

_CONSTANT_STEPS = 20


class Loss:
    """Squared error, and what the other losses share with it."""

    score_name = "neg_root_mean_squared_error"
    fits_the_mean = True  # so that the loss from one model's answers to another's is a divergence
    can_learn_labels = True

    def of_rows(self, truth: np.ndarray, outputs: np.ndarray) -> np.ndarray:
        """Return the loss of each row."""
        return np.square(truth - outputs)[:, 0]

    def pull(self, truth: np.ndarray, outputs: np.ndarray) -> np.ndarray:
        """Return a multiple of the negative gradient by raw outputs, if the loss fits the mean."""
        return truth - outputs

    def as_score(self, mean: float) -> float:
        """Turn a mean loss into the score of `score_name`, for which higher is better."""
        return 0.0 - (mean**0.5 if "root" in self.score_name else mean)

    def to_raw(self, outputs: np.ndarray) -> np.ndarray:
        """Apply the link."""
        return outputs

    def to_outputs(self, raw: np.ndarray) -> np.ndarray:
        """Undo it."""
        return raw

    def best_shift(self, truth: np.ndarray, raw: np.ndarray, weights: np.ndarray) -> np.ndarray:
        """Return about the constant, one for each column, that is best added to raw outputs."""
        wanted = self.to_raw(np.average(truth, 0, weights)[None])
        shift = wanted - np.average(raw, 0, weights)
        for _ in range(_CONSTANT_STEPS):
            step = wanted - self.to_raw(np.average(self.to_outputs(raw + shift), 0, weights)[None])
            shift = shift + step
            if np.ptp(step) < 1e-9 and (step.size > 1 or abs(step.item()) < 1e-9):
                break
        return shift


class LogLoss(Loss):
    """For fractional labels, this is the Kullback-Leibler divergence."""

    score_name, tiny = "neg_log_loss", 1e-15

    def of_rows(self, truth: np.ndarray, outputs: np.ndarray) -> np.ndarray:
        return xlogy(truth, truth / outputs.clip(self.tiny)).sum(axis=1)

    def to_raw(self, outputs: np.ndarray) -> np.ndarray:
        return np.log(outputs.clip(self.tiny))

    def to_outputs(self, raw: np.ndarray) -> np.ndarray:
        odds = np.exp(raw - raw.max(axis=1, keepdims=True))
        return odds / odds.sum(axis=1, keepdims=True)


class Brier(LogLoss):
    """A forest's Gini splits lower this. Its log loss is infinite if no tree names the class."""

    score_name, tiny = ROOT_BRIER, 1e-4

    def of_rows(self, truth: np.ndarray, outputs: np.ndarray) -> np.ndarray:
        return np.square(truth - outputs).sum(axis=1) / (2 if truth.shape[1] == 2 else 1)


class Tweedie(Loss):
    """The deviance of counts (a power of 1), of amounts (2), or of their compound."""

    def __init__(self, power: float) -> None:
        self.power = power
        self.score_name = f"neg_mean_{({1: 'poisson', 2: 'gamma'}).get(power, 'tweedie')}_deviance"  # type: ignore[call-overload]

    def of_rows(self, truth: np.ndarray, outputs: np.ndarray) -> np.ndarray:
        y, mean, power = truth[:, 0], outputs[:, 0].clip(1e-100), self.power
        if power == 1:
            return 2 * (xlogy(y, y / mean) - y + mean)
        if power == 2:
            return 2 * (np.log(mean / y.clip(1e-100)) + y / mean - 1)
        saturated = y ** (2 - power) / ((1 - power) * (2 - power))
        return 2 * (
            saturated - y * mean ** (1 - power) / (1 - power) + mean ** (2 - power) / (2 - power)
        )

    def pull(self, truth: np.ndarray, outputs: np.ndarray) -> np.ndarray:
        return (truth - outputs) * outputs.clip(1e-100) ** (1 - self.power)

    def to_raw(self, outputs: np.ndarray) -> np.ndarray:
        return np.log(outputs.clip(1e-100))

    def to_outputs(self, raw: np.ndarray) -> np.ndarray:
        return np.exp(raw.clip(max=200))

    def best_shift(self, truth: np.ndarray, raw: np.ndarray, weights: np.ndarray) -> np.ndarray:
        mean = self.to_outputs(raw)
        factors = weights * mean[:, 0] ** (1 - self.power)
        return self.to_raw((factors @ truth / (factors @ mean))[None])


class Robust(Loss):
    """A loss whose best answer is not the mean. A student only imitates such a model."""

    fits_the_mean = can_learn_labels = False

    def __init__(self, name: str, function: Callable[[np.ndarray, np.ndarray], np.ndarray]) -> None:
        self.score_name, self.function = f"neg_mean_{name}_loss", function

    def of_rows(self, truth: np.ndarray, outputs: np.ndarray) -> np.ndarray:
        return self.function(truth[:, 0] - outputs[:, 0], truth[:, 0])

    def best_shift(self, truth: np.ndarray, raw: np.ndarray, weights: np.ndarray) -> np.ndarray:
        low, span = (truth - raw).min(), np.ptp(truth - raw)
        found = minimize_scalar(
            lambda share: weights @ self.of_rows(truth, raw + low + share * span),
            bounds=(0, 1),
            options={"xatol": 1e-9},
        )
        return np.array([[low + found.x * span]])


class Ranking(Loss):
    """One less the NDCG, which `RankingObjective` works out by query. A student only imitates."""

    score_name = NDCG
    fits_the_mean = can_learn_labels = False

    def as_score(self, mean: float) -> float:
        return 1 - mean


class Pinball(Robust):
    """The loss of a quantile, which a student can also be refitted to."""

    can_learn_labels = True

    def __init__(self, quantile: float) -> None:
        super().__init__("pinball", lambda error, _: error * (quantile - (error < 0)))


# Functions of the error, the truth and the loss's parameter.
_ROBUST: dict[str, Callable[[np.ndarray, np.ndarray, float], np.ndarray]] = {
    "expectile": lambda e, y, alpha: np.abs(alpha - (e < 0)) * e**2,
    "huber": lambda e, y, delta: np.where(abs(e) <= delta, e**2 / 2, delta * (abs(e) - delta / 2)),
    "pseudo_huber": lambda e, y, delta: delta**2 * (np.hypot(1, e / delta) - 1),
    "fair": lambda e, y, c: c * abs(e) - c**2 * np.log1p(abs(e) / c),
    "relative": lambda e, y, _: abs(e) / np.maximum(abs(y), 1),
    "power": lambda e, y, power: abs(e) ** power,
    "log_cosh": lambda e, y, _: np.logaddexp(e, -e) - np.log(2),
    "squared_log": lambda e, y, _: (np.log1p(y) - np.log1p((y - e).clip(1e-6 - 1))) ** 2,
}


def loss_of(named: LossName, link: str) -> Loss:
    """Return the loss of a name. An unknown one gives the usual loss of the link."""
    name, parameter = named
    if name in _ROBUST:
        return Robust(name, lambda error, truth: _ROBUST[name](error, truth, parameter))
    if name == "quantile":
        return Pinball(parameter)
    if name == "tweedie" or link == "log":
        return Tweedie(parameter or 1)
    if name == "ranking":
        return Ranking()
    if name == "brier":
        return Brier()
    return LogLoss() if link in ("logistic", "softmax") else Loss()
