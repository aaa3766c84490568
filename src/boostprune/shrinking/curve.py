"""What each size costs when shrinking, when keeping the first rounds, and when retraining."""

from collections.abc import Iterable, Iterator
from itertools import product
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from boostprune.shrinking.report import measure
from boostprune.shrinking.run import Judge, Shrinking
from boostprune.shrinking.solver.path import sizes_between
from boostprune.trees.formats.base import Format
from boostprune.trees.formats.dispatch import open_model
from boostprune.trees.tree_sum import TreeSum

LEAVES, RATES, MOST_ROUNDS, MOST_LEAVES = (4, 8, 16, 32), (0.15, 0.3, 0.5, 0.8), 250, 4000
FOREST_LEAVES, MOST_FOREST_TREES = (8, 32, 128, 512, 2048), 32
STALL = 4  # sizes in a row without a better score


class Candidate(NamedTuple):
    """A model with its score on the validation rows, and the format that can write it."""

    tree_sum: TreeSum
    score: float
    writer: Format


def shrink_curve(
    model: Any,
    X: Any,
    y: Any = None,
    *,
    validation: tuple,
    scoring: Any = None,
    sample_weight: Any = None,
    form: str = "same",
    n_jobs: int = 2,
    random_state: Any = None,
) -> pd.DataFrame:
    """Score models of many sizes on the validation rows, to see when retraining is the better buy.

    The arguments are those of `shrink`. Retraining needs `y`. It tries 4 to 32 leaves a tree and
    learning rates from 0.15 to 0.8, or a forest's trees at 8 to 2,048 leaves. Each method shows the
    sizes at which it improves on its smaller models. The same rows chose those, so all scores are a
    little optimistic.

    Returns
    -------
    DataFrame
        Per `method` ("original", "shrink", "first_rounds" or "retrained") and size, the columns of
        `ShrinkReport.table`.
    """
    run = Shrinking(model, X, y, sample_weight, form, random_state)
    judge = run.judge(run.validation(validation), scoring)
    sizes = sizes_between(run.writer.tree_sum.n_groups, run.original.n_leaves)
    with threadpool_limits(1, "blas"):
        methods = {"shrink": shrunk(run, judge, 2 if n_jobs == -1 else n_jobs)}
    methods["first_rounds"] = first_rounds(run.format, judge, sizes)
    if y is not None:
        methods["retrained"] = retrained(run, judge, sizes)
    inner, original = judge.rows.inner, run.original
    rows = [
        {
            "method": "original",
            **measure(run.format, run.shell.core, original, inner, judge(original)),
        }
    ]
    for method, candidates in methods.items():
        for tree_sum, _, writer in frontier(candidates, sizes):
            native = run.write(tree_sum, writer)
            score = judge.of_outputs(writer.outputs(native, inner))
            rows.append({"method": method, **measure(writer, native, tree_sum, inner, score)})
    return pd.DataFrame(rows)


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


def shrunk(run: Shrinking, judge: Judge, n_threads: int = 1) -> list[Candidate]:
    """Return the models on the paths of `shrink`.

    Growth ends where it equals the original, or has stopped improving.
    """
    if run.original.n_leaves == len(run.original.trees):
        return []
    search, enough = run.search, judge(run.original).value
    search.n_threads = n_threads

    def walked(path: str) -> list[Candidate]:
        candidates = []
        for model in search.models(path):
            candidates.append(Candidate(model, judge(model).value, run.writer))
            scores = [candidate.score for candidate in candidates]
            is_stalled = (
                model.n_leaves > 100 * model.n_groups and np.argmax(scores) < len(scores) - STALL
            )
            if path == "grown" and (scores[-1] >= enough or is_stalled):
                break
        return candidates

    paths = ["grown", "first"] if run.original.is_mean else ["cut", "grown"]
    return [candidate for own in search.side_by_side(walked, paths) for candidate in own]


def first_rounds(own: Format, judge: Judge, sizes: list[int]) -> list[Candidate]:
    """Return the longest start of a model within each size."""
    whole, columns = own.tree_sum, own.encode(judge.rows.inner)
    raw, n_added, candidates = np.zeros((columns.shape[1], len(whole.base))), 0, []
    for count in whole.rounds_within(sizes):
        for tree in whole.trees[n_added : (n_added := count * whole.n_groups)]:
            tree.add_to(raw, columns)
        scale = len(whole.trees) / n_added if whole.is_mean else 1
        score = judge.of_outputs(whole.linked(whole.base + scale * raw)).value
        candidates.append(Candidate(whole.first_rounds(count), score, own))
    return candidates


def retraining_grid(own: Format, n_leaves: int) -> Iterator[dict[str, Any]]:
    """Yield the settings of each small model, with rounds for up to `n_leaves`."""
    most = min(MOST_LEAVES, n_leaves // own.tree_sum.n_groups)
    if own.is_forest:
        for leaves in FOREST_LEAVES:
            yield {"leaves": leaves, "rounds": min(MOST_FOREST_TREES, n_leaves // leaves + 1)}
    else:
        for leaves, rate in product(LEAVES, RATES):
            yield {"leaves": leaves, "rate": rate, "rounds": min(MOST_ROUNDS, most // leaves + 1)}


def retrained(run: Shrinking, judge: Judge, sizes: list[int]) -> list[Candidate]:
    """Return the starts of small models that the original's library trains on the same rows."""
    rows, writer, candidates = run.training, run.writer, []
    for settings in retraining_grid(writer, sizes[-1]):
        small = writer.retrained(rows.inner, rows.y, rows.weights, **settings)
        candidates += first_rounds(open_model(small), judge, sizes)
    return candidates


def plot_shrink_curve(curve: pd.DataFrame) -> Any:
    """Draw a table from `shrink_curve` against leaves and against bytes, and return the Figure."""
    from boostprune.output import style  # which imports matplotlib

    figure, (panels,) = style.panels(1, 2, (9, 3.5), sharey=True)
    original = curve[curve["method"] == "original"].iloc[0]
    for axes, size in zip(panels, ("leaves", "bytes"), strict=True):
        band = original["score"] - original["interval"], original["score"] + original["interval"]
        axes.axhspan(*band, color="black", alpha=0.08, linewidth=0)
        axes.plot(original[size], original["score"], "*", color="black", ms=9, label="Original")
        for method, own in curve[curve["method"] != "original"].groupby("method", sort=False):
            axes.plot(own[size], own["score"], ms=3, **style.line(method))
        axes.set(xscale="log", xlabel=size.capitalize())
    figure.axes[0].set(ylabel="Score")
    figure.axes[0].legend(frameon=False)
    return figure
