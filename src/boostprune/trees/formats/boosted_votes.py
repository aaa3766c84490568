"""Boosted trees that each vote for one class: `BoostedTrees`, and scikit-learn's AdaBoost.

Their outputs here are the classes' shares of the vote. A leaf holds only a label, so there is
nothing to refit in their own form, and the result is written as histogram gradient boosting.
"""

from collections.abc import Callable
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
import scipy.sparse
from sklearn.ensemble import AdaBoostClassifier
from sklearn.utils.validation import validate_data

from boostprune.ensemble import tree as own
from boostprune.ensemble.boosted_trees import BoostedTrees
from boostprune.trees import links, losses
from boostprune.trees.formats import base
from boostprune.trees.formats.sklearn_histogram import HistogramBoosting, boosting_in_place_of
from boostprune.trees.formats.sklearn_trees import read_tree
from boostprune.trees.tree_sum import Tree, TreeSum


class Votes(base.Format):
    """Trees whose leaves each hold one label, and whose outputs are shares of the vote."""

    is_forest = counts_votes = True
    loss = losses.Brier()
    classes: np.ndarray

    def __init__(self, model: Any, categories_of: dict[int, list]) -> None:
        super().__init__(model)
        self.classes, self.n_features, self.categories_of = (
            model.classes_,
            model.n_features_in_,
            categories_of,
        )

    @cached_property
    def boosting(self) -> HistogramBoosting:
        """The format that a small model is written in."""
        return boosting_in_place_of(self.model, self.categories_of)

    def _add_up(self, trees: list[Tree], weights: np.ndarray) -> None:
        for tree, share in zip(trees, weights / weights.sum(), strict=True):
            tree.value = share * np.eye(len(self.classes))[tree.value.argmax(axis=1)]
        self.tree_sum = TreeSum(np.zeros(len(self.classes)), trees, links.AVERAGE, is_mean=True)

    def check_columns(self, X: Any) -> None:
        if scipy.sparse.issparse(X):
            raise self.refusal("its small form takes no sparse rows. Pass a dense X")


@base.register
class AdaBoost(Votes):
    """scikit-learn's AdaBoost of plain trees."""

    models = (AdaBoostClassifier,)

    def __init__(self, model: Any) -> None:
        super().__init__(model, {})
        if not all(hasattr(member, "tree_") for member in model.estimators_):
            raise self.refusal("its members are not plain trees. Use `prune`")
        trees = [read_tree(self, member) for member in model.estimators_]
        self._add_up(trees, model.estimator_weights_[: len(trees)])

    def encode(self, X: Any) -> np.ndarray:
        return base.as_columns(validate_data(self.model, X, dtype=np.float32, reset=False))

    def outputs(self, model: Any, X: Any) -> np.ndarray:
        decision, n_classes = model.decision_function(X), len(self.classes)
        if decision.ndim == 1:
            decision = np.column_stack([-decision, decision]) / 2
        return (decision * (n_classes - 1) + 1) / n_classes  # a vote against counts -1/(K - 1)


class OwnTrees(Votes):
    """`BoostedTrees`, with its own numbers for columns and categories."""

    lists_unknown, compares_floats = True, False

    def __init__(self, model: Any) -> None:
        super().__init__(model, model.levels_)
        trees = [self._read(tree) for tree in model.estimators_]
        is_weighted = model.vote == "weighted"
        self._add_up(trees, model.estimator_weights_ if is_weighted else np.ones(len(trees)))

    def _read(self, tree: own.Tree) -> Tree:
        is_split, categories = tree.left > 0, {}
        for node in np.flatnonzero(is_split & np.isnan(tree.threshold)).tolist():
            listed = base.set_bits(tree.left_categories[node].view(np.uint32))
            categories[node] = listed[listed <= len(self.categories_of[tree.feature[node]])]
        left = np.where(is_split, tree.left, -1)
        return Tree(
            left,
            left + is_split,
            tree.feature,
            np.where(np.isnan(tree.threshold), 0, tree.threshold),
            tree.missing_left,
            np.eye(len(self.classes))[tree.label],
            np.ones(len(left)),
            categories,
        ).tidy()

    def categories(self, found: Callable[[int], list[str]]) -> dict[int, list | None]:
        return dict(self.categories_of)

    def encode(self, X: Any) -> np.ndarray:
        return base.as_columns(self.model._checked(X))


@base.register
class OwnBoosting(OwnTrees):
    """`BoostedTrees`, with columns and categories numbered as the small form does it.

    That reads an unknown category as a missing one, and so the original is asked likewise.
    """

    models, takes_codes = (BoostedTrees,), False

    def __init__(self, model: Any) -> None:
        super().__init__(model)
        listed_there = self.boosting.known_categories()
        codes = {
            feature: pd.Index(listed_there[feature], dtype=object).get_indexer(known)
            for feature, known in self.categories_of.items()
        }
        for tree in self.tree_sum.trees:
            for node, listed in tree.categories.items():
                new = codes[tree.feature[node]]
                tree.categories[node] = np.sort(new[listed[listed < len(new)]])
            tree.feature = np.argsort(self.boosting.order)[tree.feature] * (tree.left >= 0)

    def check_columns(self, X: Any) -> None:
        super().check_columns(X)
        base.check_width(X, self.n_features)
        if self.categories_of and not isinstance(X, pd.DataFrame):
            raise ValueError("X must be a DataFrame with the columns that `fit` was given.")
        for feature, known in self.categories_of.items():
            column = X.iloc[:, feature].dropna()
            if len(column) > 50 and not column.isin(known).any():
                raise ValueError(f"Column {column.name!r} has none of the model's categories.")

    def features_of(self, column: int) -> list[int]:
        return self.boosting.features_of(column)

    def categories(self, found: Callable[[int], list[str]]) -> dict[int, list | None]:
        return self.boosting.categories(found)

    def encode(self, X: Any) -> np.ndarray:
        return self.boosting.encode(X)

    def outputs(self, model: Any, X: Any) -> np.ndarray:
        X = X.copy() if self.categories_of else X
        for feature, known in self.categories_of.items():
            column = X.iloc[:, feature].astype(object)
            X.isetitem(feature, column.where(column.isin(known)))
        return super().outputs(model, X)
