"""Let jobs share Numba's disk cache.

Numba updates a function's index and its code in two steps, so two processes that compile at once
could file code under the wrong signature. A file lock makes its compiler lock span processes.
"""

import fcntl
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


def share_numba_cache(lock: Path = Path(".snakemake/numba.lock")) -> None:
    """From now on, load and compile kernels only while holding `lock`."""
    event.register("numba:compiler_lock", _FileLock(lock))
