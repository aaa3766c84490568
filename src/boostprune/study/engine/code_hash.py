"""Hash the code that a stage runs, so that editing it reruns that stage and no other."""

import ast
import hashlib
import sys
from collections.abc import Iterable
from contextlib import suppress
from functools import cache
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path
from typing import NamedTuple

from boostprune.study.engine.messages import reads_errors, remove_wording, statements

_PACKAGE = Path(__file__).parents[2]
# None decides a result. A pruner's catalogue line enters the key of its own selections, and
# whatever is downloaded is checked by a hash or a fingerprint.
_IGNORED = {
    "boostprune.pruning.catalogue",
    "boostprune.study.datasets.download",
    "boostprune.study.engine.job",
    "boostprune.study.engine.script",
}
_OUR_SPEAKERS = ("tell",)
_DISTRIBUTIONS = {
    "sklearn": ["scikit-learn"],
    "imblearn": ["imbalanced-learn"],
    "xgboost": ["xgboost-cpu"],
    "PIL": ["pillow"],
}


class _Source(NamedTuple):
    """One file's hash without the wording of its messages and, for a plugin, with it."""

    unworded: str
    worded: str
    reads_errors: bool
    imported: list[str]


def code_hash(module: str) -> str:
    """Hash a module and all that it imports from its own project or from boostprune.

    Comments, docstrings, layout and the wording of messages do not count.
    """
    return _closure(module, _root(module))[0]


def libraries(module: str) -> dict[str, str]:
    """Return the versions of the installed packages that this code imports."""
    return versions(_closure(module, _root(module))[1])


def versions(packages: Iterable[str]) -> dict[str, str]:
    """Return the versions of those packages that are installed, by the names that import them."""
    return {name: found for name in sorted(packages) if (found := _version(name))}


def script_hash(script: Path) -> str:
    """Hash a script, all that it imports from boostprune, and the versions of their libraries."""
    source = _read(script, "")
    parts = [(code_hash(name), libraries(name)) for name in source.imported if _is_ours(name)]
    return hashlib.sha256(repr([source.unworded, parts]).encode()).hexdigest()[:20]


@cache
def _version(package: str) -> str | None:
    for name in (package, *_DISTRIBUTIONS.get(package, ())):
        with suppress(PackageNotFoundError):
            return version(name)
    return None


def _is_ours(module: str) -> bool:
    return module.partition(".")[0] == "boostprune"


def _root(module: str) -> Path:
    if _is_ours(module):
        return _PACKAGE.parent
    path = Path(sys.modules[module].__file__ or "")
    return path.parents[module.count(".") + (path.stem == "__init__")]


@cache
def _closure(module: str, root: Path) -> tuple[str, set[str]]:
    digests: dict[str, str] = {}
    of_plugin: dict[str, _Source] = {}
    packages: set[str] = set()
    pending = [module]
    while pending:
        name = pending.pop()
        file = _file_of(name, _PACKAGE.parent if _is_ours(name) else root)
        if file and name not in digests and name not in _IGNORED:
            source = _read(file, name)
            digests[name], imported = source.unworded, source.imported
            if _is_ours(name):
                digests[name] += _data_beside(file.parent)
            else:
                of_plugin[name] = source
            packages |= {other.partition(".")[0] for other in imported}
            if "site-packages" in root.parts:  # a neighbour there is another project
                project = name.partition(".")[0]
                imported = [other for other in imported if other.partition(".")[0] == project]
            pending += imported
    if any(source.reads_errors for source in of_plugin.values()):  # so wording may steer it
        digests |= {name: source.worded for name, source in of_plugin.items()}
    outside = packages - sys.stdlib_module_names - {name.partition(".")[0] for name in digests}
    return hashlib.sha256(repr(sorted(digests.items())).encode()).hexdigest()[:20], outside


@cache
def _file_of(module: str, root: Path) -> Path | None:
    base = root.joinpath(*module.split("."))
    return next(filter(Path.is_file, (base.with_suffix(".py"), base / "__init__.py")), None)


@cache
def _data_beside(folder: Path) -> str:
    """The thesis's numbers and the templates decide results as code does."""
    files = sorted(path for path in folder.iterdir() if path.suffix in (".csv", ".j2"))
    return "".join(hashlib.sha256(path.read_bytes()).hexdigest() for path in files)


@cache
def _read(path: Path, module: str) -> _Source:
    tree = ast.parse(path.read_bytes())
    package = module.split(".") + [""] * (path.stem == "__init__")
    imported = []
    for node in statements(tree):
        if isinstance(node, ast.Import):
            imported += [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            parts = package[: -node.level] if node.level else []
            source = ".".join(filter(None, [*parts, node.module]))
            imported += [source, *(f"{source}.{alias.name}" for alias in node.names)]
        elif isinstance(node, ast.Module | ast.ClassDef | ast.FunctionDef):
            node.body = node.body[ast.get_docstring(node) is not None :]
    worded = "" if _is_ours(module) else _hash_of(tree)
    remove_wording(tree, _OUR_SPEAKERS if _is_ours(module) else ())
    is_reader = not _is_ours(module) and reads_errors(tree)
    return _Source(_hash_of(tree), worded, is_reader, [name for name in imported if name])


def _hash_of(tree: ast.Module) -> str:
    return hashlib.sha256(ast.dump(tree).encode()).hexdigest()
