"""Search in compiled bytes: grow until the header is too large, then cut back and round."""

from collections.abc import Callable
from dataclasses import replace

from boostprune.shrinking.solver.path import Paths
from boostprune.shrinking.solver.quickening import SHORTFALLS, is_held_back
from boostprune.shrinking.solver.rounding import rounded, steps_for
from boostprune.shrinking.solver.search import Search
from boostprune.shrinking.solver.settings import BelowConstantError
from boostprune.shrinking.solver.student import Student
from boostprune.trees.tree_sum import TreeSum


def sharing(paths: Paths, optimize: str = "size") -> Paths:
    """Return the same paths for students that pay for each new threshold, as only tables do."""
    return replace(paths, settings=replace(paths.settings, shares_thresholds=optimize == "size"))


def within_flash(
    search: Search, budget: int, flash: Callable[[TreeSum], int], most: int
) -> TreeSum:
    """Return the best model of at most `most` leaves whose `flash` is within the budget."""
    paths, smallest = search.paths, search.smallest
    settings, sizes = paths.settings, [smallest]
    while sizes[-1] < most:
        sizes.append(min(int(sizes[-1] * settings.flash_step) + 2, most))
    points: list[tuple[int, float]] = []  # of bytes and loss
    shortfalls = 0
    for size, student in zip(sizes, search.steps(paths.growing(sizes)), strict=False):
        model = rounded(student, steps_for(student)[settings.flash_rounding])[0]
        if not points:
            best, fixed = model, flash(model)
            if fixed > budget:
                raise BelowConstantError(
                    f"max_flash is {budget:,}, but a constant model takes {fixed:,}."
                )
        points.append((flash(model), student.objective))
        if points[-1][0] > budget:
            break
        shortfalls = shortfalls + 1 if is_held_back(student, size) else 0
        if shortfalls == SHORTFALLS:
            most = student.n_leaves
            break
    price = _price_of_a_byte(points)
    size = student.n_leaves
    for tries in range(settings.flash_tries):
        taken, model = _best_rounding(student, flash, price)
        if taken <= budget:
            best = max(best, model, key=lambda found: found.n_leaves)
            if (
                taken >= settings.flash_filled * budget
                or size >= most
                or tries >= settings.flash_tries // 2
            ):
                break
        room = max(budget - fixed, 0) / max(taken - fixed, 1)
        wanted = int(student.n_leaves * min(room, settings.flash_step) * (1 - 0.004 * 2**tries))
        size = min(max(min(wanted, size - 1) if room < 1 else wanted, smallest), most)
        paths.resize(student, size, is_from_above=True)
    return best


def _price_of_a_byte(points: list[tuple[int, float]]) -> float:
    """Return the loss that the last bytes saved."""
    (before, higher), (after, lower) = (points * 2)[-2:]
    return max(higher - lower, 0) / max(after - before, 1)


def _best_rounding(
    student: Student, flash: Callable[[TreeSum], int], price: float
) -> tuple[int, TreeSum]:
    options = [(rounded(student, step)) for step in steps_for(student)]
    sized = [(flash(model), model, excess) for model, excess in options]
    return min(sized, key=lambda option: option[2] + price * option[0])[:2]
