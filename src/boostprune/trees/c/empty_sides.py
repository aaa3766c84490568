"""Splits that leave no integer on one side, given the splits above them.

No tree that is grown on whole numbers has one, so they show a feature with fractions.
"""

import math
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from boostprune.trees.c.inputs import Inputs
from boostprune.trees.c.integers import USE_FLOATS
from boostprune.trees.c.sums import Sums, splits_of
from boostprune.trees.tree_sum import Tree


class Span(NamedTuple):
    """A feature's values that reach a node are above `low` and at most `high`, or missing."""

    low: float = -math.inf
    high: float = math.inf
    has_missing: bool = True

    @property
    def has_only_fractions(self) -> bool:
        """Ends on whole numbers or halves do not count. `shrink` can join those of two trees."""
        ends = np.array(self[:2])
        if self.has_missing or not 0 < self.high - self.low < 1 or np.ptp(np.floor(ends)):
            return False
        return bool((abs(2 * ends - np.rint(2 * ends)) > 1e-3).any())


class EmptySide(NamedTuple):
    """At `node`, every integer goes on to `other`."""

    node: int
    other: int
    feature: int
    span: Span


def refuse_empty_sides(sums: Sums, inputs: Inputs) -> None:
    """Refuse a model that tells fractions apart, which C would cut off without a word."""
    for tree in sums.trees:
        for side in _empty_sides(tree, sums, inputs):
            raise ValueError(
                f"The model sets apart the values of {inputs.features.label(side.feature)} from "
                f"{side.span.low:.6g} to {side.span.high:.6g}, and no integer is among them. "
                f"{USE_FLOATS} If your rows do hold only whole numbers, pass them as X."
            )


def without_empty_sides(tree: Tree, sums: Sums, inputs: Inputs) -> Tree:
    """Return a tree that gives the same for whole numbers. Its splits must be among the sums'."""
    survivors = np.append(np.arange(len(tree.left)), -1)
    sides = sorted(_empty_sides(tree, sums, inputs), reverse=True)
    for side in sides:
        survivors[side.node] = survivors[side.other]
    if not sides:
        return tree
    return replace(tree, left=survivors[tree.left], right=survivors[tree.right]).tidy()


def _empty_sides(tree: Tree, sums: Sums, inputs: Inputs) -> Iterator[EmptySide]:
    splits = dict(zip(np.flatnonzero(tree.left >= 0).tolist(), splits_of(tree), strict=True))
    waiting: list[tuple[int, dict[int, Span]]] = [(0, {})]
    while waiting:
        node, spans = waiting.pop()
        if node not in splits:
            continue
        rule, left, right = sums.rules[splits[node]], int(tree.left[node]), int(tree.right[node])
        # An imputer's mean is a fraction, even among whole numbers.
        if rule.edge is None or inputs.features.source_of(splits[node].column).imputer is not None:
            waiting += [(left, spans), (right, spans)]
            continue
        feature, if_missing = rule.test.feature, rule.test.if_missing
        low, high, has_missing = spans.get(feature, Span())
        for child, other, span in (
            (left, right, Span(low, min(high, rule.edge), has_missing and if_missing)),
            (right, left, Span(max(low, rule.edge), high, has_missing and not if_missing)),
        ):
            if span.has_only_fractions:
                yield EmptySide(node, other, feature, span)
            else:
                waiting.append((child, spans | {feature: span}))
