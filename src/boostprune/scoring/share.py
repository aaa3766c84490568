"""The exact one-sided bound on a share of rows (Clopper and Pearson, 1934).

`risk` is the chance that the bound is too low: 0.05 for a 95% bound.
"""

import math

from scipy.special import betaincinv


def upper_bound(n_flips: int, n_rows: int, risk: float) -> float:
    """Return the largest share of flips that a count leaves plausible."""
    if n_flips == n_rows:
        return 1.0
    return float(betaincinv(n_flips + 1, n_rows - n_flips, 1 - risk))


def most_flips(limit: float, n_rows: int, risk: float) -> int:
    """Return the largest count whose bound is within a limit, or -1 if not even 0 is."""
    low, high = -1, n_rows - 1
    while low < high:
        middle = (low + high + 1) // 2
        is_within = upper_bound(middle, n_rows, risk) <= limit
        low, high = (middle, high) if is_within else (low, middle - 1)
    return low


def rows_needed(limit: float, risk: float, share: float = 0.0) -> int:
    """Return about how many rows bring the bound within a limit, if a smaller share flips."""
    n_rows = math.ceil(math.log(risk) / math.log1p(-limit))
    while upper_bound(math.ceil(share * n_rows), n_rows, risk) > limit:
        n_rows = math.ceil(1.02 * n_rows)
    return n_rows


def more_rows(n_flips: int, n_rows: int, limit: float, risk: float) -> str:
    """Say how many rows would show a limit to hold, if the share that flips is well within it."""
    if (share := n_flips / max(n_rows, 1)) > 0.95 * limit:
        return ""
    needed = max(rows_needed(limit, risk, share), n_rows + 1)
    return f"At that share, about {needed:,} rows would show it. They need no labels."
