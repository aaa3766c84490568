import itertools
import os
from pathlib import Path

import pytest

# Tests run two at a time, and small matrices gain nothing from threads.
os.environ["OMP_NUM_THREADS"] = os.environ["OPENBLAS_NUM_THREADS"] = "1"
os.environ["MPLBACKEND"] = "agg"
os.environ.pop("BOOSTPRUNE_MIRROR", None)


@pytest.fixture(autouse=True)
def repeatable_draws(monkeypatch):
    """A call without `random_state` draws the same in every run, so no test fails by chance."""
    import numpy as np  # after the limits on threads

    default_rng, seeds = np.random.default_rng, itertools.count()
    monkeypatch.setattr(
        np.random,
        "default_rng",
        lambda seed=None: default_rng(next(seeds) if seed is None else seed),
    )
    np.random.seed(0)  # noqa: NPY002 (scikit-learn's default)


@pytest.fixture(scope="session")
def root():
    return Path(__file__).parents[1]


@pytest.fixture(scope="session")
def shared(root):
    """The reference data, which is not part of the repository."""
    if not (root.parent / "shared/datasets").is_dir():
        pytest.skip("the reference data is not beside this checkout")
    return root.parent / "shared"
