"""What a tree sum's own trees say about the constraints that it was trained under."""

from collections import defaultdict

import numpy as np

from boostprune.core.kernel import kernel
from boostprune.trees.tree_sum import Tree, TreeSum


def monotone_columns(model: TreeSum) -> dict[int, int]:
    """Return +1 or -1 for each column in which every tree is monotone in that direction.

    The test is the one that the libraries enforce: at each split on the column, no leaf of one
    side is above any leaf of the other. The last output stands for a vector.
    """
    n_columns = model.used_columns.max(initial=0) + 1
    may_rise, may_fall = np.ones((2, n_columns), bool)
    for tree in model.trees:
        low, high = tree.value[:, -1].copy(), tree.value[:, -1].copy()
        _ranges(tree.left, low, high)
        splits = np.flatnonzero(tree.left >= 0)
        left, right, columns = tree.left[splits], tree.right[splits], tree.feature[splits]
        may_rise[columns[high[left] > low[right]]] = False
        may_fall[columns[high[right] > low[left]]] = False
        categorical = tree.feature[list(tree.categories)]
        may_rise[categorical] = may_fall[categorical] = False
    return {
        column: 1 if may_rise[column] else -1
        for column in np.flatnonzero(may_rise != may_fall).tolist()
    }


def path_columns(model: TreeSum) -> set[frozenset[int]]:
    """Return the sets of columns that are tested on the way to some leaf."""
    return {columns for tree in model.trees for columns in _paths(tree)}


def partners(model: TreeSum) -> dict[int, set[int]]:
    """Return for each column those that share a path with it, itself included."""
    found: dict[int, set[int]] = defaultdict(set)
    for columns in path_columns(model):
        for column in columns:
            found[column] |= columns
    return dict(found)


def _paths(tree: Tree) -> list[frozenset[int]]:
    above: list[frozenset[int]] = [frozenset()]
    ends = []
    for node, (left, column) in enumerate(
        zip(tree.left.tolist(), tree.feature.tolist(), strict=True)
    ):
        if left < 0:
            ends.append(above[node])
        else:  # in a tidy tree, the next two nodes to be listed are its children
            above += [above[node] | {column}] * 2
    return ends


@kernel
def _ranges(left: np.ndarray, low: np.ndarray, high: np.ndarray) -> None:
    """Fill in the least and the greatest leaf below each inner node."""
    for node in range(len(left) - 1, -1, -1):
        child = left[node]
        if child >= 0:
            low[node] = min(low[child], low[child + 1])
            high[node] = max(high[child], high[child + 1])
