"""A bound on the bytes that nested `if` statements compile to, under gcc -Os."""

from collections import Counter

import numpy as np

from boostprune.trees.c.comparisons import Comparison
from boostprune.trees.c.options import HeaderOptions

_COLUMNS = ("int16", "int32", "float", "double")
_INPUT_BYTES = {"int16": 2, "int32": 4, "float": 4, "double": 8}
NEAR_BYTES = 60  # from the start of x, which AVR and the Cortex-M0 reach in one instruction
# Each part on the largest of the targets, with the jumps that it needs, by the type of the inputs.
BYTES = {
    "comparison": (11, 18, 21, 27),
    "UP_TO": (15, 25, 0, 0),
    "WITHIN": (15, 25, 40, 48),
    "IN_SET": (46, 68, 78, 78),
    "far feature": (6, 9, 3, 3),
    "large threshold": (2, 2, 0, 0),
    "else": (3, 3, 3, 3),
    "add to uint8_t": (4, 5, 6, 6),
    "add to uint16_t": (7, 6, 6, 6),
    "add to uint32_t": (11, 12, 8, 8),
    "add to float": (0, 0, 16, 16),
    "add to double": (0, 0, 26, 26),
    "add to an array": (9, 9, 9, 9),
    "large addition": (1, 1, 2, 2),
    "call": (14, 14, 14, 14),
    "vectors": (80, 80, 80, 80),
    "total": (18, 24, 18, 18),
}


def of_comparison(comparison: Comparison, form: str, options: HeaderOptions) -> list[str]:
    """Return the parts of a comparison that is written in some form."""
    is_far = comparison.feature * _INPUT_BYTES[options.inputs] > NEAR_BYTES
    is_large = not (options.is_whole and 0 <= comparison.high < 255)
    kind = form if form in ("IN_SET", "WITHIN", "UP_TO") else "comparison"
    return [kind, *["far feature"] * is_far, *["large threshold"] * is_large]


def of_addition(add: np.ndarray | float, total_type: str) -> list[str]:
    """Return the parts of a statement that adds a number or a vector."""
    if (count := np.count_nonzero(add)) != 1:
        return ["call"] if count else []
    parts = [f"add to {total_type}", *["add to an array"] * (np.size(add) > 1)]
    return parts + ["large addition"] * bool("int" in total_type and np.abs(add).max() > 255)


def bound(parts: Counter, options: HeaderOptions) -> int:
    """Return the bytes of some parts."""
    column = _COLUMNS.index(options.inputs)
    return sum(count * BYTES[part][column] for part, count in parts.items())
