"""Move the thresholds of kept splits, as in tree alternating optimisation.

With all leaves fixed, a row near a threshold would do better on one side or the other, and the best
threshold follows from a sum over bins (Carreira-Perpiñán and Tavallali, 2018).
"""

import numpy as np

from boostprune.core.kernel import inner_kernel, kernel
from boostprune.shrinking.solver.student import Student

QUADRATIC, LOGISTIC, POISSON = range(3)
WINDOWS = 14  # a threshold moves by at most one such part of its feature's bins at a time


def move_thresholds(student: Student) -> None:
    """Give every numeric split its best nearby threshold, and every level its better side."""
    loss, bins = student.loss, student.bins
    kind = (
        QUADRATIC
        if loss.is_quadratic or student.width > 1
        else POISSON
        if loss.link == "log"
        else LOGISTIC
    )
    curvature = loss.hessian(student.response) / loss.weights.clip(1e-300)
    values = student.values()
    _move(
        *student.layout,
        student.feature,
        student.mask,
        values,
        np.exp(values[:, 0].clip(-100, 100)) if kind != QUADRATIC else values[:, 0].copy(),
        student.cells,
        student.by_row,
        bins.n_edges,
        bins.is_categorical,
        student.response.copy(),
        loss.targets,
        loss.weights,
        curvature,
        kind,
    )
    student.refresh()


@inner_kernel
def _leaf(
    node: int, row: int, left: np.ndarray, feature: np.ndarray, mask: np.ndarray, by_row: np.ndarray
) -> int:
    while left[node]:
        node = left[node] + 1 - mask[node, by_row[row, feature[node]]]
    return node


@kernel
def _move(
    left: np.ndarray,
    group: np.ndarray,
    slot: np.ndarray,
    start: np.ndarray,
    stop: np.ndarray,
    orders: np.ndarray,
    feature: np.ndarray,
    mask: np.ndarray,
    values: np.ndarray,
    odds: np.ndarray,
    cells: np.ndarray,
    by_row: np.ndarray,
    n_edges: np.ndarray,
    is_categorical: np.ndarray,
    response: np.ndarray,
    targets: np.ndarray,
    weights: np.ndarray,
    curvature: np.ndarray,
    kind: int,
) -> None:
    n_rows, width = cells.shape[1], values.shape[1]
    near, spare = np.empty(n_rows + 1, np.uint32), np.empty(n_rows, np.uint32)
    ends = np.empty((n_rows, 2), np.int64)
    is_near, changes = np.zeros(mask.shape[1], np.uint8), np.zeros(mask.shape[1])
    is_stale = np.zeros(len(values), np.bool_)
    for node in range(len(values)):
        child = left[node]
        if not child:
            continue
        own, g, n_bins = cells[feature[node]], group[node], n_edges[feature[node]]
        rows, goes_left, edge = orders[slot[node], start[node] : stop[node]], mask[node], 0
        for place in range(n_bins):
            edge += goes_left[place]
        reach = 1 + n_bins // WINDOWS
        low, high = max(edge - reach, 1), min(edge + reach, n_bins)
        if is_categorical[feature[node]]:
            low, high = 0, n_bins
        for place in range(len(is_near)):
            is_near[place], changes[place] = low <= place < high, 0.0
        count = np.uint64(0)
        for row in rows:
            near[count] = row
            count += is_near[own[row]]
        for place in range(count):
            row = near[place]
            side = goes_left[own[row]]
            old = ends[place, 0] = _leaf(child + 1 - side, row, left, feature, mask, by_row)
            new = ends[place, 1] = _leaf(child + side, row, left, feature, mask, by_row)
            change = 0.0
            for k in range(width):
                step, mean = values[new, k] - values[old, k], response[g, row, k]
                if kind == QUADRATIC:
                    change += step * (mean + step * curvature[g, row] / 2)
                else:
                    growth = mean * (odds[new] / odds[old] - 1)
                    change += np.log(max(1 + growth, 1e-300)) if kind == LOGISTIC else growth
                change -= step * targets[g, row, k]
            changes[own[row]] += weights[row] * change
        first = last = edge  # the bins from first to before last change sides
        if is_categorical[feature[node]]:
            for place in range(n_bins):
                is_near[place] = changes[place] < 0
        else:
            least = total = 0.0
            for place in range(edge, high):
                total += changes[place]
                if total < least:
                    least, last = total, place + 1
            total = 0.0
            for place in range(edge - 1, low - 1, -1):
                total += changes[place]
                if total < least:
                    least, first, last = total, place, edge
            for place in range(low, high):
                is_near[place] = first <= place < last
        for place in range(low, high):
            goes_left[place] ^= is_near[place]
            is_stale[node] |= is_near[place] > 0
        for place in range(count):
            row = near[place]
            if is_near[own[row]]:
                old, new = ends[place, 0], ends[place, 1]
                for k in range(width):
                    mean = response[g, row, k]
                    if kind == QUADRATIC:
                        mean += (values[new, k] - values[old, k]) * curvature[g, row]
                    else:
                        ratio = odds[new] / odds[old]
                        mean *= ratio / (
                            max(1 + mean * (ratio - 1), 1e-300) if kind == LOGISTIC else 1
                        )
                    response[g, row, k] = mean
        if is_stale[node]:
            n_left, n_right, one = np.uint64(0), np.uint64(0), np.uint64(1)
            for row in rows:
                side = np.uint64(goes_left[own[row]])
                rows[n_left], spare[n_right] = row, row
                n_left, n_right = n_left + side, n_right + one - side
            for place in range(n_right):
                rows[n_left + place] = spare[place]
            start[child], stop[child + 1] = start[node], stop[node]
            stop[child] = start[child + 1] = start[node] + np.int64(n_left)
            is_stale[child] = is_stale[child + 1] = True
