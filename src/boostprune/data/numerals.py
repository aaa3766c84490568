"""Numbers as people write them: with either decimal mark, and with grouped thousands."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from boostprune.data.sheet import Sheet
from boostprune.data.spellings import Spellings, trimmed

_GROUP = "[ \u00a0\u202f'’]"
ZERO_PADDED = r"[-+]?0[0-9]+"


def _number_pattern(decimal: str, group: str) -> str:
    whole = rf"(?:[0-9]+|[1-9][0-9]{{0,2}}(?:(?:{group}|{_GROUP})[0-9]{{3}})+)"
    return rf"[-+−]?(?:{whole}(?:{decimal}[0-9]*)?|{decimal}[0-9]+)(?:[eE][-+]?[0-9]+)?"


NUMBER = {".": _number_pattern(r"\.", ","), ",": _number_pattern(",", r"\.")}
ANY_NUMBER = "|".join(NUMBER.values())


def plain_numbers(cells: pa.ChunkedArray, missing: pa.Array) -> np.ndarray | None:
    """Convert a column at once, if it holds only finite numbers with points and `missing` cells.

    Whole numbers with leading zeros may be codes, so they are left to a closer reading.
    """
    values = _finite(cells)
    if values is None and _finite(_blanked(cells[:8], missing)) is not None:
        cells = _blanked(cells, missing)
        values = _finite(cells)
    if values is None or (values[:8] % 1 > 0).any():
        return values
    if pc.sum(pc.starts_with(cells, "0"), min_count=0).as_py() == np.count_nonzero(values == 0):
        return values
    return None if pc.any(pc.match_substring_regex(cells.unique(), "^0[0-9]")).as_py() else values


def _blanked(cells: pa.ChunkedArray, missing: pa.Array) -> pa.ChunkedArray:
    cells = trimmed(cells)
    return pc.if_else(pc.is_in(cells, missing), pa.scalar(None, pa.string()), cells)


def _finite(cells: pa.ChunkedArray) -> np.ndarray | None:
    try:
        cells[:8].cast(pa.float64())  # a failure is slow in proportion to the rows
        values = np.array(cells.cast(pa.float64()).to_numpy())
    except pa.ArrowInvalid:
        return None
    return values if np.isfinite(values).sum() == len(cells) - cells.null_count else None


def to_floats(spellings: Spellings, decimal: str) -> np.ndarray:
    """Return the value of each text, all of which match NUMBER[decimal]."""
    extras = rf"{_GROUP}|[{',' if decimal == '.' else '.'}]|^\+"
    digits = pc.replace_substring_regex(spellings.texts, extras, "")
    digits = pc.replace_substring(pc.replace_substring(digits, ",", "."), "−", "-")
    return digits.cast(pa.float64()).to_numpy()


def decimal_mark(sheet: Sheet, spelt: dict[str, Spellings], plain: list[str]) -> str:
    """Return the mark that the unambiguous numbers show. `plain` columns hold no comma."""
    evidence, doubtful = dict.fromkeys(NUMBER, 0), []
    for name in (*spelt, *plain):
        if name not in spelt:
            if evidence["."] > evidence[","]:
                break
            head = Spellings.of(sheet.columns[name][:1000])  # which nearly always settles it
            if np.sum(head.matching(NUMBER["."]) & ~head.matching(NUMBER[","])) > evidence[","]:
                return "."
            if not pc.any(pc.match_substring(sheet.columns[name], ".")).as_py():
                continue
        spellings = spelt[name] if name in spelt else Spellings.of(sheet.columns[name])
        as_point, as_comma = map(spellings.matching, NUMBER.values())
        if name not in spelt or 2 * np.sum(as_point | as_comma) > len(as_point):
            evidence["."] += np.sum(as_point & ~as_comma)
            evidence[","] += np.sum(as_comma & ~as_point)
            if not any(evidence.values()):
                # "1.234" may be a grouped thousand beside "87", or between semicolons.
                may_be_grouped = sheet.separator == ";" or spellings.matching(r"-?\d+").any()
                sign = r".*[.,].*" if may_be_grouped else ".*,.*"
                if (either := as_point & as_comma & spellings.matching(sign)).any():
                    doubtful.append((name, *spellings.first(either)))
    advice = "could hold a decimal mark or a thousands separator. Set decimal to '.' or ','"
    for cell in [] if any(evidence.values()) else doubtful:
        sheet.doubt(*cell, advice)
    return "," if evidence[","] > evidence["."] else "."
