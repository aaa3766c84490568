"""The pool: every member's predictions, where training and pruning meet."""

from dataclasses import dataclass, fields, replace
from pathlib import Path

import numpy as np

from boostprune.core.files import read_archive, write_archive


@dataclass(frozen=True)
class Pool:
    """Class codes predicted for one split, shaped (members, rows), and the true codes.

    Validation rows are training rows that no member saw; most pools have none.
    """

    train: np.ndarray
    validation: np.ndarray
    test: np.ndarray
    y_train: np.ndarray
    y_validation: np.ndarray
    y_test: np.ndarray
    member_weights: np.ndarray

    def first(self, n_members: int) -> "Pool":
        """Return the pool that stopping after `n_members` would have given."""
        return replace(
            self,
            train=self.train[:n_members],
            validation=self.validation[:n_members],
            test=self.test[:n_members],
            member_weights=self.member_weights[:n_members],
        )


def save_pools(path: str | Path, pools: dict[int, Pool], key: str) -> None:
    """Store pools by split number."""
    arrays = {
        f"{split}/{field.name}": getattr(pool, field.name)
        for split, pool in pools.items()
        for field in fields(Pool)
    }
    write_archive(path, "pool", key, arrays, {"splits": list(pools)})


def load_pools(path: str | Path, key: str | None = None) -> dict[int, Pool]:
    """Read pools by split number; with `key`, refuse a file made for other settings."""
    arrays, about = read_archive(path, "pool", key)
    return {
        split: Pool(**{field.name: arrays[f"{split}/{field.name}"] for field in fields(Pool)})
        for split in about["splits"]
    }
