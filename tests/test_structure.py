"""Rules of the design that nothing else would notice being broken."""

import ast
import graphlib
import re
import subprocess
import sys
from importlib.metadata import requires
from pathlib import Path

import pytest

import boostprune

PACKAGE = Path(boostprune.__file__).parent
# A room may import those of earlier lines, and itself.
LAYERS = [
    {"core"},
    {"data", "output", "scoring", "ensemble"},
    {"trees"},
    {"pruning", "shrinking"},
    {"estimator", "shrink_report", "__init__"},
    {"cli", "study"},
    {"__main__"},
]
DISTRIBUTIONS = {
    "charset_normalizer": "charset-normalizer",
    "lazy_loader": "lazy-loader",
    "PIL": "pillow",
    "sklearn": "scikit-learn",
    "scikit_posthocs": "scikit-posthocs",
    "yaml": "pyyaml",
}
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


def imported_names(tree):
    """The dotted name of all that a file imports, in either form and at any depth."""
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from (alias.name.split(".") for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            assert not node.level, "imports are absolute"
            yield from ([*node.module.split("."), alias.name] for alias in node.names)


def breaches(module, tree):
    level = {name: place for place, names in enumerate(LAYERS) for name in names}
    for name in imported_names(tree):
        if name[0] == "snakemake":
            yield name
        elif name[0] == "boostprune":
            home = name[1] if name[1:] and name[1] in level else "__init__"
            is_allowed = home == module[0] or (module, home) == (("cli", "study"), "study")
            if level[home] >= level[module[0]] and not is_allowed:
                yield name


def test_imports_go_one_way():
    assert [
        (module, name) for module, tree in TREES.items() for name in breaches(module, tree)
    ] == []


@pytest.mark.parametrize(
    ("folder", "line"),
    [
        ("core", "import boostprune.pruning.select"),
        ("core", "from boostprune import prune"),
        ("pruning", "def late():\n    from boostprune import shrinking"),
        ("cli", "from boostprune.study.engine.job import Job"),
        ("study", "import snakemake"),
    ],
)
def test_that_check_sees_every_form_of_import(folder, line):
    assert list(breaches((folder, "file"), ast.parse(line)))


def test_no_modules_import_each_other():
    imported = {
        module: {
            part for name in imported_names(tree) for part in (tuple(name[1:]), tuple(name[1:-1]))
        }
        for module, tree in TREES.items()
    }
    assert ("pruning", "products") in imported["pruning", "problem"]
    graphlib.TopologicalSorter(imported).prepare()  # raises on a cycle


def test_the_renderer_knows_no_study():
    rendering = [tree for module, tree in TREES.items() if module[:2] == ("study", "render")]
    used = {
        name[2] for tree in rendering for name in imported_names(tree) if name[1:2] == ["study"]
    }
    assert "render" in used
    assert not used & {"thesis", "shift", "shrink", "paper", "report"}


def test_every_imported_package_is_declared():
    declared = {re.match(r"[\w-]+", line)[0].lower() for line in requires("boostprune")}
    imported = {name[0] for tree in TREES.values() for name in imported_names(tree)}
    outside = imported - sys.stdlib_module_names - {"boostprune"}
    assert {DISTRIBUTIONS.get(name, name) for name in outside} <= declared


def test_the_stub_types_every_public_name_where_it_lives():
    stub = ast.parse((PACKAGE / "__init__.pyi").read_bytes())
    typed = {
        alias.name: f"boostprune.{node.module}" for node in imports(stub) for alias in node.names
    }
    assert typed == {name: getattr(boostprune, name).__module__ for name in boostprune.__all__}


def test_the_names_of_the_first_release_are_still_there():
    names = """BoostedTrees Committee DegenerateSelectionWarning Problem Proposal PrunedEnsemble
    Selection TorchClassifier average_weights diversity error_matrix fisher_information load_pools
    load_table plot_size_curve plot_topology prune pruner_names register_pruner select select_sizes
    size_curve topology_matrix"""
    assert set(names.split()) <= set(boostprune.__all__)


def files_behind(module, name):
    """The modules whose functions or constants are compiled into a kernel."""
    tree = TREES[module]
    homes = {
        alias.name: tuple(node.module.split(".")[1:])
        for node in imports(tree)
        if node.module.startswith("boostprune.") and node.module != "boostprune.core.kernel"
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
    assert ("ensemble", "cart", "category_search") in files_behind(
        ("ensemble", "cart", "growth"), "grow_trees"
    )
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
assert not {"sklearn", "pandas", "cvxpy"} & set(sys.modules)
from boostprune import *
assert not {"torch", "cvxpy", "snakemake"} & set(sys.modules)
"""
    subprocess.run([sys.executable, "-c", script], check=True)


def test_unknown_names_are_attribute_errors():
    with pytest.raises(AttributeError, match="attribute nothing"):
        _ = boostprune.nothing


def test_a_job_holds_the_lock_while_it_compiles(tmp_path):
    script = """
import fcntl, pathlib, numba
from boostprune.study.engine.compile_lock import share_numba_cache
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
