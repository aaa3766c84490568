"""scikit-learn's trees, forests and gradient boosting, through the pickled state of a tree."""

import copy
from dataclasses import replace
from typing import Any

import numpy as np
from sklearn import ensemble
from sklearn import tree as single
from sklearn.base import clone, is_regressor
from sklearn.dummy import DummyClassifier, DummyRegressor
from sklearn.utils.validation import validate_data

from boostprune.trees import links, losses
from boostprune.trees.formats import base
from boostprune.trees.formats.parts import read_as_several
from boostprune.trees.several import in_units
from boostprune.trees.tree_sum import Tree, TreeSum

_BY_BIT_SET = 1  # the `split_kind` of a categorical split, from scikit-learn 1.10 on
_CRITERIA: dict[str, tuple[links.Link, losses.Loss]] = {
    "poisson": (links.POSITIVE, losses.Tweedie(1)),
    "absolute_error": (links.IDENTITY, losses.Pinball(0.5)),
}
_OF_THE_TRAINING = (
    "_n_samples",
    "_n_samples_bootstrap",
    "_sample_weight",
    "samplers_",
    "pipelines_",
)


@base.register
class Forest(base.Format):
    """A random forest or extra trees. A classifier's leaves must stay distributions."""

    models: tuple[type, ...] = (
        ensemble.RandomForestClassifier,
        ensemble.RandomForestRegressor,
        ensemble.ExtraTreesClassifier,
        ensemble.ExtraTreesRegressor,
    )
    is_forest = True

    def __init__(self, model: Any) -> None:
        super().__init__(model)
        classes = [None] * model.n_outputs_ if is_regressor(model) else model.classes_
        if not isinstance(classes, list):
            classes = [classes]
        self.classes = classes[0]
        self.n_features = model.n_features_in_
        if model.monotonic_cst is not None:
            self.monotone = base.signs_by_column(model.monotonic_cst)
        link, self.loss = _CRITERIA.get(model.criterion, (links.IDENTITY, losses.SquaredError()))
        if self.classes is not None:
            link, self.loss = links.AVERAGE, losses.Brier()
        trees = [read_tree(self, tree, 1 / len(self.estimators)) for tree in self.estimators]
        start = np.zeros(trees[0].value.shape[1])
        self.tree_sum = TreeSum(start, trees, link, is_mean=not self.is_one_tree)
        if len(classes) > 1:  # a row's class weights are then multiplied, so only the roots tell
            read_as_several(self, classes)
        else:
            self._read_class_weights(model.class_weight)
        roots = np.mean([tree.tree_.value[0] for tree in self.estimators], axis=0)
        for part, shares in zip(self.parts or [self], roots, strict=True):
            part.class_shares = None if part.classes is None else shares[: len(part.classes)]

    @property
    def estimators(self) -> list:
        """The library's own trees."""
        return self.model.estimators_

    def encode(self, X: Any) -> np.ndarray:
        return base.as_columns(self.model._validate_X_predict(X))

    def outputs(self, model: Any, X: Any) -> np.ndarray:
        if self.is_several and not is_regressor(model):
            return np.hstack(model.predict_proba(X))
        return super().outputs(model, X)

    def write(self, tree_sum: TreeSum) -> Any:
        n_trees, like = len(tree_sum.trees), self.estimators[0]
        tree_sum = in_units(tree_sum)
        values = [tree.value * n_trees + tree_sum.base for tree in tree_sum.trees]
        if not is_regressor(self.model):
            ends = np.cumsum(like.tree_.n_classes)[:-1]
            values = [np.hstack(list(map(_as_shares, np.hsplit(v, ends)))) for v in values]
        trees = [
            _written(like, replace(t, value=v)) for t, v in zip(tree_sum.trees, values, strict=True)
        ]
        return self._around(trees)

    def _around(self, trees: list) -> Any:
        return _rebuilt(self.model, estimators_=trees, n_estimators=len(trees), oob_score=False)

    def retrained(self, rows: base.Training, **size: Any) -> base.Format:
        settings = {"max_leaf_nodes": size["leaves"], "n_estimators": size["rounds"]}
        return Forest(retrained_like(self.model, rows, settings | {"oob_score": False}))


@base.register
class SingleTree(Forest):
    """One decision tree, which is a forest that must stay at one tree."""

    models = (
        single.DecisionTreeClassifier,
        single.DecisionTreeRegressor,
        single.ExtraTreeClassifier,
        single.ExtraTreeRegressor,
    )
    is_one_tree = True

    @property
    def estimators(self) -> list:
        return [self.model]

    def encode(self, X: Any) -> np.ndarray:
        return base.as_columns(self.model._validate_X_predict(X, check_input=True))

    def _around(self, trees: list) -> Any:
        (only,) = trees
        return copy.deepcopy(only)

    def retrained(self, rows: base.Training, **size: Any) -> base.Format:
        return SingleTree(retrained_like(self.model, rows, {"max_leaf_nodes": size["leaves"]}))


@base.register
class BalancedForest(Forest):
    """The forest of imbalanced-learn, which balances the classes by itself."""

    models = ()  # since that package is optional

    @classmethod
    def takes(cls, model: Any) -> bool:
        kind = type(model)
        is_own = kind.__module__.startswith("imblearn.")
        return is_own and kind.__name__ == "BalancedRandomForestClassifier"

    def retrained(self, rows: base.Training, **size: Any) -> base.Format:
        return super().retrained(rows._replace(weights=None), **size)


@base.register
class GradientBoosting(Forest):
    """It is written with a learning rate of 1, and the constant in its first round."""

    models = (ensemble.GradientBoostingClassifier, ensemble.GradientBoostingRegressor)
    is_forest = False

    def __init__(self, model: Any) -> None:
        base.Format.__init__(self, model)
        if not isinstance(model.init_, str | DummyClassifier | DummyRegressor) or (
            getattr(model.init_, "strategy", "") == "stratified"
        ):
            raise self.refusal(f"it starts from another model, not from a constant. {base.RETRAIN}")
        self.classes = None if is_regressor(model) else model.classes_
        self.n_features = model.n_features_in_
        self.loss = {
            "squared_error": losses.SquaredError(),
            "absolute_error": losses.Pinball(0.5),
            "quantile": losses.Pinball(model.alpha),
            "huber": None,  # its threshold changes from round to round
        }.get(model.loss, losses.LogLoss())
        self.slope = 2.0 if model.loss == "exponential" else 1.0
        scale, n_outputs = model.learning_rate * self.slope, model.estimators_.shape[1]
        trees = [
            read_tree(self, e, scale, t % n_outputs) for t, e in enumerate(model.estimators_.flat)
        ]
        self.start = model._raw_predict_init(np.zeros((1, model.n_features_in_)))[0] * self.slope
        link = links.IDENTITY
        if self.classes is not None:
            link = links.LOGISTIC if n_outputs == 1 else links.SOFTMAX
        self.tree_sum = TreeSum(self.start, trees, link, whole_rounds=True)

    def encode(self, X: Any) -> np.ndarray:
        rows = validate_data(self.model, X, dtype=np.float32, accept_sparse="csr", reset=False)
        return base.as_columns(rows)

    def write(self, tree_sum: TreeSum) -> Any:
        n_outputs, like = len(self.start), self.model.estimators_[0, 0]
        shifts = np.pad(tree_sum.base - self.start, (0, len(tree_sum.trees) - n_outputs))
        trees = np.empty(len(shifts), object)
        for place, (tree, shift) in enumerate(zip(tree_sum.trees, shifts, strict=True)):
            trees[place] = _written(like, replace(tree, value=(tree.value + shift) / self.slope))
        n_rounds = len(trees) // n_outputs
        return _rebuilt(
            self.model,
            estimators_=trees.reshape(n_rounds, n_outputs),
            n_estimators=n_rounds,
            n_estimators_=n_rounds,
            learning_rate=1.0,
            train_score_=np.full(n_rounds, np.nan),
        )

    def retrained(self, rows: base.Training, **size: Any) -> base.Format:
        settings = {"max_leaf_nodes": size["leaves"], "n_estimators": size["rounds"]}
        settings |= {"learning_rate": size["rate"], "max_depth": None, "n_iter_no_change": None}
        return GradientBoosting(retrained_like(self.model, rows, settings))


def read_tree(model_format: base.Format, estimator: Any, scale: float = 1, output: int = 0) -> Tree:
    """Read one of the trees of a model."""
    state = estimator.tree_.__getstate__()
    nodes, categories = state["nodes"], {}
    if "split_kind" in nodes.dtype.names:
        if (nodes["split_kind"][nodes["left_child"] >= 0] > _BY_BIT_SET).any():
            raise model_format.refusal("it splits categories by a hash, not by a list. Use `prune`")
        categorical = np.flatnonzero(
            (nodes["split_kind"] == _BY_BIT_SET) & (nodes["left_child"] >= 0)
        )
        categories = {node: base.set_bits(nodes["left_cat_bitset"][node]) for node in categorical}
    names = "left_child", "right_child", "feature", "threshold", "missing_go_to_left"
    value, count = (
        state["values"][:, _is_stored(estimator)] * scale,
        nodes["weighted_n_node_samples"],
    )
    return Tree(*(nodes[name] for name in names), value, count, categories, output).tidy()  # type: ignore[call-arg]


def retrained_like(model: Any, rows: base.Training, settings: dict[str, Any]) -> Any:
    """Fit a clone with other settings."""
    if rows.offset is not None:
        raise ValueError("scikit-learn cannot train with an offset. Leave y out.")
    known = model.get_params()
    if "class_weight" in known:  # the rows' weights hold them
        settings["class_weight"] = None
    if "monotonic_cst" in known and rows.monotone is not None:
        settings["monotonic_cst"] = rows.monotone
    return clone(model).set_params(**settings).fit(rows.X, rows.y, rows.weights)


def _is_stored(estimator: Any) -> np.ndarray:
    """Mark the values of a node that mean something. An output with fewer classes is padded."""
    return np.arange(estimator.tree_.max_n_classes) < estimator.tree_.n_classes[:, None]


def _as_shares(values: np.ndarray) -> np.ndarray:
    """Remove the rounding from one output's leaves. A division could undo two classes' monotony."""
    if values.shape[1] == 2:
        second = values[:, 1:].clip(0, 1)
        return np.hstack([1 - second, second])
    return values.clip(0) / values.clip(0).sum(axis=1, keepdims=True).clip(1e-300)


def _written(like: Any, tree: Tree) -> Any:
    tree, gain, depth = tree.described()
    kind, arguments, state = like.tree_.__reduce__()
    nodes, is_split = np.zeros(len(tree.left), state["nodes"].dtype), tree.left >= 0
    below = gain.copy()  # as impurities, these give each feature its splits' gains as importance
    for node in np.flatnonzero(is_split)[::-1]:
        below[node] += below[tree.left[node]] + below[tree.right[node]]
    nodes["left_child"], nodes["right_child"] = tree.left, tree.right
    nodes["feature"], nodes["threshold"] = np.where(is_split, [tree.feature, tree.threshold], -2)
    nodes["impurity"], nodes["missing_go_to_left"] = below / tree.count, tree.missing_left
    nodes["n_node_samples"], nodes["weighted_n_node_samples"] = np.ceil(tree.count), tree.count
    if "split_kind" in nodes.dtype.names:
        nodes["split_kind"][~is_split] = -1
        for node, codes in tree.categories.items():
            nodes["split_kind"][node] = _BY_BIT_SET
            nodes["left_cat_bitset"][node] = base.bit_set(codes, nodes["left_cat_bitset"].shape[1])
    estimator = copy.copy(like)
    estimator.tree_ = kind(*arguments)
    values = np.zeros((len(nodes), *_is_stored(like).shape))
    values[:, _is_stored(like)] = tree.value
    estimator.tree_.__setstate__(
        {"max_depth": int(depth.max()), "node_count": len(nodes), "nodes": nodes, "values": values}
    )
    return estimator


def _rebuilt(model: Any, **attributes: Any) -> Any:
    """Copy a model with these attributes, and with none that described its training."""
    small = copy.copy(model)
    for name in list(vars(small)):
        if name in _OF_THE_TRAINING or (name.startswith("oob_") and name.endswith("_")):
            delattr(small, name)
    vars(small).update(attributes, warm_start=False)
    return copy.deepcopy(small)
