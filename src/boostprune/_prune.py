"""Prune a fitted ensemble into a smaller model."""

import math
import numbers
import warnings
from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.metrics import check_scoring
from sklearn.utils import _safe_indexing as take_rows  # public despite its name

from boostprune.adapters import Adapter, adapt
from boostprune.core.checks import check_between, check_count
from boostprune.core.names import check_choice
from boostprune.core.splits import hold_out
from boostprune.evidence import build_problem, label_codes, topology_penalty
from boostprune.pruning.problem import Problem
from boostprune.pruning.registry import find_pruner
from boostprune.pruning.select import select, select_sizes
from boostprune.pruning.selection import Selection
from boostprune.pruning.size import candidate_sizes, is_sufficient

DEFAULT_METHOD = "tabu"  # chosen by benchmarks/forest.py
DEFAULT_TOLERANCE = 0.005


def prune(
    ensemble: Any,
    X: Any,
    y: Any,
    k: int | float | str = 0.2,
    method: str = "auto",
    *,
    rows: str = "auto",
    vote: str = "original",
    sample_weight: Any = None,
    validation: tuple | None = None,
    scoring: Any = None,
    tolerance: float | None = None,
    X_target: Any = None,
    distance: str = "auto",
    topology_weight: float | None = None,
    random_state: Any = None,
    return_selection: bool = False,
    **options: Any,
) -> Any:
    """Return a model that holds only k members of a fitted ensemble, which is left unchanged.

    Parameters
    ----------
    ensemble : fitted classifier or list of them
        AdaBoost, bagging, a random forest, extra trees, a voting classifier, `BoostedTrees`,
        a pipeline that ends in one, or a list of classifiers or torch modules.
    X, y : array-like
        The selection rows. Never pass the rows on which the result will be tested.
    k : int, float or "auto"
        A count, a fraction of the members, or the smallest size that scores within `tolerance`
        of the whole ensemble on the validation rows.
    method : str
        One of `pruner_names()`, or "auto", which is "tabu".
    rows : {"auto", "training", "out_of_bag", "held_out"}
        What X is. "out_of_bag" takes the training rows, and judges each member only on those it
        did not see. "auto" does so only if most members are faultless on X.
    vote : {"original", "majority", "soft"}
        "majority" drops the vote weights of boosting or of a voting classifier. A list votes by
        majority unless "soft" asks for mean probabilities.
    sample_weight : array-like of shape (rows,), optional
    validation : (X, y) or (X, y, sample_weight), optional
        For k="auto": rows that neither trained nor select the members. With rows="held_out",
        half of X serves if this is not given.
    scoring : str or callable, default accuracy
        For k="auto": any scikit-learn scorer.
    tolerance : float, default 0.005
        For k="auto", in the units of the score.
    X_target : array-like, optional
        Unlabelled rows from where the model will be used, for topology-aware pruning.
    distance : str
        See `topology_matrix`.
    topology_weight : float, default 1
        λ in G̃ + λW.
    random_state : int, Generator, RandomState or None
    return_selection : bool
        Whether to return `(model, Selection)`.
    **options
        For the method.

    Returns
    -------
    classifier
        Of the same class as `ensemble`, or a `Committee` for a list.

    Examples
    --------
    >>> from sklearn.datasets import load_wine
    >>> from sklearn.ensemble import RandomForestClassifier
    >>> X, y = load_wine(return_X_y=True)
    >>> forest = RandomForestClassifier(100, random_state=0).fit(X, y)
    >>> len(prune(forest, X, y, k=21).estimators_)
    21
    """
    adapter = adapt(ensemble, vote, X)
    method = resolve_method(method)
    find_pruner(method).check_options(method, options)
    size = resolve_size(k, adapter)
    if size is not None and any(value is not None for value in (validation, scoring, tolerance)):
        raise ValueError("validation, scoring and tolerance would be ignored unless k='auto'.")
    if size is None and validation is None:
        if rows != "held_out":
            raise ValueError(
                "k='auto' needs rows that neither trained nor select the members. Pass "
                "validation=(X, y), or rows='held_out' if the ensemble has never seen X."
            )
        (X, y, sample_weight), validation = split_rows(X, y, sample_weight, 0.5, random_state)
    penalty = topology_penalty(adapter, X, X_target, distance, topology_weight)
    problem = build_problem(adapter, X, y, rows, sample_weight, penalty)
    pruning = Pruning(adapter, problem, method, random_state, options)
    if size is not None:
        selection = pruning.selection(size)
    else:
        tolerance = DEFAULT_TOLERANCE if tolerance is None else tolerance
        selection = pruning.smallest_sufficient(validation or (), scoring, tolerance)
    model = pruning.model(selection)
    return (model, selection) if return_selection else model


@dataclass
class Pruning:
    """One ensemble, one set of selection rows and one method, at any size."""

    adapter: Adapter
    problem: Problem
    method: str
    random_state: Any
    options: dict[str, Any]

    def selection(self, k: int) -> Selection:
        """Select k members. With all of them kept, no method may change the vote."""
        if k == self.problem.n_members:
            return select(self.problem, k, "early_stopping")
        return select(self.problem, k, self.method, self.random_state, **self.options)

    def selections(self, ks: list[int]) -> Any:
        """Yield selections of ascending sizes, each only when it is asked for."""
        ready = {}
        if find_pruner(self.method).ordered:
            ready = select_sizes(self.problem, ks, self.method, self.random_state, **self.options)
        return (ready.get(k) or self.selection(k) for k in ks)

    def model(self, selection: Selection | None = None) -> Any:
        """Build the model for a selection, or for all members."""
        if selection is None:
            return self.adapter.keep(np.arange(self.problem.n_members))
        return self.adapter.keep(selection.indices, selection.weights)

    def smallest_sufficient(self, validation: tuple, scoring: Any, tolerance: float) -> Selection:
        """Try ascending sizes on the validation rows until one scores well enough."""
        check_between("tolerance", tolerance, 0, math.inf, ends=True)
        n_members = self.problem.n_members
        label_codes(self.adapter, validation[1])
        full = score_model(self.model(), scoring, *validation)
        for selection in self.selections(
            candidate_sizes(n_members, find_pruner(self.method).ordered)
        ):
            score = score_model(self.model(selection), scoring, *validation)
            if is_sufficient(score, full, tolerance):
                break
        return selection


def score_model(model: Any, scoring: Any, X: Any, y: Any, sample_weight: Any = None) -> float:
    """Apply a scikit-learn scorer, by default accuracy. Higher is better."""
    weights = {} if sample_weight is None else {"sample_weight": sample_weight}
    score = float(check_scoring(model, scoring or "accuracy")(model, X, y, **weights))
    if math.isnan(score):
        raise ValueError(f"The score {scoring!r} is undefined on these rows.")
    return score


def resolve_method(method: str) -> str:
    """Replace "auto" by the measured default."""
    return DEFAULT_METHOD if method == "auto" else method


def resolve_size(k: Any, adapter: Adapter) -> int | None:
    """Return k as a count, or None for "auto"."""
    n_members = len(adapter.members)
    if isinstance(k, str):
        check_choice("k", k, ("auto",))
        return None
    if not isinstance(k, numbers.Integral):
        if k != 1.0:
            check_between("A fractional k", k, 0, 1)
        return max(round(k * n_members), 1)
    size = check_count("k", k, 1, max(n_members, adapter.planned_size))
    if size > n_members:
        message = (
            f"Boosting stopped early with {n_members} members, fewer than k = {k}. All are kept."
        )
        warnings.warn(message, stacklevel=3)
    return min(size, n_members)


def split_rows(
    X: Any, y: Any, sample_weight: Any, share: float, random_state: Any
) -> tuple[tuple, tuple]:
    """Return `(X, y, sample_weight)` for the rest and for a stratified `share` of the rows."""
    y = np.asarray(y)
    if np.shape(X)[0] != len(y):
        raise ValueError(f"X has {np.shape(X)[0]} rows and y has {len(y)}.")
    held = hold_out(y.ravel(), share, np.random.default_rng(random_state))
    if not held.any():
        raise ValueError(f"n_samples = {len(y)} is too few to hold any out.")
    weights = None if sample_weight is None else np.asarray(sample_weight)
    rest, part = (
        (take_rows(X, index), y[index], None if weights is None else weights[index])
        for index in (np.flatnonzero(~held), np.flatnonzero(held))
    )
    return rest, part
