"""One face for every kind of fitted ensemble, through scikit-learn's public API alone."""

import copy
from collections.abc import Iterator
from typing import Any

import numpy as np
from sklearn import ensemble as sk
from sklearn.base import clone, is_regressor
from sklearn.exceptions import NotFittedError
from sklearn.pipeline import Pipeline
from sklearn.utils import Bunch
from sklearn.utils.validation import check_is_fitted, validate_data

from boostprune.core.names import check_choice
from boostprune.ensemble.boosted_trees import BoostedTrees
from boostprune.ensemble.committee import Committee, class_shares


class Adapter:
    """The members of a fitted ensemble, how they vote, and how to rebuild it from some of them."""

    votes: tuple[str, ...] = ("original",)
    answers_in_positions = True  # its members say 0, 1, ... where the ensemble says labels
    soft = False
    weights: np.ndarray | None = None

    def __init__(self, model: Any, vote: str) -> None:
        check_choice(f"vote for {type(model).__name__}", vote, self.votes)
        self.model, self.vote = model, vote
        self.members, self.classes = list(model.estimators_), np.asarray(model.classes_)

    @property
    def planned_size(self) -> int:
        """How many members were asked for. Boosting can end with fewer."""
        return getattr(self.model, "n_estimators", len(self.members))

    def inputs(self, X: Any) -> Iterator[tuple[Any, Any]]:
        """Yield each member with the rows as it takes them."""
        options = {"accept_sparse": "csr", "dtype": None, "ensure_all_finite": False}
        X = validate_data(self.model, X, reset=False, **options)
        return ((member, X) for member in self.members)

    def codes(self, X: Any) -> np.ndarray:
        """Return each member's labels as positions in `classes`, shaped (members, rows)."""
        answers = self._answers()
        return np.array([np.searchsorted(answers, m.predict(rows)) for m, rows in self.inputs(X)])

    def shares(self, X: Any) -> np.ndarray:
        """Return each member's probabilities, shaped (members, rows, classes)."""
        return np.array([class_shares(m, rows, self._answers()) for m, rows in self.inputs(X)])

    def out_of_bag(self, X: Any) -> np.ndarray:
        """Return which of the training rows each member did not see, or say why that is unknown."""
        raise ValueError(f"A {type(self.model).__name__} has no out-of-bag rows.")

    def keep(self, indices: np.ndarray, weights: np.ndarray | None = None) -> Any:
        """Return a new model that shares nothing with the old. `weights` replace the members'."""
        raise NotImplementedError

    def _answers(self) -> np.ndarray:
        return np.arange(len(self.classes)) if self.answers_in_positions else self.classes

    def _rebuilt(self, indices: np.ndarray, **parameters: Any) -> Any:
        """Copy the public fitted attributes, but none that scored the whole ensemble."""
        small = clone(copy.copy(self.model).set_params(**parameters))
        fitted = {
            name: value
            for name, value in vars(self.model).items()
            if name.endswith("_") and not name.startswith(("_", "oob_", "named_"))
        }
        fitted["estimators_"] = [self.members[index] for index in indices]
        vars(small).update(copy.deepcopy(fitted))
        return small

    def _kept_weights(self, indices: np.ndarray, weights: np.ndarray | None) -> np.ndarray | None:
        return self.weights[indices] if weights is None and self.weights is not None else weights


class _Forest(Adapter):
    soft = True

    def out_of_bag(self, X: Any) -> np.ndarray:
        try:
            samples = self.model.estimators_samples_
        except AttributeError:
            raise ValueError("This ensemble no longer knows which rows its members saw.") from None
        member, rows = next(self.inputs(X))
        if max(map(max, samples)) >= rows.shape[0] or not _was_grown_on(member, rows, samples[0]):
            raise ValueError("Out-of-bag selection needs the training rows, in their own order.")
        return np.array([np.bincount(s, minlength=rows.shape[0]) == 0 for s in samples])

    def keep(self, indices: np.ndarray, weights: np.ndarray | None = None) -> Any:
        if weights is not None:
            if (weights % 1).any():
                raise ValueError(
                    f"A {type(self.model).__name__} cannot hold this method's fractional vote "
                    "weights. Choose another method."
                )
            indices = np.repeat(indices, weights.astype(int))  # a repeat is stored once
        small = self._rebuilt(indices, n_estimators=len(indices), oob_score=False, warm_start=False)
        if hasattr(small, "estimators_features_"):
            small.estimators_features_ = [small.estimators_features_[index] for index in indices]
        return small


def _was_grown_on(member: Any, rows: Any, sample: np.ndarray) -> bool:
    """Whether the sampled rows fill a tree's leaves as they did in training."""
    if not hasattr(member, "tree_"):
        return True
    leaves, reached = member.tree_.children_left < 0, member.apply(rows)
    counts = [np.bincount(reached[s], minlength=len(leaves)) for s in (np.unique(sample), sample)]
    return any((count == member.tree_.n_node_samples)[leaves].all() for count in counts)


class _Bagging(_Forest):
    def inputs(self, X: Any) -> Iterator[tuple[Any, Any]]:
        columns = self.model.estimators_features_
        return (
            (m, rows[:, own]) for (m, rows), own in zip(super().inputs(X), columns, strict=True)
        )


class _AdaBoost(Adapter):
    votes = ("original", "majority")
    answers_in_positions = False

    def __init__(self, model: Any, vote: str) -> None:
        super().__init__(model, vote)
        if vote == "original" and getattr(model, "vote", "weighted") == "weighted":
            self.weights = model.estimator_weights_[: len(self.members)]

    def keep(self, indices: np.ndarray, weights: np.ndarray | None = None) -> Any:
        small = self._rebuilt(indices, n_estimators=len(indices))
        weights = self._kept_weights(indices, weights)
        small.estimator_weights_ = np.ones(len(indices)) if weights is None else weights.copy()
        small.estimator_errors_ = small.estimator_errors_[indices]
        return small


class _BoostedTrees(_AdaBoost):
    def inputs(self, X: Any) -> Iterator[tuple[Any, Any]]:
        return ((member, X) for member in self.members)

    def codes(self, X: Any) -> np.ndarray:
        return self.model.member_predictions(X)

    def shares(self, X: Any) -> np.ndarray:
        return np.eye(len(self.classes))[self.codes(X)]

    def keep(self, indices: np.ndarray, weights: np.ndarray | None = None) -> Any:
        weights = self._kept_weights(indices, weights)
        vote = "majority" if weights is None else "weighted"
        small = self._rebuilt(indices, n_estimators=len(indices), vote=vote)
        small.estimator_weights_ = np.array(
            small.estimator_weights_[indices] if weights is None else weights
        )
        return small


class _Voting(Adapter):
    votes = ("original", "majority")

    def __init__(self, model: Any, vote: str) -> None:
        super().__init__(model, vote)
        self.active = [place for place, (_, e) in enumerate(model.estimators) if e != "drop"]
        self.soft = vote == "original" and model.voting == "soft"
        if vote == "original" and model.weights is not None:
            self.weights = np.asarray(model.weights, dtype=float)[self.active]

    def inputs(self, X: Any) -> Iterator[tuple[Any, Any]]:
        return ((member, X) for member in self.members)

    def keep(self, indices: np.ndarray, weights: np.ndarray | None = None) -> Any:
        named = [self.model.estimators[self.active[index]] for index in indices]
        weights = self._kept_weights(indices, weights)
        small = self._rebuilt(
            indices,
            estimators=named,
            weights=None if weights is None else weights.tolist(),
            voting="soft" if self.soft else "hard",
        )
        small.named_estimators_ = Bunch(**dict(zip(dict(named), small.estimators_, strict=True)))
        return small


class _Members(Adapter):
    votes = ("original", "majority", "soft")
    answers_in_positions = False

    def __init__(self, model: Committee, vote: str) -> None:
        check_choice("vote for a list", vote, self.votes)
        self.model, self.members, self.classes = model, model.members, model.classes_
        self.soft = model.soft if vote == "original" else vote == "soft"
        if vote != "majority" and model.weights is not None:
            self.weights = np.asarray(model.weights, dtype=float)

    def inputs(self, X: Any) -> Iterator[tuple[Any, Any]]:
        return ((member, X) for member in self.members)

    def keep(self, indices: np.ndarray, weights: np.ndarray | None = None) -> Any:
        members = copy.deepcopy([self.members[index] for index in indices])
        return Committee(members, self.classes, self._kept_weights(indices, weights), self.soft)


class _Piped(Adapter):
    """A pipeline that ends in an ensemble."""

    def __init__(self, model: Pipeline, last: Adapter) -> None:
        self.pipeline, self.last = model, last
        self.model, self.members, self.classes = last.model, last.members, last.classes
        self.soft, self.weights = last.soft, last.weights

    def inputs(self, X: Any) -> Iterator[tuple[Any, Any]]:
        return self.last.inputs(self._transformed(X))

    def codes(self, X: Any) -> np.ndarray:
        return self.last.codes(self._transformed(X))

    def shares(self, X: Any) -> np.ndarray:
        return self.last.shares(self._transformed(X))

    def out_of_bag(self, X: Any) -> np.ndarray:
        return self.last.out_of_bag(self._transformed(X))

    def keep(self, indices: np.ndarray, weights: np.ndarray | None = None) -> Any:
        small = copy.copy(self.pipeline)
        *before, (name, _) = small.steps
        small.steps = [*copy.deepcopy(before), (name, self.last.keep(indices, weights))]
        return small

    def _transformed(self, X: Any) -> Any:
        for _, step in self.pipeline.steps[:-1]:
            X = X if step in (None, "passthrough") else step.transform(X)
        return X


# By exact class: a subclass may vote differently, or keep more state per member.
_ADAPTERS: dict[type, type[Adapter]] = {
    sk.RandomForestClassifier: _Forest,
    sk.ExtraTreesClassifier: _Forest,
    sk.BaggingClassifier: _Bagging,
    sk.AdaBoostClassifier: _AdaBoost,
    sk.VotingClassifier: _Voting,
    BoostedTrees: _BoostedTrees,
    Committee: _Members,
}


def adapt(model: Any, vote: str = "original") -> Adapter:
    """Return the adapter for a fitted ensemble, or raise an error that says why there is none."""
    if isinstance(model, Pipeline):
        return _Piped(model, adapt(model.steps[-1][1], vote))
    if isinstance(model, list | tuple):
        model = _committee(model)
    check_prunable(model)
    check_is_fitted(model)
    if getattr(model, "n_outputs_", 1) > 1:
        raise TypeError("An ensemble with several outputs cannot be pruned: it has no one vote.")
    return _ADAPTERS[type(model)](model, vote)


def check_prunable(model: Any) -> None:
    """Refuse, fitted or not, what cannot be pruned."""
    name = type(model).__name__
    if isinstance(model, Pipeline):
        check_prunable(model.steps[-1][1])
    elif hasattr(model, "__sklearn_tags__") and is_regressor(model):
        raise TypeError(f"{name} is a regressor. Pruning counts wrong votes, so it needs classes.")
    elif name.startswith(("GradientBoosting", "HistGradientBoosting", "XGB", "LGBM", "CatBoost")):
        raise TypeError(
            f"{name} is gradient boosting: each tree corrects the sum of the earlier ones and "
            "does not vote, so none can be left out. Train fewer rounds instead."
        )
    elif type(model) not in _ADAPTERS:
        known = ", ".join(kind.__name__ for kind in _ADAPTERS)
        raise TypeError(f"Cannot prune a {name}. Pass a list of fitted classifiers, or: {known}.")


def _committee(members: list | tuple) -> Committee:
    if not members:
        raise ValueError("The list of members is empty.")
    for place, member in enumerate(members):
        if hasattr(member, "__sklearn_tags__") and is_regressor(member):
            raise TypeError(f"Member {place} is a regressor. Pruning needs classifiers.")
        if not hasattr(member, "classes_"):
            raise NotFittedError(f"Member {place} is not a fitted classifier: it has no classes_.")
    return Committee(list(members), np.unique(np.concatenate([m.classes_ for m in members])))
