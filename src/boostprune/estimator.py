"""Train, then prune, as one scikit-learn estimator."""

from typing import Any

import numpy as np
from sklearn import get_config
from sklearn.base import BaseEstimator, ClassifierMixin, MetaEstimatorMixin, clone, is_regressor
from sklearn.ensemble import VotingClassifier, VotingRegressor
from sklearn.metrics import accuracy_score, r2_score
from sklearn.pipeline import Pipeline
from sklearn.utils import RegressorTags, Tags, get_tags, indexable
from sklearn.utils.metaestimators import available_if
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from boostprune.core.checks import check_between, check_weights
from boostprune.core.names import check_choice
from boostprune.core.wrappers import unwrap
from boostprune.ensemble.boosted_trees import BoostedTrees
from boostprune.pruning.adapters import check_prunable
from boostprune.pruning.api import prune, split_rows
from boostprune.pruning.evidence import ROWS


def _offers(method: str) -> Any:
    def check(self: "PrunedEnsemble") -> bool:
        return hasattr(self.estimator_ if hasattr(self, "estimator_") else self._template(), method)

    return available_if(check)


class PrunedEnsemble(ClassifierMixin, MetaEstimatorMixin, BaseEstimator):
    """Train an ensemble and keep k of its members.

    Parameters
    ----------
    estimator : unfitted ensemble, default BoostedTrees()
        With a regressor, this is a regressor too.
    k, method, vote, scoring, tolerance, distance, topology_weight
        As in `prune`.
    rows : {"auto", "training", "out_of_bag", "held_out"}
        The rows to select on. "held_out" takes rows away from training. For a voting ensemble,
        whose members are of unlike kinds, "auto" selects on held-out rows and then trains the kept
        members again on all.
    holdout : float
        The share of rows held out for selection, and again for k="auto".
    options : dict, optional
        For the method.
    random_state : int, Generator, RandomState or None
        Also seeds the ensemble, unless that has a seed of its own.

    Attributes
    ----------
    estimator_ : estimator
        The pruned model. The other members are not stored.
    selection_ : Selection
    k_ : int

    Examples
    --------
    >>> from sklearn.datasets import load_wine
    >>> X, y = load_wine(return_X_y=True)
    >>> PrunedEnsemble(k=21, method="greedy", random_state=0).fit(X, y).selection_.indices.size
    21
    """

    def __init__(
        self,
        estimator: Any = None,
        k: int | float | str = 0.2,
        method: str = "auto",
        *,
        rows: str = "auto",
        holdout: float = 0.2,
        vote: str = "original",
        scoring: Any = None,
        tolerance: float | None = None,
        distance: str = "auto",
        topology_weight: float | None = None,
        options: dict[str, Any] | None = None,
        random_state: Any = None,
    ) -> None:
        self.estimator = estimator
        self.k = k
        self.method = method
        self.rows = rows
        self.holdout = holdout
        self.vote = vote
        self.scoring = scoring
        self.tolerance = tolerance
        self.distance = distance
        self.topology_weight = topology_weight
        self.options = options
        self.random_state = random_state

    def __sklearn_tags__(self) -> Tags:
        tags, inner = super().__sklearn_tags__(), get_tags(self._template()).input_tags
        tags.input_tags.allow_nan, tags.input_tags.sparse = inner.allow_nan, inner.sparse
        if is_regressor(self._template()):
            tags.estimator_type = "regressor"
            tags.classifier_tags, tags.regressor_tags = None, RegressorTags()
        return tags

    def fit(
        self, X: Any, y: Any, sample_weight: Any = None, X_target: Any = None
    ) -> "PrunedEnsemble":
        """Train and prune. `X_target` holds unlabelled rows for topology-aware pruning."""
        check_choice("value of rows", self.rows, ROWS)
        check_between("holdout", self.holdout, 0, 1)
        check_prunable(self._template())
        y = validate_data(self, y=y)
        has_classes = not is_regressor(self)
        if has_classes:
            check_classification_targets(y)
        X, y = indexable(X, y)
        validate_data(self, X, skip_check_array=True)
        rng = np.random.default_rng(self.random_state)
        training, validation = (X, y, check_weights(sample_weight, len(y), "sample_weight")), None
        if self.k == "auto":
            training, validation = split_rows(*training, self.holdout, rng, has_classes)
        selecting = whole = training
        core = unwrap(self._template(), fitted=False).core
        is_mixed = self.rows == "auto" and isinstance(core, VotingClassifier | VotingRegressor)
        rows = "held_out" if is_mixed else self.rows
        if rows == "held_out":
            training, selecting = split_rows(*training, self.holdout, rng, has_classes)
        names = "vote", "scoring", "tolerance", "distance", "topology_weight"
        self.estimator_, self.selection_ = prune(
            self._trained(self._template(), *training, rng),
            selecting[0],
            selecting[1],
            self.k,
            self.method,
            rows=rows,
            sample_weight=selecting[2],
            validation=validation,
            X_target=X_target,
            random_state=rng,
            return_selection=True,
            **{name: getattr(self, name) for name in names},
            **(self.options or {}),
        )
        if is_mixed:
            self.estimator_ = self._trained(self.estimator_, *whole, rng)
        each = self.selection_ if isinstance(self.selection_, list) else [self.selection_]
        self.k_ = max(len(selection.indices) for selection in each)
        if has_classes:
            self.classes_ = self.estimator_.classes_
        return self

    def predict(self, X: Any, **options: Any) -> np.ndarray:
        """Return the pruned model's labels or values. `BoostedTrees` takes a `confidence`."""
        check_is_fitted(self)
        return self.estimator_.predict(X, **options)

    @_offers("trees_asked")
    def trees_asked(self, X: Any, confidence: float = 0.99) -> np.ndarray:
        """Return how many trees an early vote asks for each row."""
        check_is_fitted(self)
        return self.estimator_.trees_asked(X, confidence)

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """Return the accuracy, or a regressor's R²."""
        check_is_fitted(self)
        metric = r2_score if is_regressor(self) else accuracy_score
        return metric(y, self.predict(X), sample_weight=sample_weight)

    @_offers("predict_proba")
    def predict_proba(self, X: Any) -> np.ndarray:
        """Return the pruned model's probabilities."""
        check_is_fitted(self)
        return self.estimator_.predict_proba(X)

    @_offers("decision_function")
    def decision_function(self, X: Any) -> np.ndarray:
        """Return the pruned model's decision function."""
        check_is_fitted(self)
        return self.estimator_.decision_function(X)

    def _template(self) -> Any:
        return BoostedTrees() if self.estimator is None else self.estimator

    def _trained(self, like: Any, X: Any, y: Any, weights: Any, rng: np.random.Generator) -> Any:
        model = last = clone(like)
        for name, seed in model.get_params().items():
            if name.endswith("random_state") and seed is None:
                model.set_params(**{name: int(rng.integers(2**31))})
        keyword = ""
        while isinstance(last, Pipeline) and not get_config()["enable_metadata_routing"]:
            name, last = last.steps[-1]
            keyword += f"{name}__"
        return model.fit(X, y, **({} if weights is None else {f"{keyword}sample_weight": weights}))
