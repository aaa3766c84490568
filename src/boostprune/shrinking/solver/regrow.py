"""Add the splits that best fit what the model still gets wrong."""

import heapq
from collections import defaultdict
from functools import cache
from itertools import chain

import numpy as np

from boostprune.core.threads import in_parts, spans
from boostprune.shrinking.solver import sharing
from boostprune.shrinking.solver.pricing import Traffic, growth_terms
from boostprune.shrinking.solver.settings import Settings
from boostprune.shrinking.solver.split_search import (
    add_gains,
    best_split,
    gain_of,
    settle,
)
from boostprune.shrinking.solver.student import Student

_HALVINGS = 8


def regrow(student: Student, count: int, discount: float, settings: Settings) -> None:
    """Add about `count` splits, each at the best leaf or as the root of a new tree.

    A gain is multiplied by `discount` for each level of depth, because a shallow split opens more
    for later ones. Gains go stale as the residuals change, so the best is rated again first.
    Under a limit on comparisons, a gain is divided by its cost, and growth ends a little beyond it.
    """
    grower = (_LevelGrower if student.template.is_symmetric else _Grower)(
        student, count, discount, settings
    )
    before, n_nodes = student.objective, student.size
    nodes = grower.first_candidates()
    gains = in_parts(lambda span: list(map(grower.rate, nodes[span])), spans(len(nodes), 32))
    queue = [(-gain, node) for gain, node in zip(chain(*gains), nodes, strict=True)]
    heapq.heapify(queue)
    while queue and grower.n_added < count and grower.comparisons_left > 0:
        node = heapq.heappop(queue)[1]
        if (gain := grower.rate(node)) <= 0:
            continue
        if queue and gain < -queue[0][0] * settings.nearly_best:
            heapq.heappush(queue, (-gain, node))
            continue
        for new in grower.split(node):
            heapq.heappush(queue, (-grower.rate(new), new))
    student.refresh()
    # Where classes are nearly separable, many steps under one quadratic model can overshoot.
    for _ in range(_HALVINGS):
        if student.objective <= before:
            break
        student.coef[student.left >= n_nodes] /= 2
        student.refresh()
    student.remove(np.arange(0))


class _Grower:
    """Rates leaves under a quadratic model of the loss, whose slopes it keeps up to date."""

    def __init__(self, student: Student, count: int, discount: float, settings: Settings) -> None:
        self.student, self.discount, self.n_added = student, discount, 0
        hessian = student.datafit.hessian(student.response)[:, :, None]
        self.slopes = np.concatenate([student.datafit.gradient(student.response), hessian], axis=2)
        self.most_bins = int(student.bins.n_bins.max())
        self.rated_rows = max(settings.rated_rows, 2 * self.most_bins)
        self.unbounded = np.full((2, student.width), np.inf)
        self.n_trees = np.bincount(student.group[student.roots], minlength=student.n_groups)
        self.depth = dict(enumerate(student.depths().tolist()))
        self.most_depth = min(
            student.limits.depth,
            settings.symmetric_depth if student.template.is_symmetric else settings.depth,
        )
        self.above: dict[int, frozenset[int]] = defaultdict(frozenset)  # columns on a node's path
        self.has_paths = bool(student.limits.groups) or student.limits.partners is not None
        for node in student.splits.tolist() if self.has_paths else ():
            self._extend_path(node)
        self.features_after = cache(self._features_after)
        self.values = dict(enumerate(student.values())) if student.is_average else {}
        self.found: dict[int, tuple[int, float, int, np.ndarray]] = {}
        self.favours = sharing.favours(student)
        self.n_changes = [0] * student.n_groups
        self.seeds: set[int] = set()  # roots of trees that do not count yet
        used, _, reach = Traffic.of(student)
        self.reach = dict(enumerate(reach.tolist()))
        self.price, self.comparisons_left = growth_terms(student, used, count, settings.surplus)

    def first_candidates(self) -> list[int]:
        """Return the nodes to rate, with a new root for each group."""
        old = self._open_nodes()
        return old + [seed for group in range(self.student.n_groups) for seed in self._seed(group)]

    def rate(self, node: int) -> float:
        """Return the gain of a node's best split."""
        n_changes = self.n_changes[self.student.group[node]]
        if node not in self.found or self.found[node][0] != n_changes:
            self.found[node] = n_changes, *self._search(node)
        return self.found[node][1]

    def split(self, node: int) -> list[int]:
        """Carry out the best split, and return the candidates that this opens."""
        group, opened = self.student.group[node], self._divide(node, *self.found.pop(node)[2:])
        self.n_changes[group] += 1
        if node not in self.seeds:
            return opened
        self.seeds.remove(node)
        self.n_trees[group] += 1
        return opened + self._seed(group)

    def _extend_path(self, split: int) -> None:
        student = self.student
        path = self.above[split] | {int(student.bins.columns[student.feature[split]])}
        self.above[student.left[split]] = self.above[student.left[split] + 1] = path

    def _features_after(self, path: frozenset[int]) -> np.ndarray:
        columns, allowed = self.student.bins.columns, self.student.limits.after(path)
        return np.flatnonzero(np.isin(columns, columns if allowed is None else list(allowed)))

    def _open_nodes(self) -> list[int]:
        return np.flatnonzero(self.student.left[: self.student.size] == 0).tolist()

    def _fill(self, rows: np.ndarray, slopes: np.ndarray) -> np.ndarray:
        """Return a leaf's histogram, which for a large one is estimated from some of its rows."""
        if len(rows) <= self.rated_rows:
            return self.student.cells.histogram(rows, slopes)
        stride = -(-len(rows) // self.rated_rows)
        rows = np.ascontiguousarray(rows[self.n_added % stride :: stride])
        return self.student.cells.histogram(rows, slopes) * stride

    def _search(self, leaf: int) -> tuple[float, int, np.ndarray]:
        student, bins = self.student, self.student.bins
        mask = np.zeros(self.most_bins, np.uint8)
        if self.depth[leaf] >= self.most_depth:
            return 0.0, 0, mask
        rows, slopes = student.rows(leaf), self.slopes[student.group[leaf]]
        room = self.unbounded  # how far the leaf's value may fall and rise
        if student.is_average:
            room = np.empty_like(room)
            room[0] = self.values[leaf]
            room[1] = student.template.link.largest_response / self.n_trees[0] - self.values[leaf]
        feature, gain = best_split(
            self._fill(rows, slopes),
            bins.first,
            bins.is_categorical,
            bins.missing_left,
            self.features_after(self.above[leaf]),
            student.signs,
            self.favours,
            student.datafit.ridge,
            room,
            mask,
        )
        if gain > 0 and len(rows) > self.rated_rows:
            # The best of many estimates is too high, and more so the fewer rows they saw.
            cells = student.cells.by_feature[feature]
            gain = min(gain, gain_of(rows, cells, mask, slopes, student.datafit.ridge))
        if self.price:
            gain /= 1 + self.price * self.reach[leaf]
        return gain * self.discount ** self.depth[leaf], feature, mask

    def _charge(self, split: int, child: int, sides: tuple[np.ndarray, np.ndarray]) -> None:
        """Spend a new split's comparisons, and share out its reach as its real rows go."""
        real = [int(np.count_nonzero(rows < self.student.n_real)) for rows in sides]
        for side, count in enumerate(real):
            self.reach[child + side] = self.reach[split] * (count + 1e-9) / (sum(real) + 2e-9)
        self.comparisons_left -= self.reach[split]

    def _divide(self, leaf: int, feature: int, mask: np.ndarray) -> list[int]:
        student, datafit = self.student, self.student.datafit
        child = student.divide(leaf, feature, mask)
        sides, coef = (student.rows(child), student.rows(child + 1)), student.coef[leaf]
        student.share[leaf] = settle(
            *sides, self.slopes[student.group[leaf]], datafit.ridge, datafit.loss.largest_step, coef
        )
        self.depth[child] = self.depth[child + 1] = self.depth[leaf] + 1
        if self.has_paths:
            self._extend_path(leaf)
        if student.is_average:
            self.values[child + 1] = self.values[leaf] - student.share[leaf] * coef
            self.values[child] = self.values[child + 1] + coef
        if (
            student.shares_thresholds
            and (edge := sharing.edges_of(student, np.array([leaf]))[0]) >= 0
        ):
            self.favours[edge] = 1
        self.n_added += 1
        if self.price:
            self._charge(leaf, child, sides)
        return [child, child + 1]

    def _seed(self, group: int) -> list[int]:
        is_ahead = self.n_trees[group] > self.n_trees.mean() + 1  # the others would need padding
        is_full = self.n_trees[group] >= (self.student.limits.trees or 2**62) // len(self.n_trees)
        if self.student.is_average or is_full or (is_ahead and self.student.template.whole_rounds):
            return []
        root = self.student.add_root(group)
        self.seeds.add(root)
        self.depth[root], self.reach[root] = 0, 1.0
        return [root]


class _LevelGrower(_Grower):
    """Rates symmetric trees by one more level's gain per leaf. No value is a category or NaN."""

    def _open_nodes(self) -> list[int]:
        return self.student.roots.tolist()

    def _leaves(self, root: int) -> list[int]:
        nodes, left = [root], self.student.left
        while left[nodes[0]]:
            nodes = [int(left[node]) + side for node in nodes for side in (0, 1)]
        return nodes

    def _search(self, root: int) -> tuple[float, int, np.ndarray]:
        student, leaves, bins = self.student, self._leaves(root), self.student.bins
        gains = np.zeros(bins.first[-1])
        for leaf in leaves if len(leaves) < 2**self.most_depth else ():
            histogram = self._fill(student.rows(leaf), self.slopes[student.group[leaf]])
            add_gains(histogram, bins.first, student.datafit.ridge, gains)
        gains *= self.favours
        feature_of = np.repeat(np.arange(len(bins.n_bins)), bins.n_bins)
        gains *= np.isin(feature_of, self.features_after(self.above[leaves[0]]))
        feature = feature_of[best := gains.argmax()]
        mask = np.arange(bins.n_bins[feature]) <= best - bins.first[feature]
        return gains[best] / (len(leaves) + self.price), int(feature), mask.astype(np.uint8)

    def _divide(self, root: int, feature: int, mask: np.ndarray) -> list[int]:
        for leaf in self._leaves(root):
            super()._divide(leaf, feature, mask)
        return [root]
