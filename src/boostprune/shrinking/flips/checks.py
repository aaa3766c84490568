"""Refuse, before any work, what cannot show that the decisions stay the same."""

import numpy as np
import pandas as pd

from boostprune.scoring.share import most_flips, rows_needed
from boostprune.shrinking.comparison.api import check_threshold
from boostprune.shrinking.rows import Rows
from boostprune.shrinking.task import Task

_SEEN_SHARE, _STANDARD_ERRORS = 0.05, 4  # by which validation rows may be in X beyond chance


def check_decides(task: Task) -> None:
    """Refuse a model and a threshold that do not make one decision for each row."""
    model, threshold = task.format, task.budget.threshold
    if model.is_ranker:
        raise ValueError("max_flips counts the decisions of rows, and a ranker makes none.")
    if model.classes is None and threshold is None:
        raise ValueError("Values decide nothing by themselves. Give max_flips a threshold.")
    if model.counts_votes and threshold is not None:
        raise ValueError("Shares of a vote are no probabilities, so they take no threshold.")
    check_threshold(threshold, model.classes)


def too_few(n_rows: int, limit: float, risk: float) -> str:
    """Say so if the rows are so few that a model without a single flip would fail."""
    if most_flips(limit, n_rows, risk) >= 0:
        return ""
    return (
        f"max_flips={limit:g} needs at least {rows_needed(limit, risk):,} validation rows, "
        f"even if none flips, and there are {n_rows:,}. With about "
        f"{rows_needed(limit, risk, limit / 2):,}, half the limit may flip. They need no labels."
    )


def check_fresh(validation: Rows, training: Rows) -> None:
    """Refuse validation rows of which clearly more are in X than chance explains.

    A new row equals some row of X about as often as a row of X equals another one. A false alarm is
    a table of few distinct rows, whose repeats were removed from X alone.
    """
    seen, given = (
        pd.util.hash_pandas_object(pd.DataFrame(rows.table.columns.T), index=False)
        for rows in (training, validation)
    )
    share, by_chance = given.isin(seen).mean(), seen.duplicated(keep=False).mean()
    noise = np.sqrt(by_chance * (1 - by_chance) * (1 / len(given) + 2 / len(seen)))
    if share > by_chance + _SEEN_SHARE + _STANDARD_ERRORS * noise:
        raise ValueError(
            f"{share:.0%} of the validation rows are rows of X, on which the small model learns to "
            "agree. max_flips needs other rows. They need no labels."
        )
