"""One workflow job: a library function, the settings it may read, and its files."""

import atexit
import contextlib
import gc
import sys
import time
import traceback
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path
from typing import Any

from threadpoolctl import threadpool_limits

from boostprune.core.files import write_text
from boostprune.study.engine.progress import outlook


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


def run(function: Callable[[Job], None], snakemake: Any, kernels: str = "pruners") -> None:
    """Call `function` for the job that Snakemake hands to a script.

    Jobs that name the same `kernels` take turns to compile.
    """
    task = snakemake.params.get("task") or snakemake.params
    files = dict(snakemake.input.items()), dict(snakemake.output.items())
    with _logged(snakemake, kernels):
        function(Job(task.settings, getattr(task, "key", ""), *files))


def run_batch(
    function: Callable[[Job], None] | None, output: str, snakemake: Any, kernels: str = "pruners"
) -> None:
    """Make each missing file of a batch, as `function`'s named output, and then the manifest.

    Without a function, each file is made by the one that the plan names.
    """
    steps = snakemake.params.task.settings["steps"]
    functions = [function or planned_function(step["function"]) for step in steps]
    with _logged(snakemake, kernels):
        for step, make in zip(steps, functions, strict=True):
            what = f"{step['settings']['dataset']}, {step['label']}"
            if Path(step["path"]).exists():
                print(f"{what}: already in {step['path']}")
                continue
            start = time.perf_counter()
            make(Job(step["settings"], step["key"], step["inputs"], {output: step["path"]}))
            what += f": {time.perf_counter() - start:.1f} s"
            print(f"{what}, stored in {step['path']}", flush=True)
            print(f"{what}. {outlook()}", file=sys.stderr)
        write_text(snakemake.output.manifest, "".join(f"{step['path']}\n" for step in steps))


@contextlib.contextmanager
def _logged(snakemake: Any, kernels: str) -> Iterator[None]:
    """Send prints to the log. Bad input ends in its message alone; the traceback is logged."""
    # Searching the libraries' objects for garbage would take a third of a short job's time.
    gc.freeze()
    atexit.register(gc.freeze)
    if "numba" in sys.modules:
        compile_lock = import_module("boostprune.study.engine.compile_lock")
        compile_lock.share_numba_cache(Path(f".snakemake/numba-{kernels}.lock"))
    start = time.perf_counter()
    with Path(snakemake.log[0]).open("w") as file, contextlib.redirect_stdout(file):
        print(f"{snakemake.rule}, started {time.strftime('%Y-%m-%d %H:%M:%S')}", flush=True)
        try:
            with threadpool_limits(1):
                yield
        except Exception as error:
            traceback.print_exc(file=file)
            if isinstance(error, ValueError | OSError):
                raise SystemExit(f"\nboostprune: {error}\n") from None
            raise
        print(*(f"Wrote {path}" for path in snakemake.output), sep="\n")
        print(f"Finished in {time.perf_counter() - start:.1f} s")
