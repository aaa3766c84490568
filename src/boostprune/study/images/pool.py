"""A trained pool, whose members can be combined by their probabilities or by their weights."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

import numpy as np

from boostprune.study.images.network import Network, Weights, set_weights

COMBINATIONS = ("probabilities", "weights")


@dataclass
class Predictions:
    """What subsets of a pool predict for some images.

    `shares` is members × images × classes. `network` is overwritten with each mean of `weights`.
    """

    inputs: np.ndarray
    shares: np.ndarray
    weights: Sequence[Weights]
    network: Network
    _known: dict[tuple[int, ...], np.ndarray] = field(default_factory=dict)

    def of(self, members: Iterable[int], combination: str) -> np.ndarray:
        """Return the class codes that these members predict together."""
        kept = tuple(sorted(members))
        if combination == "probabilities" or len(kept) == 1:
            return self.shares[list(kept)].sum(axis=0).argmax(axis=1)
        if kept not in self._known:
            own = [self.weights[member] for member in kept]
            set_weights(self.network, {name: np.mean([w[name] for w in own], 0) for name in own[0]})
            self._known[kept] = self.network.probabilities(self.inputs).argmax(axis=1)
        return self._known[kept]
