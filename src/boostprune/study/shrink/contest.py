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
from boostprune.shrinking.api import carry_out, using
from boostprune.shrinking.budget import Budget
from boostprune.shrinking.curve import shrunk
from boostprune.shrinking.run import Shrinking
from boostprune.study.engine.job import Job
from boostprune.study.shrink import whole_trees
from boostprune.study.shrink.judge import RULES, Judge, Offer, Scored
from boostprune.study.shrink.measures import footprint, quality
from boostprune.study.shrink.originals import train_original
from boostprune.study.shrink.retraining import Offers, imitators, retrained
from boostprune.study.shrink.rgf import greedy_forests
from boostprune.study.shrink.task import Task, deal
from boostprune.trees.tree_sum import TreeSum

DRAWN = ("shrink", "retrained", "first_rounds")


def contest(job: Job) -> None:
    """Store a row for each model that was chosen, and for each point of a curve."""
    settings = job.settings
    table = read_archive(job.input["data"], "table", settings["data_key"])[0]
    seed, name, split = (settings[key] for key in ("seed", "dataset", "split"))
    task = deal(table, stream(seed, name, split, "shrink"))
    with warnings.catch_warnings(action="ignore"), using(1):  # the libraries' notices
        entrants = [
            Entrant(kind, task, int(stream(seed, name, split, kind).integers(2**31)))
            for kind in settings["models"]
        ]
        rows = compete(task, entrants, settings["rivals"], settings["with_curves"])
    about = {key: settings[key] for key in ("group", "dataset", "split")}
    write_archive(job.output["archive"], "contest", job.key, {}, [about | row for row in rows])


class Entrant:
    """One original, what `shrink` makes of it, and the judge of its rivals."""

    def __init__(self, kind: str, task: Task, seed: int) -> None:
        self.kind, self.task = kind, task
        self.seconds: dict[str, float] = {}
        self.ours: dict[str, Offer] = {}
        training, validation, test = task.parts(kind)
        with timed("original", [self]):
            self.model, self.setting = train_original(kind, task, seed)
        start = partial(Shrinking, self.model, **training, validation=validation, random_state=seed)
        self.run, outputs = self._shrink("shrink", start)
        original = self.run.original
        if original.is_mean or original.is_symmetric:  # the rivals are free of that form, too
            _, outputs = self._shrink("shrink_free", partial(start, form="free"))
        self.test = self.run.reader.rows(
            test["X"], test["y"], None, test.get("offset"), groups=test.get("groups")
        )
        assert self.run.validation is not None
        self.judge = Judge(self.run.validation, self.run.objective, original.n_leaves, outputs)
        self.original = Offer(original.n_leaves, lambda: Scored(self.test.answers, self.model))

    def _shrink(self, method: str, start: Callable[[], Shrinking]) -> tuple[Shrinking, np.ndarray]:
        """Take the steps of `shrink`'s default call. Return the result's validation outputs."""
        with timed(method, [self]):
            run = start()
            small, choice, _ = carry_out(run, Budget(), [None])
        chosen = choice.model or run.original
        self.ours[method] = Offer(chosen.n_leaves, lambda: Scored(self.test.outputs(chosen), small))
        assert run.validation is not None
        return run, run.validation.outputs(chosen)

    def offer(self, model: TreeSum) -> tuple[Offer, np.ndarray]:
        """Offer a model that tests the original's columns."""
        offer = Offer(model.n_leaves, lambda: Scored(self.test.outputs(model)))
        return offer, self.judge.rows.outputs(model)

    def rows(self) -> Iterator[dict[str, Any]]:
        """Score all that was chosen. A rival that never passed counts as the original."""
        yield self._row("original", self.original) | {"setting": self.setting}
        for method, offer in self.ours.items():
            yield self._row(method, offer)
        for method in (m for m in self.seconds if m not in ("original", *self.ours)):
            for rule in RULES:
                passed = self.judge.chosen.get((method, rule))
                yield self._row(method, passed or self.original, is_costed=bool(passed)) | {
                    "rule": rule
                }
        for method in self.judge.frontier:
            for offer in self.judge.curve(method):
                yield self._row(method, offer, is_costed=False) | {"rule": "curve"}

    def _row(self, method: str, offer: Offer, is_costed: bool = True) -> dict[str, Any]:
        scored = offer.score()
        row = {"model": self.kind, "method": method, "leaves": offer.leaves}
        row |= quality(self.test, self.run.objective, scored.outputs)
        if is_costed and scored.native is not None:
            library = "lightgbm" if method in ("retrained", "imitator") else self.kind
            row |= footprint(scored.native, self.task.as_input(library, self.task.test["X"]))
        return row | {"seconds": self.seconds[method]}


def compete(
    task: Task, entrants: list[Entrant], rivals: list[str], with_curves: bool
) -> list[dict]:
    """Run the rivals, each only up to the size at which it could still be the smallest."""
    drawn = entrants[0]
    if with_curves:
        drawn.judge.frontier = {method: {} for method in DRAWN if method in ("shrink", *rivals)}
        for model, *_ in shrunk(drawn.run):
            offer, outputs = drawn.offer(model)
            drawn.judge.draw("shrink", offer, drawn.judge.loss(outputs))

    def enter(method: str, among: list[Entrant], offers: Callable[[Callable], Offers]) -> None:
        def most_leaves() -> int:
            judges = (entrant.judge for entrant in among)
            return max(j.n_leaves if method in j.frontier else j.smallest() for j in judges)

        if method in rivals:
            with timed(method, among):
                for offer, outputs in offers(most_leaves):
                    for entrant in among:
                        entrant.judge.consider(method, offer, outputs)

    def of_own_trees(choose: Callable, entrant: Entrant, most_leaves: Callable) -> Offers:
        return map(entrant.offer, choose(entrant.run, most_leaves()))

    # Retraining and RGF need no original, so all originals share one run of each.
    enter("retrained", entrants, partial(retrained, task))
    for one in entrants:
        enter("first_rounds", [one], partial(of_own_trees, whole_trees.first_rounds, one))
        enter("tree_selection", [one], partial(of_own_trees, whole_trees.selected_trees, one))
        enter("imitator", [one], partial(imitators, task, run=one.run))
    enter("rgf", entrants, partial(greedy_forests, task))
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
