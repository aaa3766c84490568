"""What a model costs to store and to run."""

import pickle
import time
from collections.abc import Callable
from typing import Any

from boostprune.core.checks import count_rows

TIMINGS = 3


def pickled_bytes(model: Any) -> float:
    """Return the size of a model's pickle, or NaN if it holds something like a lambda."""
    try:
        return len(pickle.dumps(model, protocol=5))
    except (pickle.PicklingError, AttributeError, TypeError):
        return float("nan")


def latency(predict: Callable[[Any], Any], X: Any) -> float:
    """Return the microseconds a row in the quickest of a few predictions of all of X."""
    seconds = []
    for _ in range(TIMINGS):
        start = time.perf_counter()
        predict(X)
        seconds.append(time.perf_counter() - start)
    return 1e6 * min(seconds) / count_rows(X)
