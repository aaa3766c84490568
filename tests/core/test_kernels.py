"""What core/kernel.py asks of Numba, above all through its undocumented parts."""

import importlib
import os
import re
import subprocess
import sys

import numba
import numpy as np
import pytest

from boostprune.core.kernel import inner_kernel, never_inline, popcount, trailing_zeros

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


def test_an_inner_kernel_has_no_reference_counts_and_no_wrappers():
    def pick(first, second):
        longer = first if len(first) > len(second) else second
        return longer[1:].sum()

    def parts(compiled):
        compiled.compile((numba.float64[::1],) * 2)
        code = compiled.inspect_llvm(compiled.signatures[0])
        marks = ("call void @NRT_incref", "define .*@_ZN7cpython", "define .*@cfunc")
        return [bool(re.search(mark, code)) for mark in marks]

    assert parts(numba.njit(pick)) == [True] * 3
    assert parts(inner_kernel(pick)) == [False] * 3


def test_an_inner_kernel_can_stay_a_function():
    @inner_kernel
    def stays(value):
        never_inline()
        return value + 1

    @inner_kernel
    def vanishes(value):
        return value + 2

    both = numba.njit(lambda value: stays(value) * vanishes(value))
    assert both(1) == 6
    calls = re.findall(r"call .*@\S*(stays|vanishes)", both.inspect_llvm(both.signatures[0]))
    assert set(calls) == {"stays"}


def test_an_outer_kernel_is_cached_until_its_folder_changes(tmp_path, monkeypatch):
    start = "from boostprune.core.kernel import inner_kernel, outer_kernel\n"
    outer = "from edited_inner import inner\n@outer_kernel\ndef outer(): return inner()"
    (tmp_path / "edited_outer.py").write_text(start + outer)
    monkeypatch.syspath_prepend(tmp_path)

    def answer_and_hits(value):
        inner = f"@inner_kernel\ndef inner(): return {value}"
        (tmp_path / "edited_inner.py").write_text(start + inner)
        importlib.invalidate_caches()
        kernel = importlib.import_module("edited_outer").outer
        answer = kernel()
        del sys.modules["edited_outer"], sys.modules["edited_inner"]
        return answer, sum(kernel.stats.cache_hits.values())

    assert list(map(answer_and_hits, [1, 1, 22])) == [(1, 0), (1, 1), (22, 0)]


def test_bits_are_counted_as_python_counts_them():
    count = numba.njit(lambda word: (popcount(word), trailing_zeros(word)))
    for word in [1, 12, 2**62, *np.random.default_rng(0).integers(1, 2**63, 20).tolist()]:
        assert count(word) == (word.bit_count(), (word & -word).bit_length() - 1)


def test_no_other_file_uses_the_insides_of_numba(root):
    insides = r"(from|import) numba\.(?!core import event$)|njit"
    files = (root / "src/boostprune").rglob("*.py")
    assert [file.name for file in files if re.search(insides, file.read_text(), re.M)] == [
        "kernel.py"
    ]
