"""Find the class that a person typed."""

import re
from argparse import Namespace
from typing import Any

import numpy as np

from boostprune.core.names import check_choice


def positive_label(given: Namespace, classes: np.ndarray, labels: np.ndarray | None = None) -> Any:
    """Return the class that --positive names. Without it, that is 1 or true if there is one.

    `labels` are what a table calls the classes 0, 1 and so on. They go before those numbers.
    """
    by_text = {str(label): label for label in classes.tolist()}
    if given.positive is None:
        return next(
            (label for text, label in by_text.items() if text.lower() in ("1", "true")), None
        )
    if labels is not None:
        by_text |= dict(zip(map(str, labels), classes.tolist(), strict=True))
    elif given.positive not in by_text and [*by_text] == ["0", "1"] and _lacks_labels(given):
        raise ValueError(
            "The model knows its classes only as 0 and 1. Give --positive one of those, or give "
            f"--target, so that the table's labels say which is {given.positive!r}."
        )
    check_choice("class for --positive", given.positive, by_text)
    if len(classes) != 2:
        raise ValueError(f"--positive is for two classes, but there are {len(classes)}.")
    return by_text[given.positive]


def _lacks_labels(given: Namespace) -> bool:
    return given.command in ("diff", "shrink") and not given.target


def by_label(rows: dict[str, Any], positive: Any, labels: np.ndarray | None) -> dict[str, Any]:
    """Return a comparison's arguments, with any table's labels in place of the model's numbers."""
    if labels is None:
        return rows | {"positive": positive}
    y = None if rows["y"] is None else labels[np.asarray(rows["y"], int)]
    positive = None if positive is None else labels.tolist()[int(positive)]
    return rows | {"y": y, "positive": positive, "labels": labels}


def with_labels(message: str, labels: np.ndarray | None) -> str:
    """Call a class in one of the library's messages what the table calls it."""
    if labels is None:
        return message
    return re.sub(r"(?<=\bclass )\d+\b", lambda found: str(labels[int(found[0])]), message)
