"""The lists of categories that XGBoost stores from version 3.1 on.

Version 3.2 counts offsets in characters but cuts UTF-8 bytes by them, so that "Köln", "Zürich"
is stored as "Köl", "nZüri". It garbles a table's categories alike before it compares them.
"""

from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import xgboost

from boostprune.trees.formats.base import Format


class CategoryLists:
    """By feature, whole numbers or the stored bytes of each name. Empty if there is no list."""

    def __init__(self, stored: list[dict]) -> None:
        self.lists: dict[int, list] = {}
        for place, entry in enumerate(stored):
            if "offsets" not in entry:
                self.lists[place] = entry["values"]
            elif entry["offsets"]:
                codes = entry["utf8_bytes" if "utf8_bytes" in entry else "values"]  # 3.5, or before
                joined = np.array(codes, np.int64).astype(np.uint8).tobytes()
                self.lists[place] = [joined[a:b] for a, b in pairwise(entry["offsets"])]

    def codes(self, place: int, column: pd.Series) -> np.ndarray:
        """Return the codes that the trees see for a categorical column, with NaN for none."""
        names = column.cat.categories.tolist()
        known, given = self.lists.get(place), _as_stored(names)
        if known is None or known == given:
            positions = np.arange(len(names), dtype=float)
        else:
            position = {name: code for code, name in enumerate(known)}
            positions = np.array([position.get(name, np.nan) for name in given], float)
        return np.append(positions, np.nan)[column.cat.codes.to_numpy()]

    def names(self, place: int, found: list[str]) -> list | None:
        """Return a feature's true names. Those that were cut off are taken from a table's texts."""
        known = self.lists.get(place)
        if not known or not isinstance(known[0], bytes):
            return known
        as_cut = [name.decode(errors="replace") for name in known]
        if _as_stored(as_cut) == known:
            return as_cut
        rest, names, unused = b"".join(known), [], sorted(found)
        for length in map(len, known):
            fitting = [text for text in unused if len(text) == length and _starts(text, rest)]
            name = fitting[0] if fitting else rest.decode(errors="ignore")[:length]
            if len(name) < length:
                raise ValueError(
                    f"XGBoost stored only part of the names of feature {place}'s categories. "
                    "Pass a table in which all of them occur."
                )
            names.append(name)
            rest, unused = rest[len(name.encode()) :], [text for text in unused if text != name]
        return names


def guess_lists(
    model: Format, X: pd.DataFrame, y: pd.Series | None, places: list[int], source: str
) -> dict[int, list]:
    """Find the categories of a file that lists none. X has the sorted values as such.

    They were either the sorted values, as pandas makes them, or whole numbers that are the codes.
    """
    ordered = {place: X.iloc[:, place].cat.categories.tolist() for place in places}
    readings = [ordered]
    if all(
        isinstance(v, int | float) and v % 1 == 0 and 0 <= v < 2**24
        for vs in ordered.values()
        for v in vs
    ):
        readings.append(
            {place: list(range(int(max(vs, default=0)) + 1)) for place, vs in ordered.items()}
        )
        if readings[0] == readings[1]:
            return ordered
    advice = (
        "Save the model with XGBoost 3.1 or later, or write the codes 0, 1, ... in those columns."
    )
    problem = f"The model does not list the categories of {X.columns[places].tolist()}"
    if y is None:
        raise ValueError(f"{problem}, so --target is needed to check a guess. {advice}")
    truth = y.to_numpy(float)[:, None] if y.dtype.kind == "f" else pd.get_dummies(y).to_numpy(float)

    def error(lists: dict[int, list]) -> float:
        rows = X.copy()
        for place, known in lists.items():
            rows.isetitem(place, rows.iloc[:, place].cat.set_categories(known))
        return float(
            np.square(
                model.tree_sum.outputs(model.encode(rows))[:, -truth.shape[1] :] - truth
            ).sum()
        )

    best = min(readings, key=error)
    trees = model.tree_sum.trees
    is_short = any(
        codes.max(initial=0) >= len(best[tree.feature[node]])
        for tree in trees
        for node, codes in tree.categories.items()
        if tree.feature[node] in best
    )
    turned = [
        best | {place: known[turn:] + known[:turn]}
        for place, known in best.items()
        for turn in (1, -1)
    ]
    if (
        is_short
        or error(best) > 1.05 * min(map(error, turned))
        or error(best) > len(y) * truth.var(axis=0).sum()
    ):
        raise ValueError(f"{problem}, and the sorted values of {source} do not fit it. {advice}")
    return best


def _starts(text: str, rest: bytes) -> bool:
    return rest.startswith(text.encode()[: len(rest)])


def _as_stored(names: list) -> list[Any]:
    """Return categories as the installed XGBoost would store them."""
    if not all(isinstance(name, str) for name in names):
        return names
    if "".join(names).isascii() or not hasattr(xgboost.DMatrix, "get_categories"):
        return [name.encode() for name in names]
    if len(set(names)) < len(names):
        return []
    probe = pd.DataFrame({"probe": pd.Categorical(names[:1], names)})
    matrix = xgboost.DMatrix(probe, enable_categorical=True)
    ((_, stored),) = matrix.get_categories(export_to_arrow=True).to_arrow()
    assert stored is not None
    return stored.view(pa.binary()).to_pylist()
