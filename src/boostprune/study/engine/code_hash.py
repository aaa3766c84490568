"""Hash the code that a stage runs, so that editing it reruns that stage and no other."""

import ast
import hashlib
import sys
from functools import cache
from pathlib import Path

_PACKAGE = Path(__file__).parents[2]
# Neither decides a result. A pruner's catalogue line enters the key of its own selections.
_IGNORED = {"boostprune.pruning.catalogue", "boostprune.study.engine.job"}


def code_hash(module: str) -> str:
    """Hash a module and all that it imports from its own project or from boostprune.

    Comments, docstrings and layout do not count.
    """
    return _closure_hash(module, _PACKAGE.parent if _is_ours(module) else _import_root(module))


def script_hash(script: Path) -> str:
    """Hash a script and all that it imports from boostprune."""
    of_script, imported = _read(script, "")
    hashes = [of_script, *(code_hash(module) for module in imported if _is_ours(module))]
    return hashlib.sha256(repr(hashes).encode()).hexdigest()


def _is_ours(module: str) -> bool:
    return module.partition(".")[0] == "boostprune"


def _import_root(module: str) -> Path:
    path = Path(sys.modules[module].__file__ or "")
    return path.parents[module.count(".") + (path.stem == "__init__")]


@cache
def _closure_hash(module: str, root: Path) -> str:
    digests: dict[str, str] = {}
    pending = [module]
    while pending:
        name = pending.pop()
        base = (_PACKAGE.parent if _is_ours(name) else root).joinpath(*name.split("."))
        files = [file for file in (base.with_suffix(".py"), base / "__init__.py") if file.is_file()]
        if files and name not in digests and name not in _IGNORED:
            digests[name], imported = _read(files[0], name)
            if "site-packages" in root.parts:  # a neighbour there is another project
                project = name.partition(".")[0]
                imported = [other for other in imported if other.partition(".")[0] == project]
            pending += imported
    return hashlib.sha256(repr(sorted(digests.items())).encode()).hexdigest()


@cache
def _read(path: Path, module: str) -> tuple[str, list[str]]:
    tree = ast.parse(path.read_bytes())
    package = module.split(".") + [""] * (path.stem == "__init__")
    imported = []
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            imported += [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            parts = package[: -node.level] if node.level else []
            source = ".".join(filter(None, [*parts, node.module]))
            imported += [source, *(f"{source}.{alias.name}" for alias in node.names)]
        elif isinstance(node, ast.Module | ast.ClassDef | ast.FunctionDef):
            node.body = node.body[ast.get_docstring(node) is not None :]
    return hashlib.sha256(ast.dump(tree).encode()).hexdigest(), [name for name in imported if name]
