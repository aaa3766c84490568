"""T = 31 at every odd k, against one pass over all 2^31 subsets in Gray-code order."""

from typing import Any

import numpy as np
from common import cost_matrices, show, timed
from numba import njit
from numba.cpython.unsafe.numbers import trailing_zeros

from boostprune import select


@njit(fastmath=True)
def enumerate_all(cost: np.ndarray) -> np.ndarray:
    """Return the least g̃ of every size. A flip updates only the members that flip more often."""
    n = len(cost)
    least, inside, field = np.full(n + 1, 1e300), np.zeros(n), np.zeros(n)
    value, size = 0.0, 0
    for step in range(1, 1 << n):
        member = trailing_zeros(step)
        sign = 1 - 2 * inside[member]
        inside[member] += sign
        # Of the lower members only the next one is inside, and `field` covers the higher ones.
        lower = cost[member, member - 1] if member else 0.0
        value += sign * (2 * (field[member] + lower) + cost[member, member])
        for other in range(member):
            field[other] += sign * cost[member, other]
        size += int(sign)
        least[size] = min(least[size], value)
    return least


def prove_all(cost: np.ndarray) -> list[Any]:
    return [select(cost, k, "exact", 0) for k in range(1, len(cost) + 1, 2)]


def compare(name: str) -> dict:
    (cost,) = cost_matrices(name, 31)
    prove_all(cost[:12, :12]), enumerate_all(cost[:12, :12].copy())  # compile
    (selections, seconds), (least, theirs) = timed(prove_all, cost), timed(enumerate_all, cost)
    assert all(selection.proven for selection in selections)
    np.testing.assert_allclose([s.objective for s in selections], least[1::2], rtol=1e-6, atol=1e-6)
    return {"Pool": name, "Ours (s)": seconds, "Enumeration (s)": theirs, "Ratio": theirs / seconds}


if __name__ == "__main__":
    show("T = 31, all odd k.", map(compare, ("diabetes", "ionosphere", "pendigits", "wine")))
