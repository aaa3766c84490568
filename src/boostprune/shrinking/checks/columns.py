"""Checks that the model reads the validation rows as it reads X.

Otherwise the original would score badly on them, and a far worse model would pass as its equal.
"""

from typing import Any

import numpy as np
import pandas as pd

from boostprune.shrinking.checks.tables import LIKE_X, Tables

_COMMON_COUNT = 10  # of a category, as expected among the validation rows
_COMPARED_COLUMNS, _BINS = 100, 10
_ALIKE, _FAR = 0.02, 0.3  # gaps between two cumulative distributions, beyond their noise
_MOST_OF_IT = 0.7  # of a column's correlation with the labels


def categories_in_one_table_only(tables: Tables) -> str | None:
    """An array beside a table with categories would have its numbers taken for their codes.

    False alarms: an array that does hold the model's own codes.
    """
    X, other = tables.given or (None, None)
    if other is None or isinstance(X, pd.DataFrame) == isinstance(other, pd.DataFrame):
        return None
    if _has_categories(other):
        return f"The validation rows have categorical columns, and X has none. {LIKE_X}"
    if _has_categories(X):
        return f"X has categorical columns, and the validation rows have none. {LIKE_X}"
    return None


def reordered_names(tables: Tables) -> str | None:
    """Some libraries read a table by position, whatever its names are.

    False alarms: CatBoost, which would find the columns by name.
    """
    if not tables.given or not tables.shared_columns or tables.is_piped:
        return None
    names, others = map(list, tables.given)
    if names != others and set(names) == set(others):
        return f"The validation rows have their columns in another order. {LIKE_X}"
    return None


def changed_dtype(tables: Tables) -> str | None:
    """Numbers in place of categories would be taken for codes, and the reverse.

    False alarms: numbers that are the model's own codes.
    """
    for name, column, other in tables.shared_columns:
        kinds = _kind(column), _kind(other)
        if kinds[0] != kinds[1] and not (tables.is_piped and "numbers" not in kinds):
            return (
                f"Column {name!r} holds {kinds[0]} in X, and {kinds[1]} in the validation rows. "
                f"{LIKE_X}"
            )
    return None


def renamed_categories(tables: Tables) -> str | None:
    """A category under a new name is read as missing. It shows as a common one that is gone.

    False alarms: categories that really give way to new ones, such as months.
    """
    for name, column, other in tables.shared_columns:
        if _kind(column) == "numbers":
            continue
        counts, new = (values.astype(object).value_counts() for values in (column, other))
        expected = counts * len(other) / len(column)
        gone = expected[(expected >= _COMMON_COUNT) & ~expected.index.isin(new.index)]
        unknown = new[~new.index.isin(counts.index)]
        more_gaps = other.isna().sum() - column.isna().mean() * len(other)
        if len(gone) and unknown.sum() + more_gaps > gone.sum() / 2:
            return (
                f"In column {name!r}, the validation rows lack the common categories "
                f"{gone.index.tolist()[:5]}, and have {unknown.index.tolist()[:5] or 'gaps'}. "
                f"{LIKE_X}"
            )
    return None


def swapped_values(tables: Tables) -> str | None:
    """Columns without names can change places. That shows in their values, or in their effect.

    False alarms: two columns that have both drifted far, one to where the other was. One drifting
    column alone, such as a date, passes.
    """
    if not tables.samples or tables.training.reader.format.parts:  # which are each checked
        return None
    training, rows = tables.samples
    model, output = rows.reader.format, training.answers.var(axis=0).argmax()
    before, after = (
        np.hstack([model.encode(block.inner)[:_COMPARED_COLUMNS] for block in part.table.blocks()])
        for part in (training, rows)
    )
    noise = 2 / min(len(rows), len(training)) ** 0.5
    edges = [_deciles(cells) for cells in before]
    known = [np.searchsorted(ends, cells) for ends, cells in zip(edges, before, strict=True)]
    from_own = np.array(
        [_distance(k, np.searchsorted(e, c)) for k, e, c in zip(known, edges, after, strict=True)]
    )
    for place in rows.reader.used[rows.reader.used < len(before)].tolist():
        found = np.searchsorted(edges[place], after)
        is_like = np.array([_distance(known[place], bins) for bins in found]) < noise + _ALIKE
        if from_own[place] > _FAR + noise:  # which alone may be drift, as of a date
            is_like &= from_own > _FAR + noise
        elif rows.truth is not None and training.truth is not None:
            sums, counts = (
                np.bincount(known[place], w, _BINS + 2) for w in (training.answers[:, output], None)
            )
            effect = np.where(counts, sums / counts.clip(1), sums.sum() / counts.sum())
            expected = _correlation(effect[known[place]], training.truth[:, output])
            now = np.array([_correlation(effect[bins], rows.truth[:, output]) for bins in found])
            is_lost = expected - now[place] > max(_MOST_OF_IT * expected, 3 * noise)
            is_like &= is_lost & (now > _MOST_OF_IT * expected)
        else:
            continue
        if is_like.any():
            return (
                f"Column {model.features_of(place)[0]} of X seems to be column "
                f"{model.features_of(int(is_like.argmax()))[0]} of the validation rows. {LIKE_X}"
            )
    return None


def _has_categories(X: Any) -> bool:
    return isinstance(X, pd.DataFrame) and "category" in map(str, X.dtypes)


def _kind(column: pd.Series) -> str:
    if isinstance(column.dtype, pd.CategoricalDtype):
        return "categories"
    return "numbers" if pd.api.types.is_numeric_dtype(column.infer_objects()) else "text"


def _deciles(cells: np.ndarray) -> np.ndarray:
    finite = np.sort(cells[np.isfinite(cells)])
    return np.unique(
        finite[np.linspace(0, len(finite) - 1, _BINS + 1 if len(finite) else 0, dtype=int)]
    )


def _distance(bins: np.ndarray, others: np.ndarray) -> float:
    """Return the largest gap between two cumulative distributions."""
    first, second = (np.bincount(b, minlength=_BINS + 2) / len(b) for b in (bins, others))
    return float(np.abs(np.cumsum(first - second)).max())


def _correlation(first: np.ndarray, second: np.ndarray) -> float:
    scale = first.std() * second.std()
    return (
        float(np.mean((first - first.mean()) * second) / scale)
        if scale > 1e-12 * abs(first).max()
        else 0.0
    )
