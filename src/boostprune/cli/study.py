"""`boostprune study`: run the workflow that the package carries."""

import subprocess
import sys
from pathlib import Path


def run_study(full: bool, rest: list[str]) -> int:
    """Hand `rest` to Snakemake, and return its exit status."""
    package = Path(__file__).parents[1]
    root = package / "_workflow" if (package / "_workflow").is_dir() else package.parents[1]
    command = [sys.executable, "-m", "snakemake", "--snakefile", str(root / "Snakefile")]
    if not full:
        quick = str(root / "config/quick.yaml")
        if "--configfile" in rest:  # a second flag would discard the first
            rest.insert(rest.index("--configfile") + 1, quick)
        else:
            command += ["--configfile", quick]
    return subprocess.run([*command, "--cores", "all", *rest], check=False).returncode
