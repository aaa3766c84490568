"""`boostprune select`: pick columns from a table of predictions."""

import sys
from argparse import Namespace

import pandas as pd

from boostprune.cli.parser import pick
from boostprune.core.plugins import load_plugins
from boostprune.core.tidy import write_csv
from boostprune.core.voting import vote
from boostprune.data.predictions import load_predictions
from boostprune.pruning.problem import Problem
from boostprune.pruning.select import select as select_members


def run(given: Namespace) -> None:
    """Print the names of the chosen columns, one a line."""
    load_plugins(given.plugins)
    if given.output and given.output.exists() and given.output.samefile(given.file):
        raise ValueError("--output would overwrite the predictions.")
    models, y = load_predictions(given.file, given.target, **pick(given, "drop separator decimal"))
    problem = Problem(models.to_numpy(dtype=str).T, y.to_numpy(dtype=str))
    chosen = select_members(problem, given.k, given.method, given.seed)
    names = pd.Series(models.columns[chosen.indices])
    weights = 1.0 if chosen.weights is None else chosen.weights
    if given.output:
        # A spreadsheet would run a name that starts like a formula.
        inert = names.mask(names.str.match(r"[=+\-@\t\r]"), "'" + names)
        write_csv(given.output, pd.DataFrame({"model": inert, "weight": weights}))
    lines = names if chosen.weights is None else names + "\t" + [f"{w:g}" for w in chosen.weights]
    print("\n".join(lines))
    kept = 100 * (vote(problem.codes[chosen.indices], chosen.weights) != problem.y_codes).mean()
    every = 100 * (vote(problem.codes) != problem.y_codes).mean()
    print(
        f"Objective {chosen.objective:.4f}{', proven optimal' * chosen.proven}. The vote errs on "
        f"{kept:.2f}% of these rows (all {problem.n_members} models: {every:.2f}%). That is "
        "optimistic, since the same rows chose them.",
        file=sys.stderr,
    )
