"""Warnings that point at the caller's line, however deep in the package they arise."""

import inspect
import warnings


def warn(message: str, category: type[Warning] = UserWarning) -> None:
    """Warn from the first frame outside boostprune."""
    frame, level = inspect.currentframe(), 1
    inside = ("boostprune", "functools")
    while frame and frame.f_globals.get("__name__", "").partition(".")[0] in inside:
        frame, level = frame.f_back, level + 1
    warnings.warn(message, category, stacklevel=level)
