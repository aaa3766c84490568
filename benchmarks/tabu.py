"""Tabu search against the best of the thesis's four pruners, pruning to a fifth."""

import numpy as np
import pandas as pd
from common import cost_matrices, plan, show, timed

from boostprune import select
from boostprune.study.thesis.numbers import PRUNERS


def compare(cost: np.ndarray) -> dict:
    runs = {m: timed(select, cost, len(cost) // 5 + 1, m, 0) for m in ("tabu", *PRUNERS)}
    ours, best = runs["tabu"][0].objective, min(runs[m][0].objective for m in PRUNERS)
    return {
        "T": len(cost),
        "Pools": 1,
        "No worse": int(ours <= best * (1 + 1e-9)),
        "Better": int(ours < best * (1 - 1e-9)),
        "Tabu (s in all)": runs["tabu"][1],
        "Annealing (s in all)": runs["annealing"][1],
    }


if __name__ == "__main__":
    compare(next(cost_matrices("wine", 31)))  # compile
    pools = [cost_matrices(name, 101, 10) for name in plan().config["datasets"]]
    larger = plan().experiments["pool_size"].datasets
    pools += [cost_matrices(n, size, 2, "pool_size") for n in larger for size in (201, 401, 801)]
    pools += [cost_matrices("diabetes", 1601, 5, "timing")]
    table = pd.DataFrame([compare(cost) for costs in pools for cost in costs]).groupby("T").sum()
    table["Ratio"] = table["Annealing (s in all)"] / table["Tabu (s in all)"]
    show("Tabu search against the thesis's pruners.", table.reset_index())
