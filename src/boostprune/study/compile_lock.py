"""Let jobs share Numba's disk cache.

Numba updates a function's index and its code in two steps, so two processes that compile at once
could file code under the wrong signature. A file lock makes its compiler lock span processes.
"""

import fcntl
import sys
from pathlib import Path

from numba.core import event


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


class _Notice(event.Listener):
    is_given = False

    def on_start(self, _event: object) -> None:
        if not self.is_given:
            self.is_given = True
            text = "Compiling kernels. This takes up to a minute, and is done once."
            print(text)
            print(text, file=sys.stderr)

    def on_end(self, _event: object) -> None:
        pass


def share_numba_cache(lock: Path) -> None:
    """From now on, load and compile kernels only while holding `lock`, and say when compiling."""
    event.register("numba:compiler_lock", _FileLock(lock))
    event.register("numba:compile", _Notice())
