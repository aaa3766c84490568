"""Whether two models give the same feature as the main reason for a row's prediction."""

import hashlib
from typing import Any

import numpy as np
import pandas as pd
import scipy.sparse

from boostprune.shrinking.comparison.answers import Answers
from boostprune.shrinking.rows import Reader, as_pandas, take_rows

UNTRACED = -1  # in place of the feature behind a column that never changes
MIXED = -2  # or behind one that is made from several


def reasons_changed(before: Answers, after: Answers, X: Any, rows: np.ndarray) -> np.ndarray | None:
    """Return 1 or 0 for each of some rows, NaN where that is unknown, or None if it is for all.

    The main reason pushes hardest towards the original's class, or moves a value most.
    """
    if before.reader is None or after.reader is None:
        return None
    X, towards = take_rows(X, rows), before.take(rows).decisions
    old, new = (_pushes(answers, X, towards) for answers in (before, after))
    if old is None or new is None:
        return None
    if (features := _common_features(before.reader, after.reader, X)) is None:
        return None
    first, second = (
        _strongest(pushes, of_columns, is_signed=before.classes is not None)
        for pushes, of_columns in zip((old, new), features, strict=True)
    )
    return np.where((first == UNTRACED) | (second == UNTRACED), np.nan, first != second)


def _pushes(answers: Answers, X: Any, towards: np.ndarray | None) -> np.ndarray | None:
    """Return SHAP values shaped (rows, the trees' columns), if the library gives them."""
    assert answers.reader is not None
    trees = answers.reader.format
    if (found := trees.contributions(_prepared(answers.reader, X))) is None:
        return None
    if answers.classes is None or trees.classes is None:
        return found[:, 0]
    found = np.concatenate([-found, found], axis=1) if found.shape[1] == 1 else found
    columns = pd.Index(trees.classes).get_indexer(answers.classes)
    return found[np.arange(len(found)), columns[towards]]


def _strongest(pushes: np.ndarray, features: np.ndarray, is_signed: bool) -> np.ndarray:
    """Return each row's main feature, given the feature that each column belongs to."""
    totals = pd.DataFrame(pushes.T).groupby(features).sum()
    return (totals if is_signed else totals.abs()).idxmax().to_numpy()


def _prepared(reader: Reader, X: Any) -> Any:
    """Return the rows as the trees take them, in their order. CatBoost finds columns by name."""
    inner, names = reader.rows(X, None, None, None).table.inner, reader.format.feature_names
    is_named = isinstance(inner, pd.DataFrame) and names and set(names) <= set(inner.columns)
    return inner[names] if is_named else inner


def _common_features(before: Reader, after: Reader, X: Any) -> list[np.ndarray] | None:
    """Number the columns of both models' trees so that a number means one feature.

    A column counts as the column of X that it is made from. One that is made from several is a
    feature of its own, which both models must have. Values decide, since steps can rename columns.
    """
    old, new = (np.array(_fingerprints(_prepared(reader, X))) for reader in (before, after))
    is_alike = np.array_equal(old, new)
    if is_alike and not (before.shell.steps or after.shell.steps):
        return [np.arange(len(old))] * 2
    X = as_pandas(X)
    first = _sources(before, X, old)
    second = first.copy() if is_alike else _sources(after, X, new)
    mixed = np.unique(old[first == MIXED])
    if not np.array_equal(mixed, np.unique(new[second == MIXED])):
        return None
    return [
        np.where(sources == MIXED, MIXED - mixed.searchsorted(prints), sources)
        for sources, prints in ((first, old), (second, new))
    ]


def _sources(reader: Reader, X: Any, plain: np.ndarray) -> np.ndarray:
    """Return the column of X that each of the trees' columns changes with, given their prints.

    For each binary digit of a position, the features with a one there are disturbed, and then those
    with a zero. A column that comes from one feature answers to just one of the two, every time.
    """
    if not isinstance(X, pd.DataFrame | np.ndarray) or X.ndim != 2:  # such as texts, or sparse rows
        return np.full(len(plain), MIXED)
    positions = np.arange(X.shape[1])

    def changes_with(is_disturbed: np.ndarray) -> np.ndarray:
        probe = _rolled(X, np.flatnonzero(is_disturbed))
        return np.array(_fingerprints(_prepared(reader, probe))) != plain

    places = 2 ** np.arange(len(positions).bit_length())
    ones = np.array([changes_with(positions & place > 0) for place in places])
    zeros = np.array([changes_with(positions & place == 0) for place in places])
    is_traced, is_mixed = (ones | zeros).any(axis=0), (ones == zeros).any(axis=0)
    return np.where(is_traced, np.where(is_mixed, MIXED, places @ ones), UNTRACED)


def _rolled(X: Any, features: np.ndarray) -> Any:
    """Return a copy in which some features have the values of the row before."""
    probe, rows = X.copy(), np.roll(np.arange(len(X)), 1)
    for feature in features.tolist():
        if isinstance(X, pd.DataFrame):
            probe.isetitem(feature, X.iloc[rows, feature].set_axis(X.index))
        else:
            probe[:, feature] = X[rows, feature]
    return probe


def _fingerprints(table: Any) -> list[str]:
    """Return a text for each column, which is the same for columns with the same values."""
    if scipy.sparse.issparse(table):
        table = table.tocsc().sorted_indices()
        spans = map(slice, table.indptr[:-1], table.indptr[1:])
        contents = (table.indices[s].tobytes() + table.data[s].tobytes() for s in spans)
    else:
        hashes = (
            pd.util.hash_pandas_object(c, index=False) for _, c in pd.DataFrame(table).items()
        )
        contents = (column.to_numpy().tobytes() for column in hashes)
    return [hashlib.sha256(content).hexdigest() for content in contents]
