"""What a header adds up: a constant, and trees whose splits are tests of its own inputs."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
from sklearn.ensemble import GradientBoostingClassifier

from boostprune.trees.c.inputs import Inputs, Split, Test
from boostprune.trees.c.leaves import encode_leaves, is_a_vote, whole_leaves
from boostprune.trees.c.response import Response
from boostprune.trees.c.several import Outputs, flattened
from boostprune.trees.formats.boosted_votes import AdaBoost
from boostprune.trees.links import AVERAGE, IDENTITY, LOGISTIC, SOFTMAX
from boostprune.trees.several import Several
from boostprune.trees.tree_sum import Tree, TreeSum

MOST_FLOAT_TERMS = 300  # beyond which a sum of floats can drift by 1e-5
TIE_MARGIN = 4e-6  # by which floats can part two shares of a vote that are level


class Walk(NamedTuple):
    """A tree's tests in preorder, the splits on the passing side of each, and its leaves' nodes."""

    tests: list[Test]
    counts: list[int]
    leaves: list[int]


class Sums:
    """The `trees` are sorted by output, and `ends` says where each output's end.

    The sum times `gain`, plus `left_out`, is the model's. The two serve a model with an offset.
    If `is_in_order`, the sum starts from the constant and takes every tree, as the library's does.
    A model that is made of parts has `outputs`, which then stand in for the `response`.
    """

    def __init__(self, model: TreeSum, inputs: Inputs) -> None:
        self.gain, self.left_out = 1.0, np.zeros(1)
        options, is_average = inputs.options, model.link.is_average
        self.has_class = inputs.format.classes is not None
        self.ties_go_up = isinstance(inputs.format.model, GradientBoostingClassifier)
        self.tie_margin = TIE_MARGIN if is_average else 0.0
        self.outputs: Outputs | None = None
        if isinstance(model.link, Several):
            model, self.outputs = flattened(model, options.is_whole)
            is_average = model.link.is_average
        if options.offset:
            self.left_out = -inputs.format.raw_offset(np.zeros(len(model.base)))
            self.gain = round((inputs.format.raw_offset(np.ones(1)) + self.left_out)[0], 12)
            model = replace(model, base=model.base - self.left_out)
        elif len(model.base) == 2:
            is_packed = options.optimize == "size" and not options.is_whole
            model = _with_one_output(model, keeps_votes=is_packed)
        # Over many rounds a library's sum of floats drifts, and the header must drift with it.
        self.is_in_order = (
            inputs.format.adds_floats and not options.is_whole and _adds_many_floats(model)
        )
        model = _with_stumps_for_constants(model) if self.is_in_order else model
        self.width, self.base = model.width, model.base.astype(float)
        self.trees = sorted((t for t in model.trees if t.n_leaves > 1), key=lambda t: t.output)
        outputs = np.array([tree.output for tree in self.trees], int) // self.width
        self.ends = np.bincount(outputs, minlength=model.n_groups).cumsum().tolist()
        if options.is_whole:
            leaves = whole_leaves(self.trees, model, is_average or model.is_mean)
        else:
            leaves = encode_leaves(self.trees, len(model.trees))
        floors = [(t, t.value[0]) for t in model.trees if t.n_leaves == 1]
        if leaves.kind != "votes":
            floors += zip(self.trees, leaves.floors, strict=True)
        for tree, floor in floors:
            self.base[tree.output : tree.output + self.width] += floor
        self.base, self.leaves = self.base / self.gain, leaves.divided(self.gain)
        self.response = Response(model.link, self.gain)
        if isinstance(inputs.format, AdaBoost):
            self.response = Response.of_adaboost(len(inputs.format.classes))
        self.splits = [list(splits_of(tree)) for tree in self.trees]
        self.rules = inputs.rules([split for splits in self.splits for split in splits])

    @property
    def leaf_width(self) -> int:
        """How many codes a leaf has."""
        return 1 if self.leaves.kind == "votes" else self.width

    @property
    def boundary(self) -> float:
        """The sum above which the second of two classes wins."""
        link, scale, shift = self.response
        return -shift / scale + 0.0 if link.is_log_odds else 0.5

    @property
    def tops(self) -> np.ndarray:
        """The most whole steps that the trees can add to each output."""
        tops = np.zeros(len(self.base), np.int64)
        for tree, codes in zip(self.trees, self.leaves.codes, strict=True):
            tops[tree.output : tree.output + self.width] += codes.max(axis=0)
        return tops

    @property
    def is_pair(self) -> bool:
        """Whether two classes are voted on, so that the second's share says all."""
        return self.leaves.kind == "votes" and len(self.base) == 2 and not self.outputs

    @property
    def is_long(self) -> bool:
        """Whether so many floats are added that the sum is kept in doubles."""
        if self.is_in_order:
            return False
        is_whole = self.leaves.kind == "steps" and self.width == 1
        return not is_whole and bool(np.diff([0, *self.ends]).max() > MOST_FLOAT_TERMS)

    @cached_property
    def walks(self) -> list[Walk]:
        """Each tree in the order in which it is stored."""
        return [self._walk(*each) for each in zip(self.trees, self.splits, strict=True)]

    def _walk(self, tree: Tree, splits: list[Split]) -> Walk:
        left, nodes = tree.left.tolist(), np.flatnonzero(tree.left >= 0).tolist()
        rules = {node: self.rules[split] for node, split in zip(nodes, splits, strict=True)}
        below = [0] * len(left)
        for node in reversed(nodes):
            below[node] = 1 + below[left[node]] + below[left[node] + 1]
        walk, waiting = Walk([], [], []), [0]
        while waiting:
            if (node := waiting.pop()) not in rules:
                walk.leaves.append(node)
                continue
            test, is_swapped = rules[node][:2]
            passed, failed = left[node] + is_swapped, left[node] + (not is_swapped)
            walk.tests.append(test)
            walk.counts.append(below[passed])
            waiting += [failed, passed]
        return walk


def _with_one_output(model: TreeSum, keeps_votes: bool) -> TreeSum:
    """Of two classes, the second's output says all. Packed votes are smaller as they are."""
    are_votes = model.width == 2 and all(is_a_vote(t.value[t.left < 0]) for t in model.trees)
    if model.link not in (AVERAGE, SOFTMAX) or (
        keeps_votes and are_votes and model.link == AVERAGE
    ):
        return model
    link, signs = (LOGISTIC, [-1, 1]) if model.link == SOFTMAX else (IDENTITY, [0, 1])
    weights = np.array(signs, float)[:, None]
    trees = [
        replace(tree, value=tree.value @ weights[tree.output :][: model.width], output=0)
        for tree in model.trees
    ]
    return replace(model, base=model.base @ weights, trees=trees, link=link)


def _adds_many_floats(model: TreeSum) -> bool:
    if len(model.trees) <= MOST_FLOAT_TERMS * model.n_groups:
        return False
    with_splits = [tree for tree in model.trees if tree.n_leaves > 1]
    return encode_leaves(with_splits, len(model.trees)).kind == "floats"


def _with_stumps_for_constants(model: TreeSum) -> TreeSum:
    """Give each tree of one leaf a split, so that its value is added in its turn."""
    some = next(tree for tree in model.trees if tree.n_leaves > 1)
    stump = replace(some, left=np.where(np.arange(len(some.left)), -1, some.left)).tidy()
    trees = [
        t if t.n_leaves > 1 else replace(stump, value=t.value.repeat(3, axis=0), output=t.output)
        for t in model.trees
    ]
    return replace(model, trees=trees)


def splits_of(tree: Tree) -> Iterator[Split]:
    """Yield a tree's splits in the order of their nodes."""
    nodes = np.flatnonzero(tree.left >= 0)
    fields = (field[nodes].tolist() for field in (tree.feature, tree.threshold, tree.missing_left))
    for node, column, threshold, missing_left in zip(nodes.tolist(), *fields, strict=True):
        if node in tree.categories:
            yield Split(column, 0.0, tuple(tree.categories[node].tolist()), missing_left)
        else:
            yield Split(column, threshold, None, missing_left)
