"""`boostprune select`: pick columns from a table of predictions."""

import re
import sys
from argparse import Namespace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from boostprune.cli.labels import positive_label
from boostprune.cli.outputs import check_outputs
from boostprune.cli.parser import READING, pick
from boostprune.core.checks import check_count
from boostprune.data.predictions import Predictions, load_predictions
from boostprune.output.tidy import write_csv
from boostprune.pruning.checks import MAX_MEMBERS
from boostprune.pruning.harm import (
    CLEARLY,
    no_worse_than_best,
    score_members,
    warn_if_worse_than_first,
)
from boostprune.pruning.plugins import load_plugins
from boostprune.pruning.problem import Problem
from boostprune.pruning.registry import find_pruner
from boostprune.pruning.select import select as select_members
from boostprune.pruning.selection import Selection
from boostprune.scoring.metrics import REGRESSION_METRICS
from boostprune.scoring.scorer import Scorer

_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028\u2029]")  # which would break a line or its tab


def run(given: Namespace) -> None:
    """Print the names of the chosen models, one a line, with any vote weights."""
    load_plugins(given.plugins)
    check_count("--seed", given.seed, 0)
    check_outputs([given.output], [given.file, *map(Path, given.plugins)])
    task = given.task or ("regression" if given.scoring in REGRESSION_METRICS else None)
    reading = pick(given, READING)
    table = load_predictions(given.file, given.target, task, given.positive, MAX_MEMBERS, **reading)
    check_count("-k", given.k, 1, len(table.names))
    problem = _problem(table)
    classes = None if problem.is_regression else problem.classes
    positive = None if classes is None else positive_label(given, classes)
    scorer = Scorer(given.scoring, classes, None, problem.y, positive=positive)
    chosen = _choose(problem, scorer, given)
    warn_if_worse_than_first(problem, chosen, scorer)

    names = pd.Series(table.names[chosen.indices])
    weights = 1.0 if chosen.weights is None else chosen.weights
    if given.output:
        write_csv(given.output, pd.DataFrame({"model": names, "weight": weights}))
    names = names.map(lambda name: _CONTROL.sub(lambda found: ascii(found[0])[1:-1], name))
    lines = names if chosen.weights is None else names + "\t" + [f"{w:g}" for w in chosen.weights]
    print("\n".join(lines))
    print(_summary(problem, scorer, chosen), file=sys.stderr)


def _problem(table: Predictions) -> Problem:
    if table.is_regression:
        return Problem(table.answers, table.y, task="regression")
    if table.answers.ndim == 2:
        return Problem(table.answers, table.y)
    labels = table.classes[table.answers.argmax(axis=2)]
    return Problem(labels, table.y, probabilities=table.answers, classes=table.classes)


def _choose(problem: Problem, scorer: Scorer, given: Namespace) -> Selection:
    method = "hill_climb" if given.method == "auto" else given.method
    options: dict[str, Any] = {"scoring": scorer} if given.scoring else {}
    if given.scoring and "scoring" not in find_pruner(method).options:
        raise ValueError(f"--method {method} would ignore --scoring. Use --method hill_climb.")
    has_only_labels = not problem.is_regression and problem.probabilities is None
    if given.method != "auto" or given.scoring or not has_only_labels:
        chosen = select_members(problem, given.k, method, given.seed, **options)
        return no_worse_than_best(problem, chosen, scorer) if given.method == "auto" else chosen
    # A plain vote. g̃ overfits less, but is misled by members of unlike strength.
    by_cost = select_members(problem, given.k, "tabu", given.seed)
    climbed = select_members(problem, given.k, "hill_climb", max_repeats=0)
    first, second = (score_members(problem, scorer, s.indices) for s in (climbed, by_cost))
    return climbed if (first - second).is_surely_above(0, CLEARLY) else by_cost


def _summary(problem: Problem, scorer: Scorer, chosen: Selection) -> str:
    kept = score_members(problem, scorer, chosen.indices, chosen.weights).value
    every = score_members(problem, scorer, np.arange(problem.n_members)).value
    result = (
        f"They score {kept:.4f} ({scorer.scoring}) on these rows (all {{}} models: {every:.4f})"
    )
    if scorer.scoring == "accuracy":
        result = f"The vote errs on {1 - kept:.2%} of these rows (all {{}} models: {1 - every:.2%})"
    return (
        f"Objective {chosen.objective:.4f}{', proven optimal' * chosen.proven}. "
        f"{result.format(problem.n_members)}. That is optimistic, since the same rows chose them."
    )
