"""Stop each test row's vote early, on stored pools."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from boostprune.core.files import write_archive
from boostprune.core.pool import Pool, load_pools
from boostprune.ensemble.early_vote import replay, stopping_rule
from boostprune.ensemble.voting import tally
from boostprune.study.engine.job import Job
from boostprune.study.statistics.votes import is_weighted


def vote_early(job: Job) -> None:
    """Store one row for each dataset, split and confidence. Errors and changes are in percent."""
    settings = job.settings
    rows = [
        {"dataset": dataset, **row}
        for dataset, path, key in settings["pools"]
        for row in _rows(load_pools(path, key), settings)
    ]
    write_archive(job.output["archive"], "savings", job.key, {}, rows)


def _rows(pools: dict[int, Pool], settings: dict[str, Any]) -> Iterator[dict[str, Any]]:
    for split, whole in pools.items():
        pool = whole.first(settings["size"])
        assert pool.comparisons is not None
        weights = pool.member_weights
        weights = weights if is_weighted(settings["vote"], "full") else np.ones(len(weights))
        n_classes = int(pool.test.max()) + 1
        full = tally(pool.test, n_classes, weights).argmax(axis=1)
        for confidence in settings["confidences"]:
            support, asked = replay(pool.test, n_classes, stopping_rule(weights, confidence))
            answers = support.argmax(axis=1)
            yield {
                "split": split,
                "confidence": confidence,
                "trees": asked.mean(),
                "comparisons": pool.comparisons.cumsum()[asked - 1].mean(),
                "test_error": 100 * np.mean(answers != pool.y_test),
                "changed": 100 * np.mean(answers != full),
            }
