"""Notice a row of totals under a table, which would pass for one more case."""

import re
from typing import Any

import numpy as np

from boostprune.data.sheet import Sheet

_FEWEST_TERMS = 10  # fewer numbers can add up to the next by chance
_TOTAL = re.compile(
    r"(?i)(grand )?(totals?|totale|totaal|sum|summe|summa|suma|soma|somma|somme"
    r"|razem|итого|合计|合計|gesamt(summe|ergebnis)?|insgesamt|total général)\s*:?"
)


def doubt_total_row(columns: dict[str, Any], sheet: Sheet) -> None:
    """Note a last row that holds every column's sum, or is called a total and has a highest value.

    The word alone is no sign, since it may be a rare category.
    """
    if len(sheet.lines) < 3 or any(column is None for column in columns.values()):
        return
    numbers = [c for c in columns.values() if isinstance(c, np.ndarray) and not np.isnan(c[-1])]
    texts = [c for c in columns.values() if not isinstance(c, np.ndarray)]
    is_named = any(map(_ends_in_a_total, texts)) and any(map(_ends_highest, numbers))
    if is_named or (numbers and all(map(_ends_in_its_sum, numbers))):
        sheet.doubts.append(
            f"{sheet.path}, {sheet.line(-1)}: the last row looks like a total of those above. "
            "Remove it, or move it up if it is a real case."
        )


def _ends_in_a_total(texts: Any) -> bool:
    is_the_word = _TOTAL.fullmatch(str(texts[-1]))
    return bool(is_the_word and np.count_nonzero(texts.codes == texts.codes[-1]) == 1)


def _ends_highest(numbers: np.ndarray) -> bool:
    return not (np.abs(numbers[:-1]) >= abs(numbers[-1])).any()


def _ends_in_its_sum(numbers: np.ndarray) -> bool:
    terms = numbers[:-1][~np.isnan(numbers[:-1])]
    return bool(
        np.count_nonzero(terms) >= _FEWEST_TERMS
        and _ends_highest(numbers)
        and np.isclose(terms.sum(), numbers[-1], rtol=1e-6, atol=0)
    )
