"""A user's rows: checked once, and encoded as the trees read them."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import scipy.sparse
from sklearn.utils import _safe_indexing  # public despite its name
from sklearn.utils.validation import column_or_1d

from boostprune.core.checks import check_row_order, check_weights, count_rows
from boostprune.core.wrappers import Shell
from boostprune.scoring.ranking import query_codes
from boostprune.trees.formats.base import Format
from boostprune.trees.tree_sum import TreeSum

BLOCK_CELLS, KEPT_CELLS = 4_000_000, 40_000_000  # encoded at a time, and kept once encoded
_CHECKED_ROWS, _CHECKED_ALONE = 10_000, 3


def take_rows(X: Any, rows: np.ndarray | slice) -> Any:
    """Return some rows of any kind of table."""
    return X.tocsr()[rows] if scipy.sparse.issparse(X) else _safe_indexing(X, rows)


def as_pandas(X: Any) -> Any:
    """Turn a table of polars into one of pandas, and leave any other alone."""
    return X.to_pandas() if type(X).__module__.startswith("polars") else X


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
        given = {"y": y, "sample_weight": weights, "offset": offset, "groups": groups}
        check_row_order(X, {f"{name}{of}": column for name, column in given.items()})
        weights = check_weights(weights, n_rows, f"sample_weight{of}")
        names = output_names(y) if self.format.is_several else ()
        y = None if y is None else self._labels(y, of)
        if y is not None and len(y) != n_rows:
            raise ValueError(f"X{of} has {n_rows} rows and y has {len(y)}.")
        rows = Rows(
            Table(self, X, n_rows),
            y,
            None if y is None else self._truth(y, of),
            np.ones(n_rows) if weights is None else weights,
            None if offset is None else self._offset(offset, n_rows, of),
            self._queries(groups, y is not None, n_rows, of),
            names,
        )
        return rows if rows.weights.all() else rows.take(np.flatnonzero(rows.weights))

    def of_part(self, place: int, target_transformer: Any = None) -> "Reader":
        """Return the reader for one of the format's `parts`."""
        part, steps = self.format.parts[place], self.shell.steps + self.format.steps_before(place)
        return Reader(Shell(part.model, steps, lambda core: core, target_transformer), part)

    def _labels(self, y: Any, of: str) -> np.ndarray:
        if not self.format.is_several:
            return column_or_1d(y)
        return labels_by_output(y, len(self.format.parts), f"y{of}")

    def _queries(self, groups: Any, has_labels: bool, n_rows: int, of: str) -> np.ndarray | None:
        if not self.format.is_ranker and groups is not None:
            raise ValueError(f"groups{of} is for a ranker, and this model is none. Leave it out.")
        if self.format.is_ranker and groups is None and has_labels:
            where = ', as in validation={"X": ..., "y": ..., "groups": ...}' * bool(of)
            raise ValueError(f"A ranker's y{of} needs groups: each row's query id{where}.")
        return None if groups is None else query_codes(groups, n_rows, f"groups{of}")

    def _truth(self, y: np.ndarray, of: str) -> np.ndarray:
        if (transformer := self.shell.target_transformer) is not None:
            y = np.reshape(transformer.transform(np.asarray(y, float).reshape(len(y), -1)), y.shape)
        if not self.format.is_several:
            return _as_outputs(self.format, y, f"y{of}")
        columns = enumerate(zip(self.format.parts, self.format.divided(y), strict=True))
        return np.hstack([_as_outputs(*each, f"Column {k} of y{of}") for k, each in columns])

    def _offset(self, offset: Any, n_rows: int, of: str) -> np.ndarray:
        if self.format.parts:
            raise ValueError("offset is for one output. Leave it and y out, to imitate the trees.")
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


def labels_by_output(y: Any, count: int, name: str) -> np.ndarray:
    """Return labels as an array with a column for each of so many outputs."""
    y = y.toarray() if scipy.sparse.issparse(y) else np.asarray(y)
    if y.shape[1:] != (count,):
        raise ValueError(
            f"{name} needs a column for each of the model's {count} outputs, but has the shape "
            f"{y.shape}."
        )
    return y


def output_names(y: Any) -> tuple:
    """Return the names of the columns of y, if it has any and they differ."""
    names = tuple(getattr(y, "columns", ()))
    return names if len(set(names)) == len(names) else ()


def _as_outputs(model: Format, y: np.ndarray, name: str) -> np.ndarray:
    """Return checked labels as a model of one output would give them."""
    targets = model.targets(y, name)
    if model.classes is None:
        if (model.tree_sum.link.is_positive or model.is_ranker) and targets.min() < 0:
            raise ValueError(f"{name} has negative values, which this objective cannot predict.")
        return targets[:, None]
    if targets.dtype.kind == "f":
        return np.column_stack([1 - targets, targets])
    return 1.0 * (targets[:, None] == np.arange(len(model.classes)))


class Table:
    """X, and what the original makes of it. Each of those is worked out once, when first needed.

    `columns` and `raw` can be given if they are known already.
    """

    def __init__(
        self,
        reader: Reader,
        X: Any,
        n_rows: int,
        columns: np.ndarray | None = None,
        raw: np.ndarray | None = None,
    ) -> None:
        self.reader, self.X, self.n_rows, self._columns, self._raw = reader, X, n_rows, columns, raw

    def take(self, rows: np.ndarray | slice) -> "Table":
        """Keep some rows, with what is known of them."""
        X = take_rows(self.X, rows)
        columns = None if self._columns is None else np.ascontiguousarray(self._columns[:, rows])
        raw = None if self._raw is None else self._raw[rows]
        return Table(self.reader, X, count_rows(X), columns, raw)

    def blocks(self) -> Iterator["Table"]:
        """Yield the rows in parts that take little memory when all their features are dense."""
        size = max(BLOCK_CELLS // self.reader.format.n_features, 1)
        if self.n_rows <= size:
            yield self
        else:
            yield from (self.take(slice(at, at + size)) for at in range(0, self.n_rows, size))

    @cached_property
    def inner(self) -> Any:
        """The rows as the trees' own model takes them."""
        inner = as_pandas(self.reader.shell.transform(self.X))
        self.reader.format.check_columns(inner)
        return inner

    @property
    def columns(self) -> np.ndarray:
        """The floats that the trees compare, shaped (used columns, rows)."""
        if self._columns is None:
            encode, used = self.reader.format.encode, self.reader.used
            parts = [encode(block.inner)[used] for block in self.blocks()]
            self._columns = parts[0] if len(parts) == 1 else np.hstack(parts)
        return self._columns

    @property
    def raw(self) -> np.ndarray:
        """The original's sum, without any offset."""
        if self._raw is None:
            self._raw = self.sum_of(self.reader.format.tree_sum)
        return self._raw

    def sum_of(self, model: TreeSum) -> np.ndarray:
        """Return the raw sum of a model that tests only the original's columns."""
        is_kept = self._columns is not None or self.n_rows * len(self.reader.used) <= KEPT_CELLS
        compact, parts = model.with_only(self.reader.used), [self] if is_kept else self.blocks()
        return np.vstack([compact.raw(part.columns) for part in parts])


@dataclass(frozen=True, eq=False)
class Rows:
    """A table, and what the user gave for each of its rows.

    Attributes
    ----------
    y : ndarray of shape (rows,) or (rows, outputs), or None
    truth : ndarray of shape (rows, columns) or None
        y as the trees' outputs would be if they were right.
    weights : ndarray of shape (rows,)
    offset : ndarray of shape (rows, outputs) or None
        As the library takes it.
    queries : ndarray of shape (rows,) or None
        The code of each row's query, for a ranker.
    names : tuple
        Of several outputs, if y gave them.
    """

    table: Table
    y: np.ndarray | None
    truth: np.ndarray | None
    weights: np.ndarray
    offset: np.ndarray | None
    queries: np.ndarray | None = None
    names: tuple = ()

    def __len__(self) -> int:
        return len(self.weights)

    @property
    def reader(self) -> Reader:
        """How the original takes these rows."""
        return self.table.reader

    def take(self, rows: np.ndarray | slice) -> "Rows":
        """Keep some rows."""
        given = self.y, self.truth, self.offset, self.queries
        y, truth, offset, queries = (None if each is None else each[rows] for each in given)
        return Rows(
            self.table.take(rows), y, truth, self.weights[rows], offset, queries, self.names
        )

    def spaced(self, most: int) -> np.ndarray:
        """Return the positions of at most so many rows, evenly spaced."""
        return np.arange(0, len(self), len(self) // most + 1)

    def unlabelled(self) -> "Rows":
        """Return the same rows without y."""
        return replace(self, y=None, truth=None)

    def moved_to(self, columns: np.ndarray) -> "Rows":
        """Return synthetic rows with these cells, and with the weights and offsets of their own."""
        table = Table(self.reader, self.table.X, len(self), columns)
        return Rows(table, None, None, self.weights, self.offset)

    @cached_property
    def raw_offset(self) -> np.ndarray | None:
        """What the offset adds to a tree sum."""
        return None if self.offset is None else self.reader.format.raw_offset(self.offset)

    @cached_property
    def answers(self) -> np.ndarray:
        """The original's outputs."""
        return self.linked(self.reader.format.tree_sum, self.table.raw)

    def outputs(self, model: TreeSum) -> np.ndarray:
        """Return the outputs of a model that tests only the original's columns."""
        return self.linked(model, self.table.sum_of(model))

    def linked(self, model: TreeSum, raw: np.ndarray) -> np.ndarray:
        """Return the outputs for a model's raw sum, under the offset."""
        return model.link.outputs(raw if self.raw_offset is None else raw + self.raw_offset)

    def check_trees(self, model_format: Format, model: Any, tree_sum: TreeSum, when: str) -> None:
        """Raise an error unless a native model answers some of the rows as a tree sum does.

        A library can route a single row by other code than a batch, so both are tried.
        """
        most = min(_CHECKED_ROWS, BLOCK_CELLS // model_format.n_features)
        batch = self.table.take(self.spaced(most))
        alone = (batch.take(np.array([row])) for row in range(min(_CHECKED_ALONE, batch.n_rows)))
        for X in (table.inner for table in (batch, *alone)):
            model_format.check(model, tree_sum, X, model_format.encode(X), when)
