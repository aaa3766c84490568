"""The fast layout: the trees as nested `if` statements."""

from collections import Counter
from collections.abc import Iterator
from functools import cached_property
from typing import Any

import numpy as np

from boostprune.trees.c import code_size
from boostprune.trees.c.branches import Block, lift
from boostprune.trees.c.comparisons import Comparison, Condition, Sets
from boostprune.trees.c.inputs import Inputs
from boostprune.trees.c.literals import as_double, as_float
from boostprune.trees.c.program import Program
from boostprune.trees.c.records import Records
from boostprune.trees.tree_sum import TreeSum

_OPPOSITES = {"<=": ">", "==": "!=", "!=": "=="}


class CodeLayout(Program):
    """Only single whole numbers are merged. Floats and vectors are added at their own leaves.

    A vector with several numbers is a row of the table of `vectors`.
    """

    template, most_leaves = "code.h.j2", 200_000

    def __init__(self, model: TreeSum, inputs: Inputs) -> None:
        super().__init__(model, inputs)
        self.prefix, self.groups = self.options.name.upper(), self.trees
        self.firsts = self.starts.tolist()
        if self.adds_steps and self.sums.width == 1:
            merged = [self.merged(group, start) for group, start in enumerate(self.firsts)]
            for block in merged:
                lift(block, empties_leaves=True)
            self.firsts = [block.add for block in merged]
            self.groups = [[Block(0, block.branches)] for block in merged]
        roots = [block for group in self.groups for block in group]
        self.branches = [branch for block in roots for branch in block.all_branches()]
        self.used = {c for branch in self.branches for c in branch.condition.comparisons}
        self.sets = Sets(sorted({comparison.codes for comparison in self.used} - {0}))
        self._set_numbers = {mask: number for number, mask in enumerate(self.sets.masks)}
        self.adds = [b.add for b in (*roots, *(s for branch in self.branches for s in branch[1:]))]
        several = (tuple(add.tolist()) for add in self.adds if np.count_nonzero(add) > 1)
        self.vectors = {vector: row for row, vector in enumerate(dict.fromkeys(several))}
        self.records = self.output_records()
        if self.vectors and self.adds_steps:
            types = {"add": self.total_type}
            self.records.append(Records("adds", types, add=self.vector_numbers))

    @property
    def vector_numbers(self) -> list[float]:
        """The `vectors`, row by row."""
        return [number for vector in self.vectors for number in vector]

    @cached_property
    def lines(self) -> list[str]:
        """The statements that work out the totals."""
        lines, is_vector = [], self.sums.width > 1
        if is_vector:
            lines += [f"out[{j}] = {self._number(first)};" for j, first in enumerate(self.firsts)]
        for place, group in enumerate(self.groups):
            lines += [] if is_vector else [f"sum = {self._number(self.firsts[place])};"]
            lines += [line for block in group for line in self._statements(block, "")]
            if not is_vector:
                lines.append(f"out[{place}] = sum;" if len(self.groups) > 1 else "return sum;")
        return lines

    def _statements(self, block: Block, indent: str) -> Iterator[str]:
        if count := np.count_nonzero(block.add):
            yield indent + (self._addition(block.add) if count == 1 else self._call(block.add))
        for condition, passed, failed in block.branches:
            if passed.is_idle and failed.is_idle:
                continue
            yield f"{indent}if ({self._spelt(condition, passed.is_idle)}) {{"
            yield from self._statements(failed if passed.is_idle else passed, indent + "    ")
            if not passed.is_idle and not failed.is_idle:
                yield f"{indent}}} else {{"
                yield from self._statements(failed, indent + "    ")
            yield f"{indent}}}"

    def _addition(self, add: Any) -> str:
        if self.sums.width > 1:
            return f"out[{(place := np.flatnonzero(add)[0])}] += {self._number(add[place])};"
        return f"sum {'-' if add < 0 else '+'}= {self._number(abs(add))};"

    def _call(self, vector: np.ndarray) -> str:
        return f"{self.options.name}_add(out, {self.vectors[tuple(vector.tolist())]});"

    def _number(self, value: float) -> str:
        return str(int(value)) if self.adds_steps else as_float(value)

    def _spelt(self, condition: Condition, is_negated: bool) -> str:
        if not condition.exceptions:
            return self._comparison(condition.last, is_negated)
        text = self._comparison(condition.last)
        for place, (comparison, passes) in enumerate(reversed(condition.exceptions)):
            rest = f"({text})" if place else text
            text = f"{self._comparison(comparison, not passes)} {'||' if passes else '&&'} {rest}"
        return f"!({text})" if is_negated else text

    def _comparison(self, comparison: Comparison, is_negated: bool = False) -> str:
        form, value = self.form_of(comparison), f"x[{comparison.feature}]"
        low, high = (self._input(end) for end in (comparison.low, comparison.high))
        if form in ("IN_SET", "WITHIN", "UP_TO"):
            others = {"IN_SET": self._set_numbers.get(comparison.codes), "UP_TO": high}
            call = f"{self.prefix}_{form}({value}, {others.get(form, f'{low}, {high}')})"
            return "!" * is_negated + call
        if form == "NaN":
            return f"{value} {'==' if is_negated else '!='} {value}"
        if self.options.is_whole:
            other = f"{self.prefix}_MISSING" if form == "!=" else high
            return f"{value} {_OPPOSITES[form] if is_negated else form} {other}"
        # NaN fails every comparison, so it passes one that is negated.
        text = f"{value} {'>' if comparison.if_missing else '<='} {high}"
        return text if is_negated == comparison.if_missing else f"!({text})"

    def form_of(self, comparison: Comparison) -> str:
        """Return the operator or the macro with which a comparison is written."""
        _, low, high, codes, _ = comparison
        if codes:
            return "IN_SET"
        if not self.options.is_whole:
            return "NaN" if low > high else "<=" if low == -np.inf else "WITHIN"
        least, most = self.options.whole_range
        if low == high or low < least:
            return "==" if low == high else "<="
        return "WITHIN" if low > least else "UP_TO" if high < most else "!="

    def _input(self, value: float) -> str:
        if not self.options.is_whole:
            spell = as_float if self.options.inputs == "float" else as_double
            return spell(value, f"{self.prefix}_INFINITY")
        return f"{self.prefix}_MISSING" if value < self.options.whole_range[0] else str(int(value))

    @property
    def has_infinity(self) -> bool:
        """Whether the text compares with it."""
        return any("_INFINITY" in line for line in self.lines)

    def written(self, comparison: Comparison) -> str | None:
        return self._comparison(comparison) if comparison in self.used else None

    @property
    def table_bytes(self) -> int:
        n_floats = 0 if self.whole else len(self.sums.base)
        n_floats += 0 if self.adds_steps else len(self.vectors) * self.sums.width
        return self.sets.n_bytes + 4 * n_floats + sum(records.n_bytes for records in self.records)

    @property
    def parts(self) -> Counter:
        """How often the code has each of the parts that `code_size` knows."""
        parts = Counter({"total": len(self.firsts), "vectors": bool(self.vectors)})
        for condition, passed, failed in self.branches:
            parts["else"] += not passed.is_idle and not failed.is_idle
            for comparison in condition.comparisons:
                parts.update(
                    code_size.of_comparison(comparison, self.form_of(comparison), self.options)
                )
        for add in self.adds:
            parts.update(code_size.of_addition(add, self.total_type))
        return parts

    @property
    def code_bytes(self) -> int:
        return code_size.bound(self.parts, self.options) + self.answer_bytes

    @property
    def most_comparisons(self) -> int:
        return sum(block.most_comparisons() for group in self.groups for block in group)
