"""The large tables, from the folder BOOSTPRUNE_PRODUCTION. docs/shrink-results.md has credits."""

import os
from pathlib import Path

import numpy as np
import pandas as pd


def read(name: str) -> pd.DataFrame:
    return pd.read_parquet(Path(os.environ["BOOSTPRUNE_PRODUCTION"], f"{name}.parquet"))


def claims() -> tuple[pd.DataFrame, np.ndarray, np.ndarray]:
    """freMTPL2's features, claims and years of exposure, clipped as is usual."""
    table = read("fremtpl2")
    X = table.drop(columns=["IDpol", "ClaimNb", "Exposure"])
    return (
        X,
        table["ClaimNb"].clip(upper=4).to_numpy(float),
        table["Exposure"].clip(upper=1).to_numpy(),
    )
