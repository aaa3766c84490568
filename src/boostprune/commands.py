"""`boostprune compare` and `boostprune select`."""

import sys
from argparse import Namespace
from pathlib import Path

import pandas as pd

from boostprune.core.checks import check_between, check_count
from boostprune.core.files import atomic
from boostprune.core.voting import vote
from boostprune.data.table import load_table
from boostprune.pruning.problem import Problem
from boostprune.pruning.registry import find_pruner
from boostprune.pruning.select import select as select_members
from boostprune.study.plugins import load_plugins
from boostprune.study.prediction_table import load_predictions
from boostprune.study.tidy import write_csv


def compare(given: Namespace) -> None:
    """Cross-validate, print the table, and write it with the curve."""
    from tqdm import tqdm

    from boostprune.study.cross_validation import BASELINE, cross_validate, summarise_splits

    load_plugins(given.plugins)
    for method in given.methods:
        find_pruner(method)
    check_count("--members", given.members, 2)
    check_count("--folds", given.folds, 2)
    check_count("--repeats", given.repeats)
    if isinstance(given.k, int):
        check_count("-k", given.k, 1, given.members)
    else:
        check_between("A fractional -k", given.k, 0, 1)
    X, y = load_table(
        given.file, given.target, **_pick(given, "drop nominal keep separator decimal")
    )
    folder = given.output or Path(f"{given.file.stem}-comparison")
    folder.mkdir(parents=True, exist_ok=True)  # fail before the work, not after it
    n_nominal = X.shape[1] - X.select_dtypes("number").shape[1]
    print(
        f"{len(X)} rows, {X.shape[1]} features ({n_nominal} nominal), "
        f"{X.isna().sum().sum()} missing cells, {y.nunique()} classes"
    )
    settings = _pick(given, "ensemble k methods folds repeats seed")
    running = cross_validate(X, y, n_members=given.members, **settings)
    splits = pd.concat(tqdm(running, total=given.folds * given.repeats, unit="split", leave=False))
    summary = summarise_splits(splits, given.folds)
    curve = splits.groupby(["method", "k"], as_index=False)[["test_error", "agreement"]].mean()
    for name, table in (("splits", splits), ("summary", summary), ("curve", curve)):
        write_csv(folder / f"{name}.csv", table)
    _plot_curve(curve, folder / "curve.png")

    shown = summary[["method", "k"]].replace({BASELINE: "train k members"})
    shown["error (%)"] = summary["test_error"].map("{:.2f}".format)
    for reference, title in (("full", "vs full"), (BASELINE, "vs training k")):
        pairs = summary[[f"vs_{reference}", f"vs_{reference}_interval"]].itertuples(index=False)
        shown[title] = [f"{mean:+.2f} ± {half:.2f}" for mean, half in pairs]
        shown.loc[summary["method"] == reference, title] = ""
    print(shown.to_string(index=False))
    print("Differences are in points, with paired 95% intervals. Lower is better.")
    print(f"Tables and the curve are in {folder}")


def _plot_curve(curve: pd.DataFrame, path: Path) -> None:
    from boostprune.study import style

    figure, ((axes,),) = style.panels(1, 1, (7, 4))
    for method in style.in_order(curve["method"]):
        own = curve[curve["method"] == method]
        if method == "full":
            axes.axhline(own["test_error"].iloc[-1], **style.line(method))
        else:
            axes.plot(own["k"], own["test_error"], ms=4, **style.line(method))
    axes.set(xlabel="Members kept", ylabel="Cross-validated error (%)")
    style.legend_below(figure, 3)
    with atomic(path) as temporary:
        figure.savefig(temporary, dpi=150)


def select(given: Namespace) -> None:
    """Print the names of the chosen columns, one a line."""
    load_plugins(given.plugins)
    if given.output and given.output.exists() and given.output.samefile(given.file):
        raise ValueError("--output would overwrite the predictions.")
    models, y = load_predictions(given.file, given.target, **_pick(given, "drop separator decimal"))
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


def _pick(given: Namespace, names: str) -> dict:
    return {name: getattr(given, name) for name in names.split()}
