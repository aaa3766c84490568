"""Remove the splits that are worth least."""

from dataclasses import replace

import numpy as np

from boostprune.core.kernel import allow_interrupt, kernel
from boostprune.shrinking.solver.curvature import Diagonal, Explicit
from boostprune.shrinking.solver.pricing import LOWEST_PRICE, Traffic, highest_price
from boostprune.shrinking.solver.sharing import freed_with
from boostprune.shrinking.solver.student import Student
from boostprune.trees.tree_sum import TreeSum

_BISECTIONS = 10  # of the price of a comparison
_SPARE_CUTS = 16  # that are planned in each group, beyond twice the likely ones


def cut(student: Student, curvature: Diagonal, n_leaves: int) -> None:
    """Cut down to `n_leaves` and to about any limit on comparisons, or as far as can be.

    With an explicit Hessian, the other coefficients are corrected after each cut, as in Optimal
    Brain Surgeon (Hassibi and Stork, 1993). Otherwise this is cost-complexity pruning.
    """
    traffic, count = Traffic.of(student), student.n_leaves - n_leaves
    if (count <= 0 and not traffic.excess) or not len(student.splits):
        return
    costs, counts = _freed(student), np.full(student.n_groups, count)
    if traffic.excess:
        costs, likely = _priced(student, curvature, costs, n_leaves, traffic)
        in_groups = np.bincount(student.group[likely], minlength=student.n_groups)
        counts = np.maximum(counts, 2 * in_groups + _SPARE_CUTS)
    if isinstance(curvature, Explicit) and not student.template.is_symmetric:
        groups = zip(curvature.splits, curvature.inverses, counts.tolist(), strict=True)
        plans = [_Surgery(student, costs, *group) for group in groups]
        nodes = np.concatenate([plan.nodes for plan in plans])
        prices = np.concatenate([np.maximum.accumulate(plan.prices) for plan in plans])
        nodes = _just_enough(student, nodes[np.argsort(prices, kind="stable")], n_leaves, traffic)
        for group, plan in enumerate(plans):
            plan.correct(student, int(np.sum(student.group[nodes] == group)))
    else:
        nodes = _weakest(student, curvature, costs, n_leaves, traffic)
    student.remove(nodes)
    student.refresh()


def cut_to_comparisons(student: Student) -> None:
    """Cut until any limit on comparisons holds, which moved thresholds can have broken."""
    while (traffic := Traffic.of(student)).excess:
        # To save more than is needed is no gain, and a split that no row reaches saves nothing.
        costs = traffic.reach.clip(max=traffic.excess) + 1e-12
        student.remove(_weakest(student, Diagonal(student), costs, student.n_leaves, traffic))
        student.refresh()


def _priced(
    student: Student, curvature: Diagonal, freed: np.ndarray, n_leaves: int, traffic: Traffic
) -> tuple[np.ndarray, np.ndarray]:
    """Return the costs under which both sizes are reached at once, and the splits likely to go."""
    worth = worth_of(student, curvature)
    if isinstance(curvature, Explicit):  # under which other splits can stand in for one
        for splits, inverse in zip(curvature.splits, curvature.inverses, strict=True):
            worth[splits] /= curvature.of_splits[splits] * inverse.diagonal()
    low, high = LOWEST_PRICE, highest_price(student)
    for _ in range(_BISECTIONS):
        price = (low * high) ** 0.5
        order = weakest_first(student.left, worth, costs := freed + price * traffic.reach)
        is_enough = traffic.cuts_needed(order) <= _cuts_needed(student, order, n_leaves)
        low, high = (low, price) if is_enough else (price, high)
    return costs, _just_enough(student, order, n_leaves, traffic)


def precut(model: TreeSum, n_leaves: int) -> TreeSum:
    """Cut by the model's own counts, which needs no rows and little memory."""
    described = [tree.described() for tree in model.trees]
    prices = [np.zeros(len(gain)) for _, gain, _ in described]
    for (tree, gain, _), price in zip(described, prices, strict=True):
        _prices(tree.left, gain, np.ones(len(gain)), price)
    n_splits = max(n_leaves - len(model.trees), 1)
    limit = -np.partition(-np.concatenate(prices), n_splits)[n_splits]
    trees = [
        replace(
            tree,
            left=np.where(price > limit, tree.left, -1),
            categories={n: c for n, c in tree.categories.items() if price[n] > limit},
        ).tidy()
        for (tree, _, _), price in zip(described, prices, strict=True)
    ]
    return replace(model, trees=trees)


def worth_of(student: Student, curvature: Diagonal) -> np.ndarray:
    """Return twice what removing each split alone would cost."""
    return np.square(student.coef[: student.size]).sum(axis=1) * curvature.of_splits


def _weakest(
    student: Student, curvature: Diagonal, costs: np.ndarray, n_leaves: int, traffic: Traffic
) -> np.ndarray:
    """Return the splits to cut. Those of a symmetric level get their mean, and go together."""
    worth, levels = worth_of(student, curvature), np.arange(student.size)
    if student.template.is_symmetric:
        depths = student.depths()
        levels = student.slot[: student.size] * (depths.max() + 1) + depths
        sizes = np.bincount(levels).clip(1)
        worth = (np.bincount(levels, worth) / sizes)[levels]
        if traffic.excess:
            costs = (np.bincount(levels, costs) / sizes)[levels]
    order = weakest_first(student.left, worth, costs)
    return order[np.isin(levels[order], levels[_just_enough(student, order, n_leaves, traffic)])]


def weakest_first(left: np.ndarray, worth: np.ndarray, freed: np.ndarray) -> np.ndarray:
    """Order the splits by the price per leaf at which each goes, children before parents."""
    splits = np.flatnonzero(left[: len(worth)] > 0)[::-1]
    prices = np.zeros(len(worth))
    _prices(left, worth, freed, prices)
    return splits[np.argsort(prices[splits], kind="stable")]


def _freed(student: Student) -> np.ndarray:
    """The leaves that each split costs. A tree's last takes the root along."""
    freed = 1 + freed_with(student)
    freed[student.roots] += not student.is_average
    return freed


def _just_enough(
    student: Student, nodes: np.ndarray, n_leaves: int, traffic: Traffic
) -> np.ndarray:
    """Return the shortest start of an order of cuts that reaches both sizes."""
    return nodes[: max(_cuts_needed(student, nodes, n_leaves), traffic.cuts_needed(nodes))]


def _cuts_needed(student: Student, nodes: np.ndarray, n_leaves: int) -> int:
    roots = student.roots
    ends_tree = np.isin(nodes, roots) & (not student.is_average)
    ended = np.cumsum(
        ends_tree[:, None] & (student.group[nodes, None] == np.arange(student.n_groups)), 0
    )
    trees = (np.bincount(student.group[roots], minlength=student.n_groups) - ended).clip(1)
    padded = (
        student.n_groups * trees.max(axis=1) if student.template.whole_rounds else trees.sum(axis=1)
    )
    sizes = len(student.splits) - 1 - np.arange(len(nodes)) + padded
    return int(np.count_nonzero(sizes > n_leaves)) + (student.n_leaves > n_leaves)


class _Surgery:
    """Up to `count` corrected cuts in one group, of which any first few can be carried out."""

    def __init__(
        self,
        student: Student,
        costs: np.ndarray,
        splits: np.ndarray,
        inverse: np.ndarray,
        count: int,
    ) -> None:
        count, below = min(count, len(splits)), student.children_among(splits)
        order, self.prices = np.zeros(count, np.int64), np.zeros(count)
        self.columns, self.amounts = (
            np.zeros((count, len(splits))),
            np.zeros((count, student.width)),
        )
        state = below, costs[splits], student.coef[splits], inverse
        _operate(*state, order, self.prices, self.columns, self.amounts)
        self.splits, self.nodes = splits, splits[order]

    def correct(self, student: Student, count: int) -> None:
        student.coef[self.splits] -= self.columns[:count].T @ self.amounts[:count]


@kernel
def _prices(left: np.ndarray, worth: np.ndarray, freed: np.ndarray, prices: np.ndarray) -> None:
    """A split takes along each subtree below it that is worth more per leaf than itself."""
    total, leaves = worth.copy(), freed.copy()
    for node in range(len(worth) - 1, -1, -1):
        if left[node] > 0:
            first, second = left[node], left[node] + 1
            if prices[second] > prices[first]:
                first, second = second, first
            for child in (first, second):
                if left[child] > 0 and prices[child] > total[node] / leaves[node]:
                    total[node] += total[child]
                    leaves[node] += leaves[child]
            prices[node] = total[node] / leaves[node]
    for node in range(len(worth)):
        if left[node] > 0:
            for child in range(left[node], left[node] + 2):
                prices[child] = min(prices[child], prices[node])


@kernel
def _operate(
    below: np.ndarray,
    freed: np.ndarray,
    coef: np.ndarray,
    inverse: np.ndarray,
    order: np.ndarray,
    prices: np.ndarray,
    columns: np.ndarray,
    amounts: np.ndarray,
) -> None:
    """Cut in the subtree of least mean w²/(H⁻¹)ᵢᵢ, again and again.

    The inverse after some cuts is the first one less the outer products of `columns`.
    """
    n, width = coef.shape
    diagonal, worth, is_cut = np.empty(n), np.zeros(n), np.zeros(n + 1, np.bool_)
    total, leaves = np.zeros(n + 1), np.zeros(n + 1)
    is_cut[-1] = True  # position -1 is a leaf
    for split in range(n):
        diagonal[split] = inverse[split, split]
    for step in range(len(order)):
        if step % 64 == 63:
            allow_interrupt()
        weakest, least = -1, np.inf
        for split in range(n - 1, -1, -1):
            total[split] = leaves[split] = 0.0
            if not is_cut[split]:
                square, first, second = 0.0, below[split, 0], below[split, 1]
                for k in range(width):
                    square += coef[split, k] ** 2
                worth[split] = square / diagonal[split]
                total[split] = worth[split] + total[first] + total[second]
                leaves[split] = freed[split] + leaves[first] + leaves[second]
                if weakest < 0 or total[split] < least * leaves[split]:
                    weakest, least = split, total[split] / leaves[split]
        while not (is_cut[below[weakest, 0]] and is_cut[below[weakest, 1]]):
            first, second = below[weakest, 0], below[weakest, 1]
            is_first = total[first] * leaves[second] <= total[second] * leaves[first]
            weakest = first if is_first and not is_cut[first] else second
        order[step], prices[step], is_cut[weakest] = weakest, least, True
        column, scale = columns[step], 1 / np.sqrt(diagonal[weakest])
        for split in range(n):
            column[split] = inverse[weakest, split] * scale
        for earlier in range(step):
            factor = columns[earlier, weakest] * scale
            for split in range(n):
                column[split] -= factor * columns[earlier, split]
        for k in range(width):
            amounts[step, k] = coef[weakest, k] * scale
        for split in range(n):
            diagonal[split] = max(diagonal[split] - column[split] ** 2, 1e-9 * diagonal[split])
            for k in range(width):
                coef[split, k] -= column[split] * amounts[step, k]
