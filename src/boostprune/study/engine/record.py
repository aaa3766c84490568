"""What a run was made with: its whole config, its commit and its libraries."""

import json
import platform
import subprocess
from importlib.metadata import distributions
from pathlib import Path
from typing import Any

from boostprune.core.files import write_text


def save_record(path: str, config: dict[str, Any]) -> None:
    """Write the config, the commit, and the version of Python and of every installed package."""
    versions = {
        package.name.lower().replace("_", "-"): package.version for package in distributions()
    }
    record = {
        "config": config,
        "commit": commit(),
        "python": platform.python_version(),
        "libraries": dict(sorted(versions.items())),
    }
    write_text(path, json.dumps(record, indent=1, ensure_ascii=False) + "\n")


def commit() -> str:
    """Return the commit of the code that is running, if that is a checkout."""

    def git(*arguments: str) -> str:
        return subprocess.run(
            ["git", *arguments],
            cwd=Path(__file__).parent,
            check=True,
            capture_output=True,
            text=True,
        ).stdout.strip()

    try:
        git("ls-files", "--error-unmatch", __file__)
        changed = git("status", "--porcelain", "--", ":/src", ":/workflow", ":/config")
        return git("rev-parse", "HEAD") + " with uncommitted changes" * bool(changed)
    except (OSError, subprocess.CalledProcessError):
        return "unknown (not a checkout)"
