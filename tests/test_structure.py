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


def files_behind(module, name):
    """The modules whose functions or constants are compiled into a kernel."""
    tree = TREES[module]
    homes = {
        alias.name: tuple(node.module.split(".")[1:])
        for node in imports(tree)
        if node.module.startswith("boostprune.")
        for alias in node.names
    }
    found = {module}
    if kernel := kernels(tree).get(name):
        used = {n.id for line in kernel.body for n in ast.walk(line) if isinstance(n, ast.Name)}
        for other in used - {name}:
            found |= files_behind(homes.get(other, module), other)
    return found


def test_no_cached_kernel_uses_a_file_that_its_cache_ignores():
    """Numba would keep running the old code."""
    assert sum(len(kernels(tree)) for tree in TREES.values()) > 30
    assert ("ensemble", "level_search") in files_behind(("ensemble", "growth"), "grow_trees")
    for module, tree in TREES.items():
        for name, kernel in kernels(tree).items():
            kind, files = ast.unparse(kernel.decorator_list[0]), files_behind(module, name)
            if kind == "outer_kernel":
                assert {file[:-1] for file in files} == {module[:-1]}, (module, name)
            elif kind != "inner_kernel":
                assert files == {module}, (module, name)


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
