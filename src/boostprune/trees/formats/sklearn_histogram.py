"""scikit-learn's histogram gradient boosting, through its private predictors."""

import copy
from typing import Any

import numpy as np
from sklearn.base import clone, is_regressor
from sklearn.ensemble import HistGradientBoostingClassifier

from boostprune.trees.formats import base
from boostprune.trees.tree_sum import Tree, TreeSum

_LINKS = {"squared_error": "identity", "absolute_error": "identity", "quantile": "identity"}
_LINKS |= {"poisson": "log", "gamma": "log", "log_loss": "logistic"}
_WORDS = 8  # of a set of categories


class HistogramBoosting(base.Format):
    """Its trees read the columns with the categorical ones first."""

    def __init__(self, model: Any) -> None:
        super().__init__(model)
        if not isinstance(model.loss, str):
            raise self.refusal(base.CUSTOM)
        signs = model.monotonic_cst
        if np.any([*signs.values()] if isinstance(signs, dict) else signs) or model.interaction_cst:
            raise self.refusal(base.CONSTRAINED)
        self.classes = None if is_regressor(model) else model.classes_
        self.fits_the_mean = model.loss not in ("absolute_error", "quantile")
        trees = [
            _read(own, output) for round_ in model._predictors for output, own in enumerate(round_)
        ]
        start = model._baseline_prediction.flatten()
        link = "softmax" if len(start) > 1 else _LINKS[model.loss]
        self.tree_sum = TreeSum(start, trees, link, whole_rounds=True)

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

    def retrained(self, X: Any, y: Any, weights: Any, **size: Any) -> Any:
        settings = {"max_leaf_nodes": size["leaves"], "max_iter": size["rounds"]}
        settings |= {"learning_rate": size["rate"], "max_depth": None, "early_stopping": False}
        return clone(self.model).set_params(**settings).fit(X, y, weights)


def boosting_in_place_of(forest: Any) -> HistogramBoosting:
    """Return an empty boosted classifier with a forest's features and classes, to be written to."""
    if getattr(forest, "is_categorical_", None) is not None:
        raise TypeError("form='free' is not possible for a forest with categorical_features.")
    y = forest.classes_.repeat(2)
    model = HistGradientBoostingClassifier(max_iter=1, categorical_features=None, random_state=0)
    model.fit(np.arange(len(y))[:, None] + np.zeros(forest.n_features_in_), y)
    if hasattr(forest, "feature_names_in_"):
        model.feature_names_in_ = forest.feature_names_in_.copy()
    return HistogramBoosting(model)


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
