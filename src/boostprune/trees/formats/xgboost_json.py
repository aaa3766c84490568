"""XGBoost, through its JSON model."""

import copy
import json
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
import xgboost
from scipy.special import softmax

from boostprune.trees import links, losses
from boostprune.trees.formats import base
from boostprune.trees.formats.parts import read_as_several
from boostprune.trees.formats.xgboost_categories import CategoryLists, guess_lists
from boostprune.trees.formats.xgboost_markers import likely_markers
from boostprune.trees.several import in_units
from boostprune.trees.tree_sum import Tree, TreeSum

# By objective: the link, the loss, and the setting or the value of any parameter.
_OBJECTIVES: dict[str, tuple] = {
    "reg:squarederror": (links.IDENTITY, losses.SquaredError),
    "reg:absoluteerror": (links.IDENTITY, losses.Pinball, 0.5),
    "reg:quantileerror": (links.IDENTITY, losses.Pinball, "quantile_alpha"),
    "reg:pseudohubererror": (links.IDENTITY, losses.PseudoHuber, "huber_slope"),
    "reg:squaredlogerror": (links.IDENTITY, losses.SquaredLogError),
    "rank:ndcg": (links.IDENTITY, losses.Ndcg),
    "rank:map": (links.IDENTITY, losses.Ndcg),
    "rank:pairwise": (links.IDENTITY, losses.Ndcg),
    "count:poisson": (links.LOG, losses.Tweedie, 1),
    "reg:gamma": (links.LOG, losses.Tweedie, 2),
    "reg:tweedie": (links.LOG, losses.Tweedie, "tweedie_variance_power"),
    "binary:logistic": (links.LOGISTIC, losses.LogLoss),
    "reg:logistic": (links.LOGISTIC, losses.LogLoss),
    "multi:softprob": (links.SOFTMAX, losses.LogLoss),
    "multi:softmax": (links.SOFTMAX, losses.LogLoss),
}
_NO_PARENT = 2**31 - 1


@base.register
class XGBoost(base.Format):
    """A Booster, or a scikit-learn wrapper.

    A wrapper stops at `best_iteration`, and a Booster only with `at_best_round`. `missing` is the
    marker that a Booster was trained with, which it does not record.
    """

    precision, marks_codes, takes_offset = 1e-5, True, True
    touching_side, absent_is_missing, takes_marker = "right", True, True
    adds_floats = True

    def __init__(
        self, model: Any, missing: float | None = None, at_best_round: bool = False
    ) -> None:
        super().__init__(model)
        base.check_version(xgboost, "2.1")
        declared = getattr(model, "missing", None)
        self.missing = missing if missing is not None else np.nan if declared is None else declared
        self.may_lack_marker = missing is None and np.isnan(self.missing)
        if not np.isnan(self.missing):
            self.missing_markers = (float(np.float32(self.missing)),) * 2
        self.booster = model if isinstance(model, xgboost.Booster) else model.get_booster()
        self.document = json.loads(self.booster.save_raw("json"))
        learner = self.document["learner"]
        about, kind = learner["learner_model_param"], learner["gradient_booster"]
        self.objective = learner["objective"]["name"]
        self._check(kind["name"], about)
        forest = kind.get("gbtree", kind)["model"]
        n_trees = len(forest["trees"])
        if (at_best_round or model is not self.booster) and "best_iteration" in learner[
            "attributes"
        ]:
            self.best_rounds = int(learner["attributes"]["best_iteration"]) + 1
            n_trees = forest["iteration_indptr"][self.best_rounds]
        if not n_trees:
            raise self.refusal("it has no trees. Train it for a round or more")
        link, n_targets = _OBJECTIVES[self.objective][0], int(about["num_target"])
        n_classes = int(about["num_class"])
        n_outputs = max(n_classes, n_targets, 1)
        self.n_features = int(about["num_feature"])
        if link.is_log_odds:
            self.classes, self.takes_fractions = (
                np.arange(max(n_classes, 2)),
                link == links.LOGISTIC,
            )
        self.lists = CategoryLists(forest.get("cats", {}).get("enc", []))
        self._read_training()
        # DART's weights stand beside the trees in 3.4, and a level above them in 3.2.
        weights = forest.pop("weight_drop", None) or kind.get("weight_drop") or np.ones(n_trees)
        trees = [
            _read(forest["trees"][t], weights[t], forest["tree_info"][t]) for t in range(n_trees)
        ]
        score = np.resize(np.float32(json.loads(about["base_score"])), n_outputs).astype(float)
        start = score if link == links.SOFTMAX else link.raw_of(score, 0)  # else it is a response
        self.tree_sum = TreeSum(start, trees, link, whole_rounds=True)
        self.tree_sum = self.tree_sum.padded()  # parallel trees are stored class by class
        self.tree_sum.is_mean = len(forest["iteration_indptr"]) == 2
        forest["trees"] = []
        if n_targets > 1 and link != links.SOFTMAX:
            read_as_several(self, [self.classes] * n_targets)

    @classmethod
    def takes(cls, model: Any) -> bool:
        return isinstance(model, xgboost.Booster | xgboost.XGBModel)

    @classmethod
    def open(cls, model: Any, reading: base.Reading) -> base.Format:
        return cls(model, reading.missing, reading.at_best_round)

    @property
    def as_read(self) -> Any:
        is_cut = self.best_rounds and self.model is self.booster
        return self.booster[: self.best_rounds] if is_cut else self.model

    def _check(self, kind: str, about: dict) -> None:
        if kind == "gblinear":
            raise self.refusal("it is a linear model, and has no trees. Use it as it is")
        if self.objective not in _OBJECTIVES:
            raise self.unsupported(self.objective, _OBJECTIVES)
        if int(about["num_target"]) > 1 and self.objective == "reg:quantileerror":
            raise self.refusal(
                "it predicts several quantiles of one target. Fit one model for each"
            )

    @property
    def _objective_settings(self) -> dict[str, str]:
        parts = self.document["learner"]["objective"].values()
        return {
            name: text for part in parts if isinstance(part, dict) for name, text in part.items()
        }

    def _read_training(self) -> None:
        """Read the loss and the constraints. A loaded file has lost the latter."""
        settings, (link, loss, *parameters) = self._objective_settings, _OBJECTIVES[self.objective]
        values = (settings[p].strip("[]()") if isinstance(p, str) else p for p in parameters)
        if not callable(getattr(self.model, "objective", None)):
            self.loss = loss(*map(float, values))
        if link == links.LOGISTIC:
            self.class_weights = np.array([1, float(settings.get("scale_pos_weight", 1))])
        trained = json.loads(self.booster.save_config())["learner"]["gradient_booster"]
        trained = trained.get("gbtree", trained)["tree_train_param"]
        signs = trained["monotone_constraints"].strip("()[]").split(",")
        self.monotone = base.signs_by_column(filter(str.strip, signs)) or None
        groups = json.loads(trained["interaction_constraints"] or "[]")
        self.interactions = list(map(set, groups)) or None

    @property
    def feature_names(self) -> list[str] | None:
        return list(self.booster.feature_names or []) or None

    def categories(self, found: Callable[[int], list[str]]) -> dict[int, list | None]:
        kinds = self.booster.feature_types or []
        places = [place for place, kind in enumerate(kinds) if kind == "c"]
        return {place: self.lists.names(place, found(place)) for place in places}

    def category_places(self, seen: dict[int, list]) -> base.CategoryPlaces:
        lists = {}
        for place, kind in enumerate(self.booster.feature_types or []):
            if kind == "c":
                try:
                    known = self.lists.names(place, list(map(str, seen.get(place, ()))))
                except ValueError:  # XGBoost has cut some names short
                    known = None
                lists[place] = seen.get(place) if known is None else known
        return base.CategoryPlaces(lists)

    def guess_categories(self, X: Any, y: Any, places: list[int], source: str) -> dict[int, list]:
        return guess_lists(self, X, y, places, source)

    def likely_markers(
        self, columns: np.ndarray, weights: np.ndarray, raw_offset: np.ndarray | None
    ) -> list[base.Marker]:
        if not self.may_lack_marker or self.is_ranker:  # whose leaves record pairs, and not rows
            return []
        model = self.tree_sum.with_only(self.tree_sum.used_columns)
        return list(likely_markers(model, columns, weights, raw_offset))

    def check_columns(self, X: Any) -> None:
        base.check_width(X, self.n_features)

    def raw_offset(self, offset: np.ndarray) -> np.ndarray:
        return offset - self.tree_sum.base  # base_margin replaces base_score

    def encode(self, X: Any) -> np.ndarray:
        if isinstance(X, pd.DataFrame) and any(dtype == "category" for dtype in X.dtypes):
            X = X.copy(deep=False)
            for place in np.flatnonzero([dtype == "category" for dtype in X.dtypes]).tolist():
                X.isetitem(place, self.lists.codes(place, X.iloc[:, place]))
        columns = base.as_columns(X, np.float32, absent=np.nan)
        columns[columns == np.float32(self.missing)] = np.nan
        return columns

    def write(self, tree_sum: TreeSum) -> Any:
        document, tree_sum = copy.deepcopy(self.document), in_units(tree_sum)
        learner, trees = document["learner"], tree_sum.trees
        about, kind = learner["learner_model_param"], learner["gradient_booster"]
        kind = learner["gradient_booster"] = kind.get("gbtree", kind)  # DART's weights are applied
        per_round = tree_sum.n_groups
        # base_score stays, since base_margin replaces it and a wrapper holds a copy of it.
        rest = (tree_sum.base - in_units(self.tree_sum).base).reshape(per_round, -1)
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
        text = json.dumps(document, ensure_ascii=False)  # XGBoost does not decode escapes
        booster = xgboost.Booster(model_file=bytearray(text.encode()))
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
            if not np.array_equal(self.missing, model.missing, equal_nan=True):
                model = copy.copy(model)
                model.missing = self.missing
            if self.is_several:
                return self._side_by_side(getattr(model, "predict_proba", model.predict)(X))
            if self.classes is None or hasattr(model, "predict_proba"):
                return super().outputs(model, X)
            return base.with_both_classes(model.predict(X))
        is_margin = self.objective == "multi:softmax"
        response = model.inplace_predict(
            X,
            iteration_range=(0, self.best_rounds if model is self.model else 0),
            predict_type="margin" if is_margin else "value",
            missing=self.missing,
        )
        if is_margin:
            return softmax(response.astype(float), axis=1)
        if self.is_several:
            return self._side_by_side(response)
        if self.classes is None:
            return response[:, None].astype(float)
        return base.with_both_classes(response)

    def _side_by_side(self, response: np.ndarray) -> np.ndarray:
        if self.parts[0].classes is None:
            return response.astype(float)
        return np.hstack([base.with_both_classes(column) for column in response.T])

    def contributions(self, X: Any) -> np.ndarray | None:
        if self.tree_sum.width > 1:
            return None
        kinds = None if isinstance(X, pd.DataFrame) else self.booster.feature_types
        matrix = xgboost.DMatrix(
            X, missing=self.missing, feature_types=kinds, enable_categorical=True
        )
        found = self.booster.predict(
            matrix,
            pred_contribs=True,
            iteration_range=(0, self.best_rounds),
            validate_features=False,
        )
        return found.reshape(len(found), -1, self.n_features + 1)[:, :, :-1]

    def n_bytes(self, model: Any) -> int:
        booster = model if isinstance(model, xgboost.Booster) else model.get_booster()
        return len(booster.save_raw("ubj"))

    def retrained(self, rows: base.Training, **size: Any) -> base.Format:
        settings: dict[str, Any] = self._objective_settings
        settings.pop("scale_pos_weight", None)
        settings |= {"objective": self.objective, "grow_policy": "lossguide", "max_depth": 0}
        settings |= {"max_leaves": size["leaves"], "eta": size["rate"]}
        if self.shares_trees:
            settings["multi_strategy"] = "multi_output_tree"
        if rows.monotone is not None:
            settings["monotone_constraints"] = tuple(rows.monotone.tolist())
        if self.interactions:
            settings["interaction_constraints"] = json.dumps(list(map(sorted, self.interactions)))
        if rows.offset is not None:  # so that an offset means the same for both models
            settings["base_score"] = self.document["learner"]["learner_model_param"]["base_score"]
        matrix = xgboost.DMatrix(
            rows.X,
            self.targets(rows.y),
            weight=rows.weights if rows.queries is None else None,  # a ranker's are by query
            qid=rows.queries,
            base_margin=rows.offset,
            missing=self.missing,
            feature_types=None if isinstance(rows.X, pd.DataFrame) else self.booster.feature_types,
            enable_categorical=True,
        )
        small = xgboost.train(settings, matrix, size["rounds"])
        return XGBoost(small, self.missing)


def _read(fields: dict, weight: float, output: int) -> Tree:
    """XGBoost tests `<` in float32, and sends the listed categories right."""
    left, right = np.array(fields["left_children"]), np.array(fields["right_children"])
    conditions, missing_left = (
        np.float32(fields["split_conditions"]),
        np.array(fields["default_left"]) > 0,
    )
    # At a categorical split, the condition can be NaN.
    value, width = (
        np.where(left < 0, conditions, 0.0).astype(float),
        int(fields["tree_param"]["size_leaf_vector"]),
    )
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
    thresholds = np.nextafter(np.nan_to_num(conditions, posinf=np.inf), np.float32(-np.inf))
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
    lists = {name: np.asarray(field).tolist() for name, field in fields.items()}
    return lists | {"id": number, "tree_param": shape | {"size_leaf_vector": str(width)}}
