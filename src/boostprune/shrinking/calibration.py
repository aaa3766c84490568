"""Shrink inside a `CalibratedClassifierCV`, and calibrate the small model anew.

The old calibration does not fit a new model. The new one needs rows that the small model has not
learnt from, so some are set aside. Validation rows stay free to judge the result.
"""

import warnings
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from sklearn.calibration import CalibratedClassifierCV
from sklearn.frozen import FrozenEstimator

from boostprune.core.checks import count_rows
from boostprune.core.splits import hold_out
from boostprune.core.wrappers import Shell, unwrap
from boostprune.scoring.estimate import Estimate
from boostprune.scoring.metrics import ROOT_BRIER
from boostprune.scoring.scorer import Scorer
from boostprune.shrinking.rows import Rows, take_rows
from boostprune.shrinking.shells import joined, members

_HELD_OUT, _HELD_CELLS = 0.25, 200_000  # a share of the rows, and at most so many probabilities
_LABEL_SHARE = 0.8
_COMPARED_ROWS = 5000


class Folds(NamedTuple):
    """A calibrated model, within its `outer` wrappers.

    `shell` has the trees of all folds in one model if `is_whole`, and else the first fold's.
    """

    model: Any
    outer: Shell
    shell: Shell
    is_whole: bool


def open_folds(model: Any, X: Any) -> Folds | None:
    """Look into a model, or return None if it is not a calibrated one."""
    if type((outer := unwrap(model)).core) is not CalibratedClassifierCV:
        return None
    shells = members(outer)
    whole = joined(shells, take_rows(X, np.arange(min(count_rows(X), _COMPARED_ROWS))))
    return Folds(model, outer, whole or shells[0], whole is not None)


def set_aside(folds: Folds, rows: Rows, rng: np.random.Generator) -> tuple["Calibration", Rows]:
    """Take some of the training rows to calibrate on, and return the others too.

    The original's probabilities stand in for missing labels. Beside labels they count little,
    since a small model often knows more than they do.
    """
    classes = folds.model.classes_
    share = min(_HELD_OUT, _HELD_CELLS / len(classes) / len(rows))
    known = rows.answers if rows.truth is None else rows.truth
    is_held = hold_out(known.argmax(axis=1), share, rng)
    held = rows.take(np.flatnonzero(is_held))
    wanted = folds.model.predict_proba(held.table.X)
    if held.y is not None:
        wanted += _LABEL_SHARE * ((held.y[:, None] == classes) - wanted)
    return Calibration(folds, held, wanted), rows.take(np.flatnonzero(~is_held))


@dataclass(frozen=True, eq=False)
class Calibration:
    """The rows to calibrate on, and the probabilities that are wanted for them."""

    folds: Folds
    rows: Rows
    wanted: np.ndarray

    def scores(self, small: Any, rows: Rows, scoring: Any, positive: Any) -> list[Estimate]:
        """Return the scores of the two whole models, as a user would call them."""
        classes = self.folds.model.classes_
        scorer = Scorer(
            scoring or ROOT_BRIER, classes, rows.table.X, rows.y, rows.weights, positive=positive
        )
        return [scorer.of_model(model) for model in (self.folds.model, small)]

    def rebuild(self, core: Any) -> Any:
        """Return the whole model around other trees, calibrated anew.

        Each row stands once for each class, with the probability of that class as its weight.
        """
        old, (n_rows, n_classes) = self.folds.outer.core, self.wanted.shape
        X = take_rows(
            self.folds.outer.transform(self.rows.table.X), np.arange(n_rows).repeat(n_classes)
        )
        weights = self.wanted.clip(1e-9) * (self.rows.weights / self.rows.weights.mean())[:, None]
        everything = np.arange(n_rows * n_classes)
        small = CalibratedClassifierCV(
            FrozenEstimator(self.folds.shell.rebuild(core)),
            method=old.method,
            cv=[(everything, everything)],
            ensemble=True,
        )
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", ".*does not appear to accept sample_weight")
            small.fit(X, np.tile(old.classes_, n_rows), sample_weight=weights.ravel())
        return self.folds.outer.rebuild(small.set_params(cv=None, ensemble="auto"))
