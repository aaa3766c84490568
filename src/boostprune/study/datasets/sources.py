"""The study's real datasets, by any route, checked against their fingerprints."""

import io
import math
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow.parquet

from boostprune.data.arff import parse_arff
from boostprune.data.columns import find_column, matching_columns
from boostprune.data.text import TableError, as_utf8, check_size, read_text, split_lines
from boostprune.study.datasets.dataset import Dataset


def read_mirror(path: Path) -> pd.DataFrame:
    """Read one ARFF file of a mirror."""
    if not path.is_file():
        raise TableError(f"The mirror has no file {path}. Add it, or unset the mirror to download.")
    return parse_arff(split_lines(read_text(path)), path)


def parse_copy(content: bytes, kind: str) -> pd.DataFrame:
    """Read a downloaded file: "arff", "parquet", or "csv" with a header."""
    if kind == "arff":
        name = Path("the downloaded file")
        return parse_arff(split_lines(as_utf8(content, name)), name)
    if kind == "parquet":
        about = pyarrow.parquet.read_metadata(io.BytesIO(content))
        check_size(Path("the downloaded file"), n_cells=about.num_rows * about.num_columns)
        return pd.read_parquet(io.BytesIO(content))
    return pd.read_csv(io.BytesIO(content), skipinitialspace=True)


def bundled_wine() -> pd.DataFrame:
    """Return scikit-learn's copy of wine."""
    from sklearn.datasets import load_wine

    return load_wine(as_frame=True).frame.rename(columns={"target": "class"})


def to_dataset(table: pd.DataFrame, targets: list[str], drop: list[str]) -> Dataset:
    """Split off the target, by the first of its names that this copy has, and drop columns."""
    present = [name for name in targets if matching_columns(table.columns, name)]
    target = find_column(table.columns, (present or targets)[0])
    dropped = [column for name in drop for column in matching_columns(table.columns, name)]
    return Dataset.from_frame(table.drop(columns=[target, *dropped]), table[target])


def check_fingerprint(name: str, found: dict[str, Any], expected: dict[str, Any]) -> str:
    """Refuse a wrong shape or class count. Return a warning for lesser differences, or ""."""

    def differences(keys: list[str]) -> str:
        return "; ".join(f"{key} is {found[key]}, expected {expected[key]}" for key in keys)

    wrong = [key for key in ("rows", "features", "class_counts") if found[key] != expected[key]]
    if wrong:
        raise TableError(f"This is not the study's {name} dataset: {differences(wrong)}.")
    odd = [key for key in ("nominal", "missing_cells") if found[key] != expected[key]]
    if not math.isclose(found["numeric_sum"], expected["numeric_sum"], rel_tol=0, abs_tol=0.002):
        odd.append("numeric_sum")
    if not odd and expected.get("content_sha256") not in (None, found["content_sha256"]):
        odd.append("content_sha256")
    return differences(odd)
