"""Rules of the design that nothing else would notice being broken."""

import ast
import subprocess
import sys
from pathlib import Path

import pytest

import boostprune

PACKAGE = Path(boostprune.__file__).parent
LAYERS = [
    {"core"},
    {"data", "ensemble", "pruning"},
    {"topology"},
    {"evidence", "models", "curve", "estimator"},
    {"study"},
    {"cli", "commands", "__main__", "__init__"},
]
TREES = {
    path.relative_to(PACKAGE).with_suffix("").parts: ast.parse(path.read_bytes())
    for path in PACKAGE.rglob("*.py")
}


def imports(tree):
    return [node for node in ast.walk(tree) if isinstance(node, ast.ImportFrom)]


def kernels(tree):
    functions = (node for node in tree.body if isinstance(node, ast.FunctionDef))
    return {
        f.name: f for f in functions if any("kernel" in ast.unparse(d) for d in f.decorator_list)
    }


def test_imports_go_one_way():
    level = {name: place for place, names in enumerate(LAYERS) for name in names}
    for module, tree in TREES.items():
        for node in imports(tree):
            source = node.module.split(".")
            assert source[0] != "snakemake"
            if source[0] == "boostprune" and source[1:]:
                assert level[source[1]] <= level[module[0]], (module, source)


def test_no_kernel_uses_a_function_or_constant_from_another_file():
    """Numba would keep running the old one from its cache."""
    assert sum(len(kernels(tree)) for tree in TREES.values()) > 30
    for module, tree in TREES.items():
        foreign = {
            a.name for node in imports(tree) if "boostprune" in node.module for a in node.names
        }
        for kernel in kernels(tree).values():
            used = {n.id for line in kernel.body for n in ast.walk(line) if isinstance(n, ast.Name)}
            assert not used & foreign, (module, kernel.name)


def test_heavy_libraries_load_only_when_needed():
    script = """
import sys, boostprune.study.stages.selections
assert not {"sklearn", "pandas", "cvxpy", "openml"} & set(sys.modules)
from boostprune import *
assert not {"torch", "cvxpy", "openml", "snakemake"} & set(sys.modules)
"""
    subprocess.run([sys.executable, "-c", script], check=True)


def test_unknown_names_are_attribute_errors():
    with pytest.raises(AttributeError, match="no attribute 'nothing'"):
        _ = boostprune.nothing


def test_a_job_holds_the_lock_while_it_compiles(tmp_path):
    script = """
import fcntl, pathlib, numba
from boostprune.study.compile_lock import share_numba_cache
share_numba_cache(pathlib.Path("lock"))

def is_free():
    with open("lock") as file:
        try:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            return False
    return True

@numba.extending.overload(is_free)
def at_compile_time():
    free = is_free()
    return lambda: free

assert not numba.njit(lambda: is_free())()
assert is_free()
"""
    subprocess.run([sys.executable, "-c", script], cwd=tmp_path, check=True)
