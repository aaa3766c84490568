"""T = 101 and k = 21 against SCIP on the quadratic program itself, 60 s each, one pool a dataset.

SCIP uses its whole minute, so this takes half an hour. Pass n to give it every n-th pool only.
"""

import sys
from collections.abc import Iterator

import numpy as np
import pandas as pd
import pyscipopt
from common import cost_matrices, plan, show, timed

from boostprune import select

K, SECONDS = 21, 60


def scip(cost: np.ndarray) -> tuple[float, float, bool]:
    model = pyscipopt.Model()
    model.hideOutput()
    model.setParams({"limits/time": SECONDS, "timing/clocktype": 1})  # processor time
    kept, value = [model.addVar(vtype="B") for _ in cost], model.addVar(lb=None)
    pairs = zip(*np.nonzero(np.triu(cost)), strict=True)
    terms = (cost[i, j] * (kept[i] if i == j else 2 * kept[i] * kept[j]) for i, j in pairs)
    model.addCons(pyscipopt.quicksum(terms) <= value)
    model.addCons(pyscipopt.quicksum(kept) == K)
    model.setObjective(value)
    model.optimize()
    return model.getPrimalbound(), model.getDualbound(), model.getStatus() == "optimal"


def compare(name: str, with_peer: bool) -> Iterator[tuple[str, bool, float, float]]:
    (cost,) = cost_matrices(name, 101)
    select(cost[:25, :25], 9, "exact")  # compile
    ours, seconds = timed(select, cost, K, "exact", 0, time_limit=SECONDS)
    yield "exact", ours.proven, seconds, 1 - ours.lower_bound / ours.objective
    if with_peer:
        (value, bound, proven), seconds = timed(scip, cost)
        assert max(bound, ours.lower_bound) <= min(value, ours.objective) + 1e-4
        yield "SCIP", proven, seconds, 1 - bound / value


if __name__ == "__main__":
    every = int(sys.argv[1]) if sys.argv[1:] else 1
    names = enumerate(plan().config["datasets"])
    rows = [row for place, name in names for row in compare(name, place % every == 0)]
    runs = pd.DataFrame(rows, columns=["Solver", "proven", "s", "gap"])
    summary = runs.assign(gap=100 * runs["gap"]).groupby("Solver")
    table = summary.agg(
        **{
            "Pools": ("s", "size"),
            "Proven": ("proven", "sum"),
            "Median (s)": ("s", "median"),
            "Slowest (s)": ("s", "max"),
            "Median gap left (%)": ("gap", "median"),
            "Largest gap left (%)": ("gap", "max"),
        }
    )
    show("T = 101, k = 21.", table.reset_index())
