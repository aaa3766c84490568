"""LightGBM, through its text model."""

import copy
import re
from dataclasses import replace
from typing import Any

import lightgbm
import numpy as np
import pandas as pd

from boostprune.trees.formats import base
from boostprune.trees.tree_sum import Tree, TreeSum

_LINKS = {
    **dict.fromkeys(
        ["regression", "regression_l1", "huber", "fair", "quantile", "mape"], "identity"
    ),
    **dict.fromkeys(["poisson", "gamma", "tweedie"], "log"),
    **dict.fromkeys(["binary", "multiclassova", "cross_entropy"], "logistic"),
    "multiclass": "softmax",
}
_NOT_THE_MEAN = ("regression_l1", "huber", "fair", "quantile", "mape")
# The bits of decision_type: categorical, missing values go left, and two for what is missing.
_CATEGORICAL, _DEFAULT_LEFT, _ZERO_IS_MISSING, _NAN_IS_MISSING = 1, 2, 4, 8
_ZERO = float(np.float32(1e-35))  # what LightGBM takes for zero
_END = "end of trees"


class LightGBM(base.Format):
    """A Booster, or a scikit-learn wrapper."""

    def __init__(self, model: Any) -> None:
        super().__init__(model)
        self.booster = model if isinstance(model, lightgbm.Booster) else model.booster_
        text: str = self.booster.model_to_string()  # up to the best iteration, as in `predict`
        body, _, self.tail = text.partition(_END)
        self.head, *blocks = body.split("\nTree=")
        about, trees = _fields(self.head), [_fields(block) for block in blocks]
        objective, *details = about.get("objective", "custom").split()
        self._check(objective, details, trees)
        self.fits_the_mean = objective not in _NOT_THE_MEAN
        self.slope = float(dict(d.split(":") for d in details).get("sigmoid", 1))
        self.n_features, n_outputs = (
            int(about["max_feature_idx"]) + 1,
            int(about["num_tree_per_iteration"]),
        )
        link, self.zero_is_missing = _LINKS[objective], np.zeros(self.n_features, bool)
        if link in ("logistic", "softmax"):
            self.classes = np.asarray(getattr(model, "classes_", np.arange(max(n_outputs, 2))))
        is_mean = "\naverage_output" in self.head
        scale = self.slope * (n_outputs / len(trees) if is_mean else 1)
        read = [self._read(tree, scale, place % n_outputs) for place, tree in enumerate(trees)]
        self.tree_sum = TreeSum(np.zeros(n_outputs), read, link, whole_rounds=True, is_mean=is_mean)

    def _check(self, objective: str, details: list[str], trees: list[dict]) -> None:
        if objective in ("lambdarank", "rank_xendcg"):
            raise self.refusal(base.RANKING)
        if objective == "custom":
            raise self.refusal(base.CUSTOM)
        if objective not in _LINKS or "sqrt" in details:
            raise self.refusal(f"the objective {' '.join([objective, *details])} has no known link")
        if isinstance(self.model, lightgbm.LGBMRegressor) and _LINKS[objective] not in (
            "identity",
            "log",
        ):
            raise self.refusal(
                f"it is a regressor with the objective {objective}. Pass its booster_"
            )
        if any(tree.get("is_linear") == "1" for tree in trees):
            raise self.refusal("its leaves hold linear models, not constants")
        if re.search(r"\[(monotone_constraints: .*1|interaction_constraints: .*\d)", self.tail):
            raise self.refusal(base.CONSTRAINED)
        if not trees:
            raise self.refusal("it has no trees")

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
        starts, words = array("cat_boundaries", int), array("cat_threshold", np.uint32)
        categories = {
            node: base.set_bits(words[slice(*starts[int(thresholds[node]) :][:2])])
            for node in np.flatnonzero(is_categorical).tolist()
        }
        left, right = (
            np.append(np.where(own < 0, n_splits + ~own, own), [-1] * (n_splits + 1))
            for own in (array("left_child", int), array("right_child", int))
        )
        features, thresholds, missing_left = (
            np.pad(own, (0, n_splits + 1))
            for own in (features, thresholds, missing_left & ~is_categorical)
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

    @property
    def categories(self) -> dict[int, list | None]:
        listed = re.search(r"\[categorical_feature: ([\d,]+)", self.tail)
        places = sorted(map(int, listed[1].split(","))) if listed else []
        known = self.booster.pandas_categorical or []
        return dict(zip(places, known, strict=True)) if len(places) == len(known) else {}

    def check_columns(self, X: Any) -> None:
        """LightGBM goes by position, whatever the names say."""
        base.check_width(X, self.n_features)
        given = [re.sub(r"\s", "_", str(name)) for name in getattr(X, "columns", ())]
        names = self.feature_names or []
        for place, (own, name) in enumerate(zip(given, names, strict=False)):
            if own != name and own in names:
                raise ValueError(
                    f"Column {place} of X is {own!r}, but the model has {name!r} there. Pass the "
                    "columns in the order of training."
                )

    def encode(self, X: Any) -> np.ndarray:
        if isinstance(X, pd.DataFrame):
            places = [
                p for p, dtype in enumerate(X.dtypes) if isinstance(dtype, pd.CategoricalDtype)
            ]
            X, known = X.copy(deep=False), self.booster.pandas_categorical
            for order, place in enumerate(places):
                column = X.iloc[:, place]
                codes = (
                    column if known is None else column.cat.set_categories(known[order])
                ).cat.codes
                X.isetitem(place, codes.where(codes >= 0))
        columns = base.as_columns(X)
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
            "split_gain": [f"{own:.6g}" for own in gain[is_split]],
            "threshold": thresholds[is_split],
            "decision_type": kinds[is_split],
            "left_child": number[tree.left[is_split]],
            "right_child": number[tree.right[is_split]],
            "leaf_value": tree.value[~is_split, 0],
            "leaf_weight": counts[~is_split],
            "leaf_count": counts[~is_split],
            "internal_value": [f"{own:.6g}" for own in tree.value[is_split, 0]],
            "internal_weight": counts[is_split],
            "internal_count": counts[is_split],
            **({"cat_boundaries": starts, "cat_threshold": words} if words else {}),
            "is_linear": [0],
            "shrinkage": [1],
        }
        return "".join(f"{name}={' '.join(map(str, own))}\n" for name, own in fields.items())

    def outputs(self, model: Any, X: Any) -> np.ndarray:
        if self.classes is None:
            return super().outputs(model, X)
        is_booster = isinstance(model, lightgbm.Booster)
        probabilities = base.with_both_classes(
            model.predict(X) if is_booster else model.predict_proba(X)
        )
        return probabilities / probabilities.sum(axis=1, keepdims=True)

    def n_bytes(self, model: Any) -> int:
        return len(getattr(model, "booster_", model).model_to_string().encode())

    def retrained(self, X: Any, y: Any, weights: Any, **size: Any) -> Any:
        stored = lightgbm.Booster(model_str=self.booster.model_to_string(1)).params
        same = (
            "objective",
            "num_class",
            "alpha",
            "tweedie_variance_power",
            "sigmoid",
            "num_threads",
        )
        also = ("is_unbalance", "scale_pos_weight", "zero_as_missing", "use_missing")
        settings = {name: stored[name] for name in (*same, *also) if name in stored}
        settings |= {"num_leaves": size["leaves"], "learning_rate": size["rate"], "verbose": -1}
        categorical = sorted(
            {tree.feature[node] for tree in self.tree_sum.trees for node in tree.categories}
        )
        rows = lightgbm.Dataset(
            X,
            self.label_codes(y),
            weight=weights,
            categorical_feature="auto" if isinstance(X, pd.DataFrame) else [*map(int, categorical)],
        )
        return lightgbm.train(settings, rows, size["rounds"])


def _fields(block: str) -> dict[str, str]:
    return dict(line.split("=", 1) for line in block.split("\n") if "=" in line)
