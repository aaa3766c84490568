"""Turn a layout into the text of its header."""

import json
import re
from collections.abc import Iterable
from functools import cache
from typing import Any

import jinja2
import numpy as np

from boostprune.trees.c.base import BaseLayout
from boostprune.trees.c.layout import WIDTH_BITS
from boostprune.trees.c.literals import as_double, as_float

MOST_AVR_BYTES = 60_000  # its pointers reach the first 64 KB of flash, which other tables share


def header_text(layout: BaseLayout) -> str:
    """Fill in the template."""
    options, classes = layout.inputs.options, layout.inputs.format.classes
    return _template().render(
        name=options.name,
        NAME=options.name.upper(),
        input=options.c_type,
        m=layout,
        features=layout.inputs.features,
        classes=None if classes is None else classes.tolist(),
        width_bits=WIDTH_BITS,
        most_avr_bytes=MOST_AVR_BYTES,
    )


@cache
def _template() -> jinja2.Template:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("boostprune.trees.c", "templates"),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters |= {"text": _as_comment, "float": as_float, "double": as_double}
    environment.filters["rows"] = _rows
    return environment.get_template("header.h.j2")


def _rows(items: Iterable) -> str:
    """Fill lines of 100 columns. `textwrap` takes seconds on a large model."""
    lines = re.findall(r"\S.{0,95}(?= |$)", ", ".join(map(str, items)))
    return "\n".join(f"    {line}" for line in lines)


def _as_comment(value: Any) -> str:
    """Quote text so that it cannot end a comment or a line, nor form a trigraph."""
    if not isinstance(value, str):
        value = value.item() if isinstance(value, np.generic) else value
        if isinstance(value, int | float | None):
            return json.dumps(value)
    quoted = json.dumps(str(value), ensure_ascii=False)
    quoted = "".join(c if c.isprintable() else json.dumps(c)[1:-1] for c in quoted)
    return re.sub(r"(?<=/)\*|\*(?=/)|(?<=\?)\?", lambda found: f"\\u{ord(found[0]):04x}", quoted)
