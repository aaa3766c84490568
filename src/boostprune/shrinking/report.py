"""What shrinking saved, and what it cost."""

import math
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from boostprune.scoring.estimate import Estimate
from boostprune.scoring.footprint import latency, row_latency
from boostprune.scoring.metrics import ROOT_BRIER
from boostprune.shrinking import sizes
from boostprune.shrinking.diagnosis import declares_class_weights
from boostprune.shrinking.features import Features
from boostprune.shrinking.monotone import signs_by_name
from boostprune.shrinking.objective import Labels
from boostprune.shrinking.outputs.each import table_of_outputs
from boostprune.shrinking.task import Task
from boostprune.shrinking.write import Result
from boostprune.trees.formats.base import Format
from boostprune.trees.size import count_leaves
from boostprune.trees.tree_sum import TreeSum

_LISTED, _LAID_OUT, _TIMED_ROWS = 20, 300_000, 7
_FORMATS = dict.fromkeys(["leaves", "trees", "bytes"], "{:,}") | {
    "flash": "{:,.0f}",
    "comparisons": "{:,.1f}",
    "latency": "{:.3g}",
    "row_latency": "{:,.0f}",
}
_HEADINGS = {"latency": "µs a row", "row_latency": "µs alone", "interval": "±"}
_TIMES = (
    '"µs a row" is the trees\' time in a batch, and "µs alone" that of one row through the whole '
    "model."
)


@dataclass(frozen=True)
class ShrinkReport:
    """A model before and after `shrink`. Printing it gives a short table.

    Attributes
    ----------
    table : DataFrame
        The rows "before" and "after" give `leaves`, `trees`, the `comparisons` that a row of X
        passes on average, the `bytes` of the library's own file, the `flash` that its C header
        takes at most (NaN if it has none), the `latency` in microseconds a row of a batch, the
        `row_latency` in microseconds for a single row, the `score`, and half its 95% `interval`.
        Only `row_latency` includes a pipeline's other steps, and any other wrapper. Comparisons
        that have no limit are counted on at most 50,000 rows.
    difference, difference_interval : float
        The score after less the score before, and half the paired 95% interval of that.
    scoring : str or callable
    rows : str
        Which rows were scored.
    note : str
        What else to know, such as why the result is only a copy, or "".
    features : tuple
        The names, or else the positions, of the features that the small model still uses. For a
        pipeline, they are columns of X.
    monotone : dict or None
        The features in which it is monotone, with 1 if its prediction rises and -1 if it falls.
    outputs : DataFrame or None
        For each of several outputs, its `scoring`, its score `before` and `after`, their
        `difference` with its `interval`, and its `leaves` if it has trees of its own.
    """

    table: pd.DataFrame
    difference: float
    difference_interval: float
    scoring: Any
    rows: str
    note: str = ""
    features: tuple = ()
    monotone: dict | None = None
    outputs: pd.DataFrame | None = None

    def __str__(self) -> str:
        formats = {name: _FORMATS.get(name, "{:.5g}").format for name in self.table}
        shown = self.table.apply(lambda column: column.map(formats[column.name]))
        lines = [
            shown.rename(columns=_HEADINGS).to_string(),
            *([_TIMES] if "row_latency" in shown else []),  # which a stored report can lack
            f"The score is {self.scoring}, on {self.rows}; higher is better.",
            f"It changes by {self.difference:+.3g} ± {self.difference_interval:.2g} (paired, 95%).",
        ]
        if self.outputs is not None:
            lines.append(self.outputs.to_string(float_format="{:.4g}".format))
        if self.features:
            lines.append(f"It uses {len(self.features)} features: {_listed(self.features)}.")
        if self.monotone:
            signed = [f"{name} ({sign:+d})" for name, sign in self.monotone.items()]
            lines.append(f"It is monotone in {_listed(signed)}.")
        return "\n".join([*lines, self.note]).strip("\n")


def make_report(result: Result) -> ShrinkReport:
    """Measure a result beside its original, by the first of the budget's scorings."""
    choice, task, small = result.choice, result.choice.task, result.choice.tree_sum
    score, scoring, calibration = task.scores[0], task.budget.scorings[0], task.calibration
    name, scored, before, after = score.name, _scored(task), score.original, score(small)
    if calibration and isinstance(labels := score.objective, Labels):
        name, scored = scoring or ROOT_BRIER, "the validation rows"
        before, after = calibration.scores(result.model, labels.rows, name, task.budget.positive)
    writer = task.format if choice.trees is None else task.writer
    table = pd.DataFrame(
        [
            measure_original(task, before),
            measure(task, writer, result.core, result.model, small, after),
        ],
        ["before", "after"],
    )
    if task.budget.size is not None:
        table["bytes"] = [sizes.n_bytes(task, core) for core in (task.shell.core, result.core)]
    notes = choice.warnings + choice.notes
    if calibration and not calibration.folds.is_whole:
        n_leaves = count_leaves(calibration.folds.model)
        notes += (f"The sizes before are of one fold. All have {n_leaves:,} leaves.",)
    features, change = Features(task.training.rows), after - before
    signs = signs_by_name(features, task.limits.monotone)
    if signs and (task.shell.steps or task.shell.target_transformer is not None):
        notes += ("The steps around the trees are known to keep that order only on X's values.",)
    return ShrinkReport(
        table,
        change.value,
        change.margin() if choice.trees is None else change.safe_margin(),
        name,
        scored,
        "\n".join(notes),
        _used(task, features, small),
        signs,
        table_of_outputs(task, small),
    )


def measure_original(task: Task, score: Estimate) -> dict[str, Any]:
    """Return the original's row of a report or a curve."""
    core = task.shell.core
    whole = task.calibration.folds.model if task.calibration else task.shell.rebuild(core)
    return measure(task, task.format, core, whole, task.original, score)


def measure(
    task: Task, model_format: Format, core: Any, whole: Any, trees: TreeSum, score: Estimate
) -> dict[str, Any]:
    """Return one row of a report or a curve.

    `whole` is the library's `core` within the original's wrappers, or None if they cannot hold it.
    """
    X = next(task.held_out.rows.table.blocks()).inner
    is_retrained = model_format is not task.format and model_format is not task.writer
    is_limited = task.budget.max_comparisons is not None and trees is not task.original
    counter = task.comparisons if is_limited else task.comparisons.on_a_sample
    return {
        "leaves": trees.n_leaves,
        "trees": len(trees.trees),
        "comparisons": counter(trees, model_format if is_retrained else None),
        "bytes": model_format.n_bytes(core),
        "flash": _flash(task, model_format, trees),
        "latency": latency(partial(model_format.outputs, core), X),
        "row_latency": math.nan if whole is None else _alone(task, model_format, core, whole),
        "score": score.value,
        "interval": score.margin(),
    }


def _alone(task: Task, model_format: Format, core: Any, whole: Any) -> float:
    rows = task.held_out.rows
    tables = [rows.table.take(np.array([row])) for row in rows.spaced(_TIMED_ROWS)]
    if whole is core:  # which can be a booster, with its own way to be asked
        return row_latency(partial(model_format.outputs, core), [row.inner for row in tables])
    return row_latency(getattr(whole, "predict_proba", whole.predict), [row.X for row in tables])


def _flash(task: Task, model_format: Format, trees: TreeSum) -> float:
    try:
        return sizes.flash(task, trees, model_format) if trees.n_leaves <= _LAID_OUT else math.nan
    except (TypeError, ValueError):  # the model cannot be exported
        return math.nan


def _used(task: Task, features: Features, model: TreeSum) -> tuple:
    columns = set(model.used_columns.tolist())
    used = features.behind(columns) if features.is_piped else sizes.features_used(task, model)
    return tuple(features.names[feature] for feature in used)


def _scored(task: Task) -> str:
    """Say on which rows, and how, the report's score is taken."""
    objective, is_own = task.scores[0].objective, task.budget.scorings[0] is None
    is_weighted = is_own and objective.class_weights is not None
    is_declared = declares_class_weights(task.format)
    details = {
        "as the mean over the outputs": task.format.is_several,
        "against the original's answers": not isinstance(objective, Labels),
        "as the excess over the original's own loss": is_own and not isinstance(objective, Labels),
        "with the model's class weights": is_weighted and is_declared,
        "with class weights inferred from y": is_weighted and not is_declared,
        "on the transformed target": is_own and task.shell.target_transformer is not None,
        "with shares of the vote as the original's probabilities": task.format.counts_votes,
        "before calibration": task.calibration is not None,
    }
    rows = "synthetic rows near those of X" if task.validation is None else "the validation rows"
    return ", ".join([rows, *(detail for detail, applies in details.items() if applies)])


def _listed(items: Any) -> str:
    return ", ".join(map(str, items[:_LISTED])) + ", ..." * (len(items) > _LISTED)
