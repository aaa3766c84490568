"""One workflow job: a library function, the settings it may read, and its files."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from importlib import import_module
from typing import Any


@dataclass(frozen=True)
class Job:
    """For a cached file, `key` is the hash of the settings, the code and everything upstream."""

    settings: dict[str, Any]
    key: str
    input: Mapping[str, Any]
    output: Mapping[str, Any]


def planned_function(name: str) -> Callable[[Job], None]:
    """Import the function that a task names as `module:function`."""
    module, _, function = name.partition(":")
    return getattr(import_module(module), function)
