"""The words that several tables share."""

import pandas as pd

from boostprune.output import style

MARKS = "The best is bold and the second underlined."
VOTE_IN_WORDS = {
    "mixed": "The full pool and early stopping vote with weights, and the others by majority.",
    "majority": "All vote by majority.",
    "weighted": "All vote with weights.",
    "own": "All vote as the ensemble does.",
}


def headed(cells: pd.DataFrame) -> pd.DataFrame:
    """Turn the index into columns, and give all columns their printed names."""
    return cells.reset_index().rename(columns=style.label)
