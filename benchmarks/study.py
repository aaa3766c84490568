"""The study's three main runs, beside those of the release c48fff9.

  first     the quick study, with no kernel compiled
  compiled  the quick study again, in an empty folder
  tables    Tables 4-9 on one repeat of the ten, with the kernels compiled

Name some runs to time only those. The last two need the kernels that `first` leaves. It fails
unless both sides store the same pools and write the same rows. BOOSTPRUNE_MIRROR spares `tables`
its downloads.
"""

import argparse
import hashlib
import json
import os
import resource
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import pandas as pd
from common import show

from boostprune.core.files import read_archive

RELEASE = "c48fff9"
SOURCES = ["Snakefile", "config", "profiles", "src", "workflow", "results/published"]
QUICK = ["--configfile", "config/quick.yaml"]
RUNS = {"first": QUICK, "compiled": QUICK, "tables": ["tables", "--config", "repeats=1"]}


def copy_sources(side: Path, commit: str | None) -> None:
    """Give a side its own copy of a commit or of the working tree, as an install would."""
    code = side / "code"
    code.mkdir(parents=True)
    if commit:
        export = ["git", "archive", commit, *SOURCES]
    else:
        export = ["tar", "-c", "--exclude=__pycache__", *SOURCES]
    archive = subprocess.run(export, check=True, capture_output=True).stdout
    subprocess.run(["tar", "-x", "-C", code], input=archive, check=True)
    subprocess.run([sys.executable, "-m", "compileall", "-q", code / "src"], check=True)


def processor_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def time_run(side: Path, run: str, cores: int) -> dict[str, float]:
    """Run in an empty folder and return the seconds. A run that has finished is not repeated."""
    record, folder, code = side / f"{run}.json", side / run, side / "code"
    if not record.exists():
        shutil.rmtree(folder, ignore_errors=True)
        if run == "first":
            shutil.rmtree(side / "kernels", ignore_errors=True)
        command = [sys.executable, "-m", "snakemake", "--cores", str(cores), "--directory", folder]
        paths = filter(None, [str(code / "src"), os.environ.get("PYTHONPATH")])
        own = {"PYTHONPATH": os.pathsep.join(paths), "NUMBA_CACHE_DIR": str(side / "kernels")}
        wall, processor = time.perf_counter(), processor_seconds()
        with (side / f"{run}.log").open("w") as log:
            ended = subprocess.run(
                [*command, *RUNS[run]], cwd=code, env=os.environ | own, stdout=log, stderr=log
            )
        if ended.returncode:
            sys.exit((side / f"{run}.log").read_text())
        seconds = {
            "Clock": time.perf_counter() - wall,
            "Processor": processor_seconds() - processor,
        }
        record.write_text(json.dumps(seconds))
    return json.loads(record.read_text())


def stored_pools(folder: Path) -> set[str]:
    """Hash the arrays of each file of pools. Its name and header depend on the code."""
    hashes = set()
    for path in folder.glob("results/cache/pools/*/*.npz"):
        arrays = sorted(read_archive(path, "pool")[0].items())
        described = [(name, a.dtype, a.shape, a.tobytes()) for name, a in arrays]
        hashes.add(hashlib.sha256(repr(described).encode()).hexdigest())
    return hashes


def count_equal_rows(old: Path, new: Path) -> int:
    """Return how many per-split rows the release wrote. Exit unless ours are the same text."""
    if not stored_pools(old) <= stored_pools(new):
        sys.exit(f"The pools in {old} and {new} differ.")
    count = 0
    for path in sorted(old.glob("results/**/datasets/*.csv")):
        name = path.relative_to(old)
        theirs, ours = (pd.read_csv(side / name, dtype=str) for side in (old, new))
        if not theirs.equals(ours[theirs.columns]):
            sys.exit(f"The rows of {name} differ.")
        count += len(theirs)
    return count or sys.exit(f"{old} has no rows.")


def compare(folder: Path, runs: list[str], cores: int) -> list[dict]:
    old, new = folder / RELEASE, folder / "now"
    if not old.exists():
        copy_sources(old, RELEASE)
    shutil.rmtree(new, ignore_errors=True)
    copy_sources(new, None)
    rows = []
    for run in RUNS:
        if run == "first" or run in runs:
            before, now = time_run(old, run, cores), time_run(new, run, cores)
            row = {"Run": run}
            for kind in now:
                row[f"{kind}, {RELEASE} (s)"], row[f"{kind}, now (s)"] = before[kind], now[kind]
                row[f"{kind} ratio"] = now[kind] / before[kind]
            rows.append(row | {"Equal rows": count_equal_rows(old / run, new / run)})
    return rows


if __name__ == "__main__":
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("runs", nargs="*", help="all three, unless some are named")
    parser.add_argument("--cores", type=int, default=2)
    parser.add_argument("--keep", type=Path, help=f"a folder that keeps {RELEASE}'s runs for reuse")
    given = parser.parse_args()
    if unknown := set(given.runs) - set(RUNS):
        parser.error(f"{unknown.pop()} is none of {', '.join(RUNS)}")
    with tempfile.TemporaryDirectory() as temporary:
        folder = (given.keep or Path(temporary)).resolve() / "study-benchmark"
        rows = compare(folder, given.runs or list(RUNS), given.cores)
    show(f"The study on {given.cores} cores.", rows)
