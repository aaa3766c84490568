"""What every adapter offers."""

import copy
from collections.abc import Iterator
from typing import Any

import numpy as np
from sklearn.base import clone
from sklearn.utils.validation import validate_data

from boostprune.core.names import check_choice
from boostprune.ensemble.committee import class_shares


class Adapter:
    """The members of a fitted ensemble, how they vote, and how to rebuild it from some of them."""

    votes: tuple[str, ...] = ("original",)
    answers_in_positions = True  # its members say 0, 1, ... where the ensemble says labels
    soft = False
    weights: np.ndarray | None = None

    def __init__(self, model: Any, vote: str) -> None:
        check_choice(f"vote for {type(model).__name__}", vote, self.votes)
        self.model, self.vote = model, vote
        self.members, self.classes = list(model.estimators_), np.asarray(model.classes_)

    @property
    def planned_size(self) -> int:
        """How many members were asked for. Boosting can end with fewer."""
        return getattr(self.model, "n_estimators", len(self.members))

    def inputs(self, X: Any) -> Iterator[tuple[Any, Any]]:
        """Yield each member with the rows as it takes them."""
        options = {"accept_sparse": "csr", "dtype": None, "ensure_all_finite": False}
        X = validate_data(self.model, X, reset=False, **options)
        return ((member, X) for member in self.members)

    def codes(self, X: Any) -> np.ndarray:
        """Return each member's labels as positions in `classes`, shaped (members, rows)."""
        answers = self._answers()
        return np.array([np.searchsorted(answers, m.predict(rows)) for m, rows in self.inputs(X)])

    def shares(self, X: Any) -> np.ndarray:
        """Return each member's probabilities, shaped (members, rows, classes)."""
        return np.array([class_shares(m, rows, self._answers()) for m, rows in self.inputs(X)])

    def out_of_bag(self, X: Any) -> np.ndarray:
        """Return which of the training rows each member did not see, or say why that is unknown."""
        raise ValueError(f"A {type(self.model).__name__} has no out-of-bag rows.")

    def keep(self, indices: np.ndarray, weights: np.ndarray | None = None) -> Any:
        """Return a new model that shares nothing with the old. `weights` replace the members'."""
        raise NotImplementedError

    def _answers(self) -> np.ndarray:
        return np.arange(len(self.classes)) if self.answers_in_positions else self.classes

    def _rebuilt(self, indices: np.ndarray, **parameters: Any) -> Any:
        """Copy the public fitted attributes, but none that scored the whole ensemble."""
        small = clone(copy.copy(self.model).set_params(**parameters))
        fitted = {
            name: value
            for name, value in vars(self.model).items()
            if name.endswith("_") and not name.startswith(("_", "oob_", "named_"))
        }
        fitted["estimators_"] = [self.members[index] for index in indices]
        vars(small).update(copy.deepcopy(fitted))
        return small

    def _kept_weights(self, indices: np.ndarray, weights: np.ndarray | None) -> np.ndarray | None:
        return self.weights[indices] if weights is None and self.weights is not None else weights
