"""One split of one table: each original, `shrink`'s default, and every rival.

Validation rows make every choice. Test rows only score the models that were chosen.
"""

import os
import time
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

import numpy as np

from boostprune.core.files import read_archive, write_archive
from boostprune.core.seeds import stream
from boostprune.shrinking.budget import Budget
from boostprune.shrinking.curve import shrunk
from boostprune.shrinking.objective import Labels
from boostprune.shrinking.read import read_task
from boostprune.shrinking.stages import solve, using
from boostprune.shrinking.tune import tune
from boostprune.shrinking.write import Result
from boostprune.study.engine.job import Job
from boostprune.study.shrink import whole_trees
from boostprune.study.shrink.measures import footprint, quality
from boostprune.study.shrink.originals import train_original
from boostprune.study.shrink.partition import Partition, deal
from boostprune.study.shrink.retraining import Offers, imitators, retrained
from boostprune.study.shrink.rgf import greedy_forests
from boostprune.study.shrink.standings import RULES, Offer, Scored, Standings
from boostprune.trees.tree_sum import TreeSum

DRAWN = ("shrink", "retrained", "first_rounds")


def contest(job: Job) -> None:
    """Store a row for each model that was chosen, and for each point of a curve."""
    settings = job.settings
    table = read_archive(job.input["data"], "table", settings["data_key"])[0]
    seed, name, split = (settings[key] for key in ("seed", "dataset", "split"))
    partition = deal(table, stream(seed, name, split, "shrink"))
    with warnings.catch_warnings(action="ignore"), using(1):  # the libraries' notices
        entrants = [
            Entrant(kind, partition, int(stream(seed, name, split, kind).integers(2**31)))
            for kind in settings["models"]
        ]
        rows = compete(partition, entrants, settings["rivals"], settings["with_curves"])
    about = {key: settings[key] for key in ("group", "dataset", "split")}
    write_archive(job.output["archive"], "contest", job.key, {}, [about | row for row in rows])


class Entrant:
    """One original, what `shrink` makes of it, and the standings of its rivals."""

    def __init__(self, kind: str, partition: Partition, seed: int) -> None:
        self.kind, self.partition = kind, partition
        self.seconds: dict[str, float] = {}
        training, validation, test = partition.parts(kind)
        with timed("original", [self]):
            model, self.setting = train_original(kind, partition, seed)

        def shrunk_by(method: str, budget: Budget) -> Result:
            with timed(method, [self]):
                return solve(read_task(model, training, validation, budget, random_state=seed))

        results = {"shrink": (last := shrunk_by("shrink", Budget()))}
        self.task = task = last.choice.task
        if task.original.is_mean or task.original.is_symmetric:  # the rivals are free of that, too
            results["shrink_free"] = last = shrunk_by("shrink_free", Budget(form="free"))
        rows = task.reader.rows(
            test["X"], test["y"], None, test.get("offset"), groups=test.get("groups")
        )
        self.test = task.training.on(rows)
        self.original = self._offer(task.original, model)
        self.ours = {m: self._offer(r.choice.tree_sum, r.model) for m, r in results.items()}
        assert isinstance(task.validation, Labels)
        outputs = task.validation.rows.outputs(last.choice.tree_sum)
        self.standings = Standings(task.validation, task.original.n_leaves, outputs)

    def offer(self, model: TreeSum) -> tuple[Offer, np.ndarray]:
        """Offer a model that tests the original's columns, with its validation outputs."""
        return self._offer(model), self.standings.labels.rows.outputs(model)

    def _offer(self, model: TreeSum, native: Any = None) -> Offer:
        return Offer(model.n_leaves, lambda: Scored(self.test.rows.outputs(model), native))

    def rows(self) -> Iterator[dict[str, Any]]:
        """Score all that was chosen. A rival that never passed counts as the original."""
        yield self._row("original", self.original) | {"setting": self.setting}
        for method, offer in self.ours.items():
            yield self._row(method, offer)
        for method in (m for m in self.seconds if m not in ("original", *self.ours)):
            for rule in RULES:
                passed = self.standings.chosen.get((method, rule))
                yield self._row(method, passed or self.original, is_costed=bool(passed)) | {
                    "rule": rule
                }
        for method in self.standings.frontier:
            for offer in self.standings.curve(method):
                yield self._row(method, offer, is_costed=False) | {"rule": "curve"}

    def _row(self, method: str, offer: Offer, is_costed: bool = True) -> dict[str, Any]:
        scored = offer.score()
        row = {"model": self.kind, "method": method, "leaves": offer.leaves}
        row |= quality(self.test, scored.outputs)
        if is_costed and scored.native is not None:
            library = "lightgbm" if method in ("retrained", "imitator") else self.kind
            row |= footprint(
                scored.native, self.partition.as_input(library, self.partition.test["X"])
            )
        return row | {"seconds": self.seconds[method]}


def compete(
    partition: Partition, entrants: list[Entrant], rivals: list[str], with_curves: bool
) -> list[dict]:
    """Run the rivals, each only up to the size at which it could still be the smallest."""
    drawn = entrants[0]
    if with_curves:
        drawn.standings.frontier = {method: {} for method in DRAWN if method in ("shrink", *rivals)}
        for model, *_ in shrunk(tune(drawn.task)):
            offer, outputs = drawn.offer(model)
            drawn.standings.draw("shrink", offer, drawn.standings.loss(outputs))

    def enter(method: str, among: list[Entrant], offers: Callable[[Callable], Offers]) -> None:
        def most_leaves() -> int:
            tables = (entrant.standings for entrant in among)
            return max(t.n_leaves if method in t.frontier else t.smallest() for t in tables)

        if method in rivals:
            with timed(method, among):
                for offer, outputs in offers(most_leaves):
                    for entrant in among:
                        entrant.standings.consider(method, offer, outputs)

    def of_own_trees(choose: Callable, entrant: Entrant, most_leaves: Callable) -> Offers:
        return map(entrant.offer, choose(entrant.task, most_leaves()))

    # Retraining and RGF need no original, so all originals share one run of each.
    enter("retrained", entrants, partial(retrained, partition))
    for one in entrants:
        enter("first_rounds", [one], partial(of_own_trees, whole_trees.first_rounds, one))
        enter("tree_selection", [one], partial(of_own_trees, whole_trees.selected_trees, one))
        enter("imitator", [one], partial(imitators, partition, task=one.task))
    enter("rgf", entrants, partial(greedy_forests, partition))
    return [row for entrant in entrants for row in entrant.rows()]


@contextmanager
def timed(method: str, entrants: list[Entrant]) -> Iterator[None]:
    """Note the processor time of a method's whole search, with that of any program it starts."""

    def clock() -> float:
        return time.process_time() + os.times().children_user

    start = clock()
    yield
    seconds = clock() - start
    for entrant in entrants:
        entrant.seconds[method] = seconds
    print(f"{' and '.join(e.kind for e in entrants)}, {method}: {seconds:.1f} s", flush=True)
