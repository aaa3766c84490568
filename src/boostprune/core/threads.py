"""Share the parts of a kernel's work among threads.

Each part writes its own output, and how the work is cut never depends on the number of threads.
So neither does any result.
"""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

_HELPERS: ContextVar[tuple[ThreadPoolExecutor | None, int]] = ContextVar(
    "helpers", default=(None, 0)
)


@contextmanager
def threads(count: int) -> Iterator[None]:
    """Let `in_parts` use this many threads, the calling one among them."""
    with ThreadPoolExecutor(max(count - 1, 1)) as pool:
        token = _HELPERS.set((pool, count - 1))
        try:
            yield
        finally:
            _HELPERS.reset(token)


def in_parts(function: Callable[[Any], Any], parts: Sequence) -> list:
    """Map a function over parts. A helper's own calls of this run in that helper alone."""
    pool, n_helpers = _HELPERS.get()
    results, places = [None] * len(parts), iter(range(len(parts)))

    def work() -> None:
        for place in places:  # taking the next is atomic
            results[place] = function(parts[place])

    helpers = [pool.submit(work) for _ in range(min(n_helpers, len(parts) - 1))] if pool else []
    try:
        work()
    finally:
        list(places)  # after an error, nobody starts another part
        for helper in helpers:
            helper.cancel() or helper.result()  # one that is busy elsewhere is not waited for
    return results


def spans(count: int, size: int) -> list[slice]:
    """Cut `count` items into nearly equal spans of at most `size`."""
    n_spans = max(-(-count // size), 1)
    return [slice(count * n // n_spans, count * (n + 1) // n_spans) for n in range(n_spans)]
