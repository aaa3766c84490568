"""The pool: every member's predictions, where training and pruning meet."""

from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np

from boostprune.core.files import read_archive, write_archive


@dataclass(frozen=True)
class Pool:
    """Class codes predicted for one split, shaped (members, rows), and the true codes.

    Validation rows are training rows that no member saw; most pools have none. For each member
    that is a tree, `leaves` has its size, and `comparisons` the splits that a mean test row passes.
    """

    train: np.ndarray
    validation: np.ndarray
    test: np.ndarray
    y_train: np.ndarray
    y_validation: np.ndarray
    y_test: np.ndarray
    member_weights: np.ndarray
    leaves: np.ndarray | None = field(default=None, kw_only=True)
    comparisons: np.ndarray | None = field(default=None, kw_only=True)

    def __post_init__(self) -> None:
        # `vars` then lists just the arrays, and the class gives None for the others.
        for name in ("leaves", "comparisons"):
            if vars(self)[name] is None:
                del vars(self)[name]

    def first(self, n_members: int) -> "Pool":
        """Return the pool that stopping after `n_members` would have given."""
        per_member = {
            name: array for name, array in vars(self).items() if not name.startswith("y_")
        }
        return replace(self, **{name: array[:n_members] for name, array in per_member.items()})

    def part(self, rows: str) -> tuple[np.ndarray, np.ndarray, np.ndarray | None]:
        """Return the codes, the truth and any probabilities of "train", "validation" or "test"."""
        fields = vars(self)
        return fields[rows], fields[f"y_{rows}"], fields.get(f"{rows}_probabilities")


@dataclass(frozen=True)
class SoftPool(Pool):
    """A pool that votes by the mean of probabilities, shaped (members, rows, classes)."""

    train_probabilities: np.ndarray
    validation_probabilities: np.ndarray
    test_probabilities: np.ndarray


def save_pools(path: str | Path, pools: dict[int, Pool], key: str, **about: object) -> None:
    """Store pools by split number."""
    arrays = {
        f"{split}/{name}": array
        for split, pool in pools.items()
        for name, array in vars(pool).items()
    }
    write_archive(path, "pool", key, arrays, {"splits": list(pools), **about})


def load_pools(path: str | Path, key: str | None = None) -> dict[int, Pool]:
    """Read pools by split number; with `key`, refuse a file made for other settings."""
    arrays, about = read_archive(path, "pool", key)
    fields: dict[int, dict[str, np.ndarray]] = {split: {} for split in about["splits"]}
    for name, array in arrays.items():
        split, _, part = name.partition("/")
        fields[int(split)][part] = array
    return {
        split: (SoftPool if "test_probabilities" in by_name else Pool)(**by_name)
        for split, by_name in fields.items()
    }
