"""Read a table as the rows that a saved model expects."""

import sys
from argparse import Namespace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from boostprune.cli.parser import READING, pick
from boostprune.core.wrappers import unwrap
from boostprune.data.columns import find_column
from boostprune.data.roles import as_target
from boostprune.data.table import read_table
from boostprune.trees.formats.base import Format


def read_rows(path: Path, model: Any, own: Format, given: Namespace) -> tuple[Any, Any, Any]:
    """Return X, y and the row weights. Features go by name if the model has names."""
    is_piped = bool(unwrap(model).steps)
    names = list(getattr(model, "feature_names_in_", ())) or None if is_piped else own.feature_names
    categories = {} if is_piped else own.categories
    nominal = [*given.nominal, *(names[place] for place in categories if names)]
    has_classes, options = own.classes is not None, pick(given, f"{READING} keep")
    columns, target, converter = read_table(
        path, given.target, has_classes=has_classes, nominal=nominal, **options
    )
    y = None
    if target is not None and (labels := columns.pop(target)) is not None:
        task = "classification" if has_classes else "regression"
        y = as_target(
            pd.Series(labels, name=target), converter.sheet, task, is_categorical=has_classes
        )
    converter.sheet.raise_doubts()
    weights = columns.pop(find_column(columns, given.weight)) if given.weight else None
    X = pd.DataFrame({n: columns[find_column(columns, n)] for n in names} if names else columns)
    for place, known in categories.items():
        X.isetitem(place, _as_categories(X.iloc[:, place], known, path))
    text = [
        name
        for place, name in enumerate(X)
        if X[name].dtype.kind != "f" and place not in categories
    ]
    if text and not is_piped and getattr(own.model, "is_categorical_", None) is None:
        raise ValueError(f"{path}: columns {text} hold text, but the model reads numbers there.")
    X = X if names or categories else X.to_numpy()
    if y is not None and own.classes is not None:
        y = _as_classes(y, own, unwrap(model).transform(X), path)
    return X, y, weights


def _key(value: Any) -> str:
    """Spell a category alike, whether it is a number or text in the file or in the model."""
    return str(int(value)) if isinstance(value, float) and value.is_integer() else str(value)


def _matched(column: pd.Series, known: list) -> pd.Series:
    by_key = {_key(category): category for category in known}
    by_key = {str(category): category for category in known} | by_key
    return column.astype(object).map(lambda value: by_key.get(_key(value)), na_action="ignore")


def _as_categories(column: pd.Series, known: list | None, path: Path) -> Any:
    if known is None:
        return column.astype(object).map(_key).astype(object)
    matched = _matched(column, known)
    if 2 * matched.count() < column.count():
        raise ValueError(
            f"{path}: most of column {column.name!r} is not among the model's categories "
            f"{known[:10]}."
        )
    return pd.Categorical(matched, known)


def _as_classes(y: pd.Series, own: Format, X: Any, path: Path) -> np.ndarray:
    """A booster knows only 0, 1 and so on. Those are taken for the sorted labels, if that fits."""
    assert own.classes is not None
    classes = own.classes.tolist()
    if (matched := _matched(y, classes)).notna().all():
        return np.array(matched.tolist())
    labels, codes = np.unique(y.to_numpy(), return_inverse=True)
    if classes == list(range(len(labels))):
        means = pd.DataFrame(own.outputs(own.model, X)).groupby(codes).mean()
        if (means.to_numpy().argmax(axis=0) == classes).all():
            print(
                f"{path}: taking {labels.tolist()[:20]} for the model's 0, 1, ...", file=sys.stderr
            )
            return codes
    raise ValueError(
        f"{path}: {y.name!r} has the labels {labels.tolist()[:20]}, but the model's are "
        f"{classes[:20]}. Spell them alike, or use --drop in place of --target."
    )
