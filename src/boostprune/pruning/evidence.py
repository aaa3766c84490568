"""From a fitted ensemble and rows of data to the `Problem` that a pruner sees."""

from functools import cached_property
from itertools import islice
from typing import Any

import numpy as np
from sklearn.utils import _safe_indexing as take_rows  # public despite its name

from boostprune.core.checks import check_targets, check_weights, count_rows
from boostprune.core.names import check_choice
from boostprune.core.warn import warn
from boostprune.pruning.adapters import Adapter
from boostprune.pruning.memorised import check_not_memorised
from boostprune.pruning.problem import Problem

ROWS = ("auto", "training", "out_of_bag", "held_out")
MAX_FLOATS = 1_000_000_000  # probabilities or values held at once; labels take an eighth
FEW_FLOATS = 2**24  # up to here, holding them is quicker than asking the members twice


class DegenerateSelectionWarning(UserWarning):
    """The selection rows cannot tell the members apart."""


class _StreamedProblem(Problem):
    """A problem that holds only labels, and asks the members for probabilities on demand."""

    adapter: Adapter
    X: Any
    asked: np.ndarray  # the position of each member in the adapter
    counts_labels = False

    def of_members(self, members: np.ndarray) -> Problem:
        part: Any = super().of_members(members)
        part.asked = self.asked[members]
        return part

    @cached_property
    def probabilities(self) -> np.ndarray:  # type: ignore[override]
        _check_size(self.adapter, len(self.y), holds_probabilities=True)
        return self._probabilities_on(self.X)

    def output_of(self, member: int) -> np.ndarray:
        return self.adapter.probabilities_of(
            *next(islice(self.adapter.inputs(self.X), self.asked[member], None))
        )

    def outputs_on(self, rows: slice) -> np.ndarray:
        return self._probabilities_on(take_rows(self.X, np.arange(len(self.y))[rows]))

    def _probabilities_on(self, X: Any) -> np.ndarray:
        of_all = self.adapter.probabilities(X)
        return of_all if len(of_all) == self.n_members else of_all[self.asked]


def build_problem(
    adapter: Adapter,
    X: Any,
    y: Any,
    rows: str,
    sample_weight: Any,
    penalty: np.ndarray | None,
    *,
    holds_probabilities: bool = False,
) -> Problem:
    """Ask every member about every row, under the vote that the pruned model will use.

    A row's weight is its `sample_weight` times the weight that training gave its class.
    """
    check_choice("value of rows", rows, ROWS)
    y = coded_targets(adapter, X, y)
    sample_weight = check_weights(sample_weight, len(y), "sample_weight")
    n_floats = _check_size(adapter, len(y), holds_probabilities)
    row_weights = weigh_classes(adapter, y, sample_weight)
    adapter, X = adapter.bare(X)
    details: dict[str, Any] = {"task": "regression"}
    if adapter.classes is None:
        predictions = adapter.values(X)
    else:
        is_held = adapter.soft and (holds_probabilities or n_floats <= FEW_FLOATS)
        probabilities = adapter.probabilities(X) if is_held else None
        predictions = adapter.codes(X) if probabilities is None else probabilities.argmax(axis=2)
        details = {"probabilities": probabilities, "classes": np.arange(len(adapter.classes))}
    mask = None
    if rows == "out_of_bag" or (rows == "auto" and _is_degenerate(predictions, y)):
        try:
            mask = _out_of_bag(adapter, X, y, sample_weight)
        except ValueError:
            if rows == "out_of_bag":
                raise
    if adapter.is_mixed and rows == "auto":
        check_not_memorised(adapter.members, X, predictions, y)
    _warn_if_degenerate(predictions, y, mask)
    details |= {"member_weights": adapter.weights, "row_weights": row_weights, "penalty": penalty}
    if adapter.classes is None or not adapter.soft or details["probabilities"] is not None:
        return Problem(predictions, y, out_of_bag=mask, **details)
    problem = _StreamedProblem(predictions, y, out_of_bag=mask, **details)
    problem.adapter, problem.X, problem.asked = adapter, X, np.arange(problem.n_members)
    return problem


def coded_targets(adapter: Any, X: Any, y: Any, name: str = "y") -> np.ndarray:
    """Return labels as positions in the ensemble's classes, or a regressor's targets as floats."""
    targets = check_targets(y, count_rows(X), adapter.classes, name, adapter.label_hint)
    if adapter.classes is not None:
        adapter.check_labels(adapter.classes[np.unique(targets)].tolist())
    return targets


def weigh_classes(adapter: Any, y: np.ndarray, weights: np.ndarray | None) -> np.ndarray | None:
    """Multiply row weights by the weights that training gave the classes in positions `y`."""
    if adapter.classes is None or not (class_weight := adapter.class_weight):
        return weights
    if class_weight == "balanced":
        totals = np.bincount(y, weights)
        factors = np.divide(totals.mean(), totals, out=np.zeros(len(totals)), where=totals > 0)
    else:
        factors = np.array([class_weight.get(label, 1.0) for label in adapter.classes.tolist()])
    return factors[y] * (1.0 if weights is None else weights)


def _check_size(adapter: Adapter, n_rows: int, holds_probabilities: bool) -> int:
    """Refuse what would not fit in memory, and return the number of probabilities."""
    n_members, width = len(adapter.members), 1 if adapter.classes is None else len(adapter.classes)
    is_floats = adapter.classes is None or (adapter.soft and holds_probabilities)
    most_rows = MAX_FLOATS // (n_members * width) if is_floats else 4 * MAX_FLOATS // n_members
    if n_rows > most_rows:
        raise ValueError(
            f"X has {n_rows:,} rows, and the limit for this method and {n_members:,} members is "
            f"{most_rows:,}. Select on a sample of the rows"
            + (", or with method='tabu'." if is_floats and width > 1 else ".")
        )
    return n_members * n_rows * width


def _out_of_bag(adapter: Adapter, X: Any, y: np.ndarray, weights: np.ndarray | None) -> np.ndarray:
    mask = adapter.out_of_bag(X, y, weights)
    counted = slice(None) if weights is None else weights > 0
    if not all(unseen[counted].any() for unseen in mask):
        raise ValueError(
            "Some members saw every row, so they have no out-of-bag rows. Use rows='held_out'."
        )
    return mask


def _count_errors(predictions: np.ndarray, y: np.ndarray, mask: np.ndarray | None) -> np.ndarray:
    return np.array([_errors(predictions, y, mask, m).sum() for m in range(len(predictions))])


def _errors(predictions: np.ndarray, y: np.ndarray, mask: np.ndarray | None, member: int) -> Any:
    answers = predictions[member]
    wrong = ~np.isclose(answers, y, 1e-9, 0) if y.dtype.kind == "f" else answers != y
    return wrong if mask is None else wrong & mask[member]


def _is_degenerate(predictions: np.ndarray, y: np.ndarray, mask: np.ndarray | None = None) -> bool:
    if len(predictions) < 2:
        return False
    if np.mean(_count_errors(predictions, y, mask) == 0) > 0.5:
        return True
    if y.dtype.kind == "f":
        return all(np.array_equal(answers, predictions[0]) for answers in predictions)
    errors = (_errors(predictions, y, mask, member) for member in range(len(predictions)))
    first = next(errors)
    return all(np.array_equal(first, other) for other in errors)


def _warn_if_degenerate(predictions: np.ndarray, y: np.ndarray, mask: np.ndarray | None) -> None:
    if _is_degenerate(predictions, y, mask):
        warn(
            "Most members make no error on the selection rows, or all make the same ones, so the "
            "choice among them is arbitrary. Select on held-out or out-of-bag rows.",
            DegenerateSelectionWarning,
        )
