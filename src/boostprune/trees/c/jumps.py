"""The small layout for integer inputs: one table of splits, through which a row jumps forward.

A split has the number of its test, what a passing row adds, and a distance. Each outcome either
jumps that far or goes on to the next split. So there are no leaves, and no borders between trees.
"""

from typing import Any, NamedTuple

import numpy as np

from boostprune.trees.c.branches import Block, lift
from boostprune.trees.c.comparisons import Comparison, Sets
from boostprune.trees.c.inputs import Inputs
from boostprune.trees.c.program import Program
from boostprune.trees.c.records import Records
from boostprune.trees.tree_sum import TreeSum

KINDS = ("missing passes", "missing fails", "ranges", "sets")
# Upper bounds on the bytes of each part of the code, on the largest of the four targets.
CODE_BYTES = {"loop": 70, "piece": 29, "outputs": 35, "vectors": 40, "wide": 25, "long": 75}
CODE_BYTES |= {"missing fails": 45, "ranges": 55, "sets": 70}


class _Split(NamedTuple):
    """The two targets count the splits from there to the end of the table."""

    comparison: Comparison
    add: Any
    if_passed: int
    if_failed: int


class JumpLayout(Program):
    """The tests are numbered kind by kind, and `firsts` has the first number of each kind."""

    template, most_leaves = "jumps.h.j2", 2_000_000

    def __init__(self, model: TreeSum, inputs: Inputs) -> None:
        super().__init__(model, inputs)
        width = self.sums.width
        starts = [self.starts] if width > 1 else self.starts.tolist()
        self.blocks = [self.merged(group, start) for group, start in enumerate(starts)]
        splits: list[_Split] = []  # from the last, so that each one's targets are known
        left_after: list[int] = []
        for block in reversed(self.blocks):
            lift(block, empties_leaves=False)
            left_after.insert(0, len(splits))
            _prepend(block, len(splits), splits)
        self.n_splits = len(splits)
        tests = sorted({split.comparison for split in splits}, key=lambda c: (self._kind(c), c))
        self._numbers = {comparison: number for number, comparison in enumerate(tests)}
        self.by_kind = {k: [c for c in tests if KINDS[self._kind(c)] == k] for k in KINDS}
        counts = np.cumsum([0, *map(len, self.by_kind.values())]).tolist()
        self.firsts = dict(zip(KINDS, counts, strict=False))
        self.sets = Sets(comparison.codes for comparison in self.by_kind["sets"])
        ends = np.repeat(len(splits) - np.array(left_after), width)
        self.records = self.output_records(start=np.ravel([b.add for b in self.blocks]), end=ends)
        self.records += [r for r in (*self._of_splits(splits[::-1]), *self._of_tests()) if r.n_rows]

    def _kind(self, comparison: Comparison) -> int:
        least, most = self.options.whole_range
        if comparison.codes:
            return KINDS.index("sets")
        # A test for missing values alone would make every threshold as wide as the type.
        if comparison.low > least or not least < comparison.high < most:
            return KINDS.index("ranges")
        return KINDS.index("missing fails" if comparison.low == least else "missing passes")

    def _of_splits(self, splits: list[_Split]) -> list[Records]:
        targets = np.array([split[2:] for split in splits], int).reshape(-1, 2)
        distances = np.arange(len(splits), 0, -1)[:, None] - targets
        fields = {
            "test": [self._numbers[split.comparison] for split in splits],
            "distance": distances.max(axis=1),
            "jumps": (distances > 1) @ [2, 1],
        }
        types, width = {"add": self.total_type}, self.sums.width
        if width == 1:
            return [Records("splits", types, **fields, add=[split.add for split in splits])]
        adds = np.ravel([np.broadcast_to(split.add, width) for split in splits])
        return [Records("splits", **fields), Records("adds", types, add=adds)]

    def _of_tests(self) -> list[Records]:
        types = dict.fromkeys(("threshold", "low", "high"), self.options.c_type)
        passing, failing, ranges, sets = self.by_kind.values()
        return [
            Records(
                "thresholds",
                types,
                feature=[test.feature for test in passing + failing],
                threshold=[test.high for test in passing + failing],
            ),
            Records(
                "ranges",
                types,
                range_feature=[test.feature for test in ranges],
                low=[test.low for test in ranges],
                high=[test.high for test in ranges],
            ),
            Records("set_features", set_feature=[test.feature for test in sets]),
        ]

    def written(self, comparison: Comparison) -> int | None:
        return self._numbers.get(comparison)

    @property
    def table_bytes(self) -> int:
        return self.sets.n_bytes + sum(records.n_bytes for records in self.records)

    @property
    def parts(self) -> dict[str, int]:
        """How often the code has each of its parts."""
        return {
            "loop": 1,
            "piece": sum(records.n_pieces for records in self.records),
            "outputs": len(self.sums.base) > 1,
            "vectors": self.sums.width > 1,
            "wide": self.options.inputs == "int32",
            "long": self.total_bytes == 4,
        } | {kind: bool(self.by_kind[kind]) for kind in KINDS[1:]}

    @property
    def code_bytes(self) -> int:
        code = sum(CODE_BYTES[part] * count for part, count in self.parts.items())
        return code + self.answer_bytes

    @property
    def most_comparisons(self) -> int:
        return sum(block.most_comparisons() for block in self.blocks)


def _prepend(block: Block, after: int, splits: list[_Split]) -> int:
    """Put a block before the splits so far, and return where it starts. It goes on at `after`."""
    for condition, passed, failed in reversed(block.branches):
        if_failed = _prepend(failed, after, splits)
        if_passed = _prepend(passed, after, splits)
        splits.append(_Split(condition.last, passed.add, if_passed, if_failed))
        for comparison, passes in reversed(condition.exceptions):
            add, target = (passed.add, if_passed) if passes else (0, if_failed)
            splits.append(_Split(comparison, add, target, len(splits)))
        after = len(splits)
    return after
