"""The two rivals that only the study runs: whole-tree selection, and a small imitator."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from boostprune.shrinking.curve import Candidate, first_rounds, retraining_grid
from boostprune.shrinking.run import Shrinking
from boostprune.shrinking.scores import ModelScorer
from boostprune.shrinking.solver.synthetic import near_rows
from boostprune.trees.formats.base import Training
from boostprune.trees.tree_sum import LINKS

IMITATION_RATE, IMITATION_TREES, LEAST_SHARE = 0.5, 8, 0.02
_SELECTION_CELLS = 100_000


def selected_trees(run: Shrinking, scorer: ModelScorer, sizes: list[int]) -> list[Candidate]:
    """Choose whole rounds by orthogonal least squares on the original's raw outputs.

    Boosted rounds get the fitted weights, and a forest's trees equal ones.
    """
    whole, step = run.original, run.original.n_groups
    columns = np.ascontiguousarray(run.training.columns[:, : _SELECTION_CELLS // len(whole.base)])
    rounds = [whole.trees[first : first + step] for first in range(0, len(whole.trees), step)]
    parts = np.array(
        [
            replace(whole, base=0 * whole.base, trees=trees).with_only(run.reader.used).raw(columns)
            for trees in rounds
        ]
    )
    response = LINKS[whole.link](whole.base + parts.sum(axis=0))
    curvature = (
        response * (1 - response) if whole.link in ("logistic", "softmax") else 1 + 0 * response
    )
    means = (parts * curvature).sum(axis=1) / curvature.sum(axis=0)
    flat = ((parts - means[:, None]) * np.sqrt(curvature)).reshape(len(rounds), -1)
    products = flat @ flat.T + 1e-9 * np.eye(len(rounds))
    order = _forward_order(products)
    totals = np.cumsum([sum(tree.n_leaves for tree in rounds[place]) for place in order])
    candidates = []
    for count in np.setdiff1d(np.searchsorted(totals, sizes, side="right"), 0):
        kept = order[:count]
        weights = np.linalg.solve(products[np.ix_(kept, kept)], products[kept].sum(axis=1))
        base = whole.base + means.sum(axis=0) - weights @ means[kept]
        if whole.is_mean:
            weights, base = np.full(count, len(rounds) / count), whole.base
        trees = [
            replace(tree, value=tree.value * weight)
            for place, weight in zip(kept, weights, strict=True)
            for tree in rounds[place]
        ]
        model = replace(whole, base=base, trees=trees)
        candidates.append(Candidate(model, scorer(model).value, run.format))
    return candidates


def _forward_order(products: np.ndarray) -> list[int]:
    rest, wanted = products.copy(), products.sum(axis=1)
    order: list[int] = []
    for _ in products:
        gains = np.square(wanted) / rest.diagonal().clip(1e-12)
        gains[order] = -1
        order.append(best := int(gains.argmax()))
        factors = rest[best] / max(rest[best, best], 1e-12)
        wanted, rest = wanted - factors * wanted[best], rest - np.outer(factors, rest[best])
    return order


def imitators(
    run: Shrinking, scorer: ModelScorer, sizes: list[int], as_input: Callable[[np.ndarray], Any]
) -> list[Candidate]:
    """Train small models on real and synthetic rows that the original labels.

    A row counts once for each likely class, weighted by its probability.
    """
    real, settings = run.format.encode(run.training.inner), run.settings
    count = max(int(settings.synthetic_per_row * real.shape[1]), settings.fewest_synthetic)
    columns = real
    for block in near_rows(run.training.columns, run.bins, count, 1, run.rng):
        made = real[:, block.sources]
        made[run.reader.used] = block.columns
        columns = np.hstack([columns, made])
    outputs = run.original.outputs(columns)
    rows, y, weights = np.arange(len(outputs)), outputs[:, 0], None
    if run.format.classes is not None:
        rows, codes = np.nonzero(outputs >= LEAST_SHARE * outputs.max(axis=1, keepdims=True))
        y, weights = run.format.classes[codes], outputs[rows, codes]
    X, candidates = as_input(columns.T[rows]), []
    for size in retraining_grid(run.format, sizes[-1]):
        if run.format.is_forest:
            size["rounds"] = min(size["rounds"], IMITATION_TREES)
        elif size["rate"] != IMITATION_RATE:
            continue
        small = run.format.retrained(Training(X, y, weights), **size)
        candidates += first_rounds(small, scorer, sizes)
    return candidates
