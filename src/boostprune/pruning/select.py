"""The one door to every pruner."""

from collections.abc import Iterable
from functools import partial
from typing import Any

import numpy as np

from boostprune.core.checks import check_count, check_weights
from boostprune.pruning.diverged import without_diverged
from boostprune.pruning.objective import objective
from boostprune.pruning.problem import Problem
from boostprune.pruning.registry import find_pruner
from boostprune.pruning.selection import Proposal, Selection


def select(
    problem: Any, k: int, method: str = "tabu", random_state: Any = None, **options: Any
) -> Selection:
    """Choose k members.

    Parameters
    ----------
    problem : Problem or array-like of shape (members, members)
        A matrix is the cost to minimise (Eq. 23), usually from `error_matrix`.
    k : int
    method : str
        One of `pruner_names()`. "tabu" suits members of like strength. "auto" is safe for any: it
        is "hill_climb" for a `Problem` without a penalty, and otherwise "tabu".
    random_state : int, Generator, RandomState or None
    **options
        The method's own settings. One that it does not have is an error.

    Examples
    --------
    >>> chosen = select([[0.25, 1, 0], [1, 0.25, 0.5], [0, 0.5, 0.5]], k=2, method="exact")
    >>> chosen.indices, chosen.objective, chosen.proven
    (array([0, 2]), 0.75, True)
    """
    return select_sizes(problem, [k], method, random_state, **options)[k]


def select_sizes(
    problem: Any, ks: Iterable[int], method: str = "tabu", random_state: Any = None, **options: Any
) -> dict[int, Selection]:
    """Choose members for each of several sizes, and return the selections by size.

    The other arguments are those of `select`. A method that orders the members runs only once.
    """
    if not isinstance(problem, Problem):
        problem = Problem.from_cost(problem)
    if method == "auto":
        method = "hill_climb" if problem.has_predictions and problem.penalty is None else "tabu"
    pruner = find_pruner(method)
    pruner.check_options(method, options)
    pruner.check_pool(method, problem.n_members, problem.is_regression)
    ks = [check_count("k", k, 1, problem.n_members) for k in ks]
    if pruner.needs == "predictions" and not problem.has_predictions:
        raise ValueError(f"{method} needs a Problem(predictions, y), not only the cost matrix.")
    if pruner.needs == "predictions" and problem.penalty is not None:
        raise ValueError(f"{method} does not read the cost matrix, so it would ignore the penalty.")

    def propose(k: int, among: Problem) -> Proposal:
        answer = pruner.function(among, k, np.random.default_rng(random_state), **options)
        return _checked(answer, among.n_members, k, method)

    if not pruner.ordered or not ks:
        # By another score than squared error, a member with a few wild answers can be the best.
        if pruner.needs == "nothing" or "scoring" in pruner.options:
            return {k: _selection(problem, propose(k, problem)) for k in ks}
        return {
            k: _selection(problem, without_diverged(problem, k, partial(propose, k))) for k in ks
        }
    order = propose(max(ks), problem).members
    return {k: _selection(problem, Proposal(order[:k]), order[:k].copy()) for k in ks}


def _checked(answer: Any, n_members: int, k: int, method: str) -> Proposal:
    proposal = answer if isinstance(answer, Proposal) else Proposal(answer)
    members = np.asarray(proposal.members)
    whole = members.shape == (k,) and members.dtype.kind in "iu"
    if not whole or len(np.intersect1d(members, np.arange(n_members))) != k:
        raise ValueError(f"{method} must return {k} distinct members below {n_members}: {members}")
    weights = check_weights(proposal.weights, k, f"The weights from {method}")
    return Proposal(members.astype(np.int64), proposal.lower_bound, proposal.proven, weights)


def _selection(problem: Problem, proposal: Proposal, order: np.ndarray | None = None) -> Selection:
    ascending = np.argsort(proposal.members)
    indices = proposal.members[ascending]
    value = objective(problem.cost, indices)
    return Selection(
        indices=indices,
        objective=value,
        proven=bool(proposal.proven),
        lower_bound=value if proposal.proven else proposal.lower_bound,
        order=order,
        weights=None if proposal.weights is None else proposal.weights[ascending],
    )
