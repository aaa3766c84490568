"""Two paths through smaller models: down from the original, and up from nothing."""

from collections.abc import Iterator

import numpy as np

from boostprune.shrinking.solver.bins import Bins
from boostprune.shrinking.solver.curvature import Diagonal, Explicit
from boostprune.shrinking.solver.cut import cut, precut
from boostprune.shrinking.solver.distillation import make_lessons
from boostprune.shrinking.solver.move import move_thresholds
from boostprune.shrinking.solver.refit import refit, refit_average
from boostprune.shrinking.solver.regrow import regrow
from boostprune.shrinking.solver.student import Student
from boostprune.trees.tree_sum import TreeSum

STEP = 1.25  # between the sizes on a path
SURPLUS = 0.3  # of a size, which is grown before cutting back to it
EXPLICIT_SPLITS = 1200  # up to here the whole Hessian is affordable, and a cut model regrows
DISCOUNT = 0.6  # for each level of depth when growing from nothing
TREE_SPACING = 2.5  # a forest classifier gets √leaves / TREE_SPACING trees
ITERATIONS, EXPLICIT_ITERATIONS, SWEEPS = 6, 2, 2
LARGEST_START = 60_000  # leaves; a larger original is first cut by its own counts


def sizes_between(smallest: int, largest: int) -> list[int]:
    """Return the ascending sizes of a path, with both ends."""
    sizes = [largest]
    while sizes[0] > smallest:
        sizes.insert(0, max(int(sizes[0] / STEP), smallest))
    return sizes


class Paths:
    """One original and what its students learn from. Each student has the link of `form`."""

    def __init__(
        self,
        original: TreeSum,
        form: TreeSum,
        columns: np.ndarray,
        truth: np.ndarray | None,
        weights: np.ndarray,
        rng: np.random.Generator,
    ) -> None:
        self.original, self.form, self.bins = original, form, Bins(original)
        self.cells, self.loss = make_lessons(
            original, form, self.bins, columns, truth, weights, rng
        )

    @property
    def can_cut(self) -> bool:
        """Whether the original's own leaves mean the same in the result."""
        return self.form.link == self.original.link

    def cutting(self, sizes: list[int]) -> Iterator[Student]:
        """Yield one student again and again, at each of some ascending sizes from the last."""
        start, limit = self.original, max(LARGEST_START, int(STEP * sizes[0]))
        if start.n_leaves > limit and not start.is_symmetric:
            start = precut(start, limit)
        student = Student(self.form, self.bins, self.cells, self.loss)
        student.adopt(start)
        _settle(student, ITERATIONS)
        for size in reversed(sizes):
            if size < student.n_leaves or size == sizes[0]:
                resize(student, size, is_from_above=True)
                yield student

    def growing(self, sizes: list[int]) -> Iterator[Student]:
        """Likewise from the first size."""
        student = Student(self.form, self.bins, self.cells, self.loss)
        for size in sizes:
            while student.is_average and len(student.roots) < max(size**0.5 // TREE_SPACING, 1):
                student.add_to_average()
            resize(student, size, is_from_above=False)
            yield student


def resize(student: Student, size: int, *, is_from_above: bool) -> None:
    """Grow past a size, refit, cut back to it, and move the thresholds."""
    is_small = len(student.splits) <= EXPLICIT_SPLITS * student.n_groups**0.7
    is_growing = is_small or not is_from_above or student.n_leaves < size
    if is_growing:
        count = max(size - student.n_leaves, 0) + int(SURPLUS * size) + 2
        regrow(student, count, 1.0 if is_from_above else DISCOUNT)
    largest = np.bincount(student.group[student.splits], minlength=1).max()
    is_explicit = is_small and not student.is_average and largest <= 1.5 * EXPLICIT_SPLITS
    if is_explicit:
        refit(student, curvature := Explicit(student), EXPLICIT_ITERATIONS)
    elif is_growing:
        _settle(student, ITERATIONS)
    cut(student, curvature if is_explicit else Diagonal(student), size)
    if is_small and not student.form.is_symmetric:
        move_thresholds(student)
    is_corrected = is_explicit and not student.form.is_symmetric
    _settle(student, ITERATIONS // 2 if is_corrected else ITERATIONS)


def _settle(student: Student, iterations: int) -> None:
    if student.is_average:
        refit_average(student, SWEEPS)
    else:
        refit(student, Diagonal(student), iterations)
