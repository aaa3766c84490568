"""Match the classes of two models, of which one or both may know them only as 0, 1 and so on."""

from typing import Any, NamedTuple

import numpy as np
from scipy.optimize import linear_sum_assignment

from boostprune.shrinking.comparison.answers import Answers

NAMES = ("before", "after")


class Matched(NamedTuple):
    """Two models' answers, in which a column means one of `classes`.

    `note` is a clause that says which label each number was taken for, or else is empty.
    """

    old: Answers
    new: Answers
    classes: np.ndarray | None
    note: str = ""


def match_classes(old: Answers, new: Answers, labels: Any) -> Matched:
    """Match by label. A model's numbers stand for `labels`, or for the other's sorted classes."""
    pair = old, new
    known = [None if answers.classes is None else answers.classes.tolist() for answers in pair]
    numbers = list(range(old.outputs.shape[1]))
    is_numbered = [own == numbers for own in known]
    if known[0] != known[1] and (old.outputs.shape != new.outputs.shape or not any(is_numbered)):
        raise ValueError(
            f"The models have different tasks: their classes are {known[0]} and {known[1]}."
        )
    if labels is None and known[0] == known[1]:
        return Matched(old, new, old.classes)
    if not any(is_numbered):
        raise ValueError("labels is for a model whose classes are 0, 1 and so on. Leave it out.")
    named = None if all(is_numbered) else pair[is_numbered.index(False)].classes
    if labels is None:
        assert named is not None
        _check_sorted_fits(old, new, named, NAMES[is_numbered.index(True)])
    labels = named if labels is None else np.asarray(labels)
    if labels.shape != (len(numbers),) or len(classes := np.unique(labels)) != len(numbers):
        raise ValueError(f"labels must list {len(numbers)} different labels, one for each class.")
    if named is not None and named.tolist() != classes.tolist():
        raise ValueError(f"labels must be {named.tolist()} in some order: {labels.tolist()}.")
    old, new = (
        answers.in_order(np.argsort(labels)) if has_numbers else answers
        for answers, has_numbers in zip(pair, is_numbered, strict=True)
    )
    whose = "both models" if named is None else f"the model {NAMES[is_numbered.index(True)]}"
    meanings = ", ".join(f"{number} is {label}" for number, label in enumerate(labels.tolist()))
    return Matched(old, new, classes, f". It is assumed that in {whose}, {meanings}")


def _check_sorted_fits(old: Answers, new: Answers, classes: np.ndarray, name: str) -> None:
    """Refuse the sorted order unless the models move together under it, and under none better.

    The best order is not simply taken, since that would hide a model that really is reversed.
    """
    first, second = (answers.outputs - answers.outputs[0] for answers in (old, new))
    together = first.T @ (second - second.mean(axis=0))
    best = together[linear_sum_assignment(together, maximize=True)].sum()
    if not together.trace() > 0 or together.trace() < best * (1 - 1e-9):
        raise ValueError(
            f"The model {name} knows its classes only as numbers, and its answers do not show that "
            f"they stand for {classes.tolist()} in that order. Pass labels=[...], with the label "
            "that 0 stands for, then that of 1, and so on."
        )
