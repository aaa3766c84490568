"""One workflow job: a library function, the settings it may read, and its files."""

import atexit
import contextlib
import gc
import sys
import traceback
from collections.abc import Mapping
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path
from typing import Any

from threadpoolctl import threadpool_limits


@dataclass(frozen=True)
class Job:
    """`key` is the hash of the settings, the code and everything upstream."""

    settings: dict[str, Any]
    key: str
    input: Mapping[str, Any]
    output: Mapping[str, Any]


def run_job(task: dict[str, Any], inputs: Any, outputs: Any, log: str) -> None:
    """Run `task["function"]`. Bad input ends in its message alone; the traceback is logged."""
    # Searching the libraries' objects for garbage, as they load and at exit, takes a third of a
    # short job's time.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
    module, name = task["function"].split(":")
    job = Job(task["settings"], task["key"], dict(inputs.items()), dict(outputs.items()))
    with Path(log).open("w") as file, contextlib.redirect_stdout(file):
        try:
            function = getattr(import_module(module), name)
            if "numba" in sys.modules:
                import_module("boostprune.study.compile_lock").share_numba_cache()
            with threadpool_limits(1):
                function(job)
        except Exception as error:
            traceback.print_exc(file=file)
            if isinstance(error, ValueError | OSError):
                raise SystemExit(f"\nboostprune: {error}\n") from None
            raise
