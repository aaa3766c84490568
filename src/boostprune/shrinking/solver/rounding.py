"""Round a student's leaves to whole steps, and refit around the rounding."""

import numpy as np

from boostprune.shrinking.solver.student import Student
from boostprune.trees.c.leaves import MOST_BITS
from boostprune.trees.tree_sum import TreeSum

SWEEPS = 2


def steps_for(student: Student) -> list[float]:
    """Return the steps that give the largest leaves about 3 to 9 bits. They are powers of two."""
    n_trees = max(len(student.roots), 1) if student.is_average else 1
    values = student.values()
    top = max(np.abs(values).max(initial=0) * n_trees, 1e-30)
    largest = 2.0 ** np.floor(np.log2(top))
    return [largest / 2**bits / n_trees for bits in range(2, min(9, MOST_BITS - 2))]


def rounded(student: Student, step: float) -> tuple[TreeSum, float]:
    """Return the model with rounded leaves, and how much that raises the loss.

    Each tree in turn takes the steps that best undo the others' errors. Leaves that must stay in
    order, positive or distributions are only rounded, which keeps them so.
    """
    exact = student.values()
    weights = student.datafit.hessian(student.response)
    is_free = not student.is_average and not student.signs.any()
    errors, values, trees = np.zeros_like(student.raw), exact.copy(), []
    for nodes, left in student.trees():
        leaves = nodes[left == 0]
        leaves = leaves[np.lexsort((student.stop[leaves], student.start[leaves]))]
        leaf_of = np.empty(student.n_rows, np.int32)
        counts = student.stop[leaves] - student.start[leaves]
        leaf_of[student.rows(nodes[0])] = np.repeat(np.arange(len(leaves)), counts)
        trees.append((student.group[nodes[0]], leaves, leaf_of))
    for group, leaves, leaf_of in trees * (SWEEPS if is_free else 1):
        wanted = values[leaves]
        if is_free:
            masses = np.bincount(leaf_of, weights[group], len(leaves)) + student.datafit.ridge
            sums = [np.bincount(leaf_of, weights[group] * e, len(leaves)) for e in errors[group].T]
            pull = np.transpose(sums) + student.datafit.ridge * (wanted - exact[leaves])
            wanted = wanted - pull / masses[:, None]
        new = student.template.link.rounded_leaves(wanted, step)
        errors[group] += (new - values[leaves])[leaf_of]
        values[leaves] = new
    bias = np.einsum("gr,grw->gw", weights, errors) / weights.sum(axis=1)[:, None]
    bias *= not student.is_average
    excess = np.einsum("gr,grw->", weights, np.square(errors - bias[:, None])) / 2
    return student.model(values, student.intercept - bias), float(excess)
