"""ARFF as Weka and KEEL write it. SciPy's and liac's readers each reject some of their files."""

import math
import re
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from boostprune.data.text import TableError, check_size

_IGNORED = ("@relation", "@input", "@inputs", "@output", "@outputs")  # the last four are KEEL's
_JAVA_DATE = {
    "yyyy": "%Y",
    "yy": "%y",
    "MMMM": "%B",
    "MMM": "%b",
    "MM": "%m",
    "M": "%m",
    "dd": "%d",
}
_JAVA_DATE |= {"d": "%d", "HH": "%H", "H": "%H", "hh": "%I", "h": "%I", "mm": "%M", "ss": "%S"}
_JAVA_DATE |= {"SSS": "%f", "a": "%p", "EEE": "%a", "Z": "%z", "X": "%z", "XXX": "%z", "z": "%Z"}
_QUOTED = r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\""""
_TOKEN = re.compile(rf"""{_QUOTED}|%.*|[,{{}}]|[^\s,{{}}%'"][^\s,{{}}%]*|['"]""")
_ESCAPES = {"n": "\n", "t": "\t", "r": "\r"}


@dataclass
class _Attribute:
    name: str
    numeric: bool
    categories: dict[str, int] | None = None
    date_format: str | None = None

    def parse(self, token: str) -> float | str | None:
        if token == "?" or (token == "<null>" and token not in (self.categories or ())):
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
        if self.categories is not None and text not in self.categories:
            raise ValueError(f"{text!r} is not a declared value of {self.name!r}")
        return text

    def omitted(self) -> float | str | None:
        """Return what a sparse row means by leaving this attribute out."""
        return 0.0 if self.numeric else next(iter(self.categories or [None]))


def parse_arff(lines: list[str], path: Path) -> pd.DataFrame:
    """Return float and categorical columns, indexed by line number.

    Dates stay text, and `attrs["date_formats"]` has the format of each such column.
    """
    attributes: list[_Attribute] = []
    names: set[str] = set()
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
            elif keyword == "@attribute":
                attributes.append(_parse_attribute(tokens[1:]))
                if attributes[-1].name in names:
                    raise ValueError(f"attribute {attributes[-1].name!r} is declared twice")
                names.add(attributes[-1].name)
            elif keyword == "@data":
                in_data = True
                n_rows = sum(later.lstrip()[:1] not in ("", "%") for later in lines[number:])
                check_size(path, n_cells=n_rows * len(attributes))
            elif keyword not in _IGNORED:
                raise ValueError(f"expected @relation, @attribute or @data, found {tokens[0]!r}")
        except TableError:
            raise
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
    table = pd.DataFrame(columns, index=list(rows))
    table.attrs["date_formats"] = {a.name: a.date_format for a in attributes if a.date_format}
    return table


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


def _parse_attribute(tokens: list[str]) -> _Attribute:
    if len(tokens) < 2:
        raise ValueError("an attribute needs a name and a type")
    name, kind = _unquote(tokens[0]), re.split(r"[\[(]", tokens[1])[0].lower()
    if kind == "{":
        if tokens[-1] != "}":
            raise ValueError(f"the values of {name!r} do not end with '}}'")
        return _Attribute(name, False, {_unquote(t): 0 for t in tokens[2:-1] if t != ","})
    if kind not in ("numeric", "real", "integer", "string", "date"):
        raise ValueError(f"attribute {name!r} has the unsupported type {tokens[1]!r}")
    if kind == "date":
        pattern = " ".join(map(_unquote, tokens[2:]))
        return _Attribute(name, False, date_format=_strftime(pattern) or "ISO8601")
    return _Attribute(name, numeric=kind != "string")


def _strftime(java_pattern: str) -> str:
    """Translate Java's pattern of a date for `strptime`. Text in single quotes stays."""
    return re.sub(
        r"'([^']*)'|([A-Za-z])\2*",
        lambda match: _JAVA_DATE.get(match[0], match[0]) if match[2] else match[1],
        java_pattern,
    )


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
