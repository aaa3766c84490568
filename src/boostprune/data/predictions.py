"""Read a table of models' labels, probabilities or values beside the truth."""

import re
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from boostprune.data.sheet import Sheet
from boostprune.data.spellings import loose_key
from boostprune.data.table import open_table
from boostprune.data.text import TableError

JOINERS = ":_./=- "  # between a model and a class in a column's name
_NOT_A_MODEL = re.compile(
    r"(?i)(?:(?:row|sample|cv|test)[ _.-]?)?(?:id|index|row|k?fold|split|repeat|weight)"
)
ROUNDING = 0.02  # by which saved probabilities may miss a sum of 1


class Predictions(NamedTuple):
    """What named models answer for rows whose truth is `y`."""

    names: np.ndarray
    answers: np.ndarray  # (models, rows), or (models, rows, classes) for probabilities
    y: np.ndarray
    is_regression: bool = False

    @property
    def classes(self) -> np.ndarray:
        """The sorted labels of `y`."""
        return np.unique(self.y)


def load_predictions(
    path: Path,
    target: str,
    task: str | None,
    positive: str | None,
    most_models: int,
    **reading: Any,
) -> Predictions:
    """Tell from the cells what the models predict, unless `task` says so. Labels become text."""
    converter, (name,) = open_table(path, target, **reading)
    sheet, target, converter.has_only_labels = converter.sheet, name, True
    _check_columns(sheet, target, most_models)
    columns = converter.convert()
    sheet.raise_doubts()
    for name, column in columns.items():
        if (is_missing := pd.isna(column)).any():
            raise TableError(
                f"{path}, {sheet.line(is_missing.argmax())}: column {name!r} has no label."
                + ' Set unlabelled="drop" to leave such rows out.' * (name == target)
            )
    y = pd.Series(columns.pop(target), name=target)
    if not columns or y.nunique() < 2:
        raise TableError(
            f"{path} needs at least two classes in {target!r}, and one model's column."
        )
    if task == "regression" or (task is None and _has_fractions(y)):
        return _values(pd.DataFrame(columns), y, path)
    names, codes = _spelt(y.array if y.dtype.kind != "f" else y.to_numpy())
    labels = pd.Series(names[codes], name=target)
    if not any(map(_has_fractions, columns.values())):
        return _labels(columns, labels, sheet)
    models = pd.DataFrame(columns)
    is_probabilities = all(_are_probabilities(column) for _, column in models.items())
    if task is None and y.dtype.kind == "f" and y.nunique() > 2 and not is_probabilities:
        return _values(models, y, path)
    return _probabilities(models, labels, positive, sheet)


def _check_columns(sheet: Sheet, target: str, most_models: int) -> None:
    names = [name for name in sheet.columns if name != target]
    _refuse_others(sheet.path, list(filter(_NOT_A_MODEL.fullmatch, names)))
    if len(names) > most_models:
        labels = [
            str(label).strip().removesuffix(".0")
            for label in sheet.columns[target].unique().to_pylist()
        ]
        endings = tuple(joiner + label for joiner in JOINERS for label in labels[:1000])
        n_models = len(names) // (
            len(labels) if all(name.endswith(endings) for name in names) else 1
        )
        if n_models > most_models:
            raise TableError(f"{n_models:,} members exceed the limit of {most_models:,}.")


def _refuse_others(path: Path, names: list[str]) -> None:
    if names:
        raise TableError(
            f"{path}: the columns {names[:20]} do not look like a model's predictions. Leave them "
            "out with --drop."
        )


def _has_fractions(column: Any) -> bool:
    return column.dtype.kind == "f" and bool((column % 1).any())


def _are_probabilities(column: pd.Series) -> bool:
    return column.dtype.kind == "f" and bool(column.between(0, 1).all())


def _spelt(column: Any) -> tuple[np.ndarray, np.ndarray]:
    """Return a column's distinct labels as text, and each row's position among them."""
    if not isinstance(column, np.ndarray):
        return np.array(column.categories, str), column.codes
    values, codes = np.unique(column, return_inverse=True)
    return np.array([f"{v:.0f}" if v % 1 == 0 else str(v) for v in values.tolist()]), codes


def _values(models: pd.DataFrame, y: pd.Series, path: Path) -> Predictions:
    for name, column in (*models.items(), (y.name, y)):
        if column.dtype.kind != "f":
            raise TableError(f"{path}: column {name!r} holds text, but regression needs numbers.")
    values, truth = models.to_numpy().T, y.to_numpy()
    # Numbers of rows, folds or groups: whole, far from the target, and unrelated to it.
    is_far = np.square(values - truth).mean(axis=1) > 4 * truth.var()
    is_whole, centred = ~(values % 1).any(axis=1), values - values.mean(axis=1, keepdims=True)
    is_unrelated = (
        np.abs(centred @ (truth - truth.mean()))
        < 0.3 * len(truth) * values.std(axis=1) * truth.std()
    )
    _refuse_others(path, models.columns[is_far & is_whole & is_unrelated].tolist())
    return Predictions(models.columns.to_numpy(), values, truth, True)


def _labels(models: dict[str, Any], y: pd.Series, sheet: Sheet) -> Predictions:
    known, answers = set(y), []
    alike = set(map(loose_key, known))
    for name, column in models.items():
        labels, codes = _spelt(column)
        is_foreign = np.array([label not in known for label in labels.tolist()])
        if is_foreign.any():
            share = is_foreign[codes].mean()
            # The target can lack a rare class, but a model coded otherwise lacks one in turn.
            is_recoded = share > 0.1 and not known <= set(labels.tolist())
            if (
                share > 0.5
                or is_recoded
                or alike & set(map(loose_key, labels[is_foreign].tolist()))
            ):
                row = int(is_foreign[codes].argmax())
                raise TableError(
                    f"{sheet.path}, {sheet.line(row)}: column {name!r} says "
                    f"{str(labels[codes[row]])!r}, which {y.name!r} never does. Spell the labels "
                    "alike, leave the column out with --drop, or give --task regression."
                )
        answers.append(labels[codes])
    return Predictions(np.array(list(models), object), np.array(answers), y.to_numpy(str))


def _probabilities(
    models: pd.DataFrame, y: pd.Series, positive: str | None, sheet: Sheet
) -> Predictions:
    path = sheet.path
    for name, column in models.items():
        if not _are_probabilities(column):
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
            is_off = np.abs(probabilities.sum(axis=2) - 1) > ROUNDING
            if len(classes) == 2 and joiner != ":" and (is_off.mean(axis=1) > 0.5).all():
                break  # models that are numbered like the classes, as by their seeds
            for model, row in np.argwhere(is_off)[:1]:
                raise TableError(
                    f"{path}, {sheet.line(row)}: the probabilities of {names[model]!r} add up to "
                    f"{probabilities[model, row].sum():.3g}, not 1."
                )
            return Predictions(np.array(names, object), probabilities, y.to_numpy(str))
    if len(classes) > 2:
        raise TableError(
            f"{path}: with {len(classes)} classes, each model needs a column of probabilities for "
            f"each, named like 'MODEL:{classes[0]}'. For values, give --task regression."
        )
    return _of_two_classes(models, y, classes, positive, path)


def _of_two_classes(
    models: pd.DataFrame, y: pd.Series, classes: list[str], positive: str | None, path: Path
) -> Predictions:
    """Read columns as probabilities of `positive`, or else of the later label, as in sklearn."""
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
