"""What `shrink` and `diff` share, as the two commands that can gate a release."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from boostprune.cli.parser import as_flag

MISSED = 1  # the exit status if a limit is not shown to hold
_ARGUMENTS = re.compile(
    r"(?<![\w'/.-])(max_(?:leaves|bytes|flash|comparisons|depth|trees|features|flips)"
    r"|relative_tolerance|tolerance(?==)|scoring(?==))\b(=?)"
)


def check_report(path: Path | None) -> None:
    """Refuse a name that does not say what kind of report to write."""
    if path and path.suffix.lower() not in (".html", ".htm", ".json"):
        raise ValueError(f"--report takes a name that ends in .html or .json, not {path}.")


def write_report(comparison: Any, path: Path) -> None:
    """Write a comparison in the form that its name asks for."""
    (comparison.to_json if path.suffix.lower() == ".json" else comparison.to_html)(path)


def with_flags(message: str) -> str:
    """Spell the library's arguments in a message as the command takes them."""
    message = message.replace("`shrink_curve`", "--curve, with --validation,")
    message = message.replace("`compare_models`", "`boostprune diff`")
    return _ARGUMENTS.sub(lambda found: as_flag(found[1]) + " " * len(found[2]), message)


@contextmanager
def in_flags() -> Iterator[None]:
    """Do so for the library's refusals."""
    try:
        yield
    except ValueError as error:
        if type(error) is ValueError:
            error.args = (with_flags(str(error)),)
        raise
