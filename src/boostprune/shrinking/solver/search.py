"""Find, on the two paths, the model that meets a budget."""

from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from itertools import tee
from threading import Event, Lock
from typing import Any, TypeVar

from boostprune.shrinking.solver.path import Paths, resize, sizes_between
from boostprune.shrinking.solver.student import Student
from boostprune.trees.tree_sum import TreeSum

Result = TypeVar("Result")

# Above these leaves an output, a model is cut and not grown from nothing.
GROWN_UP_TO, FOREST_GROWN_UP_TO = 300, 8000
PATIENCE = 2  # failures in a row that end the way down
BYTE_TRIES = 8


class Search:
    """`rate` judges a student, the higher the better. `tick` is told the size at each step.

    With two threads the paths run side by side, which changes no result.
    """

    def __init__(self, paths: Paths) -> None:
        self.paths, self.n_threads, self._stop = paths, 1, Event()
        self.rate: Callable[[Student], float] = lambda student: -student.objective
        self.tick: Callable[[int], Any] = lambda n_leaves: None
        self.smallest, most = paths.form.n_groups, paths.original.n_leaves
        each = FOREST_GROWN_UP_TO if paths.original.is_mean else GROWN_UP_TO
        self.grown_up_to = int(each * self.smallest**0.5)
        sizes = sizes_between(self.smallest, most)[:-1]
        walks = {
            "cut": paths.cutting(sizes) if sizes and paths.can_cut else iter(()),
            "grown": paths.growing([size for size in sizes if size <= self.grown_up_to]),
        }
        self._models: dict[str, Iterator[TreeSum]] = {
            name: (student.model() for student in self.steps(walk)) for name, walk in walks.items()
        }
        # Leaves that must stay distributions can do worse than a forest's own first trees.
        counts = paths.original.rounds_within(sizes) if paths.form.link == "average" else []
        self._models["first"] = map(paths.original.first_rounds, counts)

    def models(self, path: str) -> Iterator[TreeSum]:
        """Walk the path "cut", "grown" or "first" as far as is asked, making each model once."""
        self._models[path], own = tee(self._models[path])
        return own

    def at_most(self, n_leaves: int) -> Student:
        """Return the better of the two paths' models of this size."""
        walks, original = [], self.paths.original
        if n_leaves <= self.grown_up_to or not self.paths.can_cut:
            walks.append(self.paths.growing(sizes_between(self.smallest, n_leaves)))
        if not walks or (self.paths.can_cut and not original.is_mean):
            walks.append(self.paths.cutting(sizes_between(n_leaves, original.n_leaves)))

        def finished(walk: Iterator[Student]) -> Student:
            *_, student = self.steps(walk)
            resize(student, n_leaves, is_from_above=True)
            return student

        return max(self.side_by_side(finished, walks), key=self.rate)

    def within_bytes(
        self, max_bytes: int, n_bytes: Callable[[TreeSum], int], whole: int
    ) -> TreeSum:
        """Guess a size from the `whole` original's bytes, and then correct it."""
        best = next(self.paths.growing([self.smallest])).model()
        if (fixed := n_bytes(best)) > max_bytes:
            raise ValueError(f"max_bytes is {max_bytes:,}, but a constant model takes {fixed:,}.")
        most = self.paths.original.n_leaves
        size = max(most * (max_bytes - fixed) // (whole - fixed), self.smallest)
        student = self.at_most(size)
        for tries in range(BYTE_TRIES):
            taken = n_bytes(model := student.model())
            if taken <= max_bytes and model.n_leaves >= best.n_leaves:
                best = model
            room = (max_bytes - fixed) / max(taken - fixed, 1)
            if 1 <= room < 1.05:
                break
            size = int(model.n_leaves * min(room, 1.5) * (1 - 0.02 * (tries + 1)))
            resize(student, min(max(size, self.smallest), most), is_from_above=True)
        return best

    def smallest_that(self, passes: Callable[[TreeSum], bool]) -> TreeSum | None:
        """Return the smallest model on either path that passes a test."""
        found: dict[str, TreeSum] = {}
        turn = Lock()  # the test can run a user's scorer

        def is_good(model: TreeSum) -> bool:
            with turn:
                return passes(model)

        def cut_down() -> None:
            failures = 0
            for model in self.models("cut"):
                failures = 0 if is_good(model) else failures + 1
                if not failures:
                    found["cut"] = model
                elif failures >= PATIENCE:
                    return

        def grow_up() -> None:
            for model in self.models("grown"):
                if is_good(model):
                    found["grown"] = model
                if "grown" in found or ("cut" in found and model.n_leaves > found["cut"].n_leaves):
                    return

        if self.paths.original.is_mean:
            grow_up()
            if first := next(filter(is_good, self.models("first")), None):
                found["first"] = first
            if not found:
                cut_down()
        else:
            self.side_by_side(lambda walk: walk(), [cut_down, grow_up])
        return min((found[path] for path in sorted(found)), key=lambda m: m.n_leaves, default=None)

    def steps(self, walk: Iterator[Student]) -> Iterator[Student]:
        """Report each step, and end when another thread has failed."""
        for student in walk:
            self.tick(student.n_leaves)
            yield student
            if self._stop.is_set():
                return

    def side_by_side(self, function: Callable[[Any], Result], items: list) -> list[Result]:
        """Map a function over the paths, the first in this thread."""
        if self.n_threads < 2:
            return [function(item) for item in items]
        with ThreadPoolExecutor(1) as pool:
            others = [pool.submit(function, item) for item in items[1:]]
            try:
                return [function(items[0]), *(other.result() for other in others)]
            except BaseException:
                self._stop.set()
                raise
