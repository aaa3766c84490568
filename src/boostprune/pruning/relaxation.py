"""The semidefinite relaxation (Eq. 44), a solver made for it, and a bound that always holds.

With x_i = (v_0 + v_i) / 2, Eq. 44 reads: minimise sum G_ij x_i.x_j, where every x_i lies on the
sphere |x_i|^2 = x_i.v_0 = z_i, and sum z_i = k. Here v_0 is the first axis.
"""

from typing import NamedTuple

import numpy as np
import scipy.linalg

from boostprune.core.kernel import allow_interrupt, vector_kernel

STIFFNESS = 0.3  # of the size constraint, for a matrix scaled to entries of mean size 1
TIGHTER = 0.7  # the bound's final gap, as a share of the tolerance


class Relaxation(NamedTuple):
    """Vectors x_i as columns, and a lower bound on g̃ for every subset of size k."""

    vectors: np.ndarray
    lower_bound: float


def dual_bound(cost: np.ndarray, k: int, z: np.ndarray, spheres: np.ndarray, size: float) -> float:
    """Return a lower bound from any multipliers of the sphere and size constraints.

    For a 0/1 vector s with k ones, g̃ = (1, s) M (1, s)' - M_00 - k size, and |(1, s)|^2 = k + 1.
    The estimate `z` only serves to choose M_00 well.
    """
    matrix = np.empty((len(cost) + 1,) * 2)
    matrix[1:, 1:] = cost
    matrix[0, 1:] = matrix[1:, 0] = (cost.diagonal() + size - spheres) / 2
    corner = -float(matrix[0, 1:] @ z)
    np.fill_diagonal(matrix, np.append(corner, spheres))
    rounding = 4 * np.finfo(float).eps * len(matrix) * np.linalg.norm(matrix)
    smallest = scipy.linalg.eigvalsh(matrix.T, subset_by_index=(0, 0), overwrite_a=True)[0]
    return float((k + 1) * (smallest - rounding) - corner - k * size)


def solve_low_rank(
    cost: np.ndarray, k: int, rng: np.random.Generator, tolerance: float, max_sweeps: int
) -> Relaxation:
    """Coordinate descent on low-rank vectors, with an augmented Lagrangian for the size.

    This is the mixing method (Wang, Chang and Kolter, 2017). The vectors are those at which the
    bound first comes within `tolerance` of the relaxation's value. The bound lags behind them, so
    a few more sweeps tighten it.
    """
    n = len(cost)
    vectors = rng.standard_normal((4 * int(np.ceil(n**0.4 / 3.2 + 0.5)), n))
    vectors /= 2 * np.linalg.norm(vectors, axis=0)
    vectors[0] += 0.5
    spheres = np.zeros(n)
    size = -2 * k * float(cost.mean())
    bound, done, batch = -np.inf, 0, 40 + n // 50
    settled = None
    while done < max_sweeps:
        sweeps = min(batch, max_sweeps - done)
        size, value, pull = _sweep(cost, k, vectors, spheres, size, sweeps)
        bound = max(bound, dual_bound(cost, k, vectors[0], spheres, pull))
        gap = abs(value - bound) / max(abs(value), 1.0)
        if gap <= tolerance and settled is None:
            settled = vectors.copy()
        if gap <= tolerance * TIGHTER:
            break
        done += sweeps
        batch = max(batch, done // 3) if settled is None else max(done // 6, 1)
    return Relaxation(vectors if settled is None else settled, bound)


@vector_kernel
def _sweep(
    cost: np.ndarray, k: int, x: np.ndarray, spheres: np.ndarray, size: float, sweeps: int
) -> tuple[float, float, float]:
    """Update every vector `sweeps` times; return the multiplier, the value and the pull on z."""
    rank, n = x.shape
    gradient = np.empty(rank)
    # It majorises the constraint's quadratic term, and keeps near copies from trading places.
    damping = max(STIFFNESS, np.sqrt(n) / 6)
    excess = x[0].sum() - k
    for sweep in range(sweeps + 1):
        allow_interrupt()
        value = 0.0
        for i in range(n):
            for d in range(0, rank, 4):  # four sums share each load of the matrix
                a = b = c = e = 0.0
                for j in range(n):
                    a += cost[i, j] * x[d, j]
                    b += cost[i, j] * x[d + 1, j]
                    c += cost[i, j] * x[d + 2, j]
                    e += cost[i, j] * x[d + 3, j]
                gradient[d], gradient[d + 1], gradient[d + 2], gradient[d + 3] = a, b, c, e
            for d in range(rank):
                value += gradient[d] * x[d, i]
                gradient[d] = 2 * (gradient[d] - cost[i, i] * x[d, i])
            gradient[0] += cost[i, i] + size + STIFFNESS * excess
            if sweep == sweeps:  # the last pass only measures
                spheres[i] = np.sqrt((gradient * gradient).sum())
                continue
            excess -= x[0, i]
            x[0, i] -= 0.5
            length = 1e-300
            for d in range(rank):
                gradient[d] -= damping * x[d, i]
                length += gradient[d] ** 2
            step = -0.5 / np.sqrt(length)
            for d in range(rank):
                x[d, i] = step * gradient[d]
            x[0, i] += 0.5
            excess += x[0, i]
        if sweep < sweeps:
            size += STIFFNESS * excess
    pull = size + STIFFNESS * excess
    return size, value + pull * excess, pull


def solve_with_cvxpy(cost: np.ndarray, k: int, tolerance: float, max_sweeps: int) -> Relaxation:
    """Solve with SCS through CVXPY. The value that SCS reports is not a bound, and is not used."""
    import cvxpy as cp

    moments = cp.Variable((len(cost) + 1,) * 2, PSD=True)
    z = moments[0, 1:]
    spheres, size = cp.diag(moments)[1:] == z, cp.sum(z) == k
    goal = cp.Minimize(cp.sum(cp.multiply(cost, moments[1:, 1:])))
    cp.Problem(goal, [spheres, size, moments[0, 0] == 1]).solve(
        solver=cp.SCS, eps=tolerance, max_iters=max_sweeps
    )
    if moments.value is None:
        raise RuntimeError("SCS returned no point. Raise max_iterations.")
    solved = np.asarray(moments.value)
    weights, axes = np.linalg.eigh(solved[1:, 1:] - np.outer(solved[0, 1:], solved[0, 1:]))
    vectors = np.vstack([solved[0, 1:], (axes * np.sqrt(weights.clip(0))).T])
    multipliers = spheres.dual_value + cost.diagonal()
    return Relaxation(vectors, dual_bound(cost, k, vectors[0], multipliers, float(size.dual_value)))
