"""What a run was made with: its whole config, its commit and its libraries."""

import json
import platform
import subprocess
from collections.abc import Iterable
from importlib.metadata import distributions
from pathlib import Path
from typing import Any

from boostprune.core.files import write_text

NO_CHECKOUT, CHANGED = "unknown (not a checkout)", " with uncommitted changes"
# These decide no result, so studies that are published days apart can name one commit.
_NOT_CODE = "results/published figures/published docs tests benchmarks README.md CHANGELOG.md"
_CODE = (":/", *(f":(top,exclude){path}" for path in _NOT_CODE.split()))


def save_record(path: str, config: dict[str, Any]) -> None:
    """Write the config, the commit, and the version of Python and of every installed package."""
    record = {
        "config": config,
        "commit": commit(),
        "python": platform.python_version(),
        "libraries": installed(),
    }
    write_text(path, as_text(record))


def as_text(record: dict[str, Any]) -> str:
    """Return a record as it is stored."""
    return json.dumps(record, indent=1, ensure_ascii=False) + "\n"


def installed() -> dict[str, str]:
    """Return the version of every package, by its normalised name."""
    versions = {
        package.name.lower().replace("_", "-"): package.version for package in distributions()
    }
    return dict(sorted(versions.items()))


def commit() -> str:
    """Return the last commit that changed the code that is running, if that is a checkout."""
    try:
        _git("ls-files", "--error-unmatch", __file__)
        return _git("rev-list", "-1", "HEAD", "--", *_CODE) + CHANGED * bool(changes())
    except (OSError, subprocess.CalledProcessError):
        return NO_CHECKOUT


def changes() -> list[str]:
    """Return the changed and untracked files of the checkout's code."""
    status = _git("status", "--porcelain", "--untracked-files=normal", "--", *_CODE)
    return [line.split(maxsplit=1)[1] for line in status.splitlines()]


def uncommitted(files: Iterable[Path]) -> list[Path]:
    """Return those of some files that no commit holds as they are."""
    status = ("--literal-pathspecs", "status", "--porcelain", "--ignored", "--")
    return [file for file in files if _git(*status, str(file.absolute()))]


def _git(*arguments: str) -> str:
    return subprocess.run(
        ["git", *arguments], cwd=Path(__file__).parent, check=True, capture_output=True, text=True
    ).stdout.strip()
