"""What a run was made with: its whole config, its commit and its libraries."""

import json
import platform
import subprocess
from importlib.metadata import distributions
from pathlib import Path
from typing import Any

from boostprune.core.files import write_text
from boostprune.study.engine.job import Job


def environment() -> dict[str, Any]:
    """Return the commit, and the version of Python and of every installed package."""
    versions = {
        package.name.lower().replace("_", "-"): package.version for package in distributions()
    }
    return {
        "commit": commit(),
        "python": platform.python_version(),
        "libraries": dict(sorted(versions.items())),
    }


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


def record(job: Job) -> None:
    """Write the job's settings as they are."""
    write_text(job.output["record"], json.dumps(job.settings, indent=1, ensure_ascii=False) + "\n")
