"""T = 101 and k = 21 against SCIP on the quadratic program itself, 60 s each, one pool a dataset."""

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


def compare(name: str) -> list[dict]:
    (cost,) = cost_matrices(name, 101)
    select(cost[:25, :25], 9, "exact")  # compile
    ours, own = timed(select, cost, K, "exact", 0, time_limit=SECONDS)
    (value, bound, proven), theirs = timed(scip, cost)
    assert max(bound, ours.lower_bound) <= min(value, ours.objective) + 1e-4
    rows = [
        {
            "Solver": "exact",
            "proven": ours.proven,
            "s": own,
            "gap": 1 - ours.lower_bound / ours.objective,
        },
        {"Solver": "SCIP", "proven": proven, "s": theirs, "gap": 1 - bound / value},
    ]
    print(name, rows, flush=True)
    return rows


if __name__ == "__main__":
    runs = pd.DataFrame([row for name in plan().config["datasets"] for row in compare(name)])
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
