"""A forest's answers from only those trees that did not train on a row.

A fully grown tree recalls the labels of its own rows, so a student of those answers copies noise.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from boostprune.shrinking.task import Task
from boostprune.trees.tree_sum import TreeSum

MOST_DRAWS = 200_000_000  # trees times rows, whose bags the library lists all at once
FEWEST_TREES = 3  # out of a row's bag, or their answer is mostly noise and all trees answer
MOST_UNANSWERED = 0.02  # the share of such rows, if the answers are to be scored
MOST_MISLABELLED = 0.02  # the share of rows that y may label otherwise than the forest's own did
_CHECKED_TREES = 3


@dataclass(frozen=True)
class OutOfBag:
    """A forest on its used columns. `is_unseen` is shaped (trees, rows of the task's sample).

    `has_other_labels` says that y is not what the forest learnt for these very rows.
    """

    forest: TreeSum
    is_unseen: np.ndarray
    has_other_labels: bool

    @classmethod
    def of(cls, task: Task) -> "OutOfBag | None":
        """Return None unless X is the table that the forest drew its bags from, row for row."""
        model, n_rows = task.shell.core, len(task.everything)
        n_trees = len(task.original.trees)
        if not getattr(model, "bootstrap", False) or getattr(model, "_n_samples", 0) != n_rows:
            return None
        if n_trees * n_rows > MOST_DRAWS:
            return None
        is_seen = np.zeros((n_trees, n_rows), bool)
        for of_tree, bag in zip(is_seen, model.estimators_samples_, strict=True):
            of_tree[bag] = True
        checked = list(_bags_in_leaves(task, is_seen))
        if not all(bag.fills_the_leaves for bag in checked):
            return None
        is_seen = is_seen[:, task.sampled]
        for of_tree in is_seen:
            of_tree[:] = np.isin(task.twins, task.twins[of_tree])
        truth = task.everything.truth
        is_other = truth is not None and not task.format.monotone
        is_other = is_other and any(bag.mislabelled(truth) > MOST_MISLABELLED for bag in checked)
        return cls(task.original.with_only(task.bins.columns), ~is_seen, is_other)

    @property
    def is_complete(self) -> bool:
        """Whether nearly all rows have enough trees that did not see them."""
        return bool(np.mean(self.is_unseen.sum(axis=0) < FEWEST_TREES) <= MOST_UNANSWERED)

    def raw(self, columns: np.ndarray, sources: np.ndarray) -> np.ndarray:
        """Answer rows, each by the trees that did not see the real row that it was made from."""
        is_asked = self.is_unseen[:, sources]
        is_asked[:, is_asked.sum(axis=0) < FEWEST_TREES] = True
        total = np.zeros((len(sources), len(self.forest.base)))
        for tree, asked in zip(self.forest.trees, is_asked, strict=True):
            own = np.zeros_like(total)
            tree.add_to(own, columns)
            total += own * asked[:, None]
        return self.forest.base + total / is_asked.mean(axis=0)[:, None]


class _Bag(NamedTuple):
    """One of the library's trees, the rows of X in its bag, and the leaves that those reach."""

    tree: Any
    rows: np.ndarray
    leaves: np.ndarray

    @property
    def fills_the_leaves(self) -> bool:
        """Whether the rows reach each leaf as often as they did in training."""
        counts = np.bincount(self.leaves, minlength=self.tree.node_count)
        return np.array_equal(counts, self.tree.n_node_samples * (self.tree.children_left < 0))

    def mislabelled(self, truth: Any) -> float:
        """Return the share of the rows whose leaf holds a single label, but not theirs."""
        held, own = self.tree.value[self.leaves, 0], truth[self.rows]
        is_single = self.tree.n_node_samples[self.leaves] == 1
        if truth.shape[1] > 1:
            is_single = held.max(axis=1) == 1
        differs = np.abs(held - own).max(axis=1) > 0.01 * truth.std()
        return float(np.mean(is_single & differs))


def _bags_in_leaves(task: Task, is_seen: np.ndarray) -> Iterator[_Bag]:
    trees = [tree.tree_ for tree in task.shell.core.estimators_[:_CHECKED_TREES]]
    blocks = (task.format.encode(block.inner).T for block in task.everything.table.blocks())
    leaves = np.hstack([[tree.apply(rows.astype(np.float32)) for tree in trees] for rows in blocks])
    for tree, reached, seen in zip(trees, leaves, is_seen, strict=False):
        yield _Bag(tree, np.flatnonzero(seen), reached[seen])
