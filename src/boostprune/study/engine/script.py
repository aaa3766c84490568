"""Run a job from one of Snakemake's scripts. Only those import this, and before their stage."""

import atexit
import contextlib
import gc
import sys
import time
import traceback
from collections.abc import Callable, Iterator
from importlib import import_module
from pathlib import Path
from typing import Any

from threadpoolctl import threadpool_limits

from boostprune.study.engine.job import Job

# Importing and compiling make many objects and little garbage. The usual threshold is 700.
gc.set_threshold(100_000)


def run(function: Callable[[Job], None], snakemake: Any, kernels: str = "pruners") -> None:
    """Call `function` for the job that Snakemake hands to a script.

    Jobs that name the same `kernels` take turns to compile.
    """
    params, files = (
        snakemake.params,
        (dict(snakemake.input.items()), dict(snakemake.output.items())),
    )
    settings = params.settings | (params.get("location") or {})
    with _logged(snakemake, kernels):
        function(Job(settings, snakemake.wildcards.get("key") or "", *files))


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
        print(f"Used {time.process_time():.2f} s of processor time, start-up included")
        print(*(f"Wrote {path}" for path in snakemake.output), sep="\n")
        print(f"Finished in {time.perf_counter() - start:.1f} s")
