"""All that a pruner may see."""

import copy
from functools import cached_property
from typing import Any

import numpy as np

from boostprune.core.checks import check_weights
from boostprune.core.names import check_choice
from boostprune.pruning.checks import (
    check_finite,
    check_mask,
    check_matrix,
    check_predictions,
    check_values,
)
from boostprune.pruning.objective import COMMON_ERRORS, error_matrix
from boostprune.pruning.products import residual_products


class Problem:
    """Members' predictions on the selection rows, with the cost matrix computed on demand.

    Parameters
    ----------
    predictions : array-like of shape (members, rows)
    y : array-like of shape (rows,)
    probabilities : array-like of shape (members, rows, classes), optional
        Given if the ensemble averages these and does not count labels.
    member_weights : array-like of shape (members,), optional
        Given if the kept members will vote with these weights.
    row_weights : array-like of shape (rows,), optional
    out_of_bag : bool array-like of shape (members, rows), optional
        Where False, the member abstains.
    penalty : array-like of shape (members, members), optional
        Added to G̃, as λW is in topology-aware pruning.
    classes : array-like of shape (classes,), optional
        The sorted labels. Needed only if `probabilities` covers labels that occur nowhere.
    common_errors : {"any", "same_class"}
        How the cost matrix counts; see `error_matrix`.
    task : {"classification", "regression"}
        For regression, the cost matrix holds the mean products of two members' residuals. Its sum
        over k members is then k² times the squared error of their mean.

    Examples
    --------
    >>> Problem([[0, 1, 1, 1], [0, 0, 1, 0]], [0, 0, 1, 1]).cost
    array([[0.25, 0.  ],
           [0.  , 0.25]])
    """

    has_predictions = True
    is_regression = False
    common_errors = "any"
    probabilities: np.ndarray | None = None
    member_weights: np.ndarray | None = None
    row_weights: np.ndarray | None = None
    out_of_bag: np.ndarray | None = None
    penalty: np.ndarray | None = None

    def __init__(
        self,
        predictions: Any,
        y: Any,
        *,
        probabilities: Any = None,
        member_weights: Any = None,
        row_weights: Any = None,
        out_of_bag: Any = None,
        penalty: Any = None,
        classes: Any = None,
        common_errors: str = "any",
        task: str = "classification",
    ) -> None:
        check_choice("common_errors", common_errors, COMMON_ERRORS)
        self.common_errors = common_errors
        check_choice("task", task, ("classification", "regression"))
        self.is_regression = task == "regression"
        if self.is_regression and (probabilities is not None or classes is not None):
            raise ValueError("probabilities and classes would be ignored with task='regression'.")
        check = check_values if self.is_regression else check_predictions
        self.predictions, self.y = check(predictions, y)
        self.n_members = len(self.predictions)
        self.member_weights = check_weights(member_weights, self.n_members, "member_weights")
        self.row_weights = check_weights(row_weights, len(self.y), "row_weights")
        self.out_of_bag = check_mask(out_of_bag, self.predictions.shape)
        if classes is not None:
            if not np.array_equal(np.union1d(classes, self.classes), classes):
                raise ValueError("classes must be sorted and hold every label that occurs.")
            self.classes = np.asarray(classes)
        if penalty is not None:
            self.penalty = check_matrix(penalty, "penalty")
            if len(self.penalty) != self.n_members:
                raise ValueError(f"penalty must have one row for each of {self.n_members} members.")
        if probabilities is not None:
            self.probabilities = np.ascontiguousarray(probabilities, dtype=np.float64)
            shape = (*self.predictions.shape, len(self.classes))
            if self.probabilities.shape != shape:
                raise ValueError(
                    f"probabilities must be of shape {shape}, but has shape "
                    f"{self.probabilities.shape}. Pass `classes` if some class never occurs."
                )
            for place, answers in enumerate(self.probabilities):
                check_finite(answers, place)

    @classmethod
    def from_cost(cls, cost: Any) -> "Problem":
        """Wrap a ready matrix, for the pruners that need nothing else."""
        problem = cls.__new__(cls)
        problem.has_predictions = False
        problem.cost = check_matrix(cost, "The cost matrix")
        problem.n_members = len(problem.cost)
        return problem

    def of_members(self, members: np.ndarray) -> "Problem":
        """Return the same problem with only some of the members."""
        part = copy.copy(self)
        part.n_members, pairs = len(members), np.ix_(members, members)
        for name in ("predictions", "codes", "probabilities", "member_weights", "out_of_bag"):
            if vars(self).get(name) is not None:
                setattr(part, name, getattr(self, name)[members])
        part.cost = self.cost[pairs]
        part.penalty = None if self.penalty is None else self.penalty[pairs]
        return part

    @cached_property
    def cost(self) -> np.ndarray:
        """G̃ plus the penalty, shaped (members, members)."""
        if self.is_regression:
            cost = residual_products(self)
        else:
            cost = error_matrix(
                self.predictions,
                self.y,
                row_weights=self.row_weights,
                out_of_bag=self.out_of_bag,
                common_errors=self.common_errors,
            )
        return cost if self.penalty is None else cost + self.penalty

    @property
    def counts_labels(self) -> bool:
        """Whether the vote counts labels, and does not average probabilities or values."""
        return not self.is_regression and self.probabilities is None

    def output_of(self, member: int) -> np.ndarray:
        """Return a member's probabilities, its vote as zeros and a one, or its column of values."""
        return self._outputs(member, slice(None))

    def outputs_on(self, rows: slice) -> np.ndarray:
        """Return every member's output on some rows, shaped (members, rows, columns)."""
        return self._outputs(slice(None), rows)

    def _outputs(self, members: int | slice, rows: slice) -> np.ndarray:
        if self.is_regression:
            return self.predictions[members, rows, None].copy()
        if self.probabilities is not None:
            return self.probabilities[members, rows].copy()
        return 1.0 * (self.codes[members, rows, None] == np.arange(len(self.classes)))

    @cached_property
    def classes(self) -> np.ndarray:
        """The sorted labels."""
        found = np.unique(self.y)
        for member in self.predictions:
            if not np.isin(member, found).all():
                found = np.union1d(found, member)
        return found

    @cached_property
    def codes(self) -> np.ndarray:
        """The predictions as positions in `classes`."""
        codes = np.empty(self.predictions.shape, np.min_scalar_type(len(self.classes)))
        for member, labels in enumerate(self.predictions):
            codes[member] = np.searchsorted(self.classes, labels)
        return codes

    @cached_property
    def y_codes(self) -> np.ndarray:
        """The true labels as positions in `classes`."""
        return np.searchsorted(self.classes, self.y)
