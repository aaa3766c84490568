"""What `model_predict` makes of the sums."""

from typing import NamedTuple

import numpy as np

from boostprune.trees.links import LOGISTIC, SOFTMAX, Link


class Response(NamedTuple):
    """A link's response to the sums times `scale` plus `shift`.

    Classes that are each set against the rest keep their own probabilities, as in the libraries.
    """

    link: Link
    scale: float = 1.0
    shift: float = 0.0

    @classmethod
    def of_adaboost(cls, n_classes: int) -> "Response":
        """Return scikit-learn's probabilities for the shares of a vote."""
        if n_classes == 2:
            return cls(LOGISTIC, 4.0, -2.0)
        return cls(SOFTMAX, n_classes / (n_classes - 1) ** 2)

    def __call__(self, raw: np.ndarray) -> np.ndarray:
        return self.link.response(self.scale * raw + self.shift)
