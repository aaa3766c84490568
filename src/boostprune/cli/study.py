"""`boostprune study`: run the workflow that the package carries."""

import contextlib
import os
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
    command += ["--cores", "all", *rest]
    return subprocess.run(command, check=False, env=os.environ | _spare_homes()).returncode


def _spare_homes() -> dict[str, str]:
    """Snakemake stops if it cannot make its cache, and Matplotlib would list fonts in every job."""
    spare = {}
    for variable, usual in {"XDG_CACHE_HOME": "~/.cache", "XDG_CONFIG_HOME": "~/.config"}.items():
        folder = Path(os.environ.get(variable) or usual).expanduser()
        with contextlib.suppress(OSError):
            folder.mkdir(parents=True, exist_ok=True)
        if not os.access(folder, os.W_OK):
            spare[variable] = str(Path(".snakemake/cache").absolute())
    return spare
