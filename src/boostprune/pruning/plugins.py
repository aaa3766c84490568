"""Load the user's own pruners."""

import sys
from collections.abc import Iterable
from importlib import import_module
from pathlib import Path


def load_plugins(plugins: Iterable[str]) -> None:
    """Import each module name or `.py` path, which registers its pruners."""
    for plugin in plugins:
        is_file = plugin.endswith(".py")
        path = Path(plugin).resolve()
        folder, name = (path.parent, path.stem) if is_file else (Path.cwd(), plugin)
        if str(folder) not in sys.path:
            sys.path.append(str(folder))
        try:
            module = import_module(name)
        except ModuleNotFoundError as error:
            raise ValueError(f"Cannot load the plugin {plugin!r}: {error}.") from error
        if is_file and Path(module.__file__ or "").resolve() != path:
            raise ValueError(f"The plugin {plugin!r} is missing or has another module's name.")
