"""A user's rows: checked once, and encoded as the trees read them."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import scipy.sparse
from sklearn.utils import _safe_indexing  # public despite its name
from sklearn.utils.validation import column_or_1d

from boostprune.core.checks import check_weights, count_rows
from boostprune.core.wrappers import Shell
from boostprune.scoring.estimate import deal_groups
from boostprune.scoring.ranking import query_codes
from boostprune.trees.formats.base import RANKING, Format
from boostprune.trees.tree_sum import TreeSum

BLOCK_CELLS, KEPT_CELLS = 4_000_000, 40_000_000  # encoded at a time, and kept once encoded


def take_rows(X: Any, rows: np.ndarray | slice) -> Any:
    """Return some rows of any kind of table."""
    return X.tocsr()[rows] if scipy.sparse.issparse(X) else _safe_indexing(X, rows)


@dataclass(frozen=True)
class Reader:
    """How a model takes rows: through the steps of `shell`, and then as `format` encodes them."""

    shell: Shell
    format: Format

    @cached_property
    def used(self) -> np.ndarray:
        """The only columns that are kept, since no tree tests the others."""
        used = self.format.tree_sum.used_columns
        return used if len(used) else np.zeros(1, int)

    def rows(
        self, X: Any, y: Any, weights: Any, offset: Any, of: str = "", groups: Any = None
    ) -> "Rows":
        """Check rows, and leave out those of no weight. `of` names them in an error."""
        if type(X).__name__.endswith(("DMatrix", "Dataset", "Pool")):
            raise TypeError(
                f"X{of} is a {type(X).__name__}. Pass the table or array that it holds."
            )
        X, n_rows = X.tocsr() if scipy.sparse.issparse(X) else X, count_rows(X)
        if not n_rows:
            raise ValueError(f"X{of} has no rows.")
        weights = check_weights(weights, n_rows, f"sample_weight{of}")
        y = None if y is None else column_or_1d(y)
        if y is not None and len(y) != n_rows:
            raise ValueError(f"X{of} has {n_rows} rows and y has {len(y)}.")
        rows = Rows(
            self,
            X,
            y,
            None if y is None else self._truth(y, of),
            np.ones(n_rows) if weights is None else weights,
            None if offset is None else self._offset(offset, n_rows, of),
            self._queries(groups, y is not None, n_rows, of),
        )
        return rows if rows.weights.all() else rows.take(np.flatnonzero(rows.weights))

    def _queries(self, groups: Any, has_labels: bool, n_rows: int, of: str) -> np.ndarray | None:
        if self.format.loss != RANKING and groups is not None:
            raise ValueError(f"groups{of} is for a ranker, and this model is none. Leave it out.")
        if self.format.loss == RANKING and groups is None and has_labels:
            where = ', as in validation={"X": ..., "y": ..., "groups": ...}' * bool(of)
            raise ValueError(f"A ranker's y{of} needs groups: each row's query id{where}.")
        return None if groups is None else query_codes(groups, n_rows, f"groups{of}")

    def _truth(self, y: np.ndarray, of: str) -> np.ndarray:
        if self.shell.target_transformer is not None:
            y = np.ravel(self.shell.target_transformer.transform(np.asarray(y, float)[:, None]))
        targets, classes = self.format.targets(y, f"y{of}"), self.format.classes
        if classes is None:
            is_positive = (
                self.format.tree_sum.link in ("log", "positive") or self.format.loss == RANKING
            )
            if is_positive and targets.min() < 0:
                raise ValueError(f"y{of} has negative values, which this objective cannot predict.")
            return targets[:, None]
        if targets.dtype.kind == "f":
            return np.column_stack([1 - targets, targets])
        return 1.0 * (targets[:, None] == np.arange(len(classes)))

    def _offset(self, offset: Any, n_rows: int, of: str) -> np.ndarray:
        if self.format.is_forest:
            raise ValueError("A forest cannot have been trained with an offset. Leave it out.")
        offset, shape = np.asarray(offset, float), (n_rows, len(self.format.tree_sum.base))
        offset = offset[:, None] if offset.ndim == 1 else offset
        if offset.shape != shape or not np.isfinite(offset).all():
            raise ValueError(
                f"offset{of} must be finite and of shape {shape[: 1 + (shape[1] > 1)]}, with a "
                f"value for each row and output, but has shape {np.squeeze(offset).shape}."
            )
        return offset


@dataclass(frozen=True)
class Rows:
    """`X`, `y` and `offset` are as the user gave them. `truth` is y in the shape of the outputs."""

    reader: Reader
    X: Any
    y: np.ndarray | None
    truth: np.ndarray | None
    weights: np.ndarray
    offset: np.ndarray | None
    queries: np.ndarray | None = None  # a ranker's

    def __len__(self) -> int:
        return len(self.weights)

    def take(self, rows: np.ndarray | slice) -> "Rows":
        """Keep some rows."""
        arrays = (
            None if a is None else a[rows]
            for a in (self.y, self.truth, self.weights, self.offset, self.queries)
        )
        taken = Rows(self.reader, take_rows(self.X, rows), *arrays)  # type: ignore[arg-type]
        if "columns" in vars(self):
            vars(taken)["columns"] = np.ascontiguousarray(self.columns[:, rows])
        if "raw" in vars(self):
            vars(taken)["raw"] = self.raw[rows]
        return taken

    def changed(self, **fields: Any) -> "Rows":
        """Replace labels or weights, and keep what has been worked out from X."""
        rows = replace(self, **fields)
        vars(rows).update({k: v for k, v in vars(self).items() if k in ("inner", "columns", "raw")})
        return rows

    @cached_property
    def inner(self) -> Any:
        """The rows as the trees' own model takes them."""
        inner = self.reader.shell.transform(self.X)
        if type(inner).__module__.startswith("polars"):
            inner = inner.to_pandas()
        self.reader.format.check_columns(inner)
        return inner

    @cached_property
    def columns(self) -> np.ndarray:
        """The floats that the trees compare, shaped (used columns, rows)."""
        reader = self.reader
        parts = [reader.format.encode(block.inner)[reader.used] for block in self.blocks()]
        return parts[0] if len(parts) == 1 else np.hstack(parts)

    def blocks(self) -> Iterator["Rows"]:
        """Yield the rows in parts that take little memory when all their features are dense."""
        size = max(BLOCK_CELLS // self.reader.format.n_features, 1)
        if len(self) <= size:
            yield self
        else:
            yield from (
                self.take(slice(start, start + size)) for start in range(0, len(self), size)
            )

    @cached_property
    def raw_offset(self) -> np.ndarray | None:
        """What the offset adds to a tree sum."""
        return None if self.offset is None else self.reader.format.raw_offset(self.offset)

    @cached_property
    def answers(self) -> np.ndarray:
        """The original's outputs."""
        return self._linked(self.reader.format.tree_sum, self.raw)

    @cached_property
    def raw(self) -> np.ndarray:
        """The original's sum, without the offset."""
        return self._sum(self.reader.format.tree_sum)

    def outputs(self, model: TreeSum) -> np.ndarray:
        """Return the outputs of a model that tests only the original's columns."""
        return self._linked(model, self._sum(model))

    def _sum(self, model: TreeSum) -> np.ndarray:
        is_kept = "columns" in vars(self) or len(self) * len(self.reader.used) <= KEPT_CELLS
        compact = model.with_only(self.reader.used)
        return np.vstack(
            [compact.raw(rows.columns) for rows in ([self] if is_kept else self.blocks())]
        )

    def _linked(self, model: TreeSum, raw: np.ndarray) -> np.ndarray:
        return model.linked(raw if self.raw_offset is None else raw + self.raw_offset)

    @cached_property
    def groups(self) -> np.ndarray:
        """The parts that are left out in turn, for an interval."""
        if self.queries is not None:
            codes = np.unique(self.queries, return_inverse=True)[1]
            return deal_groups(codes.max() + 1, None)[codes]
        has_classes = self.truth is not None and self.truth.shape[1] > 1
        return deal_groups(len(self), self.truth.argmax(axis=1) if has_classes else None)  # type: ignore[union-attr]
