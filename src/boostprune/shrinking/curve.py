"""What each size costs when shrinking, when keeping the first rounds, and when retraining."""

from collections.abc import Iterable, Iterator
from itertools import product
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from boostprune.shrinking.api import using
from boostprune.shrinking.report import measure
from boostprune.shrinking.rows import Rows
from boostprune.shrinking.run import Shrinking
from boostprune.shrinking.scores import ModelScorer
from boostprune.shrinking.solver.path import sizes_between
from boostprune.shrinking.solver.search import Search
from boostprune.trees.formats.base import Format, Training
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
    little optimistic.

    Returns
    -------
    DataFrame
        Per `method` ("original", "shrink", "first_rounds" or "retrained") and size, the columns of
        `ShrinkReport.table`.
    """
    run = Shrinking(
        model,
        X,
        y,
        validation=validation,
        sample_weight=sample_weight,
        offset=offset,
        groups=groups,
        monotone=monotone,
        missing=missing,
        form=form,
        random_state=random_state,
    )
    sizes = sizes_between(run.writer.tree_sum.n_groups, run.original.n_leaves)
    with using(n_jobs):
        methods = {"shrink": shrunk(run, scoring)}
    scorer = run.scorer(scoring)
    if not run.format.counts_votes:  # for those, `size_curve` shows the first members
        methods["first_rounds"] = first_rounds(run.format, scorer, sizes)
    if y is not None and not run.objective.doubt:  # otherwise a rival would learn another task
        methods["retrained"] = retrained(run, scorer, sizes)
    inner = next(scorer.rows.blocks()).inner
    original = measure(run, run.format, run.shell.core, run.original, inner, scorer.original)
    rows = [{"method": "original", **original}]
    for method, candidates in methods.items():
        for candidate in frontier(candidates, sizes):
            tree_sum, _, writer = candidate
            score = scorer.of_outputs(outputs_of(candidate, scorer.rows))
            costs = measure(run, writer, writer.write(tree_sum), tree_sum, inner, score)
            rows.append({"method": method, **costs})
    return pd.DataFrame(rows)


def outputs_of(candidate: Candidate, rows: Rows) -> np.ndarray:
    """Return the outputs of a model that may encode rows otherwise than the original."""
    model, writer = candidate.tree_sum, candidate.writer
    raw = np.vstack([model.raw(writer.encode(block.inner)) for block in rows.blocks()])
    return model.linked(raw if rows.offset is None else raw + writer.raw_offset(rows.offset))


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


def shrunk(run: Shrinking, scoring: Any = None) -> list[Candidate]:
    """Return the models on the paths of `shrink`.

    Growth ends where it equals the original, or has stopped improving.
    """
    if run.original.n_leaves == len(run.original.trees):
        return []
    search, scorer = Search(run.paths()), run.scorer(scoring)
    enough = scorer.original.value

    def walked(path: str) -> list[Candidate]:
        candidates = []
        for model in search.models(path):
            candidates.append(Candidate(model, scorer(model).value, run.writer))
            scores = [candidate.score for candidate in candidates]
            is_stalled = (
                model.n_leaves > 100 * model.n_groups and np.argmax(scores) < len(scores) - STALL
            )
            if path == "grown" and (scores[-1] >= enough or is_stalled):
                break
        return candidates

    paths = ["grown", "first"] if run.original.is_mean else ["cut", "grown"]
    return [candidate for walk in search.side_by_side(walked, paths) for candidate in walk]


def first_rounds(form: Format, scorer: ModelScorer, sizes: list[int]) -> list[Candidate]:
    """Return the longest start of a model within each size."""
    rows, used = scorer.rows, form.tree_sum.used_columns
    columns = np.hstack([form.encode(block.inner)[used] for block in rows.blocks()])
    whole = form.tree_sum.with_only(used)
    start = whole.base + (0 if rows.offset is None else form.raw_offset(rows.offset))
    raw, n_added, candidates = np.zeros((columns.shape[1], len(whole.base))), 0, []
    for count in whole.rounds_within(sizes):
        for tree in whole.trees[n_added : (n_added := count * whole.n_groups)]:
            tree.add_to(raw, columns)
        scale = len(whole.trees) / n_added if whole.is_mean else 1
        score = scorer.of_outputs(whole.linked(start + scale * raw)).value
        candidates.append(Candidate(form.tree_sum.first_rounds(count), score, form))
    return candidates


def retraining_grid(form: Format, n_leaves: int) -> Iterator[dict[str, Any]]:
    """Yield the settings of each small model, with rounds for up to `n_leaves`."""
    most = min(MOST_LEAVES, n_leaves // form.tree_sum.n_groups)
    if form.is_forest:
        for leaves in FOREST_LEAVES:
            yield {"leaves": leaves, "rounds": min(MOST_FOREST_TREES, n_leaves // leaves + 1)}
    else:
        for leaves, rate in product(LEAVES, RATES):
            yield {"leaves": leaves, "rate": rate, "rounds": min(MOST_ROUNDS, most // leaves + 1)}


def retrained(run: Shrinking, scorer: ModelScorer, sizes: list[int]) -> list[Candidate]:
    """Return the starts of small models that the original's library trains on all rows."""
    training = rival_training(run)
    return [
        candidate
        for settings in retraining_grid(run.writer, sizes[-1])
        for candidate in first_rounds(run.writer.retrained(training, **settings), scorer, sizes)
    ]


def rival_training(run: Shrinking) -> Training:
    """Return the rows, weights, offset and constraints that a retrained model gets."""
    rows, signs = run.everything, np.zeros(run.format.n_features, int)
    for column, sign in run.limits.monotone.items():
        signs[run.format.features_of(column)] = sign
    if rows.queries is not None:
        rows = rows.take(np.argsort(rows.queries, kind="stable"))
    assert rows.y is not None and rows.truth is not None
    is_transformed = run.shell.target_transformer is not None
    weights = run.objective.weights(rows)
    is_even = (weights == 1).all()
    return Training(
        rows.inner,
        rows.truth[:, 0] if is_transformed else rows.y,
        None if is_even else weights,
        rows.offset,
        signs if signs.any() else None,
        rows.queries,
    )


def plot_shrink_curve(curve: pd.DataFrame) -> Any:
    """Draw a table from `shrink_curve` against leaves and against bytes, and return the Figure."""
    from boostprune.output import style  # which imports matplotlib

    figure, (panels,) = style.panels(1, 2, (9, 3.5), sharey=True)
    original = curve[curve["method"] == "original"].iloc[0]
    for axes, size in zip(panels, ("leaves", "bytes"), strict=True):
        band = original["score"] - original["interval"], original["score"] + original["interval"]
        axes.axhspan(*band, color="black", alpha=0.08, linewidth=0)
        axes.plot(original[size], original["score"], "*", color="black", ms=9, label="Original")
        for method, points in curve[curve["method"] != "original"].groupby("method", sort=False):
            axes.plot(points[size], points["score"], ms=3, **style.line(method))
        axes.set(xscale="log", xlabel=size.capitalize())
    figure.axes[0].set(ylabel="Score")
    figure.axes[0].legend(frameon=False)
    return figure
