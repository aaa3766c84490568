"""What a model costs to store and to run."""

import pickle
import time
from collections.abc import Callable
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
    seconds = []
    for _ in range(TIMINGS):
        start = time.perf_counter()
        predict(X)
        seconds.append(time.perf_counter() - start)
    return 1e6 * min(seconds) / count_rows(X)
