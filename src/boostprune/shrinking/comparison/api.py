"""Compare two fitted models on the same rows."""

import math
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy.stats import binomtest

from boostprune.core.checks import check_between, check_row_order, check_weights, count_rows
from boostprune.scoring.ranking import query_codes
from boostprune.shrinking.comparison.answers import Answers, ask, leaves_if_any
from boostprune.shrinking.comparison.gate import Gate
from boostprune.shrinking.comparison.matching import match_classes
from boostprune.shrinking.comparison.measures import Measure, Truth, measures_for, read_labels
from boostprune.shrinking.comparison.reasons import reasons_changed
from boostprune.shrinking.comparison.result import ALL, DECISION, LARGE, QUANTILES, Comparison
from boostprune.shrinking.comparison.several import OutputComparisons, compare_each
from boostprune.trees.losses import Ndcg

MOST_GROUPS, EXPLAINED_ROWS = 200, 5000


def compare_models(
    before: Any,
    after: Any,
    X: Any,
    y: Any = None,
    *,
    by: Any = None,
    threshold: float | None = None,
    positive: Any = None,
    labels: Any = None,
    sample_weight: Any = None,
    offset: Any = None,
    groups: Any = None,
    missing: float | None = None,
) -> Comparison | OutputComparisons:
    """Show what changes when one model replaces another: the decisions, metrics and reasons.

    Parameters
    ----------
    before, after : fitted models
        Any that `shrink` takes, or any with scikit-learn's `predict`.
    X, y : array-like
        Rows that trained neither. Without `y`, only the changes are shown. For the classes 0 and 1,
        a label of 0.3 counts as 0.3 of a row of class 1, and 0.7 of a row of class 0.
    by : array-like of shape (rows,), optional
        A label for each row, such as its region. Everything is also given for each of at most 200.
    threshold : float, optional
        The probability of `positive`, or the value, from which both models' decision is yes. By
        default each classifier's own `predict` decides, and values decide nothing.
    positive : label, optional
        Which of two classes is yes. By default it is the later in sorted order.
    labels : list, optional
        What the classes 0, 1 and so on stand for, in a model that knows only those. By default they
        are the other model's classes in sorted order, which is refused unless the answers agree.
    sample_weight : array-like of shape (rows,), optional
        For the metrics. Changes count each row once.
    offset, groups, missing
        As in `shrink`. With `groups`, the models are compared as rankers.

    Returns
    -------
    Comparison or OutputComparisons
        The second is for models with several outputs, where `y` has a column for each.

    Examples
    --------
    >>> from sklearn.datasets import load_diabetes
    >>> from sklearn.linear_model import Lasso, Ridge
    >>> X, y = load_diabetes(return_X_y=True)
    >>> models = [kind(0.1).fit(X[:300], y[:300]) for kind in (Ridge, Lasso)]
    >>> compare_models(*models, X[300:], y[300:]).metrics["metric"].tolist()
    ['RMSE', 'Mean absolute error', 'Bias']
    """
    return compare_sides(
        Side(before, X, missing),
        Side(after, X, missing),
        y=y,
        by=by,
        threshold=threshold,
        positive=positive,
        labels=labels,
        sample_weight=sample_weight,
        offset=offset,
        groups=groups,
    )


class Side(NamedTuple):
    """A model, the rows in the form that it takes, and any number that it reads as missing."""

    model: Any
    X: Any
    missing: float | None = None


def compare_sides(
    before: Side,
    after: Side,
    *,
    y: Any = None,
    by: Any = None,
    threshold: float | None = None,
    positive: Any = None,
    labels: Any = None,
    sample_weight: Any = None,
    offset: Any = None,
    groups: Any = None,
    gate: Gate | None = None,
) -> Comparison | OutputComparisons:
    """Do as `compare_models`, for models that may take the rows in two forms, and judge limits."""
    X = before.X
    parts = parts_of(by, count_rows(X))
    if not count_rows(X):
        raise ValueError("X has no rows.")
    beside = {"y": y, "by": by, "sample_weight": sample_weight, "offset": offset, "groups": groups}
    check_row_order(X, beside)
    old = ask(before.model, X, offset, before.missing, "before")
    new = ask(after.model, after.X, offset, after.missing, "after")
    if after.X is not X:  # so the features of their reasons cannot be matched
        new = Answers.of_parts([replace(own, reader=None) for own in new.parts or [new]])
    leaves = leaves_if_any(before.model), leaves_if_any(after.model)
    options = threshold, positive, labels, sample_weight, groups, gate or Gate()
    compare = partial(_compare, X, parts, leaves, *options)
    if old.parts or new.parts:
        return compare_each(old, new, y, leaves, compare, labels)
    return compare(old, new, y)


def _compare(
    X: Any,
    parts: list[tuple[str, np.ndarray]],
    leaves: tuple,
    threshold: float | None,
    positive: Any,
    labels: Any,
    sample_weight: Any,
    groups: Any,
    gate: Gate,
    old: Answers,
    new: Answers,
    y: Any,
) -> Comparison:
    """Compare two models' answers for one output."""
    n_rows = count_rows(X)
    old, new, classes, note = match_classes(old, new, labels)
    if classes is not None and not (old.has_probabilities and new.has_probabilities):
        old, new = old.as_labels(), new.as_labels()
    check_threshold(threshold, classes, old.has_probabilities and new.has_probabilities)
    if positive is not None:
        classes, order = _with_yes_last(classes, positive)
        old, new = old.in_order(order), new.in_order(order)
    old, new = old.at(threshold), new.at(threshold)
    queries = None if groups is None else query_codes(groups, n_rows, "groups")
    if queries is None and isinstance(old.loss, Ndcg):
        raise ValueError("These models rank. Pass groups, with the id of each row's query.")
    if queries is not None and (classes is not None or threshold is not None):
        raise ValueError("groups is for rankers, which have no classes and take no threshold.")
    rows = _changes_by_row(old, new, X, classes, queries)
    if len(parts) > 1:
        group = np.empty(n_rows, object)
        for name, part in parts:
            group[part] = name
        rows["group"] = group
    changes = [{"group": name} | _summary(rows.iloc[part], old) for name, part in parts]
    metrics: list[dict] = []
    truth = None
    if y is not None:
        weights = check_weights(sample_weight, n_rows, "sample_weight")
        weights = np.ones(n_rows) if weights is None else weights
        truth = Truth(read_labels(y, old, classes), weights, queries, classes is not None)
        measures = measures_for(old, new, classes, threshold, queries is not None)
        metrics = list(_metrics(measures, old, new, truth, parts))
    names = ["group", "metric", "best", "before", "after", "difference", "interval"]
    return Comparison(
        pd.DataFrame(metrics, columns=names),
        pd.DataFrame(changes),
        rows,
        _quantity(classes) if classes is None or old.has_probabilities else DECISION,
        _decision(classes, threshold, queries is not None) + note,
        leaves,
        None if old.decisions is None else _flips(rows),
        tuple(gate.verdicts(replace(old, classes=classes), new, truth, rows["flipped"], parts)),
    )


def check_threshold(threshold: float | None, classes: Any, has_probabilities: bool = True) -> None:
    """Refuse a threshold that decides nothing."""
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
    found = list(labels.groupby(labels, dropna=False, observed=True))
    names = _distinct_names([label for label, _ in found])
    return parts + [(name, p.index.to_numpy()) for name, (_, p) in zip(names, found, strict=True)]


def _distinct_names(labels: list) -> list[str]:
    """Spell each label, and quote a text that would be taken for another group."""
    names, taken = {}, {ALL}
    for place in sorted(range(len(labels)), key=lambda place: isinstance(labels[place], str)):
        name = "(missing)" if pd.isna(labels[place]) else str(labels[place])
        while name in taken:
            name = f'"{name}"'
        taken.add(name)
        names[place] = name
    return [names[place] for place in range(len(labels))]


def _with_yes_last(classes: np.ndarray | None, positive: Any) -> tuple[np.ndarray, np.ndarray]:
    """Return two classes with the positive one last, and their former columns."""
    labels = [] if classes is None else classes.tolist()
    if classes is None or len(labels) != 2 or positive not in labels:
        raise ValueError(f"positive must be one of two classes, and the models' are {labels}.")
    order = np.argsort([label == positive for label in labels])
    return classes[order], order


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
    if classes is None:
        return ""
    own = "each model's own prediction"
    return f"{own}, and yes is class {classes[1]}" if len(classes) == 2 else own


def _changes_by_row(
    old: Answers, new: Answers, X: Any, classes: np.ndarray | None, queries: np.ndarray | None
) -> pd.DataFrame:
    """Return one row for each of X's. A flag is missing where it was not measured."""
    n_rows, width = old.outputs.shape
    column = old.decisions if width > 2 else width - 1
    before, after = (answers.outputs[np.arange(n_rows), column] for answers in (old, new))
    flipped = np.full(n_rows, np.nan)
    if queries is not None:
        # Only the differences between a query's scores mean anything.
        scores = pd.DataFrame({"before": before, "after": after})
        firsts = scores.groupby(queries).idxmax()
        flipped[firsts["before"]] = firsts["before"] != firsts["after"]
        before, after = (scores - scores.groupby(queries).transform("mean")).to_numpy().T
    rows = pd.DataFrame({"before": before, "after": after, "change": after - before})
    rows["flipped"] = flipped
    if old.decisions is not None:
        rows["flipped"] = 1.0 * (old.decisions != new.decisions)
        names = classes if classes is not None and width > 2 else np.array(["no", "yes"])
        rows["decided_before"], rows["decided_after"] = names[old.decisions], names[new.decisions]
        if width <= 2:
            rows["was_yes"] = old.decisions == 1
    some = np.sort(np.random.default_rng(0).permutation(n_rows)[:EXPLAINED_ROWS])
    if (changed := reasons_changed(old, new, X, some)) is not None:
        rows.loc[some, "reason_changed"] = changed
    return rows.set_axis(X.index) if isinstance(X, pd.DataFrame) else rows


def _flips(rows: pd.DataFrame) -> pd.DataFrame:
    pairs = rows[["decided_before", "decided_after"]].set_axis(["before", "after"], axis=1)
    table = pairs.value_counts().reset_index(name="rows")
    table["share"] = table["rows"] / table.groupby("before")["rows"].transform("sum")
    table = table[table["before"] != table["after"]]
    return table.sort_values("share", ascending=False, kind="stable", ignore_index=True)


def _summary(rows: pd.DataFrame, old: Answers) -> dict[str, Any]:
    flags: dict[str, Any] = {}
    if "was_yes" in rows:
        was_yes, is_yes = rows["was_yes"].to_numpy(), (rows["decided_after"] == "yes").to_numpy()
        flags |= {"yes_before": was_yes, "yes_after": is_yes, "yes_lost": ~is_yes[was_yes]}
        flags |= {"yes_to_no": was_yes & ~is_yes, "no_to_yes": ~was_yes & is_yes}
    flags["flipped"] = rows["flipped"]
    if "reason_changed" in rows:
        flags["reason_changed"] = rows["reason_changed"]
        if "was_yes" in rows:
            flags["reason_changed_if_yes"] = rows["reason_changed"][was_yes]
    if old.classes is None and not isinstance(old.loss, Ndcg) and (old.outputs > 0).all():
        flags["moved_much"] = rows["change"].abs() > LARGE * rows["before"]
    found = {"rows": len(rows), "mean_change": rows["change"].mean()}
    found["mean_distance"] = rows["change"].abs().mean()
    found |= {f"change_{100 * q:g}%": rows["change"].quantile(q) for q in QUANTILES}
    for name, flag in flags.items():
        if count := np.count_nonzero(pd.notna(flag)):
            low, high = binomtest(int(flag.sum()), int(count)).proportion_ci(method="wilson")
            found |= {name: flag.mean(), f"{name}_low": low, f"{name}_high": high}
    return found


def _metrics(
    measures: list[Measure], old: Answers, new: Answers, truth: Truth, parts: list
) -> Iterator[dict[str, Any]]:
    # Models that give the very same numbers on all rows are taken for one model.
    is_same = (old.classes is None or old.has_probabilities) and (
        np.array_equal(old.outputs, new.outputs) and np.all(old.decisions == new.decisions)
    )
    for name, part in parts:
        pair, labels = (old.take(part), new.take(part)), truth.take(part)
        for measure in measures:
            before, after = (measure.estimate(answers, labels) for answers in pair)
            with np.errstate(invalid="ignore"):
                change = after - before
                interval = change.margin() if is_same else change.safe_margin()
            yield {
                "group": name,
                "metric": measure.name,
                "best": measure.best,
                "before": before.value,
                "after": after.value,
                "difference": after.value - before.value,
                "interval": interval,
            }
