"""Let a scikit-learn scorer score answers that are already known."""

from collections.abc import Callable
from types import MethodType
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.metrics import check_scoring, get_scorer, get_scorer_names
from sklearn.utils import Tags
from sklearn.utils import _safe_indexing as take_rows  # public despite its name

from boostprune.core.names import check_choice

METHODS = ("predict", "predict_proba", "decision_function")


class Replay(BaseEstimator):
    """A stand-in for a model on some rows X. `answers` gives each method's result on all.

    A scorer that asks for another attribute gets that of `model`. It may also predict other rows,
    if `model` is the one that gave the answers (`is_real`).
    """

    def __init__(
        self,
        answers: dict[str, Callable[[], Any]],
        classes: np.ndarray | None,
        model: Any = None,
        is_real: bool = False,
    ) -> None:
        self.answers, self.classes, self.model, self.is_real = answers, classes, model, is_real

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.estimator_type = "regressor" if self.classes is None else "classifier"
        return tags

    def __getattr__(self, name: str) -> Any:
        if name == "classes_" and self.classes is not None:
            return self.classes
        if name.startswith("_") or (name in METHODS and name not in self.answers):
            raise AttributeError(name)
        if name not in METHODS:
            return getattr(self.model, name)

        def answer(self: Replay, X: Any) -> Any:
            if X is self._asked:
                return np.asarray(self.answers[name]())[self._rows]
            if not self.is_real:
                raise ValueError(
                    "To choose members, scoring must predict the very X that it is given. To let "
                    "it choose only k, name a method such as 'tabu'."
                )
            return getattr(self.model, name)(X)

        answer.__name__ = name  # scikit-learn goes by it
        return MethodType(answer, self)

    def score(self, scoring: Any, X: Any, y: Any, weights: Any, rows: np.ndarray) -> float:
        """Return the score on the rows marked in `rows`."""
        self._rows = rows
        self._asked = X if rows.all() else take_rows(X, np.flatnonzero(rows))
        options = {} if weights is None else {"sample_weight": weights[rows]}
        return float(get_scorer(scoring)(self, self._asked, y[rows], **options))


def check_scorer(scoring: Any) -> None:
    """Refuse what is neither a scorer nor the name of one."""
    if not callable(scoring):
        check_choice("scoring", scoring, get_scorer_names())
    check_scoring(None, scoring)
