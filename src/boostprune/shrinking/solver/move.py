"""Move the thresholds of kept splits, as in tree alternating optimisation.

With all leaves fixed, a row near a threshold would do better on one side or the other, and the best
threshold follows from a sum over bins (Carreira-Perpiñán and Tavallali, 2018).
"""

from typing import NamedTuple

import numpy as np

from boostprune.core.kernel import inner_kernel, kernel
from boostprune.shrinking.solver.datafit import LOGISTIC, QUADRATIC, Local
from boostprune.shrinking.solver.sharing import favours
from boostprune.shrinking.solver.student import Student

WINDOWS = 14  # a threshold moves by at most one such part of its feature's bins at a time


class _Nodes(NamedTuple):
    """A student's arrays, by node. `odds` is the exponential of the first of the `values`."""

    left: np.ndarray
    feature: np.ndarray
    mask_start: np.ndarray
    masks: np.ndarray
    values: np.ndarray  # (nodes, width)
    odds: np.ndarray


def move_thresholds(student: Student) -> None:
    """Give every numeric split its best nearby threshold, and every category its better side."""
    local, values = student.datafit.local(student.response), student.values()
    odds = np.exp(values[:, 0].clip(-100, 100))
    nodes = _Nodes(student.left, student.feature, student.mask_start, student.masks, values, odds)
    features = student.bins.n_bins, student.bins.is_categorical, student.bins.first
    families = local.family == QUADRATIC, local.family == LOGISTIC
    before, masks = student.objective, student.masks.copy()
    _move_all(
        nodes,
        *student.layout[1:],
        student.cells.by_feature,
        student.cells.by_row,
        *features,
        favours(student) == 1,
        local,
        *families,
    )
    student.refresh()
    if student.objective > before:  # several classes are judged one at a time, which can mislead
        student.masks = masks
        student.reroute()


@kernel
def _move_all(
    nodes: _Nodes,
    group: np.ndarray,
    slot: np.ndarray,
    start: np.ndarray,
    stop: np.ndarray,
    orders: np.ndarray,
    cells: np.ndarray,
    by_row: np.ndarray,
    n_bins: np.ndarray,
    is_categorical: np.ndarray,
    first: np.ndarray,
    is_allowed: np.ndarray,
    local: Local,
    is_quadratic: bool,
    is_logistic: bool,
) -> None:
    """Visit the splits from the roots down, and keep the rows' orders and means up to date.

    `cells` is shaped (features, rows), and `by_row` is its transpose. A threshold may move only to
    a bin that `is_allowed`.
    """
    near, spare = np.empty(len(by_row) + 1, np.uint32), np.empty(len(by_row), np.uint32)
    ends = np.empty((len(by_row), 2), np.int64)  # of each near row: its leaf, and the other side's
    is_near, changes = np.zeros(n_bins.max(), np.uint8), np.zeros(n_bins.max())
    is_stale = np.zeros(len(nodes.values), np.bool_)
    for node in range(len(nodes.values)):
        child, feature, g = nodes.left[node], nodes.feature[node], group[node]
        if not child:
            continue
        bins, rows = cells[feature], orders[slot[node], start[node] : stop[node]]
        goes_left = nodes.masks[nodes.mask_start[node] :][: n_bins[feature]]
        n_edges, edge = n_bins[feature] - 2, 0
        for place in range(n_edges):
            edge += goes_left[place]
        low, high = (
            max(edge - 1 - n_edges // WINDOWS, 1),
            min(edge + 1 + n_edges // WINDOWS, n_edges),
        )
        if is_categorical[feature]:
            low, high = 0, n_edges
        for place in range(n_bins[feature]):
            is_near[place], changes[place] = low <= place < high, 0.0
        count = np.uint64(0)
        for row in rows:
            near[count] = row
            count += is_near[bins[row]]
        for place in range(count):
            row = near[place]
            side = goes_left[bins[row]]
            old = ends[place, 0] = _leaf(nodes, child + 1 - side, by_row, row)
            new = ends[place, 1] = _leaf(nodes, child + side, by_row, row)
            changes[bins[row]] += _change(nodes, local, is_quadratic, is_logistic, g, row, old, new)
        if is_categorical[feature]:
            _mark_better_categories(changes, goes_left, n_edges, is_near)
        else:
            _mark_best_run(changes, low, edge, high, is_allowed[first[feature] :], is_near)
        for place in range(low, high):
            goes_left[place] ^= is_near[place]
            is_stale[node] |= is_near[place] > 0
        for place in range(count):
            if is_near[bins[near[place]]]:
                old, new = ends[place, 0], ends[place, 1]
                _update_means(nodes, local, is_quadratic, is_logistic, g, near[place], old, new)
        if is_stale[node]:
            start[child], stop[child + 1] = start[node], stop[node]
            stop[child] = start[child + 1] = start[node] + _divide(rows, bins, goes_left, spare)
            is_stale[child] = is_stale[child + 1] = True


@inner_kernel
def _leaf(nodes: _Nodes, node: int, by_row: np.ndarray, row: int) -> int:
    while nodes.left[node]:
        place = nodes.mask_start[node] + by_row[row, nodes.feature[node]]
        node = nodes.left[node] + 1 - nodes.masks[place]
    return node


@inner_kernel
def _change(
    nodes: _Nodes,
    local: Local,
    is_quadratic: bool,
    is_logistic: bool,
    group: int,
    row: int,
    old: int,
    new: int,
) -> float:
    """Return how the loss would change if a row went from one leaf to another."""
    change = 0.0
    for k in range(nodes.values.shape[1]):
        step, mean = nodes.values[new, k] - nodes.values[old, k], local.means[group, row, k]
        if is_quadratic:
            change += step * (mean + step * local.curvature[group, row] / 2)
        else:
            growth = mean * (nodes.odds[new] / nodes.odds[old] - 1)
            change += np.log(max(1 + growth, 1e-300)) if is_logistic else growth
        change -= step * local.targets[group, row, k]
    return local.weights[row] * change


@inner_kernel
def _update_means(
    nodes: _Nodes,
    local: Local,
    is_quadratic: bool,
    is_logistic: bool,
    group: int,
    row: int,
    old: int,
    new: int,
) -> None:
    for k in range(nodes.values.shape[1]):
        mean = local.means[group, row, k]
        if is_quadratic:
            mean += (nodes.values[new, k] - nodes.values[old, k]) * local.curvature[group, row]
        else:
            ratio = nodes.odds[new] / nodes.odds[old]
            mean *= ratio / (max(1 + mean * (ratio - 1), 1e-300) if is_logistic else 1)
        local.means[group, row, k] = mean


@inner_kernel
def _mark_better_categories(
    changes: np.ndarray, goes_left: np.ndarray, n_edges: int, is_moved: np.ndarray
) -> None:
    """Mark those that gain on the other side, unless none would be left to list."""
    n_listed = 0
    for place in range(n_edges):
        is_moved[place] = changes[place] < 0
        n_listed += goes_left[place] != is_moved[place]
    for place in range(0 if n_listed else n_edges):
        is_moved[place] = 0


@inner_kernel
def _mark_best_run(
    changes: np.ndarray,
    low: int,
    edge: int,
    high: int,
    is_allowed: np.ndarray,
    is_moved: np.ndarray,
) -> None:
    """Mark the run of bins next to the threshold that gains most on the other side."""
    first = last = edge
    least = total = 0.0
    for place in range(edge, high):
        total += changes[place]
        if total < least and is_allowed[place]:
            least, last = total, place + 1
    total = 0.0
    for place in range(edge - 1, low - 1, -1):
        total += changes[place]
        if total < least and is_allowed[place - 1]:
            least, first, last = total, place, edge
    for place in range(low, high):
        is_moved[place] = first <= place < last


@inner_kernel
def _divide(rows: np.ndarray, bins: np.ndarray, goes_left: np.ndarray, spare: np.ndarray) -> int:
    n_left, n_right, one = np.uint64(0), np.uint64(0), np.uint64(1)
    for row in rows:
        side = np.uint64(goes_left[bins[row]])
        rows[n_left], spare[n_right] = row, row
        n_left, n_right = n_left + side, n_right + one - side
    for place in range(n_right):
        rows[n_left + place] = spare[place]
    return int(np.int64(n_left))
