"""What the two layouts of nested branches share: the code, and the table of jumps."""

from typing import Any

import numpy as np

from boostprune.trees.c.base import BaseLayout
from boostprune.trees.c.branches import Block, block_of, merge
from boostprune.trees.c.comparisons import Comparison, condition_of
from boostprune.trees.c.inputs import Inputs
from boostprune.trees.c.records import Records, unsigned_type
from boostprune.trees.c.whole import Whole
from boostprune.trees.tree_sum import TreeSum

MOST_DEPTH = 120  # C promises 127 nested blocks
# Upper bounds on the bytes of the functions that turn totals into answers: for integer inputs, and
# for floats.
ANSWER_BYTES = {
    "sums": (140, 70),
    "outputs": (170, 100),
    "class": (35, 45),
    "classes": (100, 90),
    "log": (240, 340),
    "logistic": (295, 350),
    "one against the rest": (345, 380),
    "softmax": (480, 420),
}


class Program(BaseLayout):
    """The trees add to one total for each output.

    `trees` has those of each total, or one list for all if a leaf is a vector.
    """

    records: list[Records]

    def __init__(self, model: TreeSum, inputs: Inputs) -> None:
        super().__init__(model, inputs)
        sums = self.sums
        if (depth := max((tree.depth for tree in sums.trees), default=0)) > MOST_DEPTH:
            raise ValueError(
                f"A tree is {depth} splits deep; the limit for this kind of header is "
                f"{MOST_DEPTH}. Shrink the model with max_depth."
            )
        self.conditions = {r.test: condition_of(r.test, self.options) for r in sums.rules.values()}
        self.place_of = {test: place for place, test in enumerate(self.conditions)}
        self.whole = Whole(sums) if self.options.is_whole else None
        self.adds_steps = sums.leaves.kind == "steps"
        self.order = self.whole.order if self.whole else np.arange(len(sums.base))
        blocks = [
            block_of(walk, self._values(place), self.conditions)
            for place, walk in enumerate(sums.walks)
        ]
        groups = [blocks[start:end] for start, end in zip([0, *sums.ends], sums.ends, strict=False)]
        self.trees = groups if sums.width > 1 else [groups[output] for output in self.order]

    def _values(self, place: int) -> list:
        """Return what each node of a tree adds to the totals."""
        leaves = self.sums.leaves
        values = leaves.codes[place]
        if leaves.kind == "votes":
            values = leaves.floors[place] * (values == np.arange(self.sums.width))
        return list(values[:, self.order]) if self.sums.width > 1 else values[:, 0].tolist()

    def merged(self, group: int, start: Any) -> Block:
        """Return the trees of a group as one block, in which they share what tests they can."""
        block = Block(start)
        for tree in self.trees[group]:
            block.take_over(tree)
        merge(block)
        return block

    @property
    def starts(self) -> np.ndarray:
        """What the totals start from."""
        if self.whole:
            return self.whole.starts
        return self.sums.base * self.sums.is_in_order if not self.adds_steps else 0 * self.order

    @property
    def total_type(self) -> str:
        """The C type of a total."""
        if not self.adds_steps:
            return "double" if self.sums.is_long else "float"
        return unsigned_type(self.whole.largest_total if self.whole else self.sums.tops.max())

    @property
    def total_bytes(self) -> int:
        """The size of a total."""
        return {"uint8_t": 1, "uint16_t": 2, "double": 8}.get(self.total_type, 4)

    def output_records(self, **more: Any) -> list[Records]:
        """Return the table with a row for each total, if the header has one."""
        if not self.whole:
            return []
        fields = {"output": self.whole.order, "remainder": self.whole.remainders} | more
        return [Records("outputs", {"start": self.total_type}, **fields)]

    @property
    def decays(self) -> np.ndarray:
        """The factors from which a header with integer inputs makes an exponential."""
        if self.whole is None or not self.link:
            return np.zeros(0)
        return self.whole.decays(self.sums.response.scale)

    @property
    def answer_bytes(self) -> int:
        """A bound on the code and the tables that turn the totals into answers."""
        count = len(self.sums.base)
        parts = ["sums", *["outputs"] * (count > 1), *[self.link] * bool(self.link)]
        parts += ["classes" if count > 1 else "class"] * self.sums.has_class
        return sum(ANSWER_BYTES[part][not self.whole] for part in parts) + 4 * len(self.decays)

    @property
    def integer_ram(self) -> int:
        """A bound on the stack that the class and the sums take on a chip."""
        count = len(self.sums.base)
        return 80 + 20 * (count > 1) + self.total_bytes * count

    @property
    def ram(self) -> int:
        return self.integer_ram + 80 + 4 * len(self.sums.base)

    def written(self, comparison: Comparison) -> int | str | None:
        """Return a comparison as the header has it: its row, its text, or None if it is unused."""
        raise NotImplementedError
