"""A list of fitted models, held as a `Committee` or an `Average`."""

import copy
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from sklearn.base import is_regressor
from sklearn.exceptions import NotFittedError
from sklearn.utils.validation import check_is_fitted

from boostprune.core.names import check_choice
from boostprune.ensemble.committee import Average, Committee
from boostprune.pruning.adapters.base import Adapter

_POSITIONS = (
    "The members of a fitted ensemble answer in class positions: pass the ensemble itself, or fit "
    "every member on the same labels."
)


class MembersAdapter(Adapter):
    votes = ("original", "majority", "soft")
    answers_in_positions = False
    is_mixed = True

    def __init__(self, model: Committee | Average, vote: str) -> None:
        check_choice("vote for a list", vote, self.votes)
        self.model, self.members, self.vote, self.classes = model, model.members, vote, None
        if isinstance(model, Committee):
            self.classes = model.classes_
            self.soft = model.soft if vote == "original" else vote == "soft"
            if self.classes.tolist() == list(range(len(self.classes))):
                self.label_hint = _POSITIONS
        if vote != "majority" and model.weights is not None:
            self.weights = np.asarray(model.weights, dtype=float)

    @property
    def names(self) -> Sequence:
        return self.model.names or super().names

    def inputs(self, X: Any) -> Iterator[tuple[Any, Any]]:
        return ((member, X) for member in self.members)

    def check_labels(self, labels: list) -> None:
        """Refuse a member that lacks a class of y and also has one that y lacks."""
        known = [set(np.asarray(member.classes_).tolist()) for member in self.members]
        if set().union(*known) in known:
            return
        for place, classes in enumerate(known):
            if classes - set(labels) and set(labels) - classes:
                raise ValueError(
                    f"Member {place} answers {sorted(classes)[:20]}, but y has {labels[:20]}. "
                    + _POSITIONS
                )

    def keep(self, indices: np.ndarray, weights: np.ndarray | None = None) -> Any:
        members = copy.deepcopy([self.members[index] for index in indices])
        weights = self._kept_weights(indices, weights)
        names = self.model.names and [self.model.names[index] for index in indices]
        if self.classes is None:
            return Average(members, weights, names)
        return Committee(members, self.classes, weights, self.soft, names)


def gather(members: Sequence, names: list | None = None) -> Committee | Average:
    """Return the model in which these fitted members vote, or say why they cannot."""
    if not members:
        raise ValueError("The list of members is empty.")
    regressors = [hasattr(m, "__sklearn_tags__") and is_regressor(m) for m in members]
    if all(regressors):
        for place, member in enumerate(members):
            check_is_fitted(member, msg=f"Member {place} is not fitted.")
        return Average(list(members), names=names)
    if any(regressors):
        raise TypeError(
            f"Member {regressors.index(True)} is a regressor and member {regressors.index(False)} "
            "is not. Pass only classifiers or only regressors."
        )
    for place, member in enumerate(members):
        if not hasattr(member, "classes_"):
            raise NotFittedError(f"Member {place} is not a fitted classifier: it has no classes_.")
    labels = [np.asarray(member.classes_).tolist() for member in members]
    for place, classes in enumerate(labels):
        if isinstance(classes[0], str) != isinstance(labels[0][0], str):
            raise ValueError(
                f"Member 0 answers {labels[0][:20]}, but member {place} {classes[:20]}. "
                f"{_POSITIONS}"
            )
    is_soft = all(hasattr(member, "predict_proba") for member in members)
    known = np.unique(np.concatenate([member.classes_ for member in members]))
    return Committee(list(members), known, soft=is_soft, names=names)
