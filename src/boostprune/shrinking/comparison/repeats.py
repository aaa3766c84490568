"""Notice rows that are copies of a few, which a bound would count as so many independent ones."""

import pandas as pd

_FEWEST_DISTINCT = 10  # rows, below which the columns say nothing
_IDENTIFYING = 0.75  # a column's values, as a share of the distinct rows


def repeats_among(rows: pd.DataFrame, name: str, like: pd.DataFrame | None = None) -> str | None:
    """Return a warning if most rows are repeats, unless the table is simply a discrete one.

    In a discrete table, other rows `like` these repeat too. Without such rows, it is known by its
    columns, which have far fewer values than there are distinct rows.
    """
    if rows.empty or 2 * (n_distinct := _count_distinct(rows)) > len(rows):
        return None
    if like is None:
        n_identifying = (rows.nunique(dropna=False) >= _IDENTIFYING * n_distinct).sum()
        is_discrete = n_distinct < _FEWEST_DISTINCT or n_identifying < 2
    else:
        count = min(len(rows), len(like))
        own, usual = (_count_distinct(t.sample(count, random_state=0)) for t in (rows, like))
        is_discrete = usual < 2 * own + _FEWEST_DISTINCT
    if is_discrete:
        return None
    return (
        f"Only {n_distinct:,} of the {len(rows):,} {name} are distinct. A bound takes each for an "
        "independent draw, so it is too low if they were copied. If so, give each row once."
    )


def _count_distinct(rows: pd.DataFrame) -> int:
    return pd.util.hash_pandas_object(rows, index=False).nunique()
