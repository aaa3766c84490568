"""The Hessian of a student's objective in its coefficients: its diagonal, or all of it."""

import numpy as np
import scipy.linalg

from boostprune.core.kernel import kernel, popcount
from boostprune.core.threads import in_parts, spans
from boostprune.shrinking.solver.student import Student

_BAND = 32
_NEGLIGIBLE = 1e-3  # share of the curvature, held by the rows that are left out


class Diagonal:
    """Splits of one tree are orthogonal once they are centred, which this does."""

    def __init__(self, student: Student) -> None:
        self.per_row = student.datafit.hessian(student.response)
        self.masses = student.totals(self.per_row[:, :, None])[:, 0]
        student.recentre(self.masses)
        share = student.share[: student.size]
        self.of_splits = self.masses * share * (1 - share) + student.datafit.ridge
        self.of_intercepts = self.per_row.sum(axis=1) + 1e-12

    def solve(self, slopes: np.ndarray, constant: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Divide the gradient of the nodes and of the intercepts by the Hessian."""
        return slopes / self.of_splits[:, None], constant / self.of_intercepts[:, None]


class Explicit(Diagonal):
    """One inverse for each group's `splits`. Once centred, they are orthogonal to the intercept.

    Rows are sorted by curvature, and each 64 share their mean, so that sums are bit counts.
    That is exact for squared error with equal weights.
    """

    def __init__(self, student: Student) -> None:
        super().__init__(student)
        splits = student.splits
        self.splits = [splits[student.group[splits] == g] for g in range(student.n_groups)]

        def inverse(group: int) -> np.ndarray:
            splits = self.splits[group]
            products = _products(student, splits, self.per_row[group])
            return _inverse(products, self.of_splits[splits], student.datafit.ridge)

        self.inverses = in_parts(inverse, range(student.n_groups))

    def solve(self, slopes: np.ndarray, constant: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        steps = np.zeros_like(slopes)
        for of_group, inverse in zip(self.splits, self.inverses, strict=True):
            steps[of_group] = inverse @ slopes[of_group]
        return steps, constant / self.of_intercepts[:, None]


def _inverse(products: np.ndarray, diagonal: np.ndarray, ridge: float) -> np.ndarray:
    if not len(products):
        return products
    np.fill_diagonal(products, np.maximum(products.diagonal() * (1 + 1e-10) + ridge, diagonal))
    factor = scipy.linalg.cholesky(products.T, overwrite_a=True, check_finite=False)
    upper = scipy.linalg.lapack.dpotri(factor, overwrite_c=True)[0].T
    return upper + np.tril(upper, -1).T


def _products(student: Student, splits: np.ndarray, per_row: np.ndarray) -> np.ndarray:
    """Return the weighted products of the splits' features."""
    by_weight = np.argsort(-per_row)
    reached = np.cumsum(per_row[by_weight])
    is_even = per_row[by_weight[-1]] > _NEGLIGIBLE * per_row[by_weight[0]] * 100
    n_rows = len(per_row) if is_even else reached.searchsorted((1 - _NEGLIGIBLE) * reached[-1]) + 1
    starts = np.arange(0, n_rows, 64)
    weights = np.add.reduceat(per_row[by_weight[:n_rows]], starts) / np.diff(starts, append=n_rows)
    place = np.full(len(per_row), len(starts) * 64, np.uint32)  # a word that is not counted
    place[by_weight[:n_rows]] = np.arange(n_rows)
    children = student.left[splits]
    children += student.share[splits] > 0.5  # the smaller child is quicker to mark
    bits = np.zeros((len(splits), len(starts) + 1), np.uint64)
    rows = student.slot, student.start, student.stop, student.orders, place
    in_parts(lambda span: _mark_rows(children[span], *rows, bits[span]), spans(len(splits), 128))
    overlaps = np.empty((len(splits) + 1,) * 2)
    unit = max(weights.max(), 1e-200) / 2**31  # whole numbers add exactly, in any order
    whole = np.rint(weights / unit).astype(np.uint32)
    in_parts(
        lambda first: _weigh_overlaps(bits, whole, first, overlaps), range(0, len(splits), _BAND)
    )
    overlaps[:-1, :-1] *= unit
    overlaps[-1, :-1] = overlaps[:-1, -1] = overlaps.diagonal()[:-1]  # the last stands for all rows
    overlaps[-1, -1] = unit * np.rint(weights / unit) @ np.diff(starts, append=n_rows)
    below = student.children_among(splits)
    half = _centred(overlaps, below, student.share[splits])
    return _centred(np.ascontiguousarray(half.T), below, student.share[splits])


@kernel
def _mark_rows(
    nodes: np.ndarray,
    slot: np.ndarray,
    start: np.ndarray,
    stop: np.ndarray,
    orders: np.ndarray,
    place: np.ndarray,
    bits: np.ndarray,
) -> None:
    for position, node in enumerate(nodes):
        words = bits[position]
        for row in orders[slot[node], start[node] : stop[node]]:
            bit = np.uint64(place[row])
            words[bit >> np.uint64(6)] |= np.uint64(1) << (bit & np.uint64(63))


@kernel
def _weigh_overlaps(
    bits: np.ndarray, weights: np.ndarray, start: int, overlaps: np.ndarray
) -> None:
    """Fill in a band of rows and columns, with the weight of the bits that two splits share."""
    for first in range(start, min(start + _BAND, len(bits)), 4):  # four stay in the cache
        for j in range(first, len(bits)):
            for i in range(first, min(first + 4, j + 1)):
                total, one, other = np.int64(0), bits[i], bits[j]
                for word in range(len(weights)):
                    total += np.int64(weights[word]) * np.int64(popcount(one[word] & other[word]))
                overlaps[i, j] = overlaps[j, i] = total


@kernel
def _centred(sums: np.ndarray, below: np.ndarray, share: np.ndarray) -> np.ndarray:
    """From sums over each smaller child, and last over all rows, to sums of each feature."""
    of_nodes = np.empty((len(share), sums.shape[1]))
    for split in range(len(share)):
        for column in range(sums.shape[1]):
            of_nodes[split, column] = sums[-1, column]
    for split in range(len(share)):
        left, right = below[split, 0], below[split, 1]
        for column in range(sums.shape[1]):
            whole, smaller = of_nodes[split, column], sums[split, column]
            of_left = whole - smaller if share[split] > 0.5 else smaller
            if left >= 0:
                of_nodes[left, column] = of_left
            if right >= 0:
                of_nodes[right, column] = whole - of_left
            of_nodes[split, column] = of_left - share[split] * whole
    return of_nodes
