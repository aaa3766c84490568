"""The small model while it learns: trees over binned rows, with one coefficient per split.

A split's coefficient is the difference between its two sides. Its feature is 1 - share on the left
and -share on the right, where `share` is the left's part of the node. So a coefficient of zero
removes a split, and a ridge penalty draws a leaf towards its parent.

Each tree keeps its own order of the rows, in which every node's rows lie together.
"""

from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property

import numpy as np

from boostprune.core.threads import in_parts
from boostprune.shrinking.solver import passes
from boostprune.shrinking.solver.bins import Bins
from boostprune.shrinking.solver.datafit import Datafit
from boostprune.shrinking.solver.histograms import Cells
from boostprune.shrinking.solver.monotone import ordered_leaves, repair
from boostprune.shrinking.solver.settings import Limits
from boostprune.trees.tree_sum import Tree, TreeSum

TREES_PER_PART, ROWS_PER_PART, MOST_PARTS = 12, 500_000, 16
_WHOLE_FIELDS = ("left", "group", "slot", "start", "stop", "feature", "mask_start")
_FIELDS = (*_WHOLE_FIELDS, "share", "coef", "offset")


class Student:
    """Nodes of all trees in one pool, parents first. `left` is 0 at a leaf.

    `template` is a sum with the result's link and its library's rules.
    If each tree must be a model by itself
    (`is_average`), each root has an `offset`, and no tree is ever removed. A split's mask is the
    stretch of `masks` from its `mask_start`. The first `n_real` rows are rows of X.
    """

    def __init__(
        self,
        template: TreeSum,
        bins: Bins,
        cells: Cells,
        datafit: Datafit,
        limits: Limits,
        shares_thresholds: bool = False,
        n_real: int | None = None,
    ) -> None:
        self.template, self.bins, self.datafit, self.limits = template, bins, datafit, limits
        self.signs = np.array([limits.monotone.get(c, 0) for c in bins.columns.tolist()], np.int64)
        self.cells, self.shares_thresholds = cells, shares_thresholds
        self.is_average = template.link.is_average
        self.intercept = datafit.start() * (not self.is_average)
        self.n_groups, self.n_rows, self.width = datafit.targets.means.shape
        self.size, self.n_real = 0, n_real or self.n_rows
        self.left, self.group, self.slot, self.start, self.stop = np.zeros((5, 0), int)
        self.feature, self.mask_start = np.zeros((2, 0), int)
        self.masks, self._masks_end, self.share = np.zeros(0, np.uint8), 0, np.zeros(0)
        self.coef, self.offset = np.zeros((2, 0, self.width))
        self.orders = np.empty((0, self.n_rows), np.uint32)
        self._free_slots: list[int] = []
        self.spare = np.empty(self.n_rows, np.uint32)
        self.refresh()

    @property
    def splits(self) -> np.ndarray:
        """The nodes that have children."""
        return np.flatnonzero(self.left[: self.size])

    @property
    def roots(self) -> np.ndarray:
        """The first node of each tree."""
        is_root, children = np.ones(self.size, bool), self.left[self.splits]
        is_root[children] = is_root[children + 1] = False
        return np.flatnonzero(is_root)

    @property
    def n_leaves(self) -> int:
        """The size of the model that would be written, with its one-leaf trees."""
        trees = np.bincount(self.group[self.roots], minlength=self.n_groups).clip(1)
        return len(self.splits) + int(
            self.n_groups * trees.max() if self.template.whole_rounds else trees.sum()
        )

    @property
    def objective(self) -> float:
        """The loss and the penalty."""
        return self.value + self.datafit.ridge / 2 * float(np.square(self.coef[self.splits]).sum())

    def depths(self) -> np.ndarray:
        """Return each node's distance from its root."""
        depths = np.zeros(self.size, np.int64)
        passes.count_ancestors(self.left, depths)
        return depths

    def visits(self) -> np.ndarray:
        """Return how many rows of all X reach each node, and not only of those that it sees."""
        assert self.limits.count_in_leaves
        visits, values, trees = np.zeros(self.size), self.values(), list(self.trees())
        model = replace(self.template, trees=[self._tree(n, left, values[n]) for n, left in trees])
        for (nodes, _), counts in zip(trees, self.limits.count_in_leaves(model), strict=True):
            visits[nodes] = counts
        passes.add_children(self.left, visits)
        return visits

    def children_among(self, splits: np.ndarray) -> np.ndarray:
        """Return the positions in `splits` of each one's two children, or -1 for a leaf."""
        position = np.full(self.size, -1)
        position[splits] = np.arange(len(splits))
        return position[np.column_stack([self.left[splits], self.left[splits] + 1])]

    def rows(self, node: int) -> np.ndarray:
        """Return the rows that reach a node."""
        return self.orders[self.slot[node], self.start[node] : self.stop[node]]

    def mask(self, node: int) -> np.ndarray:
        """Return the bins that a split sends left."""
        return self.masks[self.mask_start[node] :][: self.bins.n_bins[self.feature[node]]]

    def trees(self) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """Yield each tree's nodes, and the position among those of each one's left child, or 0."""
        by_tree = np.argsort(self.slot[: self.size], kind="stable")
        for nodes in np.split(by_tree, np.flatnonzero(np.diff(self.slot[by_tree])) + 1)[
            : self.size
        ]:
            yield nodes, np.searchsorted(nodes, self.left[nodes])

    def ordered_leaves(self, nodes: np.ndarray, left: np.ndarray) -> np.ndarray:
        """Return the pairs of one tree's leaves that a monotone feature puts in order."""
        masks = [self.mask(node) for node in nodes]
        return ordered_leaves(left, self.feature[nodes], masks, self.bins, self.signs)

    def add_root(self, group: int) -> int:
        """Start a tree, and return its only node."""
        if not self._free_slots:
            self.reserve_trees(len(self.orders) // 2 + 8)
        node = self._allocate(1)
        self.group[node], self.slot[node], self.stop[node] = (
            group,
            self._free_slots.pop(),
            self.n_rows,
        )
        self.orders[self.slot[node]] = np.arange(self.n_rows, dtype=np.uint32)
        return node

    def add_to_average(self) -> None:
        """Make a constant one more tree of the average."""
        n_trees, mean = len(self.roots) + 1, self.datafit.start()[0]
        self.coef *= 1 - 1 / n_trees
        self.offset *= 1 - 1 / n_trees
        root = self.add_root(0)
        self.offset[root] = mean / n_trees
        self.refresh()

    def reserve_trees(self, count: int) -> None:
        """Make room for more trees."""
        old, self.orders = self.orders, np.empty((len(self.orders) + count, self.n_rows), np.uint32)
        self.orders[: len(old)] = old
        self._free_slots += reversed(range(len(old), len(self.orders)))

    def divide(self, node: int, feature: int, mask: np.ndarray) -> int:
        """Split a leaf with a coefficient of zero, and return its left child."""
        child = self._allocate(2)
        self.left[node], self.feature[node], self.mask_start[node] = child, feature, self._masks_end
        self._masks_end += self.bins.n_bins[feature]
        if self._masks_end > len(self.masks):
            self.masks = np.pad(self.masks, (0, self._masks_end))
        self.mask(node)[:] = mask[: self.bins.n_bins[feature]]
        both = slice(child, child + 2)
        self.group[both], self.slot[both] = self.group[node], self.slot[node]
        self.share[node] = self._partition(node) / max(self.stop[node] - self.start[node], 1)
        return child

    def reroute(self) -> None:
        """Send the rows down all trees again, after their masks have changed."""
        for node in self.splits.tolist():
            self._partition(node)
        self.refresh()

    def _partition(self, node: int) -> int:
        cells = self.cells.by_feature[self.feature[node]]
        n_left = passes.partition(self.rows(node), cells, self.mask(node), self.spare)
        start, stop = self.start[node], self.stop[node]
        both = slice(self.left[node], self.left[node] + 2)
        self.start[both], self.stop[both] = (start, start + n_left), (start + n_left, stop)
        return n_left

    def adopt(self, model: TreeSum) -> None:
        """Take over a model's trees, into an empty pool."""
        self.reserve_trees(len(model.trees))
        values = np.zeros((sum(len(tree.left) for tree in model.trees), self.width))
        for tree in model.trees:
            features = self.bins.columns.searchsorted(tree.feature)
            nodes = np.full(len(tree.left), self.add_root(tree.output // self.width))
            for split in np.flatnonzero(tree.left >= 0).tolist():
                rule = tree.threshold[split], tree.categories.get(split), tree.missing_left[split]
                mask = self.bins.features[features[split]].mask(*rule)
                child = self.divide(nodes[split], features[split], mask)
                nodes[tree.left[split]], nodes[tree.right[split]] = child, child + 1
            values[nodes] = tree.value
        self.intercept = model.base.reshape(self.intercept.shape).copy()
        self.set_values(values)
        self.remove(np.arange(0))
        self.refresh()

    def values(self, coef: np.ndarray | None = None) -> np.ndarray:
        """Return what each node adds to the sum, or would add under other coefficients alone."""
        values = self.offset[: self.size] * (coef is None)
        passes.descend(self.left, self.share, self.coef if coef is None else coef, values)
        return values

    def set_values(self, values: np.ndarray) -> None:
        """Take the coefficients from the leaves' values, which the shares average upwards."""
        passes.ascend(self.left, self.share, values, self.coef)
        roots = self.roots
        if self.is_average:
            self.offset[roots] = values[roots]
        else:
            np.add.at(self.intercept, self.group[roots], values[roots])

    def recentre(self, masses: np.ndarray) -> None:
        """Take the shares from each node's mass, and leave the model as it is."""
        values, splits = self.values(), self.splits
        self.share[splits] = (masses[self.left[splits]] + 1e-12) / (masses[splits] + 2e-12)
        self.set_values(values)

    def totals(self, per_row: np.ndarray) -> np.ndarray:
        """Sum an array shaped (groups, rows, columns) over each node's rows."""
        totals = np.zeros((self.size, per_row.shape[2]))
        n_parts = self._count_parts()
        part_of = self.slot[: self.size] % n_parts
        in_parts(
            lambda part: passes.gather(part_of == part, *self.layout, per_row, totals),
            range(n_parts),
        )
        return totals

    def spread(self, values: np.ndarray, intercept: np.ndarray) -> np.ndarray:
        """Return the raw outputs that these values of the nodes give."""
        raw = np.repeat(intercept[:, None], self.n_rows, axis=1)
        n_parts = self._count_parts()
        # Groups add to different outputs. The trees of a single one need a sum for each part.
        part_of = (self.group if self.n_groups > 1 else self.slot)[: self.size] % n_parts

        def add(part: int) -> np.ndarray:
            total = raw if self.n_groups > 1 or not part else np.zeros_like(raw)
            passes.scatter(part_of == part, *self.layout, values, total)
            return total

        for total in in_parts(add, range(n_parts)):
            if total is not raw:
                raw += total
        return raw

    def _count_parts(self) -> int:
        n_trees = len(self.orders) - len(self._free_slots)
        n_parts = min(n_trees // TREES_PER_PART, n_trees * self.n_rows // ROWS_PER_PART, MOST_PARTS)
        return 1 << max(n_parts.bit_length() - 1, 0)

    def refresh(self) -> None:
        """Work out the outputs and the loss again, after the trees have changed."""
        self.raw = self.spread(self.values(), self.intercept)
        self.value, self.response = self.datafit.evaluate(self.raw)

    @property
    def layout(self) -> tuple[np.ndarray, ...]:
        """Where each node's rows are, for the kernels."""
        return self.left, self.group, self.slot, self.start, self.stop, self.orders

    def remove(self, splits: np.ndarray) -> None:
        """Turn splits into leaves, drop the trees that have none left, and renumber the nodes."""
        roots = self.roots
        self.left[splits], self.coef[splits] = 0, 0
        is_kept = np.zeros(self.size, bool)
        is_kept[roots] = self.is_average | (self.left[roots] > 0)
        self._free_slots += self.slot[roots[~is_kept[roots]]].tolist()
        passes.mark_descendants(self.left, is_kept)
        kept, place = np.flatnonzero(is_kept), np.cumsum(is_kept) - 1
        for name in _FIELDS:
            setattr(self, name, getattr(self, name)[kept])
        self.left, self.size = np.where(self.left > 0, place[self.left], 0), len(kept)
        splits = self.splits
        lengths = self.bins.n_bins[self.feature[splits]]
        starts, self._masks_end = np.cumsum(lengths) - lengths, lengths.sum()
        self.masks = passes.packed(self.masks, self.mask_start[splits], lengths)
        self.mask_start[splits] = starts

    def model(
        self, values: np.ndarray | None = None, intercept: np.ndarray | None = None
    ) -> TreeSum:
        """Return the tree sum as it stands, or with other values of the nodes."""
        values = self.values() if values is None else values
        base = (self.intercept if intercept is None else intercept).flatten()
        trees = [self._tree(nodes, left, values[nodes]).tidy() for nodes, left in self.trees()]
        trees = trees or [Tree.constant(np.zeros(self.width))]
        model = replace(self.template, base=base, trees=trees, is_mean=False)
        return model.padded()

    def _tree(self, nodes: np.ndarray, left: np.ndarray, values: np.ndarray) -> Tree:
        if self.signs.any():  # rounding can undo a tie
            pairs = self.ordered_leaves(nodes, left)
            for column, sign in enumerate(self.output_signs):
                ordered = sign * values[:, column]
                repair(ordered, pairs)
                values[:, column] = sign * ordered
        threshold, missing_left, categories = np.zeros(len(nodes)), np.zeros(len(nodes), bool), {}
        bins, splits = self.bins, np.flatnonzero(left)
        features, starts = self.feature[nodes[splits]], self.mask_start[nodes[splits]]
        is_numeric, n_edges = ~bins.is_categorical[features], bins.n_bins[features] - 2
        edges = bins.first[features] + passes.count_marked(self.masks, starts, n_edges) - 1
        threshold[splits[is_numeric]] = self.edges[edges[is_numeric]]
        missing_left[splits] = self.masks[starts + n_edges + 1]
        if self.shares_thresholds:  # where no row is missing, one way for each saves a second test
            is_free = is_numeric & self.is_complete[features]
            missing_left[splits[is_free]] = bins.missing_left[edges[is_free]]
        for split in splits[~is_numeric].tolist():
            codes = bins.features[self.feature[nodes[split]]].edges
            categories[split] = codes[self.mask(nodes[split])[:-2] > 0].astype(np.int64)
        return Tree(
            np.where(left > 0, left, -1),
            np.where(left > 0, left + 1, -1),
            self.bins.columns[self.feature[nodes]],
            threshold,
            missing_left,
            values.clip(0) if self.is_average else values,
            1.0 + self.stop[nodes] - self.start[nodes],
            categories,
            int(self.group[nodes[0]]) * self.width,
        )

    @cached_property
    def edges(self) -> np.ndarray:
        """The threshold above each bin, in the numbering of all features' bins."""
        return np.concatenate([np.pad(feature.edges, (0, 2)) for feature in self.bins.features])

    @cached_property
    def is_complete(self) -> np.ndarray:
        """By feature, whether no row lacks it."""
        return self.cells.by_feature.max(axis=1) < self.bins.n_bins - 1

    @property
    def output_signs(self) -> list[int]:
        """Of a forest's two classes, the first falls where the second rises."""
        return [-1, 1] if self.is_average and self.width == 2 else [1] * self.width

    def _allocate(self, count: int) -> int:
        if self.size + count > len(self.left):
            for name in _FIELDS:
                old = getattr(self, name)
                more = np.zeros((len(old) // 2 + 64, *old.shape[1:]), old.dtype)
                setattr(self, name, np.concatenate([old, more]))
        self.size += count
        return self.size - count
