"""LaTeX tables that fit the text width of an `article` and need no package."""

import re
import unicodedata
from itertools import compress

import numpy as np
import pandas as pd
from pylatexenc.latexencode import unicode_to_latex

from boostprune.output.style import OWN_LATEX
from boostprune.study.render.markup import Cell, as_cell

TEXT_WIDTH = 345.0  # points
COLUMN_GAP = 4.0
DIGIT_WIDTHS = {"footnotesize": 4.25, "scriptsize": 3.99}  # in Computer Modern
PAGE_LINES = {"footnotesize": 46, "scriptsize": 55}  # which leaves room for a caption
BOLD = 1.16  # times as wide
_WIDTHS = {"±": 1.6, ".": 0.6} | dict.fromkeys("0123456789", 1.0)
_WIDTHS |= dict.fromkeys("×+%mwMW=<>", 1.7) | dict.fromkeys(" ,:-()fijlrt", 0.7)
_ESCAPES = {
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "[": "{[}",
    " ± ": r"$\pm$",
    "±": r"$\pm$",
    "×": r"$\times$",
    "−": "$-$",
    "g̃": r"$\tilde{g}$",
    **{character: f"\\{character}" for character in "&%$#_{}"},
}
_SPECIAL = re.compile("|".join([*map(re.escape, _ESCAPES), r"[^\x00-\x7f]"]))


def to_latex(table: pd.DataFrame, caption: str, label: str) -> str:
    """Render a table, leaving out its index.

    Text wraps and the type shrinks a little as they must. A table that is still too large continues
    in another, which repeats its first column and its headings.
    """
    rows = [[as_cell(value) for value in row] for row in [table.columns, *table.values]]
    for n_parts in range(1, max(table.shape[1], 2)):
        groups = np.array_split(np.arange(1, table.shape[1]), n_parts)
        parts = [[[row[0], *(row[place] for place in group)] for row in rows] for group in groups]
        if all(_fit(part)[2] for part in parts):
            break
    parts = [page for part in parts for page in _pages(part)]
    captions = [rf"\caption{{{_escape(caption)}}}\label{{tab:{label}}}"]
    captions += [rf"\tablename~\ref{{tab:{label}}}, continued.\par\smallskip"] * (len(parts) - 1)
    return "".join(map(_float, parts, captions))


def _pages(rows: list[list[Cell]]) -> list[list[list[Cell]]]:
    """Divide the rows, each part under the headings, so that no float is higher than a page."""
    size, widths, _ = _fit(rows)
    lengths = np.array([[_width(cell.text, cell.place) for cell in row] for row in rows])
    fills = lengths * DIGIT_WIDTHS[size] / widths.clip(1)
    lines = np.where(fills <= 1 + 1e-9, 1, np.ceil(fills * 1.15)).max(axis=1)  # lines end ragged
    pages = (np.cumsum(lines[1:]) - 1) // max(PAGE_LINES[size] - lines[0], 1)
    parts = [[rows[0], *compress(rows[1:], pages == page)] for page in np.unique(pages)]
    return parts or [rows]


def _float(rows: list[list[Cell]], caption: str) -> str:
    size, widths, _ = _fit(rows)
    sides = ["l", *"r" * (len(widths) - 1)]

    def show(cell: Cell, side: str, width: float) -> str:
        escaped = OWN_LATEX.get(cell.text) or _escape(cell.text)
        mean, *deviation = escaped.partition(r"$\pm$")
        # A line cannot break within an underline.
        underlined = " ".join(rf"\underline{{{word}}}" for word in mean.split(" "))
        mean = {1: rf"\textbf{{{mean}}}", 2: underlined}.get(cell.place, mean)
        text = mean + "".join(deviation)
        if _width(cell.text, cell.place) * DIGIT_WIDTHS[size] <= width + 1e-9:
            return text
        ragged = r"\raggedright" if side == "l" else r"\raggedleft"
        return rf"\parbox[t]{{{width:.1f}pt}}{{{ragged} {text}\strut}}"

    header, *body = (" & ".join(map(show, row, sides, widths)) + r" \\" for row in rows)
    lines = [
        rf"\begin{{table}}\centering\{size}\setlength{{\tabcolsep}}{{{COLUMN_GAP / 2}pt}}",
        caption,
        rf"\begin{{tabular}}{{@{{}}{''.join(sides)}@{{}}}}",
        *(r"\hline", header, r"\hline", *body, r"\hline"),
        r"\end{tabular}",
        r"\end{table}",
    ]
    return "\n".join(lines) + "\n"


def _escape(text: str) -> str:
    text = unicodedata.normalize("NFC", text)
    return _SPECIAL.sub(lambda match: _ESCAPES.get(match[0]) or _symbol(match[0]), text)


def _symbol(character: str) -> str:
    """A letter that plain LaTeX has no font for is shown by its number in Unicode."""
    command = unicode_to_latex(character, unknown_char_policy="ignore", unknown_char_warning=False)
    is_plain = command and not re.search(r"\\(cyr|CYR|guil|k\b|DH|dh|TH|th\b|DJ|dj|NG|ng)", command)
    return f"{{{command}}}" if is_plain else rf"\texttt{{U+{ord(character):04X}}}"


def _width(text: str, place: int = 0) -> float:
    """Estimate a text's width in digits, erring on the wide side. Only a mean is set bold."""
    mean, *deviation = (
        sum(_WIDTHS.get(letter, 1.5 if letter.isupper() else 1.05) for letter in part)
        for part in text.replace(" ± ", "±").partition("±")
    )
    return mean * (BOLD if place == 1 else 1) + sum(deviation)


def _widest_word(cell: Cell) -> float:
    """A line can break at a space or after a word's hyphen, but not around ±."""
    words = re.split(r" |(?<=[a-z]-)", cell.text.replace(" ± ", "±"))
    return max(_width(word, cell.place) for word in words)


def _fit(rows: list[list[Cell]]) -> tuple[str, np.ndarray, bool]:
    """Return the largest type at which every word fits its column, the widths, and if any does."""
    whole = np.array([[_width(cell.text, cell.place) for cell in row] for row in rows])
    least = np.max([[_widest_word(cell) for cell in row] for row in rows], axis=0)
    most = whole.max(axis=0)
    body = np.maximum(least, whole[1:].max(axis=0, initial=0))
    room = TEXT_WIDTH - COLUMN_GAP * (len(least) - 1)
    # Wrap the headings before any other cell.
    tries = [(size, body, most) for size in DIGIT_WIDTHS] + [("scriptsize", least, body)]
    fitting = [one for one in tries if one[1].sum() * DIGIT_WIDTHS[one[0]] <= room]
    size, low, high = (fitting or tries[-1:])[0]
    spare = max(room / DIGIT_WIDTHS[size] - 0.2 - low.sum(), 0)
    share = min(spare / max((high - low).sum(), 1e-9), 1)
    return size, (low + share * (high - low)) * DIGIT_WIDTHS[size], bool(fitting)
