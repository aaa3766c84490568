"""What a header's tables hold, and how many bytes they and the code take.

Every distinct test is stored once. The trees follow each other in one stream of bits. Each has its
number of splits, the width of its leaves, its splits in preorder, and its leaves from the left. A
split is the number of its test and the number of splits to its left, which locates both children.
"""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from boostprune.trees.c.inputs import Inputs, Split, Test
from boostprune.trees.c.leaves import encode_leaves, is_a_vote
from boostprune.trees.tree_sum import Tree, TreeSum

MAX_LEAVES, MAX_BITS = 2_000_000, 2**32 - 64
WIDTH_BITS = 4  # for the width of a tree's leaves
_LARGEST_WHOLE = 2**15
# Upper bounds on the bytes of each part of the code, under -Os for x86-64 and for a Cortex-M4.
CODE_BYTES = {
    "loop": 530,
    "outputs": 95,
    "vectors": 40,
    "whole": 70,
    "floats": 65,
    "sets": 70,
    "missing": 20,
    "markers": 30,
    "log": 190,
    "logistic": 230,
    "one against the rest": 270,
    "softmax": 270,
}


class Field(NamedTuple):
    """Numbers that each take the same bits of the stream."""

    numbers: list[int] | np.ndarray
    bits: int


class Layout:
    """The `tests` are the `whole` ones, then those with `floats`, and then the `sets`.

    A whole threshold is a multiple of a half. If `is_strict`, a row passes below its threshold,
    which keeps XGBoost's whole ones whole.
    """

    def __init__(self, model: TreeSum, inputs: Inputs) -> None:
        if model.n_leaves > MAX_LEAVES:
            raise ValueError(
                f"The model has {model.n_leaves:,} leaves; the limit for C is {MAX_LEAVES:,}. "
                "Shrink it first."
            )
        model = _with_one_output(model) if len(model.base) == 2 else model
        self.model, self.inputs, self.base = model, inputs, model.base.astype(float)
        self.trees = sorted((t for t in model.trees if t.n_leaves > 1), key=lambda t: t.output)
        self.leaves = encode_leaves(self.trees, len(model.trees))
        floors = [(t, t.value[0]) for t in model.trees if t.n_leaves == 1]
        if self.leaves.kind != "votes":
            floors += zip(self.trees, self.leaves.floors, strict=True)
        for tree, floor in floors:
            self.base[tree.output : tree.output + model.width] += floor
        self.found = inputs.tests([split for tree in self.trees for split in _splits(tree)])
        self._sort_tests(sorted({test for test, _ in self.found}, key=_in_order))
        self.test_bits = max(len(self.tests) - 1, 0).bit_length()
        self.feature_bits = max((test.feature for test in self.tests), default=0).bit_length()
        self.count_bits = max((tree.n_leaves - 1 for tree in self.trees), default=0).bit_length()
        self.missing_ways = {test.if_missing for test in self.tests}
        self.set_bits = 1 + max((max(t.codes, default=0) for t in self.tests if t.codes), default=0)
        self.tables = self._tables()
        if self.n_bits > MAX_BITS:
            raise ValueError("The model's tables would exceed 512 MB. Shrink it first.")

    def _sort_tests(self, tests: list[Test]) -> None:
        numeric, self.sets = ([t for t in tests if (t.codes is None) == n] for n in (True, False))
        at_most = np.array([test.threshold for test in numeric], np.float32)
        with np.errstate(over="ignore"):
            below = np.nextafter(at_most, np.float32(np.inf))
        can_be_strict = np.isfinite(below).all() and np.isfinite(at_most).all()
        self.is_strict = can_be_strict and _is_whole(below).sum() > _is_whole(at_most).sum()
        limits = below if self.is_strict else at_most
        is_whole = _is_whole(limits)
        halves = (2 * limits[is_whole]).astype(np.int64)
        bits = int(np.ptp(halves)).bit_length() if len(halves) else 0
        if not is_whole.all() and len(halves) * (32 - bits) < 8 * CODE_BYTES["whole"]:
            is_whole, halves = np.zeros_like(is_whole), halves[:0]
        self.least = int(halves.min()) if len(halves) else 0
        self.whole, self.floats = Field(halves - self.least, bits), limits[~is_whole]
        self.tests = [numeric[place] for place in np.argsort(~is_whole, kind="stable")] + self.sets

    def _tables(self) -> dict[str, Field]:
        """Return the parts of the stream that come before the trees."""
        has_flags = len(self.missing_ways) > 1
        tests = [t.feature << has_flags | (has_flags and t.if_missing) for t in self.tests]
        members = np.zeros((len(self.sets), self.set_bits), np.uint8)
        for row, test in zip(members, self.sets, strict=True):
            row[list(test.codes or ())] = 1
        return {
            "tests": Field(tests, self.feature_bits + has_flags),
            "whole": self.whole,
            "sets": Field(members.ravel(), 1),
        }

    def start_of(self, name: str) -> int:
        """Return the bit at which one of the `tables` starts, or the "trees"."""
        names = [*self.tables, "trees"]
        before = (self.tables[other] for other in names[: names.index(name)])
        return sum(len(field.numbers) * field.bits for field in before)

    @property
    def leaf_width(self) -> int:
        """How many codes a leaf has."""
        return 1 if self.leaves.kind == "votes" else self.model.width

    @property
    def n_bits(self) -> int:
        """The length of the stream."""
        total = self.start_of("trees") + len(self.trees) * (self.count_bits + WIDTH_BITS)
        for place, tree in enumerate(self.trees):
            total += (tree.n_leaves - 1) * (self.test_bits + (tree.n_leaves - 2).bit_length())
            total += tree.n_leaves * self.leaf_width * self.leaves.bits(place)
        return total

    @property
    def table_bytes(self) -> int:
        """The size of all constant tables. The stream has room to be read four bytes at a time."""
        n_floats = (
            len(self.floats) + len(self.base) + len(self.trees) * (self.leaves.kind == "votes")
        )
        if self.leaves.kind == "floats":
            n_floats += sum(tree.n_leaves for tree in self.trees) * self.model.width
        return self.n_bits // 8 + 4 + 4 * n_floats + self.end_bytes * self.model.n_groups

    @property
    def end_bytes(self) -> int:
        """The size of a number of trees."""
        return 1 if len(self.trees) < 2**8 else 2 if len(self.trees) < 2**16 else 4

    @property
    def link(self) -> str:
        """What `predict` does to the sum, or "" for nothing."""
        link = self.model.link
        if link == "logistic" and len(self.base) > 1:
            return "one against the rest"
        return link if link in CODE_BYTES else ""

    @property
    def flash(self) -> int:
        """A bound on the bytes of the compiled header."""
        return self.table_bytes + sum(CODE_BYTES[part] for part in self.parts)

    @property
    def parts(self) -> list[str]:
        """What the code has to do."""
        parts = {
            "loop": True,
            "outputs": self.model.n_groups > 1,
            "vectors": self.model.width > 1,
            "whole": len(self.whole.numbers),
            "floats": len(self.floats),
            "sets": len(self.sets),
            "missing": True in self.missing_ways,
            "markers": self.inputs.markers,
            self.link: self.link,
        }
        return [part for part, is_in in parts.items() if is_in]

    def walks(self) -> Iterator[tuple[Field, Field, list[int]]]:
        """Yield each tree's tests and left counts in preorder, and its leaves from the left."""
        number, found = {test: n for n, test in enumerate(self.tests)}, iter(self.found)
        for tree in self.trees:
            left, splits = tree.left.tolist(), np.flatnonzero(tree.left >= 0).tolist()
            rules, below = {node: next(found) for node in splits}, [0] * len(left)
            for node in reversed(splits):
                below[node] = 1 + below[left[node]] + below[left[node] + 1]
            tests, counts, leaves, waiting = [], [], [], [0]
            while waiting:
                if (node := waiting.pop()) not in rules:
                    leaves.append(node)
                    continue
                test, is_swapped = rules[node]
                passed, failed = left[node] + is_swapped, left[node] + (not is_swapped)
                tests.append(number[test])
                counts.append(below[passed])
                waiting += [failed, passed]
            yield (
                Field(tests, self.test_bits),
                Field(counts, (len(splits) - 1).bit_length()),
                leaves,
            )


def _with_one_output(model: TreeSum) -> TreeSum:
    """Of two classes, the second's output says all. Votes are smaller as they are."""
    are_votes = model.width == 2 and all(is_a_vote(t.value[t.left < 0]) for t in model.trees)
    if model.link not in ("average", "softmax") or (are_votes and model.link == "average"):
        return model
    link, signs = ("logistic", [-1, 1]) if model.link == "softmax" else ("identity", [0, 1])
    weights = np.array(signs, float)[:, None]
    trees = [
        replace(tree, value=tree.value @ weights[tree.output :][: model.width], output=0)
        for tree in model.trees
    ]
    return replace(model, base=model.base @ weights, trees=trees, link=link)


def _splits(tree: Tree) -> Iterator[Split]:
    nodes = np.flatnonzero(tree.left >= 0)
    fields = (field[nodes].tolist() for field in (tree.feature, tree.threshold, tree.missing_left))
    for node, column, threshold, missing_left in zip(nodes.tolist(), *fields, strict=True):
        if node in tree.categories:
            yield Split(column, 0.0, tuple(tree.categories[node].tolist()), missing_left)
        else:
            yield Split(column, threshold, None, missing_left)


def _in_order(test: Test) -> tuple:
    return test.feature, test.threshold, sorted(test.codes or ()), test.if_missing


def _is_whole(thresholds: np.ndarray) -> np.ndarray:
    small = np.where(abs(thresholds) < _LARGEST_WHOLE, thresholds, 0.25)
    return 2 * small == np.rint(2 * small)
