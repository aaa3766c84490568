"""How a sum of trees becomes a prediction: one class for each link.

Three things are told apart. The *raw* sum has a column for each of the model's outputs. The
*response* is the mean that each column predicts. The *outputs* are what a user gets: one column of
values, or a column of probabilities for each class.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit, logit, softmax

LARGEST_RAW = 300.0  # whose exponential is still finite


@dataclass(frozen=True)
class Link:
    """The identity, and what the other links share with it. Arrays are shaped (rows, columns)."""

    name = "identity"
    is_positive = False  # so that no response is negative
    is_log_odds = False  # so that the model is a classifier whose trees can add any number
    is_average = False  # so that each tree is a model by itself, and its leaves are constrained
    largest_response = np.inf
    floor = 0.0  # the least response that is told from zero

    def response(self, raw: np.ndarray) -> np.ndarray:
        """Return the mean that each raw column predicts."""
        return raw

    def outputs(self, raw: np.ndarray) -> np.ndarray:
        """Return one column of values, or a column of probabilities for each class."""
        return self.response(raw)

    def raw_of(self, response: np.ndarray, floor: float | None = None) -> np.ndarray:
        """Return the raw sum that gives a response, kept finite by `floor` or the link's own."""
        return response

    def slope(self, response: np.ndarray) -> np.ndarray:
        """Return the derivative of each response by its raw column."""
        return np.ones_like(response)

    def unshifted(self, response: np.ndarray, shift: np.ndarray) -> np.ndarray:
        """Return the response of one output once a constant is taken from its raw sum."""
        return response - shift

    def rounding_error(self, sizes: np.ndarray, outputs: np.ndarray) -> np.ndarray | float:
        """Return how far outputs can move, per relative error of each column's largest terms."""
        return sizes.max()

    def allowed_leaves(self, values: np.ndarray, n_trees: int, mean: float) -> np.ndarray:
        """Return the nearest values that leaves may have, in a model of this mean response."""
        return values

    def rounded_leaves(self, values: np.ndarray, step: float) -> np.ndarray:
        """Return allowed values of leaves that are whole numbers of steps."""
        return step * np.rint(values / step)

    @property
    def on_outputs(self) -> "Link":
        """The link that has a raw column for each column of the outputs."""
        return self


class Log(Link):
    """For counts and amounts."""

    name, is_positive, floor = "log", True, 1e-100

    def response(self, raw: np.ndarray) -> np.ndarray:
        return np.exp(raw.clip(-LARGEST_RAW, LARGEST_RAW))

    def raw_of(self, response: np.ndarray, floor: float | None = None) -> np.ndarray:
        return np.log(response.clip(self.floor if floor is None else floor))

    def slope(self, response: np.ndarray) -> np.ndarray:
        return response

    def unshifted(self, response: np.ndarray, shift: np.ndarray) -> np.ndarray:
        return response / np.exp(shift.clip(-9))

    def rounding_error(self, sizes: np.ndarray, outputs: np.ndarray) -> np.ndarray | float:
        return (sizes.max() + 1) * outputs


class Logistic(Link):
    """For two classes, or for several that are each set against the rest."""

    name, is_positive, is_log_odds, largest_response, floor = "logistic", True, True, 1.0, 1e-9

    def response(self, raw: np.ndarray) -> np.ndarray:
        return expit(raw)

    def outputs(self, raw: np.ndarray) -> np.ndarray:
        response = self.response(raw)
        if raw.shape[1] == 1:
            return np.hstack([1 - response, response])
        return response / response.sum(axis=1, keepdims=True)

    def raw_of(self, response: np.ndarray, floor: float | None = None) -> np.ndarray:
        floor = self.floor if floor is None else floor
        return logit(response.clip(floor, 1 - floor))

    def slope(self, response: np.ndarray) -> np.ndarray:
        return response * (1 - response)

    def rounding_error(self, sizes: np.ndarray, outputs: np.ndarray) -> np.ndarray | float:
        return sizes.max() + 1

    @property
    def on_outputs(self) -> Link:
        return SOFTMAX

    def normalised(self, raw: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return the log of the total odds, and the response, for (groups, rows, width).

        What would overflow is added back. Left out, it would reward ever larger outputs.
        """
        beyond = self._beyond(raw) if max(raw.max(), -raw.min()) > LARGEST_RAW else 0.0
        odds = LOG.response(raw - beyond)
        total = self._total(odds)
        return np.log(total) + beyond, np.divide(odds, total, out=odds)

    def _total(self, odds: np.ndarray) -> np.ndarray:
        return 1 + odds

    def _beyond(self, raw: np.ndarray) -> np.ndarray:
        return (raw - LARGEST_RAW).clip(0)


class Softmax(Logistic):
    """For several classes, whose probabilities are coupled."""

    name = "softmax"

    def response(self, raw: np.ndarray) -> np.ndarray:
        return softmax(raw, axis=1)

    def outputs(self, raw: np.ndarray) -> np.ndarray:
        return self.response(raw)

    def raw_of(self, response: np.ndarray, floor: float | None = None) -> np.ndarray:
        return np.log(response.clip(self.floor if floor is None else floor))

    def _total(self, odds: np.ndarray) -> np.ndarray:
        return odds.sum(axis=(0, 2), keepdims=True)

    def _beyond(self, raw: np.ndarray) -> np.ndarray:
        return raw.max(axis=(0, 2), keepdims=True)


class Positive(Link):
    """For a forest of counts, in which no leaf is zero or less."""

    name, is_positive, is_average = "positive", True, True
    least_leaf = 1e-3  # of the mean

    def allowed_leaves(self, values: np.ndarray, n_trees: int, mean: float) -> np.ndarray:
        return values.clip(self.least_leaf * mean / n_trees)

    def rounded_leaves(self, values: np.ndarray, step: float) -> np.ndarray:
        return step * np.rint(values / step).clip(1)


class Average(Link):
    """For a forest of classes, in which every leaf is a distribution."""

    name, is_positive, is_average, largest_response = "average", True, True, 1.0
    doubt = 0.002  # spread over the classes, since a few trees are soon all sure and all wrong

    def rounding_error(self, sizes: np.ndarray, outputs: np.ndarray) -> np.ndarray | float:
        return sizes.max() + 1

    def allowed_leaves(self, values: np.ndarray, n_trees: int, mean: float) -> np.ndarray:
        """Project each leaf onto a simplex (Duchi et al., 2008), with every class above zero."""
        least = self.doubt / values.shape[1] / n_trees
        excess = np.cumsum(-np.sort(-values), axis=1) - (1 - self.doubt) / n_trees
        shift = (excess / np.arange(1, values.shape[1] + 1)).max(axis=1, keepdims=True)
        return np.maximum(values - shift, 0) + least

    def rounded_leaves(self, values: np.ndarray, step: float) -> np.ndarray:
        """Round the running sums, which keeps each leaf's total."""
        return step * np.diff(np.rint(values.clip(0).cumsum(axis=1) / step), axis=1, prepend=0)


IDENTITY, LOG, LOGISTIC, SOFTMAX = Link(), Log(), Logistic(), Softmax()
POSITIVE, AVERAGE = Positive(), Average()
