"""Why is our g̃ above the thesis's on data with more than two classes?

This recounts G̃ so that two errors are common only if they name the same class. It is a check made
after the comparison, on one repeat, and no table or selection uses it.
"""

import numpy as np
import pandas as pd

from boostprune.core.pool import Pool
from boostprune.pruning.objective import error_matrix
from boostprune.study.analyses.outputs import Outputs, analysis
from boostprune.study.job import Job
from boostprune.study.stages.selections import read_pools
from boostprune.study.thesis_numbers import POOL_SIZE, published

K = 21


@analysis
def diagnosis(job: Job, out: Outputs) -> None:
    """Write the full pool's g̃ over the thesis's, under both ways of counting."""
    cells = published("objective").query("k == @K and method == 'full'").set_index("dataset")
    rows = []
    for dataset, path, key in job.settings["pools"]:
        for _, pool in read_pools([path], [key], POOL_SIZE):
            if dataset in cells.index and len(pool.train) == POOL_SIZE:
                matrices = error_matrix(pool.train, pool.y_train), same_class_matrix(pool)
                ratios = (K**2 * m.mean() / cells.loc[dataset, "corrected"] for m in matrices)
                rows.append((dataset, pool.y_train.max() + 1, *ratios))
    table = pd.DataFrame(rows, columns=["dataset", "classes", "any_class", "same_class"])
    out.csv("diagnosis", table.groupby(["dataset", "classes"], as_index=False).mean())


def same_class_matrix(pool: Pool) -> np.ndarray:
    """Return Eq. 21 with G_ij counting the rows on which i and j give the same wrong class."""
    wrong = pool.train != pool.y_train
    by_class = ((wrong & (pool.train == code)).astype(np.float32) for code in np.unique(pool.train))
    common = sum((errors @ errors.T for errors in by_class), np.zeros((len(wrong),) * 2))
    shares = common / np.maximum(common.diagonal(), 1)
    cost = (shares + shares.T) / 2
    np.fill_diagonal(cost, wrong.mean(axis=1))
    return cost
