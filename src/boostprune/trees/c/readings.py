"""Work out which numbers a feature holds, from the thresholds that were learnt on it.

The double 20.37 and the float 20.37f are one number in C, but a threshold can lie between them, and
a scaler can move them apart. A *reading* says which of the two a user's rows give to the model.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from scipy.special import bdtrc

from boostprune.trees.c.features import Features
from boostprune.trees.c.floats import above, as_typed, nearest

PLACES = np.arange(-6, 13)  # of decimals
CHANCE = 1e-4  # that thresholds lie on a grid by luck
CLEAR_LEAD = 2.5  # standard errors of a sign test


class Reading(NamedTuple):
    """`value` turns a whole number of steps, and the steps in a unit, into the model's input."""

    name: str
    value: Callable[[np.ndarray, np.ndarray], np.ndarray]
    dtype: Any = np.float64  # in which a pipeline gets it
    holds_floats: bool = False


DECIMALS = Reading("decimals", lambda count, per_unit: count / per_unit)
MULTIPLES = Reading("multiples", lambda count, per_unit: count * (1 / per_unit))
WIDENED = Reading("widened", lambda count, per_unit: nearest(count / per_unit), np.float64, True)
FLOATS = Reading("floats", lambda count, per_unit: nearest(count / per_unit), np.float32, True)
READINGS = (DECIMALS, WIDENED, FLOATS, MULTIPLES)


class Grid(NamedTuple):
    """For each threshold, the nearest value or middle of two values, counted in half steps.

    `is_on` says whether the threshold is there, but for rounding.
    """

    halves: np.ndarray
    per_unit: np.ndarray
    is_on: np.ndarray

    def values(self, reading: Reading, shift: Any = 0) -> np.ndarray:
        """Return the values that lie `shift` half steps from the thresholds' own."""
        return reading.value((self.halves + shift) / 2, self.per_unit).astype(float)


def find_grid(edges: np.ndarray, owners: np.ndarray) -> Grid:
    """Return the decimal places that explain each feature's thresholds, if any do.

    `edges` are the last doubles that go left, and `owners` their features.
    """
    grid = Grid(np.zeros(len(edges)), np.ones(len(edges)), np.zeros(len(edges), bool))
    for feature in np.unique(owners):
        own = np.flatnonzero((owners == feature) & (abs(edges) < 1e30))
        if not len(own):
            continue
        sizes = abs(edges[own])
        rounding = 2 * np.spacing(nearest(np.maximum(sizes, np.median(sizes))))
        per_unit = 10.0 ** PLACES[:, None]
        halves = 2 * per_unit * edges[own]
        is_on = abs(halves - np.rint(halves)) <= 2 * per_unit * rounding
        by_luck = np.minimum(4 * per_unit * rounding, 1).mean(axis=1)
        best = np.argmax(is_on.mean(axis=1) - by_luck)
        if bdtrc(is_on[best].sum() - 1, len(own), by_luck[best]) < CHANCE:
            grid.halves[own], grid.per_unit[own] = np.rint(halves[best]), per_unit[best]
            grid.is_on[own] = is_on[best]
    return grid


def infer_readings(
    features: Features, columns: np.ndarray, limits: np.ndarray, owners: np.ndarray, grid: Grid
) -> dict[int, Reading]:
    """Return the reading of each feature on a grid: decimals, unless another fits clearly better.

    A reading fits a threshold if the library would have put it exactly there.
    """
    model_format = features.format
    fits = {r: _fits(features, columns, limits, grid, r) & grid.is_on for r in READINGS}
    found = {}
    for feature in np.unique(owners[grid.is_on]).tolist():
        own = (owners == feature) & grid.is_on
        best = max(READINGS, key=lambda reading: fits[reading][own].sum())
        lead = fits[best].astype(int) - fits[DECIMALS]
        if model_format.compares_floats:  # so that a reading often fits by luck
            is_sure = model_format.touching_side and fits[best][own].all()
        else:
            is_sure = best.holds_floats
        found[feature] = best if is_sure or _is_clear(lead[own]) else DECIMALS
    # Features are mostly of one type, so all together can show what one alone cannot.
    lead = fits[FLOATS].astype(int) - fits[DECIMALS]
    if _is_clear(lead):
        undecided = [feature for feature, reading in found.items() if reading is DECIMALS]
        found |= {f: FLOATS for f in undecided if not _is_clear(-lead[owners == f])}
    return found


def observed_readings(
    features: Features, columns: np.ndarray, x: np.ndarray, cells: np.ndarray
) -> list[Reading | None]:
    """Return for each column the reading that gives a user's rows their very `cells`, if any.

    `x` has the features' values, and is shaped (columns, rows) like `cells`.
    """
    is_known = np.isfinite(x) & np.isfinite(cells)
    floats, repeated = nearest(np.where(is_known, x, 0)).ravel(), columns.repeat(x.shape[1])
    found: list[Reading | None] = [None] * len(columns)
    for reading in (FLOATS, WIDENED, DECIMALS):
        values = floats if reading.holds_floats else as_typed(floats)
        made = features.scaled(repeated, values, reading.dtype).reshape(x.shape)
        # A number that an imputer replaced is not what `scaled` makes of it.
        markers = np.array([[features.source_of(column).marker] for column in columns.tolist()])
        fits = ((made == cells) | ~is_known | (x == markers)).all(axis=1) & is_known.any(axis=1)
        found = [reading if is_it else other for is_it, other in zip(fits, found, strict=True)]
    return found


def _fits(
    features: Features, columns: np.ndarray, limits: np.ndarray, grid: Grid, reading: Reading
) -> np.ndarray:
    reach = np.where(grid.halves % 2, 1, 2)
    values = np.concatenate([grid.values(reading, shift) for shift in (0, -reach, reach)])
    on, low, high = features.scaled(np.tile(columns, 3), values, reading.dtype).reshape(3, -1)
    side, middle = features.format.touching_side, (low + high) / 2
    if side == "right":
        return on == above(nearest(limits))
    fits = (limits == middle) | (limits == above(middle))
    if features.format.compares_floats:
        fits |= limits == nearest(middle)
    return fits | (on == limits) if side == "left" else fits


def _is_clear(lead: np.ndarray) -> bool:
    return bool(lead.sum() > CLEAR_LEAD * np.sqrt(abs(lead).sum()))
