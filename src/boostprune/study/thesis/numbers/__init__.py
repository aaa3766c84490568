"""The published numbers, from Tables 2-9 of Sergio García-Moratilla, "Pruning boosting ensembles",
MSc thesis, Universidad Autónoma de Madrid, 2009.
"""

from pathlib import Path

import pandas as pd

PRUNERS = ("greedy", "sdp", "genetic", "annealing")
POOL_SIZE = 101
SPLITS, TIMED_SPLITS = 100, 10
VARIANT_DATASETS = ("diabetes", "heart", "sonar", "waveform", "wine")  # of Table 2
# The only datasets that may be used to develop a method.
CALIBRATION_DATASETS = (
    "diabetes", "heart", "ionosphere", "liver", "ringnorm", "twonorm", "waveform", "wine",
)  # fmt: skip
ERRATA = (
    "Table 4 prints, for greedy in its first 14 rows, the mean of the greedy and early-stopping "
    "values. We compare with 2 × printed − early stopping; audio cannot be recovered.",
    "Tables 6 and 8 swap the rows of wine and waveform. We swap them back.",
    "Table 9 lacks audio.",
    "The text says that greedy, the genetic algorithm and annealing beat early stopping at k = 21. "
    "By the thesis's own test, the numbers of Table 5 show that for annealing alone.",
    "Table 8 has annealing worse than greedy on twonorm, and Table 5 has odd standard deviations "
    "for the pruners on satellite. Both stand as printed.",
    "Table 1 gives satellite 2 classes. It has 6.",
    "The weight factor for correct rows is printed as 1/(1 − 2ε). It must be 1/(2(1 − ε)).",
)
# By the code in the column `erratum`: a corrected cell's mark, and the reason.
CORRECTIONS = {
    "averaged-with-early-stopping": (
        "†",
        "The thesis seems to print the mean of greedy's and early stopping's values here.",
    ),
    "not-recoverable": (
        "§",
        "The thesis seems to misprint this value, and we cannot recover the right one.",
    ),
    "rows-swapped": ("‡", "The thesis seems to swap the rows of wine and waveform."),
}


def corrections_key(errata: pd.Series) -> str:
    """Explain the marks of those errata."""
    present = set(errata)
    return " ".join(" ".join(entry) for code, entry in CORRECTIONS.items() if code in present)


def published(name: str) -> pd.DataFrame:
    """Return "objective", "test_error", "boosting_variants" or "timing"."""
    return pd.read_csv(Path(__file__).with_name(f"{name}.csv"))


def group_of(datasets: pd.Series) -> pd.Series:
    """Label each dataset "calibration" or "held_out"."""
    return datasets.isin(CALIBRATION_DATASETS).map({True: "calibration", False: "held_out"})
