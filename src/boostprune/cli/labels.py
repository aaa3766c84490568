"""Find the class that a person typed."""

from argparse import Namespace
from typing import Any

import numpy as np

from boostprune.core.names import check_choice


def positive_label(given: Namespace, classes: np.ndarray) -> Any:
    """Return the label that --positive names. Without it, that is 1 or true if there is one."""
    by_text = {str(label): label for label in classes.tolist()}
    if given.positive is None:
        return next(
            (label for text, label in by_text.items() if text.lower() in ("1", "true")), None
        )
    check_choice("class for --positive", given.positive, by_text)
    if len(classes) != 2:
        raise ValueError(f"--positive is for two classes, but there are {len(classes)}.")
    return by_text[given.positive]
