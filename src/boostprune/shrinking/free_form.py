"""Find out whether a forest classifier would get much smaller as a boosted model."""

from dataclasses import replace

from boostprune.shrinking.solver.path import sizes_between
from boostprune.shrinking.tune import Plan
from boostprune.trees.formats.dispatch import writer_for
from boostprune.trees.links import AVERAGE
from boostprune.trees.tree_sum import TreeSum

SEVERAL = 3  # times fewer leaves
FEWEST_LEAVES, MOST_LEAVES = 30, 3000  # of a boosted model that is worth a try


def free_form_note(plan: Plan, forest: TreeSum) -> str:
    """Say so if a boosted model with several times fewer leaves has no higher loss."""
    task, most = plan.task, min(forest.n_leaves // SEVERAL, MOST_LEAVES)
    is_possible = forest.link == AVERAGE and not (task.format.is_one_tree or task.format.is_part)
    if not is_possible or task.budget.form == "free" or most < FEWEST_LEAVES:
        return ""
    if (loss := plan.unseen_loss()) is None or task.bins.is_categorical.any():
        return ""
    paths = replace(plan.paths, template=writer_for(task.format, True).tree_sum)
    if (smallest := paths.template.n_groups) > min(most, paths.limits.trees or most):
        return ""
    rows = "synthetic" if task.validation is None else "the validation"
    enough = loss(forest).value
    for student in paths.growing(sizes_between(smallest, most, paths.settings.coarse_step)):
        if loss(model := student.model()).value <= enough:
            return (
                f"With form='free', {model.n_leaves:,} leaves have no higher a Brier score on "
                f"{rows} rows than these {forest.n_leaves:,}. The result is then a "
                "HistGradientBoostingClassifier."
            )
    return ""
