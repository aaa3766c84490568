"""Keep a forest's ties with the first class, to which the library and the header both give them."""

from dataclasses import replace

import numpy as np

from boostprune.trees.c.leaves import is_a_vote
from boostprune.trees.tree_sum import TreeSum

TIE_BREAK = 1e-12  # of a probability: far above the noise of doubles, and far below any step
MOST_LEAD = 1e-7  # of all classes together, under which leaves still count as whole steps


def rounded_shares(values: np.ndarray, step: float) -> np.ndarray:
    """Round distributions so that each keeps its total, and no class overtakes another.

    The largest remainders are rounded up, and of equal ones the first.
    """
    steps, remainders = np.divmod(values.clip(0) / step, 1)
    ranks = np.argsort(-remainders, axis=1, kind="stable").argsort(axis=1)
    return step * (steps + (ranks < np.rint(remainders.sum(axis=1, keepdims=True))))


def untied(model: TreeSum) -> TreeSum:
    """Put each class a little ahead of the next, unless whole votes add up exactly anyway.

    Every tree gets the same lead, since a library scales each leaf back to a total of 1.
    """
    if all(is_a_vote(tree.value[tree.left < 0]) for tree in model.trees):
        return model
    places = np.arange(model.width)[::-1]
    lead = places * min(TIE_BREAK, MOST_LEAD / max(places.sum(), 1)) / len(model.trees)
    return replace(model, trees=[replace(tree, value=tree.value + lead) for tree in model.trees])
