"""One file to be made, named after all that it depends on."""

import hashlib
import json
from dataclasses import dataclass, field
from typing import Any

CACHE = "results/cache"


@dataclass
class Step:
    """What a job is told, and the `inputs` that it waits for.

    `key` is the hash of all that decides the result: the `settings`, the hash of the `code`, the
    versions of the `libraries`, and whatever is upstream. `location` says where data or plugins
    are found, which decides nothing.
    """

    function: str
    settings: dict[str, Any]
    code: str
    libraries: dict[str, str]
    key: str
    inputs: dict[str, Any]
    path: str
    location: dict[str, Any] = field(default_factory=dict)
    label: str = ""


def digest(identity: Any) -> str:
    """Hash any JSON value."""
    return hashlib.sha256(json.dumps(identity, sort_keys=True).encode()).hexdigest()[:20]
