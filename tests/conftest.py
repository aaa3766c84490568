import itertools
import os
import sys
from importlib.machinery import PathFinder, SourceFileLoader
from pathlib import Path

import pytest

# Tests run two at a time, and small matrices gain nothing from threads.
os.environ["OMP_NUM_THREADS"] = os.environ["OPENBLAS_NUM_THREADS"] = "1"
os.environ["MPLBACKEND"] = "agg"
os.environ.pop("BOOSTPRUNE_MIRROR", None)


class SkippingLoader(SourceFileLoader):
    """LightGBM and XGBoost raise no ImportError where they lack OpenMP, as on a new Mac."""

    @classmethod
    def find_spec(cls, name, path=None, target=None):
        if name in ("lightgbm", "xgboost") and (spec := PathFinder.find_spec(name)) and spec.origin:
            spec.loader = cls(name, spec.origin)
            return spec

    def exec_module(self, module):
        try:
            super().exec_module(module)
        except (OSError, ValueError) as error:
            reason = f"{self.name} cannot load. On a Mac, run `brew install libomp`. {error}"
            pytest.skip(reason, allow_module_level=True)


sys.meta_path.insert(0, SkippingLoader)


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
