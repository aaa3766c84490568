"""What `prune` costs in time and memory, each case in a process of its own."""

import os
import resource
import subprocess
import sys
import tempfile
import time

import numpy as np
from sklearn.ensemble import RandomForestClassifier

import boostprune

CASES = {  # trees, rows, classes, k, method
    "first call": (100, 1_000, 2, 20, "auto"),
    "many rows": (500, 200_000, 26, 50, "auto"),
    "many rows, by orientation": (500, 200_000, 26, 50, "orientation"),
    "many members": (20_000, 1_000, 2, 100, "auto"),
}


def peak_megabytes() -> float:
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1000


def measure(n_trees: int, n_rows: int, n_classes: int, k: int, method: str) -> None:
    X = np.random.default_rng(0).random((n_rows, 8), np.float32)
    y = (X[:, :3].mean(axis=1) * 2 * n_classes).astype(int) % n_classes
    forest = RandomForestClassifier(n_trees, max_leaf_nodes=64, random_state=0)
    forest.fit(X[:500], y[:500])
    before, start = peak_megabytes(), time.perf_counter()
    boostprune.prune(forest, X, y, k, method, random_state=0)
    print(
        f"{time.perf_counter() - start:.1f} s, {peak_megabytes() - before:.0f} MB beyond the model"
    )


def in_new_process(case: str) -> str:
    with tempfile.TemporaryDirectory() as empty_cache:
        variables = os.environ | {"NUMBA_CACHE_DIR": empty_cache}
        command = [sys.executable, __file__, case]
        return subprocess.check_output(command, env=variables, text=True).strip()


if __name__ == "__main__":
    if sys.argv[1:2] and sys.argv[1] in CASES:
        measure(*CASES[sys.argv[1]])
    else:
        for case in CASES:
            print(f"{case}: {in_new_process(case)}", flush=True)
