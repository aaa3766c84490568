"""Read a table of models' labels, probabilities or values beside the truth."""

from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from boostprune.data.sheet import Sheet
from boostprune.data.table import read_table
from boostprune.data.text import TableError

JOINERS = ":_./=- "  # between a model and a class in a column's name
ROUNDING = 0.02  # by which saved probabilities may miss a sum of 1


class Predictions(NamedTuple):
    """`answers` is shaped (models, rows), or (models, rows, classes) for probabilities."""

    names: np.ndarray
    answers: np.ndarray
    y: np.ndarray
    is_regression: bool = False

    @property
    def classes(self) -> np.ndarray:
        """The sorted labels of `y`."""
        return np.unique(self.y)


def load_predictions(
    path: Path, target: str, task: str | None, positive: str | None, **reading: Any
) -> Predictions:
    """Tell from the cells what the models predict, unless `task` says so. Labels become text."""
    columns, name, converter = read_table(path, target, **reading)
    sheet, target = converter.sheet, str(name)
    sheet.raise_doubts()
    table = pd.DataFrame(columns)
    for name, column in table.items():
        if column.isna().any():
            raise TableError(
                f"{path}, {sheet.line(column.isna().idxmax())}: column {name!r} has no label."
                + ' Set unlabelled="drop" to leave such rows out.' * (name == target)
            )
    y, models = table[target], table.drop(columns=target)
    if models.columns.empty or y.nunique() < 2:
        raise TableError(
            f"{path} needs at least two classes in {target!r}, and one model's column."
        )
    if task == "regression" or (task is None and _has_fractions(y)):
        return _values(models, y, path)
    labels = _as_text(y)
    if not any(_has_fractions(column) for _, column in models.items()):
        return _labels(models.apply(_as_text), labels, sheet)
    is_probabilities = _is_numeric(models) and bool(((models >= 0) & (models <= 1)).all(axis=None))
    if task is None and y.dtype.kind == "f" and y.nunique() > 2 and not is_probabilities:
        return _values(models, y, path)
    return _probabilities(models, labels, positive, sheet)


def _has_fractions(column: pd.Series) -> bool:
    return column.dtype.kind == "f" and bool((column % 1).any())


def _is_numeric(table: pd.DataFrame) -> bool:
    return all(dtype.kind == "f" for dtype in table.dtypes)


def _as_text(column: pd.Series) -> pd.Series:
    is_whole = column.dtype.kind == "f" and not _has_fractions(column)
    return (column.map("{:.0f}".format) if is_whole else column).astype(str)


def _values(models: pd.DataFrame, y: pd.Series, path: Path) -> Predictions:
    for name, column in (*models.items(), (y.name, y)):
        if column.dtype.kind != "f":
            raise TableError(f"{path}: column {name!r} holds text, but regression needs numbers.")
    return Predictions(models.columns.to_numpy(), models.to_numpy().T, y.to_numpy(), True)


def _labels(models: pd.DataFrame, y: pd.Series, sheet: Sheet) -> Predictions:
    for name, column in models.items():
        foreign = ~column.isin(y)
        # The target can lack a rare class, but a model coded otherwise lacks one in turn.
        recoded = foreign.mean() > 0.1 and not y.isin(column).all()
        if foreign.mean() > 0.5 or recoded or column[foreign].str.lower().isin(y.str.lower()).any():
            raise TableError(
                f"{sheet.path}, {sheet.line(foreign.idxmax())}: column {name!r} says "
                f"{column[foreign].iloc[0]!r}, which {y.name!r} never does. Spell the labels "
                "alike, drop the column, or give --task regression."
            )
    return Predictions(models.columns.to_numpy(), models.to_numpy(str).T, y.to_numpy(str))


def _probabilities(
    models: pd.DataFrame, y: pd.Series, positive: str | None, sheet: Sheet
) -> Predictions:
    path = sheet.path
    for name, column in models.items():
        if column.dtype.kind != "f" or not column.between(0, 1).all():
            raise TableError(
                f"{path}: column {name!r} holds labels or scores, not probabilities. Convert or "
                "drop it, or give --task regression."
            )
    classes = sorted(y.unique())
    for joiner in JOINERS:
        ending = joiner + classes[0]
        names = [name.removesuffix(ending) for name in models if name.endswith(ending)]
        wanted = [[name + joiner + label for label in classes] for name in names]
        if sorted(models) == sorted(name for of_model in wanted for name in of_model):
            probabilities = np.array([models[of_model].to_numpy() for of_model in wanted])
            _check_sums(probabilities, names, sheet)
            return Predictions(np.array(names, object), probabilities, y.to_numpy(str))
    if len(classes) > 2:
        raise TableError(
            f"{path}: with {len(classes)} classes, each model needs a column of probabilities for "
            f"each, named like 'MODEL:{classes[0]}'. For values, give --task regression."
        )
    return _of_two_classes(models, y, classes, positive, path)


def _check_sums(probabilities: np.ndarray, names: list[str], sheet: Sheet) -> None:
    for model, row in np.argwhere(np.abs(probabilities.sum(axis=2) - 1) > ROUNDING)[:1]:
        raise TableError(
            f"{sheet.path}, {sheet.line(row)}: the probabilities of {names[model]!r} add up to "
            f"{probabilities[model, row].sum():.3g}, not 1."
        )


def _of_two_classes(
    models: pd.DataFrame, y: pd.Series, classes: list[str], positive: str | None, path: Path
) -> Predictions:
    """Each column is the probability of `positive`, or else of the later label, as in sklearn."""
    label = positive if positive in classes else classes[1]
    gaps = models[y == label].mean() - models[y != label].mean()
    if (gaps < 0).mean() > 0.5:
        raise TableError(
            f"{path}: most columns are lower where {y.name!r} is {label!r}, so they are not its "
            "probabilities. Name their class with --positive."
        )
    probabilities = np.stack([1 - models.to_numpy().T, models.to_numpy().T], axis=2)
    probabilities = probabilities if label == classes[1] else probabilities[:, :, ::-1]
    return Predictions(models.columns.to_numpy(), probabilities, y.to_numpy(str))
