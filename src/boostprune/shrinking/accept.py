"""The fourth stage: settle on one model, and say what the user should know about it."""

import numpy as np

from boostprune.shrinking import sizes
from boostprune.shrinking.budget import LIMITS, SIZES, TOLERANCES
from boostprune.shrinking.diagnosis import LEAK, MISFIT, UNLEARNT
from boostprune.shrinking.objective import BesideLabels, Labels
from boostprune.shrinking.outputs.each import no_worse_on_noise, said_of_each, tree_for_each, where
from boostprune.shrinking.search import Found
from boostprune.shrinking.task import Task
from boostprune.shrinking.tolerance import check_decidable, tolerance_test
from boostprune.shrinking.write import Choice
from boostprune.trees.tree_sum import TreeSum

_MORE = "A larger budget would keep more; `shrink_curve` shows how much."
FOREST_MISFIT = (
    "The model does not behave like one that was fitted to y. Check that y is its own target, in "
    "the order of X, and pass any sample_weight that it was trained with"
)
# A model that is made of parts takes no offset, so these do not advise one.
_PARTS_MISFIT = (
    "The model does not behave like one that was fitted to y. Check that {order}the rows of y are "
    "in the order of X. It may also be underfitted, or have a custom loss or other weights"
)
_PARTS_UNLEARNT = (
    "The labels hold a plain effect that the model has not learnt, so only the original was "
    "imitated. Check that {order}the rows of y are in the order of X. Otherwise it is underfitted, "
    "and longer training would improve it."
)
_OF_COLUMNS = "the columns of y are in the order of training, and that "


def accept_at_once(task: Task) -> Choice | None:
    """Return the result of a task that needs no search, and refuse one that no search can meet."""
    budget, original = task.budget, task.original
    if task.is_sized and sizes.fits(task, original):
        if task.calibration and not task.calibration.folds.is_whole:
            return Choice(task, original)
        limits = " and ".join(budget.given(SIZES + LIMITS))
        note = f"The model is already within {limits}, so this is a copy."
        return Choice(task, None, notes=(note,))
    smallest = task.writer.tree_sum.n_groups
    if (budget.max_leaves or smallest) < smallest:
        each = tree_for_each(task.format, smallest)
        raise ValueError(f"max_leaves must be at least {smallest}, for {each}.")
    if original.n_leaves == len(original.trees):
        return Choice(task, original.as_constant())
    if task.has_tolerance:
        check_decidable(task)
    return None


def accept(found: Found) -> Choice:
    """Take the better of what was found. A size can miss its tolerance."""
    task, small, first = found.task, found.rebuilt, found.first_rounds
    if small is None:
        miss = f"{_none_passes(task, found.closest)} {found.advice}".strip()
        return Choice(task, None, miss=miss, closest=found.closest)
    if first and _is_better(task, first, small) and (task.is_sized or tolerance_test(task)(first)):
        small = first
    if task.is_sized and task.has_tolerance and not tolerance_test(task)(small):
        subject = f"The best model within {task.budget.spelt(SIZES + LIMITS)}"
        miss = missed_tolerance(task, subject, small)
        return Choice(task, None, miss=miss + where(task, small, tolerance_test), closest=small)
    unused = said_of_each(task, small, lambda own, _: _unused_labels(own, task))
    warnings = said_of_each(task, small, _cost), unused or _unused_labels(task, task)
    origin = _kept_trees(small, task.original) or task.teacher_note
    notes = origin, LEAK if task.withheld == LEAK else None, found.advice
    return Choice(task, small, tuple(filter(None, warnings)), tuple(filter(None, notes)))


def missed_tolerance(task: Task, subject: str, model: TreeSum) -> str:
    """Say that a model, which is called `subject`, is not shown to be within the tolerance."""
    score = task.scores[0]
    change = score(model) - score.original
    return (
        f"{subject} is not shown to be within {task.budget.spelt(TOLERANCES)}. Its {score.name} "
        f"changes by {change.value:+.3g} ± {change.safe_margin():.2g}. Allow more, or give more "
        "rows."
    )


def _none_passes(task: Task, closest: TreeSum | None) -> str:
    """Say that no smaller model is within the tolerance."""
    usual = f"relative_tolerance={task.criteria.relative_tolerance:g}"
    asked, n_rows = task.budget.spelt(TOLERANCES) or usual, len(task.held_out.rows)
    kind = "smaller model" if sizes.fits(task, task.original) else "model that keeps to the limits"
    blocking = where(task, closest, tolerance_test, "The closest") if closest else ""
    return (
        f"{n_rows} validation rows show no {kind} to be within {asked}.{blocking} Give more rows, "
        "a larger tolerance or max_leaves."
    )


def _is_better(task: Task, first: TreeSum, small: TreeSum) -> bool:
    """Whether the original's first rounds beat the rebuilt model."""
    if task.validation is not None:
        # By chance alone, they would often replace a model that is far closer to the original.
        lead = task.scores[0](first) - task.scores[0](small)
        return lead.value > task.criteria.clear_lead * np.nan_to_num(lead.standard_error)
    if task.teacher_note:  # which has beaten the whole original
        return False
    # On X itself, the first trees of a forest only recall the labels. Between its rows, a model
    # that learnt from the labels may differ from the original for the better. So both must agree.
    objectives = [task.between]
    if isinstance(task.training, Labels) and not task.doubt:
        objectives.append(task.training)
    return all(each.loss_of(first).value < each.loss_of(small).value for each in objectives)


def _cost(task: Task, model: TreeSum) -> str | None:
    """Say so if the model keeps little of what the original gains, or of how its answers vary."""
    if isinstance(labels := task.held_out, Labels):
        before = labels.mean_loss(labels.rows.answers).value
        gain = labels.mean_loss(labels.constant).value - before
        excess = labels.loss_of(model).value - before
        if not excess > task.criteria.costly * gain > 0:
            return None
        return (
            f"On the validation rows, the small model loses {excess / gain:.0%} of what the "
            f"original gains over a constant. {_MORE}"
        )
    if isinstance(task.validation, BesideLabels) and no_worse_on_noise(task)(model):
        return None
    between = task.taught or task.between
    lost, spread = between.loss_of(model).value, between.spread
    if task.format.counts_votes:  # whose shares are no probabilities, so only the winner counts
        winners = between.truth.argmax(axis=1)
        lost = np.mean(between.rows.outputs(model).argmax(axis=1) != winners)
        spread = 1 - np.square(np.bincount(winners) / len(winners)).sum()
    if not (share := lost / max(spread, 1e-300)) > task.criteria.unfaithful:
        return None
    whose = "its teacher's" if task.taught else "the original's"
    missed = f"The small model misses {min(share, 1):.0%} of how {whose} answers vary."
    labels = task.training
    is_taught = isinstance(labels, Labels) and not task.doubt and not task.withheld
    if is_taught and labels.loss_of(model).value < labels.mean_loss(labels.rows.answers).value:
        return (
            f"{missed} It may have learnt real effects or only noise: on the rows of X, it fits y "
            "better than the original does. Leave y out to stay closer."
        )
    return f"{missed} {_MORE}"


def _unused_labels(task: Task, whole: Task) -> str | None:
    """Say why the labels of a task, which may be one output of the `whole`, taught nothing."""
    cause, unlearnt = FOREST_MISFIT if task.format.is_forest else MISFIT, UNLEARNT
    if whole.format.parts:
        order = _OF_COLUMNS * whole.format.is_several
        cause, unlearnt = (text.format(order=order) for text in (_PARTS_MISFIT, _PARTS_UNLEARNT))
    if task.doubt != MISFIT:
        return unlearnt if task.withheld == UNLEARNT else None
    return f"{cause}. So its own outputs were imitated, and y was not used."


def _kept_trees(model: TreeSum, original: TreeSum) -> str | None:
    """Say so if the model is only a start of the original."""
    start = original.first_rounds(len(model.trees) // original.n_groups or 1)
    if len(model.trees) != len(start.trees) or not all(
        np.array_equal(tree.feature, own.feature) and np.array_equal(tree.value, own.value)
        for tree, own in zip(model.trees, start.trees, strict=True)
    ):
        return None
    return (
        f"These are merely the first {len(model.trees):,} of the original's "
        f"{len(original.trees):,} trees, since no rebuilt model did better."
    )
