"""A comparison of two models with several outputs, which is one comparison for each output."""

import json
from collections.abc import Callable
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from boostprune.core.files import write_text
from boostprune.shrinking.checks.outputs import wrong_order
from boostprune.shrinking.comparison.answers import Answers
from boostprune.shrinking.comparison.matching import match_classes
from boostprune.shrinking.comparison.measures import read_labels
from boostprune.shrinking.comparison.result import ALL, FLIPS, Comparison, Verdict, number, shares
from boostprune.shrinking.outputs.units import is_constant
from boostprune.shrinking.rows import labels_by_output, output_names
from boostprune.trees.formats.base import columns_of

MOST_OUTPUTS = 200
_MAIN_METRICS = ("Log loss", "RMSE", "Accuracy")  # of which the overview shows the first it has


@dataclass(frozen=True)
class OutputComparisons:
    """What `compare_models` found for models with several outputs. It prints a line for each.

    `to_html(path)` and `to_json(path)` write all outputs to one file.

    Attributes
    ----------
    outputs : dict
        Each output's `Comparison`, by its name in `y`, or else by its position.
    metrics, changes, rows : DataFrame
        Those of all outputs, one below the other, with the column `output` in front.
    leaves : tuple
        Of each whole model, or None for one without trees.
    """

    outputs: dict[Any, Comparison]
    leaves: tuple
    of_whole: tuple[Verdict, ...] = ()  # on limits that are for all outputs together

    @property
    def metrics(self) -> pd.DataFrame:
        """The metrics of all outputs."""
        return self._stacked("metrics").reset_index(drop=True)

    @property
    def changes(self) -> pd.DataFrame:
        """The changes of all outputs."""
        return self._stacked("changes").reset_index(drop=True)

    @property
    def rows(self) -> pd.DataFrame:
        """The predictions of all outputs, under the index of X."""
        return self._stacked("rows")

    @property
    def verdicts(self) -> tuple[Verdict, ...]:
        """The verdicts on all outputs, each of which names its own."""
        return self.of_whole + tuple(
            replace(verdict, text=f"for the output {name}, {verdict.text}")
            for name, own in self.outputs.items()
            for verdict in own.verdicts
        )

    def __str__(self) -> str:
        n_rows = len(next(iter(self.outputs.values())).rows)
        return (
            f"{self.shown_outputs().to_string(index=False)}\n"
            f"Each output was compared on {n_rows:,} rows. `outputs` has the details by name."
        ) + "".join(f"\n{verdict}" for verdict in self.verdicts)

    def shown_outputs(self) -> pd.DataFrame:
        """Return each output's main metric, its flips and how far it moves, as text."""
        lines = []
        for name, own in self.outputs.items():
            line, whole = {"Output": str(name)}, own.changes.iloc[0]
            if len(own.metrics):
                shown = pd.concat([own.shown_metrics(ALL, kind) for kind in (True, False)])
                main = next(m for m in _MAIN_METRICS if m in shown["Metric"].tolist())
                line |= shown[shown["Metric"] == main].iloc[0].drop("Better is").to_dict()
            line |= shares(whole, {"flipped": FLIPS["flipped"]})
            if own.has_moves:
                line["Mean distance"] = number(whole["mean_distance"], ".3g")
            lines.append(line)
        return pd.DataFrame(lines).fillna("–")

    def to_html(self, path: str | Path) -> None:
        """Write one page, with an overview and a section for each output."""
        from boostprune.shrinking.comparison.page import page_of_outputs  # with matplotlib

        write_text(path, page_of_outputs(self))

    def to_json(self, path: str | Path) -> None:
        """Write `leaves`, `verdicts`, and under `outputs` what each output's `to_json` would."""
        each = [{"output": name} | own.as_dict() for name, own in self.outputs.items()]
        found = {
            "leaves": self.leaves,
            "verdicts": list(map(asdict, self.verdicts)),
            "outputs": each,
        }
        write_text(path, json.dumps(found, indent=1, ensure_ascii=False, default=str) + "\n")

    def _stacked(self, table: str) -> pd.DataFrame:
        tables = [getattr(own, table).copy() for own in self.outputs.values()]
        for name, own in zip(self.outputs, tables, strict=True):
            own.insert(0, "output", [name] * len(own))
        return pd.concat(tables)


def compare_each(
    old: Answers,
    new: Answers,
    y: Any,
    leaves: tuple,
    compare: Callable[[Answers, Answers, Any], Comparison],
    labels: Any = None,
) -> OutputComparisons:
    """Compare the outputs in their order, given how to compare one on its column of y."""
    count, other = len(old.parts) or 1, len(new.parts) or 1
    if count != other:
        raise ValueError(f"The models have different tasks: {count} and {other} outputs.")
    if count > MOST_OUTPUTS:
        raise ValueError(f"The models have {count:,} outputs; the limit is {MOST_OUTPUTS}.")
    columns = [None] * count if y is None else columns_of(labels_by_output(y, count, "y"))
    if y is not None:
        _check_order(old, new, columns, labels, output_names(y))
    names, found = output_names(y) or range(count), {}
    for name, before, after, column in zip(names, old.parts, new.parts, columns, strict=True):
        try:
            found[name] = compare(before, after, column)
            if _are_one_constant(before, after) and not found[name].rows["flipped"].any():
                found[name] = compare(before, replace(after, outputs=before.outputs), column)
        except ValueError as error:
            raise ValueError(f"For the output {name!r}: {error}") from None
    return OutputComparisons(found, leaves)


def _check_order(old: Answers, new: Answers, columns: list, labels: Any, names: tuple) -> None:
    """Refuse columns in another order than the old model's, since any model could match it then."""
    answers, truths = [], []
    for before, after, column in zip(old.parts, new.parts, columns, strict=True):
        try:
            before, _, classes, _ = match_classes(before, after, labels)
            y = read_labels(column, before, classes)
        except ValueError:  # which the comparison of that output raises too, with its name
            return
        answers.append(before.outputs)
        if classes is None:
            truths.append(y[:, None])
        elif y.dtype.kind == "f":
            truths.append(np.column_stack([1 - y, y]))
        else:
            truths.append(np.eye(len(classes))[y])
    if problem := wrong_order(answers, truths, names):
        raise ValueError(problem)


def _are_one_constant(old: Answers, new: Answers) -> bool:
    """Whether two models give one value to all rows, and differ only by their rounding."""
    both, readers = np.vstack([old.outputs, new.outputs]), filter(None, (old.reader, new.reader))
    return old.classes is None and any(is_constant(reader.format, both) for reader in readers)
