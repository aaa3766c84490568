"""Count the splits that a row passes, which is what a prediction's time depends on."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from boostprune.core.checks import count_rows
from boostprune.shrinking.rows import KEPT_CELLS, Rows, Table
from boostprune.trees.formats.base import Format
from boostprune.trees.tree_sum import TreeSum

_SAMPLED_ROWS = 50_000


@dataclass(frozen=True)
class ComparisonCounter:
    """Gives the mean number of splits that a row of `table` passes, in all trees of a model."""

    table: Table

    @classmethod
    def of(cls, X: Any, rows: Rows) -> "ComparisonCounter":
        """Count on every row of X. `rows` lack those of no weight, which take time all the same."""
        n_rows = count_rows(X)
        return cls(rows.table if len(rows) == n_rows else Table(rows.reader, X, n_rows))

    @cached_property
    def on_a_sample(self) -> "ComparisonCounter":
        """A counter that is quick however large X is, for figures that are only shown."""
        if self.table.n_rows <= _SAMPLED_ROWS:
            return self
        rows = np.random.default_rng(0).choice(self.table.n_rows, _SAMPLED_ROWS, replace=False)
        return ComparisonCounter(self.table.take(np.sort(rows)))

    def __call__(self, model: TreeSum, encoder: Format | None = None) -> float:
        """Count for a model that tests only the original's columns, or those of an `encoder`."""
        pairs = zip(model.trees, self.in_leaves(model, encoder), strict=True)
        total = sum(counts @ tree.described()[2] for tree, counts in pairs)
        return float(total) / self.table.n_rows

    def in_leaves(self, model: TreeSum, encoder: Format | None = None) -> list[np.ndarray]:
        """Return, for each tree and each of its nodes, the number of rows that end there."""
        used = self.table.reader.used if encoder is None else model.used_columns
        trees = model.with_only(used).trees
        counts = [np.zeros(len(tree.left)) for tree in trees]
        for columns in self._blocks(used, encoder):
            unused = np.zeros((columns.shape[1], len(model.base)))
            for tree, of_tree in zip(trees, counts, strict=True):
                of_tree += tree.add_to(unused, columns)
        return counts

    def _blocks(self, used: np.ndarray, encoder: Format | None) -> Iterator[np.ndarray]:
        table = self.table
        if encoder is not None:
            return (encoder.encode(block.inner)[used] for block in table.blocks())
        is_kept = table.n_rows * len(used) <= KEPT_CELLS
        return (block.columns for block in ([table] if is_kept else table.blocks()))
