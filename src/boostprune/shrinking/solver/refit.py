"""Fit all coefficients together."""

import numpy as np
import scipy.sparse

from boostprune.shrinking.solver import monotone, passes
from boostprune.shrinking.solver.curvature import Diagonal
from boostprune.shrinking.solver.student import Student

_HALVINGS = 30


def refit(student: Student, curvature: Diagonal, iterations: int, tolerance: float = 1e-3) -> None:
    """Run conjugate gradients, preconditioned by `curvature`, with a Newton step along each line.

    It ends early once a step gains less than `tolerance` of what the first one did.
    """
    datafit, size, splits = student.datafit, student.size, student.splits
    direction = previous = np.zeros(0)
    first_gain = old_product = 0.0
    for iteration in range(iterations):
        per_row = datafit.gradient(student.response)
        totals, slopes = student.totals(per_row), datafit.ridge * student.coef[:size]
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
    datafit, old = student.datafit, student.coef[: student.size]
    change, before = student.spread(student.values(coef), constant), student.objective
    length = -slope / (
        datafit.curvature(student.response, change) + datafit.ridge * np.vdot(coef, coef)
    )
    for _ in range(_HALVINGS):
        raw, new = student.raw + length * change, old + length * coef
        value, response = datafit.evaluate(raw)
        if value + datafit.ridge / 2 * np.vdot(new, new) <= before:
            student.raw, student.value, student.response = raw, value, response
            old[:] = new
            student.intercept += length * constant
            return True
        length /= 2
    return False


def refit_average(student: Student, sweeps: int) -> None:
    """Fit one tree after another, keeping each leaf a distribution, or else positive."""
    datafit, roots, values = student.datafit, student.roots, student.values()
    weights, residual = datafit.weights[:, None], (datafit.targets.means - student.response)[0]
    mean = datafit.start()[0, 0]
    leaves = np.flatnonzero(student.left[: student.size] == 0)
    for root in np.tile(roots, sweeps):
        of_tree = leaves[student.slot[leaves] == student.slot[root]]
        leaf_of = np.empty(student.n_rows, np.int32)
        of_tree = of_tree[np.lexsort((student.stop[of_tree], student.start[of_tree]))]
        leaf_of[student.rows(root)] = np.repeat(
            np.arange(len(of_tree)), student.stop[of_tree] - student.start[of_tree]
        )
        members = scipy.sparse.csc_array(
            (weights[:, 0], leaf_of, np.arange(student.n_rows + 1)), (len(of_tree), student.n_rows)
        )
        wanted = values[of_tree] + members @ residual / (members.sum(axis=1)[:, None] + 1)
        allowed = student.template.link.allowed_leaves(wanted, len(roots), mean)
        residual -= (allowed - values[of_tree]).take(leaf_of, axis=0)
        values[of_tree] = allowed
    student.set_values(values)
    student.refresh()


def refit_monotone(student: Student, sweeps: int) -> None:
    """Give one tree after another its Newton step, and project its leaves onto monotone ones.

    A tree of an average is only projected, which keeps its leaves within their range.
    """
    trees = [(nodes, left, student.ordered_leaves(nodes, left)) for nodes, left in student.trees()]
    values, signs = student.values(), np.array(student.output_signs)
    gaps = (values[nodes[pairs[:, 0]]] - values[nodes[pairs[:, 1]]] for nodes, _, pairs in trees)
    if not any((signs * gap > 0).any() for gap in gaps):
        return
    datafit = student.datafit
    for _ in range(1 if student.is_average else sweeps):
        diagonal = Diagonal(student)
        values, slopes = student.values(), datafit.gradient(student.response)
        change = np.empty_like(slopes[:1])
        for nodes, left, pairs in trees:
            group = student.group[nodes[0]]
            layout = (
                left >= 0,
                left,
                0 * left,
                *(field[nodes] for field in student.layout[2:5]),
                student.orders,
            )
            new = values[nodes]
            if not student.is_average:
                totals = np.zeros_like(new)
                passes.gather(*layout, slopes[group : group + 1], totals)
                share, coef = student.share[nodes], student.coef[nodes]
                step = totals[left] - share[:, None] * totals + datafit.ridge * coef
                step = (step / diagonal.of_splits[nodes, None]).clip(
                    -datafit.loss.largest_step, datafit.loss.largest_step
                )
                new[0] -= totals[0] / diagonal.of_intercepts[group] / student.n_groups
                passes.descend(left, share, coef - step, new)
            for column, sign in enumerate(signs):
                ordered = sign * new[:, column]
                monotone.project(ordered, diagonal.masses[nodes] + datafit.ridge, pairs)
                monotone.repair(ordered, pairs)
                new[:, column] = sign * ordered
            change[:] = 0
            passes.scatter(*layout, new - values[nodes], change)
            slopes[group] += change[0] * diagonal.per_row[group, :, None]
            values[nodes] = new
        student.set_values(values)
        student.refresh()
