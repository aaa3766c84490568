import os
from pathlib import Path

import pytest

# Tests run two at a time, and small matrices gain nothing from threads.
os.environ["OMP_NUM_THREADS"] = os.environ["OPENBLAS_NUM_THREADS"] = "1"
os.environ["MPLBACKEND"] = "agg"
os.environ.pop("BOOSTPRUNE_MIRROR", None)


@pytest.fixture(scope="session")
def root():
    return Path(__file__).parents[1]


@pytest.fixture(scope="session")
def shared(root):
    """The reference data, which is not part of the repository."""
    if not (root.parent / "shared/datasets").is_dir():
        pytest.skip("the reference data is not beside this checkout")
    return root.parent / "shared"
