"""What a smaller model learns from: the real rows, and made-up ones that the original labels."""

import numpy as np
from scipy.spatial import cKDTree

from boostprune.shrinking.solver.bins import Bins
from boostprune.shrinking.solver.losses import Loss
from boostprune.trees.tree_sum import LINKS, TreeSum

MADE_UP_PER_ROW, FEWEST_MADE_UP = 1.6, 12_000
SHARE_BETWEEN = 0.75  # of the made-up rows, which lie towards a neighbour
REACH = 1.5  # how far, in distances to that neighbour
LABEL_SHARE = 0.8  # of a real row's target; the rest is the original's response
_COMPARED_FEATURES, _COMPARED_ROWS, _NEIGHBOURS = 32, 8, 3


def make_lessons(
    original: TreeSum,
    form: TreeSum,
    bins: Bins,
    columns: np.ndarray,
    truth: np.ndarray | None,
    weights: np.ndarray,
    rng: np.random.Generator,
) -> tuple[np.ndarray, Loss]:
    """Return the bins of all rows, and the loss on them of a model with the link of `form`.

    `truth` is shaped like the original's response. A real row's target lies between the two.
    """
    n_rows = columns.shape[1]
    columns, sources = make_up_rows(columns, bins, rng)
    targets = LINKS[original.link](original.raw(columns))
    weights = weights / weights.mean()
    # Of few real rows more are made up, but with no more weight in all.
    weights = np.append(weights, weights[sources] * MADE_UP_PER_ROW * n_rows / len(sources))
    if truth is not None:
        say = LABEL_SHARE * _class_weights(original, targets[:n_rows], truth, weights[:n_rows])
        whole = say + 1 - LABEL_SHARE
        targets[:n_rows] += (truth - targets[:n_rows]) * (say / whole)[:, None]
        weights[:n_rows] *= whole
    targets = targets[:, -len(form.base) :]  # one logistic output stands for a forest's two
    grouped = targets.reshape(len(targets), -1, form.width).transpose(1, 0, 2)
    return bins.encode(columns), Loss(form.link, np.ascontiguousarray(grouped), weights)


def make_up_rows(
    columns: np.ndarray, bins: Bins, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """Append made-up rows, and return the real row that each started from.

    Most are drawn towards a near neighbour. The others get a cell or two of a random row.
    """
    n_rows, n_features = columns.shape[1], len(bins.features)
    n_made = max(int(MADE_UP_PER_ROW * n_rows), FEWEST_MADE_UP)
    sources = np.sort(np.resize(rng.permutation(n_rows), n_made))
    is_between = rng.random(n_made) < SHARE_BETWEEN
    neighbours = _neighbours(columns, bins, rng)
    near = neighbours[rng.integers(len(neighbours), size=len(sources)), sources]
    partners = np.where(is_between, near, rng.integers(n_rows, size=len(sources)))
    swapped = rng.integers(n_features, size=(2, len(sources)))
    swapped[1] = np.where(rng.random(len(sources)) < 0.5, *swapped)
    made = columns.take(sources, axis=1)
    for place, feature in enumerate(bins.features):
        own, other = made[feature.column], columns[feature.column, partners]
        step = np.where(is_between, REACH * rng.random(len(own)), (swapped == place).any(axis=0))
        with np.errstate(invalid="ignore", over="ignore"):
            between = own + step * (other - own)
        is_smooth = is_between & np.isfinite(between) & (not feature.is_categorical)
        own[:] = np.where(is_smooth, between, np.where(step > 0.5, other, own))
    return np.hstack([columns, made]), sources


def _neighbours(columns: np.ndarray, bins: Bins, rng: np.random.Generator) -> np.ndarray:
    """Return a few near rows for each: the nearest of those beside it in a random k-d tree."""
    features = sorted(bins.features, key=lambda feature: -feature.importance)[:_COMPARED_FEATURES]
    points = np.empty((columns.shape[1], len(features)), np.float32)
    for place, feature in enumerate(features):
        own = feature.bins(columns[feature.column])
        ranks = np.cumsum(counts := np.bincount(own)) - counts / 2
        scale = (feature.importance / (features[0].importance or 1)) ** 0.25
        points[:, place] = ranks[own] / len(own) * scale
    found = np.empty((_NEIGHBOURS, len(points)), np.int64)
    for nearest in found:
        order = cKDTree(points * rng.lognormal(0, 0.5, len(features)), leafsize=8).indices
        ordered, least = points[order], np.full(len(points), np.inf)
        best = np.arange(len(points))
        for gap in range(1, min(_COMPARED_ROWS + 1, len(points))):
            apart = ordered[gap:] - ordered[:-gap]
            distances = np.einsum("rf,rf->r", apart, apart)
            for shift, start in ((gap, 0), (-gap, gap)):
                nearer = np.flatnonzero(distances < least[start : start + len(distances)])
                least[nearer + start], best[nearer + start] = (
                    distances[nearer],
                    nearer + start + shift,
                )
        nearest[order] = order[best]
    return found


def _class_weights(
    original: TreeSum, response: np.ndarray, truth: np.ndarray, weights: np.ndarray
) -> np.ndarray:
    """Return each row's class weight, inferred as those under which the original is unbiased.

    Unweighted labels would pull a model that was trained with class weights back to the majority.
    """
    if original.link in ("identity", "log"):
        return np.ones(len(truth))
    if truth.shape[1] == 1:
        response, truth = (np.hstack([1 - own, own]) for own in (response, truth))
    confusion = (truth * weights[:, None]).T @ response
    is_present = confusion.sum(axis=1) > 0
    confusion = confusion[np.ix_(is_present, is_present)]
    confusion += 1  # so that a faultless model has weights of 1
    balance = confusion.T - np.diag(confusion.sum(axis=1))
    system = np.vstack([balance, confusion.sum(axis=1)])
    factors = np.linalg.lstsq(system, np.append(np.zeros(len(balance)), confusion.sum()), None)[0]
    return truth[:, is_present] @ factors.clip(1e-3)
