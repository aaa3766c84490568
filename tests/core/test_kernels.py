"""Kernels in a process of their own: Ctrl-C, the notice of a compile, and no writable folder."""

import os
import subprocess
import sys

import pytest

START = """
import os, signal, threading, time
import numpy as np
from boostprune import BoostedTrees, Problem, select
from boostprune.pruning import descent, relaxation

rng = np.random.default_rng(0)
cost = rng.random((300, 300))
cost += cost.T
X, y = rng.random((60_000, 10)), rng.integers(2, size=60_000)
def interrupted(call, delay):
    signal.signal(signal.SIGINT, signal.default_int_handler)
    threading.Timer(delay, os.kill, (os.getpid(), signal.SIGINT)).start()
    try:
        call(10**12)
    except KeyboardInterrupt:
        return True
"""
# With a large n, none of these would ever end, so no clock is needed.
ENDLESS = [
    "select(cost, 30, 'tabu', rounds=n)",
    "select(cost, 30, 'annealing', moves_per_member=n)",
    "select(cost, 30, 'genetic', patience=n)",
    "relaxation._sweep(cost, 30, rng.random((4, 300)), np.zeros(300), 0.0, n)",
    "descent._search(0 * cost, cost[0], 0 * cost, np.arange(30), 1e9, -1.0, n)",
    "BoostedTrees(n).fit(X[:200], y[:200])",
    "BoostedTrees(n).fit(X[:n + 200], y[:n + 200])",
]


def run(script, **variables):
    command = [sys.executable, "-c", script]
    return subprocess.run(
        command, env=os.environ | variables, capture_output=True, text=True, timeout=300
    )


def test_ctrl_c_is_a_keyboard_interrupt_in_every_long_kernel():
    lines = [
        f"call = lambda n: {call}\ncall(1)\n"
        f"assert all(interrupted(call, 0.1 + tries / 50) for tries in range(3)), {call!r}"
        for call in ENDLESS
    ]
    result = run("\n".join([START, *lines]))
    assert not result.returncode, result.stderr


@pytest.mark.parametrize(("method", "notices"), [("tabu", 0), ("annealing", 1)])
def test_without_a_writable_folder_kernels_compile_and_only_long_ones_say_so(method, notices):
    script = f"""
import tempfile
def refuse(*arguments, **options):
    raise PermissionError
tempfile.TemporaryFile = refuse  # Numba's probe of a folder, which root would always pass
from boostprune import select
from boostprune.pruning.methods import tabu
assert tabu._search.stats.cache_path is None
print(select([[2, 0], [0, 1]], 1, {method!r}).indices)
"""
    result = run(script)
    assert result.stdout == "[1]\n", result.stderr
    assert result.stderr.count("Compiling kernels") == notices
