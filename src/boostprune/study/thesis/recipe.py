"""The rules that reproduce the thesis, and how a run departs from them."""

from typing import Any

# By config key: the value, and what it says.
RECIPE: dict[str, tuple[Any, str]] = {
    "common_errors": ("same_class", "Two errors are common only if they name the same class."),
    "pruning_cost": ("misclassification", "Subtrees are ordered by misclassified weight."),
    "tree_pruning": ("running_se", "The smallest subtree within one standard error is kept."),
    "single_leaf": ("last_resort", "A tree is one leaf only if its splits correct no error."),
    "inner_folds": ("once", "Rows get their cross-validation folds once, for all trees."),
    "leaf_minimum": (1.0, "A leaf weighs at least as much as an average row."),
    "missing_values": ("largest", "A missing number is larger than any other."),
    "after_reset": ("return", "After a reset, only one tree is grown on a bootstrap sample."),
    "zero_error": ("trust", "A tree with no error gets a vote weight of about 23."),
    "weight_floor": ("of_average", "No row weighs less than 1e-8 of the average."),
    "vote": ("mixed", "The full pool and early stopping vote with weights, the pruners without."),
}


def override_notice(settings: dict[str, Any]) -> str:
    """Return a warning that names the rules which `settings` override, or "" if none."""
    changed = [
        f"{rule} is {settings[rule]}, not {value}"
        for rule, (value, _) in RECIPE.items()
        if settings[rule] not in (value, "auto")
    ]
    if not changed:
        return ""
    return (
        f"This run departs from the authors' recipe: {'; '.join(changed)}. The rules work only "
        "together, so do not expect the thesis's numbers."
    )
