"""Grow the Gini trees of one cross-validation.

A node holds a sorted list of all its candidate splits, and divides it between its children. The
list has one of two forms (see sweeps.py), which give the same trees:

- Where values repeat, it has the cells that have weight. Only the smaller child sums its own rows,
  and the larger keeps the rest. Likewise a fold's root is the first tree's root, less that fold.
- Otherwise it has the rows' entries, and each entry follows its row.

Weights are whole numbers that sum to less than 2^53, so all sums and differences are exact.
"""

from typing import NamedTuple

import numpy as np
from numba import boolean, float64, int64, uint64

from boostprune.core.kernel import allow_interrupt, inner_kernel, outer_kernel
from boostprune.ensemble.cart.binning import Bins
from boostprune.ensemble.cart.category_search import Node
from boostprune.ensemble.cart.division import (
    count_entries,
    divide_cells,
    divide_entries,
    divide_rows,
    fill_histogram,
    mark_by_category,
    mark_by_threshold,
    subtract,
    weigh_classes,
)
from boostprune.ensemble.cart.split_search import LEFT, RIGHT, Search, Split, best_split
from boostprune.ensemble.cart.sweeps import Sweeps
from boostprune.ensemble.tree import Tree

INTERRUPTIBLE_ENTRIES = 20_000  # from which a node takes long enough to look for Ctrl-C
STACK = 64  # the smaller child goes on top, so each place has at most half the entries of the last


class Training(NamedTuple):
    """What the trees are grown on, and by which rules."""

    bins: Bins
    sweeps: Sweeps
    y: np.ndarray
    w: np.ndarray
    min_leaf: float
    max_depth: int
    missing_is_largest: bool
    risk_is_impurity: bool


class Pending(NamedTuple):
    """A node on the stack."""

    node: int
    depth: int
    row_start: int
    row_stop: int
    n_entries: int  # that its rows have
    list_start: int
    n_listed: int  # entries or cells; 0 if it is to stay a leaf


class Workspace(NamedTuple):
    """Scratch arrays, allocated once for all trees."""

    search: Search
    rows: np.ndarray
    spare_rows: np.ndarray
    goes_left: np.ndarray  # by row
    lists: np.ndarray  # of the nodes on the stack
    cell_weights: np.ndarray  # beside `lists`, if they have cells
    stack: np.ndarray  # (places, fields of Pending)
    class_weights: np.ndarray  # (places, classes)
    histogram: np.ndarray  # empty between uses
    first_root: np.ndarray  # its histogram

    @classmethod
    def for_data(cls, bins: Bins, sweeps: Sweeps, n_classes: int) -> "Workspace":
        """Allocate for the given training rows."""
        n_rows, n_entries, n_cells = bins.of_row.shape[1], len(sweeps.entries), len(sweeps.cells)
        n_levels = n_entries.bit_length() + 2
        room = STACK + (n_levels * n_cells if n_cells else 2 * n_entries)
        return cls(
            search=Search.for_data(bins, n_classes),
            rows=np.zeros(n_rows, np.uint32),
            spare_rows=np.zeros(n_rows, np.uint32),
            goes_left=np.zeros(n_rows, np.uint8),
            lists=np.zeros(room, np.int64),
            cell_weights=np.zeros(room if n_cells else 0, np.int64),
            stack=np.zeros((STACK, len(Pending._fields)), np.int64),
            class_weights=np.zeros((STACK, n_classes), np.int64),
            histogram=np.zeros(n_cells, np.int64),
            first_root=np.zeros(n_cells, np.int64),
        )


@outer_kernel
def grow_trees(
    data: Training,
    work: Workspace,
    fold: np.ndarray,
    trees: Tree,
    risk: np.ndarray,
    roots: np.ndarray,
) -> None:
    """Grow one tree on all rows, then one without each fold, end to end in `trees`.

    `risk` gets each node's misclassified weight, or else its Gini impurity times its share of its
    tree's weight.
    `roots` starts with 0, and gets the other roots followed by the number of nodes.
    """
    sweeps = data.sweeps
    for index in range(len(roots) - 1):
        root = roots[index]
        tree_weight = _push_root(data, work, fold, index - 1, trees, risk, root)
        top, n_nodes = int64(0), root + 1  # a plain 0 would compile each callee twice
        while top >= 0:
            pending = _peek(work, top)
            if pending.n_entries > INTERRUPTIBLE_ENTRIES:
                allow_interrupt()
            split = Split(-1, 0, False)
            if pending.n_listed:
                listed = slice(pending.list_start, pending.list_start + pending.n_listed)
                weights = work.cell_weights[listed] if len(sweeps.cells) else data.w
                node = _summary(data, work, top)
                split = best_split(
                    data.bins, sweeps, work.search, work.lists[listed], weights, node
                )
            if split.feature < 0:
                top -= 1
            else:
                _push_children(data, work, top, split, trees, risk, n_nodes)
                top += 1
                n_nodes += 2
        if data.risk_is_impurity:
            for place in range(root, n_nodes):
                risk[place] /= tree_weight
        roots[index + 1] = n_nodes


@inner_kernel
def _peek(work: Workspace, place: int) -> Pending:
    fields = work.stack[place]
    return Pending(fields[0], fields[1], fields[2], fields[3], fields[4], fields[5], fields[6])


@inner_kernel
def _put(work: Workspace, place: int, pending: Pending) -> None:
    for field in range(len(pending)):
        work.stack[place, field] = pending[field]


@inner_kernel
def _push_root(
    data: Training,
    work: Workspace,
    fold: np.ndarray,
    left_out: int,
    trees: Tree,
    risk: np.ndarray,
    root: int,
) -> float:
    """Start a tree on the rows that have weight, without one fold (or -1). Return its weight."""
    sweeps, w = data.sweeps, data.w
    n_rows = n_held = 0
    for row in range(len(w)):
        held = (w[row] > 0) & (fold[row] == left_out)
        work.goes_left[row] = used = (w[row] > 0) ^ held
        work.rows[n_rows] = work.spare_rows[n_held] = row
        n_rows += used
        n_held += held
    rows = work.rows[:n_rows]
    weigh_classes(rows, data.y, w, work.class_weights[0])
    weight, is_open = _write_leaf(data, work.class_weights[0], int64(0), trees, risk, root)
    n_listed = n_entries = count_entries(sweeps, rows)
    n_cells = len(sweeps.cells)
    if n_cells:
        if left_out < 0:
            work.first_root[:] = 0
            fill_histogram(sweeps, rows, w, work.first_root)
        for cell in range(uint64(n_cells)):
            work.lists[cell], work.cell_weights[cell] = sweeps.cells[cell], work.first_root[cell]
        fill_histogram(sweeps, work.spare_rows[:n_held], w, work.histogram)
        n_listed, _ = divide_cells(
            sweeps.layout, work.lists, work.cell_weights, n_cells, work.histogram, boolean(False)
        )
    else:
        unused = work.lists[n_entries + 1 :]
        divide_entries(sweeps, sweeps.entries, work.goes_left, work.lists, unused)
    _put(work, int64(0), Pending(root, 0, 0, n_rows, n_entries, 0, n_listed * is_open))
    return weight


@inner_kernel
def _summary(data: Training, work: Workspace, top: int) -> Node:
    """Describe the node on top of the stack for its search."""
    search = work.search
    n_slots, total = uint64(0), 0.0
    for code in range(uint64(work.class_weights.shape[1])):
        weight = work.class_weights[top, code]
        search.classes[n_slots], search.totals[n_slots] = code, weight
        total += weight
        n_slots += uint64(weight > 0)
    return Node(int64(n_slots), search.classes, search.totals, total, data.min_leaf)


@inner_kernel
def _push_children(
    data: Training,
    work: Workspace,
    top: int,
    split: Split,
    trees: Tree,
    risk: np.ndarray,
    left: int,
) -> None:
    """Split the node on top of the stack. Its larger child replaces it, with the smaller on top."""
    parent, bins, sweeps = _peek(work, top), data.bins, data.sweeps
    start, stop, depth = parent.row_start, parent.row_stop, parent.depth + 1
    rows, category_side = work.rows[start:stop], work.search.category_side
    if bins.categorical[split.feature]:
        threshold, saw_missing = np.nan, False
        mark_by_category(bins, split.feature, category_side, rows, work.goes_left)
    else:
        threshold, saw_missing = mark_by_threshold(
            bins, split, rows, work.goes_left, work.spare_rows
        )
    n_left = divide_rows(rows, work.goes_left, work.spare_rows)
    left_is_short = 2 * n_left < len(rows)
    counted = count_entries(sweeps, rows[:n_left] if left_is_short else rows[n_left:])
    left_entries = counted if left_is_short else parent.n_entries - counted
    right_entries = parent.n_entries - left_entries
    left_on_top = left_entries < right_entries
    left_at, right_at = top + left_on_top, top + 1 - left_on_top
    upper_rows = rows[:n_left] if left_on_top else rows[n_left:]

    weights = work.class_weights
    weigh_classes(upper_rows, data.y, data.w, weights[top + 1])
    subtract(weights[top], weights[top + 1])
    left_weight, left_open = _write_leaf(data, weights[left_at], depth, trees, risk, left)
    right_weight, right_open = _write_leaf(data, weights[right_at], depth, trees, risk, left + 1)

    # What the node has not seen, missing values or categories, follows the heavier side.
    node, left_is_heavier = parent.node, left_weight >= right_weight
    trees.left[node], trees.feature[node], trees.threshold[node] = left, split.feature, threshold
    has_side = saw_missing or (data.missing_is_largest and not bins.categorical[split.feature])
    trees.missing_left[node] = split.missing_left if has_side else left_is_heavier
    _write_categories(bins, category_side, left_is_heavier, trees, node)

    # The larger child's list replaces the parent's, and the smaller one's follows that.
    lower, upper = parent.list_start, parent.list_start + parent.n_listed + 1
    left_list, right_list = (upper, lower) if left_on_top else (lower, upper)
    left_listed, right_listed, lists = left_entries, right_entries, work.lists
    if (left_open or right_open) and len(sweeps.cells):
        fill_histogram(sweeps, upper_rows, data.w, work.histogram)
        kept, taken = divide_cells(
            sweeps.layout,
            lists[lower:],
            work.cell_weights[lower:],
            parent.n_listed,
            work.histogram,
            left_open if left_on_top else right_open,
        )
        left_listed, right_listed = (taken, kept) if left_on_top else (kept, taken)
    elif left_open or right_open:
        divide_entries(
            sweeps, lists[lower : upper - 1], work.goes_left, lists[left_list:], lists[right_list:]
        )
    middle = start + n_left
    left_listed, right_listed = left_listed * left_open, right_listed * right_open
    _put(work, left_at, Pending(left, depth, start, middle, left_entries, left_list, left_listed))
    _put(
        work,
        right_at,
        Pending(left + 1, depth, middle, stop, right_entries, right_list, right_listed),
    )


@inner_kernel
def _write_leaf(
    data: Training, class_weights: np.ndarray, depth: int, trees: Tree, risk: np.ndarray, node: int
) -> tuple[float, bool]:
    """Return the new leaf's weight, and whether to try a split."""
    label, heaviest, total, squares = 0, 0.0, 0.0, 0.0
    for code in range(len(class_weights)):
        weight = float64(class_weights[uint64(code)])
        total += weight
        squares += weight * weight
        if weight > heaviest:
            label, heaviest = code, weight
    trees.left[node], trees.label[node] = 0, label
    impure = data.risk_is_impurity and heaviest < total
    risk[node] = total - (squares / total if impure else heaviest)
    # With other classes below half a leaf's weight, no split could change a label.
    mixed = 2 * (total - heaviest) >= data.min_leaf
    return total, mixed and total >= 2 * data.min_leaf and depth < data.max_depth


@inner_kernel
def _write_categories(
    bins: Bins, category_side: np.ndarray, left_is_heavier: bool, trees: Tree, node: int
) -> None:
    """Send all categories to the heavier side, and then those of the lighter side back."""
    feature = trees.feature[node]
    all_left = bins.categorical[feature] and left_is_heavier
    for word in range(trees.left_categories.shape[1]):
        trees.left_categories[node, word] = ~uint64(0) if all_left else uint64(0)
    if bins.categorical[feature]:
        missing, lighter = bins.first[feature + 1] - 1, RIGHT if left_is_heavier else LEFT
        trees.missing_left[node] ^= category_side[missing] == lighter
        for bin_ in range(bins.first[feature], missing):
            if category_side[bin_] == lighter:
                category = int64(bins.value[bin_])
                trees.left_categories[node, category >> 6] ^= uint64(1) << uint64(category & 63)
