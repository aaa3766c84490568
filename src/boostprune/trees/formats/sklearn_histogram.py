"""scikit-learn's histogram gradient boosting, through its private predictors."""

import copy
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import is_regressor
from sklearn.ensemble import HistGradientBoostingClassifier, HistGradientBoostingRegressor

from boostprune.trees import links, losses
from boostprune.trees.formats import base
from boostprune.trees.formats.sklearn_trees import retrained_like
from boostprune.trees.structure import path_columns
from boostprune.trees.tree_sum import Tree, TreeSum

_LOSSES: dict[str, tuple[links.Link, losses.Loss]] = {
    "squared_error": (links.IDENTITY, losses.SquaredError()),
    "absolute_error": (links.IDENTITY, losses.Pinball(0.5)),
    "poisson": (links.LOG, losses.Tweedie(1)),
    "gamma": (links.LOG, losses.Tweedie(2)),
    "log_loss": (links.LOGISTIC, losses.LogLoss()),
}
_WORDS, _MOST_CATEGORIES = 8, 255  # of a set of categories


@base.register
class HistogramBoosting(base.Format):
    """Its trees read the columns with the categorical ones first."""

    models = (HistGradientBoostingClassifier, HistGradientBoostingRegressor)
    takes_codes = compares_floats = False
    touching_side = "left"

    def __init__(self, model: Any) -> None:
        super().__init__(model)
        if not isinstance(model.loss, str):
            raise self.refusal(f"its loss is a custom one. {base.RETRAIN}")
        self.classes = None if is_regressor(model) else model.classes_
        self.n_features = model.n_features_in_
        is_numeric = np.ones(self.n_features, bool)
        if model.is_categorical_ is not None:
            is_numeric = ~model.is_categorical_
        self.order = np.argsort(is_numeric, kind="stable").tolist()
        if model.loss == "quantile":
            link, self.loss = links.IDENTITY, losses.Pinball(model.quantile)
        else:
            link, self.loss = _LOSSES[model.loss]
        self._read_class_weights(getattr(model, "class_weight", None))
        trees = [
            _read(tree, output)
            for round_ in model._predictors
            for output, tree in enumerate(round_)
        ]
        start = model._baseline_prediction.flatten()
        self.tree_sum = TreeSum(
            start, trees, links.SOFTMAX if start[1:].size else link, whole_rounds=True
        )
        self._read_constraints()

    def _read_constraints(self) -> None:
        signs, groups = self.model.monotonic_cst, self.model.interaction_cst
        if isinstance(signs, dict):
            signs = [signs.get(name, 0) for name in self.feature_names or ()]
        if signs is not None:
            self.monotone = base.signs_by_column(np.asarray(signs)[self.order])
        if groups is not None:
            # Versions differ in how they number the features of a group. The paths leave no doubt.
            self.interactions = list(map(set, path_columns(self.tree_sum)))

    def features_of(self, column: int) -> list[int]:
        return [self.order[column]]

    def categories(self, found: Callable[[int], list[str]]) -> dict[int, list | None]:
        if self.model.is_categorical_ is None:
            return {}
        lists = self.model._preprocessor.named_transformers_["encoder"].categories_
        return {
            place: [category for category in known.tolist() if category == category]
            for place, known in zip(self.order, lists, strict=False)
        }

    def encode(self, X: Any) -> np.ndarray:
        return base.as_columns(self.model._preprocess_X(X, reset=False))

    def write(self, tree_sum: TreeSum) -> Any:
        small, n_outputs = copy.copy(self.model), len(tree_sum.base)
        trees = [self._written(tree) for tree in tree_sum.trees]
        small._predictors = [trees[t : t + n_outputs] for t in range(0, len(trees), n_outputs)]
        small._baseline_prediction = tree_sum.base[None].copy()
        small.max_iter, small.warm_start = len(small._predictors), False
        small.train_score_, small.validation_score_ = np.zeros((2, 0))
        return copy.deepcopy(small)

    def _written(self, tree: Tree) -> Any:
        tree, gain, depth = tree.described()
        like, is_split = self.model._predictors[0][0], tree.left >= 0
        nodes = np.zeros(len(is_split), like.nodes.dtype)
        nodes["left"], nodes["right"], nodes["is_leaf"] = (
            tree.left.clip(0),
            tree.right.clip(0),
            ~is_split,
        )
        nodes["value"], nodes["count"] = tree.value[:, 0], np.ceil(tree.count)
        nodes["feature_idx"], nodes["num_threshold"] = tree.feature, tree.threshold
        nodes["missing_go_to_left"], nodes["depth"] = tree.missing_left, depth
        nodes["gain"] = np.where(is_split, gain, -1)
        edges = self.model._bin_mapper.bin_thresholds_  # a warm start routes binned rows
        for node in np.flatnonzero(is_split).tolist():
            nodes["bin_threshold"][node] = np.searchsorted(
                edges[tree.feature[node]], tree.threshold[node]
            )
        sets = np.zeros((len(tree.categories), _WORDS), np.uint32)
        for place, (node, codes) in enumerate(tree.categories.items()):
            nodes["is_categorical"][node], nodes["bitset_idx"][node] = 1, place
            sets[place] = base.bit_set(codes, _WORDS)
        return type(like)(nodes, sets.copy(), sets)

    def retrained(self, rows: base.Training, **size: Any) -> base.Format:
        settings = {"max_leaf_nodes": size["leaves"], "max_iter": size["rounds"]}
        settings |= {"learning_rate": size["rate"], "max_depth": None, "early_stopping": False}
        return HistogramBoosting(retrained_like(self.model, rows, settings))


def boosting_in_place_of(like: Any, categories_of: dict[int, list]) -> HistogramBoosting:
    """Return an empty boosted classifier with a model's features and classes, to be written to.

    `categories_of` lists the categories of each categorical feature.
    """
    if getattr(like, "is_categorical_", None) is not None:
        raise TypeError("form='free' is not possible for a forest with categorical_features.")
    if (most := max(map(len, categories_of.values()), default=0)) > _MOST_CATEGORIES:
        raise TypeError(
            f"A feature has {most} categories, and form='free' can hold {_MOST_CATEGORIES}."
        )
    y = np.resize(like.classes_, max(2 * len(like.classes_), most))
    X = pd.DataFrame(np.arange(len(y))[:, None] + np.zeros(like.n_features_in_))
    for feature, categories in categories_of.items():
        X[feature] = [categories[row % len(categories)] for row in range(len(y))]
    X.columns = getattr(like, "feature_names_in_", X.columns)
    is_categorical = np.isin(range(X.shape[1]), list(categories_of)) if categories_of else None
    model = HistGradientBoostingClassifier(
        max_iter=1, categorical_features=is_categorical, random_state=0
    )
    return HistogramBoosting(model.fit(X, y))


def _read(predictor: Any, output: int) -> Tree:
    nodes = predictor.nodes
    left, right = (
        np.where(nodes["is_leaf"], -1, nodes[side].astype(int)) for side in ("left", "right")
    )
    categories = {
        node: base.set_bits(predictor.raw_left_cat_bitsets[nodes["bitset_idx"][node]])
        for node in np.flatnonzero(nodes["is_categorical"] & ~nodes["is_leaf"] & 1)
    }
    names = "feature_idx", "num_threshold", "missing_go_to_left", "value", "count"
    return Tree(left, right, *(nodes[name] for name in names), categories, output).tidy()  # type: ignore[call-arg]
