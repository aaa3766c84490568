"""Find, on the two paths, the model that meets a budget."""

from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import tee
from threading import Event
from typing import Any, NamedTuple, TypeVar

import numpy as np

from boostprune.core.threads import in_parts
from boostprune.scoring.estimate import Estimate
from boostprune.shrinking.solver.path import Paths, sizes_between
from boostprune.shrinking.solver.quickening import walks_within_comparisons
from boostprune.shrinking.solver.settings import BelowConstantError
from boostprune.shrinking.solver.student import Student
from boostprune.trees.tree_sum import TreeSum

Result = TypeVar("Result")
Test = Callable[[TreeSum], bool]


class Rated(NamedTuple):
    """A student's model, and what it was fitted to lower."""

    model: TreeSum
    objective: float


def smallest_of(models: Iterable[TreeSum | None]) -> TreeSum | None:
    """Return the model with the fewest leaves, if there is any."""
    return min(filter(None, models), key=lambda model: model.n_leaves, default=None)


class Search:
    """The searches for a size and for a test. `tick` is told the size at each step.

    `rate` scores a model, the higher the better; without it, the student's own loss decides. `loss`
    is measured on rows that the student has not learnt, and shows when more leaves stop helping.
    With two threads the paths run side by side, which changes no result.
    """

    def __init__(
        self,
        paths: Paths,
        rate: Callable[[TreeSum], float] | None = None,
        tick: Callable[[int], Any] = lambda n_leaves: None,
        loss: Callable[[TreeSum], Estimate] | None = None,
    ) -> None:
        self.paths, self.rate, self.tick, self.loss, self._stop = paths, rate, tick, loss, Event()
        self.settings = settings = paths.settings
        self.smallest, most = paths.template.n_groups, paths.original.n_leaves
        if paths.original.is_mean:
            self.grown_up_to = int(settings.forest_grown_up_to * self.smallest**0.5)
            self.small_up_to = self.grown_up_to
        elif paths.can_cut:
            self.grown_up_to = int(settings.grown_up_to * self.smallest**0.5)
            self.small_up_to = int(settings.small_up_to * self.smallest**0.7)
        else:
            self.grown_up_to = self.small_up_to = most
        sizes = paths.sizes(self.smallest, most)[:-1]
        walks = {
            "cut": paths.cutting(sizes) if sizes and paths.can_cut else iter(()),
            "grown": paths.growing([size for size in sizes if size <= self.small_up_to]),
        }
        self._models: dict[str, Iterator[TreeSum]] = {
            name: (student.model() for student in self.steps(walk)) for name, walk in walks.items()
        }
        # Leaves that must stay distributions can do worse than a forest's own first trees.
        counts = paths.original.rounds_within(sizes) if paths.template.link.is_average else []
        firsts = map(paths.original.first_rounds, counts)
        self._models["first"] = filter(paths.limits.admit_whole, firsts)

    def models(self, path: str) -> Iterator[TreeSum]:
        """Walk the path "cut", "grown" or "first" as far as is asked, making each model once."""
        self._models[path], walk = tee(self._models[path])
        return walk

    def at_most(self, n_leaves: int) -> TreeSum:
        """Return the best of the paths' models within this size."""
        paths, is_forest = self.paths, self.paths.original.is_mean
        # A forest's trees are far from the best ones, so growing competes at any size.
        is_grown = n_leaves <= self.grown_up_to or is_forest or not paths.can_cut
        is_near = self.settings.near * n_leaves >= paths.original.n_leaves and not is_forest
        walks: list[Callable[[], Rated]] = []
        if is_grown:
            most = min(n_leaves, self.grown_up_to) if paths.can_cut else n_leaves
            walks.append(partial(self._best_grown, most))
        if paths.can_cut and (is_near or n_leaves > self.small_up_to):
            walk = paths.cutting(paths.sizes(n_leaves, paths.original.n_leaves))
            walks.append(partial(self._finished, walk, n_leaves))
        if quick := walks_within_comparisons(paths, n_leaves):
            walks = [partial(self._finished, walk, n_leaves) for walk in quick]
        found = self.side_by_side(lambda walk: walk(), walks)
        if self.rate is None or len(found) == 1:
            return min(found, key=lambda own: own.objective).model
        return max((own.model for own in found), key=self.rate)

    def _finished(self, walk: Iterable[Student], n_leaves: int) -> Rated:
        *_, student = self.steps(walk)
        self.paths.resize(student, n_leaves, is_from_above=True)
        return Rated(student.model(), student.objective)

    def _best_grown(self, n_leaves: int) -> Rated:
        """Grow while that helps. Return the largest model that is not clearly worse than any."""
        settings = self.settings
        sizes = sizes_between(self.smallest, n_leaves, settings.coarse_step)
        if self.loss is None:
            return self._finished(self.paths.growing(sizes), n_leaves)
        seen: list[tuple[Rated, Estimate]] = []
        for size, student in zip(sizes, self.steps(self.paths.growing(sizes)), strict=False):
            if size == n_leaves:
                self.paths.resize(student, size, is_from_above=True)
            elif size < settings.fewest_to_stall * self.smallest:
                continue
            seen.append((Rated(model := student.model(), student.objective), self.loss(model)))
            if np.argmin([loss.value for _, loss in seen]) < len(seen) - settings.patience:
                break
        least = min((loss for _, loss in seen), key=lambda loss: loss.value)
        excesses = ((own, loss - least) for own, loss in reversed(seen))
        return next(own for own, excess in excesses if not excess.value > excess.standard_error)

    def within_bytes(
        self, max_bytes: int, n_bytes: Callable[[TreeSum], int], whole: int, most: int
    ) -> TreeSum:
        """Guess a size from the `whole` original's bytes, and correct it, up to `most` leaves."""
        best = next(self.paths.growing([self.smallest])).model()
        if (fixed := n_bytes(best)) > max_bytes:
            raise BelowConstantError(
                f"max_bytes is {max_bytes:,}, but a constant model takes {fixed:,}."
            )
        size = self.paths.original.n_leaves * (max_bytes - fixed) // max(whole - fixed, 1)
        size = min(max(size, self.smallest), most)
        model = self.at_most(size)
        if model.n_leaves * self.settings.step < size:  # more leaves did not help
            most = model.n_leaves
        for tries in range(self.settings.byte_tries):
            taken = n_bytes(model)
            if taken <= max_bytes and model.n_leaves >= best.n_leaves:
                best = model
            room = (max_bytes - fixed) / max(taken - fixed, 1)
            if room >= 1 and (room < 1.05 or size >= most):
                break
            size = int(model.n_leaves * min(room, 1.5) * (1 - 0.02 * (tries + 1)))
            size = min(max(size, self.smallest), most)
            model = next(self.paths.cutting([size], start=model)).model()
        return best

    def smallest_grown(self, passes: Test) -> TreeSum | None:
        """Return the smallest model that passes, of the small ones and a forest's first trees."""
        return smallest_of(next(filter(passes, self.models(p)), None) for p in ("grown", "first"))

    def smallest_grown_coarsely(self, passes: Test, above: int, below: int) -> TreeSum | None:
        """Return the first model between two sizes that passes, on a path with few steps."""
        if (most := min(int(below / self.settings.step), self.grown_up_to)) <= above:
            return None
        walk = self.paths.growing(sizes_between(self.smallest, most, self.settings.coarse_step))
        models = (student.model() for student in self.steps(walk) if student.n_leaves > above)
        return next(filter(passes, models), None)

    def smallest_cut(self, passes: Test) -> TreeSum | None:
        """Return the last model that passes on the way down from the original."""
        return self._last_that(passes, self.models("cut"))

    def trimmed(self, best: TreeSum, passes: Test) -> TreeSum:
        """Cut on in fine steps, since a model cut from above beats one grown to the same size."""
        sizes = sizes_between(self.smallest, best.n_leaves, self.settings.fine_step)[:-1]
        if not sizes or (best.is_mean and best.n_leaves > self.settings.largest_forest_start):
            return best
        students = self.steps(self.paths.cutting(sizes, start=best))
        return self._last_that(passes, (student.model() for student in students)) or best

    def _last_that(self, passes: Test, models: Iterable[TreeSum]) -> TreeSum | None:
        last, failures = None, 0
        for model in models:
            if passes(model):
                last, failures = model, 0
            elif (failures := failures + 1) >= self.settings.patience:
                break
        return last

    def steps(self, walk: Iterable[Student]) -> Iterator[Student]:
        """Report each step, and end when another thread has failed."""
        for student in walk:
            self.tick(student.n_leaves)
            yield student
            if self._stop.is_set():
                return

    def side_by_side(self, function: Callable[[Any], Result], items: list) -> list[Result]:
        """Map a function over the paths."""

        def guarded(item: Any) -> Result:
            try:
                return function(item)
            except BaseException:
                self._stop.set()
                raise

        return in_parts(guarded, items)
