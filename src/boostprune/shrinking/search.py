"""The third stage: walk the solver's paths to the models that could meet the budget."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

from boostprune.scoring.estimate import Estimate
from boostprune.shrinking import sizes
from boostprune.shrinking.free_form import free_form_note
from boostprune.shrinking.solver import flash
from boostprune.shrinking.solver.search import Search, smallest_of
from boostprune.shrinking.task import Task
from boostprune.shrinking.tolerance import tolerance_test
from boostprune.shrinking.tune import Plan
from boostprune.shrinking.write import native_model
from boostprune.trees.tree_sum import TreeSum

Tick = Callable[[int], object]  # which is told the number of leaves at each step


@dataclass(frozen=True)
class Found:
    """What a search has found.

    `rebuilt` is the solver's model, or None if none is within the tolerance. `first_rounds` is the
    longest start of the original that is no larger, if there is one. A result must not trail it.
    `closest` is the best of the models that failed, if all did. `advice` is for the report.
    """

    task: Task
    rebuilt: TreeSum | None
    first_rounds: TreeSum | None = None
    closest: TreeSum | None = None
    advice: str = ""


def search(plan: Plan, tick: Tick = lambda n_leaves: None) -> Found:
    """Find the best model of a size, or else the smallest within a tolerance."""
    task = plan.task
    if task.is_sized:
        most = task.budget.max_leaves or task.original.n_leaves
        found = Found(task, best_of_size(plan, tick), _first_rounds(task, most))
    else:
        found = _smallest_within_tolerance(plan, tick)
    return replace(found, advice=free_form_note(plan, found.rebuilt or task.original))


def best_of_size(plan: Plan, tick: Tick) -> TreeSum:
    """Return the solver's best model within all sizes. Any validation rows choose it."""
    task, paths, budget = plan.task, plan.paths, plan.task.budget
    rate = None if task.validation is None else lambda model: task.scores[0](model).value
    most = min(budget.max_leaves or task.original.n_leaves, task.original.n_leaves)
    if paths.limits.trees is not None:
        most = min(most, paths.limits.trees << min(paths.limits.depth, 30))
    if budget.max_flash is not None:
        return flash.within_flash(
            Search(flash.sharing(paths, task.header.options.optimize), rate, tick),
            budget.max_flash,
            lambda model: sizes.flash(task, model, task.writer),
            most,
        )
    size = most if budget.max_leaves else 0
    if budget.max_bytes is not None:
        whole = sizes.n_bytes(task, task.shell.core)
        size = min(task.original.n_leaves * budget.max_bytes // max(whole, 1), most)
    loss = plan.unseen_loss()
    if loss and rate is None and size > paths.settings.small_up_to:
        rate = partial(_minus, loss)  # a large student's own loss would favour learning by heart
    walk = Search(plan.paths_for(size), rate, tick, loss)
    if budget.max_bytes is None:
        return walk.at_most(most)
    return walk.within_bytes(
        budget.max_bytes, lambda model: sizes.n_bytes(task, native_model(task, model)), whole, most
    )


def _minus(loss: Callable[[TreeSum], Estimate], model: TreeSum) -> float:
    return -loss(model).value


def _smallest_within_tolerance(plan: Plan, tick: Tick) -> Found:
    """Try the quick ways first, and the others only where they could find a smaller model."""
    task, walk, passes = plan.task, Search(plan.paths, tick=tick), tolerance_test(plan.task)
    original, settings = task.original, plan.paths.settings

    def trimmed(walk: Search, model: TreeSum | None) -> TreeSum | None:
        has_evidence = task.scores[0].objective.n_cases >= task.criteria.cases_to_trim
        return walk.trimmed(model, passes) if model and has_evidence else model

    def is_large(times: int) -> bool:
        return small is None or times * small.n_leaves >= original.n_leaves

    small, size = walk.smallest_grown(passes), original.n_leaves // settings.near
    if not small or (is_large(settings.near) and not original.is_mean):
        wide = Search(plan.paths_for(size), tick=tick)
        cut = wide.smallest_cut(passes)
        below, far = (cut or original).n_leaves, None
        if not small and (not cut or below <= settings.lead_of_growing * wide.grown_up_to):
            far = wide.smallest_grown_coarsely(passes, walk.small_up_to, below)
        small = trimmed(wide, smallest_of([small, cut, far]))
    else:
        small = trimmed(walk, small)
    if is_large(settings.faithful_within) and plan.teacher:
        # Few rows cannot show that a different model is as good, but can that one is nearly alike.
        faithful, close = Search(plan.faithful_paths(size), tick=tick), None
        if original.is_mean:
            close = faithful.smallest_grown_coarsely(passes, 0, (small or original).n_leaves)
        close = close or faithful.smallest_cut(passes)
        if smallest_of([small, close]) is not small:
            small, task = trimmed(faithful, close), replace(task, teacher_note="", taught=None)
    if small is None:
        closest = max(walk.models("grown"), key=lambda m: task.scores[0](m).value, default=None)
        return Found(task, None, closest=closest)
    return Found(task, small, _first_rounds(task, small.n_leaves))


def _first_rounds(task: Task, most_leaves: int) -> TreeSum | None:
    """Return the longest start of the original that fits the budget, by bisection."""
    original = task.original
    if task.writer.tree_sum.link != original.link:
        return None
    most = max(original.rounds_within([most_leaves]), default=0)
    low, high = 0, most
    while low < high:
        middle = high if (low, high) == (0, most) else (low + high + 1) // 2
        is_within = sizes.fits(task, original.first_rounds(middle))
        low, high = (middle, high) if is_within else (low, middle - 1)
    return original.first_rounds(low) if low else None
