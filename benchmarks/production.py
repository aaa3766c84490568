"""The large tables, from the folder BOOSTPRUNE_PRODUCTION or else downloaded."""

import os

import numpy as np
import pandas as pd
from common import shrink_sources

from boostprune.study.shrink.data import MOST_CLAIMS, MOST_YEARS, production_table


def read(name: str) -> pd.DataFrame:
    where = {"dataset": name, "mirror": os.environ.get("BOOSTPRUNE_PRODUCTION"), "seconds": 40}
    table = production_table(shrink_sources()[name] | where)
    return table.astype(dict.fromkeys(table.select_dtypes(exclude="number"), "category"))


def claims() -> tuple[pd.DataFrame, np.ndarray, np.ndarray]:
    """freMTPL2's features, claims and years of exposure, clipped as is usual."""
    table = read("fremtpl2")
    return (
        table.drop(columns=["ClaimNb", "Exposure"]),
        table["ClaimNb"].clip(upper=MOST_CLAIMS).to_numpy(float),
        table["Exposure"].clip(upper=MOST_YEARS).to_numpy(),
    )
