"""Arithmetic on the edges of 32-bit floats. Many doubles round to one float: its *cell*."""

from collections.abc import Callable
from typing import Any

import numpy as np

_BITS = {np.float32: np.int32, np.float64: np.int64}
# Searches stay so far inside the type's range that no scaler overflows.
_ENDS = {np.float32: 1e25, np.float64: 1e38}
_TRIES_A_CALL = 2000


def nearest(values: Any) -> np.ndarray:
    """Round doubles to floats, as C does."""
    with np.errstate(over="ignore"):
        return np.asarray(values).astype(np.float32)


def above(values: np.ndarray) -> np.ndarray:
    """Return the next numbers of the same type."""
    with np.errstate(over="ignore"):
        return np.nextafter(values, values.dtype.type(np.inf))


def below(values: np.ndarray) -> np.ndarray:
    """Return the previous numbers of the same type."""
    return -above(-values)


def at_most(values: np.ndarray) -> np.ndarray:
    """Return the largest floats that do not exceed some doubles."""
    rounded = nearest(values)
    return np.where(rounded > values, below(rounded), rounded)


def top_of_cell(floats: np.ndarray) -> np.ndarray:
    """Return the largest doubles that round to some floats."""
    with np.errstate(invalid="ignore"):
        middle = (floats.astype(float) + above(floats)) / 2
    middle = np.where(np.isfinite(middle), middle, floats)
    return np.where(nearest(middle) == floats, middle, below(middle))


def as_typed(floats: np.ndarray) -> np.ndarray:
    """Return the shortest decimals that round to some floats, as doubles: 20.37 for 20.370001."""
    return floats.astype(str).astype(float)


def decimals_around(values: np.ndarray, digits: int) -> list[np.ndarray]:
    """Return the three decimals of so many digits that are nearest to each value."""
    sizes = np.where(np.isfinite(values) & (abs(values) > 1e-15), abs(values), 1).astype(float)
    places = digits - 1 - np.floor(np.log10(sizes))
    up, down = 10.0 ** np.maximum(places, 0), 10.0 ** np.maximum(-places, 0)
    counts = np.rint(values * up / down)
    return [(counts + shift) * down / up for shift in (-1, 0, 1)]


def is_short(values: np.ndarray, digits: int) -> np.ndarray:
    """Return which doubles are decimals of at most so many digits."""
    return decimals_around(values, digits)[1] == values


def differ_by_rounding(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Return which results could be the same one, worked out in floats and in doubles."""
    return np.isclose(first, second, 1e-5, 1e-5)


def last_that(holds: Callable[[np.ndarray], np.ndarray], count: int, dtype: Any) -> np.ndarray:
    """Return the largest number for which each of some falling conditions holds.

    `holds` gets several numbers for each condition, shaped (count, tries), since a call is slow.
    """

    def as_numbers(ranks: np.ndarray) -> np.ndarray:
        return np.copysign(abs(ranks).astype(_BITS[dtype]).view(dtype), ranks).astype(dtype)

    end = int(dtype(_ENDS[dtype]).view(_BITS[dtype]))
    low, high, each = np.full(count, -end), np.full(count, end), np.arange(count)
    n_parts = int(np.clip(_TRIES_A_CALL // count, 2, 256))
    while (high > low + 1).any():
        step = np.maximum(high // n_parts - low // n_parts, 1)
        tries = np.minimum(low[:, None] + step[:, None] * np.arange(1, n_parts), high[:, None] - 1)
        n_holding = np.cumprod(holds(as_numbers(tries)), axis=1).sum(axis=1)
        ranks = np.column_stack([low, tries, high])
        low, high = ranks[each, n_holding], ranks[each, n_holding + 1]
    found = np.where(low == -end, -np.inf, as_numbers(low))
    return np.where(high == end, np.inf, found).astype(dtype)
