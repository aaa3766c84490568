"""Shrink inside a `CalibratedClassifierCV`, and calibrate the small model anew.

The old calibration does not fit a new model. The new one needs rows that the small model has not
learnt from, so some are set aside. Validation rows stay free to judge the result.
"""

import warnings
from typing import Any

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
from boostprune.shrinking.shells import count_leaves, joined, members

HELD_OUT, MOST_CELLS, COMPARED_ROWS = 0.25, 200_000, 5000
LABEL_SHARE = 0.8


class Calibrated:
    """`shell` has the trees of all folds in one model if `is_whole`, and else the first fold's."""

    rows: Rows  # to calibrate on, which `set_aside` gives

    def __init__(self, model: Any, X: Any) -> None:
        self.model, self.outer, self.n_leaves = model, unwrap(model), count_leaves(model)
        shells = members(self.outer)
        whole = joined(shells, take_rows(X, np.arange(min(count_rows(X), COMPARED_ROWS))))
        self.is_whole, self.inner = whole is not None, whole or shells[0]
        self.shell: Shell = self.inner._replace(rebuild=self._rebuild)

    def set_aside(self, rows: Rows, rng: np.random.Generator) -> Rows:
        """Take some of the training rows to calibrate on, and return the others.

        The original's probabilities stand in for missing labels. Beside labels they count little,
        since a small model often knows more than they do.
        """
        classes = self.model.classes_
        share = min(HELD_OUT, MOST_CELLS / len(classes) / len(rows))
        known = rows.answers if rows.truth is None else rows.truth
        is_held = hold_out(known.argmax(axis=1), share, rng)
        self.rows = rows.take(np.flatnonzero(is_held))
        self.wanted = self.model.predict_proba(self.rows.X)
        if self.rows.y is not None:
            self.wanted += LABEL_SHARE * ((self.rows.y[:, None] == classes) - self.wanted)
        return rows.take(np.flatnonzero(~is_held))

    def scores(self, small: Any, rows: Rows, scoring: Any, positive: Any) -> list[Estimate]:
        """Return the scores of the two whole models, as a user would call them."""
        classes = self.model.classes_
        scorer = Scorer(
            scoring or ROOT_BRIER, classes, rows.X, rows.y, rows.weights, positive=positive
        )
        return [scorer.of_model(model) for model in (self.model, small)]

    def _rebuild(self, core: Any) -> Any:
        """Each row stands once for each class, with the probability of that class as its weight."""
        old, (n_rows, n_classes) = self.outer.core, self.wanted.shape
        X = take_rows(self.outer.transform(self.rows.X), np.arange(n_rows).repeat(n_classes))
        weights = self.wanted.clip(1e-9) * (self.rows.weights / self.rows.weights.mean())[:, None]
        everything = np.arange(n_rows * n_classes)
        small = CalibratedClassifierCV(
            FrozenEstimator(self.inner.rebuild(core)),
            method=old.method,
            cv=[(everything, everything)],
            ensemble=True,
        )
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", ".*does not appear to accept sample_weight")
            small.fit(X, np.tile(old.classes_, n_rows), sample_weight=weights.ravel())
        return self.outer.rebuild(small.set_params(cv=None, ensemble="auto"))
