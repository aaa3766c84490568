"""Where a finished run spent its processor time, and its longest chain of jobs.

Give the run's own arguments, such as `tables --config repeats=1`. It reads the jobs' logs, and
computes nothing again.
"""

import argparse
import io
import re
import subprocess
import sys
from functools import cache
from pathlib import Path

import pandas as pd
from common import show


def jobs_of(folder: Path, arguments: list[str]) -> dict[str, dict]:
    """Return the job behind each file, with its inputs as Snakemake lists them."""
    command = [sys.executable, "-m", "snakemake", "--directory", folder, "--detailed-summary"]
    summary = subprocess.run([*command, *arguments], check=True, stdout=subprocess.PIPE, text=True)
    jobs = {}
    for file in pd.read_csv(io.StringIO(summary.stdout), sep="\t").fillna("").to_dict("records"):
        log = folder / file["log-file(s)"]
        used = re.search(r"Used ([\d.]+) s", log.read_text()) if log.is_file() else None
        if not used:
            sys.exit(f"No finished job has logged its time for {file['output_file']}.")
        jobs[file["output_file"]] = {
            "Stage": re.sub(r"analyse_.*", "analyses", file["rule"]),
            "Log": file["log-file(s)"],
            "Seconds": float(used[1]),
            "inputs": file["input-file(s)"].split(","),
        }
    return jobs


def longest_chain(jobs: dict[str, dict]) -> list[dict]:
    def seconds(chain: list[dict]) -> float:
        return sum(job["Seconds"] for job in chain)

    @cache
    def up_to(path: str) -> list[dict]:
        before = (up_to(needed) for needed in jobs[path]["inputs"] if needed in jobs)
        return [*max(before, key=seconds, default=[]), jobs[path]]

    return max(map(up_to, jobs), key=seconds)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, allow_abbrev=False)
    parser.add_argument("--directory", type=Path, default=Path())
    given, arguments = parser.parse_known_args()
    jobs = jobs_of(given.directory, arguments)
    by_stage = pd.DataFrame(jobs.values()).drop_duplicates("Log").groupby("Stage")["Seconds"]
    columns = {"Jobs": "size", "In all (s)": "sum", "Longest job (s)": "max"}
    show("Processor time by stage.", by_stage.agg(**columns).reset_index())
    chain = pd.DataFrame(longest_chain(jobs)).drop(columns="inputs")
    show(f"The longest chain of jobs takes {chain['Seconds'].sum():.0f} s.", chain)
