"""Slow twins of the fast routines, short enough to check by eye."""

from collections import Counter
from itertools import combinations, pairwise

import numpy as np


def error_matrix(predictions, y, weights=None, out_of_bag=None, common_errors="any"):
    wrong = np.asarray(predictions) != np.asarray(y)
    weights = np.ones(len(y)) if weights is None else weights
    seen = np.ones(wrong.shape, bool) if out_of_bag is None else out_of_bag
    cost = np.zeros((len(wrong), len(wrong)))
    for i, j in np.ndindex(cost.shape):
        rows = seen[i] & seen[j]
        alike = (predictions[i] == predictions[j]) | (common_errors == "any")
        both = weights[rows & wrong[i] & wrong[j] & alike].sum()
        if i == j:
            cost[i, i] = both / weights[rows].sum()
        elif both:
            cost[i, j] = sum(both / weights[rows & wrong[m]].sum() for m in (i, j)) / 2
    return cost


def objective(cost, subset):
    return sum(cost[i][j] for i in subset for j in subset)


def optimum(cost, k):
    subsets = np.array(list(combinations(range(len(cost)), k)))
    return cost[subsets[:, :, None], subsets[:, None, :]].sum(axis=(1, 2)).min()


def ordering(n_members, k, loss):
    """Add the member with the least `loss(subset)`, the earliest on a tie."""
    order = []
    for _ in range(k):
        rest = [m for m in range(n_members) if m not in order]
        order.append(min(rest, key=lambda m: round(loss([*order, m]), 9)))
    return order


def vote(predictions, weights=None):
    winners = []
    for column in np.transpose(predictions):
        support = Counter()
        for member, label in enumerate(column):
            support[label] += 1 if weights is None else weights[member]
        winners.append(max(sorted(support), key=support.get))
    return np.array(winners)


def gini_after(y, weights, goes_left):
    """The weighted impurity of two children."""
    total = 0.0
    for side in (goes_left, ~goes_left):
        counts = np.bincount(y[side], weights[side])
        total += counts.sum() - (counts**2).sum() / counts.sum()
    return total


def best_gini(X, y, weights, n_categories, min_leaf=0.0):
    """The least impurity of any split: every threshold or subset, missing values on either side."""
    masks = []
    for column, categorical in zip(X.T, n_categories, strict=True):
        missing = np.isnan(column)
        values = np.unique(column[~missing])
        sizes = range(len(values) + 1)
        subsets = (
            [subset for size in sizes for subset in combinations(values, size)]
            if categorical
            else [values[:size] for size in sizes]
        )
        masks += [np.isin(column, s) | (missing & side) for s in subsets for side in (False, True)]
    allowed = [m for m in masks if min(weights[m].sum(), weights[~m].sum()) > min_leaf]
    return min(gini_after(y, weights, mask) for mask in allowed)


def random_pool(seed, n_members=12, n_rows=60, n_classes=3):
    """Predictions that err mostly on the same hard rows, and the true labels."""
    rng = np.random.default_rng(seed)
    y = rng.integers(n_classes, size=n_rows)
    wrong = rng.random((n_members, n_rows)) < rng.random(n_rows) * rng.uniform(
        0.3, 0.9, (n_members, 1)
    )
    return (y + wrong * rng.integers(1, n_classes, size=wrong.shape)) % n_classes, y


def subtree(tree, node, splits):
    """The leaves under `node`, if only the nodes in `splits` are split."""
    if node not in splits:
        return [node]
    return [leaf for child in (0, 1) for leaf in subtree(tree, tree.left[node] + child, splits)]


def misclassified(tree, X, y, weights):
    """By node, the weight of the rows that reach it and differ from its label."""
    cost = np.zeros(len(tree.left))
    for row, label, weight in zip(X, y, weights, strict=True):
        node = 0
        while True:
            cost[node] += weight * (label != tree.label[node])
            if not tree.left[node]:
                break
            node = tree.left[node] + (not row[tree.feature[node]] <= tree.threshold[node])
    return cost


def weakest_links(tree, cost, n_rows):
    """Breiman's sequence of (alpha, split nodes), from the smallest subtree of least cost."""
    splits, path, alpha = set(np.flatnonzero(tree.left)), [], 0.0

    def link(node):
        leaves = subtree(tree, node, splits)
        return (cost[node] - cost[leaves].sum()) / (len(leaves) - 1) / n_rows

    while True:
        for node in sorted(splits, reverse=True):  # children first
            if link(node) <= alpha + 1e-12:
                splits.remove(node)
        for node in np.flatnonzero(tree.left):  # what hung below a cut goes too
            if node not in splits:
                splits -= {tree.left[node], tree.left[node] + 1}
        path.append((alpha, set(splits)))
        if not splits:
            return path
        alpha = min(map(link, splits))


def authors_pruning(grow, X, y, weights, fold):
    """The split nodes that the authors' rules keep of `grow(all rows)`. Weights sum to len(y)."""

    def path_of(rows):
        tree = grow(rows)
        cost = misclassified(tree, X[rows], y[rows], weights[rows])
        return tree, cost, weakest_links(tree, cost, rows.sum())

    n_rows, (_, cost, path) = len(y), path_of(fold >= 0)
    between = [np.sqrt(low * high) for (low, _), (high, _) in pairwise(path)]
    errors = np.zeros(len(between))
    for left_out in np.unique(fold):
        held = fold == left_out
        tree, _, own_path = path_of(~held)
        wrong = misclassified(tree, X[held], y[held], weights[held])
        for place, alpha in enumerate(between):
            splits = [splits for start, splits in own_path if start <= alpha][-1]
            errors[place] += wrong[subtree(tree, 0, splits)].sum()
    accepted, least = [], 1.0
    for (_, splits), error in zip(path, [*errors / n_rows, cost[0] / n_rows], strict=True):
        least = min(least, error)
        if error <= least + np.sqrt(least * (1 - least) / n_rows):
            accepted.append(splits)
    return accepted[-1] if accepted[-1] or len(accepted) == 1 else accepted[-2]
