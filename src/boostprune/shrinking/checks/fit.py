"""Checks that the rows and their labels are such as the model was trained on."""

import numpy as np
import pandas as pd

from boostprune.shrinking.checks.tables import SAMPLED_ROWS, Tables
from boostprune.shrinking.diagnosis import diagnose
from boostprune.shrinking.objective import Labels
from boostprune.shrinking.rows import Rows

_WORST_CORRELATION = -0.3  # of probabilities and labels
_MARKER_GAIN, _MARKER_ERRORS = 0.02, 4  # as a share of the loss, and in standard errors
_SEEN_SHARE, _REPEATED_SHARE = 0.95, 0.3


def single_class(tables: Tables) -> str | None:
    """Labels of one class would teach a student that class, and give no class weights.

    False alarms: none, since the model can still be imitated without y.
    """
    for _, truth in _class_labels(tables):
        if np.count_nonzero(truth.any(axis=0)) < 2:
            return "y has one class only. Pass rows of every class, or leave y out."
    return None


def recoded_classes(tables: Tables) -> str | None:
    """A booster knows only codes, and labels under other codes would teach the opposite.

    False alarms: a model whose probabilities correlate with the labels by less than -0.3, as can
    happen on a few dozen rows if it has no skill.
    """
    for rows, truth in _class_labels(tables):
        said, true = rows.answers - rows.answers.mean(axis=0), truth - truth.mean(axis=0)
        if np.vdot(said, true) < _WORST_CORRELATION * np.linalg.norm(said) * np.linalg.norm(true):
            return (
                "The model gives the labels of y less probability than chance would. Are the "
                "classes coded otherwise than in training? Leave y out to imitate it."
            )
    return None


def lost_missing_marker(tables: Tables) -> str | None:
    """A model that read some number as missing, and does not record it, misreads those rows.

    That shows if the rows then fill its leaves as the training rows did, or predict the labels.
    False alarms: a value that is real and far commoner than in training. `missing=nan` says so.
    """
    rows = tables.training.take(tables.training.spaced(SAMPLED_ROWS))
    model = rows.reader.format
    for marker in model.likely_markers(rows.table.columns, rows.weights, rows.raw_offset):
        is_better = marker.is_clear
        if isinstance(labels := diagnose(rows).objective, Labels):
            before = labels.mean_loss(rows.answers)
            gain = before - labels.mean_loss(rows.moved_to(marker.columns).answers)
            alone = max(_MARKER_GAIN * before.value, _MARKER_ERRORS * gain.standard_error)
            is_better = gain.value > (0 if marker.is_clear else alone)
        if is_better:
            value, sparse = marker.value, ", as a zero is in a sparse matrix" * (marker.value == 0)
            return (
                f"This model seems to have been trained with {value:g} as a missing "
                f"value{sparse}. Its file does not record that. Pass missing={value:g}, which is "
                "--missing on the command line, or missing=nan if the value is a real one."
            )
    return None


def validation_rows_of_x(tables: Tables) -> str | None:
    """On the labels of its training rows, a model that has memorised them seems best.

    False alarms: new rows of which 95% equal a row of X in all that the trees test, although X
    itself seldom repeats a row.
    """
    if not tables.samples or tables.samples[1].y is None:
        return None
    seen, given = (
        pd.util.hash_pandas_object(pd.DataFrame(rows.table.columns.T), index=False)
        for rows in (tables.training, tables.samples[1])
    )
    if given.isin(seen).mean() > _SEEN_SHARE and seen.duplicated().mean() < _REPEATED_SHARE:
        return "The validation rows are rows of X. Pass rows that trained nothing."
    return None


def _class_labels(tables: Tables) -> list[tuple[Rows, np.ndarray]]:
    """Return the rows from which a classifier's class weights are found, if there are any."""
    model = tables.training.reader.format
    if model.classes is None or model.loss is None:
        return []
    both = filter(None, (tables.training, tables.validation))
    return [(rows, rows.truth) for rows in both if rows.truth is not None][:1]
