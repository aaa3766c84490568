"""Run a header's packed tables as its C code does, so that they can be checked without a compiler.

Each kernel here is the twin of a function in `packed.h.j2`.
"""

from typing import NamedTuple

import numpy as np

from boostprune.core.kernel import allow_interrupt, inner_kernel, kernel
from boostprune.trees.c.layout import WIDTH_BITS, Layout

_KINDS = ("steps", "votes", "floats")


class _Tests(NamedTuple):
    """The constants of `passes`. A pair is the start of a field, and the bits of each number."""

    entries: tuple[int, int]
    gaps: tuple[int, int]
    whole: tuple[int, int]
    firsts: tuple[int, int]
    spans: tuple[int, int]
    sets: tuple[int, int]
    ends_of_kinds: tuple[int, int, int]
    most_gaps: int
    n_passing_gaps: int
    least: int
    is_strict: bool
    flag_bits: int
    if_missing: bool


class _Trees(NamedTuple):
    """The constants of `raw`."""

    start: int
    n_trees: int
    ends: tuple[int, int]
    count_bits: int
    width_bits: int
    test_bits: int
    kind: int
    width: int
    step: float
    is_long: bool
    starts_at_base: bool


class Interpreter:
    """Its rows are doubles that hold numbers of the header's type of input."""

    def __init__(self, layout: Layout) -> None:
        tables, sums, self.layout = layout.tests, layout.sums, layout

        def field(name: str) -> tuple[int, int]:
            return layout.start_of(name), layout.tables[name].bits

        n_numeric = tables.n_whole + tables.n_floats
        tests = _Tests(
            entries=field("tests"),
            gaps=field("gaps"),
            whole=field("whole"),
            firsts=field("firsts"),
            spans=field("spans"),
            sets=(layout.start_of("sets"), tables.set_bits),
            ends_of_kinds=(tables.n_whole, n_numeric, n_numeric + tables.n_ranges),
            most_gaps=tables.most_gaps,
            n_passing_gaps=tables.n_passing_gaps,
            least=tables.least,
            is_strict=tables.is_strict,
            flag_bits=int(tables.has_flags),
            if_missing=True in tables.missing_ways,
        )
        self._tests = layout.stream, tables.numbers.astype(float), tests
        self._trees = _Trees(
            start=layout.start_of("trees"),
            n_trees=len(sums.trees),
            ends=field("ends"),
            count_bits=layout.count_bits,
            width_bits=WIDTH_BITS,
            test_bits=layout.test_bits,
            kind=_KINDS.index(sums.leaves.kind),
            width=sums.width,
            step=float(np.float32(sums.leaves.step)),
            is_long=sums.is_long,
            starts_at_base=sums.width > 1 or sums.is_in_order,
        )

    def passes(self, tests: np.ndarray, values: np.ndarray) -> np.ndarray:
        """Return whether each value passes the test whose number stands beside it."""
        return _each_passes(*self._tests, tests.astype(np.int64), values.astype(float))

    def raw(self, x: np.ndarray, shift: np.ndarray | float = 0.0) -> np.ndarray:
        """Return the sums from a shifted constant, shaped (rows, outputs).

        A vote on two classes has both.
        """
        base, x = (self.layout.sums.base + shift).astype(np.float32), np.ascontiguousarray(x, float)
        return _raw(*self._tests, self._trees, self.layout.values, base, x).astype(float)


@inner_kernel
def _read(stream: np.ndarray, at: int, count: int) -> int:
    word = 0
    for place in range(4):
        word |= int(stream[(at >> 3) + place]) << 8 * place
    return word >> (at & 7) & ((1 << count) - 1)


@inner_kernel
def _entry(stream: np.ndarray, field: tuple[int, int], place: int) -> int:
    return _read(stream, field[0] + place * field[1], field[1])


@inner_kernel
def _passes(stream: np.ndarray, numbers: np.ndarray, t: _Tests, test: int, value: float) -> bool:
    n_whole, n_numeric, first_set = t.ends_of_kinds
    if value != value:
        return (_entry(stream, t.entries, test) & 1 == 1) if t.flag_bits else t.if_missing
    if test >= first_set:
        at = t.sets[0] + (test - first_set) * t.sets[1]
        if value < 0 or value >= t.sets[1]:
            return False
        return _read(stream, at + int(value), 1) == 1
    if test >= n_numeric:
        first = _entry(stream, t.firsts, test - n_numeric)
        last = first + _entry(stream, t.spans, test - n_numeric)
        return first <= value and value < last + 1
    for place in range(test * t.most_gaps, (test + 1) * t.most_gaps):
        gap = _entry(stream, t.gaps, place)
        low = n_numeric - n_whole + 2 * gap - 2
        if gap and numbers[low] <= value and value <= numbers[low + 1]:
            return gap <= t.n_passing_gaps
    if test < n_whole:
        limit = 0.5 * (_entry(stream, t.whole, test) + t.least)
    else:
        limit = numbers[test - n_whole]
    return value < limit if t.is_strict else value <= limit


@inner_kernel
def _rounded(value: float, is_long: bool) -> float:
    return value if is_long else float(np.float32(value))


@kernel
def _each_passes(
    stream: np.ndarray, numbers: np.ndarray, t: _Tests, tests: np.ndarray, values: np.ndarray
) -> np.ndarray:
    found = np.empty(len(tests), np.bool_)
    for place in range(len(tests)):
        found[place] = _passes(stream, numbers, t, tests[place], values[place])
    return found


@kernel
def _raw(
    stream: np.ndarray,
    numbers: np.ndarray,
    t: _Tests,
    m: _Trees,
    values: np.ndarray,
    base: np.ndarray,
    x: np.ndarray,
) -> np.ndarray:
    """Unlike C, this takes one tree through all rows, which keeps it in the cache."""
    sums, n_groups = np.zeros((len(x), len(base))), len(base) // m.width
    if m.starts_at_base:
        sums += base
    is_whole = m.kind == 0 and m.width == 1
    at, group, first = m.start, 0, 0
    for tree in range(m.n_trees):
        allow_interrupt()
        while n_groups > 1 and tree == _entry(stream, m.ends, group):
            group += 1
        splits = _read(stream, at, m.count_bits)
        leaf_bits, count_bits = _read(stream, at + m.count_bits, m.width_bits), 0
        while (splits - 1) >> count_bits:
            count_bits += 1
        root = at + m.count_bits + m.width_bits
        at = root + splits * (m.test_bits + count_bits)
        for row in range(len(x)):
            node, below, leaf = root, splits, 0
            while below:
                test = _read(stream, node, m.test_bits)
                passed = _read(stream, node + m.test_bits, count_bits)
                value = x[row, _entry(stream, t.entries, test) >> t.flag_bits]
                skipped = 0 if _passes(stream, numbers, t, test, value) else passed + 1
                node += max(skipped, 1) * (m.test_bits + count_bits)
                below = below - skipped if skipped else passed
                leaf += skipped
            for column in range(1 if m.kind == 1 else m.width):
                output, place = group + column, leaf * (1 if m.kind == 1 else m.width) + column
                code = _read(stream, at + place * leaf_bits, leaf_bits)
                if m.kind == 0:
                    added = float(code) if is_whole else _rounded(m.step * code, False)
                elif m.kind == 1:
                    output, added = code, float(values[tree])
                else:
                    added = float(values[first * m.width + place])
                sums[row, output] = _rounded(sums[row, output] + added, m.is_long or is_whole)
        at += (splits + 1) * (1 if m.kind == 1 else m.width) * leaf_bits
        first += splits + 1
    found = np.empty(sums.shape, np.float32)
    for row in range(len(x)):
        for output in range(len(base)):
            total = _rounded(m.step * sums[row, output], False) if is_whole else sums[row, output]
            found[row, output] = total if m.starts_at_base else base[output] + total
    return found
