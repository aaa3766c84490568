"""Shrink a fitted tree model into a smaller one of its own library."""

import copy
import math
from collections.abc import Callable
from functools import partial
from typing import Any

import pandas as pd
from threadpoolctl import threadpool_limits
from tqdm import tqdm

from boostprune.core.checks import check_between, check_count
from boostprune.core.warn import warn
from boostprune.core.wrappers import unwrap
from boostprune.shrinking.report import ShrinkReport, measure
from boostprune.shrinking.run import Judge, Shrinking
from boostprune.trees.formats.dispatch import open_model
from boostprune.trees.tree_sum import TreeSum

RELATIVE_TOLERANCE = 0.02
CONFIDENCE = 0.95


def shrink(
    model: Any,
    X: Any,
    y: Any = None,
    *,
    max_leaves: int | None = None,
    max_bytes: int | None = None,
    validation: tuple | None = None,
    scoring: Any = None,
    tolerance: float | None = None,
    relative_tolerance: float | None = None,
    sample_weight: Any = None,
    form: str = "same",
    n_jobs: int = 2,
    progress: bool = False,
    random_state: Any = None,
    return_report: bool = False,
) -> Any:
    """Cut, regrow and refit the trees of a model, which is left unchanged.

    Give one budget: `max_leaves`, `max_bytes`, or a tolerance on `validation` rows.

    Parameters
    ----------
    model : fitted model
        Of XGBoost, LightGBM or CatBoost, or scikit-learn's gradient boosting, histogram gradient
        boosting, random forest or extra trees: alone, or ending a pipeline or a search.
    X, y : array-like
        Usually the training rows. Without `y`, only the model is imitated.
    max_leaves : int, optional
        Of all trees together.
    max_bytes : int, optional
        Of the library's own file, or of a pickle for scikit-learn.
    validation : (X, y) or (X, y, sample_weight), optional
        Rows that trained nothing. They decide a tolerance, choose between models of one size, and
        are the ones that the report scores.
    scoring : str or callable, optional
        Any scikit-learn scorer. The default is minus the RMSE, of a classifier's probabilities.
    tolerance : float, optional
        The loss of score to accept, with 95% confidence. If no smaller model is shown to meet it,
        the result is a copy, with a warning.
    relative_tolerance : float, default 0.02
        The same, as a share of the model's score.
    sample_weight : array-like of shape (rows,), optional
        As in training. Class weights need not be given.
    form : {"same", "free"}
        "free" allows a form that gets smaller: a forest classifier becomes a
        `HistGradientBoostingClassifier`, and CatBoost's symmetric trees become depthwise ones,
        which it cannot export to ONNX.
    n_jobs : int
        Threads, of which two can be used. The result does not depend on it.
    progress : bool
        Whether to show a progress bar.
    random_state : int, Generator, RandomState or None
    return_report : bool
        Whether to return `(model, ShrinkReport)`.

    Returns
    -------
    model
        Of the same class, and usable without boostprune. A search gives its best estimator's class.

    Examples
    --------
    >>> from sklearn.datasets import load_diabetes
    >>> from sklearn.ensemble import GradientBoostingRegressor
    >>> X, y = load_diabetes(return_X_y=True)
    >>> large = GradientBoostingRegressor(random_state=0).fit(X, y)
    >>> count_leaves(shrink(large, X, y, max_leaves=60)) <= 60 < count_leaves(large) / 10
    True
    """
    budget = one_budget(
        validation is not None,
        max_leaves=max_leaves,
        max_bytes=max_bytes,
        tolerance=tolerance,
        relative_tolerance=relative_tolerance,
    )
    n_threads = 2 if n_jobs == -1 else check_count("n_jobs", n_jobs)
    run = Shrinking(model, X, y, sample_weight, form, random_state)
    judge = run.judge(run.training if validation is None else run.validation(validation), scoring)
    small, report = carry_out(run, judge, budget, n_threads, progress)
    return (small, report()) if return_report else small


def carry_out(
    run: Shrinking, judge: Judge, budget: tuple[str, Any], n_threads: int, progress: bool
) -> tuple[Any, Callable[[], ShrinkReport]]:
    """Return the small model in its wrappers, and a function that measures it."""
    # BLAS on one thread adds in one order, so the result does not depend on the machine's cores.
    with (
        threadpool_limits(1, "blas"),
        tqdm(unit=" steps", leave=False, disable=not progress) as bar,
    ):
        tree_sum, note = meet_budget(run, judge, *budget, n_threads, bar)
    if note and budget[0].endswith("tolerance"):
        warn(note)
    small = copy.deepcopy(run.shell.core) if tree_sum is None else run.write(tree_sum)
    return run.shell.rebuild(small), partial(_report, run, judge, small, tree_sum, note)


def count_leaves(model: Any) -> int:
    """Return the leaves of all trees that a model predicts with, for any that `shrink` takes."""
    return open_model(unwrap(model).core).tree_sum.n_leaves


def one_budget(
    has_validation: bool, spell: Callable[[str], str] = str, **budgets: Any
) -> tuple[str, Any]:
    """Return the name and the value of the budget that was given, or of the default.

    `spell` turns an argument's name into what the user typed.
    """
    given = {name: value for name, value in budgets.items() if value is not None}
    if len(given) > 1:
        raise ValueError(f"Give one budget, not {' and '.join(map(spell, given))}.")
    name, value = given.popitem() if given else ("relative_tolerance", RELATIVE_TOLERANCE)
    if name.startswith("max"):
        return name, check_count(spell(name), value)
    value = check_between(spell(name), value, 0, math.inf, ends=True)
    if not has_validation:
        raise ValueError(
            f"Give {spell('max_leaves')} or {spell('max_bytes')}, or else {spell('validation')} "
            "to decide a tolerance on: rows that trained nothing."
        )
    return name, value


def meet_budget(
    run: Shrinking, judge: Judge, name: str, budget: Any, n_threads: int = 1, bar: Any = None
) -> tuple[TreeSum | None, str]:
    """Return the tree sum that meets a budget, or None and the reason for keeping the original."""
    original = run.original
    whole = run.format.n_bytes(run.shell.core) if name == "max_bytes" else original.n_leaves
    if name.startswith("max") and whole <= budget:
        return None, f"The model is already within {name}, so this is a copy."
    smallest = run.writer.tree_sum.n_groups
    if name == "max_leaves" and budget < smallest:
        raise ValueError(f"max_leaves must be at least {smallest}, for a tree of each class.")
    if original.n_leaves == len(original.trees):
        return original.as_constant(), ""
    search = run.search
    search.n_threads = n_threads
    if bar is not None:
        search.tick = lambda n_leaves: (
            bar.set_postfix(leaves=n_leaves, refresh=False),
            bar.update(),
        )
    if judge.rows is not run.training:
        search.rate = lambda student: judge(student.model()).value
    if name == "max_leaves":
        small = search.at_most(budget).model()
        if judge.rows is run.training:
            return small, ""
        firsts = [own for own in search.models("first") if own.n_leaves <= budget]
        return max([small, *firsts[-1:]], key=lambda own: judge(own).value), ""
    if name == "max_bytes":
        return search.within_bytes(
            budget, lambda own: run.writer.n_bytes(run.write(own)), whole
        ), ""
    before = judge(original)
    if name == "tolerance":
        floor, limit = before, -budget
    else:
        floor, limit = before * (1 - math.copysign(1, before.value) * budget), 0.0
    found = search.smallest_that(
        lambda own: (judge(own) - floor).is_surely_above(limit, CONFIDENCE)
    )
    return found, "" if found else (
        f"{len(judge.scorer.y)} validation rows show no smaller model to be within {name}="
        f"{budget:g}, so this is a copy. Give more rows, a larger tolerance or max_leaves."
    )


def _report(
    run: Shrinking, judge: Judge, small: Any, tree_sum: TreeSum | None, note: str
) -> ShrinkReport:
    X, writer = judge.rows.inner, run.format if tree_sum is None else run.writer
    before, after = judge(run.original), judge.of_outputs(writer.outputs(small, X))
    rows = [
        measure(run.format, run.shell.core, run.original, X, before),
        measure(writer, small, tree_sum or run.original, X, after),
    ]
    scored = "the validation rows" if judge.rows is not run.training else "X, which flatters both"
    scored = "X, against the original's answers" if judge.rows.y is None else scored
    change, table = after - before, pd.DataFrame(rows, ["before", "after"])
    return ShrinkReport(table, change.value, change.margin(), judge.scorer.scoring, scored, note)
