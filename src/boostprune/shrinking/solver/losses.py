"""The loss that belongs to each link, between a model's response and soft targets.

Arrays are shaped (groups, rows, width): a group is the set of trees that add to the same outputs.
"""

import numpy as np

RIDGE, LOG_LOSS_RIDGE = 40.0, 5.0  # at a total weight of TUNED_AT; they grow with its root
TUNED_AT = 20_000
_LARGEST_RAW = 300.0  # whose exponential is still finite


class Loss:
    """Squared error, log loss or Poisson deviance, up to a constant, with its ridge."""

    def __init__(self, link: str, targets: np.ndarray, weights: np.ndarray) -> None:
        self.link, self.targets, self.weights = link, targets, weights
        self.is_quadratic = link in ("identity", "average")
        self.ridge = RIDGE if self.is_quadratic else LOG_LOSS_RIDGE
        if link == "log":
            self.ridge = RIDGE * float(np.average(targets[0, :, 0], weights=weights))
        self.ridge *= float(weights.sum() / TUNED_AT) ** 0.5
        self._weighted_targets = targets * weights[:, None]

    def start(self) -> np.ndarray:
        """Return the best constant, shaped (groups, width)."""
        mean = self._weighted_targets.sum(axis=1) / self.weights.sum()
        if self.is_quadratic:
            return mean
        mean = mean.clip(1e-9 * mean.max(), 1 - 1e-9 if self.link == "logistic" else None)
        return np.log(mean / (1 - mean) if self.link == "logistic" else mean)

    def evaluate(self, raw: np.ndarray) -> tuple[float, np.ndarray]:
        """Return the loss and the response."""
        if self.is_quadratic:
            return float(
                self.weights @ np.square(raw - self.targets).sum(axis=(0, 2)) / 2
            ), raw.copy()
        response = np.exp(raw.clip(-_LARGEST_RAW, _LARGEST_RAW))
        if self.link == "log":
            cumulant = response
        else:
            total = 1 + response if self.link == "logistic" else response.sum((0, 2), keepdims=True)
            cumulant = np.log(total)
            response /= total
        value = (cumulant[:, :, 0] @ self.weights).sum() - np.vdot(self._weighted_targets, raw)
        return float(value), response

    def gradient(self, response: np.ndarray) -> np.ndarray:
        """Return the slope in each raw output."""
        return response * self.weights[:, None] - self._weighted_targets

    def hessian(self, response: np.ndarray) -> np.ndarray:
        """Return one curvature for each group and row: the largest of its outputs'."""
        if self.is_quadratic:
            return self.weights[None].copy()
        variance = response if self.link == "log" else response * (1 - response)
        return (
            variance[:, :, 0] if variance.shape[2] == 1 else variance.max(axis=2)
        ) * self.weights

    def curvature(self, response: np.ndarray, change: np.ndarray) -> float:
        """Return the exact second derivative along a change of the raw outputs."""
        if self.link != "softmax":
            return float(np.einsum("gr,grw,grw->", self.hessian(response), change, change))
        weighted = response * change
        variance = (weighted * change).sum(axis=(0, 2)) - np.square(weighted.sum(axis=(0, 2)))
        return float(self.weights @ variance)
