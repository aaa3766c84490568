"""The words that several tables share."""

import numpy as np
import pandas as pd

from boostprune.output import style

MARKS = "The best is bold and the second underlined."
VOTE_IN_WORDS = {
    "mixed": "The full pool and early stopping vote with weights, and the others by majority.",
    "majority": "All vote by majority.",
    "weighted": "All vote with weights.",
    "own": "All vote as the ensemble does.",
}


def counted(number: int, noun: str) -> str:
    """Return a number with its noun.

    >>> counted(1, "dataset"), counted(3, "split")
    ('1 dataset', '3 splits')
    """
    return f"{number} {noun}{'s' * (number != 1)}"


def signed(mean: float, half: float) -> str:
    """Return a difference, with half its interval if it has one.

    >>> signed(-0.001, 0.002), signed(-1, float("nan"))
    ('+0.00 ± 0.00', '-1.00')
    """
    return "" if pd.isna(mean) else f"{mean:+z.2f}" + f" ± {half:.2f}" * (not pd.isna(half))


def rough(time: float) -> str:
    """Return a time to two digits, as no more of them would come out the same again.

    >>> rough(0.08281), rough(1234.5)
    ('0.083', '1200')
    """
    return np.format_float_positional(time, 2, fractional=False, trim="-")


def about_times(timing: pd.DataFrame) -> str:
    """Say what the times include, and how much they vary."""
    text = "A time includes building the cost matrix only if the method reads it"
    if len(repeated := timing[timing["n"] > 1]):
        ratios = repeated["slowest"] / repeated["fastest"]
        text += (
            f". The slowest split of a cell takes {ratios.median():.1f} times as long as the "
            f"fastest at the median, and {ratios.max():.1f} times at most"
        )
    return text


def headed(cells: pd.DataFrame) -> pd.DataFrame:
    """Turn the index into columns, and give all columns their printed names."""
    return cells.reset_index().rename(columns=style.label)
