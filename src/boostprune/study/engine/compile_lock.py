"""Let jobs share Numba's disk cache.

Numba updates a function's index and its code in two steps, so two processes that compile at once
could file code under the wrong signature. A file lock makes its compiler lock span processes.
"""

import fcntl
import logging
import sys
from pathlib import Path

from numba.core import event

from boostprune.core.kernel import LOGGER


class _FileLock(event.Listener):
    def __init__(self, path: Path) -> None:
        self.file, self.depth = path.open("a"), 0

    def on_start(self, _event: object) -> None:
        if not self.depth:
            fcntl.flock(self.file, fcntl.LOCK_EX)
        self.depth += 1

    def on_end(self, _event: object) -> None:
        self.depth -= 1
        if not self.depth:
            fcntl.flock(self.file, fcntl.LOCK_UN)


class _Printer(logging.Handler):
    """Write to the job's log, which stands in for stdout, and to the terminal."""

    def emit(self, record: logging.LogRecord) -> None:
        for stream in (sys.stdout, sys.stderr):
            print(record.getMessage(), file=stream)


def share_numba_cache(lock: Path) -> None:
    """From now on, load and compile kernels only while holding `lock`, and log long compiles."""
    event.register("numba:compiler_lock", _FileLock(lock))
    LOGGER.handlers, LOGGER.propagate = [_Printer()], False
