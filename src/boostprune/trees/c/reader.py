"""Run the text of a header that is code or a table of jumps, so that it needs no compiler.

Every table, constant, condition and statement that depends on the model is read from the text. The
fixed macros and loops of the templates have their twins here.
"""

import ast
import operator
import re
from collections.abc import Callable
from functools import cache, reduce
from typing import Any

import numpy as np

from boostprune.trees.c.comparisons import Comparison
from boostprune.trees.c.program import Program

_OPERATORS: dict[type, Callable] = {
    ast.Add: operator.add,
    ast.Mult: operator.mul,
    ast.Sub: operator.sub,
    ast.USub: operator.neg,
    ast.Not: np.logical_not,
    ast.And: np.logical_and,
    ast.Or: np.logical_or,
    ast.Eq: operator.eq,
    ast.NotEq: operator.ne,
    ast.LtE: operator.le,
    ast.Gt: operator.gt,
}
_AS_PYTHON = [
    (r"\((u?int\d+)_t\)\(", r"\1("),
    (r"(?<=\d)ul?\b", ""),
    (r"(?<![\w.])(\d[\d.]*(?:e[-+]\d+)?)f\b", r"float32(\1)"),
    (r"\|\|", " or "),
    (r"&&", " and "),
    (r"!(?!=)", " not "),
]


class Reader:
    """Its rows are doubles that hold the header's inputs, with NaN for a missing value."""

    def __init__(self, layout: Program, text: str) -> None:
        self.layout, name = layout, layout.options.name
        text = text.partition("*/")[2]
        self._text = re.sub(rf"\b(?:{name}|{name.upper()})_", "", text)
        self._parsed = cache(_parse)
        self._macros = dict(re.findall(r"(?m)^#define (\w+)(?:\(n\))? (.+)$", self._text))
        self.total_type = _numpy_type(re.findall(r"(?m)^typedef (\w+) total;", self._text)[0])
        self._names: dict[str, Any] = {
            "INFINITY": np.inf,
            "float32": lambda number: float(np.float32(number)),
            "BITS": lambda byte, shift, mask: byte >> shift & mask,
            "WITHIN": lambda value, low, high: (low <= value) & (value <= high),
            "UP_TO": lambda value, high: (value <= high) & (value != self.constant("MISSING")),
            "IN_SET": self._is_in_set,
        }
        for kind in ("uint8", "uint16", "uint32", "int16", "int32"):
            self._names[kind] = lambda n, kind=kind: np.asarray(n).astype(kind).astype(np.int64)
        for kind, table, cells in re.findall(
            r"(?m)^static const (\w+) (\w+)\[\] IN_FLASH = \{([^}]*)\}", self._text
        ):
            numbers = np.array(cells.replace("f", "").split(","), float).astype(_numpy_type(kind))
            self._names[table] = numbers.astype(np.int64 if kind == "uint8_t" else float)

    def constant(self, macro: str) -> Any:
        """Return the value of a macro without arguments."""
        return self._value(self._parsed(self._macros[macro]), {})

    def field(self, macro: str, rows: np.ndarray) -> np.ndarray:
        """Return a field of some rows of a table."""
        return self._value(self._parsed(self._macros[macro]), {"n": rows})

    def passes(self, tests: np.ndarray, values: np.ndarray) -> np.ndarray:
        """Return whether each value passes the test whose number stands beside it."""
        values, found = self._as_inputs(values), np.zeros(len(tests), bool)
        order = np.argsort(tests, kind="stable")
        by_test = np.split(order, tests[order].searchsorted(range(1, len(self.layout.conditions))))
        for (condition, is_opposite), at in zip(
            self.layout.conditions.values(), by_test, strict=False
        ):
            if condition is not None:
                found[at] = self._holds(condition.last, values[at])
                for comparison, outcome in reversed(condition.exceptions):
                    found[at[self._holds(comparison, values[at])]] = outcome
            found[at] ^= is_opposite
        return found

    def raw(self, x: np.ndarray, shift: np.ndarray | float = 0.0) -> np.ndarray:
        """Return the sums from a shifted constant, shaped (rows, outputs)."""
        if self.layout.sums.is_in_order:
            return self._totals(x, shift).astype(float)
        totals = self._totals(x)
        if self.layout.whole:
            places, sums = np.arange(totals.shape[1]), np.zeros(totals.shape)
            coarse = totals.astype(np.int64) + self.constant("LOWEST")
            fine = coarse * self.constant("UNIT") - self.field("REMAINDER", places)
            sums[:, self.field("OUTPUT", places)] = fine.astype(np.int32)
            if (outputs := self.layout.sums.outputs) and outputs.is_scaled:
                return sums * self._names["steps"] / outputs.column_units
            return sums * self.constant("STEP") + shift
        step = self.constant("STEP") if self.layout.adds_steps else 1
        return self._names["base"] + shift + step * totals.astype(float)

    def classes(self, x: np.ndarray) -> np.ndarray:
        """Return each row's class, for integer inputs."""
        totals = self._totals(x)
        if totals.shape[1] == 1:
            return (totals[:, 0] > self.constant("DIVIDE")).astype(int)
        return self.field("OUTPUT", totals.argmax(axis=1))

    def _as_inputs(self, values: np.ndarray) -> np.ndarray:
        if not self.layout.whole:
            return values
        return np.where(np.isnan(values), self.constant("MISSING"), values)

    def _holds(self, comparison: Comparison, values: np.ndarray) -> np.ndarray:
        if (found := self.layout.written(comparison)) is None:  # as its two sides are alike
            return comparison.holds(values)
        columns = {comparison.feature: values}
        if isinstance(found, str):
            text = found.replace(f"{self.layout.options.name.upper()}_", "")
            return self._value(self._parsed(text), {"x": columns})
        return self._test(np.full(len(values), found), lambda _, rows: values[rows])

    def _is_in_set(self, values: np.ndarray, sets: Any) -> np.ndarray:
        n_codes = self.constant("CODES")
        is_code = (values >= 0) & (values < n_codes)
        places = (sets >> 3) * n_codes + np.where(is_code, values, 0).astype(int)
        return is_code & (self._names["sets"][places] >> (sets & 7) & 1 == 1)

    def _totals(self, x: np.ndarray, shift: np.ndarray | float = 0.0) -> np.ndarray:
        columns = np.ascontiguousarray(self._as_inputs(x).T)
        if "END" in self._macros:
            return self._jump(columns).T.astype(self.total_type)
        return self._execute(columns, shift).T.astype(self.total_type)

    def _execute(self, columns: np.ndarray, shift: np.ndarray | float) -> np.ndarray:
        """Take all rows through the statements. Each open `if` keeps the rows of its two sides."""
        is_float = self.total_type.kind == "f"
        # One total for each output, and then `sum`.
        totals = np.zeros((self.constant("OUTPUTS") + 1, columns.shape[1]), np.int64)
        totals = totals.astype(self.total_type) if is_float else totals
        shifts, n_started = np.broadcast_to(shift, len(totals) - 1), 0
        rows, waiting = np.arange(columns.shape[1]), []
        body = re.findall(r"(?ms)^/\* The trees\. .*?^\{\n(.*?)^\}", self._text)[0]
        for line in map(str.strip, body.splitlines()):
            if line.startswith("if ("):
                x = _Columns(columns, rows)
                passes = self._value(self._parsed(line[4:-3]), {"x": x}) if len(rows) else rows > 0
                waiting.append((rows, rows[~passes]))
                rows = rows[passes]
            elif line in ("}", "} else {"):
                rows = waiting.pop()[0] if line == "}" else waiting[-1][1]
            elif found := re.fullmatch(r"(?:out\[(\d+)\] =|return) sum;", line):
                totals[int(found[1] or 0), rows] = totals[-1, rows]
            elif found := re.fullmatch(r"(?:sum|out\[(\d+)\]) ([-+]?)= ([-+\de.]+)f?;", line):
                place = int(found[1] or -1)
                number: Any = np.float32(found[3]) if is_float else int(found[3])
                if found[2]:
                    totals[place, rows] += -number if found[2] == "-" else number
                else:
                    totals[place, rows], n_started = number + shifts[n_started], n_started + 1
            elif found := re.fullmatch(r"add\(out, (\d+)\);", line):
                places = int(found[1]) * (len(totals) - 1) + np.arange(len(totals) - 1)
                vector = self._names["adds"][places] if is_float else self.field("ADD", places)
                totals[:-1, rows] += vector.astype(totals.dtype)[:, None]
            elif line not in ("running sum;", "(void)x;"):
                raise RuntimeError(f"The header has a statement that cannot be checked: {line}")
        return totals[:-1]

    def _jump(self, columns: np.ndarray) -> np.ndarray:
        """Take all rows through the table of splits, one step each at a time."""
        places, width = np.arange(self.constant("OUTPUTS")), self.layout.sums.width
        totals = self.field("START", places)[:, None].repeat(columns.shape[1], axis=1)
        at, ends = np.zeros(columns.shape[1], int), self.field("END", places)
        if not ends.any():
            return totals
        splits = np.arange(ends[-1])
        tests, distances, jumps = (
            self.field(name, splits) for name in ("TEST", "DISTANCE", "JUMPS")
        )
        adds = self.field("ADD", np.arange(len(splits) * width)).reshape(-1, width)
        for first in places[::width]:
            while len(rows := np.flatnonzero(at < ends[first])):
                here = at[rows]
                passes = self._test(tests[here], lambda f, some, rows=rows: columns[f, rows[some]])
                totals[first : first + width, rows[passes]] += adds[here[passes]].T
                at[rows] += np.where(jumps[here] & np.where(passes, 2, 1), distances[here], 1)
        return totals

    def _test(self, tests: np.ndarray, cells: Callable) -> np.ndarray:
        """`cells` gives the values of some features at some positions among the tests."""
        first_range, first_set = self.constant("FIRST_RANGE"), self.constant("FIRST_SET")
        found = np.zeros(len(tests), bool)
        if len(at := np.flatnonzero(tests < first_range)):
            values = cells(self.field("FEATURE", tests[at]), at)
            found[at] = np.where(
                values == self.constant("MISSING"),
                tests[at] < self.constant("MISSING_PASSES"),
                values <= self.field("THRESHOLD", tests[at]),
            )
        if len(at := np.flatnonzero((tests >= first_range) & (tests < first_set))):
            rows = tests[at] - first_range
            values = cells(self.field("RANGE_FEATURE", rows), at)
            found[at] = (self.field("LOW", rows) <= values) & (values <= self.field("HIGH", rows))
        if len(at := np.flatnonzero(tests >= first_set)):
            rows = tests[at] - first_set
            found[at] = self._is_in_set(cells(self.field("SET_FEATURE", rows), at), rows)
        return found

    def _value(self, node: Any, given: dict[str, Any]) -> Any:
        def of(*nodes: ast.expr) -> list:
            return [self._value(each, given) for each in nodes]

        match node:
            case ast.Constant(value):
                return value
            case ast.Name(name) if name in given or name in self._names:
                return given[name] if name in given else self._names[name]
            case ast.Name(name):
                return self.constant(name)
            case ast.Subscript(table, place):
                return operator.getitem(*of(table, place))
            case ast.Call(function, arguments):
                return operator.call(*of(function, *arguments))
            case ast.UnaryOp(kind, operand):
                return _OPERATORS[type(kind)](*of(operand))
            case ast.BinOp(left, kind, right) | ast.Compare(left, [kind], [right]):
                return _OPERATORS[type(kind)](*of(left, right))
            case ast.BoolOp(kind, operands):
                return reduce(_OPERATORS[type(kind)], of(*operands))
        raise RuntimeError(f"The header has code that cannot be checked: {ast.unparse(node)}")


class _Columns:
    """`x` for some rows, of which only the features that are asked for are copied."""

    def __init__(self, columns: np.ndarray, rows: np.ndarray) -> None:
        self.columns, self.rows = columns, rows

    def __getitem__(self, feature: int) -> np.ndarray:
        return self.columns[feature, self.rows]


def _parse(text: str) -> ast.expr:
    """Read an expression of C. `!` only ever stands before a bracket or a macro, as `not` must."""
    for pattern, replacement in _AS_PYTHON:
        text = re.sub(pattern, replacement, text)
    return ast.parse(text.strip(), mode="eval").body


def _numpy_type(c_type: str) -> np.dtype:
    return np.dtype({"float": "float32", "double": "float64"}.get(c_type, c_type[:-2]))
