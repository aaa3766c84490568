"""ARFF as Weka writes it. SciPy's and liac's readers each reject some of Weka's own files."""

import math
import re
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from boostprune.data.text import TableError

MAX_CELLS = 200_000_000  # a small sparse file can stand for a huge table
_QUOTED = r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\""""
_TOKEN = re.compile(rf"""{_QUOTED}|%.*|[,{{}}]|[^\s,{{}}%'"][^\s,{{}}%]*|['"]""")
_ESCAPES = {"n": "\n", "t": "\t", "r": "\r"}


@dataclass
class _Attribute:
    name: str
    numeric: bool
    levels: dict[str, int] | None = None

    def parse(self, token: str) -> float | str | None:
        if token == "?":
            return None
        text = _unquote(token)
        if self.numeric:
            try:
                number = float(text)
            except ValueError:
                number = math.inf
            if math.isinf(number) or "_" in text:
                raise ValueError(f"{text!r} is not a finite number, as {self.name!r} requires")
            return number
        if self.levels is not None and text not in self.levels:
            raise ValueError(f"{text!r} is not a declared value of {self.name!r}")
        return text

    def omitted(self) -> float | str | None:
        """What a sparse row means by leaving this attribute out."""
        return 0.0 if self.numeric else next(iter(self.levels or [None]))


def parse_arff(lines: list[str], path: Path) -> pd.DataFrame:
    """Return float and categorical columns, indexed by line number."""
    attributes: list[_Attribute] = []
    rows: dict[int, list[float | str | None]] = {}
    in_data = False
    for number, line in enumerate(lines, start=1):
        try:
            tokens = _tokenize(line)
            if not tokens:
                continue
            keyword = tokens[0].lower()
            if in_data:
                rows[number] = _parse_row(tokens, attributes)
                if len(rows) * len(attributes) > MAX_CELLS:
                    raise ValueError(f"the table exceeds the limit of {MAX_CELLS:,} cells")
            elif keyword == "@attribute":
                attributes.append(_parse_attribute(tokens[1:], attributes))
            elif keyword == "@data":
                in_data = True
            elif keyword != "@relation":
                raise ValueError(f"expected @relation, @attribute or @data, found {tokens[0]!r}")
        except ValueError as error:
            raise TableError(f"{path}, line {number}: {error}.") from error
    if not rows:
        raise TableError(f"{path} has no data rows after an @data line.")
    columns = {
        attribute.name: np.array(values, dtype=float)
        if attribute.numeric
        else pd.Categorical(values)
        for attribute, values in zip(attributes, zip(*rows.values(), strict=True), strict=True)
    }
    return pd.DataFrame(columns, index=list(rows))


def _tokenize(line: str) -> list[str]:
    tokens = _TOKEN.findall(line)
    if tokens and tokens[-1].startswith("%"):
        tokens.pop()
    if "'" in tokens or '"' in tokens:
        raise ValueError("a quote is not closed")
    return tokens


def _unquote(token: str) -> str:
    if token[0] not in "'\"":
        return token
    return re.sub(r"\\(.)", lambda match: _ESCAPES.get(match[1], match[1]), token[1:-1])


def _parse_attribute(tokens: list[str], earlier: list[_Attribute]) -> _Attribute:
    if len(tokens) < 2:
        raise ValueError("an attribute needs a name and a type")
    name, kind = _unquote(tokens[0]), re.split(r"[\[(]", tokens[1])[0].lower()
    if any(name == attribute.name for attribute in earlier):
        raise ValueError(f"attribute {name!r} is declared twice")
    if kind == "{":
        if tokens[-1] != "}":
            raise ValueError(f"the values of {name!r} do not end with '}}'")
        return _Attribute(name, False, {_unquote(t): 0 for t in tokens[2:-1] if t != ","})
    if kind not in ("numeric", "real", "integer", "string", "date"):
        raise ValueError(f"attribute {name!r} has the unsupported type {tokens[1]!r}")
    return _Attribute(name, numeric=kind not in ("string", "date"))


def _parse_row(tokens: list[str], attributes: list[_Attribute]) -> list[float | str | None]:
    if "{" in tokens[1:]:
        raise ValueError("row weights in braces are not supported")
    values = [token for token in tokens if token != ","]
    if values[:1] != ["{"]:
        if len(values) != len(attributes):
            raise ValueError(f"expected {len(attributes)} values, found {len(values)}")
        return [a.parse(token) for a, token in zip(attributes, values, strict=True)]
    if values[-1] != "}" or len(values) % 2:
        raise ValueError("a sparse row must read {index value, index value}")
    row = [attribute.omitted() for attribute in attributes]
    previous = -1
    for index, token in zip(values[1:-1:2], values[2:-1:2], strict=True):
        if not index.isdecimal() or not previous < int(index) < len(attributes):
            raise ValueError(f"sparse index {index!r} must ascend and be below {len(attributes)}")
        previous = int(index)
        row[previous] = attributes[previous].parse(token)
    return row
