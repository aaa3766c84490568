"""The sums of a header with integer inputs, which are whole numbers of steps.

The trees add to *totals*, which are unsigned and as narrow as their range allows. What a constant
holds beyond whole steps of the leaves is left out of them. It only decides between equal totals, so
the totals are kept in the order in which they win a tie, and comparing them gives the class.
"""

import math

import numpy as np

from boostprune.trees.c.leaves import LARGEST_SUM
from boostprune.trees.c.sums import Sums

FINEST_UNIT = 256  # steps of a sum in one of the leaves
FLOAT_DRIFT = 2.0**-20  # of the largest sum


class Whole:
    """Output `order[j]` has the sum `(total[j] + lowest) * unit - remainders[j]`, in `step`s.

    `base` has each output's constant in such steps, and `starts` each total's. Of two classes, the
    second wins if the total exceeds `divide`. No sum is further than `error` from the model's.
    """

    def __init__(self, sums: Sums) -> None:
        leaves, tops = sums.leaves, sums.tops
        reach = (np.abs(sums.base) / leaves.step + tops).max() + 1
        self.unit = 2 ** int(np.log2(np.clip(LARGEST_SUM / reach, 1, FINEST_UNIT)))
        self.step = leaves.step / self.unit
        self.base = np.rint(sums.base / self.step).astype(np.int64)
        coarse, remainders = -(-self.base // self.unit), -self.base % self.unit
        self.order = np.argsort(remainders, kind="stable")
        self.remainders = remainders[self.order]
        self.lowest, highest, self.divide = int(coarse.min()), int((coarse + tops).max()), 0
        if sums.has_class and len(tops) == 1:
            last_of_first = round(sums.boundary / self.step) - sums.ties_go_up
            divide = (last_of_first + int(remainders[0])) // self.unit
            divide = min(max(divide, self.lowest - 1), highest)
            self.lowest, highest = min(self.lowest, divide), max(highest, divide + 1)
            self.divide = divide - self.lowest
        self.starts = (coarse - self.lowest)[self.order]
        self.largest_total = highest - self.lowest
        errors = np.abs(self.base * self.step - sums.base)
        errors[errors <= 1e-6 * reach * leaves.step / max(len(sums.trees), 1)] = 0  # float noise
        for tree, error in zip(sums.trees, leaves.errors, strict=False):
            errors[tree.output : tree.output + sums.width] += error
        self.error = _rounded_up(errors.max())
        self._widest = (max(abs(self.lowest), abs(highest), self.largest_total) + 1) * self.unit

    def decays(self, scale: float) -> np.ndarray:
        """Return exp(-scale * sum) for each bit that a sum, or a difference of two, can have."""
        found = np.exp(-scale * self.step * 2.0 ** np.arange(self._widest.bit_length()))
        return np.where(found < 1e-37, 0, found)

    def untied_base(self) -> np.ndarray:
        """Return a `base` nearby under which no two classes can ever be level.

        They stay further apart than a library that adds 32-bit floats can be off.
        """
        widest_gap = max(self.unit >> len(self.base).bit_length(), 1)
        gap = min(1 << int(self._widest * FLOAT_DRIFT).bit_length(), widest_gap)
        base = gap * np.rint(self.base / gap).astype(np.int64)
        taken = {0} if len(base) == 1 else set()
        for output in range(len(base)):
            while base[output] % self.unit in taken and len(taken) < self.unit // gap:
                base[output] -= gap
            taken.add(base[output] % self.unit)
        return base


def _rounded_up(number: float) -> float:
    """Keep two digits."""
    if not number:
        return 0.0
    place = 10.0 ** (math.floor(math.log10(number)) - 1)
    return float(f"{math.ceil(number / place) * place:.2g}")
