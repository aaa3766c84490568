"""Two paths through smaller models: down from the original, and up from nothing."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from boostprune.shrinking.solver.bins import Bins
from boostprune.shrinking.solver.curvature import Diagonal, Explicit
from boostprune.shrinking.solver.cut import cut, precut
from boostprune.shrinking.solver.distillation import Examples, make_loss
from boostprune.shrinking.solver.histograms import Cells
from boostprune.shrinking.solver.losses import Loss
from boostprune.shrinking.solver.move import move_thresholds
from boostprune.shrinking.solver.refit import refit, refit_average, refit_monotone
from boostprune.shrinking.solver.regrow import regrow
from boostprune.shrinking.solver.settings import Limits, Settings
from boostprune.shrinking.solver.student import Student
from boostprune.trees.formats.base import LossName
from boostprune.trees.tree_sum import TreeSum

TREE_SPACING = 2.5  # a forest of whole models gets √leaves / TREE_SPACING trees
EXPLICIT_ITERATIONS, AVERAGE_SWEEPS, MONOTONE_SWEEPS = 2, 2, 4


def sizes_between(smallest: int, largest: int, step: float = Settings.step) -> list[int]:
    """Return the ascending sizes of a path, with both ends."""
    sizes = [largest]
    while sizes[0] > smallest:
        sizes.insert(0, max(int(sizes[0] / step), smallest))
    return sizes


@dataclass(frozen=True)
class Paths:
    """One original and what its students learn from. Each student has the link of `form`."""

    original: TreeSum
    form: TreeSum
    bins: Bins
    examples: Examples
    loss_name: LossName
    limits: Limits
    settings: Settings

    @cached_property
    def loss(self) -> Loss:
        """What every student minimises."""
        return make_loss(self.examples, self.form, self.loss_name, self.settings)

    @cached_property
    def cells(self) -> Cells:
        """The bins of the examples."""
        return Cells(self.examples.cells, self.bins)

    @cached_property
    def can_cut(self) -> bool:
        """Whether the original's own trees mean the same in the result, and may stand in it."""
        return self.form.link == self.original.link and self.limits.admit(self.original)

    def sizes(self, smallest: int, largest: int) -> list[int]:
        """Return the ascending sizes at which a path stops."""
        return sizes_between(smallest, largest, self.settings.step)

    def cutting(self, sizes: list[int], start: TreeSum | None = None) -> Iterator[Student]:
        """Yield one student again and again, at each of some ascending sizes from the last."""
        start = start or self.original
        limit = max(self.settings.largest_start, int(self.settings.step * sizes[0]))
        if start.n_leaves > limit and not start.is_symmetric:
            start = precut(start, limit)
        student = self.student()
        student.adopt(start)
        self.settle(student, self.settings.iterations)
        for size in reversed(sizes):
            if size < student.n_leaves or size == sizes[0]:
                self.resize(student, size, is_from_above=True)
                yield student

    def growing(self, sizes: list[int]) -> Iterator[Student]:
        """Likewise from the first size."""
        student = self.student()
        for size in sizes:
            # Shallow trees hold few leaves each, so more of them are needed.
            n_trees = max(size**0.5 // TREE_SPACING, size >> min(self.limits.depth, 30), 1)
            while student.is_average and len(student.roots) < min(
                n_trees, self.limits.trees or size
            ):
                student.add_to_average()
            self.resize(student, size, is_from_above=False)
            yield student

    def resize(self, student: Student, size: int, *, is_from_above: bool) -> None:
        """Grow past a size, refit, cut back to it, and move the thresholds."""
        settings = self.settings
        is_small = len(student.splits) <= settings.explicit_splits * student.n_groups**0.7
        is_growing = is_small or not is_from_above or student.n_leaves < size
        if is_growing:
            count = max(size - student.n_leaves, 0) + int(settings.surplus * size) + 2
            regrow(student, count, 1.0 if is_from_above else settings.discount, settings.rated_rows)
        largest = np.bincount(student.group[student.splits], minlength=1).max()
        is_explicit = (
            is_small and not student.is_average and largest <= 1.5 * settings.explicit_splits
        )
        if is_explicit:
            refit(student, curvature := Explicit(student), EXPLICIT_ITERATIONS)
        elif is_growing:
            self.settle(student, settings.iterations)
        cut(student, curvature if is_explicit else Diagonal(student), size)
        if is_small and not student.form.is_symmetric:
            move_thresholds(student)
        is_corrected = is_explicit and not student.form.is_symmetric
        self.settle(student, settings.iterations // 2 if is_corrected else settings.iterations)

    def student(self) -> Student:
        """Return one without trees."""
        return Student(
            self.form,
            self.bins,
            self.cells,
            self.loss,
            self.limits,
            self.settings.shares_thresholds,
        )

    def settle(self, student: Student, iterations: int) -> None:
        """Refit the leaves, within their constraints."""
        if student.is_average:
            refit_average(student, AVERAGE_SWEEPS)
        else:
            refit(student, Diagonal(student), iterations)
        if student.signs.any():
            refit_monotone(student, MONOTONE_SWEEPS)
