"""The thesis's ensemble as a scikit-learn classifier."""

import math
import warnings
from collections.abc import Iterator
from decimal import Decimal
from itertools import islice
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils import Tags
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from boostprune.core.checks import check_between, check_count, check_weights
from boostprune.core.names import check_choice
from boostprune.ensemble.boosting import BoostingStalled, boost
from boostprune.ensemble.cart.trainer import Cart
from boostprune.ensemble.early_vote import ask_trees, stopping_rule
from boostprune.ensemble.rules import BOOSTING_SETTINGS, TREE_SETTINGS
from boostprune.ensemble.tree import Tree
from boostprune.ensemble.voting import mean_vote

# A pickle that lacks one of these parameters was trained by the rule given here.
_IMPLIED_BY_OLD_PICKLES = {
    "pruning_cost": "impurity",
    "single_leaf": "allowed",
    "inner_folds": "each_tree",
    "missing_values": "better_side",
    "weight_floor": "of_total",
}


class BoostedTrees(ClassifierMixin, BaseEstimator):
    """AdaBoost.M1 that never stops early, on CART trees pruned by cross-validation.

    Text and categorical columns of a DataFrame are split on subsets of categories. NaN is missing.
    The defaults are the recipe of the thesis's authors. That needs trees with under 50% error. If
    more than two classes yield none, boosting starts again by SAMME (Zhu et al., 2009), for which
    a tree need only beat chance.

    `predict(X, confidence=0.99)` stops asking trees once a row's vote is settled, and
    `trees_asked(X, confidence=0.99)` counts them.

    Parameters
    ----------
    n_estimators : int
        If trees keep failing, a warning is given and the ensemble is shorter.
    sampling : {"reweighting", "resampling"}
    shrinkage : float
        ν in Eq. 17; 1 is none.
    vote : {"weighted", "majority"}
    max_depth : int or None
    tree_pruning, leaf_minimum, pruning_cost, single_leaf, inner_folds, missing_values
        The recipe's rules for a tree, as in the study's config; see docs/method.md.
    after_reset, zero_error, weight_floor
        Its rules for boosting, likewise.
    random_state : int, Generator, RandomState or None

    Attributes
    ----------
    estimators_ : list of Tree
    estimator_weights_ : ndarray of shape (members,)
        ln(1/β) of Eq. 6, used if `vote` is "weighted".
    levels_ : dict
        By column position, the categories of each categorical feature.

    References
    ----------
    García-Moratilla, "Pruning boosting ensembles", MSc thesis, 2009, Section 3.2.

    Examples
    --------
    >>> X = pd.DataFrame({"colour": ["red", "green", "blue"] * 10})
    >>> model = BoostedTrees(5, random_state=0).fit(X, ["stop", "go", "stop"] * 10)
    >>> model.predict(X[:2]).tolist()
    ['stop', 'go']
    """

    def __init__(
        self,
        n_estimators: int = 101,
        *,
        sampling: str = "reweighting",
        shrinkage: float = 1.0,
        vote: str = "weighted",
        tree_pruning: str = "running_se",
        leaf_minimum: float = 1.0,
        max_depth: int | None = None,
        pruning_cost: str = "misclassification",
        single_leaf: str = "last_resort",
        inner_folds: str = "once",
        missing_values: str = "largest",
        after_reset: str = "return",
        zero_error: str = "trust",
        weight_floor: str = "of_average",
        random_state: Any = None,
    ) -> None:
        self.n_estimators = n_estimators
        self.sampling = sampling
        self.shrinkage = shrinkage
        self.vote = vote
        self.tree_pruning = tree_pruning
        self.leaf_minimum = leaf_minimum
        self.max_depth = max_depth
        self.pruning_cost = pruning_cost
        self.single_leaf = single_leaf
        self.inner_folds = inner_folds
        self.missing_values = missing_values
        self.after_reset = after_reset
        self.zero_error = zero_error
        self.weight_floor = weight_floor
        self.random_state = random_state

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__(_IMPLIED_BY_OLD_PICKLES | state)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> "BoostedTrees":
        """Train the trees. Rows of weight 0 are left out."""
        self._check_parameters()
        self.levels_ = _categories_of(X)
        X, y = validate_data(self, self._coded(X), y, dtype=float, ensure_all_finite="allow-nan")
        check_classification_targets(y)
        self.classes_, y = np.unique(y, return_inverse=True)
        weights = check_weights(sample_weight, len(y), "sample_weight")
        if weights is not None:
            X, y, weights = X[weights > 0], y[weights > 0], weights[weights > 0]
        n_categories = np.array([len(self.levels_.get(column, ())) for column in range(X.shape[1])])
        cart = Cart(X, y, n_categories, **{name: getattr(self, name) for name in TREE_SETTINGS})
        rng = np.random.default_rng(self.random_state)
        boosting = {name: getattr(self, name) for name in BOOSTING_SETTINGS}
        members, error = self._boosted(boost(cart, rng, sample_weight=weights, **boosting))
        if error and len(self.classes_) > 2:
            rounds = boost(
                cart, rng, sample_weight=weights, n_classes=len(self.classes_), **boosting
            )
            members, error = self._boosted(rounds)
        if error:
            members = members or [
                (cart.fit(np.ones(len(y)) if weights is None else weights, rng), 1.0)
            ]
            message = f"{error} The ensemble has {len(members)} of {self.n_estimators} members."
            warnings.warn(message, ConvergenceWarning, stacklevel=2)
        self.estimators_ = [tree for tree, _ in members]
        self.estimator_weights_ = np.array([weight for _, weight in members])
        return self

    def member_predictions(self, X: Any) -> np.ndarray:
        """Return each tree's answers as positions in `classes_`, shaped (members, rows)."""
        X, code = self._checked(X), np.min_scalar_type(len(self.classes_))
        return np.array([tree.predict(X).astype(code) for tree in self.estimators_])

    def predict_proba(self, X: Any) -> np.ndarray:
        """Return each class's share of the vote, which is not a calibrated probability."""
        codes = self.member_predictions(X)
        weights = self.estimator_weights_ if self.vote == "weighted" else None
        return mean_vote(codes, len(self.classes_), weights)

    def predict(self, X: Any, confidence: float | None = None) -> np.ndarray:
        """Return the winning labels. A tie goes to the first class.

        With a `confidence` such as 0.99, trees are asked in order until a row's vote is that sure.
        With 1, they are asked until the rest cannot change the answer.
        """
        if confidence is None:
            shares = self.predict_proba(X)
        else:
            support = self._early_vote(X, confidence)[0]
            shares = support / support.sum(axis=1, keepdims=True)
        return self.classes_[shares.argmax(axis=1)]

    def trees_asked(self, X: Any, confidence: float = 0.99) -> np.ndarray:
        """Return how many trees `predict` asks for each row."""
        return self._early_vote(X, confidence)[1]

    def _early_vote(self, X: Any, confidence: float) -> tuple[np.ndarray, np.ndarray]:
        X, trees = self._checked(X), self.estimators_
        weights = self.estimator_weights_ if self.vote == "weighted" else np.ones(len(trees))
        return ask_trees(trees, X, len(self.classes_), stopping_rule(weights, confidence))

    def _checked(self, X: Any) -> np.ndarray:
        check_is_fitted(self)
        options = {"dtype": float, "order": "C", "ensure_all_finite": "allow-nan"}
        return validate_data(self, self._coded(X), reset=False, force_writeable=True, **options)

    def _boosted(self, rounds: Iterator[tuple[Tree, float]]) -> tuple[list, BoostingStalled | None]:
        members: list[tuple[Tree, float]] = []
        try:
            members.extend(islice(rounds, self.n_estimators))
        except BoostingStalled as error:
            return members, error
        return members, None

    def _check_parameters(self) -> None:
        check_count("n_estimators", self.n_estimators)
        check_choice("vote", self.vote, ("majority", "weighted"))
        check_between("leaf_minimum", self.leaf_minimum, 0, math.inf, ends=True)
        if self.shrinkage != 1:
            check_between("shrinkage", self.shrinkage, 0, 1)
        if self.max_depth is not None:
            check_count("max_depth", self.max_depth)

    def _coded(self, X: Any) -> Any:
        """Replace categories by their positions; one past the last stands for an unseen one."""
        if isinstance(X, pd.DataFrame):
            X = X.copy(deep=False)
            for place, (_, column) in enumerate(X.items()):
                if place not in self.levels_ and _holds_numbers(column):
                    X.isetitem(
                        place, column.astype(object).where(column.notna(), np.nan).astype(float)
                    )
        if not self.levels_:
            return X
        if not isinstance(X, pd.DataFrame) or X.shape[1] <= max(self.levels_):
            raise ValueError("X must be a DataFrame with the columns that `fit` was given.")
        X = X.copy()
        for column, categories in self.levels_.items():
            values = X.iloc[:, column].astype(object)
            codes = pd.Index(categories, dtype=object).get_indexer(values)
            unseen = (codes < 0) & values.notna().to_numpy()
            respelt = {v: _respelt(v, categories, values.name) for v in values[unseen].unique()}
            codes[unseen] = [respelt[value] for value in values[unseen]]
            X.isetitem(column, np.where(values.isna(), np.nan, codes))
        return X


def _respelt(value: Any, categories: list, column: Any) -> int:
    """Return the position of the category "1" for the number 1, or the reverse, or of none."""

    def meaning(item: Any) -> Any:
        try:
            return str(item) if isinstance(item, bool | np.bool_) else float(item)
        except (TypeError, ValueError):
            return item

    places = [
        place
        for place, category in enumerate(categories)
        if isinstance(category, str) != isinstance(value, str)
        and meaning(category) == meaning(value)
    ]
    if len(places) > 1:
        raise ValueError(
            f"In column {column!r} of X, {value!r} could be any of "
            f"{[categories[p] for p in places]}. "
            "Pass the column as `fit` had it."
        )
    return places[0] if places else len(categories)


def _holds_numbers(column: pd.Series) -> bool:
    """Whether a column of objects has nothing else, as one from a database may."""
    if column.dtype.kind != "O" or isinstance(column.dtype, pd.CategoricalDtype):
        return False
    kinds = set(map(type, column.dropna()))
    return bool(kinds) and all(issubclass(kind, Real | Decimal) for kind in kinds)


def _categories_of(X: Any) -> dict[int, list]:
    if not isinstance(X, pd.DataFrame):
        return {}
    categorical = [
        place
        for place, (_, column) in enumerate(X.items())
        if column.dtype.kind in "OSUT" and not _holds_numbers(column)
    ]
    # A column with no values still needs one category to count as categorical.
    return {
        place: sorted(X.iloc[:, place].dropna().unique(), key=str) or [""] for place in categorical
    }
