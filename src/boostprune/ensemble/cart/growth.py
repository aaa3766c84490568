"""Grow the Gini trees of one cross-validation.

A node is searched in one of two forms (see sweeps.py), which give the same split:

- A large one holds a histogram. Only the smaller child fills its own; the larger gets what is left
  of the parent's. Likewise a fold's root is the first tree's root, less that fold.
- A small one holds its entries, which stay sorted as they are divided. Their cost does not depend
  on how many distinct values the data has, so all nodes of continuous data take this form.

Weights are whole numbers that sum to less than 2^53, so all sums and differences are exact.
"""

from typing import NamedTuple

import numpy as np
from numba import float64, int64, uint64

from boostprune.core.kernel import allow_interrupt, inner_kernel, outer_kernel
from boostprune.ensemble.cart.binning import Bins
from boostprune.ensemble.cart.category_search import Node
from boostprune.ensemble.cart.division import (
    count_entries,
    divide_entries,
    divide_rows,
    fill_histogram,
    list_cells,
    list_entries,
    mark_by_category,
    mark_by_threshold,
    subtract,
    weigh_classes,
)
from boostprune.ensemble.cart.split_search import LEFT, RIGHT, Search, Split, best_split
from boostprune.ensemble.cart.sweeps import Sweeps
from boostprune.ensemble.tree import Tree

ENTRIES_PER_CELL = 0.5  # from which a node is faster as a histogram
INTERRUPTIBLE_ENTRIES = 20_000  # from which a node takes long enough to look for Ctrl-C
UNLISTED = -1  # in place of where a node's entries start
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
    entry_start: int
    n_entries: int  # 0 if it is to stay a leaf


class Workspace(NamedTuple):
    """Scratch arrays, allocated once for all trees."""

    search: Search
    rows: np.ndarray
    spare_rows: np.ndarray
    goes_left: np.ndarray  # by row
    entries: np.ndarray
    stack: np.ndarray  # (places, fields of Pending)
    class_weights: np.ndarray  # (places, classes)
    histogram_from: int  # entries
    histograms: np.ndarray  # (places, cells), as high as large nodes and their children reach
    first_root: np.ndarray  # its histogram
    spare_cells: np.ndarray

    @classmethod
    def for_data(cls, bins: Bins, sweeps: Sweeps, n_classes: int) -> "Workspace":
        """Allocate for the given training rows."""
        n_rows, n_entries, n_cells = bins.of_row.shape[1], len(sweeps.entries), len(sweeps.cells)
        histogram_from = 1 + (int(ENTRIES_PER_CELL * n_cells) if n_cells else n_entries)
        n_histograms = (n_entries // histogram_from).bit_length() + 1
        return cls(
            search=Search.for_data(bins, n_classes),
            rows=np.zeros(n_rows, np.uint32),
            spare_rows=np.zeros(n_rows, np.uint32),
            goes_left=np.zeros(n_rows, np.uint8),
            entries=np.zeros(2 * n_entries + STACK, np.int64),
            stack=np.zeros((STACK, len(Pending._fields)), np.int64),
            class_weights=np.zeros((STACK, n_classes), np.int64),
            histogram_from=histogram_from,
            histograms=np.zeros((n_histograms, n_cells), np.int64),
            first_root=np.zeros(n_cells, np.int64),
            spare_cells=np.zeros(n_cells, np.int64),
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
    for index in range(len(roots) - 1):
        root = roots[index]
        tree_weight = _push_root(data, work, fold, index - 1, trees, risk, root)
        top, n_nodes = 0, root + 1
        while top >= 0:
            if _peek(work, top).n_entries > INTERRUPTIBLE_ENTRIES:
                allow_interrupt()
            split = _search(data, work, top) if _peek(work, top).n_entries else Split(-1, 0, False)
            if split.feature < 0:
                top -= 1
            else:
                _push_children(data, work, top, split, trees, risk, n_nodes)
                top += 1
                n_nodes += 2
        if data.risk_is_impurity:
            for node in range(root, n_nodes):
                risk[node] /= tree_weight
        roots[index + 1] = n_nodes


@inner_kernel
def _peek(work: Workspace, place: int) -> Pending:
    fields = work.stack[place]
    return Pending(fields[0], fields[1], fields[2], fields[3], fields[4], fields[5])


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
    weight, is_open = _write_leaf(data, work.class_weights[0], 0, trees, risk, root)
    n_entries, entry_start = count_entries(sweeps, rows), UNLISTED
    if n_entries >= work.histogram_from:
        if left_out < 0:
            fill_histogram(sweeps, rows, w, work.first_root)
        fill_histogram(sweeps, work.spare_rows[:n_held], w, work.spare_cells)
        for cell in range(uint64(len(sweeps.cells))):
            work.histograms[0, cell] = work.first_root[cell] - work.spare_cells[cell]
    else:
        entry_start, unused = 0, work.entries[n_entries + 1 :]
        divide_entries(sweeps, sweeps.entries, work.goes_left, work.entries, unused)
    work.stack[0] = Pending(root, 0, 0, n_rows, entry_start, n_entries * is_open)
    return weight


@inner_kernel
def _search(data: Training, work: Workspace, top: int) -> Split:
    """Find the best split of the node on top of the stack, in whichever form suits its size."""
    pending, sweeps, search = _peek(work, top), data.sweeps, work.search
    if pending.n_entries >= work.histogram_from:
        weights = work.histograms[top]
        entries = work.entries[: list_cells(sweeps, weights, work.entries)]
    else:
        start = pending.entry_start
        if start == UNLISTED:  # the nodes beneath it on the stack have no entries either
            start, rows = 0, work.rows[pending.row_start : pending.row_stop]
            list_entries(sweeps, rows, work.spare_cells, work.entries)
            node, depth, row_start, row_stop, _, n_entries = pending
            work.stack[top] = Pending(node, depth, row_start, row_stop, start, n_entries)
        entries, weights = work.entries[start : start + pending.n_entries], data.w
    n_slots, total = uint64(0), 0.0
    for code in range(uint64(work.class_weights.shape[1])):
        weight = work.class_weights[top, code]
        search.classes[n_slots], search.totals[n_slots] = code, weight
        total += weight
        n_slots += uint64(weight > 0)
    summary = Node(int64(n_slots), search.classes, search.totals, total, data.min_leaf)
    return best_split(data.bins, sweeps.layout, search, entries, weights, summary)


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
    left_entries = count_entries(sweeps, rows[:n_left])
    right_entries = parent.n_entries - left_entries
    left_on_top = left_entries < right_entries
    left_at, right_at = top + left_on_top, top + 1 - left_on_top
    upper_rows = rows[:n_left] if left_on_top else rows[n_left:]

    weights = work.class_weights
    weigh_classes(upper_rows, data.y, data.w, weights[top + 1])
    subtract(weights[top], weights[top + 1])
    left_weight, left_open = _write_leaf(data, weights[left_at], depth, trees, risk, left)
    right_weight, right_open = _write_leaf(data, weights[right_at], depth, trees, risk, left + 1)
    left_entries, right_entries = left_entries * left_open, right_entries * right_open

    # What the node has not seen, missing values or categories, follows the heavier side.
    node, left_is_heavier = parent.node, left_weight >= right_weight
    trees.left[node], trees.feature[node], trees.threshold[node] = left, split.feature, threshold
    has_side = saw_missing or (data.missing_is_largest and not bins.categorical[split.feature])
    trees.missing_left[node] = split.missing_left if has_side else left_is_heavier
    _write_categories(bins, category_side, left_is_heavier, trees, node)

    most_entries = max(left_entries, right_entries)
    left_start, right_start = _hand_down(data, work, top, upper_rows, left_on_top, most_entries)
    middle = start + n_left
    work.stack[left_at] = Pending(left, depth, start, middle, left_start, left_entries)
    work.stack[right_at] = Pending(left + 1, depth, middle, stop, right_start, right_entries)


@inner_kernel
def _hand_down(
    data: Training,
    work: Workspace,
    top: int,
    upper_rows: np.ndarray,
    left_on_top: bool,
    most_entries: int,
) -> tuple[int, int]:
    """Divide a node's histogram or entries if a child needs them. Return where entries start."""
    parent, entries = _peek(work, top), work.entries
    if most_entries >= work.histogram_from:
        fill_histogram(data.sweeps, upper_rows, data.w, work.histograms[top + 1])
        subtract(work.histograms[top], work.histograms[top + 1])
    elif most_entries and parent.entry_start != UNLISTED:
        start, stop = parent.entry_start, parent.entry_start + parent.n_entries
        left, right = (stop + 1, start) if left_on_top else (start, stop + 1)
        divide_entries(
            data.sweeps, entries[start:stop], work.goes_left, entries[left:], entries[right:]
        )
        return left, right
    return UNLISTED, UNLISTED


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
