"""What each size costs when shrinking, when keeping the first rounds, and when retraining."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd

from boostprune.shrinking.budget import Budget
from boostprune.shrinking.objective import Imitation
from boostprune.shrinking.outputs.apart import Apart
from boostprune.shrinking.read import read_task
from boostprune.shrinking.report import measure, measure_original
from boostprune.shrinking.rivals import Candidate, first_rounds, retrained
from boostprune.shrinking.solver.path import sizes_between
from boostprune.shrinking.solver.search import Search
from boostprune.shrinking.stages import using
from boostprune.shrinking.task import Task
from boostprune.shrinking.tune import Plan, tune
from boostprune.trees.tree_sum import TreeSum

_STALL = 4  # sizes in a row without a better score, after which growth ends
_ORIGINAL = {"marker": "*", "color": "black", "ms": 9, "ls": "", "label": "Original"}
_PANELS = {
    "leaves": "Leaves",
    "bytes": "Bytes",
    "comparisons": "Comparisons a row",
    "latency": "µs a row, in a batch (filled)\nor alone through the whole model (open)",
}


def shrink_curve(
    model: Any,
    X: Any,
    y: Any = None,
    *,
    validation: tuple | dict,
    scoring: Any = None,
    sample_weight: Any = None,
    offset: Any = None,
    groups: Any = None,
    monotone: Any = None,
    missing: float | None = None,
    form: str = "same",
    n_jobs: int = 2,
    random_state: Any = None,
) -> pd.DataFrame:
    """Score models of many sizes on the validation rows, to see when retraining is the better buy.

    The arguments are those of `shrink`. Retraining needs `y`. It tries 4 to 32 leaves a tree and
    learning rates from 0.15 to 0.8, or a forest's trees at 8 to 2,048 leaves. Each method shows the
    sizes at which it improves on its smaller models. The same rows chose those, so all scores are a
    little optimistic. They are chosen for few leaves, so `max_comparisons` can give quicker ones.

    Returns
    -------
    DataFrame
        Per `method` ("original", "shrink", "first_rounds" or "retrained") and size, the columns of
        `ShrinkReport.table`. XGBoost, LightGBM and CatBoost retrain bare boosters, which have no
        `row_latency` unless the original is one too.
    """
    rows = {"X": X, "y": y, "sample_weight": sample_weight, "offset": offset, "groups": groups}
    budget = Budget(scorings=(scoring,), monotone=monotone, form=form)
    with using(n_jobs):
        return curve_of(
            read_task(model, rows, validation, budget, missing=missing, random_state=random_state)
        )


def curve_of(task: Task) -> pd.DataFrame:
    """Return the table of `shrink_curve` for a task with validation rows."""
    methods = {}
    if task.format.is_apart:
        outputs = Apart(task)
        task, methods["shrink"] = outputs.task, walked(outputs.task, outputs.path(), True)
    elif len(task.original.used_columns):  # or else there is nothing to shrink
        plan = tune(task)
        task, methods["shrink"] = plan.task, shrunk(plan)
    sizes = sizes_between(task.writer.tree_sum.n_groups, task.original.n_leaves)
    if not task.format.counts_votes:  # for those, `size_curve` shows the first members
        methods["first_rounds"] = first_rounds(task.format, task.scores[0], sizes)
    # Under a doubt, a rival would learn another task.
    if task.everything.y is not None and not task.doubt:
        methods["retrained"] = retrained(task, sizes)
    points = [{"method": "original", **measure_original(task, task.scores[0].original)}]
    for method, candidates in methods.items():
        points += [{"method": method, **_point(task, best)} for best in frontier(candidates, sizes)]
    curve = pd.DataFrame(points)
    curve.attrs["score"] = _score_title(task)
    return curve


def _score_title(task: Task) -> str:
    score = task.scores[0]
    name = score.name if isinstance(score.name, str) else getattr(score.name, "__name__", "Score")
    is_imitation = isinstance(score.objective, Imitation)
    return name + "\nagainst the original's answers" * is_imitation


def _point(task: Task, candidate: Candidate) -> dict[str, Any]:
    (trees, _, writer), score = candidate, task.scores[0]
    found = score.of_outputs(candidate.outputs(score.objective.rows))
    core = writer.write(trees)
    is_alike = type(core) in (type(task.format.model), type(task.writer.model))
    if writer.parts:  # a wrapper cannot ask retrained members that are bare boosters
        is_alike &= type(writer.parts[0].model) is type(task.writer.parts[0].model)
    return measure(task, writer, core, task.rebuild(core) if is_alike else None, trees, found)


def frontier(candidates: Iterable[Candidate], sizes: list[int]) -> list[Candidate]:
    """Return the best candidate within each size, once each."""
    sized = [(candidate.tree_sum.n_leaves, candidate) for candidate in candidates]
    best: list[Candidate] = []
    for size in sizes:
        fitting = (candidate for n_leaves, candidate in sized if n_leaves <= size)
        winner = max(fitting, key=lambda candidate: candidate.score, default=None)
        if winner and (not best or winner.score > best[-1].score):
            best.append(winner)
    return best


def shrunk(plan: Plan) -> list[Candidate]:
    """Return the models on the paths of `shrink`."""
    task, search = plan.task, Search(plan.paths)
    paths = ["grown", "first"] if task.original.is_mean else ["cut", "grown"]
    walks = search.side_by_side(lambda p: walked(task, search.models(p), p == "grown"), paths)
    return [candidate for walk in walks for candidate in walk]


def walked(task: Task, models: Iterable[TreeSum], is_growing: bool) -> list[Candidate]:
    """Score the models of a path. Growth ends where it equals the original, or stops improving."""
    candidates, score = [], task.scores[0]
    for model in models:
        candidates.append(Candidate(model, score(model).value, task.writer))
        scores = [candidate.score for candidate in candidates]
        is_stalled = (
            model.n_leaves > 100 * model.n_groups and np.argmax(scores) < len(scores) - _STALL
        )
        if is_growing and (scores[-1] >= score.original.value or is_stalled):
            break
    return candidates


def plot_shrink_curve(curve: pd.DataFrame) -> Any:
    """Draw a table from `shrink_curve` against leaves, bytes, comparisons and time, as a Figure."""
    from boostprune.output import style  # which imports matplotlib

    figure, panels = style.panels(2, 2, (9, 6.5), sharey=True)
    score = f"{curve.attrs.get('score', 'Score')}\n(higher is better)"
    curve = curve.reindex(columns=["method", "score", "interval", "row_latency", *_PANELS])
    original = curve[curve["method"] == "original"].iloc[0]
    band = original["score"] - original["interval"], original["score"] + original["interval"]
    for axes, (size, title) in zip(panels.flat, _PANELS.items(), strict=True):
        axes.axhspan(*band, color="black", alpha=0.08, linewidth=0)
        for method, points in curve.groupby("method", sort=False):
            look = _ORIGINAL if method == "original" else style.line(method) | {"ms": 3}
            if size == "latency":  # times are too noisy to join
                look = look | {"ls": ""}
                axes.plot(points["row_latency"], points["score"], mfc="none", **look)
            axes.plot(points[size].where(points[size] > 0), points["score"], **look)
        axes.set(xlabel=title, ylabel=score if axes in panels[:, 0] else "")
        if (curve[size] > 0).any():
            _use_log_scale(axes)
    figure.axes[0].legend(frameon=False)
    return figure


def _use_log_scale(axes: Any) -> None:
    """Label few ticks, and briefly. Matplotlib's own labels collide on about one power of ten."""
    from matplotlib import ticker

    axes.set_xscale("log")
    low, high = axes.get_xlim()
    if high < 5 * low:
        axes.xaxis.set_major_locator(ticker.MaxNLocator(4))
    elif high < 300 * low:
        axes.xaxis.set_major_locator(ticker.LogLocator(subs=(1, 2, 5)))
    axes.xaxis.set_major_formatter(
        ticker.EngFormatter(sep="") if high > 1000 and low >= 1 else "{x:g}"
    )
    axes.xaxis.set_minor_formatter("")
