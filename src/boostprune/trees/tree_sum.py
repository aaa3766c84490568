"""The one form of every tree model: a constant plus a sum of trees, under a link."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace

import numpy as np

from boostprune.core.kernel import allow_interrupt, kernel
from boostprune.core.threads import in_parts, spans
from boostprune.trees.links import Link

_ROWS_PER_BLOCK, _ROWS_PER_PART = 8192, 32_768


@dataclass
class Tree:
    """Nodes with the root first. A row goes left if its value is at most the threshold.

    At a node in `categories`, it goes left if its code is listed there. `value` is shaped (nodes,
    width), and a leaf adds it to the outputs from `output` on. `count` is a leaf's training weight.
    """

    left: np.ndarray  # negative at a leaf
    right: np.ndarray
    feature: np.ndarray
    threshold: np.ndarray
    missing_left: np.ndarray
    value: np.ndarray
    count: np.ndarray
    categories: dict[int, np.ndarray] = field(default_factory=dict)
    output: int = 0

    @classmethod
    def constant(cls, value: np.ndarray, output: int = 0) -> "Tree":
        """Return a tree of one leaf."""
        none, zero = np.array([-1]), np.zeros(1)
        return cls(none, none, none + 1, zero, zero > 0, value[None], zero + 1, output=output)

    @property
    def n_leaves(self) -> int:
        """For a tree without unreachable nodes."""
        return (len(self.left) + 1) // 2

    @property
    def depth(self) -> int:
        """For a tidy tree, whose last node is among the deepest."""
        splits, node, depth = np.flatnonzero(self.left >= 0), len(self.left) - 1, 0
        while node:
            node, depth = splits[(node - 1) // 2], depth + 1
        return depth

    def tidy(self) -> "Tree":
        """Number the reachable nodes level by level, so that a right child follows the left."""
        depths, n_reached = [np.array([0])], 1
        while len(splits := depths[-1][self.left[depths[-1]] >= 0]):
            depths.append(np.column_stack([self.left[splits], self.right[splits]]).ravel())
            if (n_reached := n_reached + 2 * len(splits)) > len(self.left):
                raise ValueError("The model is damaged: a tree's nodes do not form a tree.")
        old = np.concatenate(depths)
        is_split, place = self.left[old] >= 0, np.full(len(self.left), -1)
        place[old] = np.arange(len(old))
        left = np.where(is_split, place[self.left[old]], -1)
        return Tree(
            left,
            np.where(is_split, left + 1, -1),
            np.where(is_split, self.feature[old], 0).astype(np.int64),
            np.where(is_split, self.threshold[old], 0).astype(float),
            is_split & (self.missing_left[old] != 0),
            np.ascontiguousarray(self.value[old], float).reshape(len(old), -1),
            self.count[old].astype(float),
            {
                int(place[node]): codes
                for node, codes in self.categories.items()
                if place[node] >= 0
            },
            self.output,
        )

    def described(self) -> tuple["Tree", np.ndarray, np.ndarray]:
        """Give the inner nodes of a tidy tree counts and mean values. Add each gain and depth."""
        count, value = np.maximum(self.count, 1e-6), self.value.copy()
        gain, depth = np.zeros(len(count)), np.zeros(len(count), np.int64)
        _describe(self.left, count, value, gain, depth)
        return replace(self, count=count, value=value), gain, depth

    def add_to(self, raw: np.ndarray, columns: np.ndarray) -> np.ndarray:
        """Add a tidy tree's values to `raw`, and return the number of rows in each leaf."""
        bounds, listed = np.zeros((len(self.left), 2), np.int64), [np.zeros(0, np.int64)]
        end = 1  # so that a stop of 0 marks a numeric split
        for node, codes in self.categories.items():
            bounds[node], end = (end - 1, end + len(codes)), end + len(codes)
            listed.append(codes)
        codes, counts = np.concatenate(listed).astype(np.int64), np.zeros(len(self.left))
        rules = self.left, self.feature, self.threshold, self.missing_left, bounds, codes
        is_listed = np.zeros(codes.max(initial=0) + 1, bool)
        _route(*rules, is_listed, columns, self.value, raw, self.output, counts)
        return counts


@dataclass
class TreeSum:
    """`base` has one entry per output.

    With `whole_rounds`, the library needs equally many trees for each output. If `is_symmetric`,
    all nodes at one depth of a tree have the same split. If `is_mean`, the trees are a forest's,
    with values that are already divided by their number.
    """

    base: np.ndarray
    trees: list[Tree]
    link: Link
    whole_rounds: bool = False
    is_symmetric: bool = False
    is_mean: bool = False

    @property
    def width(self) -> int:
        """How many outputs a leaf adds to."""
        return self.trees[0].value.shape[1]

    @property
    def n_leaves(self) -> int:
        """The size of the model."""
        return sum(tree.n_leaves for tree in self.trees)

    @property
    def depth(self) -> int:
        """The most splits that a row can pass in one tree."""
        return max(tree.depth for tree in self.trees)

    @property
    def used_columns(self) -> np.ndarray:
        """The ascending columns that some split tests."""
        return np.unique(np.concatenate([tree.feature[tree.left >= 0] for tree in self.trees]))

    def with_only(self, columns: np.ndarray) -> "TreeSum":
        """Return the same model for rows that have only these ascending columns."""
        trees = [replace(t, feature=columns.searchsorted(t.feature)) for t in self.trees]
        return replace(self, trees=trees)

    def raw(self, columns: np.ndarray) -> np.ndarray:
        """Return the sum, shaped (rows, outputs), for encoded rows shaped (features, rows)."""
        raw = np.tile(self.base.astype(float), (columns.shape[1], 1))

        def add_trees(span: slice) -> None:
            of_span = np.ascontiguousarray(columns[:, span])
            for tree in self.trees:
                tree.add_to(raw[span], of_span)

        in_parts(add_trees, spans(len(raw), _ROWS_PER_PART))
        return raw

    def outputs(self, columns: np.ndarray) -> np.ndarray:
        """Return one column of values, or a column of probabilities for each class."""
        return self.link.outputs(self.raw(columns))

    def padded(self) -> "TreeSum":
        """Add the one-leaf trees that a library needs, and order the trees round by round."""
        firsts = range(0, len(self.base), self.width)
        by_output = [[tree for tree in self.trees if tree.output == first] for first in firsts]
        n_rounds = max(map(len, by_output))
        for first, trees in zip(firsts, by_output, strict=True):
            lacking = (n_rounds if self.whole_rounds else 1) - len(trees)
            trees += [Tree.constant(np.zeros(self.width), first)] * lacking
        rounds = (
            trees[place] for place in range(n_rounds) for trees in by_output if place < len(trees)
        )
        return replace(self, trees=list(rounds))

    @property
    def n_groups(self) -> int:
        """How many trees make a round."""
        return len(self.base) // self.width

    def rounds_within(self, sizes: list[int]) -> list[int]:
        """Return the distinct numbers of first rounds that fit some ascending sizes."""
        return np.setdiff1d(np.searchsorted(self.round_totals(), sizes, side="right"), 0).tolist()

    def round_totals(self) -> np.ndarray:
        """Return the number of leaves up to the end of each round."""
        step = self.n_groups
        return np.cumsum([tree.n_leaves for tree in self.trees])[step - 1 :: step]

    def raw_by_rounds(self, columns: np.ndarray, counts: list[int]) -> Iterator[np.ndarray]:
        """Yield the `raw` of the `first_rounds` for ascending counts, adding each tree once."""
        raw, n_added = np.zeros((columns.shape[1], len(self.base))), 0
        for count in counts:
            for tree in self.trees[n_added : count * self.n_groups]:
                tree.add_to(raw, columns)
                n_added += 1
            yield self.base + raw * (len(self.trees) / n_added if self.is_mean else 1)

    def first_rounds(self, count: int) -> "TreeSum":
        """Keep the first rounds of a padded sum. A forest's are weighed anew."""
        trees = self.trees[: count * self.n_groups]
        if self.is_mean:
            trees = [replace(t, value=t.value * len(self.trees) / len(trees)) for t in trees]
        return replace(self, trees=trees)

    def as_constant(self) -> "TreeSum":
        """Join a sum in which no tree has a split."""
        zero = Tree.constant(np.zeros(self.width))
        return replace(self, base=self.raw(np.zeros((1, 1)))[0], trees=[zero]).padded()

    def recounted(self, columns: np.ndarray, which: np.ndarray) -> "TreeSum":
        """Count in every leaf the rows of `which` columns, plus one so that none is empty."""
        raw = np.zeros((columns.shape[1], len(self.base)))
        counts = [tree.add_to(raw, columns) + 1 for tree in self.with_only(which).trees]
        trees = [replace(t, count=count) for t, count in zip(self.trees, counts, strict=True)]
        return replace(self, trees=trees)


@kernel
def _describe(
    left: np.ndarray, count: np.ndarray, value: np.ndarray, gain: np.ndarray, depth: np.ndarray
) -> None:
    for node in range(len(left) - 1, -1, -1):
        child = left[node]
        if child >= 0:
            count[node] = count[child] + count[child + 1]
            share = count[child] / count[node]
            for output in range(value.shape[1]):
                gap = value[child, output] - value[child + 1, output]
                value[node, output] = value[child + 1, output] + share * gap
                gain[node] += count[node] * share * (1 - share) * gap * gap
    for node in range(len(left)):
        if left[node] >= 0:
            for child in range(left[node], left[node] + 2):
                depth[child] = depth[node] + 1


@kernel
def _route(
    left: np.ndarray,
    feature: np.ndarray,
    threshold: np.ndarray,
    missing_left: np.ndarray,
    bounds: np.ndarray,
    codes: np.ndarray,
    is_listed: np.ndarray,
    columns: np.ndarray,
    value: np.ndarray,
    raw: np.ndarray,
    output: int,
    counts: np.ndarray,
) -> None:
    """Divide a block of rows node by node, which unlike walking each row needs no branch."""
    rows, spare = np.empty(_ROWS_PER_BLOCK, np.uint32), np.empty(_ROWS_PER_BLOCK, np.uint32)
    stretches = np.zeros((len(left), 2), np.uint64)
    one = np.uint64(1)
    for first in range(0, len(raw), _ROWS_PER_BLOCK):
        if first:
            allow_interrupt()
        stretches[0, 1] = min(_ROWS_PER_BLOCK, len(raw) - first)
        for place in range(stretches[0, 1]):
            rows[place] = first + place
        for node in range(len(left)):
            start, stop = stretches[node, 0], stretches[node, 1]
            if left[node] < 0:
                counts[node] += stop - start
                for column in range(value.shape[1]):
                    amount, target = value[node, column], np.uint64(output + column)
                    for place in range(start, stop):
                        raw[rows[place], target] += amount
                continue
            cells, limit, if_missing = columns[feature[node]], threshold[node], missing_left[node]
            is_categorical, middle, n_right = bounds[node, 1] > 0, start, np.uint64(0)
            for place in range(bounds[node, 0], bounds[node, 1] - 1):
                is_listed[codes[place]] = True
            for place in range(start, stop):
                row = rows[place]
                cell = cells[row]
                if is_categorical:
                    goes_left = 0 <= cell < len(is_listed) and is_listed[np.uint64(cell)]
                else:
                    goes_left = cell <= limit
                step = np.uint64(goes_left | (if_missing & (cell != cell)))
                rows[middle], spare[n_right] = row, row
                middle, n_right = middle + step, n_right + one - step
            for place in range(n_right):
                rows[middle + place] = spare[place]
            for place in range(bounds[node, 0], bounds[node, 1] - 1):
                is_listed[codes[place]] = False
            stretches[left[node], 0], stretches[left[node], 1] = start, middle
            stretches[left[node] + 1, 0], stretches[left[node] + 1, 1] = middle, stop
