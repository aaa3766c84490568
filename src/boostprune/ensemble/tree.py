"""Binary trees as plain arrays, and the routing of rows through them."""

from typing import NamedTuple

import numpy as np
from numba import int64

from boostprune.core.kernel import inner_kernel, kernel


class Tree(NamedTuple):
    """Nodes, parents before children. The right child follows the left one."""

    left: np.ndarray  # 0 at a leaf
    feature: np.ndarray
    threshold: np.ndarray  # values up to it go left; NaN marks a categorical split
    left_categories: np.ndarray  # (nodes, words) bit set of the categories that go left
    missing_left: np.ndarray
    label: np.ndarray

    @classmethod
    def empty(cls, n_nodes: int, max_categories: int) -> "Tree":
        """Allocate nodes, with room for one category code beyond the known ones."""
        return cls(
            np.zeros(n_nodes, np.int32),
            np.zeros(n_nodes, np.int32),
            np.zeros(n_nodes),
            np.zeros((n_nodes, max_categories // 64 + 1), np.uint64),
            np.zeros(n_nodes, np.bool_),
            np.zeros(n_nodes, np.int32),
        )

    def predict(self, X: np.ndarray) -> np.ndarray:
        """Return class codes for C-ordered float64 rows with the training columns."""
        return self.route(X)[0]

    def route(self, X: np.ndarray) -> tuple[np.ndarray, int]:
        """Return those codes, and how many splits the rows pass in all."""
        labels = np.empty(len(X), np.int32)
        return labels, _route(self, X, labels)

    @property
    def n_leaves(self) -> int:
        """The size of a tree without unreachable nodes."""
        return (len(self.left) + 1) // 2

    def mean_comparisons(self, X: np.ndarray) -> float:
        """Return how many splits a row of X passes, on average."""
        return self.route(X)[1] / len(X)

    def cut(self, splits: np.ndarray) -> "Tree":
        """Copy the first tree, keeping the splits marked in `splits`."""
        kept, left = np.zeros(len(splits), np.int64), np.zeros(len(splits), np.int32)
        count = _reachable(self.left, splits, kept, left)
        return Tree(left[:count].copy(), *(array[kept[:count]] for array in self[1:]))


@inner_kernel
def _child(tree: Tree, node: int, X: np.ndarray, row: int) -> int:
    value = X[row, tree.feature[node]]
    if np.isnan(value):
        goes_left = tree.missing_left[node]
    elif np.isnan(tree.threshold[node]):
        category = np.uint64(value)
        word = tree.left_categories[node, category >> np.uint64(6)]
        goes_left = (word >> (category & np.uint64(63))) & np.uint64(1) != 0
    else:
        goes_left = value <= tree.threshold[node]
    return tree.left[node] + (not goes_left)


@inner_kernel
def leaf_of(tree: Tree, node: int, X: np.ndarray, row: int) -> int:
    """Return the leaf that a row reaches from a node."""
    while tree.left[node]:
        node = _child(tree, node, X, row)
    return node


@kernel
def _route(tree: Tree, X: np.ndarray, labels: np.ndarray) -> int:
    count = 0
    for row in range(len(X)):
        node = int64(0)
        while tree.left[node]:
            node, count = _child(tree, node, X, row), count + 1
        labels[row] = tree.label[node]
    return count


@kernel
def _reachable(left: np.ndarray, splits: np.ndarray, kept: np.ndarray, new_left: np.ndarray) -> int:
    """List the nodes that stay in `kept`, with their new left children. Return their number."""
    position, count = 0, 1
    while position < count:
        node = kept[position]
        if left[node] and splits[node]:
            new_left[position] = count
            kept[count], kept[count + 1] = left[node], left[node] + 1
            count += 2
        position += 1
    return count


@kernel
def held_out_errors(
    trees: Tree, roots: np.ndarray, X: np.ndarray, y: np.ndarray, w: np.ndarray, fold: np.ndarray
) -> np.ndarray:
    """Per node, the weight of held-out rows that it would get wrong as a leaf.

    Tree f + 1 was grown without fold f; `roots` ends with the number of nodes.
    """
    errors = np.zeros(roots[-1])
    for row in range(len(X)):
        if w[row] > 0:
            node = roots[fold[row] + 1]
            while True:
                errors[node] += w[row] * (trees.label[node] != y[row])
                if not trees.left[node]:
                    break
                node = _child(trees, node, X, row)
    return errors
