"""Whole jobs from a seeded generator: each compiled header answers as its model does."""

import pytest
from compiled import needs
from header_cases import outcome

pytestmark = [pytest.mark.filterwarnings("ignore"), pytest.mark.slow, needs("gcc", "g++")]


# These have a filling that floats round, two gaps in one test, a filling at zero, and a model that
# is within its budget already.
TRAPS = [(seed, ("floating", "size")) for seed in (120, 81, 173, 183)]


@pytest.mark.parametrize(("seed", "header"), [*((seed, None) for seed in range(36)), *TRAPS])
def test_a_drawn_case(seed, header, tmp_path):
    for library in ("lightgbm", "xgboost", "catboost"):
        pytest.importorskip(library)
    what, about = outcome(seed, tmp_path, header)
    assert what == "same" or "too few digits for 'seconds'" in what, about
