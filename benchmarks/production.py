"""The large tables, from the folder BOOSTPRUNE_PRODUCTION or else downloaded."""

import os
from pathlib import Path

import numpy as np
import pandas as pd
import yaml

from boostprune.study.shrink.data import MOST_CLAIMS, MOST_YEARS, production_table


def read(name: str) -> pd.DataFrame:
    source = yaml.safe_load(Path("config/shrink.yaml").read_text())["shrink_sources"][name]
    where = {"dataset": name, "mirror": os.environ.get("BOOSTPRUNE_PRODUCTION"), "seconds": 40}
    table = production_table(source | where)
    return table.astype(dict.fromkeys(table.select_dtypes(exclude="number"), "category"))


def claims() -> tuple[pd.DataFrame, np.ndarray, np.ndarray]:
    """freMTPL2's features, claims and years of exposure, clipped as is usual."""
    table = read("fremtpl2")
    return (
        table.drop(columns=["ClaimNb", "Exposure"]),
        table["ClaimNb"].clip(upper=MOST_CLAIMS).to_numpy(float),
        table["Exposure"].clip(upper=MOST_YEARS).to_numpy(),
    )
