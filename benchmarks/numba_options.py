"""What the undocumented options of Numba in core/kernel.py gain, in processor time.

Each row compiles the tree trainer afresh in a process of its own, without some options.
"""

import json
import os
import subprocess
import sys
import tempfile
import time

import numba
import numpy as np

WITHOUT = ((), ("_nrt",), ("no_cpython_wrapper", "no_cfunc_wrapper"))


def measure(dropped: list[str]) -> tuple[float, float]:
    njit = numba.njit
    numba.njit = lambda *function, **options: njit(
        *function, **{name: value for name, value in options.items() if name not in dropped}
    )
    from sklearn.datasets import load_digits

    from boostprune import BoostedTrees

    def seconds(n_trees: int) -> float:
        start = time.process_time()
        BoostedTrees(n_trees, random_state=0).fit(X, y)
        return time.process_time() - start

    X, y = load_digits(return_X_y=True)
    return seconds(1), min(seconds(50) for _ in range(3))


def in_a_new_process(dropped: tuple[str, ...]) -> np.ndarray:
    with tempfile.TemporaryDirectory() as cache:
        command = [sys.executable, __file__, "--without", *dropped]
        output = subprocess.check_output(command, env=os.environ | {"NUMBA_CACHE_DIR": cache})
    return np.array(json.loads(output))


if __name__ == "__main__":
    if sys.argv[1:]:
        print(json.dumps(measure(sys.argv[2:])))
    else:
        from common import show

        times = [in_a_new_process(dropped) for dropped in WITHOUT]
        rows = [
            {"Without": ", ".join(dropped), "Compiling": ratios[0], "Training": ratios[1]}
            for dropped, ratios in zip(WITHOUT[1:], times[1:] / times[0], strict=True)
        ]
        show("Time as a ratio to that with all options, on 50 trees for digits.", rows)
