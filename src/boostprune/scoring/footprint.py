"""What a model costs to store and to run."""

import pickle
import statistics
import time
from collections.abc import Callable, Iterable
from typing import Any

from boostprune.core.checks import count_rows

TIMINGS = 3
DEFAULT_PROTOCOLS = (4, 5)  # of `pickle.dumps`, before and from Python 3.14


def pickled_bytes(model: Any) -> float:
    """Return the most that a plain pickle takes in any Python, or NaN if there can be none."""
    try:
        return max(len(pickle.dumps(model, protocol)) for protocol in DEFAULT_PROTOCOLS)
    except (pickle.PicklingError, AttributeError, TypeError):  # as for a lambda
        return float("nan")


def latency(predict: Callable[[Any], Any], X: Any) -> float:
    """Return the microseconds a row in the quickest of a few predictions of all of X."""
    return min(_microseconds(predict, X) for _ in range(TIMINGS)) / count_rows(X)


def row_latency(predict: Callable[[Any], Any], tables: Iterable[Any]) -> float:
    """Return the median microseconds to predict one of some tables, each of a single row."""
    return statistics.median(_microseconds(predict, row) for row in tables)


def _microseconds(predict: Callable[[Any], Any], X: Any) -> float:
    start = time.perf_counter()
    predict(X)
    return 1e6 * (time.perf_counter() - start)
