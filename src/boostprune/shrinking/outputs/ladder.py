"""Share out a budget between outputs that have trees of their own, by what each gains from more."""

import heapq
import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from boostprune.shrinking.outputs.units import scale_of
from boostprune.shrinking.solver.path import sizes_between
from boostprune.shrinking.task import Task
from boostprune.shrinking.tune import Plan
from boostprune.trees.tree_sum import TreeSum

Cost = Callable[[TreeSum], float]
_LOOK_AHEAD = 1.5  # times its share, to which an output is grown to see what more would gain
_LEAST_STEP = 1.04  # by which a share grows


class Rung(NamedTuple):
    """A model, and the solver's loss of it as a share of that output's scale."""

    model: TreeSum
    loss: float


class Ladder:
    """One output's models at growing sizes, from a constant on. Each is made when first needed.

    An output without a split has no `plan`, and only that first rung.
    """

    def __init__(
        self, task: Task, plan: Plan | None, step: float, tick: Callable[[int], object]
    ) -> None:
        self.task, self.plan, self.tick, self.rungs = task, plan, tick, list[Rung]()
        if plan is None:
            self.rungs, self.is_complete = [Rung(task.original.as_constant(), 0.0)], True
            return
        paths, rows = plan.paths, task.training.rows
        sizes = sizes_between(paths.template.n_groups, task.original.n_leaves, step)
        self._steps = zip(sizes, paths.growing(sizes), strict=True)
        self._unit, self.is_complete = float(paths.datafit.weights.sum()), False
        if task.format.classes is None:  # the losses of classes have no units
            self._unit *= scale_of(
                task.format, paths.datafit.loss, rows.answers, rows.truth, rows.weights
            )
        self.climb()

    def climb(self) -> None:
        """Add a rung, unless the model has stopped growing or has reached the original's size."""
        size, student = next(self._steps, (0, None))
        if student is None or size > 3 * student.n_leaves + 8:
            self.is_complete = True
        else:
            self.rungs.append(Rung(student.model(), student.objective / self._unit))
            self.tick(student.n_leaves)

    @property
    def first_split(self) -> TreeSum:
        """The smallest model that has a split, or else the constant."""
        while not self.is_complete and not self.rungs[-1].model.depth:
            self.climb()
        return next((rung.model for rung in self.rungs if rung.model.depth), self.rungs[0].model)

    def nearest(self, n_leaves: float) -> TreeSum:
        """Return the model that is nearest to a size, of those that have been made."""
        models = (rung.model for rung in self.rungs)
        return min(models, key=lambda model: abs(math.log(model.n_leaves / n_leaves)))


class Returns:
    """What one output gains for more of some cost, between the rungs of its ladder too."""

    def __init__(self, ladder: Ladder, cost: Cost) -> None:
        self.ladder, self.cost, self._costs = ladder, cost, list[float]()

    def best_step(self, share: float, horizon: float) -> tuple[float, float]:
        """Return the best gain for a unit of cost beyond a share, and the share that it needs.

        Steps reach at least to a `horizon`, since the first splits of an interaction gain little.
        """
        ladder = self.ladder
        while not ladder.is_complete and self.costs[-1] <= max(_LOOK_AHEAD * share, horizon):
            ladder.climb()
        costs = np.maximum.accumulate(self.costs)
        losses = np.minimum.accumulate([rung.loss for rung in ladder.rungs])
        if share >= costs[-1]:
            return 0.0, share
        nearest = min(max(_LEAST_STEP * share, share + 1), costs[-1])
        ends = np.append(nearest, costs[costs > nearest])
        now, *later = np.interp(np.log1p([share, *ends]), np.log1p(costs), losses)
        gains = (now - np.array(later)) / (ends - share)
        return float(gains.max()), float(ends[gains.argmax()])

    @property
    def costs(self) -> list[float]:
        """The cost of each rung so far."""
        self._costs += [self.cost(rung.model) for rung in self.ladder.rungs[len(self._costs) :]]
        return self._costs


def shares(returns: Sequence[Returns], total: float, least: Sequence[float]) -> np.ndarray:
    """Divide a total by giving the next part of it to the output that gains most, again and again.

    Each starts from its entry in `least`. What no output can use goes to all in proportion.
    """
    given = np.maximum(least, [own.costs[0] for own in returns]).astype(float)

    def offer(place: int) -> tuple[float, int, float]:
        gain, end = returns[place].best_step(given[place], total / len(returns) / 2)
        return -gain, place, end

    queue = sorted(map(offer, range(len(returns))))
    while queue[0][0] < 0 and (left := total - given.sum()) > 1e-9:
        _, place, end = queue[0]
        given[place] = min(end, given[place] + left)
        if given[place] < end:
            break
        heapq.heapreplace(queue, offer(place))
    return given * max(total / max(given.sum(), 1e-9), 1)


def whole_numbers(amounts: np.ndarray) -> list[int]:
    """Round amounts so that their sum does not grow, by the largest remainders."""
    counts = np.floor(amounts + 1e-9).astype(int)
    counts[np.argsort(counts - amounts)[: int(amounts.sum() + 1e-6) - counts.sum()]] += 1
    return counts.tolist()
