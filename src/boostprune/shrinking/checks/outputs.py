"""Checks of a y that has a column for each output."""

from collections.abc import Sequence

import numpy as np
from scipy.optimize import linear_sum_assignment
from scipy.sparse.csgraph import connected_components

from boostprune.scoring.estimate import FEWEST_FOR_A_BOUND
from boostprune.shrinking.checks.tables import Tables
from boostprune.trees.several import link_of

_CLEAR_GAIN, _CLEAR_ERRORS = 0.1, 4  # of the correlation of each output that would move
_LESS_ERROR, _LESS_BY_ERRORS = 0.1, 2.5  # as a share of the squared error, and in standard errors
_ALIKE, _VASTLY = 2, 100  # times the squared error: what a column may lose, if others gain so much
_REVERSED = -0.3  # a correlation that tells of labels under other codes
_ROUNDING = 1e-6  # of a number, in single precision
_MOST_CELLS, _MOST_PAIRED_CELLS = 2_000_000, 100_000_000


def swapped_outputs(tables: Tables) -> str | None:
    """A model does not record its outputs' names, and would learn each from another's labels.

    False alarms: outputs that each predict another's column clearly better than their own.
    """
    model = tables.training.reader.format
    for rows, of in ((tables.training, "y"), (tables.validation, "y of validation")):
        if not model.is_several or rows is None or rows.truth is None:
            continue
        spans = link_of(model.tree_sum).spans
        said, true = ([values[:, span] for span in spans] for values in (rows.answers, rows.truth))
        if problem := wrong_order(said, true, rows.names, of):
            return problem
    return None


def wrong_order(
    answers: Sequence[np.ndarray], truths: Sequence[np.ndarray], names: tuple, of: str = "y"
) -> str | None:
    """Say so if the columns of y clearly suit the outputs better in another order.

    Each output's answers, and those that would be right, are shaped (rows, classes) or (rows, 1).
    """
    if len(answers[0]) < FEWEST_FOR_A_BOUND:
        return None
    count, width = len(answers), max(own.shape[1] for own in answers)
    cells = len(answers[0]) * count * width
    step = max(cells // _MOST_CELLS, cells * count // _MOST_PAIRED_CELLS) + 1
    said, true = (
        np.stack([np.pad(own[::step], [(0, 0), (0, width - own.shape[1])]) for own in each])
        for each in (answers, truths)
    )
    correlations = _standardised(said) @ _standardised(true).T
    pair = _by_correlation(correlations, said.shape[1]) or _by_errors(said, true, correlations)
    if pair is None:
        return None
    output, column = pair
    name = f", which is {names[column]!r}" if names else ""
    return (
        f"The model's output {output} seems to be column {column} of {of}{name}. Pass the columns "
        "in the order of training. On the command line, that is the order of --target."
    )


def _by_correlation(correlations: np.ndarray, n_rows: int) -> tuple[int, int] | None:
    """Return an output and a column that move together, whatever their units."""
    correlations = correlations.clip(0)
    outputs, columns = linear_sum_assignment(correlations, maximize=True)
    gains = correlations[outputs, columns] - correlations.diagonal()
    # Outputs that change places are judged together, so that those of noise cannot hide a swap.
    rings = connected_components(np.eye(len(columns))[columns])[1]
    by_ring = (np.bincount(rings, gains) / np.bincount(rings))[rings]
    if not (is_clear := by_ring > _CLEAR_GAIN + _CLEAR_ERRORS / n_rows**0.5).any():
        return None
    output = int(np.argmax(gains * is_clear))
    return output, int(columns[output])


def _by_errors(
    said: np.ndarray, true: np.ndarray, correlations: np.ndarray
) -> tuple[int, int] | None:
    """Return an output and a column that lie together, which tells correlated outputs apart.

    Every column that moves must gain, so a drift or a bias that all outputs share is no sign. A
    column of noise gains from no output, and may move if another gains vastly by that.
    """
    costs = np.full(correlations.shape, np.inf)  # of giving each output each column
    for column in np.flatnonzero(correlations.diagonal() > _REVERSED):
        errors = np.square(said - true[column]).sum(axis=2)
        own, gains = errors[column].mean(), errors[column] - errors
        noise = _LESS_BY_ERRORS * gains.std(axis=1) / errors.shape[1] ** 0.5
        least = max(_LESS_ERROR * own, np.square(_ROUNDING * true[column]).max())
        is_better = gains.mean(axis=1) > np.maximum(noise, least)
        costs[errors.mean(axis=1) < _ALIKE * own, column] = np.log(_VASTLY)
        costs[is_better, column] = np.log((errors[is_better].mean(axis=1) / own).clip(1e-12))
    np.fill_diagonal(costs, 0)
    outputs, columns = linear_sum_assignment(costs)
    moved = np.flatnonzero(outputs != columns)
    return (int(moved[0]), int(columns[moved[0]])) if len(moved) else None


def _standardised(values: np.ndarray) -> np.ndarray:
    """Return a vector of length 1 for each output, or zeros if only rounding makes it vary."""
    varies = np.ptp(values, axis=1, keepdims=True) > _ROUNDING * np.abs(values[:, :1])
    centred = (varies * (values - values.mean(axis=1, keepdims=True))).reshape(len(values), -1)
    return centred / np.linalg.norm(centred, axis=1, keepdims=True).clip(1e-300)
