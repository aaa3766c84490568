"""What changes when a header's inputs are integers. The type's least value stands for missing."""

import math

import numpy as np
from sklearn.utils import _safe_indexing as take_rows  # public despite its name

from boostprune.trees.c.features import Features
from boostprune.trees.c.options import HeaderOptions

BEYOND_ALL = 1e30  # a threshold so large only parts the numbers from a missing value
USE_FLOATS = 'Multiply it into whole numbers before training, or use inputs="float".'


def whole_threshold(threshold: float, label: str, options: HeaderOptions) -> float:
    """Return the last integer that passes, or refuse a split that has all on one side."""
    least, most = options.whole_range
    if abs(threshold) >= BEYOND_ALL:
        return float(most if threshold > 0 else least - 1)
    if not least <= threshold < most:
        raise ValueError(
            f"The model splits {label} at {threshold:.6g}, and every {options.inputs} is on one "
            f"side of that. {_wider(options)}"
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


def check_rows(features: Features, X: np.ndarray, options: HeaderOptions) -> None:
    """Refuse a table with a value that a C program could not pass."""
    least, most = options.whole_range
    for block in features.blocks(X.shape[0]):
        x = features.coded(take_rows(X, block))
        for is_wrong, fault in (
            (x > np.floor(x), f"is not a whole number. {USE_FLOATS}"),
            ((x < least) | (x > most), f"is not within ±{most:,}. {_wider(options)}"),
        ):
            for row, feature in np.argwhere(is_wrong)[:1].tolist():
                raise ValueError(
                    f"Row {block.start + row} of X has {x[row, feature]:.10g} in "
                    f"{features.label(feature)}, which {fault}"
                )


def _wider(options: HeaderOptions) -> str:
    return f'Use inputs="{"int32" if options.inputs == "int16" else "double"}".'
