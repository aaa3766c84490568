"""The low-rank solver against SCS through CVXPY, each brought within 0.1% of Eq. 44's optimum.

SCS gets the loosest eps at which its reported value is that close, and only that run is timed.
It is given Eq. 44 as printed, and also in 0/1 variables, which suits it far better. Our time also
covers the certified bound, the rounding and the repair.
"""

import cvxpy as cp
import numpy as np
from common import cost_matrices, show, timed

from boostprune import select

ACCURACY = 1e-3
SCS_SECONDS = 30


def as_printed(cost: np.ndarray, k: int) -> cp.Problem:
    n, ones = len(cost), np.ones((len(cost), 1))
    H = np.block([[ones.T @ cost @ ones, ones.T @ cost], [cost @ ones, cost]])
    V = cp.Variable((n + 1, n + 1), PSD=True)
    constraints = [cp.sum(V[0, 1:]) == 2 * k - n, cp.diag(V) == 1]
    return cp.Problem(cp.Minimize(cp.sum(cp.multiply(H / 4, V))), constraints)


def zero_one(cost: np.ndarray, k: int) -> cp.Problem:
    Y = cp.Variable((len(cost) + 1,) * 2, PSD=True)
    constraints = [cp.sum(Y[0, 1:]) == k, cp.diag(Y)[1:] == Y[0, 1:], Y[0, 0] == 1]
    return cp.Problem(cp.Minimize(cp.sum(cp.multiply(cost, Y[1:, 1:]))), constraints)


def peer_seconds(problem: cp.Problem, optimum: float) -> tuple[str, float]:
    """Return "" and the time, or "> " and the time at which SCS was stopped short."""
    for eps in (1e-2, 1e-3, 1e-4, 3e-5, 1e-5, 3e-6, 1e-6, 1e-7):
        fresh = cp.Problem(problem.objective, problem.constraints)
        value, seconds = timed(fresh.solve, cp.SCS, eps=eps, time_limit_secs=SCS_SECONDS)
        if abs(value / optimum - 1) <= ACCURACY:
            return "", seconds
        if fresh.status != cp.OPTIMAL:
            break
    return "> ", seconds


def compare(name: str, cost: np.ndarray) -> dict:
    k = len(cost) // 5 + 1
    optimum = select(cost, k, "sdp", 1, tolerance=5e-5).lower_bound
    chosen, seconds = timed(select, cost, k, "sdp", 0)
    assert chosen.lower_bound >= optimum * (1 - ACCURACY)
    row = {"Pool": name, "T": len(cost), "Ours (s)": seconds}
    for title, form in (("as printed", as_printed), ("0/1", zero_one)) if len(cost) < 1000 else ():
        sign, theirs = peer_seconds(form(cost, k), optimum)
        row[f"SCS {title} (s)"] = f"{sign}{theirs:.2f}"
        row[f"Ratio, {title}"] = f"{sign}{theirs / seconds:.0f}"
    return row


if __name__ == "__main__":
    rows = [compare(name, *cost_matrices(name, 101)) for name in ("diabetes", "sonar", "spam")]
    rows += [compare("diabetes", *cost_matrices("diabetes", T, 1, "timing")) for T in (401, 1601)]
    show("Time to solve Eq. 44.", rows)
