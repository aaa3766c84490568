"""Sequences of ever smaller models, in which no validation row has a part."""

from collections import deque
from collections.abc import Iterator
from itertools import islice, zip_longest
from typing import NamedTuple

import numpy as np

from boostprune.shrinking.flips.decisions import Rule, sides
from boostprune.shrinking.flips.settings import FlipSettings
from boostprune.shrinking.flips.students import Students
from boostprune.shrinking.rows import Rows
from boostprune.shrinking.search import Tick
from boostprune.shrinking.solver.path import sizes_between
from boostprune.trees.tree_sum import TreeSum


class Step(NamedTuple):
    """A student's model, its `finished` form, and the share of the pilot rows that it flips."""

    students: Students
    learnt: TreeSum
    finished: TreeSum
    flips: float


class Sequences:
    """The ways down to a constant. `passable` is the share of flips that the bound would allow.

    The first kind of `students` serves all sizes, and any others only small ones.
    """

    def __init__(
        self,
        rule: Rule,
        students: list[Students],
        pilot: Rows,
        passable: float,
        settings: FlipSettings,
        tick: Tick,
    ) -> None:
        self.rule, self.pilot, self.settings, self.tick = rule, pilot, settings, tick
        self.students, self.paths = students, students[0].paths
        self.safe, self.aim = settings.safe_flips * passable, settings.aimed_flips * passable
        self.wanted = self._sides(rule.task.original)
        self.grown: list[Step] = []
        self._growth = self._grow()

    def from_safe_start(self) -> Iterator[TreeSum] | None:
        """Grow a model that should pass easily, and descend from it. There may be none."""
        start = next((step for step in self._growth if step.flips <= self.safe), None)
        return start and self._descend(start)

    def from_the_top(self) -> Iterator[TreeSum]:
        """Descend from the original, or from the most faithful model that can be grown."""
        for _ in self._growth:
            pass
        original = self.paths.original
        if self.paths.can_cut:
            return self._descend(Step(self.students[0], original, self.rule.task.original, 0.0))
        return self._descend(min(self.grown, key=lambda step: step.flips))

    def _grow(self) -> Iterator[Step]:
        paths, settings, n_groups = self.paths, self.settings, self.paths.template.n_groups
        most = paths.original.n_leaves / (
            settings.cut_within if paths.can_cut else settings.shortest_step
        )
        affordable = settings.grown_up_to if paths.can_cut else settings.uncut_up_to
        most = min(most, affordable * len(paths.template.base) ** 0.5)
        sizes = sizes_between(n_groups, max(int(most), n_groups), settings.growth)
        small = [size for size in sizes if size <= settings.sharp_up_to * n_groups]
        walks = [
            own.paths.growing(small if place else sizes) for place, own in enumerate(self.students)
        ]
        for of_size in zip_longest(*walks):
            for own, student in zip(self.students, of_size, strict=True):
                if student is not None:
                    self.grown.append(step := self._step(own, student.model()))
                    yield step

    def _descend(self, start: Step) -> Iterator[TreeSum]:
        """Leave out a model that the next few beat, as its failure would end the tests early."""
        steps = self._cut(start)
        waiting = deque(islice(steps, self.settings.looked_ahead))
        while waiting:
            waiting.extend(islice(steps, 1))
            step = waiting.popleft()
            if all(step.flips < later.flips for later in waiting):
                yield step.finished

    def _cut(self, step: Step) -> Iterator[Step]:
        """Cut step by step, and go on from a grown model wherever that is smaller and no worse."""
        settings, smallest = self.settings, self.paths.template.n_groups
        student, size = None, step.learnt.n_leaves
        while True:
            for grown in self.grown:
                if grown.learnt.n_leaves < step.learnt.n_leaves and grown.flips <= step.flips:
                    step, student = grown, None
            ratio = settings.first_step
            if step.finished is not self.rule.task.original:
                yield step
                room = self.aim / max(step.flips, 1e-9)
                ratio = min(max(room, settings.shortest_step), settings.longest_step)
            size = min(size, step.learnt.n_leaves)
            if size <= smallest:
                return
            size, paths = max(int(size / ratio), smallest), step.students.paths
            if student is None:
                size = min(size, paths.settings.largest_start)
                student = next(paths.cutting([size], step.learnt))
            else:
                paths.resize(student, size, is_from_above=True)
            step = self._step(step.students, student.model())

    def _step(self, students: Students, learnt: TreeSum) -> Step:
        self.tick(learnt.n_leaves)
        finished = students.finished(learnt)
        flips = np.average(self._sides(finished) != self.wanted, weights=self.pilot.weights)
        return Step(students, learnt, finished, float(flips))

    def _sides(self, model: TreeSum) -> np.ndarray:
        raw, offset = self.pilot.table.sum_of(model), self.pilot.raw_offset
        return sides((raw if offset is None else raw + offset) - self.rule.boundary(model))
