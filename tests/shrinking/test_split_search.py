"""The histograms and the search for a split, against sums by NumPy and trying every split."""

from itertools import product
from types import SimpleNamespace

import numpy as np
import pytest

from boostprune.shrinking.solver.histograms import Cells
from boostprune.shrinking.solver.split_search import best_split

pytestmark = [pytest.mark.parametrize("seed", range(8)), pytest.mark.parametrize("width", [1, 3])]
FEATURES, BINS, RIDGE = 5, 7, 0.5  # a feature's last bin is for missing values
FIRST = BINS * np.arange(FEATURES + 1)


def drawn(seed, width):
    """Return rows, their cells and their slopes. Odd seeds have no missing values."""
    rng = np.random.default_rng(seed)
    cells = rng.integers(BINS - seed % 2, size=(FEATURES, 90), dtype=np.uint8)
    slopes = np.column_stack([rng.normal(size=(90, width)), rng.random(90)])
    return np.uint32(rng.permutation(90)[: 20 + 9 * seed]), cells, slopes


def summed(rows, cells, slopes):
    sums = np.zeros((FIRST[-1], slopes.shape[1]))
    np.add.at(sums, FIRST[:-1, None] + cells[:, rows], slopes[rows])
    return sums


@pytest.mark.parametrize("share_filled", [1, 0.1])
def test_a_histogram_has_the_sums_of_its_rows(seed, width, share_filled):
    rows, cells, slopes = drawn(seed, width)
    cells *= np.random.default_rng(seed + 100).random(cells.shape) < share_filled
    table = Cells(cells, SimpleNamespace(first=FIRST))
    assert table.is_sparse == (share_filled < 1)
    expected = summed(rows, cells, slopes)
    np.testing.assert_allclose(table.histogram(rows, slopes), expected, atol=1e-12)


def test_the_best_split_is_the_best_of_all_that_are_allowed(seed, width):
    rows, cells, slopes = drawn(seed, width)
    rng = np.random.default_rng(seed + 100)
    signs, favours = rng.integers(-1, 2, FEATURES), rng.uniform(0.3, 1, FEATURES)
    features, of_rows = np.arange(1, FEATURES), slopes[rows]

    def gain_of(feature, goes_left):
        left, whole = of_rows[goes_left[cells[feature, rows]]].sum(axis=0), of_rows.sum(axis=0)
        share = left[-1] / whole[-1]
        slope = left[:-1] - share * whole[:-1]
        gain = slope @ slope / (left[-1] * (1 - share) + RIDGE)
        return favours[feature] * gain * (slope[-1] * signs[feature] >= 0)

    best = max(
        gain_of(feature, np.append(np.arange(BINS - 1) <= edge, missing_left))
        for feature, edge, missing_left in product(features, range(BINS - 2), [False, True])
    )
    mask, room = np.zeros(BINS, np.uint8), np.full((2, width), np.inf)
    bins = FIRST, np.zeros(FEATURES, bool), np.zeros(FIRST[-1], bool)
    limits = features, signs, favours.repeat(BINS), RIDGE, room
    feature, gain = best_split(summed(rows, cells, slopes), *bins, *limits, mask)
    assert gain == pytest.approx(best)
    assert gain_of(feature, mask > 0) == pytest.approx(best)
