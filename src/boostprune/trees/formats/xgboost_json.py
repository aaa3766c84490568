"""XGBoost, through its JSON model."""

import copy
import json
from typing import Any

import numpy as np
import pandas as pd
import xgboost
from scipy.special import expit, logit

from boostprune.trees.formats import base
from boostprune.trees.tree_sum import Tree, TreeSum

_NOT_THE_MEAN = (
    "reg:absoluteerror",
    "reg:pseudohubererror",
    "reg:quantileerror",
    "reg:squaredlogerror",
)
_LINKS = {
    **dict.fromkeys(["reg:squarederror", *_NOT_THE_MEAN], "identity"),
    **dict.fromkeys(["count:poisson", "reg:gamma", "reg:tweedie"], "log"),
    **dict.fromkeys(["binary:logistic", "reg:logistic"], "logistic"),
    **dict.fromkeys(["multi:softprob", "multi:softmax"], "softmax"),
}
# base_score is a response, except under softmax.
_TO_RAW, _TO_RESPONSE = {"log": np.log, "logistic": logit}, {"log": np.exp, "logistic": expit}
_NO_PARENT = 2**31 - 1


class XGBoost(base.Format):
    """A Booster, or a scikit-learn wrapper. Only the wrapper stops at `best_iteration`."""

    precision = 1e-5

    def __init__(self, model: Any) -> None:
        super().__init__(model)
        self.booster = model if isinstance(model, xgboost.Booster) else model.get_booster()
        self.document = json.loads(self.booster.save_raw("json"))
        learner = self.document["learner"]
        about, kind = learner["learner_model_param"], learner["gradient_booster"]
        self.objective = learner["objective"]["name"]
        self._check(kind["name"], about)
        forest = kind.get("gbtree", kind)["model"]
        n_trees = len(forest["trees"])
        if model is not self.booster and "best_iteration" in learner["attributes"]:
            n_trees = forest["iteration_indptr"][int(learner["attributes"]["best_iteration"]) + 1]
        if not n_trees:
            raise self.refusal("it has no trees")
        link, n_outputs = _LINKS[self.objective], max(int(about["num_class"]), 1)
        self.fits_the_mean = self.objective not in _NOT_THE_MEAN
        if link in ("logistic", "softmax"):
            self.classes = np.arange(max(n_outputs, 2))
        # DART's weights stand beside the trees in 3.4, and a level above them in 3.2.
        weights = forest.pop("weight_drop", None) or kind.get("weight_drop") or np.ones(n_trees)
        trees = [
            _read(forest["trees"][t], weights[t], forest["tree_info"][t]) for t in range(n_trees)
        ]
        score = np.resize(np.float32(json.loads(about["base_score"])), n_outputs).astype(float)
        self.tree_sum = TreeSum(_TO_RAW.get(link, np.array)(score), trees, link, whole_rounds=True)
        self.tree_sum = self.tree_sum.padded()  # parallel trees are stored class by class
        self.tree_sum.is_mean = len(forest["iteration_indptr"]) == 2
        forest["trees"] = []

    def _check(self, kind: str, about: dict) -> None:
        if self.objective.startswith("rank:"):
            raise self.refusal(base.RANKING)
        if callable(getattr(self.model, "objective", None)):
            raise self.refusal(base.CUSTOM)
        if kind == "gblinear":
            raise self.refusal("it is a linear model, and has no trees")
        if self.objective not in _LINKS:
            raise self.refusal(f"the objective {self.objective} has no known link")
        if int(about["num_target"]) > 1:
            raise self.refusal(base.SEVERAL_TARGETS)
        if isinstance(self.model, xgboost.XGBRegressor) and self.objective.endswith("logistic"):
            raise self.refusal(f"it is a regressor with {self.objective}. Pass its get_booster()")
        trained = json.loads(self.booster.save_config())["learner"]["gradient_booster"]
        trained = trained.get("gbtree", trained)["tree_train_param"]
        if "1" in trained["monotone_constraints"] or trained["interaction_constraints"].strip("[]"):
            raise self.refusal(base.CONSTRAINED)

    @property
    def feature_names(self) -> list[str] | None:
        return list(self.booster.feature_names or []) or None

    @property
    def categories(self) -> dict[int, list | None]:
        known = self.booster.get_categories(export_to_arrow=True).to_arrow() or []
        return {place: own.to_pylist() for place, (_, own) in enumerate(known) if own is not None}

    def encode(self, X: Any) -> np.ndarray:
        if isinstance(X, pd.DataFrame) and any(dtype == "category" for dtype in X.dtypes):
            X, known = X.copy(deep=False), self.categories
            for place in np.flatnonzero([dtype == "category" for dtype in X.dtypes]).tolist():
                column = X.iloc[:, place]
                column = column.cat.set_categories(known[place]) if place in known else column
                X.isetitem(place, column.cat.codes.where(column.notna()))
        columns = base.as_columns(X, np.float32, absent=np.nan)
        marker = getattr(self.model, "missing", None)
        return np.where(
            columns == np.float32(np.nan if marker is None else marker), np.nan, columns
        )

    def write(self, tree_sum: TreeSum) -> Any:
        document = copy.deepcopy(self.document)
        learner, trees = document["learner"], tree_sum.trees
        about, kind = learner["learner_model_param"], learner["gradient_booster"]
        kind = learner["gradient_booster"] = kind.get("gbtree", kind)  # DART's weights are applied
        per_round = tree_sum.n_groups
        score = _TO_RESPONSE.get(tree_sum.link, np.array)(tree_sum.base)
        if tree_sum.link == "logistic":  # a float32 near 0 or 1 is too coarse for its logit
            score = score.clip(0.01, 0.99)
        score = np.float32(score).astype(float)
        about["base_score"] = json.dumps(score.tolist(), separators=(",", ":"))
        rest = (tree_sum.base - _TO_RAW.get(tree_sum.link, np.array)(score)).reshape(per_round, -1)
        kind["model"] |= {
            "gbtree_model_param": {"num_parallel_tree": "1", "num_trees": str(len(trees))},
            "iteration_indptr": list(range(0, len(trees) + 1, per_round)),
            "tree_info": [tree.output for tree in trees],
            "trees": [
                _written(
                    tree, rest[place] if place < per_round else 0.0, place, about["num_feature"]
                )
                for place, tree in enumerate(trees)
            ],
        }
        for name in ("best_iteration", "best_score", "best_ntree_limit"):
            learner["attributes"].pop(name, None)
        booster = xgboost.Booster(model_file=bytearray(json.dumps(document).encode()))
        if self.model is self.booster:
            return booster
        small = copy.copy(self.model)
        vars(small).pop("evals_result_", None)
        vars(small).update(_Booster=None, n_estimators=len(trees) // per_round)
        small = copy.deepcopy(small)
        vars(small).update(_Booster=booster, booster=small.booster and "gbtree")
        if small.n_jobs:
            booster.set_param("nthread", small.n_jobs)
        return small

    def outputs(self, model: Any, X: Any) -> np.ndarray:
        if not isinstance(model, xgboost.Booster):
            return super().outputs(model, X)
        is_margin = self.objective == "multi:softmax"
        response = model.inplace_predict(X, predict_type="margin" if is_margin else "value")
        if is_margin:
            response = np.exp(response - response.max(axis=1, keepdims=True))
            return response / response.sum(axis=1, keepdims=True)
        return (
            response[:, None].astype(float)
            if self.classes is None
            else base.with_both_classes(response)
        )

    def n_bytes(self, model: Any) -> int:
        booster = model if isinstance(model, xgboost.Booster) else model.get_booster()
        return len(booster.save_raw("ubj"))

    def retrained(self, X: Any, y: Any, weights: Any, **size: Any) -> Any:
        objective = self.document["learner"]["objective"]
        settings = {
            k: v for part in objective.values() if isinstance(part, dict) for k, v in part.items()
        }
        settings |= {"objective": self.objective, "grow_policy": "lossguide", "max_depth": 0}
        settings |= {"max_leaves": size["leaves"], "eta": size["rate"]}
        marker = getattr(self.model, "missing", np.nan)
        kinds = None if isinstance(X, pd.DataFrame) else self.booster.feature_types
        rows = xgboost.DMatrix(
            X, y, weight=weights, missing=marker, feature_types=kinds, enable_categorical=True
        )
        return xgboost.train(settings, rows, size["rounds"])


def _read(fields: dict, weight: float, output: int) -> Tree:
    """XGBoost tests `<` in float32, and sends the listed categories right."""
    left, right = np.array(fields["left_children"]), np.array(fields["right_children"])
    conditions, missing_left = (
        np.float32(fields["split_conditions"]),
        np.array(fields["default_left"]) > 0,
    )
    value, width = conditions.astype(float), int(fields["tree_param"]["size_leaf_vector"])
    if width > 1:  # a leaf's right child is its place among the vectors
        value = np.reshape(np.float32(fields["leaf_weights"]), (-1, width)).take(
            right, 0, mode="clip"
        )
    categories = {}
    lists = (fields[f"categories_{name}"] for name in ("nodes", "segments", "sizes"))
    for node, start, size in zip(*lists, strict=True):
        if left[node] >= 0:
            categories[node] = np.array(fields["categories"][start : start + size], np.int64)
            left[node], right[node], missing_left[node] = (
                right[node],
                left[node],
                not missing_left[node],
            )
    thresholds = np.nextafter(conditions, np.float32(-np.inf))
    features, counts = np.array(fields["split_indices"]), np.array(fields["sum_hessian"])
    return Tree(
        left, right, features, thresholds, missing_left, value * weight, counts, categories, output
    ).tidy()


def _written(tree: Tree, shift: Any, number: int, n_features: str) -> dict:
    """Siblings must be adjacent with the left first, or single rows are predicted wrongly."""
    is_categorical = np.isin(np.arange(len(tree.left)), list(tree.categories))
    tree = copy.copy(tree)
    tree.left, tree.right = np.where(
        is_categorical, [tree.right, tree.left], [tree.left, tree.right]
    )
    tree.missing_left = tree.missing_left ^ is_categorical
    tree, gain, _ = tree.tidy().described()
    is_split, value, width = tree.left >= 0, tree.value + shift, tree.value.shape[1]
    parents = np.append(_NO_PARENT if width == 1 else -1, np.flatnonzero(is_split).repeat(2))
    thresholds = np.nextafter(np.float32(tree.threshold), np.float32(np.inf))
    categorical = sorted(tree.categories)
    sizes = [len(tree.categories[node]) for node in categorical]
    fields = {
        "base_weights": value.ravel(),
        "categories": [int(code) for node in categorical for code in sorted(tree.categories[node])],
        "categories_nodes": categorical,
        "categories_segments": np.cumsum([0, *sizes])[:-1],
        "categories_sizes": sizes,
        "default_left": tree.missing_left.astype(int),
        "left_children": tree.left,
        "loss_changes": gain,
        "parents": parents,
        "right_children": tree.right,
        "split_conditions": np.where(is_split, thresholds, value[:, 0]),
        "split_indices": tree.feature,
        "split_type": np.isin(np.arange(len(is_split)), categorical).astype(int),
        "sum_hessian": tree.count,
    }
    if width > 1:
        fields["leaf_weights"] = value[~is_split].ravel()
        fields["right_children"] = np.where(is_split, tree.right, np.cumsum(~is_split) - 1)
    shape = {"num_deleted": "0", "num_feature": n_features, "num_nodes": str(len(is_split))}
    lists = {name: np.asarray(own).tolist() for name, own in fields.items()}
    return lists | {"id": number, "tree_param": shape | {"size_leaf_vector": str(width)}}
