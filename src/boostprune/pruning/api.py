"""Prune a fitted ensemble into a smaller model."""

import math
import numbers
from typing import Any

import numpy as np
from sklearn.utils import _safe_indexing as take_rows  # public despite its name

from boostprune.core.checks import (
    as_whole,
    check_between,
    check_count,
    check_row_order,
    check_weights,
    count_rows,
)
from boostprune.core.names import check_choice
from boostprune.core.splits import hold_out
from boostprune.core.warn import warn
from boostprune.pruning.budget import Budget, select_within
from boostprune.pruning.run import Request, start_pruning
from boostprune.pruning.size import candidate_sizes

DEFAULT_SHARE, DEFAULT_TOLERANCE = 0.2, 0.005


def prune(
    ensemble: Any,
    X: Any,
    y: Any,
    k: int | float | str | None = None,
    method: str = "auto",
    *,
    max_leaves: float | None = None,
    max_bytes: float | None = None,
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
    ensemble : fitted ensemble, or a list or dict of fitted models or torch modules
        Bagging, a random forest, extra trees, a voting ensemble, an AdaBoost classifier or
        `BoostedTrees`: alone, or in a pipeline, a search, a `FrozenEstimator` or a
        `OneVsRestClassifier`.
    X, y : array-like
        The selection rows. Never pass the rows on which the result will be tested.
    k : int, float or "auto", default 0.2
        A count, a fraction of the members, or the smallest size that the validation rows show,
        with 95% confidence, to score within `tolerance` of the whole ensemble, less any regressors
        that have diverged.
    method : str
        One of `pruner_names()`, or "auto". That is "hill_climb" with `scoring` and for a list or a
        voting ensemble, "imitation" for a forest with class weights, and otherwise "tabu". If its
        choice trails the first k members on X, or a list's best member, "auto" mends it.
    max_leaves, max_bytes : int, optional
        In place of k: the most leaves of all members together, or bytes of the result's pickle.
        A whole number may be written as a float, such as 1e6.
        Members of unlike kinds are weighed by their gain against their size, and the result is the
        smallest choice that is about as good as the best.
    rows : {"auto", "training", "out_of_bag", "held_out"}
        What X is. "out_of_bag" takes the training rows, and scores each member only on those it
        did not see. "auto" does so only if most members are faultless on X, and it refuses
        rows that a member of a list or a voting ensemble has plainly memorised.
    vote : {"original", "majority", "soft"}
        "majority" drops the vote weights of boosting or of a voting classifier. A list
        averages probabilities if all its members have them, and otherwise counts labels.
        "majority" makes it count labels, and "soft" makes it average what each member has.
    sample_weight : array-like of shape (rows,), optional
    validation : (X, y) or (X, y, sample_weight), optional
        For k="auto": rows that neither trained nor select the members. With rows="held_out",
        half of X serves if this is not given.
    scoring : str or callable, optional
        Any scikit-learn scorer. It chooses the members if the method takes one, and k="auto".
        The default for k is accuracy under the model's class weights, or R².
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
        Whether to return `(model, Selection)`. One-vs-rest gives a list with one for each class.
    **options
        For the method.

    Returns
    -------
    model
        Of the same class as `ensemble`. A search gives its best estimator's class, and a list a
        `Committee` or an `Average`.

    Examples
    --------
    >>> from sklearn.datasets import load_wine
    >>> from sklearn.ensemble import RandomForestClassifier
    >>> X, y = load_wine(return_X_y=True)
    >>> forest = RandomForestClassifier(100, random_state=0).fit(X, y)
    >>> len(prune(forest, X, y, k=21).estimators_)
    21
    """
    topology = {"X_target": X_target, "distance": distance, "topology_weight": topology_weight}
    request = Request(
        X, y, method, rows, vote, sample_weight, scoring, random_state=random_state, **topology
    )
    request.options = options
    pruning: Any = start_pruning(ensemble, request)
    has_budget = max_leaves is not None or max_bytes is not None
    if has_budget and k is not None:
        raise ValueError("Give k, or else max_leaves or max_bytes.")
    size = resolve_size(DEFAULT_SHARE if k is None else k, pruning)
    if size is not None:
        if validation is not None or tolerance is not None:
            raise ValueError("validation and tolerance would be ignored unless k='auto'.")
        if scoring is not None and "scoring" not in pruning.pruner.options:
            raise ValueError(
                f"scoring would be ignored by the method {pruning.method!r}. Use "
                "method='hill_climb', or k='auto'."
            )
        budget = Budget(as_whole(max_leaves), as_whole(max_bytes))
        selection = select_within(pruning, budget) if has_budget else pruning.selection(size)
    else:
        if validation is None:
            if rows != "held_out":
                raise ValueError(
                    "k='auto' needs rows that neither trained nor select the members. Pass "
                    "validation=(X, y), or rows='held_out' if the ensemble has never seen X."
                )
            stratify = pruning.classes is not None
            selecting, validation = split_rows(X, y, sample_weight, 0.5, random_state, stratify)
            request.X, request.y, request.sample_weight = selecting
            pruning = start_pruning(ensemble, request)
        tolerance = DEFAULT_TOLERANCE if tolerance is None else tolerance
        selection = _smallest_sufficient(pruning, validation, tolerance)
    pruning.check_harm(selection)
    model = pruning.model(selection)
    return (model, selection) if return_selection else model


def _smallest_sufficient(pruning: Any, validation: tuple, tolerance: float) -> Any:
    """Try ascending sizes until a confidence bound of the loss is within the tolerance."""
    check_between("tolerance", tolerance, 0, math.inf, ends=True)
    if not isinstance(validation, tuple | list) or len(validation) not in (2, 3):
        raise ValueError("validation must be (X, y) or (X, y, sample_weight).")
    names = "The y of validation", "The sample_weight of validation"
    check_row_order(validation[0], dict(zip(names, validation[1:], strict=False)))
    scorer = pruning.scorer(*validation, name="the y of validation")
    pruning = pruning.sound()
    full = scorer.of_model(pruning.first(pruning.n_members))
    sizes = candidate_sizes(pruning.n_members, pruning.pruner.ordered)[:-1]
    for selection in pruning.selections(sizes):
        if (scorer.of_model(pruning.model(selection)) - full).is_shown_above(-tolerance):
            return selection
    if sizes:
        warn(
            f"{len(scorer.y)} validation rows show no smaller size to be within tolerance="
            f"{tolerance:g}, so all {pruning.n_members} members are kept. Give more rows or a "
            "larger tolerance."
        )
    return pruning.selection(pruning.n_members)


def resolve_size(k: Any, pruning: Any) -> int | None:
    """Return k as a count, or None for "auto"."""
    n_members = pruning.n_members
    if isinstance(k, str):
        check_choice("k", k, ("auto",))
        return None
    if not isinstance(k, numbers.Integral):
        if k != 1.0:
            check_between("A fractional k", k, 0, 1)
        return max(round(k * n_members), 1)
    size = check_count("k", k, 1, max(n_members, pruning.planned_size))
    if size > n_members:
        warn(f"Boosting stopped early with {n_members} members, fewer than k = {k}. All are kept.")
    return min(size, n_members)


def split_rows(
    X: Any, y: Any, sample_weight: Any, share: float, random_state: Any, stratify: bool = True
) -> tuple[tuple, tuple]:
    """Return `(X, y, sample_weight)` for the rest and for a `share` of the rows."""
    y = np.asarray(y)
    if count_rows(X) != len(y):
        raise ValueError(f"X has {count_rows(X)} rows and y has {len(y)}.")
    weights = check_weights(sample_weight, len(y), "sample_weight")
    held = hold_out(
        y.ravel() if stratify else np.zeros(len(y)), share, np.random.default_rng(random_state)
    )
    if not held.any():
        raise ValueError(f"n_samples = {len(y)} is too few to hold any out.")
    rest, part = (
        (take_rows(X, index), y[index], None if weights is None else weights[index])
        for index in (np.flatnonzero(~held), np.flatnonzero(held))
    )
    return rest, part
