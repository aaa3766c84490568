"""Notice a feature that is made from the training labels, and so gives away each row's own.

A student that learnt the labels of such rows would trust that feature too much, so it only imitates
the original. The steps of a pipeline are judged by what they do, and not by their class.
"""

import warnings
from typing import Any

import numpy as np
import pandas as pd
import scipy.sparse
from sklearn.base import clone
from sklearn.feature_selection import SelectorMixin
from sklearn.frozen import FrozenEstimator

from boostprune.shrinking.objective import Labels
from boostprune.shrinking.rows import as_pandas

_PROBED_ROWS = 1000


def leaks_labels(labels: Labels) -> bool:
    """Whether the model, or the output of a step before it, holds a statistic of y."""
    reader = labels.rows.reader
    if reader.format.parts:  # which are each asked
        return False
    if reader.format.reads_target_statistics or not reader.shell.steps:
        return reader.format.reads_target_statistics
    ends = labels.truth[:, -1].argmin(), labels.truth[:, -1].argmax()  # so that y varies
    rows = labels.rows.take(np.union1d(labels.rows.spaced(_PROBED_ROWS), ends))
    X = rows.table.X
    for step in reader.shell.steps:
        if not hasattr(step, "fit_resample"):  # a sampler acts only in training
            if depends_on_y(step, X, np.asarray(rows.y)):
                return True
            X = step.transform(X)
    return False


def depends_on_y(step: Any, X: Any, y: np.ndarray) -> bool:
    """Fit a copy of a step to y and another to shuffled y, and see whether their outputs differ.

    A selector of features does not count, since it changes no value. A false alarm comes from a
    step that cannot be fitted anew to these rows, or that is random and has no `random_state`.
    """
    if isinstance(step, SelectorMixin):
        return False
    shuffled = np.random.default_rng(0).permutation(y)
    try:
        with warnings.catch_warnings(action="ignore"):
            first, second = (_unfitted(step).fit(X, own).transform(X) for own in (y, shuffled))
        if scipy.sparse.issparse(first):
            first, second = first.data, second.data
        first, second = pd.DataFrame(as_pandas(first)), pd.DataFrame(as_pandas(second))
        if not first.equals(second):  # perhaps only by rounding, which is slower to rule out
            pd.testing.assert_frame_equal(first, second)
    except Exception:  # the outputs differ, or a user's step has raised an error of its own
        return True
    return False


def _unfitted(step: Any) -> Any:
    """Return a seeded copy, in which frozen parts learn again and selectors keep all columns."""
    step = clone(step.estimator if isinstance(step, FrozenEstimator) else step, safe=False)
    for name, part in getattr(step, "get_params", dict)().items():
        if name not in step.get_params():  # it was within a part that has been replaced
            continue
        if isinstance(part, SelectorMixin):
            step.set_params(**{name: "passthrough"})
        elif isinstance(part, FrozenEstimator):
            step.set_params(**{name: _unfitted(part)})
        elif name.endswith("random_state") and part is None:
            step.set_params(**{name: 0})
    return step
