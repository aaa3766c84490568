"""One tree model and its rows: read and checked, scored, and written back."""

from functools import cached_property
from typing import Any

import numpy as np
import scipy.sparse
from sklearn.utils import _safe_indexing as take_rows  # public despite its name
from sklearn.utils.validation import column_or_1d

from boostprune.core.checks import check_targets, check_weights, count_rows
from boostprune.core.names import check_choice
from boostprune.core.wrappers import unwrap
from boostprune.scoring.estimate import Estimate
from boostprune.scoring.metrics import ROOT_BRIER
from boostprune.scoring.scorer import Scorer
from boostprune.shrinking.solver.path import Paths
from boostprune.shrinking.solver.search import Search
from boostprune.trees.formats.base import Format
from boostprune.trees.formats.dispatch import open_model
from boostprune.trees.formats.sklearn_histogram import boosting_in_place_of
from boostprune.trees.tree_sum import TreeSum

MAX_LEAVES, MAX_TREES, MAX_FEATURES, MAX_OUTPUTS = 20_000_000, 50_000, 20_000, 200
MOST_ROWS, MOST_CELLS = 40_000, 20_000_000  # of more, a sample is used
MOST_ROWS_TIMES_TREES = 120_000_000  # each tree holds an order of the real and the made-up rows
CHECKED_ROWS, SINGLE_ROWS = 10_000, 3
WORST_FIT = 2.0  # squared error over variance, beyond which y is not what the model predicts
WORST_CORRELATION = -0.3  # of probabilities and labels, likewise


class Rows:
    """Rows as the user gave them (`X`), as the trees' model takes them, and encoded."""

    def __init__(self, run: "Shrinking", X: Any, y: Any, weights: Any) -> None:
        self.X, self.y, self.weights = X, y, weights
        self.inner = run.shell.transform(X)
        run.format.check_columns(self.inner)
        self.columns = run.format.encode(self.inner)


class Shrinking:
    """Reading fails at once if the model cannot be shrunk, or if its trees were misread."""

    def __init__(
        self, model: Any, X: Any, y: Any, weights: Any, form: str, random_state: Any
    ) -> None:
        check_choice("form", form, ("same", "free"))
        self.shell, self.rng = unwrap(model), np.random.default_rng(random_state)
        self.format = self.writer = open_model(self.shell.core, is_free=form == "free")
        self.original, self.classes = self.format.tree_sum, self.format.classes
        if form == "free" and self.original.link == "average":
            self.writer = boosting_in_place_of(self.shell.core)
        n_features = getattr(self.shell.core, "n_features_in_", 0) or max(np.shape(X)[1:] or (1,))
        self._check_limits(n_features)
        most = min(MOST_ROWS, MOST_CELLS // max(n_features, 8 * len(self.original.base)))
        most = min(most, MOST_ROWS_TIMES_TREES // len(self.original.trees))
        self.training = self.rows(X, y, weights, "", most)
        self._check(self.format, self.shell.core, self.original, "As read")

    def rows(self, X: Any, y: Any, weights: Any, of: str, most: int | None = None) -> Rows:
        """Check rows, and keep at most a random `most` of them. `of` names them in an error."""
        if type(X).__name__.endswith(("DMatrix", "Dataset", "Pool")):
            raise TypeError(
                f"X{of} is a {type(X).__name__}. Pass the table or array that it holds."
            )
        X, n_rows = X.tocsr() if scipy.sparse.issparse(X) else X, count_rows(X)
        if not n_rows:
            raise ValueError(f"X{of} has no rows.")
        weights = check_weights(weights, n_rows, f"sample_weight{of}")
        y = None if y is None else self._checked_targets(column_or_1d(y), n_rows, of)
        if most is not None and (n_rows > most or (weights is not None and not weights.all())):
            counted = np.arange(n_rows) if weights is None else np.flatnonzero(weights)
            kept = np.sort(self.rng.permutation(counted)[:most])
            X, y, weights = (
                None if own is None else take_rows(own, kept) for own in (X, y, weights)
            )
        return Rows(self, X, y, weights)

    def validation(self, rows: Any) -> Rows:
        """Check the argument of that name."""
        if not isinstance(rows, tuple | list) or len(rows) not in (2, 3) or rows[1] is None:
            raise ValueError("validation must be (X, y) or (X, y, sample_weight).")
        return self.rows(rows[0], rows[1], rows[2] if len(rows) == 3 else None, " of validation")

    @cached_property
    def paths(self) -> Paths:
        """The ways to smaller models."""
        rows, truth = self.training, None
        if rows.y is not None and self.format.fits_the_mean:
            truth = self.format.label_codes(rows.y)[:, None]
            if self.classes is not None:
                truth = 1.0 * (truth == np.arange(len(self.classes)))
                self._check_labels(truth)
                truth = truth[:, -len(self.original.base) :]
            else:
                self._check_fit(truth)
        weights = np.ones(rows.columns.shape[1]) if rows.weights is None else rows.weights
        return Paths(self.original, self.writer.tree_sum, rows.columns, truth, weights, self.rng)

    @cached_property
    def search(self) -> Search:
        """The search along those."""
        return Search(self.paths)

    def judge(self, rows: Rows, scoring: Any, positive: Any = 1) -> "Judge":
        """Return the score on some rows. Without targets, the original's answers stand in."""
        y, classes = rows.y, None if self.classes is None else np.sort(self.classes)
        if y is None:
            outputs = self.original.outputs(rows.columns)
            y = outputs[:, 0] if self.classes is None else self.classes[outputs.argmax(axis=1)]
            scoring = scoring or (None if self.classes is None else "accuracy")
        scoring = scoring or ("neg_root_mean_squared_error" if classes is None else ROOT_BRIER)
        scorer = Scorer(scoring, classes, rows.X, y, rows.weights, positive=positive)
        return Judge(
            rows, scorer, np.arange(1) if self.classes is None else np.argsort(self.classes)
        )

    def write(self, tree_sum: TreeSum, writer: Format | None = None) -> Any:
        """Return the native model without its wrappers, after reloading and checking it."""
        writer = writer or self.writer
        model = writer.write(tree_sum.recounted(self.training.columns))
        self._check(writer, writer.reloaded(model), tree_sum, "As written")
        return model

    def _check(self, own: Format, model: Any, tree_sum: TreeSum, when: str) -> None:
        """A library can route a single row by other code than a batch."""
        n_rows = self.training.columns.shape[1]
        batch = np.arange(0, n_rows, n_rows // CHECKED_ROWS + 1)
        for rows in (batch, *batch[:SINGLE_ROWS, None]):
            X = take_rows(self.training.inner, rows)
            is_known = own is self.format
            columns = self.training.columns.take(rows, axis=1) if is_known else own.encode(X)
            own.check(model, tree_sum, X, columns, when)

    def _check_limits(self, n_features: int) -> None:
        for count, limit, what in (
            (self.original.n_leaves, MAX_LEAVES, "leaves"),
            (len(self.original.trees), MAX_TREES, "trees"),
            (len(self.original.base), MAX_OUTPUTS, "classes"),
            (n_features, MAX_FEATURES, "features"),
        ):
            if count > limit:
                raise ValueError(f"The model has {count:,} {what}; the limit is {limit:,}.")

    def _checked_targets(self, y: np.ndarray, n_rows: int, of: str) -> np.ndarray:
        check_targets(y, n_rows, self.classes, f"y{of}")
        if self.original.link == "log" and y.min() < 0:
            raise ValueError(f"y{of} has negative values, which this objective cannot predict.")
        return y

    def _check_labels(self, truth: np.ndarray) -> None:
        if np.count_nonzero(truth.any(axis=0)) < 2:
            raise ValueError("y has one class only. Pass rows of every class, or leave y out.")
        outputs = self.original.outputs(self.training.columns)
        said, true = outputs - outputs.mean(axis=0), truth - truth.mean(axis=0)
        if np.vdot(said, true) < WORST_CORRELATION * np.linalg.norm(said) * np.linalg.norm(true):
            raise ValueError(
                "The model gives the labels of y less probability than chance would. Are the "
                "classes coded otherwise than in training? Leave y out to imitate it."
            )

    def _check_fit(self, truth: np.ndarray) -> None:
        error = np.mean(np.square(self.original.outputs(self.training.columns) - truth))
        if error > WORST_FIT * truth.var() > 0:
            raise ValueError(
                "The model predicts y far worse than a constant does. Was it trained on another "
                "scale, with an offset or with a custom objective? Leave y out to imitate it."
            )


class Judge:
    """Scores tree sums on rows that are encoded once."""

    def __init__(self, rows: Rows, scorer: Scorer, order: np.ndarray) -> None:
        self.rows, self.scorer, self.order = rows, scorer, order

    def __call__(self, tree_sum: TreeSum, columns: np.ndarray | None = None) -> Estimate:
        """`columns` are the same rows under another model's encoding."""
        return self.of_outputs(tree_sum.outputs(self.rows.columns if columns is None else columns))

    def of_outputs(self, outputs: np.ndarray) -> Estimate:
        """Score outputs whose classes stand in the model's order."""
        return self.scorer.of_outputs(outputs[:, self.order])
