"""`boostprune compare`: cross-validate pruners on a table."""

from argparse import Namespace
from contextlib import ExitStack
from itertools import count
from pathlib import Path

import numpy as np
import pandas as pd
from tqdm import tqdm

from boostprune.cli.cross_validation import BASELINE, cross_validate, summarise_splits
from boostprune.cli.labels import positive_label
from boostprune.cli.outputs import check_outputs
from boostprune.cli.parser import COMPARED, READING, pick
from boostprune.core.checks import check_between, check_count
from boostprune.core.files import atomic
from boostprune.data.table import load_table
from boostprune.output import style
from boostprune.output.tidy import write_csv
from boostprune.pruning.plugins import load_plugins
from boostprune.pruning.registry import find_pruner
from boostprune.scoring.scorer import Scorer

FILES = ("splits.csv", "summary.csv", "curve.csv", "curve.png", "source.txt")


def run(given: Namespace) -> None:
    """Cross-validate, print the table, and write it with the curve."""
    load_plugins(given.plugins)
    methods = given.methods or [*COMPARED, *["hill_climb"] * bool(given.scoring)]
    for method in methods:
        find_pruner(method).check_pool(method, given.members, is_regression=False)
    check_count("--seed", given.seed, 0)
    check_count("--members", given.members, 2)
    check_count("--folds", given.folds, 2)
    check_count("--repeats", given.repeats)
    if isinstance(given.k, int):
        check_count("-k", given.k, 1, given.members)
    else:
        check_between("A fractional -k", given.k, 0, 1)
    folder = given.output or _free_folder(given.file)
    check_outputs([folder / name for name in FILES], [given.file, *map(Path, given.plugins)])
    X, y = load_table(given.file, given.target, **pick(given, f"{READING} nominal keep"))
    positive = positive_label(given, np.unique(y))
    if len(y) < given.folds:
        raise ValueError(f"{len(y)} rows cannot fill --folds {given.folds}.")
    Scorer(given.scoring, np.unique(y), None, y, positive=positive)  # for its checks
    n_categorical = X.shape[1] - X.select_dtypes("number").shape[1]
    print(
        f"{len(X)} rows, {X.shape[1]} features ({n_categorical} categorical), "
        f"{X.isna().sum().sum()} missing cells, {y.nunique()} classes"
    )
    settings = pick(given, "ensemble k folds repeats seed scoring")
    running = cross_validate(
        X, y, n_members=given.members, methods=methods, positive=positive, **settings
    )
    splits = pd.concat(tqdm(running, total=given.folds * given.repeats, unit="split", leave=False))
    summary = summarise_splits(splits, given.folds)
    measures = splits.columns.intersection(["test_error", "agreement", "score"])
    curve = splits.groupby(["method", "k"], as_index=False)[measures].mean()
    with ExitStack() as stack:  # all are written before any replaces an older one
        *tables, picture, source = (stack.enter_context(atomic(folder / name)) for name in FILES)
        for path, table in zip(tables, (splits, summary, curve), strict=True):
            write_csv(path, table)
        _plot_curve(curve, picture, given.scoring)
        source.write_bytes(bytes(given.file.resolve()) + b"\n")

    shown = summary[["method", "k"]].replace({BASELINE: "train k members"})
    prefix, digits = ("score_", 4) if given.scoring else ("", 2)
    shown["error (%)"] = summary["test_error"].map("{:.2f}".format)
    if given.scoring:
        shown[given.scoring] = summary["score"].map("{:.4f}".format)
    for reference, title in (("full", "vs full"), (BASELINE, "vs training k")):
        column = f"{prefix}vs_{reference}"
        pairs = summary[[column, f"{column}_interval"]].itertuples(index=False)
        shown[title] = [f"{mean:+.{digits}f} ± {half:.{digits}f}" for mean, half in pairs]
        shown.loc[summary["method"] == reference, title] = ""
    print(shown.to_string(index=False))
    unit, better = (given.scoring, "Higher") if given.scoring else ("points", "Lower")
    print(f"Differences are in {unit}, with paired 95% intervals. {better} is better.")
    print(f"Tables and the curve are in {folder}")


def _free_folder(table: Path) -> Path:
    """Return NAME-comparison, with a number added if that holds the results of another table."""
    for number in count(1):
        folder = Path(f"{table.stem}-comparison" + f"-{number}" * (number > 1))
        source = folder / FILES[-1]
        if not folder.exists() or (
            source.is_file() and source.read_bytes() == bytes(table.resolve()) + b"\n"
        ):
            break
    return folder


def _plot_curve(curve: pd.DataFrame, path: Path, scoring: str | None) -> None:
    quantity = "score" if scoring else "test_error"
    figure, ((axes,),) = style.panels(1, 1, (7, 4))
    for method in style.in_order(curve["method"]):
        points = curve[curve["method"] == method]
        if method == "full":
            axes.axhline(points[quantity].iloc[-1], **style.line(method))
        else:
            axes.plot(points["k"], points[quantity], ms=4, **style.line(method))
    axes.set(xlabel="Members kept", ylabel=f"Cross-validated {scoring or 'error (%)'}")
    style.legend_below(figure, 3)
    figure.savefig(path, dpi=150)
