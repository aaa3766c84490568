"""Compare two fitted models on the same rows."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
from scipy.stats import binomtest

from boostprune.core.checks import check_between, check_targets, check_weights, count_rows
from boostprune.scoring.ranking import query_codes
from boostprune.shrinking.comparison.answers import Answers, ask, main_reasons
from boostprune.shrinking.comparison.measures import Judged, decide, measures_for
from boostprune.shrinking.comparison.result import ALL, LARGE, QUANTILES, Comparison

MOST_GROUPS, EXPLAINED_ROWS = 200, 5000


def compare_models(
    before: Any,
    after: Any,
    X: Any,
    y: Any = None,
    *,
    by: Any = None,
    threshold: float | None = None,
    sample_weight: Any = None,
    offset: Any = None,
    groups: Any = None,
    missing: float | None = None,
) -> Comparison:
    """Show what changes when one model replaces another: the metrics, decisions and reasons.

    Parameters
    ----------
    before, after : fitted models
        Any that `shrink` takes, or any with scikit-learn's `predict`.
    X, y : array-like
        Rows that trained neither. Without `y`, only the changes are shown.
    by : array-like of shape (rows,), optional
        A label for each row, such as its region. Everything is also given for each of at most 200.
    threshold : float, optional
        The probability of the second class, or the value, from which a decision is yes. By default
        the likeliest class decides, and values decide nothing.
    sample_weight : array-like of shape (rows,), optional
        For the metrics. Changes count each row once.
    offset, groups, missing
        As in `shrink`. With `groups`, the models are compared as rankers.

    Returns
    -------
    Comparison

    Examples
    --------
    >>> from sklearn.datasets import load_diabetes
    >>> from sklearn.linear_model import Lasso, Ridge
    >>> X, y = load_diabetes(return_X_y=True)
    >>> models = [kind(0.1).fit(X[:300], y[:300]) for kind in (Ridge, Lasso)]
    >>> compare_models(*models, X[300:], y[300:]).metrics["metric"].tolist()
    ['RMSE', 'Mean absolute error', 'Bias']
    """
    n_rows, parts = count_rows(X), parts_of(by, count_rows(X))
    old, new = (ask(model, X, offset, missing) for model in (before, after))
    classes = _common_classes(old, new)
    check_threshold(threshold, classes, old.has_probabilities)
    queries = None if groups is None else query_codes(groups, n_rows, "groups")
    if queries is None and old.loss.name == "ranking":
        raise ValueError("These models rank. Pass groups, with the id of each row's query.")
    if queries is not None and (classes is not None or threshold is not None):
        raise ValueError("groups is for rankers, which have no classes and take no threshold.")
    rows = _changes_by_row(old, new, X, threshold, queries)
    if by is not None:
        labels = np.empty(n_rows, object)
        for name, part in parts:
            labels[part] = name
        rows["group"] = labels
    changes = [{"group": name} | _summary(rows.iloc[part], old) for name, part in parts]
    metrics: list[dict] = []
    if y is not None:
        weights = check_weights(sample_weight, n_rows, "sample_weight")
        truth = check_targets(np.asarray(y).ravel(), n_rows, classes, "y")
        judged = Judged(truth, np.ones(n_rows) if weights is None else weights, queries)
        metrics = list(_metrics(old, new, judged, threshold, parts))
    names = ["group", "metric", "best", "before", "after", "difference", "interval"]
    return Comparison(
        pd.DataFrame(metrics, columns=names),
        pd.DataFrame(changes),
        rows,
        _quantity(classes),
        _decision(classes, threshold, queries is not None),
        (old.n_leaves, new.n_leaves),
    )


def check_threshold(threshold: float | None, classes: Any, has_probabilities: bool = True) -> None:
    """Refuse one that decides nothing."""
    if threshold is None:
        return
    if classes is not None and (len(classes) > 2 or not has_probabilities):
        raise ValueError("threshold is for values, or for the probabilities of two classes.")
    check_between("threshold", threshold, *((-math.inf, math.inf) if classes is None else (0, 1)))


def parts_of(by: Any, n_rows: int) -> list[tuple[str, np.ndarray]]:
    """Return the name and the positions of all rows, and of each group."""
    parts = [(ALL, np.arange(n_rows))]
    if by is None:
        return parts
    if np.shape(by) != (n_rows,):
        raise ValueError(f'by needs a label for each of {n_rows} rows, as in by=X["region"].')
    labels = pd.Series(by).reset_index(drop=True)
    if (count := labels.nunique()) > MOST_GROUPS:
        raise ValueError(f"by has {count:,} labels, and the limit is {MOST_GROUPS}. Bin it first.")
    for label, part in labels.groupby(labels, dropna=False, observed=True):
        name = "(missing)" if pd.isna(label) else str(label)
        parts.append((f'"{name}"' if name == ALL else name, part.index.to_numpy()))
    return parts


def _common_classes(old: Answers, new: Answers) -> np.ndarray | None:
    """A booster knows its classes only as 0, 1 and so on."""
    if old.classes is None and new.classes is None:
        return None
    known = [None if a.classes is None else a.classes.tolist() for a in (old, new)]
    if old.outputs.shape == new.outputs.shape:
        if known[0] == known[1] or known[1] == list(range(new.outputs.shape[1])):
            return old.classes
        if known[0] == list(range(old.outputs.shape[1])):
            return new.classes
    raise ValueError(
        f"The models have different tasks: their classes are {known[0]} and {known[1]}."
    )


def _quantity(classes: np.ndarray | None) -> str:
    if classes is None:
        return "prediction"
    whose = f"class {classes[1]}" if len(classes) == 2 else "the original's class"
    return f"probability of {whose}"


def _decision(classes: np.ndarray | None, threshold: float | None, ranks: bool) -> str:
    if threshold is not None:
        return f"whether the {_quantity(classes)} is at least {threshold:g}"
    if ranks:
        return "the row that a query puts first"
    return "" if classes is None else "the likeliest class"


def _changes_by_row(
    old: Answers, new: Answers, X: Any, threshold: float | None, queries: np.ndarray | None
) -> pd.DataFrame:
    """Return one row for each of X's. A flag is missing where it was not measured."""
    n_rows, width = old.outputs.shape
    decided, now = (decide(answers.outputs, threshold) for answers in (old, new))
    column = decided if width > 2 else width - 1
    before, after = (answers.outputs[np.arange(n_rows), column] for answers in (old, new))
    flipped = np.full(n_rows, np.nan)
    if queries is not None:
        # A query's level of scores means nothing.
        scores = pd.DataFrame({"before": before, "after": after})
        firsts = scores.groupby(queries).idxmax()
        flipped[firsts["before"]] = firsts["before"] != firsts["after"]
        before, after = (scores - scores.groupby(queries).transform("mean")).to_numpy().T
    elif width > 1 or threshold is not None:
        flipped[:] = decided != now
    rows = pd.DataFrame({"before": before, "after": after, "change": after - before})
    rows["flipped"] = flipped
    if width == 2 or threshold is not None:
        rows["was_yes"] = decided > 0
    some = np.sort(np.random.default_rng(0).permutation(n_rows)[:EXPLAINED_ROWS])
    if (reasons := main_reasons(old, new, X, some, decided)) is not None:
        rows.loc[some, "reason_changed"] = 1.0 * (reasons[0] != reasons[1])
    return rows.set_axis(X.index) if isinstance(X, pd.DataFrame) else rows


def _summary(rows: pd.DataFrame, old: Answers) -> dict[str, Any]:
    flags = {"flipped": rows["flipped"]}
    if "reason_changed" in rows:
        flags["reason_changed"] = rows["reason_changed"]
        if "was_yes" in rows:
            flags["reason_changed_if_yes"] = rows["reason_changed"][rows["was_yes"].to_numpy()]
    if old.classes is None and old.loss.name != "ranking" and (old.outputs > 0).all():
        flags["moved_much"] = 1.0 * (rows["change"].abs() > LARGE * rows["before"])
    found = {"rows": len(rows), "mean_change": rows["change"].mean()}
    found["mean_distance"] = rows["change"].abs().mean()
    found |= {f"change_{100 * q:g}%": rows["change"].quantile(q) for q in QUANTILES}
    for name, flag in flags.items():
        if count := int(flag.count()):
            low, high = binomtest(int(flag.sum()), count).proportion_ci(method="wilson")
            found |= {name: flag.mean(), f"{name}_low": low, f"{name}_high": high}
    return found


def _metrics(
    old: Answers, new: Answers, judged: Judged, threshold: float | None, parts: list
) -> Iterator[dict[str, Any]]:
    measures = measures_for(old, new, threshold, judged.queries is not None)
    for name, part in parts:
        rows = Judged(*(None if array is None else array[part] for array in judged))  # type: ignore[arg-type]
        for measure in measures:
            before, after = (measure.estimate(a.outputs[part], rows) for a in (old, new))
            with np.errstate(invalid="ignore"):
                interval = (after - before).margin()
            yield {
                "group": name,
                "metric": measure.name,
                "best": measure.best,
                "before": before.value,
                "after": after.value,
                "difference": after.value - before.value,
                "interval": interval,
            }
