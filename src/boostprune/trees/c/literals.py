"""Floating-point numbers as C spells them."""

import numpy as np


def as_float(value: float, infinity: str = "") -> str:
    """Return the shortest text of the nearest float. `infinity` is the macro for that."""
    return as_double(value, infinity) if np.isinf(value) else f"{np.float32(value)!s}f"


def as_double(value: float, infinity: str = "") -> str:
    """Return the shortest text of a double. `infinity` is the macro for that."""
    if np.isinf(value):
        return f"-{infinity}" if value < 0 else infinity
    return repr(float(value))
