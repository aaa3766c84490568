"""Trees as nested branches, and the rewriting that makes a sum of them quicker.

Whole numbers can be added in any order and in any pieces. So trees that start with the same test
can share it, a tree can move under a test that settles one of its sides, and one side of every
branch can add nothing. Stumps of one feature thus become one binary search.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import groupby
from typing import Any, NamedTuple

import numpy as np

from boostprune.trees.c.comparisons import Condition
from boostprune.trees.c.inputs import Test
from boostprune.trees.c.sums import Walk

Conditions = dict[Test, tuple[Condition | None, bool]]  # as `condition_of` returns them


@dataclass
class Block:
    """What a row does at some place: it takes `add`, a number or a vector, and every branch."""

    add: Any = 0
    branches: list["Branch"] = field(default_factory=list)

    @property
    def is_idle(self) -> bool:
        """Whether it does nothing."""
        return not self.branches and not np.count_nonzero(self.add)

    def take_over(self, other: "Block") -> None:
        """Do what another block does, too."""
        self.add, self.branches = self.add + other.add, self.branches + other.branches

    def all_branches(self) -> Iterator["Branch"]:
        """Yield the branches at every depth."""
        waiting = list(self.branches)
        while waiting:
            yield (branch := waiting.pop())
            waiting += branch.passed.branches + branch.failed.branches

    def most_comparisons(self) -> int:
        """Return a bound on the comparisons that one row takes."""
        total = 0
        for condition, passed, failed in self.branches:
            total += len(condition.comparisons)
            total += max(passed.most_comparisons(), failed.most_comparisons())
        return total


class Branch(NamedTuple):
    """A row goes on in one of two blocks."""

    condition: Condition
    passed: Block
    failed: Block


def block_of(walk: Walk, values: list, conditions: Conditions) -> Block:
    """Return one tree. `values` are those of its nodes."""

    def below(split: int, count: int, leaf: int) -> Block:
        if not count:
            return Block(values[walk.leaves[leaf]])
        skipped = walk.counts[split] + 1
        passed = below(split + 1, skipped - 1, leaf)
        failed = below(split + skipped, count - skipped, leaf + skipped)
        condition, is_opposite = conditions[walk.tests[split]]
        if condition is None:
            return passed if is_opposite else failed
        sides = (failed, passed) if is_opposite else (passed, failed)
        return Block(0, [Branch(condition, *sides)])

    return below(0, len(walk.tests), 0)


def merge(block: Block) -> None:
    """Join and nest the branches of each feature, at every depth. No test is ever repeated."""
    if len(block.branches) > 1:
        distinct: dict[Condition, Branch] = {}
        for branch in block.branches:
            if (first := distinct.setdefault(branch.condition, branch)) is not branch:
                first.passed.take_over(branch.passed)
                first.failed.take_over(branch.failed)
        ordered = [distinct[condition] for condition in sorted(distinct)]
        by_feature = groupby(ordered, lambda branch: branch.condition.last.feature)
        block.branches = [branch for _, own in by_feature for branch in _nested(list(own))]
    for branch in block.branches:
        merge(branch.passed)
        merge(branch.failed)


def _nested(branches: list[Branch]) -> list[Branch]:
    """Let the branch that can hold the most others take them in, and so on with the rest."""
    outer = []
    while len(branches) > 1:
        options = [(host, *_guests(host, branches)) for host in branches]
        host, narrower, wider = max(
            options, key=lambda each: (len(each[1]) + len(each[2]), min(map(len, each[1:])))
        )
        if not narrower and not wider:
            break
        host.passed.take_over(Block(sum(guest.passed.add for guest in wider), narrower))
        host.failed.take_over(Block(sum(guest.failed.add for guest in narrower), wider))
        outer.append(host)
        placed = {branch.condition for branch in (host, *narrower, *wider)}
        branches = [branch for branch in branches if branch.condition not in placed]
    return outer + branches


def _guests(host: Branch, branches: list[Branch]) -> tuple[list[Branch], list[Branch]]:
    """Return the branches that only add a constant if the host fails, and those if it passes."""
    others = [branch for branch in branches if branch is not host]
    return (
        [b for b in others if not b.failed.branches and b.condition.implies(host.condition)],
        [b for b in others if not b.passed.branches and host.condition.implies(b.condition)],
    )


def lift(block: Block, *, empties_leaves: bool) -> None:
    """Add the failing side's number before each branch, and drop those that then do nothing.

    With `empties_leaves`, a passing side that is the only leaf gives up its number instead.
    """
    for _, passed, failed in block.branches:
        lift(passed, empties_leaves=empties_leaves)
        lift(failed, empties_leaves=empties_leaves)
        is_only_leaf = failed.branches and not passed.branches
        common = passed.add if empties_leaves and is_only_leaf else failed.add
        block.add = block.add + common
        passed.add, failed.add = passed.add - common, failed.add - common
    block.branches = [b for b in block.branches if not (b.passed.is_idle and b.failed.is_idle)]
