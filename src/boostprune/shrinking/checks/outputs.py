"""Checks of a y that has a column for each output."""

import numpy as np
from scipy.optimize import linear_sum_assignment

from boostprune.shrinking.checks.tables import Tables
from boostprune.trees.several import link_of

_CLEAR_GAIN, _CLEAR_ERRORS = 0.1, 4  # of the correlation of each output that would move


def swapped_outputs(tables: Tables) -> str | None:
    """A model does not record its outputs' names, and would learn each from another's labels.

    False alarms: outputs that each predict another's column clearly better than their own.
    """
    model = tables.training.reader.format
    for rows, of in ((tables.training, ""), (tables.validation, " of validation")):
        if not model.is_several or rows is None or rows.truth is None:
            continue
        last = [span.stop - 1 for span in link_of(model.tree_sum).spans]
        said, true = (_standardised(values[:, last]) for values in (rows.answers, rows.truth))
        correlations = said.T @ true
        outputs, columns = linear_sum_assignment(correlations, maximize=True)
        gains = correlations[outputs, columns] - correlations.diagonal()
        least = _CLEAR_GAIN + _CLEAR_ERRORS / len(rows) ** 0.5
        if gains.sum() > least * max(np.count_nonzero(outputs != columns), 1):
            return (
                f"The model's output {gains.argmax()} seems to be column "
                f"{columns[gains.argmax()]} of y{of}. Pass the columns in the order of training."
            )
    return None


def _standardised(values: np.ndarray) -> np.ndarray:
    centred = values - values.mean(axis=0)
    return centred / np.linalg.norm(centred, axis=0).clip(1e-300)
