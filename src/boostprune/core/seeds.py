"""Random streams named by what they are for, so that job order changes nothing."""

import hashlib
import json

import numpy as np


def stream(
    seed: int, dataset: str, split: int, purpose: str, method: str = "", k: int = 0
) -> np.random.Generator:
    """Return the generator that belongs to this use and no other."""
    name = json.dumps([int(seed), dataset, int(split), purpose, method, int(k)])
    return np.random.default_rng(int.from_bytes(hashlib.sha256(name.encode()).digest()))
