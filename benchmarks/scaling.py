"""The cost matrix against BLAS, and time and memory at ten times the rows."""

import tracemalloc
from collections.abc import Callable
from typing import Any

import numpy as np
from common import show, timed
from sklearn.tree import DecisionTreeClassifier

from boostprune import error_matrix
from boostprune.ensemble.cart.trainer import FOLDS, Cart
from boostprune.study.datasets.generators import waveform


def peak_megabytes(function: Callable[..., Any], *arguments: Any) -> float:
    tracemalloc.start()
    function(*arguments)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak / 1e6


def measured(function: Callable[..., Any], *arguments: Any, runs: int = 1) -> dict:
    return {
        "Seconds": min(timed(function, *arguments)[1] for _ in range(runs)),
        "MB beyond the input": peak_megabytes(function, *arguments),
    }


def by_blas(predictions: np.ndarray, y: np.ndarray) -> np.ndarray:
    wrong = (predictions != y).astype(np.float32)
    return wrong @ wrong.T


def cost_matrix_rows(n_rows: int, rng: np.random.Generator) -> list[dict]:
    predictions, y = (rng.integers(2, size=s, dtype=np.uint8) for s in ((2000, n_rows), n_rows))
    ways = {"Counts by BLAS": by_blas} if n_rows <= 100_000 else {}
    return [
        {"What": what, "Rows": f"{n_rows:,}"} | measured(function, predictions, y)
        for what, function in (ways | {"error_matrix": error_matrix}).items()
    ]


def one_member(X: np.ndarray, y: np.ndarray) -> None:
    Cart(X, y, np.zeros(X.shape[1], int)).fit(np.ones(len(y)), np.random.default_rng(0))


def tree_row(n_rows: int, decimals: int | None, rng: np.random.Generator) -> dict:
    """Any exact CART reads each value once per level, so the work is rows x features x depth."""
    X, y = waveform(n_rows, rng)
    X = X if decimals is None else X.round(decimals)
    ours = measured(one_member, X, y, runs=3 if n_rows < 1_000_000 else 1)
    peer, peer_seconds = timed(DecisionTreeClassifier(random_state=0).fit, X, y)
    depth = float(peer.tree_.n_node_samples.sum() / n_rows - 1)
    values_read = FOLDS * X.size * depth  # the folds' trees have nine tenths of the rows each
    return {
        "Values": "continuous" if decimals is None else "rounded",
        "Rows": f"{n_rows:,}",
        **ours,
        "Mean depth": depth,
        "ns per value and level": 1e9 * ours["Seconds"] / values_read,
        "The same for scikit-learn": 1e9 * peer_seconds / (X.size * depth),
    }


if __name__ == "__main__":
    rng = np.random.default_rng(0)
    error_matrix([[0, 1]], [0, 1]), one_member(*waveform(50, rng))  # compile
    sizes = 1000, 10_000, 100_000, 1_000_000
    show("The cost matrix, T = 2000.", [row for n in sizes[2:] for row in cost_matrix_rows(n, rng)])
    trees = [tree_row(n_rows, decimals, rng) for decimals in (None, 1) for n_rows in sizes]
    show("One cross-validated tree on waveform.", trees)
