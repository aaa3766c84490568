"""SDP pruning (Section 4.2.2): relax, round, repair."""

import numpy as np
from numba import int64

from boostprune.core.checks import check_between, check_count
from boostprune.core.kernel import allow_interrupt, inner_kernel, kernel
from boostprune.core.names import check_choice
from boostprune.pruning.objective import objective
from boostprune.pruning.problem import Problem
from boostprune.pruning.relaxation import solve_low_rank, solve_with_cvxpy
from boostprune.pruning.selection import Proposal

HYPERPLANES = 100


def sdp(
    problem: Problem,
    k: int,
    rng: np.random.Generator,
    *,
    solver: str = "low_rank",
    rounding: str = "random",
    tolerance: float | None = None,
    max_iterations: int = 20_000,
) -> Proposal:
    """Solve Eq. 44 and round it. The lower bound holds wherever the solver stops.

    `rounding` is "random" (the best of 100 hyperplanes, each repaired greedily to size k) or
    "diagonal" (the k largest z_i, as in Qiao and Peng). `tolerance` is the relative gap for
    the solver "low_rank" (default 5e-4), and SCS's eps for "cvxpy" (default 1e-5).
    """
    check_choice("solver", solver, ("low_rank", "cvxpy"))
    check_choice("rounding", rounding, ("random", "diagonal"))
    check_count("max_iterations", max_iterations)
    if tolerance is not None:
        check_between("tolerance", tolerance, 0, 1)
    scale = float(np.abs(problem.cost).mean())
    if k == problem.n_members or not scale:
        return Proposal(np.arange(k), proven=True)
    cost = problem.cost / scale
    if solver == "cvxpy":
        vectors, bound = solve_with_cvxpy(cost, k, tolerance or 1e-5, max_iterations)
    else:
        vectors, bound = solve_low_rank(cost, k, rng, tolerance or 5e-4, max_iterations)
    if rounding == "diagonal":
        members = np.argsort(-vectors[0], kind="stable")[:k]
    else:
        normals = rng.standard_normal((HYPERPLANES, len(vectors)))
        sides = (2 * normals @ vectors - normals[:, :1]) * normals[:, :1] > 0  # with v_0
        best, chosen = np.arange(len(cost)) < k, np.zeros(len(cost), bool)
        _best_repair(cost, sides, k, best, chosen, np.zeros(len(cost)))
        members = np.flatnonzero(best)
    value = objective(cost, members)
    return Proposal(members, bound * scale, proven=value - bound <= 1e-9 * abs(value))


@kernel
def _best_repair(
    cost: np.ndarray,
    subsets: np.ndarray,
    k: int,
    best: np.ndarray,
    chosen: np.ndarray,
    field: np.ndarray,
) -> None:
    """Bring each subset to size k one cheapest member at a time, and mark the best in `best`.

    `chosen` and `field` start as zeros, and follow the subset in hand.
    """
    n, lowest = len(cost), np.inf
    for subset in subsets:
        allow_interrupt()
        surplus = -k
        for member in range(n):  # subsets are alike, so start from the last one
            if chosen[member] != subset[member]:
                _toggle(cost, chosen, field, member)
            surplus += subset[member]
        for _ in range(abs(surplus)):
            cheapest, least = int64(0), np.inf
            for member in range(n):
                change = cost[member, member] - 2 * np.sign(surplus) * field[member]
                if chosen[member] == (surplus > 0) and change < least:
                    cheapest, least = member, change
            _toggle(cost, chosen, field, cheapest)
        value = 0.0
        for member in range(n):
            if chosen[member]:
                value += field[member]
        if value < lowest:
            lowest = value
            for member in range(n):
                best[member] = chosen[member]


@inner_kernel
def _toggle(cost: np.ndarray, chosen: np.ndarray, field: np.ndarray, member: int) -> None:
    sign = -1.0 if chosen[member] else 1.0
    chosen[member] = not chosen[member]
    for other in range(len(cost)):
        field[other] += sign * cost[member, other]
