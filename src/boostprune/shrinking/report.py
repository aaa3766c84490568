"""What shrinking saved, and what it cost."""

import math
from dataclasses import dataclass
from functools import partial
from typing import Any

import pandas as pd

from boostprune.scoring.estimate import Estimate
from boostprune.scoring.footprint import latency
from boostprune.scoring.metrics import ROOT_BRIER
from boostprune.shrinking.choice import Choice, Chooser
from boostprune.shrinking.diagnosis import declares_class_weights
from boostprune.shrinking.features import Features
from boostprune.shrinking.monotone import signs_by_name
from boostprune.shrinking.run import Shrinking
from boostprune.shrinking.scores import ModelScorer
from boostprune.trees.formats.base import Format
from boostprune.trees.tree_sum import TreeSum

_LISTED, _LAID_OUT = 20, 300_000
_FORMATS = dict.fromkeys(["leaves", "trees", "bytes"], "{:,}") | {
    "flash": "{:,.0f}",
    "latency": "{:.3g}",
}


@dataclass(frozen=True)
class ShrinkReport:
    """A model before and after `shrink`. Printing it gives a short table.

    Attributes
    ----------
    table : DataFrame
        The rows "before" and "after" give `leaves`, `trees`, the `bytes` of the library's own file,
        the `flash` that its C header takes at most (NaN if it has none),
        the `latency` in microseconds a row, the `score`, and half its 95% `interval`. Bytes and
        latency leave out a pipeline's other steps.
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
    """

    table: pd.DataFrame
    difference: float
    difference_interval: float
    scoring: Any
    rows: str
    note: str = ""
    features: tuple = ()
    monotone: dict | None = None

    def __str__(self) -> str:
        formats = {name: _FORMATS.get(name, "{:.5g}").format for name in self.table}
        shown = self.table.apply(lambda column: column.map(formats[column.name]))
        lines = [
            shown.rename(columns={"latency": "µs a row", "interval": "±"}).to_string(),
            f"The score is {self.scoring}, on {self.rows}; higher is better.",
            f"It changes by {self.difference:+.3g} ± {self.difference_interval:.2g} (paired, 95%).",
        ]
        if self.features:
            lines.append(f"It uses {len(self.features)} features: {_listed(self.features)}.")
        if self.monotone:
            signed = [f"{name} ({sign:+d})" for name, sign in self.monotone.items()]
            lines.append(f"It is monotone in {_listed(signed)}.")
        return "\n".join([*lines, self.note]).strip("\n")


def make_report(chooser: Chooser, choice: Choice, small: Any, whole: Any) -> ShrinkReport:
    """Measure a choice, whose native model is `small`, and `whole` within its wrappers."""
    run, scorer, is_copy = chooser.run, chooser.scorers()[0], choice.model is None
    if run.validation is None:  # on X, a model may only recall its training labels
        scorer = ModelScorer(run.between, run.objective, scorer.scoring, chooser.positive)
    model, rows = choice.model or run.original, scorer.rows
    name, scored, (before, after) = (
        scorer.name,
        _scored(run, scorer),
        (scorer.original, scorer(model)),
    )
    if run.calibrated and rows.truth is not None:
        name, scored = scorer.scoring or ROOT_BRIER, "the validation rows"
        before, after = run.calibrated.scores(whole, rows, name, chooser.positive)
    X = next(rows.blocks()).inner
    table = pd.DataFrame(
        [
            measure(run, run.format, run.shell.core, run.original, X, before),
            measure(run, run.format if is_copy else run.writer, small, model, X, after),
        ],
        ["before", "after"],
    )
    notes = choice.warnings + choice.notes
    if run.calibrated and not run.calibrated.is_whole:
        notes += (
            f"The sizes before are of one fold. All have {run.calibrated.n_leaves:,} leaves.",
        )
    if chooser.budget.size is not None:
        table["bytes"] = [chooser.n_bytes(native) for native in (run.shell.core, small)]
    features, change = Features(run.training), after - before
    return ShrinkReport(
        table,
        change.value,
        change.margin(),
        name,
        scored,
        "\n".join(notes),
        _used(run, features, model),
        signs_by_name(features, run.limits.monotone),
    )


def _used(run: Shrinking, features: Features, model: TreeSum) -> tuple:
    columns = set(model.used_columns.tolist())
    used = features.behind(columns) if features.is_piped else run.features_used(model)
    return tuple(features.names[feature] for feature in used)


def _scored(run: Shrinking, scorer: ModelScorer) -> str:
    is_own = scorer.scoring is None
    is_weighted = is_own and run.objective.class_weights is not None
    is_declared = declares_class_weights(run.format)
    details = {
        "against the original's answers": scorer.rows.truth is None,
        "with the model's class weights": is_weighted and is_declared,
        "with class weights inferred from y": is_weighted and not is_declared,
        "on the transformed target": is_own and run.shell.target_transformer is not None,
        "with shares of the vote as the original's probabilities": run.format.counts_votes,
        "before calibration": run.calibrated is not None,
    }
    rows = "synthetic rows near those of X" if run.validation is None else "the validation rows"
    return ", ".join([rows, *(detail for detail, applies in details.items() if applies)])


def _listed(items: Any) -> str:
    return ", ".join(map(str, items[:_LISTED])) + ", ..." * (len(items) > _LISTED)


def measure(
    run: Shrinking, form: Format, model: Any, tree_sum: TreeSum, X: Any, score: Estimate
) -> dict[str, Any]:
    """Return one row of a report or a curve, with the library's own bytes and latency."""
    return {
        "leaves": tree_sum.n_leaves,
        "trees": len(tree_sum.trees),
        "bytes": form.n_bytes(model),
        "flash": _flash(run, form, tree_sum),
        "latency": latency(partial(form.outputs, model), X),
        "score": score.value,
        "interval": score.margin(),
    }


def _flash(run: Shrinking, form: Format, tree_sum: TreeSum) -> float:
    try:
        return run.flash(tree_sum, form) if tree_sum.n_leaves <= _LAID_OUT else math.nan
    except (TypeError, ValueError):  # the model cannot be exported
        return math.nan
