"""What changes when a header's inputs are integers. The least of a type can stand for missing."""

import math

import numpy as np
from sklearn.utils import _safe_indexing as take_rows  # public despite its name

from boostprune.trees.c.features import Features
from boostprune.trees.c.lowest import Lowest
from boostprune.trees.c.options import HeaderOptions

BEYOND_ALL = 1e30  # a threshold so large only parts the numbers from a missing value
USE_FLOATS = 'Multiply it into whole numbers before training, or use inputs="float".'


def whole_threshold(
    threshold: float, label: str, options: HeaderOptions, reads_lowest: bool, parts_missing: bool
) -> float:
    """Return the last integer that passes, or refuse a split that has all on one side.

    Such a split is in order if it is known that it only `parts_missing` values from the others.
    """
    least, most = options.whole_range
    if abs(threshold) >= BEYOND_ALL or (parts_missing and not least - 1 <= threshold < most):
        return float(most if threshold > 0 else least - 1)
    if least - 1 <= threshold < least and not reads_lowest:
        raise ValueError(f"The model sets apart {least - 1} in {label}, {_is_missing(options)}")
    if not least - 1 <= threshold < most:
        raise ValueError(
            f"The model splits {label} at {threshold:.6g}, and every {options.inputs} is on one "
            f"side of that. {_wider(options)} If the split only sets missing values apart, pass "
            "your rows as X."
        )
    return float(math.floor(threshold))


def whole_span(low: float, high: float, options: HeaderOptions) -> list[float]:
    """Return the first and the last input between two numbers, or nothing if there is none."""
    least, most = options.whole_range
    first, last = float(np.ceil(max(low, least))), float(np.floor(min(high, most)))
    return [first, last] if first <= last else []


def check_codes(features: Features, options: HeaderOptions) -> None:
    """Refuse a feature with more categories than the type has codes."""
    for feature, coding in features.codings.items():
        if max(coding.codes.values(), default=0) > options.whole_range[1]:
            raise ValueError(
                f"{features.label(feature)} has more categories than an {options.inputs} has "
                f"codes. {_wider(options)}"
            )


def check_rows(features: Features, X: np.ndarray, options: HeaderOptions, lowest: Lowest) -> None:
    """Refuse a table with a value that a C program could not pass."""
    least, most = options.whole_range
    takes_lowest = np.isin(range(len(features.names)), [*lowest.readings, *lowest.markers])
    for block in features.blocks(X.shape[0]):
        x = features.coded(take_rows(X, block))
        for is_wrong, fault in (
            (x > np.floor(x), f"which is not a whole number. {USE_FLOATS}"),
            ((x < least - 1) | (x > most), f"which is not within ±{most:,}. {_wider(options)}"),
            ((x == least - 1) & ~takes_lowest, _is_missing(options)),
        ):
            for row, feature in np.argwhere(is_wrong)[:1].tolist():
                raise ValueError(
                    f"Row {block.start + row} of X has {x[row, feature]:.10g} in "
                    f"{features.label(feature)}, {fault}"
                )


def _is_missing(options: HeaderOptions) -> str:
    return (
        f"which the header would read as a missing value. Clamp the readings to "
        f"{options.whole_range[0]}, in training and on the chip."
    )


def _wider(options: HeaderOptions) -> str:
    if options.inputs == "int16":
        return 'Use inputs="int32".'
    return (
        "To bring a feature within range, subtract an offset from it or count in larger units, in "
        'training and on the chip. inputs="double" needs doubles of 64 bits, which an Uno lacks.'
    )
