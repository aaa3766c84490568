"""Write a model as one C99 header."""

import json
import re
import textwrap
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import jinja2
import numpy as np

from boostprune.core.wrappers import unwrap
from boostprune.ensemble.boosted_trees import BoostedTrees
from boostprune.trees.c.inputs import Inputs
from boostprune.trees.c.layout import WIDTH_BITS, Field, Layout
from boostprune.trees.formats.base import Format
from boostprune.trees.formats.boosted_votes import OwnTrees
from boostprune.trees.formats.dispatch import open_model

_WRAPPERS = {
    "CalibratedClassifierCV": "its calibration is not a tree. Export the model inside it",
    "TransformedTargetRegressor": "its transformation is not a tree. Export its regressor_",
}


def to_c(
    model: Any,
    name: str = "model",
    *,
    categories: Mapping | None = None,
    missing: float | None = None,
) -> str:
    """Return the text of a C99 header that predicts as the model does.

    It defines `void model_raw(const float *x, float *out)`, the sum of the trees, and
    `model_predict`, the value or the probabilities. Its first comment lists the order of the
    features and the codes of the categories. It needs no heap, no recursion and no library.

    Parameters
    ----------
    model : fitted model
        Any that `shrink` takes, but for a calibration or a transformed target. A pipeline's other
        steps may select, scale, impute or encode single columns.
    name : str
        The start of every name in the header.
    categories : dict, optional
        For CatBoost, which stores only hashes: each categorical feature's categories.
    missing : float, optional
        As in `shrink`.

    Examples
    --------
    >>> from sklearn.datasets import load_diabetes
    >>> from sklearn.ensemble import GradientBoostingRegressor
    >>> model = GradientBoostingRegressor(n_estimators=5).fit(*load_diabetes(return_X_y=True))
    >>> "void sugar_predict(const float *x, float *out)" in to_c(model, "sugar")
    True
    """
    return header(layout_of(model, categories, missing), name)


def layout_of(
    model: Any,
    categories: Mapping | None = None,
    missing: float | None = None,
    at_best_round: bool = False,
) -> Layout:
    """Read a model, or raise a TypeError that says why it cannot be exported."""
    shell, form = unwrap(model), None
    if (kind := type(shell.core).__name__) in _WRAPPERS:
        raise TypeError(f"Cannot export a {kind}: {_WRAPPERS[kind]}.")
    try:
        if type(shell.core) is BoostedTrees and missing is None:
            form = OwnTrees(shell.core)
        read: Format = form or open_model(shell.core, False, missing, at_best_round)
    except TypeError as error:
        raise TypeError(str(error).replace("Cannot shrink", "Cannot export")) from None
    return Layout(read.tree_sum, Inputs(shell, read, categories))


def header(layout: Layout, name: str) -> str:
    """Fill in the template."""
    if not isinstance(name, str) or not re.fullmatch(r"[A-Za-z][A-Za-z0-9_]{0,49}", name):
        raise ValueError(f"name must be a C name of letters, digits and _, but is {name!r}.")
    fields, values, leaves = list(layout.tables.values()), [], layout.leaves
    for place, (tests, counts, nodes) in enumerate(layout.walks()):
        codes, bits = leaves.codes[place][nodes].ravel(), leaves.bits(place)
        fields += [Field([len(nodes) - 1], layout.count_bits), Field([bits], WIDTH_BITS)]
        splits = np.array(tests.numbers) | np.array(counts.numbers) << tests.bits
        fields.append(Field(splits, tests.bits + counts.bits))
        if leaves.kind == "floats":
            values.append(codes)
        else:
            fields.append(Field(codes, bits))
    outputs = np.array([tree.output for tree in layout.trees], int) // layout.model.width
    environment = jinja2.Environment(
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters |= {"text": _as_comment, "float": _float, "rows": _rows}
    template = Path(__file__).with_name("header.h.j2").read_text("utf-8")
    classes = layout.inputs.format.classes
    floats = np.concatenate([layout.floats, [0]])
    return environment.from_string(template).render(
        name=name,
        NAME=name.upper(),
        m=layout,
        classes=None if classes is None else classes.tolist(),
        stream=_packed(fields).tolist(),
        values=np.concatenate(values).tolist() if values else [],
        ends=np.bincount(outputs, minlength=layout.model.n_groups).cumsum().tolist(),
        has_infinity=bool(np.isinf(floats).any()),
        width_bits=WIDTH_BITS,
    )


def _packed(fields: list[Field]) -> np.ndarray:
    """Return the bytes, with the lowest bit first, and room to read four at a time."""
    bits = [
        (np.asarray(numbers, np.int64)[:, None] >> np.arange(width) & 1).astype(np.uint8).ravel()
        for numbers, width in fields
    ]
    joined = np.concatenate(bits)
    packed = np.packbits(joined, bitorder="little")
    return np.pad(packed, (0, len(joined) // 8 + 4 - len(packed)))


def _float(value: float, infinity: str = "") -> str:
    if np.isinf(value):
        return f"-{infinity}" if value < 0 else infinity
    return f"{np.float32(value)!s}f"


def _rows(items: Iterable) -> str:
    return textwrap.fill(
        ", ".join(map(str, items)), 100, initial_indent="    ", subsequent_indent="    "
    )


def _as_comment(value: Any) -> str:
    """Quote text so that it cannot end a comment or a line, nor form a trigraph."""
    if not isinstance(value, str):
        value = value.item() if isinstance(value, np.generic) else value
        if isinstance(value, int | float):
            return str(value)
    quoted = json.dumps(str(value), ensure_ascii=False)
    quoted = "".join(c if c.isprintable() else json.dumps(c)[1:-1] for c in quoted)
    return re.sub(r"(?<=/)\*|\*(?=/)|(?<=\?)\?", lambda found: f"\\u{ord(found[0]):04x}", quoted)
