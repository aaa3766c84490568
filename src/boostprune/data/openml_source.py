"""Download from OpenML in a child process, because its client can wait for ever.

The child has a private cache that is removed afterwards. So a cut download leaves nothing behind,
and jobs that run at the same time cannot meet.
"""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import pandas as pd


class DownloadError(OSError):
    """A download failed or took too long."""


def fetch_openml(dataset_id: int, server: str | None, seconds: float) -> pd.DataFrame:
    """Return every column of a dataset, the ignored ones included."""
    with tempfile.TemporaryDirectory(prefix="boostprune-") as folder:
        table = Path(folder, "table.json")
        # The Parquet route has no checksum and ignores the retry policy.
        environment = {**os.environ, "OPENML_CACHE_DIR": folder, "OPENML_SKIP_PARQUET": "true"}
        command = [sys.executable, "-m", __name__, str(dataset_id), server or "", str(table)]
        try:
            child = subprocess.run(
                command, env=environment, capture_output=True, text=True, timeout=seconds
            )
        except subprocess.TimeoutExpired:
            cause = f"no complete answer within {seconds:g} s (the setting download_seconds)"
        else:
            if child.returncode == 0:
                columns = json.loads(table.read_text())
                return pd.DataFrame({n: pd.Series(v, dtype=t) for n, (t, v) in columns.items()})
            cause = (child.stderr.strip() or "the client was killed").splitlines()[-1]
    raise DownloadError(
        f"Cannot download OpenML dataset {dataset_id}: {cause}\n"
        "There are two ways out: connect to the internet and run again, or name a folder of "
        "<name>.arff files with `--config mirror=DIR` or the variable BOOSTPRUNE_MIRROR."
    )


def _download(dataset_id: str, server: str, destination: str) -> None:
    import openml

    if server:
        openml.config.server = server
    openml.config.set_root_cache_directory(Path(destination).parent)
    openml.config.set_retry_policy("human", 2)
    dataset = openml.datasets.get_dataset(int(dataset_id), download_data=True)
    table = dataset.get_data(include_row_id=True, include_ignore_attribute=True)[0]
    columns = {
        name: ("float64", column.astype(float).tolist())
        if pd.api.types.is_numeric_dtype(column)
        else ("category", [None if pd.isna(value) else str(value) for value in column])
        for name, column in table.items()
    }
    Path(destination).write_text(json.dumps(columns))


if __name__ == "__main__":
    try:
        _download(*sys.argv[1:])
    except Exception as error:  # the parent shows the last line, so make it the whole cause
        sys.exit(" ".join(f"{type(error).__name__}: {error}".split()))
