"""Read a table as the rows that a saved model expects."""

import sys
from argparse import Namespace
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from boostprune.cli import model_categories as categories
from boostprune.cli.parser import READING, pick
from boostprune.core.wrappers import Shell
from boostprune.data.columns import find_column
from boostprune.data.roles import as_target
from boostprune.data.table import open_table
from boostprune.trees.formats.base import Format, category_key


class RowReader:
    """Features go by name if the model has names, and otherwise by order.

    The first table that is read settles the categories of a model that does not list them.
    """

    def __init__(self, model: Any, shell: Shell, model_format: Format, given: Namespace) -> None:
        self.shell, self.format, self.given = shell, model_format, given
        self.names = (
            list(getattr(model, "feature_names_in_", ()))
            if shell.steps
            else model_format.feature_names
        )
        self.inferred: dict[int, list] = {}
        self.labels: np.ndarray | None = None  # a table's, if they were taken for 0, 1 and so on

    def read(self, path: Path, with_labels: bool = True) -> dict[str, Any]:
        """Return the rows under the keys of `validation`, and any labels for a report as "by"."""
        given, outputs = self.given, self._outputs()
        has_classes = self.format.each_output[0].classes is not None
        options = pick(given, f"{READING} keep nominal")
        converter, targets = open_table(path, given.target, has_classes=has_classes, **options)
        cells = converter.sheet.columns
        extras = {
            role: [find_column(cells, column) for column in columns]
            for role, columns in (
                ("sample_weight", given.weight and [given.weight]),
                ("offset", given.offset),
            )
            if columns
        }
        labelled = {
            role: find_column(cells, column)
            for role, column in (("groups", given.groups), ("by", given.by))
            if column
        }
        texts = {role: categories.Spelt.of(cells[n]).by_row() for role, n in labelled.items()}
        others = [*targets, *(name for names in extras.values() for name in names)]
        features = [find_column(cells, name) for name in self.names or ()]
        features = features or [n for n in cells if n not in (*others, labelled.get("groups"))]
        if not self.names and len(features) > self.format.n_features:
            features = [name for name in features if name != labelled.get("by")]
        if not self.shell.steps and len(features) != self.format.n_features:
            raise ValueError(
                f"{path} has {len(features)} columns of features, but the model has "
                f"{self.format.n_features} and no names. Leave out the others with --drop."
            )
        spelt = cache(lambda place: categories.Spelt.of(cells[features[place]]))
        if self.shell.steps:
            lists = categories.of_encoders(self.shell.steps[0], self.names or [])
        else:
            lists = self.format.categories(
                lambda place: spelt(place).filled(self.format.takes_text)
            )
        listed = {features[place]: spelt(place) for place in lists}
        converter.sheet.columns = {
            n: cells[n] for n in cells if n in {*features, *others} - set(listed)
        }
        columns, sheet, labelled_outputs = converter.convert(), converter.sheet, []
        for target, output in zip(targets, outputs, strict=True):
            if (labels := columns[target]) is not None:
                is_fraction = output.takes_fractions and isinstance(labels, np.ndarray)
                task = "classification" if has_classes and not is_fraction else "regression"
                y: Any = as_target(pd.Series(labels, name=target), sheet, task, has_classes)
                labelled_outputs.append((y, output))
        converter.sheet.raise_doubts()
        for place, known in lists.items():
            name = features[place]
            known = (
                self.inferred.get(place, listed[name].sorted_values()) if known is None else known
            )
            columns[name] = listed[name].matched(
                known,
                f"{path}, column {name!r}",
                as_text=self.format.takes_text or bool(self.shell.steps),
                lists_all=not self.format.takes_text or bool(self.shell.steps),
            )
        X = pd.DataFrame(
            {
                place: self._feature(columns[name], place in lists, name, path)
                for place, name in enumerate(features)
            }
        )
        X.columns = self.names or features
        if (
            unlisted := [place for place, known in lists.items() if known is None]
        ) and not self.inferred:
            only = labelled_outputs[0][0] if len(labelled_outputs) == 1 else None
            self.inferred = self.format.guess_categories(X, only, unlisted, str(path))
            return self.read(path, with_labels)
        rows = {
            role: np.column_stack([_numbers(columns[n], n, path) for n in names]).squeeze()
            for role, names in extras.items()
        }
        X = X if self.names or lists else X.to_numpy()
        ys = {
            y.name: self._classes(y, output, X, path) if has_classes and y.dtype.kind != "f" else y
            for y, output in labelled_outputs
            if with_labels
        }
        labels = pd.DataFrame(ys) if len(ys) > 1 else next(iter(ys.values()), None)
        return rows | texts | {"X": X, "y": labels}

    def _outputs(self) -> Sequence[Format]:
        """Return a format for each --target. A model without trees may not say how many it has."""
        count, outputs = len(self.given.target or ()), self.format.each_output
        if not count or not (self.format.is_several or hasattr(self.format, "tree_sum")):
            return [self.format] * count
        if count != len(outputs):
            raise ValueError(
                f"Give --target once for each of the model's outputs, which number {len(outputs)}, "
                "in the order of training."
            )
        return outputs

    def _feature(self, column: Any, is_listed: bool, name: str, path: Path) -> Any:
        if is_listed or (self.shell.steps and not _is_boolean(column)):
            return column
        return _numbers(column, name, path)

    def _classes(self, y: pd.Series, output: Format, X: Any, path: Path) -> np.ndarray:
        """A booster knows only 0, 1 and so on.

        Those are taken for the sorted labels, if that fits.
        """
        assert output.classes is not None
        classes = output.classes.tolist()
        labels, codes = np.unique(y.to_numpy(), return_inverse=True)
        matches = categories.matches(list(map(str, labels)), classes)
        if None not in matches:
            return np.array(matches)[codes]
        if classes == list(range(len(labels))) and not self.format.is_several:
            outputs = self.format.outputs(self.format.model, self.shell.transform(X))
            if (
                pd.DataFrame(outputs).groupby(codes).mean().to_numpy().argmax(axis=0) == classes
            ).all():
                print(
                    f"{path}: taking {labels.tolist()[:20]} for the model's 0, 1, ...",
                    file=sys.stderr,
                )
                self.labels = labels
                return codes
        raise ValueError(
            f"{path}: {y.name!r} has the labels {labels.tolist()[:20]}, but the model's are "
            f"{classes[:20]}. Spell them alike, or use --drop in place of --target."
        )


def _is_boolean(column: Any) -> bool:
    keys = set(map(category_key, getattr(column, "categories", ())))
    return bool(keys) and keys <= {"true", "false"}


def _numbers(column: Any, name: str, path: Path) -> np.ndarray:
    if isinstance(column, np.ndarray):
        return column
    if _is_boolean(column):
        return np.append([1.0 * (category_key(c) == "true") for c in column.categories], np.nan)[
            column.codes
        ]
    if column.categories.dtype.kind == "f":
        return np.asarray(column, float)
    raise ValueError(f"{path}: column {name!r} holds text, but the model reads numbers there.")
