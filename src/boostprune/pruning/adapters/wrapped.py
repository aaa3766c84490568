"""An ensemble inside a pipeline, a search or a frozen estimator."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from boostprune.core.wrappers import Shell
from boostprune.pruning.adapters.base import Adapter


class WrappedAdapter(Adapter):
    def __init__(self, shell: Shell, core: Adapter) -> None:
        self.shell, self.core = shell, core
        self.model, self.members, self.classes = core.model, core.members, core.classes
        self.vote, self.soft, self.weights = core.vote, core.soft, core.weights
        self.is_mixed, self.holds_weights = core.is_mixed, core.holds_weights
        self.is_boosted, self.link = core.is_boosted, core.link

    @property
    def names(self) -> Sequence:
        return self.core.names

    @property
    def class_weight(self) -> Any:
        return self.core.class_weight or ("balanced" if self.shell.resamples else None)

    def bare(self, X: Any) -> tuple[Adapter, Any]:
        return self.core, self.shell.transform(X)

    def codes(self, X: Any) -> np.ndarray:
        return self.core.codes(self.shell.transform(X))

    def probabilities(self, X: Any) -> np.ndarray:
        return self.core.probabilities(self.shell.transform(X))

    def keep(self, indices: np.ndarray, weights: np.ndarray | None = None) -> Any:
        return self.shell.rebuild(self.core.keep(indices, weights))
