"""A list of classifiers, held as a `Committee`."""

import copy
from collections.abc import Iterator
from typing import Any

import numpy as np

from boostprune.adapters.base import Adapter
from boostprune.core.names import check_choice
from boostprune.ensemble.committee import Committee


class MembersAdapter(Adapter):
    votes = ("original", "majority", "soft")
    answers_in_positions = False

    def __init__(self, model: Committee, vote: str) -> None:
        check_choice("vote for a list", vote, self.votes)
        self.model, self.members, self.classes = model, model.members, model.classes_
        self.soft = model.soft if vote == "original" else vote == "soft"
        if vote != "majority" and model.weights is not None:
            self.weights = np.asarray(model.weights, dtype=float)

    def inputs(self, X: Any) -> Iterator[tuple[Any, Any]]:
        return ((member, X) for member in self.members)

    def keep(self, indices: np.ndarray, weights: np.ndarray | None = None) -> Any:
        members = copy.deepcopy([self.members[index] for index in indices])
        return Committee(members, self.classes, self._kept_weights(indices, weights), self.soft)
