"""The rivals that keep some of the original's trees as they are."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from boostprune.shrinking.solver.path import sizes_between
from boostprune.shrinking.task import Task
from boostprune.trees.tree_sum import TreeSum

_SELECTION_CELLS = 50_000


def first_rounds(task: Task, most_leaves: int) -> Iterator[TreeSum]:
    """Yield ever longer starts of the original."""
    counts = task.original.rounds_within(sizes_between(1, most_leaves, task.settings.fine_step))
    return map(task.original.first_rounds, counts)


def selected_trees(task: Task, most_leaves: int) -> Iterator[TreeSum]:
    """Choose whole rounds by orthogonal least squares on the original's raw outputs.

    Boosted rounds get the fitted weights, and a forest's trees equal ones.
    """
    whole, step = task.original, task.original.n_groups
    columns = np.ascontiguousarray(
        task.training.rows.table.columns[:, : _SELECTION_CELLS // len(whole.base)]
    )
    rounds = [whole.trees[first : first + step] for first in range(0, len(whole.trees), step)]
    parts = np.array(
        [
            replace(whole, base=0 * whole.base, trees=trees)
            .with_only(task.reader.used)
            .raw(columns)
            for trees in rounds
        ]
    )
    response = whole.link.response(whole.base + parts.sum(axis=0))
    curvature = whole.link.slope(response) if whole.link.is_log_odds else np.ones_like(response)
    means = (parts * curvature).sum(axis=1) / curvature.sum(axis=0)
    flat = ((parts - means[:, None]) * np.sqrt(curvature)).reshape(len(rounds), -1)
    products = flat @ flat.T + 1e-9 * np.eye(len(rounds))
    leaves = np.array([sum(tree.n_leaves for tree in trees) for trees in rounds])
    order = _forward_order(products, leaves, most_leaves)
    for count in sizes_between(1, len(order), task.settings.fine_step):
        kept = order[:count]
        weights = np.linalg.solve(products[np.ix_(kept, kept)], products[kept].sum(axis=1))
        base = whole.base + means.sum(axis=0) - weights @ means[kept]
        if whole.is_mean:
            weights, base = np.full(count, len(rounds) / count), whole.base
        trees = [
            replace(tree, value=tree.value * weight)
            for place, weight in zip(kept, weights, strict=True)
            for tree in rounds[place]
        ]
        yield replace(whole, base=base, trees=trees)


def _forward_order(products: np.ndarray, leaves: np.ndarray, most_leaves: int) -> list[int]:
    """Add the round that explains most of what is left, by a pivoted Cholesky factorisation."""
    wanted, norms = products.sum(axis=1), products.diagonal().copy()
    factors = np.zeros_like(products)
    order: list[int] = []
    while len(order) < len(products) and leaves[order].sum() < most_leaves:
        gains = np.square(wanted) / norms.clip(1e-12)
        gains[order] = -1
        best, done = int(gains.argmax()), factors[: len(order)]
        length = max(norms[best], 1e-12) ** 0.5
        factors[len(order)] = factor = (products[best] - done[:, best] @ done) / length
        wanted, norms = wanted - factor * wanted[best] / length, norms - np.square(factor)
        order.append(best)
    return order
