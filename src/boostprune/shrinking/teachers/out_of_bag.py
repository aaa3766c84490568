"""A forest's answers from only those trees that did not train on a row.

A fully grown tree recalls the labels of its own rows, so a student of those answers copies noise.
"""

from dataclasses import dataclass

import numpy as np

from boostprune.shrinking.task import Task
from boostprune.trees.tree_sum import TreeSum

MOST_DRAWS = 200_000_000  # trees times rows, whose bags the library lists all at once
FEWEST_TREES = 5  # out of a row's bag on average, or their answer is mostly noise
_CHECKED_TREES = 3


@dataclass(frozen=True)
class OutOfBag:
    """A forest on its used columns. `is_unseen` is shaped (trees, rows of the task's sample)."""

    forest: TreeSum
    is_unseen: np.ndarray

    @classmethod
    def of(cls, task: Task) -> "OutOfBag | None":
        """Return None unless X is the table that the forest drew its bags from, row for row."""
        model, n_rows = task.shell.core, len(task.everything)
        n_trees = len(task.original.trees)
        if not getattr(model, "bootstrap", False) or getattr(model, "_n_samples", 0) != n_rows:
            return None
        if n_trees * n_rows > MOST_DRAWS:
            return None
        is_unseen = np.ones((n_trees, n_rows), bool)
        for of_tree, bag in zip(is_unseen, model.estimators_samples_, strict=True):
            of_tree[bag] = False
        if is_unseen.sum() < FEWEST_TREES * n_rows or not _fills_the_leaves(task, ~is_unseen):
            return None
        return cls(task.original.with_only(task.bins.columns), is_unseen[:, task.sampled])

    def raw(self, columns: np.ndarray, sources: np.ndarray) -> np.ndarray:
        """Answer rows, each by the trees that did not see the real row that it was made from."""
        is_asked = self.is_unseen[:, sources]
        is_asked[:, ~is_asked.any(axis=0)] = True
        total = np.zeros((len(sources), len(self.forest.base)))
        for tree, asked in zip(self.forest.trees, is_asked, strict=True):
            own = np.zeros_like(total)
            tree.add_to(own, columns)
            total += own * asked[:, None]
        return self.forest.base + total / is_asked.mean(axis=0)[:, None]


def _fills_the_leaves(task: Task, is_seen: np.ndarray) -> bool:
    """Whether the rows in some trees' bags reach each leaf as often as they did in training."""
    trees = [tree.tree_ for tree in task.shell.core.estimators_[:_CHECKED_TREES]]
    blocks = (task.format.encode(block.inner).T for block in task.everything.table.blocks())
    leaves = np.hstack([[tree.apply(rows.astype(np.float32)) for tree in trees] for rows in blocks])
    return all(
        np.array_equal(
            np.bincount(reached[seen], minlength=tree.node_count),
            tree.n_node_samples * (tree.children_left < 0),
        )
        for tree, reached, seen in zip(trees, leaves, is_seen, strict=False)
    )
