"""The small layout for floats: what its tables hold, and how many bytes they and the code take.

Every distinct test is stored once. The trees follow each other in one stream of bits. Each has its
number of splits, the width of its leaves, its splits in preorder, and its leaves from the left. A
split is the number of its test and the number of splits to its left, which locates both children.
"""

from collections.abc import Iterator
from functools import cached_property

import numpy as np

from boostprune.trees.c.base import BaseLayout
from boostprune.trees.c.bits import Field, packed
from boostprune.trees.c.inputs import Inputs
from boostprune.trees.c.tables import Tables
from boostprune.trees.tree_sum import TreeSum

MAX_BITS = 2**32 - 64
WIDTH_BITS = 4  # for the width of a tree's leaves
# Upper bounds on the bytes of each part of the code, under -Os for x86-64 and the Cortex-M0 and M4.
CODE_BYTES = {
    "loop": 530,
    "outputs": 95,
    "vectors": 40,
    "long sums": 110,
    "whole": 70,
    "floats": 65,
    "doubles": 70,
    "ranges": 110,
    "sets": 70,
    "missing": 20,
    "gaps": 100,
    "several gaps": 80,
    "scale": 40,
    "log": 190,
    "logistic": 230,
    "one against the rest": 270,
    "softmax": 270,
}


class Layout(BaseLayout):
    """A model's `sums` and the tables of its `tests`, packed."""

    template, most_leaves = "packed.h.j2", 2_000_000

    def __init__(self, model: TreeSum, inputs: Inputs) -> None:
        super().__init__(model, inputs)
        trees = self.sums.trees
        self.tests = Tables({rule.test for rule in self.sums.rules.values()}, inputs.dtype)
        self.place_of = self.tests.place_of
        self.test_bits = max(len(self.tests.ordered) - 1, 0).bit_length()
        self.count_bits = max((tree.n_leaves - 1 for tree in trees), default=0).bit_length()
        ends = self.sums.ends if len(self.sums.ends) > 1 else []
        self.tables = self.tests.fields | {"ends": Field(ends, len(trees).bit_length())}
        if self.n_bits > MAX_BITS:
            raise ValueError("The model's tables would exceed 512 MB. Shrink it first.")

    def start_of(self, name: str) -> int:
        """Return the bit at which one of the `tables` starts, or the "trees"."""
        names = [*self.tables, "trees"]
        return sum(self.tables[other].n_bits for other in names[: names.index(name)])

    @property
    def n_bits(self) -> int:
        """The length of the stream."""
        sums = self.sums
        total = self.start_of("trees") + len(sums.trees) * (self.count_bits + WIDTH_BITS)
        for place, tree in enumerate(sums.trees):
            total += (tree.n_leaves - 1) * (self.test_bits + (tree.n_leaves - 2).bit_length())
            total += tree.n_leaves * sums.leaf_width * sums.leaves.bits(place)
        return total

    @property
    def table_bytes(self) -> int:
        """The size of all constant tables. The stream has room to be read four bytes at a time."""
        sums = self.sums
        n_floats = len(sums.base) + len(sums.trees) * (sums.leaves.kind == "votes")
        if sums.leaves.kind == "floats":
            n_floats += sum(tree.n_leaves for tree in sums.trees) * sums.width
        return self.n_bits // 8 + 4 + 4 * n_floats + self.tests.numbers.nbytes

    @property
    def code_bytes(self) -> int:
        return sum(CODE_BYTES[part] for part in self.parts)

    @property
    def ram(self) -> int:
        return 200 + 4 * len(self.sums.base) + 8 * self.sums.width * self.sums.is_long

    @property
    def most_comparisons(self) -> int:
        return sum(tree.depth for tree in self.sums.trees)

    @property
    def has_infinity(self) -> bool:
        """Whether the text holds it."""
        return bool(np.isinf(self.tests.numbers).any())

    @property
    def is_narrow(self) -> bool:
        """Whether 16 bits hold every place and every number of the stream, as suits an AVR."""
        widths = [field.bits for field in self.tables.values()]
        widths += [self.test_bits + self.count_bits, self.count_bits + WIDTH_BITS]
        return self.n_bits < 2**15 and max(widths) < 16

    @property
    def parts(self) -> list[str]:
        """What the code has to do."""
        sums, tests = self.sums, self.tests
        parts = {
            "loop": True,
            "outputs": len(sums.ends) > 1,
            "vectors": sums.width > 1,
            "long sums": sums.is_long,
            "whole": tests.n_whole,
            "floats": tests.n_floats,
            "doubles": self.inputs.dtype is np.float64,
            "ranges": tests.n_ranges,
            "sets": tests.n_sets,
            "missing": True in tests.missing_ways,
            "gaps": tests.gaps,
            "several gaps": tests.most_gaps > 1,
            "scale": sums.response.scale != 1,
            self.link: self.link,
        }
        return [part for part, is_in in parts.items() if is_in]

    @cached_property
    def stream(self) -> np.ndarray:
        """The bytes of the stream."""
        return packed([*self.tables.values(), *self._tree_fields()])

    @cached_property
    def values(self) -> np.ndarray:
        """The floats of the leaves, or each tree's vote. Leaves of whole steps have none."""
        leaves = self.sums.leaves
        if leaves.kind == "floats":
            walks = zip(leaves.codes, self.sums.walks, strict=True)
            return np.concatenate([codes[walk.leaves].ravel() for codes, walk in walks], dtype="f")
        return np.array(leaves.floors if leaves.kind == "votes" else [], np.float32)

    def _tree_fields(self) -> Iterator[Field]:
        leaves, number = self.sums.leaves, self.tests.place_of
        for place, walk in enumerate(self.sums.walks):
            yield Field([len(walk.tests)], self.count_bits)
            yield Field([leaves.bits(place)], WIDTH_BITS)
            tests, counts = np.array([number[test] for test in walk.tests]), np.array(walk.counts)
            count_bits = (len(tests) - 1).bit_length()
            yield Field(tests | counts << self.test_bits, self.test_bits + count_bits)
            if leaves.kind != "floats":
                yield Field(leaves.codes[place][walk.leaves].ravel(), leaves.bits(place))
