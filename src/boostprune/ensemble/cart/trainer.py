"""The thesis's base learner: CART, pruned by weighted cross-validation."""

import math

import numpy as np

from boostprune.core.names import check_choice
from boostprune.ensemble.cart.binning import bin_rows
from boostprune.ensemble.cart.cost_complexity import (
    collapse_alphas,
    divide_by_rows,
    validation_curve,
)
from boostprune.ensemble.cart.growth import Training, Workspace, grow_trees
from boostprune.ensemble.cart.sweeps import sort_rows
from boostprune.ensemble.tree import Tree, held_out_errors

FOLDS = 10
QUANTUM = 2.0**-52
TREE_PRUNING = ("running_se", "minimum", "one_se", "none")


class Cart:
    """Fits any number of trees to the same rows, each under its own weights.

    The defaults are the rules of the thesis's authors. docs/method.md gives each in full.

    Parameters
    ----------
    X : ndarray of shape (rows, features)
        NaN is missing. A categorical column holds codes from 0.
    y : ndarray of shape (rows,)
        Class codes from 0.
    n_categories : ndarray of shape (features,)
        The number of categories of a categorical feature, 0 for a numeric one.
    tree_pruning : {"running_se", "minimum", "one_se", "none"}
        How the cross-validated errors choose a subtree; "none" keeps the whole tree.
    leaf_minimum : float
        The least weight of a leaf, in average rows.
    max_depth : int or None
        1 gives stumps.
    pruning_cost : {"misclassification", "impurity"}
        The cost that orders the subtrees.
    single_leaf : {"last_resort", "allowed"}
        Whether pruning may leave a constant while a larger subtree has less cost.
    inner_folds : {"once", "each_tree"}
        When the rows are dealt into the folds of the cross-validation.
    missing_values : {"largest", "better_side"}
        Where a numeric split sends a missing value.
    """

    def __init__(
        self,
        X: np.ndarray,
        y: np.ndarray,
        n_categories: np.ndarray,
        tree_pruning: str = "running_se",
        leaf_minimum: float = 1.0,
        max_depth: int | None = None,
        *,
        pruning_cost: str = "misclassification",
        single_leaf: str = "last_resort",
        inner_folds: str = "once",
        missing_values: str = "largest",
    ) -> None:
        check_choice("tree_pruning", tree_pruning, TREE_PRUNING)
        check_choice("pruning_cost", pruning_cost, ("misclassification", "impurity"))
        check_choice("single_leaf", single_leaf, ("last_resort", "allowed"))
        check_choice("inner_folds", inner_folds, ("once", "each_tree"))
        check_choice("missing_values", missing_values, ("largest", "better_side"))
        self.X = np.array(X, dtype=np.float64, order="C")
        self.y = np.array(y, dtype=np.int32)
        self.tree_pruning = tree_pruning
        self.leaf_minimum = leaf_minimum
        self.max_depth = len(y) if max_depth is None else int(max_depth)
        self.single_leaf = single_leaf
        self.inner_folds = inner_folds
        self._risk_is_impurity = pruning_cost == "impurity"
        self._missing_is_largest = missing_values == "largest"
        self._bins = bin_rows(self.X, n_categories)
        self._sweeps = sort_rows(self._bins, self.y, self._missing_is_largest)
        self._work = Workspace.for_data(self._bins, self._sweeps, int(self.y.max()) + 1)
        self._trees = Tree.empty((FOLDS + 1) * 2 * len(y), int(n_categories.max()))
        self._risk = np.zeros(len(self._trees.left))
        self._dealt: tuple[np.ndarray, int] | None = None

    def fit(self, weights: np.ndarray, rng: np.random.Generator, *, drawn: bool = False) -> Tree:
        """Fit one tree; rows of weight 0 are skipped.

        If `drawn`, the weights count each row's copies in a sample, and each copy is a row.
        """
        w = exact_weights(weights)
        copies = weights if drawn else w > 0
        fold, n_folds = self._folds(w, rng)
        roots, alpha = self.grow(w, fold, n_folds)
        if not n_folds:
            return self._trees.cut(np.ones(roots[1], np.bool_))
        held_rows = np.bincount(fold, copies, n_folds)
        if not self._risk_is_impurity:
            divide_by_rows(alpha, roots, held_rows, QUANTUM)
        errors = held_out_errors(self._trees, roots, self.X, self.y, w, fold)
        candidates, curve = validation_curve(self._trees.left, alpha, errors, roots)
        if self.single_leaf == "last_resort" and len(curve) > 1:
            curve = curve[:-1]
        accepted = self._accepted(curve, w, held_rows.sum())
        return self._trees.cut(alpha[: roots[1]] > candidates[accepted.nonzero()[0][-1]])

    def grow(self, w: np.ndarray, fold: np.ndarray, n_folds: int) -> tuple[np.ndarray, np.ndarray]:
        """Grow the full tree and each fold's; return their roots and every node's alpha."""
        quanta = (w / QUANTUM).astype(np.int64)
        # The slack lets a row of exactly average weight be a leaf despite rounding.
        min_leaf = max(self.leaf_minimum * float(quanta.sum()) / len(w) * (1 - 1e-9), 1.0)
        rules = min_leaf, self.max_depth, self._missing_is_largest, self._risk_is_impurity
        data = Training(self._bins, self._sweeps, self.y, quanta, *rules)
        roots = np.zeros(n_folds + 2, np.int64)
        grow_trees(data, self._work, fold, self._trees, self._risk, roots)
        return roots, collapse_alphas(self._trees.left, self._risk[: roots[-1]])

    def _folds(self, w: np.ndarray, rng: np.random.Generator) -> tuple[np.ndarray, int]:
        """Return each row's fold, and the number of folds, which is 0 if there is no pruning."""
        if self._dealt is None or self.inner_folds == "each_tree":
            present = w if self.inner_folds == "each_tree" else np.ones(len(w))
            n_rows = int(np.count_nonzero(present))
            n_folds = 0 if self.tree_pruning == "none" or n_rows < 2 else min(FOLDS, n_rows)
            fold = deal_folds(self.y, present, rng.permutation(len(w)), max(n_folds, 1))
            self._dealt = fold, n_folds
        return self._dealt

    def _accepted(self, curve: np.ndarray, w: np.ndarray, n_copies: float) -> np.ndarray:
        """Mark the candidates, largest first, whose held-out error is low enough."""
        if self.tree_pruning == "running_se":
            least = np.minimum.accumulate(curve)
            return curve <= least + np.sqrt(least * (w.sum() - least) / n_copies)
        allowed = curve.min()
        if self.tree_pruning == "one_se":
            allowed += math.sqrt(allowed * (w.sum() - allowed) / np.count_nonzero(w))
        return curve <= allowed


def exact_weights(weights: np.ndarray) -> np.ndarray:
    """Scale by a power of two and round, so that sums are exact in any order."""
    exponent = math.frexp(weights.sum())[1]
    return np.rint(np.ldexp(weights, 52 - exponent, dtype=np.float64)) * QUANTUM


def deal_folds(y: np.ndarray, w: np.ndarray, shuffled: np.ndarray, n_folds: int) -> np.ndarray:
    """Deal the rows that have weight into folds, class by class."""
    rows = shuffled[w[shuffled] > 0]
    fold = np.zeros(len(y), np.int64)
    fold[rows[np.argsort(y[rows], kind="stable")]] = np.arange(len(rows)) % n_folds
    return fold
