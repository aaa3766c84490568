"""Fitted classifiers that vote, and fitted regressors that are averaged."""

from typing import Any

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin

from boostprune.ensemble.voting import mean_vote


class Committee(ClassifierMixin, BaseEstimator):
    """What `prune` returns for a list of classifiers. It is fitted from the start.

    Parameters
    ----------
    members : list of fitted classifiers
    classes : ndarray
        The sorted labels, including any that only pruned members knew.
    weights : ndarray of shape (members,), optional
    soft : bool
        Whether to average probabilities. Otherwise labels are counted, and a tie goes to the
        first class.
    names : list, optional
        Of the members, if they were given as a dict.
    """

    names: list | None = None  # for a pickle that lacks it

    def __init__(
        self,
        members: list,
        classes: Any,
        weights: Any = None,
        soft: bool = False,
        names: list | None = None,
    ) -> None:
        self.members = members
        self.classes = classes
        self.weights = weights
        self.soft = soft
        self.names = names

    @property
    def classes_(self) -> np.ndarray:
        """The sorted labels."""
        return np.asarray(self.classes)

    def __sklearn_is_fitted__(self) -> bool:
        return True

    def __sklearn_clone__(self) -> "Committee":
        return self

    def fit(self, X: Any, y: Any) -> "Committee":
        """Refuse: ignoring new data would make a cross-validation look right and be wrong."""
        raise TypeError("A Committee cannot be refitted. Fit its members, or use PrunedEnsemble.")

    def predict_proba(self, X: Any) -> np.ndarray:
        """Return the mean probabilities, or each class's share of the vote."""
        if self.soft:
            each = [class_probabilities(m, X, self.classes_) for m in self.members]
        else:
            each = [np.searchsorted(self.classes_, m.predict(X)) for m in self.members]
        return mean_vote(np.array(each), len(self.classes_), self.weights)

    def predict(self, X: Any) -> np.ndarray:
        """Return the winning labels."""
        return self.classes_[self.predict_proba(X).argmax(axis=1)]


class Average(RegressorMixin, BaseEstimator):
    """What `prune` returns for a list of regressors. It is fitted from the start.

    Parameters
    ----------
    members : list of fitted regressors
    weights : ndarray of shape (members,), optional
    names : list, optional
        Of the members, if they were given as a dict.
    """

    names: list | None = None  # for a pickle that lacks it

    def __init__(self, members: list, weights: Any = None, names: list | None = None) -> None:
        self.members = members
        self.weights = weights
        self.names = names

    def __sklearn_is_fitted__(self) -> bool:
        return True

    def __sklearn_clone__(self) -> "Average":
        return self

    def fit(self, X: Any, y: Any) -> "Average":
        """Refuse, as `Committee` does."""
        raise TypeError("An Average cannot be refitted. Fit its members, or use PrunedEnsemble.")

    def predict(self, X: Any) -> np.ndarray:
        """Return the members' weighted mean."""
        each = [np.ravel(member.predict(X)) for member in self.members]
        return np.average(each, axis=0, weights=self.weights)


def class_probabilities(member: Any, X: Any, answers: np.ndarray) -> np.ndarray:
    """Return a member's probabilities over all `answers`, or its vote as zeros and a one."""
    if not hasattr(member, "predict_proba"):
        return 1.0 * (np.asarray(member.predict(X))[:, None] == answers)
    known = member.predict_proba(X)
    probabilities = np.zeros((len(known), len(answers)))
    probabilities[:, np.searchsorted(answers, member.classes_)] = known
    return probabilities
