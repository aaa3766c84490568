"""What every format offers."""

import pickle
from typing import Any

import numpy as np
import scipy.sparse

from boostprune.trees.tree_sum import TreeSum

CONSTRAINED = "it has monotone or interaction constraints, and refitting would break them"
CUSTOM = "its objective is a custom one, so the meaning of its outputs is unknown"
RANKING = "it ranks, and a ranking loss needs the groups of rows"
SEVERAL_TARGETS = "it predicts several targets. Fit and shrink one model for each"


class Format:
    """One fitted model. Making this object refuses what cannot be shrunk, before any work.

    Private attributes of a library are touched only in its own format. What is read and written
    through them is checked against the library's predictions.
    """

    precision = 1e-9  # of a prediction, relative to the largest terms of the sum
    fits_the_mean = True  # otherwise, as with a quantile, true targets would pull the model away
    is_forest = False  # so that it has no learning rate
    classes: np.ndarray | None = None  # None for regression
    tree_sum: TreeSum

    def __init__(self, model: Any) -> None:
        self.model = model

    def check_columns(self, X: Any) -> None:
        """Refuse columns that the library would misread, or fail on obscurely."""

    def encode(self, X: Any) -> np.ndarray:
        """Return the floats that the trees compare, shaped (features, rows)."""
        raise NotImplementedError

    def write(self, tree_sum: TreeSum) -> Any:
        """Return a new model like this one, with these tidy and padded trees."""
        raise NotImplementedError

    @property
    def feature_names(self) -> list[str] | None:
        """The names that the model was trained with, if any."""
        return list(names) if len(names := getattr(self.model, "feature_names_in_", ())) else None

    @property
    def categories(self) -> dict[int, list | None]:
        """By column, the pandas categories that the model expects, or None for any text."""
        return {}

    def outputs(self, model: Any, X: Any) -> np.ndarray:
        """Ask the library for what `TreeSum.outputs` gives."""
        if self.classes is None:
            return np.asarray(model.predict(X), float).reshape(-1, 1)
        return np.asarray(model.predict_proba(X), float)

    def reloaded(self, model: Any) -> Any:
        """Return a copy that has been through the library's own storage."""
        return pickle.loads(pickle.dumps(model))

    def n_bytes(self, model: Any) -> int:
        """Return the size of the library's own file."""
        return len(pickle.dumps(model, protocol=5))

    def retrained(self, X: Any, y: Any, weights: Any, **size: Any) -> Any:
        """Train a model like this one, but with other `leaves`, `rate` and `rounds`."""
        raise NotImplementedError

    def check(self, model: Any, tree_sum: TreeSum, X: Any, columns: np.ndarray, when: str) -> None:
        """Raise an error unless the library's predictions on X are those of the tree sum."""
        raw, theirs = tree_sum.raw(columns), self.outputs(model, X)
        ours = tree_sum.linked(raw)
        terms = np.abs(raw).max() + max(np.abs(tree.value).max() for tree in tree_sum.trees)
        allowed = self.precision * (terms + (tree_sum.link != "identity"))
        allowed = allowed * (ours if tree_sum.link == "log" else 1)
        if ours.shape != theirs.shape or not (np.abs(ours - theirs) <= allowed).all():
            raise RuntimeError(
                f"{when}, the trees of this {type(model).__name__} do not give the library's own "
                "predictions. Its version or one of its settings is not supported."
            )

    def refusal(self, reason: str) -> TypeError:
        """Return the error for a model that cannot be shrunk."""
        return TypeError(f"Cannot shrink this {type(self.model).__name__}: {reason}.")

    def label_codes(self, y: Any) -> np.ndarray:
        """Return labels as positions in `classes`, and a regression's targets as they are."""
        if self.classes is None:
            return np.asarray(y, float)
        order = np.argsort(self.classes)
        return order[np.searchsorted(self.classes[order], y)]


def check_width(X: Any, n_features: int, *, allows_more: bool = False) -> None:
    """Refuse a table with another number of columns than the model's."""
    found = max(np.shape(X)[1:] or (1,))
    if found < n_features or (found > n_features and not allows_more):
        raise ValueError(f"X has {found} columns, but the model has {n_features} features.")


def as_columns(rows: Any, dtype: Any = np.float64, absent: float = 0.0) -> np.ndarray:
    """Round to `dtype` as the library does, and transpose. `absent` fills a sparse matrix."""
    if scipy.sparse.issparse(rows):
        stored = rows.tocoo(copy=True)
        stored.sum_duplicates()
        rows = np.full(rows.shape, absent)
        rows[stored.row, stored.col] = stored.data
    elif hasattr(rows, "iloc"):
        rows = rows.to_numpy(dtype, na_value=np.nan)
    with np.errstate(over="ignore"):
        return np.array(np.asarray(rows, dtype).T, np.float64, order="C")


def with_both_classes(response: Any) -> np.ndarray:
    """Give a column of probabilities of the second class its complement."""
    response = np.asarray(response, float)
    return np.column_stack([1 - response, response]) if response.ndim == 1 else response


def set_bits(words: np.ndarray) -> np.ndarray:
    """Return the members of a bit set of 32-bit words."""
    return np.flatnonzero(np.unpackbits(np.array(words, "<u4").view(np.uint8), bitorder="little"))


def bit_set(members: np.ndarray, n_words: int) -> np.ndarray:
    """Do the reverse."""
    return np.packbits(np.isin(np.arange(32 * n_words), members), bitorder="little").view("<u4")
