"""Read stored pools and selections. It imports no kernel, so a job that scores starts quickly."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from boostprune.core.files import read_archive
from boostprune.core.pool import Pool, load_pools
from boostprune.ensemble.voting import count_vote

ROWS = {"training": "train", "held_out": "validation"}  # by the setting `select_on`


def support(
    pool: Pool,
    rows: str,
    members: np.ndarray,
    weights: np.ndarray | None,
    which: np.ndarray | None = None,
) -> np.ndarray:
    """Return some members' mean probabilities, or else each class's support in their vote.

    `which` marks some of the rows.
    """
    codes, y, probabilities = pool.part(rows)
    chosen = codes[members]
    answers = chosen if probabilities is None else probabilities[members]
    answers = answers if which is None else answers.compress(which, axis=1)
    return count_vote(answers, int(max(chosen.max(), y.max())) + 1, weights)


def read_pools(paths: list[str], keys: list[str], size: int) -> Iterator[tuple[int, Pool]]:
    """Yield each split's first `size` members, with one file in memory at a time."""
    for path, key in zip(paths, keys, strict=True):
        for split, pool in load_pools(path, key).items():
            yield split, pool.first(size)


def read_selections(path: str | Path, key: str | None) -> dict[str, dict[str, np.ndarray]]:
    """Return each part's records. A file of one method alone has the part ""."""
    parts: dict[str, dict[str, np.ndarray]] = {}
    for name, array in read_archive(path, "selections", key)[0].items():
        part, _, field = name.rpartition("/")
        parts.setdefault(part, {})[field] = array
    return parts
