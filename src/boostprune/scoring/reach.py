"""How far one row can move a classifier's score.

That is one over the number of rows for accuracy, but one over the number of positives for recall.
So it is measured, by scoring a row of each class with a right answer and with a wrong one.
"""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import numpy as np

Answers = dict[str, Callable[[], Any]]  # each method's result on all rows


class Trial(NamedTuple):
    """Take a row to be of the class `true`, and let the model say `said`. Both are positions."""

    row: int
    true: int
    said: int


def measure_reach(
    score: Callable[[Trial], float], truth: np.ndarray, weights: np.ndarray, decided: np.ndarray
) -> float:
    """Return the largest change in a score. `decided` is the weight of each class's predictions.

    The heaviest row stands for its class. A class without a row borrows one, since new rows may
    hold it. The wrong answer is the class that is said least, where a mistake counts most.
    """
    changes = [0.0]
    seldom_first = np.argsort(np.where(decided > 0, decided, np.inf), kind="stable")
    of_commonest = weights * (truth == np.bincount(truth, weights > 0).argmax())
    for code in range(len(decided)):
        own = weights * (truth == code)
        row = int((own if own.any() else of_commonest).argmax())
        for wrong in seldom_first[seldom_first != code][:1]:
            changes.append(abs(score(Trial(row, code, code)) - score(Trial(row, code, wrong))))
    return float(np.nanmax(changes))


def tried_outputs(outputs: np.ndarray, trial: Trial, as_label: bool = False) -> np.ndarray:
    """Give a row the model's surest answer for a class, or else that class for certain.

    Outputs with one dimension are the lead of the second class.
    """
    outputs = np.array(outputs)
    if as_label:
        outputs[trial.row] = np.arange(outputs.shape[1]) == trial.said
    elif outputs.ndim == 1:
        outputs[trial.row] = outputs.max() if trial.said else outputs.min()
    else:
        outputs[trial.row] = outputs[outputs[:, trial.said].argmax()]
    return outputs


def tried_answers(answers: Answers, trial: Trial, classes: np.ndarray) -> Answers:
    """Do so for each of a model's methods."""

    def answer(method: str) -> np.ndarray:
        if method != "predict":
            return tried_outputs(answers[method](), trial)
        return with_one(np.ravel(answers[method]()), trial.row, classes[trial.said])

    return {method: partial(answer, method) for method in answers}


def with_one(values: np.ndarray, row: int, value: Any) -> np.ndarray:
    """Return a copy with one value changed, which may be a longer text than the others."""
    return np.where(np.arange(len(values)) == row, value, values)
