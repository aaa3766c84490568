"""What of a stored dataset the splits, pools and selections depend on."""

import hashlib
from pathlib import Path
from typing import Any

from boostprune.core.files import read_archive

_LABELS = ("source_rows", "class_names")  # these only lead back to the source


def content_of(path: str | Path) -> dict[str, Any]:
    """Return the type, shape and hash of the rows, the classes and any groups."""
    return {
        name: (array.dtype, array.shape, hashlib.sha256(array.tobytes()).digest())
        for name, array in read_archive(path, "data")[0].items()
        if name not in _LABELS
    }


def have_same_content(one: str, other: str) -> bool:
    """Whether two loads are equal in all that training reads, bit for bit."""
    return one == other or content_of(one) == content_of(other)
