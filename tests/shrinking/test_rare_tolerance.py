import numpy as np
import pytest
from tree_models import skl

from boostprune import count_leaves, shrink


def test_fifteen_positives_show_no_small_fall_in_recall():
    X, held = (np.random.default_rng(seed).random((1500, 2)) for seed in (0, 1))
    model = skl("RandomForestClassifier", n_estimators=4)(X, 1 * (X[:, 0] > 0.9))
    held[:, 0] = np.where(np.arange(1500) < 15, 0.99, 0.8 * held[:, 0])
    asked = {"validation": (held, 1 * (held[:, 0] > 0.9)), "scoring": "recall", "random_state": 0}
    with pytest.warns(UserWarning, match="The result is a copy"):
        shrink(model, X, tolerance=0.15, **asked)
    small, report = shrink(model, X, tolerance=0.25, return_report=True, **asked)
    assert count_leaves(small) < count_leaves(model)
    assert report.difference_interval > 1 - 0.025 ** (1 / 15)
