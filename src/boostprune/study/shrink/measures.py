"""What a chosen model costs: on the test rows, in flash, and in time to predict."""

from typing import Any

import numpy as np
from sklearn.metrics import roc_auc_score

from boostprune.scoring.footprint import latency
from boostprune.shrinking.objective import Objective
from boostprune.shrinking.shells import open_shell
from boostprune.trees.c.inputs import Inputs
from boostprune.trees.c.layout import Layout
from boostprune.trees.formats.dispatch import open_model

TIMED_ROWS, MOST_LAID_OUT = 2000, 100_000


def quality(test: Objective, outputs: np.ndarray) -> dict[str, float]:
    """Return the loss that the original was trained on, and any accuracy and AUC.

    `excess` is the loss above the original's in percent of it, and `excess_interval` is half its
    95% interval over the rows. AUC is the mean over classes of each one against the rest.
    """
    loss, before = (test.mean_loss(own) for own in (outputs, test.rows.answers))
    excess = (loss - before) * (100 / before.value)
    found = {"test_loss": loss.value, "excess": excess.value, "excess_interval": excess.margin()}
    if test.truth.shape[1] > 1:
        is_present = test.truth.any(axis=0)
        found["accuracy"] = 100 * np.mean(outputs.argmax(axis=1) == test.truth.argmax(axis=1))
        found["auc"] = roc_auc_score(test.truth[:, is_present], outputs[:, is_present])
    return {name: float(value) for name, value in found.items()}


def footprint(model: Any, X: Any) -> dict[str, float]:
    """Return the library's microseconds a row, and the bound on the compiled bytes of `to_c`."""
    trees = open_model(model)
    found = {"latency": latency(lambda rows: trees.outputs(model, rows), X[:TIMED_ROWS])}
    if trees.tree_sum.n_leaves <= MOST_LAID_OUT:
        found["flash"] = int(Layout(trees.tree_sum, Inputs(open_shell(model), trees, seen=X)).flash)
    return found
