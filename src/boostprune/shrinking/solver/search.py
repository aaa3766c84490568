"""Find, on the two paths, the model that meets a budget."""

from collections.abc import Callable, Iterator
from itertools import tee
from threading import Event
from typing import Any, TypeVar

from boostprune.core.threads import in_parts
from boostprune.shrinking.solver.path import Paths, sizes_between
from boostprune.shrinking.solver.quickening import walks_within_comparisons
from boostprune.shrinking.solver.settings import BelowConstantError
from boostprune.shrinking.solver.student import Student
from boostprune.trees.tree_sum import TreeSum

Result = TypeVar("Result")


class Search:
    """`rate` scores a model, the higher the better; without it, the student's own loss decides.

    `tick` is told the size at each step. With two threads the paths run side by side, which changes
    no result.
    """

    def __init__(
        self,
        paths: Paths,
        rate: Callable[[TreeSum], float] | None = None,
        tick: Callable[[int], Any] = lambda n_leaves: None,
    ) -> None:
        self.paths, self.rate, self.tick, self._stop = paths, rate, tick, Event()
        self.settings = settings = paths.settings
        self.smallest, most = paths.template.n_groups, paths.original.n_leaves
        if paths.original.is_mean:
            self.grown_up_to = int(settings.forest_grown_up_to * self.smallest**0.5)
        else:
            self.grown_up_to = (
                int(settings.grown_up_to * self.smallest**0.7) if paths.can_cut else most
            )
        sizes = paths.sizes(self.smallest, most)[:-1]
        walks = {
            "cut": paths.cutting(sizes) if sizes and paths.can_cut else iter(()),
            "grown": paths.growing([size for size in sizes if size <= self.grown_up_to]),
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

    def at_most(self, n_leaves: int) -> Student:
        """Return the better of the two paths' models of this size."""
        original, settings = self.paths.original, self.paths.settings
        walks, can_cut = [], self.paths.can_cut
        if n_leaves <= self.grown_up_to or not can_cut:
            walks.append(
                self.paths.growing(sizes_between(self.smallest, n_leaves, settings.coarse_step))
            )
        is_near = settings.near * n_leaves >= original.n_leaves and not original.is_mean
        if not walks or (can_cut and is_near):
            walks.append(self.paths.cutting(self.paths.sizes(n_leaves, original.n_leaves)))
        walks = walks_within_comparisons(self.paths, n_leaves) or walks

        def finished(walk: Iterator[Student]) -> Student:
            *_, student = self.steps(walk)
            self.paths.resize(student, n_leaves, is_from_above=True)
            return student

        students = self.side_by_side(finished, walks)
        return max(students, key=lambda s: self.rate(s.model()) if self.rate else -s.objective)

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
        student = self.at_most(size)
        for tries in range(self.settings.byte_tries):
            taken = n_bytes(model := student.model())
            if taken <= max_bytes and model.n_leaves >= best.n_leaves:
                best = model
            room = (max_bytes - fixed) / max(taken - fixed, 1)
            if room >= 1 and (room < 1.05 or size >= most):
                break
            size = int(model.n_leaves * min(room, 1.5) * (1 - 0.02 * (tries + 1)))
            self.paths.resize(student, min(max(size, self.smallest), most), is_from_above=True)
        return best

    def smallest_that(self, passes: Callable[[TreeSum], bool]) -> TreeSum | None:
        """Return the smallest model on either path that passes a test."""
        found = [next(filter(passes, self.models(path)), None) for path in ("grown", "first")]
        original, least = self.paths.original, min((m.n_leaves for m in found if m), default=0)
        if not least or (self.settings.near * least >= original.n_leaves and not original.is_mean):
            failures = 0
            for model in self.models("cut"):
                failures = 0 if passes(model) else failures + 1
                if not failures:
                    found.append(model)
                elif failures >= self.settings.patience:
                    break
        return min(filter(None, found), key=lambda model: model.n_leaves, default=None)

    def trimmed(self, best: TreeSum, passes: Callable[[TreeSum], bool]) -> TreeSum:
        """Cut on in fine steps, since a model cut from above beats one grown to the same size."""
        sizes = sizes_between(self.smallest, best.n_leaves, self.settings.fine_step)[:-1]
        if not sizes or best.n_leaves > self.settings.largest_start:
            return best
        failures = 0
        for student in self.steps(self.paths.cutting(sizes, start=best)):
            if passes(model := student.model()):
                best, failures = model, 0
            elif (failures := failures + 1) >= self.settings.patience:
                break
        return best

    def steps(self, walk: Iterator[Student]) -> Iterator[Student]:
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
