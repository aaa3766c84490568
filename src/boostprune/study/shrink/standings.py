"""Choose each method's model on the validation rows. Nothing here sees a test row."""

from bisect import bisect_left
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from boostprune.shrinking.criteria import Criteria
from boostprune.shrinking.objective import Labels
from boostprune.shrinking.solver.path import sizes_between
from boostprune.shrinking.tolerance import OwnLoss

# The default's test is easier on a model that stays close to the original, as ours do. So under
# "lenient", a rival also passes if its validation loss is no higher than that of our choice.
RULES = ("lenient", "strict")


class Scored(NamedTuple):
    """A model's outputs on the test rows, and the native model if it has one."""

    outputs: np.ndarray
    native: Any = None


class Offer(NamedTuple):
    """One model of a method. `score` is called only once all choices are made."""

    leaves: int
    score: Callable[[], Scored]


class Standings:
    """Keeps, for one original, each rival's smallest model that passes under each rule.

    `our_loss` is the validation loss of the model that `shrink` chose. `frontier` has each method's
    best model for each of `sizes`, by the place of that size.
    """

    def __init__(self, labels: Labels, n_leaves: int, ours: np.ndarray) -> None:
        self.labels, self.n_leaves = labels, n_leaves
        self.test = OwnLoss(labels, Criteria.relative_tolerance, Criteria())
        self.our_loss = self.loss(ours)
        self.sizes = sizes_between(1, n_leaves)
        self.chosen: dict[tuple[str, str], Offer] = {}  # by method and rule
        self.frontier: dict[str, dict[int, tuple[float, Offer]]] = {}

    def loss(self, outputs: np.ndarray) -> float:
        """Return the original's own kind of loss on the validation rows."""
        return self.labels.mean_loss(outputs).value

    def smallest(self, method: str | None = None, rule: str = "strict") -> int:
        """Return the size that a further model must be below, to beat one method or all so far."""
        passed = (
            offer.leaves
            for (own, under), offer in self.chosen.items()
            if under == rule and method in (None, own)
        )
        return min(passed, default=self.n_leaves)

    def consider(self, method: str, offer: Offer, outputs: np.ndarray) -> None:
        """Take in a rival's model, with its outputs on the validation rows."""
        is_smaller = offer.leaves < self.smallest(method)
        if not is_smaller and method not in self.frontier:
            return
        loss = self.loss(outputs)
        self.draw(method, offer, loss)
        # The full test is slow, and passes nothing that this comparison refuses.
        is_near = loss - self.test.loss.value <= self.test.limit
        passes = is_smaller and is_near and self.test(outputs)
        for rule, holds in (("strict", passes), ("lenient", passes or loss <= self.our_loss)):
            if holds and offer.leaves < self.smallest(method, rule):
                self.chosen[method, rule] = offer

    def draw(self, method: str, offer: Offer, loss: float) -> None:
        """Add a model to its method's frontier, if that is being drawn."""
        if method in self.frontier and offer.leaves < self.n_leaves:
            best, place = self.frontier[method], bisect_left(self.sizes, offer.leaves)
            if place not in best or loss < best[place][0]:
                best[place] = loss, offer

    def curve(self, method: str) -> list[Offer]:
        """Return the models of a frontier that improve on all smaller ones."""
        offers, least = [], np.inf
        for _, (loss, offer) in sorted(self.frontier[method].items()):
            if loss < least:
                offers.append(offer)
                least = loss
        return offers
