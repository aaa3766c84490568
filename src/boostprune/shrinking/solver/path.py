"""Two paths through smaller models: down from the original, and up from nothing."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from boostprune.shrinking.solver.bins import Bins
from boostprune.shrinking.solver.curvature import Diagonal, Explicit
from boostprune.shrinking.solver.cut import cut, cut_to_comparisons, precut
from boostprune.shrinking.solver.datafit import Datafit
from boostprune.shrinking.solver.distillation import Examples, make_datafit
from boostprune.shrinking.solver.histograms import Cells
from boostprune.shrinking.solver.move import move_thresholds
from boostprune.shrinking.solver.pricing import has_time_for_tree
from boostprune.shrinking.solver.refit import refit, refit_average, refit_monotone
from boostprune.shrinking.solver.regrow import regrow
from boostprune.shrinking.solver.settings import Limits, Settings
from boostprune.shrinking.solver.student import Student
from boostprune.trees.losses import Loss
from boostprune.trees.tree_sum import TreeSum


def sizes_between(smallest: int, largest: int, step: float = Settings.step) -> list[int]:
    """Return the ascending sizes of a path, with both ends."""
    sizes = [largest]
    while sizes[0] > smallest:
        sizes.insert(0, max(int(sizes[0] / step), smallest))
    return sizes


@dataclass(frozen=True)
class Paths:
    """One original and what its students learn from. Each student has the link of `template`."""

    original: TreeSum
    template: TreeSum
    bins: Bins
    examples: Examples
    loss: Loss  # the original's
    limits: Limits
    settings: Settings

    @cached_property
    def datafit(self) -> Datafit:
        """What every student minimises."""
        return make_datafit(self.examples, self.template, self.loss, self.settings)

    @cached_property
    def cells(self) -> Cells:
        """The bins of the examples."""
        return Cells(self.examples.cells, self.bins)

    @cached_property
    def can_cut(self) -> bool:
        """Whether the original's own trees mean the same in the result, and may stand in it."""
        return self.template.link == self.original.link and self.limits.admit(self.original)

    def sizes(self, smallest: int, largest: int) -> list[int]:
        """Return the ascending sizes at which a path stops."""
        return sizes_between(smallest, largest, self.settings.step)

    def cutting(self, sizes: list[int], start: TreeSum | None = None) -> Iterator[Student]:
        """Yield one student again and again, at each of some ascending sizes from the last."""
        start = start or self.original
        settings = self.settings
        limit = settings.largest_forest_start if start.is_mean else settings.largest_start
        limit = max(limit, int(settings.step * sizes[0]))
        if start.n_leaves > limit and not start.is_symmetric:
            start = precut(start, limit)
        student = self.student()
        student.adopt(start)
        self.settle(student, settings.iterations)
        for size in reversed(sizes):
            if size < student.n_leaves or size == sizes[0]:
                self.resize(student, size, is_from_above=True)
                yield student

    def growing(self, sizes: list[int]) -> Iterator[Student]:
        """Yield one student again and again, as it grows from nothing through some sizes."""
        student = self.student()
        for size in sizes:
            # Shallow trees hold few leaves each, so more of them are needed.
            n_trees = max(
                size**0.5 // self.settings.tree_spacing, size >> min(self.limits.depth, 30), 1
            )
            n_trees = min(n_trees, self.limits.trees or size)
            while (
                student.is_average and len(student.roots) < n_trees and has_time_for_tree(student)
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
            regrow(student, count, 1.0 if is_from_above else settings.discount, settings)
        largest = np.bincount(student.group[student.splits], minlength=1).max()
        is_explicit = (
            is_small and not student.is_average and largest <= 1.5 * settings.explicit_splits
        )
        if is_explicit:
            refit(student, curvature := Explicit(student), settings.explicit_iterations)
        elif is_growing:
            self.settle(student, settings.iterations)
        cut(student, curvature if is_explicit else Diagonal(student), size)
        if is_small and not student.template.is_symmetric:
            move_thresholds(student)
        cut_to_comparisons(student)
        is_corrected = is_explicit and not student.template.is_symmetric
        self.settle(student, settings.iterations // 2 if is_corrected else settings.iterations)

    def student(self) -> Student:
        """Return a student without trees."""
        return Student(
            self.template,
            self.bins,
            self.cells,
            self.datafit,
            self.limits,
            self.settings.shares_thresholds,
            self.examples.n_real,
        )

    def settle(self, student: Student, iterations: int) -> None:
        """Refit the leaves, within their constraints."""
        if student.is_average:
            refit_average(student, self.settings.average_sweeps)
        else:
            refit(student, Diagonal(student), iterations)
        if student.signs.any():
            refit_monotone(student, self.settings.monotone_sweeps)
