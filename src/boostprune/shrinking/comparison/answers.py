"""What any fitted model says on some rows, and why."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from boostprune.core.checks import count_rows
from boostprune.core.wrappers import unwrap
from boostprune.shrinking.rows import Reader, take_rows
from boostprune.shrinking.shells import count_leaves
from boostprune.trees.formats.base import UNKNOWN, LossName
from boostprune.trees.formats.dispatch import open_model

CHECKED_ROWS = 2000


@dataclass(frozen=True)
class Answers:
    """`outputs` has a column of values, or one for each of the sorted `classes`.

    `reader` is None unless the model is one of trees, with nothing after them.
    """

    outputs: np.ndarray
    classes: np.ndarray | None
    has_probabilities: bool
    n_leaves: int | None
    reader: Reader | None = None

    @property
    def loss(self) -> LossName:
        """What the model was trained to minimise."""
        return UNKNOWN if self.reader is None else self.reader.format.loss

    def contributions(self, X: Any) -> np.ndarray | None:
        """Return SHAP values shaped (rows, outputs, features), if the library gives them."""
        if self.reader is None:
            return None
        form = self.reader.format
        found = form.contributions(self.reader.rows(X, None, None, None).inner)
        if found is None or form.classes is None:
            return found
        found = np.concatenate([-found, found], axis=1) if found.shape[1] == 1 else found
        return found[:, np.argsort(form.classes)]


def ask(model: Any, X: Any, offset: Any, missing: float | None = None) -> Answers:
    """Trees are read as `shrink` reads them, which also serves a booster and an offset."""
    shell, n_leaves, form = unwrap(model), None, None
    try:
        n_leaves = count_leaves(model)
        form = open_model(shell.core, missing=missing)
    except TypeError:
        pass  # any other model is simply asked
    if form is not None and not form.counts_votes:
        reader = Reader(shell, form)
        rows = reader.rows(X, None, None, offset)
        some = rows.take(np.arange(0, len(rows), len(rows) // CHECKED_ROWS + 1)).inner
        form.check(shell.core, form.tree_sum, some, form.encode(some), "As read")
        if form.classes is None:
            return Answers(rows.answers, None, False, n_leaves, reader)
        order = np.argsort(form.classes)
        return Answers(rows.answers[:, order], form.classes[order], True, n_leaves, reader)
    if offset is not None:
        raise ValueError(f"A {type(shell.core).__name__} takes no offset. Leave it out.")
    if not hasattr(model, "predict"):
        raise TypeError(f"A {type(model).__name__} is not a fitted model: it cannot predict.")
    if not hasattr(model, "classes_"):
        values = np.asarray(model.predict(X), float).reshape(count_rows(X), -1)
        if values.shape[1] > 1:
            raise ValueError("The model predicts several targets. Compare one at a time.")
        return Answers(values, None, False, n_leaves)
    classes, order = np.sort(model.classes_), np.argsort(model.classes_)
    if hasattr(model, "predict_proba"):
        return Answers(np.asarray(model.predict_proba(X), float)[:, order], classes, True, n_leaves)
    return Answers(
        1.0 * (np.reshape(model.predict(X), (-1, 1)) == classes), classes, False, n_leaves
    )


def main_reasons(
    before: Answers, after: Answers, X: Any, rows: np.ndarray, decisions: np.ndarray
) -> np.ndarray | None:
    """Return each model's main feature for some rows, shaped (2, rows).

    That is the one which pushes hardest towards the original's class, or moves a value most.
    """
    reasons, widths = [], set()
    for answers in (before, after):
        if (found := answers.contributions(take_rows(X, rows))) is None:
            return None
        is_value = before.classes is None
        pushes = abs(found[:, 0]) if is_value else found[np.arange(len(rows)), decisions[rows]]
        reasons.append(pushes.argmax(axis=1))
        widths.add(found.shape[2])
    return np.array(reasons) if len(widths) == 1 else None
