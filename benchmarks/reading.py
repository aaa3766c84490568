"""`load_table` beside `pandas.read_csv`: processor time and added peak memory, in new processes."""

import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd

from boostprune import load_table

RUNS = 3


def tables() -> Iterator[tuple[str, pd.DataFrame]]:
    rng = np.random.default_rng(0)
    yield "Fractions", pd.DataFrame(rng.normal(size=(530_000, 20)).round(6))
    counts = pd.DataFrame(rng.poisson([3, 30, 300, 3000] * 2, (1_000_000, 8)))
    words = np.array([f"category {letter}" for letter in "abcdefghijkl"])
    yield (
        "Counts and categories",
        counts.assign(**{n: rng.choice(words, len(counts)) for n in "stuvwxyz"}),
    )
    yield "Wide", pd.DataFrame(rng.normal(size=(500, 20_000)).round(6))
    yield "Wide counts", pd.DataFrame(rng.poisson(3, (500, 20_000)))


def peak_megabytes() -> float:
    """Unlike `getrusage`, this does not inherit the parent's peak."""
    return int(re.findall(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[0]) / 1000


def measure(reader: str, path: Path) -> np.ndarray:
    command = [sys.executable, __file__, reader, str(path)]
    return np.min(
        [np.array(subprocess.check_output(command).split(), float) for _ in range(RUNS)], 0
    )


if __name__ == "__main__" and sys.argv[1:]:
    before, start = peak_megabytes(), time.process_time()
    load_table(sys.argv[2], "class") if sys.argv[1] == "ours" else pd.read_csv(sys.argv[2])
    print(time.process_time() - start, peak_megabytes() - before)
elif __name__ == "__main__":
    from common import show

    rows = []
    with tempfile.TemporaryDirectory() as folder:
        for name, table in tables():
            path = Path(folder, "table.csv")
            labels = np.resize(["yes", "no"], len(table))
            table.add_prefix("x").assign(**{"class": labels}).to_csv(path, index=False)
            ours, theirs = measure("ours", path), measure("pandas", path)
            row = {"Table": name, "Shape": "{:,} × {:,}".format(*table.shape)}
            row |= {"MB": path.stat().st_size / 1e6, "Ours (s)": ours[0], "Ours (MB)": ours[1]}
            rows.append(row | dict(zip(("Time ratio", "Memory ratio"), ours / theirs, strict=True)))
    show("The least of three runs.", rows)
