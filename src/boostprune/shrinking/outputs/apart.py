"""Shrink outputs that have trees of their own: each by the usual stages, within its share."""

import math
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property
from operator import attrgetter
from typing import Any

import numpy as np

from boostprune.shrinking import sizes
from boostprune.shrinking.accept import accept, accept_at_once
from boostprune.shrinking.budget import BYTES_A_LEAF, SIZES, TOLERANCES
from boostprune.shrinking.outputs.each import called, never_varies, no_worse_on_noise
from boostprune.shrinking.outputs.ladder import Ladder, Returns, shares, whole_numbers
from boostprune.shrinking.outputs.read import with_doubts
from boostprune.shrinking.search import Found, Tick, best_of_size, search
from boostprune.shrinking.solver.path import sizes_between
from boostprune.shrinking.solver.settings import BelowConstantError
from boostprune.shrinking.task import Task
from boostprune.shrinking.tolerance import tolerance_test
from boostprune.shrinking.tune import tune
from boostprune.shrinking.write import Choice, native_model
from boostprune.trees.tree_sum import TreeSum

_FILLED = 0.96  # the share of a budget that ends the search
_FLASH_FILLED, _FLASH_TRIES = 0.9, 1  # each of those tries rounds every output in many ways


def choose_apart(task: Task, tick: Tick) -> Choice:
    """Tune, search and accept."""
    outputs = Apart(task, tick)
    task = outputs.task
    if task.is_sized:
        return accept(Found(task, outputs.best_of_size()))
    if not task.format.is_several:
        passes, model = tolerance_test(task), None
        for model in outputs.path():
            if passes(model):
                return accept(Found(task, model))
        return accept(Found(task, None, closest=model))
    found = outputs.smallest
    kept = [name for name, part in zip(task.outputs, found, strict=True) if part is None]
    parts = [
        part or (own.original if may_stay(own) else None)
        for part, own in zip(found, task.outputs.values(), strict=True)
    ]
    if len(kept) == len(found) or not all(parts):
        choice = accept(Found(task, None))
        return replace(choice, miss=f"For {called(task, kept)}: {choice.miss}")
    choice = accept(Found(task, task.format.join(list(filter(None, parts)))))
    warning = (
        f"The validation rows show no smaller model of {called(task, kept)} to be as good, so "
        "those trees are as they were. Give more rows or a larger tolerance."
    )
    return replace(choice, warnings=choice.warnings + (warning,) * bool(kept))


class Apart:
    """The outputs of a task, each tuned for an even share. Its `task` has any new doubts."""

    def __init__(self, task: Task, tick: Tick = lambda n_leaves: None) -> None:
        leaves, self.tick = task.budget.likely_leaves, tick
        # Under a tolerance, a size must not change which models are the smallest that pass.
        even = None if task.has_tolerance else -(-leaves // len(task.outputs)) or None
        tasks = [_asked(own, max_leaves=even) for own in within_limits(task)]
        self.plans = [None if _has_no_split(own) else tune(own) for own in tasks]
        self.outputs = [plan.task if plan else t for plan, t in zip(self.plans, tasks, strict=True)]
        named = dict(zip(task.outputs, self.outputs, strict=True))
        self.task = with_doubts(replace(task, outputs=named))
        self._found: dict[tuple, TreeSum] = {}

    @cached_property
    def ladders(self) -> list[Ladder]:
        """They are finer if their own rungs are the results."""
        settings = self.task.settings
        step = settings.coarse_step if self.task.is_sized else settings.step
        pairs = zip(self.outputs, self.plans, strict=True)
        return [Ladder(output, plan, step, self.tick) for output, plan in pairs]

    @cached_property
    def smallest(self) -> list[TreeSum | None]:
        """Each output's smallest model within the tolerance, or None if none is shown to be."""
        found = []
        for output, plan in zip(self.outputs, self.plans, strict=True):
            if plan is None:
                found.append(output.original.as_constant())
            elif never_varies(output):
                found.append(self.ladders[len(found)].rungs[0].model)
            elif constant := self._constant_for_noise(len(found)):
                found.append(constant)
            else:
                plan = replace(plan, task=_asked(output, max_leaves=None))
                found.append(accept(search(plan, self.tick)).trees)  # type: ignore[arg-type]
        return list(found)

    def _constant_for_noise(self, place: int) -> TreeSum | None:
        """Return a constant, if an output has learnt only noise and is no better than that."""
        output = self.outputs[place]
        if not no_worse_on_noise(output)(output.original.as_constant()):
            return None
        constant = self.ladders[place].rungs[0].model  # in the form of the result
        return constant if no_worse_on_noise(output)(constant) else None

    def path(self) -> Iterator[TreeSum]:
        """Yield ever larger models of the whole, each with the best shares of its size."""
        task, returns = self.task, self._returns(in_leaves=True)
        given, last = np.zeros(len(returns)), 0
        fewest, step = task.writer.tree_sum.n_groups, task.settings.step**0.5
        for total in sizes_between(fewest, task.original.n_leaves, step)[:-1]:
            given = shares(returns, total, given.tolist())
            model = task.format.join(list(map(Ladder.nearest, self.ladders, given)))
            if last < model.n_leaves < task.original.n_leaves:
                last = model.n_leaves
                yield model

    def best_of_size(self) -> TreeSum:
        """Return the best model within all sizes, by correcting the totals that are shared out.

        The whole is not quite the sum of its parts: a library may pad it, and a header shares code.
        """
        task, limits = self.task, self.task.budget.given(SIZES)
        best = task.format.join([ladder.rungs[0].model for ladder in self.ladders])
        fixed = self._sizes_of(best)
        for name, limit in limits.items():
            if fixed[name] > limit:
                raise BelowConstantError(
                    f"{name} is {limit:,}, but a constant model takes {fixed[name]:,}."
                )
        totals, filled, enough = self._first_totals(fixed), _FILLED, task.settings.byte_tries // 2
        if "max_flash" in limits:
            filled, enough = _FLASH_FILLED, _FLASH_TRIES
        for tries in range(task.settings.byte_tries):
            model = self._within(totals)
            taken = self._sizes_of(model)
            room = {n: (limits[n] - fixed[n]) / max(taken[n] - fixed[n], 1e-9) for n in limits}
            tightest = min(room.values(), default=1)
            if tightest >= 1:
                best = max(model, best, key=attrgetter("n_leaves"))
                if tightest * filled <= 1 or tries >= enough:
                    break
            caution, before = 1 - (1 - filled) / 8 * 2**tries, dict(totals)
            for name, factor in room.items():
                most = limits[name] if name in ("max_leaves", "max_comparisons") else math.inf
                if factor < 1 or tightest >= 1:
                    totals[name] = min(totals[name] * min(factor, 1.5) * max(caution, 0.5), most)
            if totals == before:
                break
        return best

    def _sizes_of(self, model: TreeSum) -> dict[str, float]:
        task = self.task
        measures = {
            "max_leaves": lambda: model.n_leaves,
            "max_comparisons": lambda: task.comparisons(model),
            "max_bytes": lambda: sizes.n_bytes(task, native_model(task, model)),
            "max_flash": lambda: sizes.flash(task, model, task.writer),
        }
        return {name: measures[name]() for name in task.budget.given(SIZES)}

    def _first_totals(self, fixed: dict[str, float]) -> dict[str, float]:
        """Return what is shared out for each size. It is leaves for bytes, and tables for flash."""
        task, totals = self.task, self.task.budget.given(SIZES)
        if "max_bytes" in totals:
            whole = max(sizes.n_bytes(task, task.shell.core) - fixed["max_bytes"], 1)
            share = (totals["max_bytes"] - fixed["max_bytes"]) / whole
            totals["max_bytes"] = task.writer.tree_sum.n_groups + share * task.original.n_leaves
        if "max_flash" in totals:
            first = task.format.join([ladder.first_split for ladder in self.ladders])
            beyond_code = totals["max_flash"] - sizes.flash(task, first, task.writer)
            totals["max_flash"] = max(beyond_code, BYTES_A_LEAF * len(self.ladders))
        return totals

    def _within(self, totals: dict[str, float]) -> TreeSum:
        """Return the model whose outputs each get their share of some totals."""
        task = self.task
        limits: list[dict[str, Any]] = [{"max_leaves": o.original.n_leaves} for o in self.outputs]
        floors = self._floors()
        if counts := [totals[name] for name in ("max_leaves", "max_bytes") if name in totals]:
            least: list[float] = [floor.n_leaves for floor in floors]
            leaves = shares(self._returns(in_leaves=True), min(counts), least)
            for own, count in zip(limits, whole_numbers(leaves), strict=True):
                own["max_leaves"] = count
        if "max_comparisons" in totals:
            least = [o.comparisons(floor) for o, floor in zip(self.outputs, floors, strict=True)]
            amounts = shares(self._returns(in_leaves=False), totals["max_comparisons"], least)
            for own, amount in zip(limits, amounts.tolist(), strict=True):
                own["max_comparisons"] = amount
        if "max_flash" in totals:
            total = min([totals["max_flash"] / BYTES_A_LEAF + len(floors), *counts])
            leaves = shares(self._returns(in_leaves=True), total, [f.n_leaves for f in floors])
            splits = leaves - [ladder.rungs[0].model.n_leaves for ladder in self.ladders]
            amounts = totals["max_flash"] * splits / max(splits.sum(), 1)
            for own, amount in zip(limits, amounts.tolist(), strict=True):
                own["max_flash"] = int(amount)
        return task.format.join([self._best(place, **own) for place, own in enumerate(limits)])

    def _floors(self) -> list[TreeSum]:
        """Return the least that each output needs, which under a tolerance is a model that passes.

        If those are too large together, the best model of the size is found, and then misses.
        """
        task, constants = self.task, [ladder.rungs[0].model for ladder in self.ladders]
        if not task.has_tolerance or not task.format.is_several:
            return constants
        floors = [part or o.original for part, o in zip(self.smallest, self.outputs, strict=True)]
        if any(floor.link != own.link for floor, own in zip(floors, constants, strict=True)):
            return constants
        taken, limits = self._sizes_of(task.format.join(floors)), task.budget.given(SIZES)
        limits.pop("max_flash", None)  # which only rounded leaves can meet
        return floors if all(taken[name] <= limit for name, limit in limits.items()) else constants

    def _best(self, place: int, **limits: Any) -> TreeSum:
        """Return one output's best model within its share, or its floor if only that passes."""
        if (key := (place, *limits.values())) not in self._found:
            model, output = self._searched(place, limits), self.outputs[place]
            floor = self._floors()[place]
            may_fall_back = floor is not self.ladders[place].rungs[0].model
            if may_fall_back and "max_flash" not in limits and not tolerance_test(output)(model):
                model = floor
            self._found[key] = model
        return self._found[key]

    def _searched(self, place: int, limits: dict[str, Any]) -> TreeSum:
        plan, ladder = self.plans[place], self.ladders[place]
        if plan is None or limits.get("max_comparisons", 1) < 1 or limits.get("max_flash") == 0:
            return ladder.rungs[0].model
        if "max_flash" in limits:  # beyond the code, which a first split needs most of
            code = sizes.flash(plan.task, ladder.first_split, plan.task.writer)
            limits = limits | {"max_flash": code + limits["max_flash"]}
        within = replace(plan.task.limits, comparisons=limits.get("max_comparisons"))
        task = replace(_asked(plan.task, **limits, **dict.fromkeys(TOLERANCES)), limits=within)
        plan = replace(plan, task=task, paths=replace(plan.paths, limits=within))
        if "max_flash" in limits:  # a part of the original would not be rounded
            return best_of_size(plan, self.tick)
        choice = accept_at_once(task) if may_stay(task) else None
        return (choice or accept(search(plan, self.tick))).tree_sum

    def _returns(self, in_leaves: bool) -> list[Returns]:
        return [
            Returns(ladder, attrgetter("n_leaves") if in_leaves else ladder.task.comparisons)
            for ladder in self.ladders
        ]


def _asked(task: Task, **changes: Any) -> Task:
    return replace(task, budget=replace(task.budget, **changes))


def _has_no_split(task: Task) -> bool:
    return not len(task.original.used_columns)


def may_stay(output: Task) -> bool:
    """Whether an output's own trees can stand in the result."""
    is_alike = output.writer.tree_sum.link == output.original.link
    return is_alike and output.limits.admit_whole(output.original)


def within_limits(task: Task) -> list[Task]:
    """Give each output an even share of the trees, and the features that all of them need most."""
    budget, limited = task.budget, []
    features = budget.max_features and _best_features(task, budget.max_features)
    for output in task.outputs.values():
        limits, model = output.limits, output.format
        if budget.max_trees is not None:
            n_rounds = budget.max_trees // task.writer.tree_sum.n_groups
            share = n_rounds * output.writer.tree_sum.n_groups
            limits = replace(limits, trees=min(share, limits.trees or share))
        if isinstance(features, set):
            used = output.original.used_columns.tolist()
            columns = frozenset(c for c in used if features.issuperset(model.features_of(c)))
            limits = replace(limits, columns=columns)
        limited.append(replace(output, limits=limits))
    return limited


def _best_features(task: Task, count: int) -> set[int]:
    """Return the features with the largest shares of the originals' gains, summed over outputs."""
    worth: dict[int, float] = Counter()  # type: ignore[assignment]
    for output in task.outputs.values():
        columns = [] if _has_no_split(output) else output.bins.features
        total = sum(column.importance for column in columns) or 1
        for column in columns:
            for feature in output.format.features_of(column.column):
                worth[feature] += column.importance / total
    return set(sorted(worth, key=lambda feature: -worth[feature])[:count])
