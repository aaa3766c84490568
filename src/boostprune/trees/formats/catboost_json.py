"""CatBoost, through its JSON model.

A test of categorical features reads hashes or category tables. CatBoost itself works those out, and
each counts here as a numeric column: the number of its borders that a row exceeds.
"""

import copy
import json
import tempfile
from pathlib import Path
from typing import Any

import catboost
import numpy as np
import scipy.sparse

from boostprune.trees.formats import base
from boostprune.trees.tree_sum import LINKS, Tree, TreeSum

_NOT_THE_MEAN = ("MAE", "Quantile", "Huber", "MAPE", "Expectile", "Lq", "LogCosh")
_LINKS = {
    **dict.fromkeys(["RMSE", *_NOT_THE_MEAN], "identity"),
    **dict.fromkeys(["Poisson", "Tweedie"], "log"),
    **dict.fromkeys(["Logloss", "CrossEntropy", "MultiClassOneVsAll"], "logistic"),
    "MultiClass": "softmax",
}
_RANKING = ("Pair", "Yeti", "Query", "Stochastic", "Lambda", "Group")


class CatBoost(base.Format):
    """With `is_free`, symmetric trees are written in the depthwise form."""

    precision = 1e-7

    def __init__(self, model: Any, is_free: bool = False) -> None:
        super().__init__(model)
        settings = model.get_all_params()
        self._check(loss := str(settings["loss_function"]).partition(":")[0], settings)
        self.document = json.loads(_saved(model, "json"))
        self.fits_the_mean, link = loss not in _NOT_THE_MEAN, _LINKS[loss]
        scale, bias = self.document.pop("scale_and_bias")
        self.floats = self.document["features_info"].get("float_features", [])
        self.tests = _tests(self.document["features_info"])
        self.column_of = {
            split["split_index"]: (column, threshold)
            for column, own in enumerate(self.tests)
            for threshold, split in own.items()
        }
        is_symmetric = "oblivious_trees" in self.document
        stored = self.document.pop("oblivious_trees" if is_symmetric else "trees")
        trees = [(self._symmetric if is_symmetric else self._nested)(t, scale) for t in stored]
        n_outputs = trees[0].value.shape[1]
        if link in ("logistic", "softmax"):
            labels = model.classes_ if len(model.classes_) else np.arange(max(n_outputs, 2))
            self.classes = np.array(np.asarray(labels).tolist())
        self.tree_sum = TreeSum(np.resize(np.array(bias or [0], float), n_outputs), trees, link)
        self.tree_sum.is_symmetric = is_symmetric and not is_free

    def _check(self, loss: str, settings: dict) -> None:
        if loss.startswith(_RANKING):
            raise self.refusal(base.RANKING)
        if loss.startswith(("PythonUser", "UserPer")):
            raise self.refusal(base.CUSTOM)
        if loss.startswith("Multi") and loss not in _LINKS:
            raise self.refusal(base.SEVERAL_TARGETS)
        if loss not in _LINKS:
            raise self.refusal(f"the loss {loss} has no known link")
        if settings.get("monotone_constraints"):
            raise self.refusal(base.CONSTRAINED)
        if self.model.get_text_feature_indices() or self.model.get_embedding_feature_indices():
            raise self.refusal("CatBoost cannot export the models behind its text and embeddings")

    def _symmetric(self, stored: dict, scale: float) -> Tree:
        """The last split decides the highest bit of a leaf's number, so it stands at the root."""
        rules = [self.column_of[split["split_index"]] for split in reversed(stored["splits"] or [])]
        n_leaves = 2 ** len(rules)
        by_node = [rule for depth, rule in enumerate(rules) for _ in range(2**depth)]
        features, thresholds = np.array(by_node + [(0, 0.0)] * n_leaves).T
        left = np.append(2 * np.arange(n_leaves - 1) + 1, [-1] * n_leaves)
        value = np.pad(
            np.reshape(stored["leaf_values"], (n_leaves, -1)), ((n_leaves - 1, 0), (0, 0))
        )
        count = np.pad(stored["leaf_weights"], (n_leaves - 1, 0))
        return Tree(left, left + 1, features, thresholds, 0 * left, value * scale, count).tidy()

    def _nested(self, stored: dict, scale: float) -> Tree:
        nodes, left = [stored], []
        for node in nodes:
            left.append(len(nodes) if "split" in node else -1)
            nodes += [node["left"], node["right"]] if "split" in node else []
        rules = [
            self.column_of[n["split"]["split_index"]] if "split" in n else (0, 0) for n in nodes
        ]
        blank, children = np.zeros_like(nodes[-1]["value"]), np.array(left)
        value = np.array([node.get("value", blank) for node in nodes], float) * scale
        count = np.array([node.get("weight", 0) for node in nodes])
        features, thresholds = np.array(rules).T
        return Tree(children, children + 1, features, thresholds, 0 * children, value, count).tidy()

    @property
    def feature_names(self) -> list[str] | None:
        names = self.model.feature_names_
        return None if names[0] == "0" else names

    @property
    def categories(self) -> dict[int, list | None]:
        return dict.fromkeys(self.model.get_cat_feature_indices())

    def check_columns(self, X: Any) -> None:
        base.check_width(X, len(self.model.feature_names_), allows_more=True)

    def encode(self, X: Any) -> np.ndarray:
        places = [feature["flat_feature_index"] for feature in self.floats]
        if hasattr(X, "iloc"):
            names = self.model.feature_names_  # CatBoost finds columns by name
            numbers = (X[names] if set(names) <= set(X.columns) else X).iloc[:, places]
        else:
            numbers = (X.tocsc() if scipy.sparse.issparse(X) else np.asarray(X))[:, places]
        columns = list(base.as_columns(numbers, np.float32))
        for column, feature in zip(columns, self.floats, strict=True):
            column[np.isnan(column)] = (
                np.inf if feature["nan_value_treatment"] == "AsTrue" else -np.inf
            )
        if categorical := self.tests[len(self.floats) :]:
            width = len(self.tree_sum.base)
            stump = {"leaf_values": [0.0] * 2 * width, "leaf_weights": [1, 1]}
            stumps = [stump | {"splits": [split]} for own in categorical for split in own.values()]
            probe = self._loaded(
                {"oblivious_trees": stumps}, self.document["features_info"], np.zeros(width)
            )
            starts = np.cumsum([0, *map(len, categorical)])[:-1]
            columns += list(np.add.reduceat(probe.calc_leaf_indexes(X), starts, axis=1).T)
        return np.array(columns, float)

    def write(self, tree_sum: TreeSum) -> Any:
        used = {
            (column, threshold)
            for tree in tree_sum.trees
            for column, threshold in zip(
                tree.feature[tree.left >= 0], tree.threshold[tree.left >= 0], strict=True
            )
        }
        if any(self.tests[column][at]["split_type"] == "OnlineCtr" for column, at in used):
            used |= {  # a table can be keyed on any of the other splits
                (column, threshold)
                for column, own in enumerate(self.tests)
                for threshold, split in own.items()
                if split["split_type"] != "OnlineCtr"
            }
        features = _with_only(self.document["features_info"], self.tests, used)
        numbered = (split for own in _tests(features) for split in own.values())
        splits = dict(zip(sorted(used), numbered, strict=True))
        if tree_sum.is_symmetric and used:
            parts = {"oblivious_trees": [_as_symmetric(tree, splits) for tree in tree_sum.trees]}
        else:
            parts = {"trees": [_as_nested(tree, 0, splits) for tree in tree_sum.trees]}
        small = self._loaded(parts, features, tree_sum.base)
        vars(small)["_n_features_in"] = self.model.n_features_in_  # which loading leaves at 0
        if used:  # behind feature_importances_, which only `fit` sets
            vars(small)["_prediction_values_change"] = small.get_feature_importance(
                type="PredictionValuesChange"
            )
        return small

    def _loaded(self, trees: dict, features: dict, bias: np.ndarray) -> Any:
        about = copy.deepcopy(self.document["model_info"])
        about.pop("training", None)  # the scores of every round
        if "trees" in trees and "params" in about:
            about["params"]["tree_learner_options"]["grow_policy"] = "Depthwise"
            about["params"].get("flat_params", {})["grow_policy"] = "Depthwise"
            about["params"]["boosting_options"]["boosting_type"] = "Plain"
        document = trees | {"model_info": about, "features_info": features}
        document["scale_and_bias"] = [1, bias.tolist()]
        if names := {own["identifier"] for own in features.get("ctrs", [])}:
            document["ctr_data"] = {name: self.document["ctr_data"][name] for name in sorted(names)}
        with tempfile.TemporaryDirectory() as folder:
            Path(folder, "model").write_text(json.dumps(document))
            return type(self.model)().load_model(str(Path(folder, "model")), "json")

    def outputs(self, model: Any, X: Any) -> np.ndarray:
        raw = catboost.CatBoost.predict(model, X, prediction_type="RawFormulaVal")
        response = LINKS[self.tree_sum.link](np.reshape(raw, (len(raw), -1)))
        if self.classes is None:
            return response
        probabilities = base.with_both_classes(
            response[:, 0] if response.shape[1] == 1 else response
        )
        return probabilities / probabilities.sum(axis=1, keepdims=True)

    def n_bytes(self, model: Any) -> int:
        return len(_saved(model, "cbm"))

    def retrained(self, X: Any, y: Any, weights: Any, **size: Any) -> Any:
        old = self.model.get_all_params()
        same = ("loss_function", "class_weights", "class_names", "one_hot_max_size", "nan_mode")
        settings = {name: old[name] for name in same if old.get(name)}
        settings |= {"depth": size["leaves"].bit_length() - 1, "learning_rate": size["rate"]}
        settings |= {"iterations": size["rounds"], "verbose": 0, "allow_writing_files": False}
        settings["thread_count"] = self.model.get_params().get("thread_count", -1)
        rows = catboost.Pool(X, y, self.model.get_cat_feature_indices(), weight=weights)
        return catboost.CatBoost(settings).fit(rows)


def _tests(features: dict) -> list[dict[float, dict]]:
    """For each column, its splits by threshold. CatBoost numbers them in this order."""
    tests = [
        {
            float(np.float32(border)): {
                "split_type": "FloatFeature",
                "border": border,
                "float_feature_index": own["feature_index"],
            }
            for border in own.get("borders") or []
        }
        for own in features.get("float_features", [])
    ]
    tests += [
        {
            0.5: {
                "split_type": "OneHotFeature",
                "value": value,
                "cat_feature_index": own["feature_index"],
            }
        }
        for own in features.get("categorical_features", [])
        for value in own.get("values") or []
    ]
    tests += [
        {
            place + 0.5: {
                "split_type": "OnlineCtr",
                "border": border,
                "ctr_target_border_idx": own["target_border_idx"],
            }
            for place, border in enumerate(own["borders"])
        }
        for own in features.get("ctrs", [])
    ]
    for number, split in enumerate(split for own in tests for split in own.values()):
        split["split_index"] = number
    return tests


def _with_only(features: dict, tests: list[dict], used: set[tuple[int, float]]) -> dict:
    """Drop the unused borders and category tables, which can outweigh the trees."""
    features = copy.deepcopy(features)
    is_used = iter(
        (column, threshold) in used for column, own in enumerate(tests) for threshold in own
    )
    for own in features.get("float_features", []):
        own["borders"] = [border for border in own.get("borders") or [] if next(is_used)]
    for own in features.get("categorical_features", []):
        if values := [value for value in own.pop("values", None) or [] if next(is_used)]:
            own["values"] = values
    tables = features.pop("ctrs", [])
    for own in tables:
        own["borders"] = [border for border in own["borders"] if next(is_used)]
    return features | (
        {"ctrs": kept} if (kept := [own for own in tables if own["borders"]]) else {}
    )


def _as_symmetric(tree: Tree, splits: dict) -> dict:
    nodes = [2**depth - 1 for depth in reversed(range(tree.n_leaves.bit_length() - 1))]
    return {
        "splits": [splits[tree.feature[node], tree.threshold[node]] for node in nodes],
        "leaf_values": tree.value[tree.left < 0].ravel().tolist(),
        "leaf_weights": tree.count[tree.left < 0].tolist(),
    }


def _as_nested(tree: Tree, node: int, splits: dict) -> dict:
    if tree.left[node] < 0:
        return {"value": tree.value[node].squeeze().tolist(), "weight": tree.count[node]}
    left, right = (_as_nested(tree, side[node], splits) for side in (tree.left, tree.right))
    return {"split": splits[tree.feature[node], tree.threshold[node]], "left": left, "right": right}


def _saved(model: Any, kind: str) -> bytes:
    with tempfile.TemporaryDirectory() as folder:
        model.save_model(str(Path(folder, "model")), format=kind)
        return Path(folder, "model").read_bytes()
