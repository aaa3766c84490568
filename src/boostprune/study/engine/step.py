"""One file to be made, named after all that it depends on."""

import hashlib
import json
from dataclasses import dataclass, field
from typing import Any

from boostprune.study.engine.code_hash import code_hash

CACHE = "results/cache"


@dataclass
class Step:
    """`task` is all that its job is told, and `inputs` are the files that it waits for."""

    task: dict[str, Any]
    inputs: dict[str, Any] = field(default_factory=dict)
    path: str = ""
    label: str = ""
    seconds: float = 0.0  # a rough estimate, for batching and for the time left
    experiments: set[str] = field(default_factory=set)  # that need it

    @property
    def key(self) -> str:
        """The hash of everything that the result depends on."""
        return self.task["key"]


def make_task(function: str, settings: dict[str, Any], depends_on: Any) -> dict[str, Any]:
    """Return the task of calling `module:name` within the study's package."""
    function = f"boostprune.study.{function}"
    key = digest([function, code_hash(function.partition(":")[0]), settings, depends_on])
    return {"function": function, "settings": settings, "key": key}


def digest(identity: Any) -> str:
    """Hash any JSON value."""
    return hashlib.sha256(json.dumps(identity, sort_keys=True).encode()).hexdigest()[:20]
