"""Rewrite g̃ as a constant plus terms that are never negative, for the exact search.

The terms come from the dual of Eq. 44 tightened by two facts about Y = (1, s)(1, s)': it is
non-negative, and Y(-k, 1, ..., 1)' = 0. That relaxation is solved by ADMM (Oliveira, Wolkowicz
and Xu, 2018). The rewriting is an identity for any multipliers, so stopping early is safe.
"""

from typing import NamedTuple

import numpy as np
import scipy.linalg

STEP = 1.6  # ADMM converges below the golden ratio
STIFFNESS = 15.0  # for a matrix scaled to entries of mean size 1
SHIFTS = np.geomspace(1e-11, 10, 100)  # relative to the norm of the matrix


class Certificate(NamedTuple):
    """g̃(s) = bound + (s - centre) squares (s - centre)' + s pairs s', for k ones in s."""

    bound: float
    centre: np.ndarray
    squares: np.ndarray  # positive definite
    pairs: np.ndarray  # non-negative, with a zero diagonal


class TightRelaxation:
    """ADMM iterates for one matrix and size, which can be resumed or passed to a subproblem."""

    def __init__(self, cost: np.ndarray, k: int) -> None:
        n = len(cost)
        self.k = k
        self.cost = np.pad(cost, (1, 0))
        self.normal = np.append(-k, np.ones(n)) / np.sqrt(k * k + n)
        self.moments = np.outer(*[np.append(1, np.full(n, k / n))] * 2)
        self.multipliers = -self.cost

    def warm_start(self, parent: "TightRelaxation", kept: np.ndarray) -> None:
        """Start from the parent's iterates on the members `kept`."""
        block = np.ix_(*[np.append(0, kept + 1)] * 2)
        self.moments = parent.moments[block]
        self.multipliers = (parent.multipliers + parent.cost)[block] - self.cost

    def iterate(self, iterations: int) -> None:
        """Alternate between the semidefinite cone and the linear constraints."""
        inner = np.arange(1, len(self.cost))
        for _ in range(iterations):
            target = _project(self.moments + self.multipliers / STIFFNESS, self.normal)
            weights, axes = scipy.linalg.eigh(target, driver="evd", check_finite=False)
            positive = axes[:, weights > 0] * np.sqrt(weights[weights > 0])
            semidefinite = positive @ positive.T
            free = semidefinite - (self.cost + self.multipliers) / STIFFNESS
            z = (free[inner, inner] + 2 * free[0, inner]) / 3
            self.moments = np.maximum(free, 0)
            self.moments[inner, inner] = self.moments[0, inner] = self.moments[inner, 0] = z
            self.moments[0, 0] = 1
            self.multipliers += STEP * STIFFNESS * (self.moments - semidefinite)

    def certificate(self) -> Certificate:
        """Turn the current multipliers into an exact rewriting."""
        n, k = len(self.cost) - 1, self.k
        moved = (self.cost + self.multipliers)[1:, 1:]
        spheres = moved.diagonal()  # the multipliers of s_i^2 - s_i = 0
        pairs = np.maximum(moved + moved.T, 0) / 2
        np.fill_diagonal(pairs, 0)
        quadratic = self.cost[1:, 1:] - pairs - np.diag(spheres)
        # Every subset is mean + t, with t orthogonal to the ones and of one fixed length.
        mean, ones, squared_length = np.full(n, k / n), np.full(n, n**-0.5), k * (n - k) / n
        slope = quadratic @ mean + spheres / 2
        squares = _project(quadratic, ones)
        norm = max(float(np.linalg.norm(squares)), 1.0)
        squares += 10 * norm * np.outer(ones, ones)
        curvatures, axes = scipy.linalg.eigh(squares, driver="evd", check_finite=False)
        along = (slope - slope.mean()) @ axes
        # So a shift of the diagonal is free. Take the one that gives the highest bound.
        shifts = norm * SHIFTS - curvatures[0]
        bounds = -(along**2 / (curvatures + shifts[:, None])).sum(1) - shifts * squared_length
        shift = shifts[bounds.argmax()]
        return Certificate(
            bound=float(mean @ (quadratic @ mean + spheres) + bounds.max()),
            centre=mean - axes @ (along / (curvatures + shift)),
            squares=squares + shift * np.eye(n),
            pairs=pairs,
        )


def _project(matrix: np.ndarray, normal: np.ndarray) -> np.ndarray:
    """Restrict a symmetric matrix to the vectors orthogonal to a unit normal."""
    image = matrix @ normal
    half = np.outer(image - normal * (normal @ image) / 2, normal)
    return matrix - half - half.T
