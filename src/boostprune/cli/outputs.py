"""Check, before any work, that a command can write its files and would lose nothing by it."""

import os
import stat
from collections.abc import Iterable
from pathlib import Path

from boostprune.core.files import destination


def check_outputs(outputs: Iterable[Path | None], inputs: Iterable[Path | None]) -> None:
    """Raise an error unless every output is a new file, or a writable one that is no input."""
    sources, targets = [path for path in inputs if path and path.exists()], set()
    for output in filter(None, outputs):
        target = destination(output)
        if target in targets:
            raise ValueError(f"Two outputs would go to {output}. Name another file for one.")
        targets.add(target)
        if output.exists() and not output.is_file() and not output.is_dir():
            continue  # a terminal or a pipe, which is written to directly
        if target.is_dir():
            raise ValueError(f"{output} is a folder. Name a new file.")
        if target.exists():
            for source in sources:
                if target.samefile(source):
                    raise ValueError(f"The output would overwrite {source}. Name a new one.")
            if not _is_writable(target):
                raise ValueError(f"{output} is write-protected. Name a new file.")
        folder = next(parent for parent in target.parents if parent.exists())
        if not folder.is_dir():
            raise ValueError(f"{output} cannot be written, as {folder} is not a folder.")
        if not _is_writable(folder):
            raise ValueError(f"{output} cannot be written, as the folder {folder} is read-only.")


def _is_writable(path: Path) -> bool:
    # The superuser may write anywhere, but a missing permission still says what the owner wants.
    any_write = stat.S_IWUSR | stat.S_IWGRP | stat.S_IWOTH
    return os.access(path, os.W_OK) and bool(path.stat().st_mode & any_write)
