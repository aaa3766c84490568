"""Notice when a result with a fixed name was made for other settings, data or code.

Each such result has a stamp among its inputs: a file that holds the key it was made for. Planning
only reads stamps. A job rewrites the stale ones, which makes Snakemake redo their results, even
if its own records are gone.
"""

from collections.abc import Iterable
from pathlib import Path

from boostprune.core.files import write_text


class Stamps:
    """The stamps of one study. `stale` holds the new keys of those to rewrite, by name."""

    def __init__(self, results: str) -> None:
        self.folder = f"{results}/.stamps"
        self.stale: dict[str, str] = {}

    def add(self, name: str, key: str, result: str | None = None) -> str:
        """Return a stamp's path. It is stale too if `result` is named and missing."""
        path = Path(self.folder, name)
        is_current = path.is_file() and path.read_text() == key
        if not is_current or (result and not Path(result).exists()):
            self.stale[name] = key
        return str(path)

    def void(self, inputs: Iterable[str]) -> None:
        """Empty the stale stamps among the inputs of jobs that are about to run.

        Otherwise, if such a stamp's own job were skipped, it would vouch for the new result.
        """
        for path in {f"{self.folder}/{name}" for name in self.stale}.intersection(inputs):
            if Path(path).exists():
                write_text(path, "")
