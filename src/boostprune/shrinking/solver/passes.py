"""The loops over a student's nodes and rows."""

import numpy as np

from boostprune.core.kernel import kernel


@kernel
def partition(rows: np.ndarray, cells: np.ndarray, mask: np.ndarray, spare: np.ndarray) -> int:
    """Move the rows that go left to the front, keeping their order, and return their number."""
    n_left, n_right, one = np.uint64(0), np.uint64(0), np.uint64(1)
    for row in rows:
        step = np.uint64(mask[cells[row]])
        rows[n_left], spare[n_right] = row, row
        n_left, n_right = n_left + step, n_right + one - step
    for place in range(n_right):
        rows[n_left + place] = spare[place]
    return int(np.int64(n_left))


@kernel
def packed(masks: np.ndarray, starts: np.ndarray, lengths: np.ndarray) -> np.ndarray:
    """Return some stretches of an array, end to end."""
    joined, end = np.empty(lengths.sum(), np.uint8), 0
    for stretch in range(len(starts)):
        for place in range(lengths[stretch]):
            joined[end + place] = masks[starts[stretch] + place]
        end += lengths[stretch]
    return joined


@kernel
def count_marked(masks: np.ndarray, starts: np.ndarray, lengths: np.ndarray) -> np.ndarray:
    """Return the sums of some stretches of an array."""
    counts = np.zeros(len(starts), np.int64)
    for stretch in range(len(starts)):
        for mark in masks[starts[stretch] : starts[stretch] + lengths[stretch]]:
            counts[stretch] += mark
    return counts


@kernel
def descend(left: np.ndarray, share: np.ndarray, coef: np.ndarray, values: np.ndarray) -> None:
    """Fill in the value of every node below the roots."""
    for node in range(len(values)):
        child = left[node]
        if child:
            for k in range(values.shape[1]):
                values[child + 1, k] = values[node, k] - share[node] * coef[node, k]
                values[child, k] = values[child + 1, k] + coef[node, k]


@kernel
def ascend(left: np.ndarray, share: np.ndarray, values: np.ndarray, coef: np.ndarray) -> None:
    """Fill in the value and the coefficient of every node above the leaves."""
    for node in range(len(values) - 1, -1, -1):
        child = left[node]
        if child:
            for k in range(values.shape[1]):
                coef[node, k] = values[child, k] - values[child + 1, k]
                values[node, k] = values[child + 1, k] + share[node] * coef[node, k]


@kernel
def mark_descendants(left: np.ndarray, is_marked: np.ndarray) -> None:
    """Hand each node's mark down."""
    for node in range(len(is_marked)):
        if left[node] and is_marked[node]:
            is_marked[left[node]] = is_marked[left[node] + 1] = True


@kernel
def count_ancestors(left: np.ndarray, depths: np.ndarray) -> None:
    """Fill in the depth of every node below the roots."""
    for node in range(len(depths)):
        if left[node]:
            for child in range(left[node], left[node] + 2):
                depths[child] = depths[node] + 1


@kernel
def add_children(left: np.ndarray, totals: np.ndarray) -> None:
    """Fill in the total of every node above the leaves."""
    for node in range(len(totals) - 1, -1, -1):
        if left[node]:
            totals[node] = totals[left[node]] + totals[left[node] + 1]


@kernel
def gather(
    is_taken: np.ndarray,
    left: np.ndarray,
    group: np.ndarray,
    slot: np.ndarray,
    start: np.ndarray,
    stop: np.ndarray,
    orders: np.ndarray,
    per_row: np.ndarray,
    totals: np.ndarray,
) -> None:
    """Sum (groups, rows, columns) over the rows of each node of the trees that are taken."""
    width = totals.shape[1]
    for node in range(len(totals) - 1, -1, -1):
        if not is_taken[node]:
            continue
        rows, of_group = orders[slot[node], start[node] : stop[node]], per_row[group[node]]
        child = left[node]
        if child:
            for k in range(width):
                totals[node, k] = totals[child, k] + totals[child + 1, k]
        elif width == 1:
            flat, n_fours = of_group.reshape(-1), len(rows) // 4 * 4
            first = second = third = fourth = 0.0  # four sums do not wait for each other
            for place in range(0, n_fours, 4):
                first += flat[rows[place]]
                second += flat[rows[place + 1]]
                third += flat[rows[place + 2]]
                fourth += flat[rows[place + 3]]
            for place in range(n_fours, len(rows)):
                first += flat[rows[place]]
            totals[node, 0] = first + second + third + fourth
        else:
            for row in rows:
                for k in range(width):
                    totals[node, k] += of_group[row, k]


@kernel
def scatter(
    is_taken: np.ndarray,
    left: np.ndarray,
    group: np.ndarray,
    slot: np.ndarray,
    start: np.ndarray,
    stop: np.ndarray,
    orders: np.ndarray,
    values: np.ndarray,
    raw: np.ndarray,
) -> None:
    """Add the value of each leaf that is taken to its rows of `raw`, (groups, rows, width)."""
    width = values.shape[1]
    for node in range(len(values)):
        if is_taken[node] and not left[node]:
            rows, of_group = orders[slot[node], start[node] : stop[node]], raw[group[node]]
            if width == 1:
                value, flat = values[node, 0], of_group.reshape(-1)
                for place in range(len(rows)):
                    flat[rows[place]] += value
            else:
                for row in rows:
                    for k in range(width):
                        of_group[row, k] += values[node, k]
