"""The paper's claim (Section 3.1) that Fisher's distance does better than three others."""

import numpy as np
import pandas as pd

from boostprune.study.render.outputs import Outputs
from boostprune.study.shift.summary import summarise, with_interval
from boostprune.study.statistics.comparisons import NOT_SHOWN
from boostprune.study.statistics.findings import verdict_of

OTHERS = {"l2": "l2", "mmd": "MMD", "emd": "EMD"}


def against_fisher(scores: pd.DataFrame, strata: str | None = None) -> pd.DataFrame:
    """Return Fisher's target error less each other distance's, within a pool, and the verdicts.

    `scores` hold the choices of one k and λ. Pools of trees have no Fisher distance, and drop out.
    """
    case = [key for key in ("dataset", "pool", "source", "domain", "seed") if key in scores]
    fisher = scores.loc[scores["method"] == "tep_fisher", [*case, "error"]]
    others = scores[scores["method"].isin([f"tep_{name}" for name in OTHERS])]
    pairs = others.merge(fisher, on=case, suffixes=("", "_fisher"), validate="many_to_one")
    pairs["against"] = pairs["method"].str.removeprefix("tep_")
    pairs["difference"] = pairs["error_fisher"] - pairs["error"]
    table = summarise(pairs, ["dataset", "against"], ["difference"], strata)
    is_shown = table["difference"].abs() > table["difference_interval"]
    is_shown &= table["difference_interval"].round(2) > 0  # a few equal differences prove nothing
    sides = np.where(table["difference"] < 0, "better", "worse")
    table["outcome"] = np.where(is_shown, sides, NOT_SHOWN)
    table["verdict"] = table.groupby("dataset")["outcome"].transform(
        lambda outcomes: verdict_of(outcomes == "better", refuted=outcomes.eq("worse").any())
    )
    return table


def write_distances(out: Outputs, name: str, table: pd.DataFrame, where: str) -> None:
    """Write what `against_fisher` returns. `where` names the setting, for the caption."""
    out.csv(f"{name}_distances", table)
    rows = [
        {"Dataset": dataset}
        | {OTHERS[row["against"]]: with_interval(row, "difference") for _, row in own.iterrows()}
        | {"Fisher's beats all three": own["verdict"].iloc[0]}
        for dataset, own in table.groupby("dataset")
    ]
    caption = (
        "TEP's target error with Fisher's distance, less that with each other distance (points), "
        f"{where}. Below zero, Fisher's is better."
    )
    out.table(f"{name}_distances", pd.DataFrame(rows), caption)
