"""A trained pool, whose members can be combined by their probabilities or by their weights."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

import numpy as np

from boostprune.study.shift.images.network import Network, Weights, set_weights

COMBINATIONS = ("probabilities", "weights")


@dataclass
class Predictions:
    """What subsets of a pool predict for some images.

    `probabilities` is members × images × classes. Each mean of `weights` overwrites `network`.
    """

    inputs: np.ndarray
    probabilities: np.ndarray
    weights: Sequence[Weights]
    network: Network
    _known: dict[tuple[int, ...], np.ndarray] = field(default_factory=dict)

    def of(self, members: Iterable[int], combination: str) -> np.ndarray:
        """Return the class codes that these members predict together."""
        kept = tuple(sorted(members))
        if combination == "probabilities" or len(kept) == 1:
            return self.probabilities[list(kept)].sum(axis=0).argmax(axis=1)
        if kept not in self._known:
            states = [self.weights[member] for member in kept]
            set_weights(
                self.network, {name: np.mean([w[name] for w in states], 0) for name in states[0]}
            )
            self._known[kept] = self.network.probabilities(self.inputs).argmax(axis=1)
        return self._known[kept]
