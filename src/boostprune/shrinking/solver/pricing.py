"""What a split costs under a limit on comparisons: one leaf, and a price for the rows that pass it.

A split adds its *reach* to the comparisons, which is the share of X's rows that come to it. With
the price of a comparison in leaves, growing and cutting rate it by gain / (1 + price * reach).
The constants were chosen on the study's `develop` tables.
"""

from typing import NamedTuple

import numpy as np

from boostprune.shrinking.solver.student import Student

LOWEST_PRICE = 0.01
ROWS_PER_LEAF = 40  # a leaf never costs less than a split that so many rows pass, or noise is cheap
AVERAGE_DEPTH = 8  # that is set aside for each tree of an average, since none can be removed


class Traffic(NamedTuple):
    """A student's mean `comparisons`, their `excess` over the limit, and each node's `reach`."""

    comparisons: float
    excess: float
    reach: np.ndarray

    @classmethod
    def of(cls, student: Student) -> "Traffic":
        """Count on every row of X. Without a limit, nothing is counted."""
        if not (limit := student.limits.comparisons) or not student.size:
            return cls(0.0, 0.0, np.zeros(student.size))
        n_rows = (visits := student.visits()).max()
        comparisons = visits[student.splits].sum() / n_rows
        return cls(comparisons, max(comparisons - limit, 0.0), visits / n_rows)

    def cuts_needed(self, order: np.ndarray) -> int:
        """Return how many of an order of cuts remove the excess."""
        saved = np.cumsum(self.reach[order])
        return int(np.count_nonzero(saved < self.excess) + (self.excess > 0))


def highest_price(student: Student) -> float:
    """Return the price of a comparison when leaves are plentiful."""
    return max(student.n_real / ROWS_PER_LEAF, 1.0)


def growth_terms(student: Student, used: float, count: int, surplus: float) -> tuple[float, float]:
    """Return the price under which to add `count` splits, and the comparisons that they may add.

    The whole limit is worth as much as all leaves, or less while few comparisons are `used`.
    """
    if not (limit := student.limits.comparisons):
        return 0.0, np.inf
    size = student.n_leaves + count
    scarcity = min(max(used, 1) * size / student.n_leaves / limit, 1) ** 2
    price = min(scarcity * size / limit, highest_price(student))
    return price, max(limit - used, 0) + surplus * limit + 1


def has_time_for_tree(student: Student) -> bool:
    """Whether the limit leaves enough comparisons for one more tree of an average."""
    n_trees, limits = len(student.roots), student.limits
    needed = (n_trees + 1) * min(limits.depth, AVERAGE_DEPTH)
    return not n_trees or needed <= (limits.comparisons or needed)
