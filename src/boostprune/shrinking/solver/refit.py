"""Fit all coefficients together."""

import numpy as np
import scipy.sparse

from boostprune.shrinking.solver.curvature import Diagonal
from boostprune.shrinking.solver.student import Student

_HALVINGS = 30


def refit(student: Student, curvature: Diagonal, iterations: int, tolerance: float = 1e-3) -> None:
    """Run conjugate gradients, preconditioned by `curvature`, with a Newton step along each line.

    It ends early once a step gains less than `tolerance` of what the first one did.
    """
    loss, size, splits = student.loss, student.size, student.splits
    direction = previous = np.zeros(0)
    first_gain = old_product = 0.0
    for iteration in range(iterations):
        per_row = loss.gradient(student.response)
        totals, slopes = student.totals(per_row), loss.ridge * student.coef[:size]
        slopes[splits] += (
            totals[student.left[splits]] - student.share[splits, None] * totals[splits]
        )
        constant = per_row.sum(axis=1)
        gradient, solved = (
            np.vstack([slopes, constant]),
            np.vstack(curvature.solve(slopes, constant)),
        )
        product = np.vdot(gradient, solved)
        if product <= tolerance * first_gain or not product:
            return
        if iteration:  # Polak and Ribière's rule
            direction = (
                max(product - np.vdot(previous, solved), 0) / old_product * direction - solved
            )
        else:
            direction, first_gain = -solved, product
        previous, old_product = gradient, product
        if not _step(
            student, direction[:size], direction[size:], float(np.vdot(gradient, direction))
        ):
            return


def _step(student: Student, coef: np.ndarray, constant: np.ndarray, slope: float) -> bool:
    """Move along a direction if that lowers the objective."""
    loss, old = student.loss, student.coef[: student.size]
    change, before = student.spread(student.values(coef), constant), student.objective
    length = -slope / (loss.curvature(student.response, change) + loss.ridge * np.vdot(coef, coef))
    for _ in range(_HALVINGS):
        raw, new = student.raw + length * change, old + length * coef
        value, response = loss.evaluate(raw)
        if value + loss.ridge / 2 * np.vdot(new, new) <= before:
            student.raw, student.value, student.response = raw, value, response
            old[:] = new
            student.intercept += length * constant
            return True
        length /= 2
    return False


def refit_average(student: Student, sweeps: int) -> None:
    """Fit one tree after another, keeping each leaf a distribution over the number of trees."""
    loss, roots, values = student.loss, student.roots, student.values()
    weights, residual = loss.weights[:, None], (loss.targets - student.raw)[0]
    leaves = np.flatnonzero(student.left[: student.size] == 0)
    for root in np.tile(roots, sweeps):
        own = leaves[student.slot[leaves] == student.slot[root]]
        leaf_of = np.empty(student.n_rows, np.int32)
        own = own[np.lexsort((student.stop[own], student.start[own]))]
        leaf_of[student.rows(root)] = np.repeat(
            np.arange(len(own)), student.stop[own] - student.start[own]
        )
        members = scipy.sparse.csc_array(
            (weights[:, 0], leaf_of, np.arange(student.n_rows + 1)), (len(own), student.n_rows)
        )
        wanted = values[own] + members @ residual / (members.sum(axis=1)[:, None] + 1)
        allowed = onto_simplex(wanted, 1 / len(roots))
        residual -= (allowed - values[own]).take(leaf_of, axis=0)
        values[own] = allowed
    student.set_values(values)
    student.refresh()


def onto_simplex(points: np.ndarray, total: float) -> np.ndarray:
    """Return the nearest non-negative rows with this sum (Duchi et al., 2008)."""
    excess = np.cumsum(-np.sort(-points), axis=1) - total
    shift = (excess / np.arange(1, points.shape[1] + 1)).max(axis=1, keepdims=True)
    return np.maximum(points - shift, 0)
