"""What every adapter offers."""

import copy
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any

import numpy as np
from sklearn.base import is_regressor
from sklearn.utils.validation import validate_data

from boostprune.core.names import check_choice
from boostprune.ensemble.committee import class_probabilities
from boostprune.pruning.checks import check_finite

# With the attributes that start with "oob_", these describe the members together.
_OF_THE_WHOLE = ("_seeds", "_n_samples", "_n_samples_bootstrap", "_sample_weight")


class Adapter:
    """The members of a fitted ensemble, how they vote, and how to rebuild it from some of them."""

    votes: tuple[str, ...] = ("original",)
    answers_in_positions = True  # its members say 0, 1, ... where the ensemble says labels
    is_mixed = False  # its members can be of any kind, and so of very different strength
    is_boosted = False
    label_hint = ""  # a likely cause, if y has labels that no member gives
    holds_weights = True
    soft = False
    weights: np.ndarray | None = None
    classes: np.ndarray | None  # None for a regressor
    link: Callable[[np.ndarray], np.ndarray] | None = None  # from the mean vote to predict_proba

    def __init__(self, model: Any, vote: str) -> None:
        check_choice(f"vote for {type(model).__name__}", vote, self.votes)
        self.model, self.vote, self.members = model, vote, list(model.estimators_)
        self.classes = None if is_regressor(model) else np.asarray(model.classes_)

    @property
    def planned_size(self) -> int:
        """How many members were asked for. Boosting can end with fewer."""
        return getattr(self.model, "n_estimators", len(self.members))

    @property
    def names(self) -> Sequence:
        """What an error calls each member."""
        return range(len(self.members))

    @property
    def class_weight(self) -> Any:
        """How training weighed the classes: None, "balanced", or a weight for each label."""
        return None

    def check_labels(self, labels: list) -> None:
        """Refuse members that code the classes otherwise than the labels of y do."""

    def bare(self, X: Any) -> tuple["Adapter", Any]:
        """Return the ensemble without its wrappers, and the rows as it takes them."""
        return self, X

    def inputs(self, X: Any) -> Iterator[tuple[Any, Any]]:
        """Yield each member with the rows as it takes them."""
        options = {"accept_sparse": "csr", "dtype": None, "ensure_all_finite": False}
        X = validate_data(self.model, X, reset=False, **options)
        return ((member, X) for member in self.members)

    def codes(self, X: Any) -> np.ndarray:
        """Return each member's labels as positions in `classes`, shaped (members, rows)."""
        answers = self._answers()
        dtype = np.min_scalar_type(len(answers))
        if self.soft:
            return self._stacked(self.probabilities_of, X, dtype, partial(np.argmax, axis=1))
        return self._stacked(_predicted, X, dtype, answers.searchsorted)

    def probabilities(self, X: Any) -> np.ndarray:
        """Return each member's probabilities, shaped (members, rows, classes)."""
        return self._stacked(self.probabilities_of, X, float)

    def values(self, X: Any) -> np.ndarray:
        """Return each regressor's predictions, shaped (members, rows)."""
        return self._stacked(_predicted, X, float)

    def probabilities_of(self, member: Any, rows: Any) -> np.ndarray:
        """Return the probabilities for one pair from `inputs`."""
        return class_probabilities(member, rows, self._answers())

    def out_of_bag(self, X: Any, y: np.ndarray, sample_weight: np.ndarray | None) -> np.ndarray:
        """Return which of the training rows each member did not see, or say why that is unknown."""
        raise ValueError(
            f"A {type(self.model).__name__} has no out-of-bag rows. Use rows='held_out' with rows "
            "that it has not seen, or rows='training'."
        )

    def keep(self, indices: np.ndarray, weights: np.ndarray | None = None) -> Any:
        """Return a new model that shares nothing with the old. `weights` replace the members'."""
        raise NotImplementedError

    def _answers(self) -> np.ndarray:
        assert self.classes is not None
        return np.arange(len(self.classes)) if self.answers_in_positions else self.classes

    def _stacked(
        self, ask: Callable[[Any, Any], np.ndarray], X: Any, dtype: Any, code: Callable = np.asarray
    ) -> np.ndarray:
        """Check each member's answers and `code` them into one array, with no second copy."""
        names = self.names
        for place, (member, rows) in enumerate(self.inputs(X)):
            check_finite(answers := ask(member, rows), names[place])
            if self.is_mixed and self.classes is not None:
                self._check_behind_labels(member, rows, names[place])
            coded = code(answers)
            if not place:
                stack = np.empty((len(self.members), *coded.shape), dtype)
            stack[place] = coded
        return stack

    def _check_behind_labels(self, member: Any, rows: Any, name: Any) -> None:
        """Refuse a member whose scores are NaN, though its `predict` still gives a label."""
        if hasattr(member, "predict_proba"):
            if not self.soft:
                check_finite(np.asarray(member.predict_proba(rows)), name)
        elif hasattr(member, "decision_function"):
            check_finite(np.sign(member.decision_function(rows)), name)

    def _rebuilt(self, indices: np.ndarray, **attributes: Any) -> Any:
        """Copy the model with some members, and with nothing that described the whole."""
        small = copy.copy(self.model)
        for name in list(vars(small)):
            is_score = name.startswith("oob_") and name.endswith("_")
            if is_score or name in (*_OF_THE_WHOLE, "named_estimators_"):
                delattr(small, name)
        vars(small).update(attributes, estimators_=[self.members[index] for index in indices])
        return copy.deepcopy(small)

    def _kept_weights(self, indices: np.ndarray, weights: np.ndarray | None) -> np.ndarray | None:
        return self.weights[indices] if weights is None and self.weights is not None else weights


def _predicted(member: Any, rows: Any) -> np.ndarray:
    return np.ravel(member.predict(rows))
