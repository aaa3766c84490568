"""Stop asking members once a row's vote is settled.

The rule follows the idea of Hernández-Lobato, Martínez-Muñoz and Suárez (2009). With a and b votes
for the two leading classes, the chance that the leader is really behind is I(½; a + 1, b + 1), the
regularised incomplete beta function. That assumes exchangeable members, which boosted ones are not.
"""

from functools import lru_cache
from typing import NamedTuple

import numpy as np
from scipy.special import btdtria

from boostprune.core.checks import check_between
from boostprune.core.kernel import allow_interrupt, inner_kernel, kernel, outer_kernel
from boostprune.ensemble.tree import Tree, leaf_of

_ROUNDING = 1e-9  # of the sum of the weights


class Rule(NamedTuple):
    """When a vote is settled. The first three arrays have an entry for each member asked."""

    weights: np.ndarray
    rest: np.ndarray  # the weight of those not yet asked
    scale: np.ndarray  # turns a sum of weights into a number of votes
    needed: np.ndarray  # by the runner-up's votes, those that the leader must exceed


def stopping_rule(weights: np.ndarray, confidence: float) -> Rule:
    """Return the rule for members with these vote weights, in the order that they are asked."""
    if confidence != 1:
        check_between("confidence", confidence, 0.5, 1)
    weights = np.asarray(weights, float)
    totals = weights.cumsum()
    # Kish's effective sample size. Heavy members, asked or still to come, make each vote count
    # less.
    scale = totals / np.square(weights).cumsum().clip(1e-300)
    rest = totals[-1] * (1 + _ROUNDING) - totals
    return Rule(weights, rest, scale.clip(max=scale[-1]), _needed(len(weights), float(confidence)))


@lru_cache
def _needed(n_members: int, confidence: float) -> np.ndarray:
    behind = np.arange(n_members + 2.0)
    if confidence == 1:
        return behind + n_members + 1
    return btdtria(1 - confidence, behind + 1, 0.5) - 1


def ask_trees(
    trees: list[Tree], X: np.ndarray, n_classes: int, rule: Rule
) -> tuple[np.ndarray, np.ndarray]:
    """Return each class's support when a row's vote was settled, and how many trees that took."""
    sizes = np.array([len(tree.left) for tree in trees])
    roots, joined = sizes.cumsum() - sizes, Tree(*map(np.concatenate, zip(*trees, strict=True)))
    joined.left[:] += (joined.left > 0) * roots.repeat(sizes)
    support, asked = np.zeros((len(X), n_classes)), np.zeros(len(X), np.int64)
    _ask_trees(joined, roots, X, rule, support, asked)
    return support, asked


def replay(codes: np.ndarray, n_classes: int, rule: Rule) -> tuple[np.ndarray, np.ndarray]:
    """Do the same for stored answers, shaped (members, rows)."""
    support, asked = np.zeros((codes.shape[1], n_classes)), np.zeros(codes.shape[1], np.int64)
    _replay(codes, rule, support, asked)
    return support, asked


@outer_kernel
def _ask_trees(
    trees: Tree,
    roots: np.ndarray,
    X: np.ndarray,
    rule: Rule,
    support: np.ndarray,
    asked: np.ndarray,
) -> None:
    for row in range(len(X)):
        if row % 4096 == 4095:
            allow_interrupt()
        leader, second = 0, 0.0
        for member in range(len(roots)):
            label = trees.label[leaf_of(trees, roots[member], X, row)]
            support[row, label] += rule.weights[member]
            leader, second = _lead(support, row, label, leader, second)
            asked[row] += 1
            if _is_settled(rule, member, support[row, leader], second):
                break


@kernel
def _replay(codes: np.ndarray, rule: Rule, support: np.ndarray, asked: np.ndarray) -> None:
    for row in range(codes.shape[1]):
        leader, second = 0, 0.0
        for member in range(len(codes)):
            support[row, codes[member, row]] += rule.weights[member]
            leader, second = _lead(support, row, codes[member, row], leader, second)
            asked[row] += 1
            if _is_settled(rule, member, support[row, leader], second):
                break


@inner_kernel
def _lead(
    support: np.ndarray, row: int, label: int, leader: int, second: float
) -> tuple[int, float]:
    """Return the leader and the runner-up's support, after a vote for `label`."""
    if support[row, label] > support[row, leader]:
        return np.int64(label), support[row, leader]  # type: ignore[return-value]
    return leader, second if label == leader else max(second, support[row, label])


@inner_kernel
def _is_settled(rule: Rule, member: int, first: float, second: float) -> bool:
    behind = second * rule.scale[member]
    whole = int(behind)
    low, high = rule.needed[whole], rule.needed[whole + 1]
    is_sure = first * rule.scale[member] > low + (behind - whole) * (high - low)
    return is_sure or first - second > rule.rest[member]
