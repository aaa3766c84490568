"""Read validation rows, and refuse those that the model would read otherwise than X."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from boostprune.core.names import check_choice
from boostprune.shrinking.rows import Rows

KEYS = ("X", "y", "sample_weight", "offset", "groups")
_COMPARED_ROWS, _COMPARED_COLUMNS, _BINS, _FEWEST_ROWS = 5000, 100, 10, 50
_LIKE_X = "Give the validation rows the columns, dtypes and categories of X, in the same order."


def read_validation(given: Any, training: Rows) -> Rows:
    """Check the argument `validation` against a sample of X."""
    if isinstance(given, tuple | list) and len(given) in (2, 3):
        given = dict(zip(KEYS, given, strict=False))
    if not isinstance(given, Mapping) or "X" not in given:
        raise ValueError(
            f"validation must be (X, y), (X, y, sample_weight), or a dict with keys among {KEYS}."
        )
    for key in given:
        check_choice("key of validation", key, KEYS)
    if (given.get("offset") is None) != (training.offset is None):
        raise ValueError(
            "Give an offset for both X and the validation rows, or for neither. Theirs goes in "
            'validation={"X": ..., "y": ..., "offset": ...}.'
        )
    X, y, weights, offset, groups = map(given.get, KEYS)
    rows = training.reader.rows(X, y, weights, offset, " of validation", groups)
    _compare_tables(
        _as_pandas(training.X), _as_pandas(rows.X), is_piped=bool(rows.reader.shell.steps)
    )
    if min(len(rows), len(training)) >= _FEWEST_ROWS:
        _check_unseen(training, sample := _first(rows))
        _compare_columns(_first(training), sample)
    return rows


def _first(rows: Rows) -> Rows:
    return rows.take(np.arange(0, len(rows), len(rows) // _COMPARED_ROWS + 1))


def _as_pandas(X: Any) -> Any:
    return X.to_pandas() if type(X).__module__.startswith("polars") else X


def _kind(column: pd.Series) -> str:
    if isinstance(column.dtype, pd.CategoricalDtype):
        return "categories"
    return "numbers" if pd.api.types.is_numeric_dtype(column.infer_objects()) else "text"


def _compare_tables(X: Any, other: Any, is_piped: bool) -> None:
    if not isinstance(X, pd.DataFrame):
        if isinstance(other, pd.DataFrame) and "category" in map(str, other.dtypes):
            raise ValueError(
                f"The validation rows have categorical columns, and X has none. {_LIKE_X}"
            )
        return
    if not isinstance(other, pd.DataFrame):
        if any(_kind(column) == "categories" for _, column in X.items()):
            raise ValueError(
                f"X has categorical columns, and the validation rows have none. {_LIKE_X}"
            )
        return
    if list(X) != list(other) and set(X) == set(other) and not is_piped:
        raise ValueError(f"The validation rows have their columns in another order. {_LIKE_X}")
    for name in X.columns.intersection(other.columns) if X.columns.is_unique else ():
        kinds = _kind(X[name]), _kind(other[name])
        if kinds[0] != kinds[1] and not (is_piped and "numbers" not in kinds):
            raise ValueError(
                f"Column {name!r} holds {kinds[0]} in X, and {kinds[1]} in the validation rows. "
                f"{_LIKE_X}"
            )
        if kinds[0] != "numbers":
            _compare_categories(name, X[name], other[name])


def _compare_categories(name: Any, column: pd.Series, other: pd.Series) -> None:
    """A common category that is gone while others appear has been renamed."""
    counts, new = (values.astype(object).value_counts() for values in (column, other))
    expected = counts * len(other) / len(column)
    gone, unknown = (
        expected[(expected >= 10) & ~expected.index.isin(new.index)],
        new[~new.index.isin(counts.index)],
    )
    if (
        len(gone)
        and unknown.sum() + other.isna().sum() - column.isna().mean() * len(other) > gone.sum() / 2
    ):
        raise ValueError(
            f"In column {name!r}, the validation rows lack the common categories "
            f"{gone.index.tolist()[:5]}, and have {unknown.index.tolist()[:5] or 'gaps'}. {_LIKE_X}"
        )


def _check_unseen(training: Rows, rows: Rows) -> None:
    if rows.truth is None:
        return
    seen, given = (
        pd.util.hash_pandas_object(pd.DataFrame(r.columns.T), index=False) for r in (training, rows)
    )
    if given.isin(seen).mean() > 0.95 and seen.duplicated().mean() < 0.3:
        raise ValueError("The validation rows are rows of X. Pass rows that trained nothing.")


def _compare_columns(training: Rows, rows: Rows) -> None:
    """Refuse columns that have changed places, by their values or their effect on the labels."""
    form, output = rows.reader.format, training.answers.var(axis=0).argmax()
    before, after = (
        np.hstack([form.encode(block.inner)[:_COMPARED_COLUMNS] for block in part.blocks()])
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
        is_like = np.array([_distance(known[place], bins) for bins in found]) < noise + 0.02
        if from_own[place] > 0.3 + noise:  # which alone may be drift, as of a date
            is_like &= from_own > 0.3 + noise
        elif rows.truth is not None and training.truth is not None:
            sums, counts = (
                np.bincount(known[place], w, _BINS + 2) for w in (training.answers[:, output], None)
            )
            effect = np.where(counts, sums / counts.clip(1), sums.sum() / counts.sum())
            expected = _correlation(effect[known[place]], training.truth[:, output])
            now = np.array([_correlation(effect[bins], rows.truth[:, output]) for bins in found])
            is_lost = expected - now[place] > max(0.7 * expected, 3 * noise)
            is_like &= is_lost & (now > 0.7 * expected)
        else:
            continue
        if is_like.any():
            raise ValueError(
                f"Column {form.features_of(place)[0]} of X seems to be column "
                f"{form.features_of(int(is_like.argmax()))[0]} of the validation rows. {_LIKE_X}"
            )


def _deciles(cells: np.ndarray) -> np.ndarray:
    finite = np.sort(cells[np.isfinite(cells)])
    return np.unique(
        finite[np.linspace(0, len(finite) - 1, _BINS + 1 if len(finite) else 0, dtype=int)]
    )


def _distance(bins: np.ndarray, others: np.ndarray) -> float:
    """The largest gap between two cumulative distributions."""
    first, second = (np.bincount(b, minlength=_BINS + 2) / len(b) for b in (bins, others))
    return float(np.abs(np.cumsum(first - second)).max())


def _correlation(first: np.ndarray, second: np.ndarray) -> float:
    scale = first.std() * second.std()
    return (
        float(np.mean((first - first.mean()) * second) / scale)
        if scale > 1e-12 * abs(first).max()
        else 0.0
    )
