"""The walks to a model that must pass fewer comparisons than its original."""

from collections.abc import Iterator
from dataclasses import replace

from boostprune.shrinking.solver.path import Paths, sizes_between
from boostprune.shrinking.solver.pricing import Traffic
from boostprune.shrinking.solver.settings import Settings
from boostprune.shrinking.solver.student import Student

FILLED, SHORTFALLS = 0.8, 3  # growth ends after so many steps in a row fill less of their size
LESS_RIDGE = 3  # few trees must take larger steps than many


def walks_within_comparisons(paths: Paths, n_leaves: int) -> list[Iterator[Student]]:
    """Return the walks worth taking, or none if the original is within any limit already."""
    original, near, limit = paths.original, paths.settings.near, paths.limits.comparisons
    if limit is None or (excess := paths.limits.excess_comparisons(original)) <= 0:
        return []
    paths = _with_less_ridge(paths)  # for both walks, whose objectives may be compared
    walks = [_deepening(paths, n_leaves)]
    is_near = near * limit >= limit + excess and near * n_leaves >= original.n_leaves
    if is_near and paths.can_cut and not original.is_mean:
        walks.append(paths.cutting(paths.sizes(n_leaves, original.n_leaves)))
    return walks


def is_held_back(student: Student, size: int) -> bool:
    """Whether a limit on comparisons leaves no place for so many leaves."""
    if not (limit := student.limits.comparisons) or student.n_leaves >= FILLED * size:
        return False
    # A small model can also fall short because whole levels or rounds do not fit its size.
    return Traffic.of(student).comparisons > limit / 2


def _with_less_ridge(paths: Paths) -> Paths:
    ridge = paths.settings.ridge
    if ridge >= Settings.ridge:  # otherwise tuning has lowered it already
        ridge /= LESS_RIDGE
    return replace(paths, settings=replace(paths.settings, ridge=ridge))


def _deepening(paths: Paths, n_leaves: int) -> Iterator[Student]:
    """Grow from nothing, for as long as more leaves find a place within the limit.

    Once it is reached, each step raises the price of a comparison, and so trades splits that many
    rows pass for more splits that few rows pass.
    """
    sizes = sizes_between(paths.template.n_groups, n_leaves, paths.settings.coarse_step)
    shortfalls = 0
    for size, student in zip(sizes, paths.growing(sizes), strict=True):
        yield student
        shortfalls = shortfalls + 1 if is_held_back(student, size) else 0
        if shortfalls == SHORTFALLS:
            return
