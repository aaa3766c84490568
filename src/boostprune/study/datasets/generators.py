"""Breiman's synthetic problems ("Bias, variance, and arcing classifiers", 1996)."""

from collections.abc import Callable

import numpy as np

TRAINING_ROWS = 300
TEST_ROWS = 5000
_SHIFT = 2 / np.sqrt(20)

Rows = tuple[np.ndarray, np.ndarray]


def twonorm(n_rows: int, rng: np.random.Generator) -> Rows:
    """Twenty unit normals with means of ±2/√20."""
    y = rng.integers(2, size=n_rows)
    return rng.standard_normal((n_rows, 20)) + np.where(y, _SHIFT, -_SHIFT)[:, None], y


def ringnorm(n_rows: int, rng: np.random.Generator) -> Rows:
    """N(0, 4I) against N(1/√20, I). The public copy of the data has twice this distance."""
    y = rng.integers(2, size=n_rows)
    noise = rng.standard_normal((n_rows, 20))
    return np.where(y[:, None], noise + 1 / np.sqrt(20), 2 * noise), y


def waveform(n_rows: int, rng: np.random.Generator) -> Rows:
    """A random mix of two of three triangular waves at 21 points, plus unit noise."""
    waves = np.maximum(6 - np.abs(np.arange(1, 22) - np.array([[11], [15], [7]])), 0)
    y = rng.integers(3, size=n_rows)
    first, second = np.array([[0, 1], [0, 2], [1, 2]])[y].T
    share = rng.random((n_rows, 1))
    return share * waves[first] + (1 - share) * waves[second] + rng.standard_normal((n_rows, 21)), y


GENERATORS: dict[str, Callable[[int, np.random.Generator], Rows]] = {
    "ringnorm": ringnorm,
    "twonorm": twonorm,
    "waveform": waveform,
}
