"""Shrink a fitted tree model into a smaller one of its own library."""

from collections.abc import Callable, Mapping
from typing import Any

from boostprune.shrinking.budget import Budget
from boostprune.shrinking.read import read_task
from boostprune.shrinking.report import make_report
from boostprune.shrinking.stages import solve, using
from boostprune.trees.c.options import HeaderOptions


def shrink(
    model: Any,
    X: Any,
    y: Any = None,
    *,
    max_leaves: int | None = None,
    max_bytes: int | None = None,
    size: Callable[[Any], int] | None = None,
    max_comparisons: float | None = None,
    max_flash: int | None = None,
    header: Mapping | None = None,
    max_depth: int | None = None,
    max_trees: int | None = None,
    max_features: int | None = None,
    validation: tuple | dict | None = None,
    scoring: Any = None,
    tolerance: float | None = None,
    relative_tolerance: float | None = None,
    max_flips: float | None = None,
    threshold: float | None = None,
    sample_weight: Any = None,
    offset: Any = None,
    groups: Any = None,
    monotone: Any = None,
    missing: float | None = None,
    form: str = "same",
    n_jobs: int = 2,
    progress: bool = False,
    random_state: Any = None,
    return_report: bool = False,
) -> Any:
    """Cut, regrow and refit the trees of a model, which is left unchanged.

    With a size such as `max_leaves`, the result is the best model of that size. With `validation`
    rows and no size, it is the smallest that is as good as the original. All limits combine.

    Parameters
    ----------
    model : fitted model
        Of XGBoost, LightGBM or CatBoost, or scikit-learn's gradient boosting, histogram gradient
        boosting, random forest, extra trees or decision tree, with one output or several:
        alone, or in a pipeline, a search, a
        `CalibratedClassifierCV` or a `TransformedTargetRegressor`. With
        form="free", also `BoostedTrees`, a `PrunedEnsemble` of it, or an `AdaBoostClassifier`.
    X, y : array-like
        Usually the training rows. Without `y`, only the model is imitated. With it, a forest's
        answers give way to clearly better ones, and the report says so.
    max_leaves : int, optional
        Of all trees together.
    max_bytes : int, optional
        Of the library's own file, or of `pickle.dumps` for scikit-learn. Wrappers such as a
        pipeline do not count.
    size : callable, optional
        Turns a model into its number of bytes, for `max_bytes` in another format.
    max_comparisons : float, optional
        The mean number of splits that a row of X passes, in all trees together. The time of a
        prediction follows it. Alone, it favours a few deep trees, which can have many leaves.
    max_flash : int, optional
        The bytes to which `to_c` of the result compiles with gcc -Os, code included. The leaves are
        rounded to a few bits, in the native model too.
    header : dict, optional
        The arguments that `to_c` will get, such as {"inputs": "double"}. `max_flash` and the
        report count the bytes of that header.
    max_depth : int, optional
        Of every tree. By default, that of the original's deepest.
    max_trees, max_features : int, optional
        Of the whole model. Each class's tree counts. The features are those of a pipeline's last
        step.
    validation : (X, y), (X, y, sample_weight) or dict, optional
        Rows that trained nothing. They decide a tolerance, choose between models of one size, and
        are the ones that the report scores. A dict can have the keys "X", "y", "sample_weight",
        "offset" and "groups". If y is None, a model is judged by how close it stays to the
        original.
    scoring : str, callable or list, optional
        Any scikit-learn scorers, of which all must be within the tolerance. The default is minus
        the loss that the model was trained on, or its root for squared errors. A ranker takes
        "ndcg@10", which is its default, or another depth.
    tolerance : float, optional
        The loss of score to accept, with 95% confidence. If no smaller model is shown to meet it,
        the result is a copy, with a warning. Together with a size, missing it is an error.
    relative_tolerance : float, default 0.02
        The same, as a share of the model's score. Unless both this and `scoring` are given, the
        result must also keep nearly all that the original gains over a constant.
    max_flips : float, optional
        The share of decisions that may change, with 95% confidence on the `validation` rows, which
        need no y. It is a tolerance. Alone it replaces the default, and probabilities are not kept.
    threshold : float, optional
        For `max_flips`, the value, or the probability of the later of two classes, from which the
        decision is yes. By default, the decision is the likeliest class.
    sample_weight : array-like of shape (rows,), optional
        As in training. Class weights need not be given.
    offset : array-like of shape (rows,) or (rows, classes), optional
        As `base_margin`, `init_score` or `baseline` was in training.
    groups : array-like of shape (rows,), optional
        For a ranker, the id of each row's query.
    monotone : dict or list, optional
        By a feature's name or position, 1 if the prediction may only rise with it, -1 if it may
        only fall, or 0 to lift a constraint. The model's own constraints need not be given. A
        pipeline takes the names of X, and those that its last step gets.
    missing : float, optional
        The value that XGBoost took as missing in training, which a Booster does not record. It is
        0 for a model that was trained on a sparse matrix, if X is dense.
    form : {"same", "free"}
        "free" allows a form that gets smaller: a forest classifier or AdaBoost becomes a
        `HistGradientBoostingClassifier`, and CatBoost's symmetric trees become depthwise ones,
        which it cannot export to ONNX.
    n_jobs : int
        Threads, or -1 for all. The result does not depend on it.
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
    >>> from boostprune import count_leaves
    >>> from sklearn.datasets import load_diabetes
    >>> from sklearn.ensemble import GradientBoostingRegressor
    >>> X, y = load_diabetes(return_X_y=True)
    >>> large = GradientBoostingRegressor(random_state=0).fit(X, y)
    >>> count_leaves(shrink(large, X, y, max_leaves=60)) <= 60 < count_leaves(large) / 10
    True
    """
    is_list = isinstance(scoring, list | tuple) and scoring
    budget = Budget(
        max_leaves=max_leaves,
        max_bytes=max_bytes,
        size=size,
        max_comparisons=max_comparisons,
        max_flash=max_flash,
        header=None if header is None else HeaderOptions.of(header),
        max_depth=max_depth,
        max_trees=max_trees,
        max_features=max_features,
        scorings=tuple(scoring) if is_list else (scoring or None,),
        tolerance=tolerance,
        relative_tolerance=relative_tolerance,
        max_flips=max_flips,
        threshold=threshold,
        monotone=monotone,
        form=form,
    )
    budget.check(validation is not None)
    rows = {"X": X, "y": y, "sample_weight": sample_weight, "offset": offset, "groups": groups}
    with using(n_jobs):
        task = read_task(
            model, rows, validation, budget, missing=missing, random_state=random_state
        )
        result = solve(task, progress)
        return (result.model, make_report(result)) if return_report else result.model
