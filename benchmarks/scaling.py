"""The cost matrix against BLAS, and time and memory at ten times the rows."""

import tracemalloc
from collections.abc import Callable
from typing import Any

import numpy as np
from common import show, timed

from boostprune import error_matrix
from boostprune.data.generators import waveform
from boostprune.ensemble.cart import Cart


def measured(what: str, rows: int, function: Callable[..., Any], *arguments: Any) -> dict:
    tracemalloc.start()
    seconds = timed(function, *arguments)[1]
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return {
        "What": what,
        "Rows": f"{rows:,}",
        "Seconds": seconds,
        "MB beyond the input": peak / 1e6,
    }


def by_blas(predictions: np.ndarray, y: np.ndarray) -> np.ndarray:
    wrong = (predictions != y).astype(np.float32)
    return wrong @ wrong.T


def one_tree(X: np.ndarray, y: np.ndarray) -> None:
    Cart(X, y, np.zeros(X.shape[1], int)).fit(np.ones(len(y)), np.random.default_rng(0))


if __name__ == "__main__":
    rng, table = np.random.default_rng(0), []
    error_matrix([[0, 1]], [0, 1]), one_tree(*waveform(50, rng))  # compile
    for rows in (100_000, 1_000_000):
        predictions, y = (rng.integers(2, size=s, dtype=np.uint8) for s in ((2000, rows), rows))
        if rows == 100_000:
            table.append(measured("Counts by BLAS, T = 2000", rows, by_blas, predictions, y))
        table.append(measured("error_matrix, T = 2000", rows, error_matrix, predictions, y))
    for rows in (1000, 10_000, 100_000):
        table.append(measured("One cross-validated tree", rows, one_tree, *waveform(rows, rng)))
    show("Growth with the number of rows.", table)
