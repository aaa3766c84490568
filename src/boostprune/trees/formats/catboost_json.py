"""CatBoost, through its JSON model.

A test of categorical features reads hashes or category tables. CatBoost itself works those out, and
each counts here as a numeric column: the number of its borders that a row exceeds.
"""

import copy
import json
import re
import tempfile
import unicodedata
from collections import defaultdict
from collections.abc import Callable
from itertools import compress
from pathlib import Path
from typing import Any

import catboost
import numpy as np
import pandas as pd
import scipy.sparse
from sklearn.exceptions import NotFittedError

from boostprune.core.checks import check_targets
from boostprune.trees import links, losses
from boostprune.trees.formats import base
from boostprune.trees.formats.parts import read_as_several
from boostprune.trees.several import in_units
from boostprune.trees.tree_sum import Tree, TreeSum

# By CatBoost's name: the link, the loss, and the setting and the default of any parameter.
_LOSSES: dict[str, tuple] = {
    "RMSE": (links.IDENTITY, losses.SquaredError),
    "MAE": (links.IDENTITY, losses.Pinball, ("", 0.5)),
    "Quantile": (links.IDENTITY, losses.Pinball, ("alpha", 0.5)),
    "Expectile": (links.IDENTITY, losses.Expectile, ("alpha", 0.5)),
    "Huber": (links.IDENTITY, losses.Huber, ("delta", 1)),
    "MAPE": (links.IDENTITY, losses.RelativeError),
    "Lq": (links.IDENTITY, losses.PowerError, ("q", 2)),
    "LogCosh": (links.IDENTITY, losses.LogCosh),
    "": (links.IDENTITY, None),
    "Poisson": (links.LOG, losses.Tweedie, ("", 1)),
    "Tweedie": (links.LOG, losses.Tweedie, ("variance_power", 1.5)),
    "Logloss": (links.LOGISTIC, losses.LogLoss),
    "CrossEntropy": (links.LOGISTIC, losses.LogLoss),
    "MultiClassOneVsAll": (links.LOGISTIC, losses.LogLoss),
    "MultiClass": (links.SOFTMAX, losses.LogLoss),
    "MultiRMSE": (links.IDENTITY, losses.SquaredError),
    "MultiLogloss": (links.LOGISTIC, losses.LogLoss),
    "MultiCrossEntropy": (links.LOGISTIC, losses.LogLoss),
}
_OF_SEVERAL = ("MultiRMSE", "MultiLogloss", "MultiCrossEntropy")
_UNKNOWN = "no such category"
_EMPTY_SLOT = str(2**64 - 1)  # of a table of hashes
_RANKING = ("Pair", "Yeti", "Query", "Stochastic", "Lambda", "Group")


@base.register
class CatBoost(base.Format):
    """With `is_free`, symmetric trees are written in the depthwise form."""

    precision, takes_text, takes_offset = 1e-7, True, True
    takes_any_threshold = takes_codes = False

    def __init__(self, model: Any, is_free: bool = False) -> None:
        super().__init__(model)
        base.check_version(catboost, "1.2")
        self._check_model()
        self.document = json.loads(_saved(model, "json"))
        about = self.document["model_info"]
        self.settings = _parsed(about.get("params", {}))  # a sum of models has none
        self.objective = _parsed(self.settings.get("loss_function", about.get("loss_function", {})))
        link = self._read_loss()
        scale, bias = self.document.pop("scale_and_bias")
        self.floats = self.document["features_info"].get("float_features", [])
        self.tests = _tests(self.document["features_info"])
        self.column_of = {
            split["split_index"]: (column, threshold)
            for column, entry in enumerate(self.tests)
            for threshold, split in entry.items()
        }
        is_symmetric = "oblivious_trees" in self.document
        stored = self.document.pop("oblivious_trees" if is_symmetric else "trees")
        trees = [(self._symmetric if is_symmetric else self._nested)(t, scale) for t in stored]
        n_outputs = trees[0].value.shape[1]
        if link.is_log_odds:
            labels = model.classes_ if len(model.classes_) else np.arange(max(n_outputs, 2))
            self.classes = np.array(np.asarray(labels).tolist())
        self.tree_sum = TreeSum(np.resize(np.array(bias or [0], float), n_outputs), trees, link)
        self.tree_sum.is_symmetric = is_symmetric and not is_free
        self.n_features = len(model.feature_names_)
        self._read_training()
        if self.objective.get("type") in _OF_SEVERAL:
            self.classes = np.arange(2) if link.is_log_odds else None
            if n_outputs > 1 and self.reads_target_statistics:
                raise self.refusal(
                    "CatBoost exports only one output's category tables. Retrain it with a "
                    "one_hot_max_size that covers all categories, or in a MultiOutputRegressor"
                )
            if n_outputs > 1:
                read_as_several(self, [self.classes] * n_outputs)
        elif link == links.IDENTITY and n_outputs > 1:
            raise self.refusal("its objective has several outputs. Retrain it with MultiRMSE")

    @classmethod
    def takes(cls, model: Any) -> bool:
        return isinstance(model, catboost.CatBoost)

    @classmethod
    def open(cls, model: Any, reading: base.Reading) -> base.Format:
        if not model.is_fitted():
            raise NotFittedError(f"This {type(model).__name__} is not fitted.")
        return cls(model, reading.is_free)

    def _check_model(self) -> None:
        if not type(self.model).__module__.startswith("catboost."):
            raise self.refusal(
                "a subclass may predict differently, and cannot be rebuilt from its trees. Save "
                "it, and load the file into CatBoost's own class"
            )
        if self.model.get_text_feature_indices() or self.model.get_embedding_feature_indices():
            reason = "CatBoost cannot export the models behind its text and embeddings"
            raise self.refusal(f"{reason}. {base.RETRAIN}")
        for place, borders in self.model.get_borders().items():
            if not np.isfinite(borders).all():
                raise self.refusal(
                    f"CatBoost cannot export its infinite threshold on the feature "
                    f"{self.model.feature_names_[place]!r}. Retrain it with NaN or a finite "
                    "number in place of that column's infinities"
                )

    def _read_loss(self) -> links.Link:
        """Note the loss, and return its link."""
        kind = self.objective.get("type", "")
        if kind.startswith(_RANKING) or isinstance(self.model, catboost.CatBoostRanker):
            self.loss = losses.Ndcg()
            return links.IDENTITY
        if kind.startswith(("PythonUser", "UserPer")):
            if len(self.model.classes_):
                raise self.refusal(f"it classifies under a custom objective. {base.RETRAIN}")
            kind = ""
        if kind not in _LOSSES:
            raise self.unsupported(kind, filter(None, _LOSSES))
        link, loss, *parameters = _LOSSES[kind]
        given = self.objective.get("params") or {}
        self.loss = loss and loss(*(float(given.get(*parameter)) for parameter in parameters))
        self.takes_fractions = kind.endswith("CrossEntropy")
        return link

    def _read_training(self) -> None:
        data = self.settings.get("data_processing_options", {})
        self.target_border = data.get("target_border")
        self.takes_fractions |= self.target_border is not None
        if weights := data.get("class_weights"):
            self.class_weights = np.array(weights, float)
        signs = self.settings.get("tree_learner_options", {}).get("monotone_constraints") or {}
        signs = signs if isinstance(signs, dict) else dict(enumerate(signs))
        signs = {int(feature): int(sign) for feature, sign in signs.items()}
        by_column = (signs.get(feature["flat_feature_index"], 0) for feature in self.floats)
        self.monotone = base.signs_by_column(by_column) if self.settings else None

    def targets(self, y: Any, name: str = "y") -> np.ndarray:
        if self.target_border is None or self.is_several:
            return super().targets(y, name)
        return 1 * (check_targets(y, len(y), None, name) > self.target_border)

    @property
    def reads_target_statistics(self) -> bool:
        """Whether some column is made from the training labels."""
        tables = self.document["features_info"].get("ctrs", [])
        return any(table["ctr_type"] not in ("Counter", "FeatureFreq") for table in tables)

    def category_profiles(self) -> list[tuple[np.ndarray, np.ndarray]]:
        tables = self.document["features_info"].get("ctrs", [])
        by_feature: dict[int, dict[int, dict]] = defaultdict(dict)
        for column, table in enumerate(tables, len(self.tests) - len(tables)):
            if len(table["elements"]) == 1:
                stored = self.document["ctr_data"][table["identifier"]]
                by_feature[self.features_of(column)[0]][column] = _borders_passed(table, stored)
        profiles = [
            pd.DataFrame(columns).dropna().drop_duplicates() for columns in by_feature.values()
        ]
        return [(table.columns.to_numpy(), table.to_numpy(float)) for table in profiles]

    def is_numeric(self, column: int) -> bool:
        return column < len(self.floats)

    def features_of(self, column: int) -> list[int]:
        info = self.document["features_info"]
        floats = [feature["flat_feature_index"] for feature in self.floats]
        categorical = info.get("categorical_features", [])
        places = [feature["flat_feature_index"] for feature in categorical]
        one_hot = [f["flat_feature_index"] for f in categorical for _ in f.get("values") or []]
        if column < len(single := floats + one_hot):
            return [single[column]]
        return [
            places[part["cat_feature_index"]]
            if "cat_feature_index" in part
            else floats[part["float_feature_index"]]
            for part in info["ctrs"][column - len(single)]["elements"]
        ]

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

    def categories(self, found: Callable[[int], list[str]]) -> dict[int, list | None]:
        """The model holds only hashes, so ask it which spellings it tells from an unknown one."""
        places, known = self.model.get_cat_feature_indices(), {}
        for place in places:
            texts = sorted({spelt for text in found(place) for spelt in _spellings(text)})
            probe = np.zeros((len(texts) + 1, self.n_features), object)
            probe[:, places], probe[:-1, place] = _UNKNOWN, texts
            columns = self.encode(probe)
            is_known = (columns[:, :-1] != columns[:, -1:]).any(axis=0)
            known[place] = list(compress(texts, is_known))
        return dict(known)

    def n_categories(self, feature: int) -> int:
        info = self.document["features_info"]
        (own,) = (f for f in info["categorical_features"] if f["flat_feature_index"] == feature)
        counts = [len(own.get("values") or ())]
        for table in info.get("ctrs", []):
            if [part.get("cat_feature_index") for part in table["elements"]] == [
                own["feature_index"]
            ]:
                stored = self.document["ctr_data"][table["identifier"]]
                hashes = set(stored["hash_map"][:: stored["hash_stride"]])
                counts.append(len(hashes - {_EMPTY_SLOT}))
        return max(counts)

    def category_places(self, seen: dict[int, list]) -> base.CategoryPlaces:
        return base.CategoryPlaces(dict.fromkeys(self.model.get_cat_feature_indices()))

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
            stumps = [
                stump | {"splits": [split]} for entry in categorical for split in entry.values()
            ]
            probe = self._loaded(
                {"oblivious_trees": stumps}, self.document["features_info"], np.zeros(width)
            )
            starts = np.cumsum([0, *map(len, categorical)])[:-1]
            columns += list(np.add.reduceat(probe.calc_leaf_indexes(X), starts, axis=1).T)
        return np.array(columns, float)

    def write(self, tree_sum: TreeSum) -> Any:
        tree_sum = in_units(tree_sum)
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
                for column, entry in enumerate(self.tests)
                for threshold, split in entry.items()
                if split["split_type"] != "OnlineCtr"
            }
        features = _with_only(self.document["features_info"], self.tests, used)
        numbered = (split for entry in _tests(features) for split in entry.values())
        splits = dict(zip(sorted(used), numbered, strict=True))
        if tree_sum.is_symmetric and used:
            parts = {"oblivious_trees": [_as_symmetric(tree, splits) for tree in tree_sum.trees]}
        else:
            parts = {"trees": [_as_nested(tree, 0, splits) for tree in tree_sum.trees]}
        small = self._loaded(parts, features, tree_sum.base)
        vars(small)["_n_features_in"] = self.n_features  # which loading leaves at 0
        if used:  # behind feature_importances_, which only `fit` sets
            vars(small)["_prediction_values_change"] = small.get_feature_importance(
                type="PredictionValuesChange"
            )
        return small

    def _loaded(self, trees: dict, features: dict, bias: np.ndarray) -> Any:
        about = copy.deepcopy(self.document["model_info"])
        # Leave out the scores of every round, and the records of the parts of a sum.
        about = {
            name: part for name, part in about.items() if not re.match(r"training|model\d+:", name)
        }
        if "trees" in trees and "params" in about:
            about["params"]["tree_learner_options"]["grow_policy"] = "Depthwise"
            about["params"].get("flat_params", {})["grow_policy"] = "Depthwise"
            about["params"]["boosting_options"]["boosting_type"] = "Plain"
        document = trees | {"model_info": about, "features_info": features}
        document["scale_and_bias"] = [1, bias.tolist()]
        if names := {entry["identifier"] for entry in features.get("ctrs", [])}:
            document["ctr_data"] = {name: self.document["ctr_data"][name] for name in sorted(names)}
        with tempfile.TemporaryDirectory() as folder:
            Path(folder, "model").write_text(json.dumps(document))
            return type(self.model)().load_model(str(Path(folder, "model")), "json")

    def outputs(self, model: Any, X: Any) -> np.ndarray:
        raw = catboost.CatBoost.predict(model, X, prediction_type="RawFormulaVal")
        if self.is_several:
            own = self.parts[0].tree_sum.link
            return np.hstack([own.outputs(column[:, None]) for column in raw.T])
        response = self.tree_sum.link.response(np.reshape(raw, (len(raw), -1)))
        if self.classes is None:
            return response
        probabilities = base.with_both_classes(
            response[:, 0] if response.shape[1] == 1 else response
        )
        return probabilities / probabilities.sum(axis=1, keepdims=True)

    def contributions(self, X: Any) -> np.ndarray | None:
        pool = catboost.Pool(X, cat_features=self.model.get_cat_feature_indices())
        found = self.model.get_feature_importance(pool, type="ShapValues")
        return found.reshape(len(found), -1, found.shape[-1])[:, :, :-1]

    def n_bytes(self, model: Any) -> int:
        return len(_saved(model, "cbm"))

    def retrained(self, rows: base.Training, **size: Any) -> base.Format:
        loss = self.objective["type"]
        if parameters := self.objective.get("params"):
            loss += ":" + ";".join(f"{k}={v}" for k, v in parameters.items() if k[0] != "_")
        settings = {"loss_function": loss.rstrip(":"), "verbose": 0, "allow_writing_files": False}
        settings |= {"depth": size["leaves"].bit_length() - 1, "learning_rate": size["rate"]}
        settings["iterations"] = size["rounds"]
        old = self.model.get_params()
        settings |= {
            n: old[n] for n in ("one_hot_max_size", "nan_mode", "thread_count") if n in old
        }
        if rows.monotone is not None:
            settings["monotone_constraints"] = rows.monotone.tolist()
        pool = catboost.Pool(
            rows.X,
            self.targets(rows.y),
            self.model.get_cat_feature_indices(),
            weight=rows.weights if rows.queries is None else None,
            group_id=rows.queries,
            baseline=rows.offset,
        )
        return CatBoost(catboost.CatBoost(settings).fit(pool))


def _borders_passed(table: dict, stored: dict) -> dict[str, int]:
    """Work out a column for each category's hash, from the counts that the model stores."""
    entries = np.array(stored["hash_map"], object).reshape(-1, stored["hash_stride"])
    counts, border = entries[:, 1:].astype(float), table["target_border_idx"]
    if table["ctr_type"] in ("Counter", "FeatureFreq"):
        part, whole = counts[:, 0], stored["counter_denominator"]
    elif table["ctr_type"] in ("Borders", "Buckets"):
        is_bucket = table["ctr_type"] == "Buckets"
        part, whole = (
            counts[:, border] if is_bucket else counts[:, border + 1 :].sum(1),
            counts.sum(1),
        )
    else:
        part, whole = counts[:, 0], counts[:, -1]
    mean = (part + table["prior_numerator"]) / (whole + table["prior_denomerator"])
    passed = np.searchsorted(table["borders"], (mean + table["shift"]) * table["scale"])
    return dict(zip(entries[:, 0], passed, strict=True))


def _parsed(part: Any) -> dict:
    return json.loads(part) if isinstance(part, str) else part


def _spellings(text: str) -> set[str]:
    """A text as it stands, and as it may have been before a program saved it."""
    plain = text.strip()
    if base.category_key(text) in ("", "nan", "na", "none"):
        return {text, plain, "", "nan", "None"}
    return {
        text,
        plain,
        f" {plain}",
        *(unicodedata.normalize(norm, plain) for norm in ("NFC", "NFD")),
        plain.lower(),
        plain.upper(),
        plain.title(),
        base.category_key(text),
    }


def _tests(features: dict) -> list[dict[float, dict]]:
    """For each column, its splits by threshold. CatBoost numbers them in this order."""
    tests = [
        {
            float(np.float32(border)): {
                "split_type": "FloatFeature",
                "border": border,
                "float_feature_index": entry["feature_index"],
            }
            for border in entry.get("borders") or []
        }
        for entry in features.get("float_features", [])
    ]
    tests += [
        {
            0.5: {
                "split_type": "OneHotFeature",
                "value": value,
                "cat_feature_index": entry["feature_index"],
            }
        }
        for entry in features.get("categorical_features", [])
        for value in entry.get("values") or []
    ]
    tests += [
        {
            place + 0.5: {
                "split_type": "OnlineCtr",
                "border": border,
                "ctr_target_border_idx": entry["target_border_idx"],
            }
            for place, border in enumerate(entry["borders"])
        }
        for entry in features.get("ctrs", [])
    ]
    for number, split in enumerate(split for entry in tests for split in entry.values()):
        split["split_index"] = number
    return tests


def _with_only(features: dict, tests: list[dict], used: set[tuple[int, float]]) -> dict:
    """Drop the unused borders and category tables, which can outweigh the trees."""
    features = copy.deepcopy(features)
    is_used = iter(
        (column, threshold) in used for column, entry in enumerate(tests) for threshold in entry
    )
    for entry in features.get("float_features", []):
        entry["borders"] = [border for border in entry.get("borders") or [] if next(is_used)]
    for entry in features.get("categorical_features", []):
        if values := [value for value in entry.pop("values", None) or [] if next(is_used)]:
            entry["values"] = values
    tables = features.pop("ctrs", [])
    for entry in tables:
        entry["borders"] = [border for border in entry["borders"] if next(is_used)]
    return features | (
        {"ctrs": kept} if (kept := [entry for entry in tables if entry["borders"]]) else {}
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
