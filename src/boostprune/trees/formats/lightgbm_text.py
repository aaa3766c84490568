"""LightGBM, through its text model."""

import copy
import json
import re
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import lightgbm
import numpy as np
import pandas as pd

from boostprune.trees import links, losses
from boostprune.trees.formats import base
from boostprune.trees.formats.lightgbm_categories import place_lists
from boostprune.trees.tree_sum import Tree, TreeSum

# By objective: the link, the loss, and the setting or the value of any parameter.
_OBJECTIVES: dict[str, tuple] = {
    "regression": (links.IDENTITY, losses.SquaredError),
    "regression_l1": (links.IDENTITY, losses.Pinball, 0.5),
    "quantile": (links.IDENTITY, losses.Pinball, "alpha"),
    "huber": (links.IDENTITY, losses.Huber, "alpha"),
    "fair": (links.IDENTITY, losses.Fair, "fair_c"),
    "mape": (links.IDENTITY, losses.RelativeError),
    "lambdarank": (links.IDENTITY, losses.Ndcg),
    "rank_xendcg": (links.IDENTITY, losses.Ndcg),
    "custom": (links.IDENTITY, None),
    "poisson": (links.LOG, losses.Tweedie, 1),
    "gamma": (links.LOG, losses.Tweedie, 2),
    "tweedie": (links.LOG, losses.Tweedie, "tweedie_variance_power"),
    "binary": (links.LOGISTIC, losses.LogLoss),
    "multiclassova": (links.LOGISTIC, losses.LogLoss),
    "cross_entropy": (links.LOGISTIC, losses.LogLoss),
    "multiclass": (links.SOFTMAX, losses.LogLoss),
}
# The bits of decision_type: categorical, missing values go left, and two for what is missing.
_CATEGORICAL, _DEFAULT_LEFT, _ZERO_IS_MISSING, _NAN_IS_MISSING = 1, 2, 4, 8
_ZERO = float(np.float32(1e-35))  # what LightGBM takes for zero
_END = "end of trees"


@base.register
class LightGBM(base.Format):
    """A Booster, or a scikit-learn wrapper."""

    compares_floats, takes_offset = False, True

    def __init__(self, model: Any) -> None:
        super().__init__(model)
        base.check_version(lightgbm, "3.3")
        self.booster = model if isinstance(model, lightgbm.Booster) else model.booster_
        text: str = self.booster.model_to_string()  # up to the best iteration, as in `predict`
        body, _, self.tail = text.partition(_END)
        self.head, *blocks = body.split("\nTree=")
        about, trees = _fields(self.head), [_fields(block) for block in blocks]
        objective, *details = about.get("objective", "custom").split()
        self.about, self.settings = about, dict(re.findall(r"(?m)^\[(\w+): (.*)\]$", self.tail))
        self._check(objective, details, trees)
        self.slope = float(dict(d.split(":") for d in details).get("sigmoid", 1))
        self.n_features, n_outputs = (
            int(about["max_feature_idx"]) + 1,
            int(about["num_tree_per_iteration"]),
        )
        link, self.zero_is_missing = _OBJECTIVES[objective][0], np.zeros(self.n_features, bool)
        if link.is_log_odds:
            self.classes = np.asarray(getattr(model, "classes_", np.arange(max(n_outputs, 2))))
        self._read_training(objective)
        is_mean = "\naverage_output" in self.head
        scale = self.slope * (n_outputs / len(trees) if is_mean else 1)
        read = [self._read(tree, scale, place % n_outputs) for place, tree in enumerate(trees)]
        self.missing_markers = (-_ZERO, _ZERO) if self.zero_is_missing.any() else None
        self.tree_sum = TreeSum(np.zeros(n_outputs), read, link, whole_rounds=True, is_mean=is_mean)

    @classmethod
    def takes(cls, model: Any) -> bool:
        return isinstance(model, lightgbm.Booster | lightgbm.LGBMModel)

    @classmethod
    def open(cls, model: Any, reading: base.Reading) -> base.Format:
        return cls(model)

    def _check(self, objective: str, details: list[str], trees: list[dict]) -> None:
        if objective == "custom" and self.about["num_tree_per_iteration"] != "1":
            raise self.refusal(f"it has a custom objective with several outputs. {base.RETRAIN}")
        if objective == "custom" and isinstance(self.model, lightgbm.LGBMClassifier):
            raise self.refusal(base.CUSTOM)
        if objective not in _OBJECTIVES or "sqrt" in details:
            supported = (name for name in _OBJECTIVES if name != "custom")
            raise self.unsupported(" ".join([objective, *details]), supported)
        if any(tree.get("is_linear") == "1" for tree in trees):
            raise self.refusal(f"its leaves hold linear models, not constants. {base.RETRAIN}")
        if not trees:
            raise self.refusal("it has no trees. Train it for a round or more")

    def _read_training(self, objective: str) -> None:
        """Read the loss and the constraints. Files from before 2019 list no settings."""
        settings, (_, loss, *parameters) = self.settings, _OBJECTIVES[objective]
        values = [settings.get(p) if isinstance(p, str) else p for p in parameters]
        if loss is not None and None not in values:
            self.loss = loss(*np.array(values, float).tolist())
        if isinstance(self.model, lightgbm.LGBMRanker):  # also under a custom objective
            self.loss = losses.Ndcg()
        self.takes_fractions = objective == "cross_entropy"
        self._read_class_weights(getattr(self.model, "class_weight", None))
        if objective == "binary" and self.class_weights is None:
            positive = float(settings.get("scale_pos_weight", 1))
            is_balanced = settings.get("is_unbalance") == "1"
            self.class_weights = "balanced" if is_balanced else np.array([1, positive])
        signs = settings.get("monotone_constraints", "").split(",")
        self.monotone = base.signs_by_column(filter(None, signs)) if settings else None
        groups = re.sub(r"^\[\[(.*)\]\]$", r"[\1]", settings.get("interaction_constraints", ""))
        self.interactions = list(map(set, json.loads(f"[{groups}]")))

    def _read(self, fields: dict[str, str], scale: float, output: int) -> Tree:
        def array(name: str, dtype: type = float) -> np.ndarray:
            return np.array(fields.get(name, "").split(), dtype)

        n_splits = int(fields["num_leaves"]) - 1
        if not n_splits:
            return Tree.constant(array("leaf_value") * scale, output)
        kinds, features = array("decision_type", int), array("split_feature", int)
        thresholds, is_categorical = array("threshold"), kinds & _CATEGORICAL > 0
        self.zero_is_missing[features[(kinds & _ZERO_IS_MISSING > 0) & ~is_categorical]] = True
        # Where nothing is missing, NaN counts as 0.
        missing_left = np.where(
            kinds >= _ZERO_IS_MISSING, kinds & _DEFAULT_LEFT > 0, thresholds >= 0
        )
        thresholds[thresholds == -_ZERO] = np.nextafter(-_ZERO, -1)  # which itself counts as zero
        starts, words = array("cat_boundaries", int), array("cat_threshold", np.uint32)
        categories = {
            node: base.set_bits(words[slice(*starts[int(thresholds[node]) :][:2])])
            for node in np.flatnonzero(is_categorical).tolist()
        }
        left, right = (
            np.append(np.where(side < 0, n_splits + ~side, side), [-1] * (n_splits + 1))
            for side in (array("left_child", int), array("right_child", int))
        )
        features, thresholds, missing_left = (
            np.pad(field, (0, n_splits + 1))
            for field in (features, thresholds, missing_left & ~is_categorical)
        )
        value, count = (np.pad(array(name), (n_splits, 0)) for name in ("leaf_value", "leaf_count"))
        return Tree(
            left,
            right,
            features,
            thresholds,
            missing_left,
            value * scale,
            count,
            categories,
            output,
        ).tidy()

    @property
    def feature_names(self) -> list[str] | None:
        names = self.booster.feature_name()
        return None if names[0] == "Column_0" else names

    def categories(self, found: Callable[[int], list[str]]) -> dict[int, list | None]:
        """The model lists its categorical columns' categories, but not which columns those are.

        An ordered one counts as a numeric feature, whose range is then that of its codes.
        """
        lists, matched = list(self.booster.pandas_categorical or []), {}
        for place, info in enumerate(self.about["feature_infos"].split()):
            if not lists:
                break
            keys = set(map(base.category_key, lists[0]))
            if codes := re.fullmatch(r"\[\d+:(\d+)\]", info):
                fits = int(codes[1]) < len(lists[0]) and _share_among(found(place), keys) > 0.8
            elif info == "none":  # constant in training
                fits = _share_among(found(place), keys) > 0
            else:
                fits = not info.startswith("[")
            if fits:
                matched[place] = lists.pop(0)
        if lists:
            raise ValueError(f"No column of the table has the model's categories {lists[0][:10]}.")
        return matched

    def category_places(self, seen: dict[int, list]) -> base.CategoryPlaces:
        lists = self.booster.pandas_categorical or []
        return place_lists(lists, self.about["feature_infos"].split(), seen)

    def check_columns(self, X: Any) -> None:
        """LightGBM goes by position, whatever the names say."""
        base.check_width(X, self.n_features)
        given = [re.sub(r"\s", "_", str(name)) for name in getattr(X, "columns", ())]
        names = self.feature_names or []
        for place, (column, name) in enumerate(zip(given, names, strict=False)):
            if column != name and column in names:
                raise ValueError(
                    f"Column {place} of X is {column!r}, but the model has {name!r} there. Pass "
                    "the columns in the order of training."
                )

    def raw_offset(self, offset: np.ndarray) -> np.ndarray:
        return offset * self.slope

    def encode(self, X: Any) -> np.ndarray:
        if isinstance(X, pd.DataFrame):
            places = [
                p for p, dtype in enumerate(X.dtypes) if isinstance(dtype, pd.CategoricalDtype)
            ]
            X, known = X.copy(deep=False), self.booster.pandas_categorical
            if known is not None and len(known) != len(places):
                raise ValueError(
                    f"X has {len(places)} columns of dtype category, but the model was trained "
                    f"with {len(known)}. Give each column the dtype that it had then."
                )
            for order, place in enumerate(places):
                column = X.iloc[:, place]
                codes = (
                    column if known is None else column.cat.set_categories(known[order])
                ).cat.codes
                X.isetitem(place, codes.where(codes >= 0))
        # LightGBM rounds an array of anything but doubles to 32 bits. A table loses no digit.
        is_rounded = isinstance(X, np.ndarray | list) and np.asarray(X).dtype != np.float64
        columns = base.as_columns(X, np.float32 if is_rounded else np.float64)
        is_zero = np.abs(columns) <= _ZERO
        return np.where(is_zero, np.where(self.zero_is_missing, np.nan, 0.0)[:, None], columns)

    def write(self, tree_sum: TreeSum) -> Any:
        # The first round holds the intercept.
        shifts = np.pad(tree_sum.base, (0, len(tree_sum.trees) - len(tree_sum.base)))
        trees = (
            replace(tree, value=(tree.value + shift) / self.slope)
            for tree, shift in zip(tree_sum.trees, shifts, strict=True)
        )
        blocks = [f"Tree={place}\n{self._block(tree)}\n\n" for place, tree in enumerate(trees)]
        sizes = " ".join(str(len(block)) for block in blocks)
        head = re.sub(r"(?m)^tree_sizes=.*", f"tree_sizes={sizes}", self.head)
        head, n_rounds = head.replace("\naverage_output", ""), len(blocks) // len(tree_sum.base)
        tail = re.sub(r"(?s)feature_importances:.*?\n\n", "", self.tail, count=1)
        tail = re.sub(r"\[boosting: \w+\]", "[boosting: gbdt]", tail)
        tail = re.sub(r"\[num_iterations: \d+\]", f"[num_iterations: {n_rounds}]", tail)
        if 0 < int(self.settings.get("max_depth", 0)) < tree_sum.depth:
            tail = re.sub(r"\[max_depth: \d+\]", f"[max_depth: {tree_sum.depth}]", tail)
        booster = lightgbm.Booster(model_str=f"{head}\n{''.join(blocks)}{_END}{tail}")
        if self.model is self.booster:
            return booster
        # The wrapper has no public loader.
        small = copy.copy(self.model)
        vars(small).update(_Booster=None, _evals_result={}, _best_score={}, _best_iteration=0)
        small = copy.deepcopy(small)
        vars(small).update(_Booster=booster, n_estimators=n_rounds, boosting_type="gbdt")
        return small

    def _block(self, tree: Tree) -> str:
        tree, gain, _ = tree.described()
        is_split, counts = tree.left >= 0, np.ceil(tree.count).astype(int)
        number = np.where(is_split, np.cumsum(is_split) - 1, -np.cumsum(1 - is_split))
        thresholds, starts, words = tree.threshold.copy(), [0], []
        kinds = np.where(self.zero_is_missing[tree.feature], _ZERO_IS_MISSING, _NAN_IS_MISSING)
        kinds += _DEFAULT_LEFT * tree.missing_left
        for node, codes in sorted(tree.categories.items()):
            words += base.bit_set(codes, codes.max(initial=0) // 32 + 1).tolist()
            thresholds[node], kinds[node] = len(starts) - 1, _CATEGORICAL + _NAN_IS_MISSING
            starts.append(len(words))
        fields = {
            "num_leaves": [tree.n_leaves],
            "num_cat": [len(tree.categories)],
            "split_feature": tree.feature[is_split],
            "split_gain": [f"{number:.6g}" for number in gain[is_split]],
            "threshold": thresholds[is_split],
            "decision_type": kinds[is_split],
            "left_child": number[tree.left[is_split]],
            "right_child": number[tree.right[is_split]],
            "leaf_value": tree.value[~is_split, 0],
            "leaf_weight": counts[~is_split],
            "leaf_count": counts[~is_split],
            "internal_value": [f"{number:.6g}" for number in tree.value[is_split, 0]],
            "internal_weight": counts[is_split],
            "internal_count": counts[is_split],
            **({"cat_boundaries": starts, "cat_threshold": words} if words else {}),
            "is_linear": [0],
            "shrinkage": [1],
        }
        return "".join(f"{name}={' '.join(map(str, field))}\n" for name, field in fields.items())

    def outputs(self, model: Any, X: Any) -> np.ndarray:
        if self.classes is None:
            return super().outputs(model, X)
        probabilities = base.with_both_classes(getattr(model, "predict_proba", model.predict)(X))
        return probabilities / probabilities.sum(axis=1, keepdims=True)

    def contributions(self, X: Any) -> np.ndarray | None:
        found = self.booster.predict(X, pred_contrib=True)
        parts = found if isinstance(found, list) else [found]  # of sparse rows, by class
        dense = np.hstack([base.as_columns(part).T for part in parts])
        return dense.reshape(len(dense), -1, self.n_features + 1)[:, :, :-1]

    def n_bytes(self, model: Any) -> int:
        return len(getattr(model, "booster_", model).model_to_string().encode())

    def retrained(self, rows: base.Training, **size: Any) -> base.Format:
        same = ["alpha", "fair_c", "tweedie_variance_power", "sigmoid", "num_threads", "num_class"]
        settings: dict[str, Any] = {n: self.settings[n] for n in same if n in self.settings}
        for name in {"zero_as_missing", "use_missing"} & set(self.settings):
            settings[name] = self.settings[name] == "1"
        settings["objective"] = self.about["objective"].split()[0]
        settings |= {"num_leaves": size["leaves"], "learning_rate": size["rate"], "verbose": -1}
        if rows.monotone is not None:
            settings["monotone_constraints"] = rows.monotone.tolist()
        if self.interactions:
            settings["interaction_constraints"] = list(map(sorted, self.interactions))
        trees = self.tree_sum.trees
        categorical = sorted({int(t.feature[node]) for t in trees for node in t.categories})
        dataset = lightgbm.Dataset(
            rows.X,
            self.targets(rows.y),
            weight=rows.weights,
            group=None if rows.queries is None else np.unique(rows.queries, return_counts=True)[1],
            init_score=None if rows.offset is None else rows.offset.squeeze(),
            categorical_feature="auto" if isinstance(rows.X, pd.DataFrame) else categorical,
        )
        return LightGBM(lightgbm.train(settings, dataset, size["rounds"]))


def _share_among(texts: list[str], keys: set[str]) -> float:
    return float(np.mean([base.category_key(text) in keys for text in texts] or 1))


def _fields(block: str) -> dict[str, str]:
    return dict(line.split("=", 1) for line in block.split("\n") if "=" in line)
