"""LaTeX tables that fit the text width of an `article` and need no package."""

import re

import numpy as np
import pandas as pd

from boostprune.study.render.markup import Cell, as_cell

TEXT_WIDTH = 345.0  # points
COLUMN_GAP = 5.0
DIGIT_WIDTHS = {"footnotesize": 4.25, "scriptsize": 3.99, "tiny": 3.41}  # in Computer Modern
BOLD = 1.16  # times as wide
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
    "λ": r"$\lambda$",
    "ε": r"$\varepsilon$",
    "−": "$-$",
    "g̃": r"$\tilde{g}$",
    **{character: f"\\{character}" for character in "&%$#_{}"},
}
_SPECIAL = re.compile("|".join(map(re.escape, _ESCAPES)))


def to_latex(table: pd.DataFrame, caption: str, label: str) -> str:
    """Render a table, leaving out its index. Text wraps and the type shrinks as they must."""
    rows = [[as_cell(value) for value in row] for row in [table.columns, *table.values]]
    size, widths = _fit(rows)
    sides = ["l", *"r" * (table.shape[1] - 1)]

    def show(cell: Cell, side: str, width: float) -> str:
        text = _escape(cell.text)
        fits = _width(cell.text, cell.place) * DIGIT_WIDTHS[size] <= width + 1e-9
        # An underline cannot be broken, so it then leaves out the deviation.
        marked, *rest = [text] if fits else text.partition(r"$\pm$")
        marks = {1: rf"\textbf{{{text}}}", 2: rf"\underline{{{marked}}}{''.join(rest)}"}
        text = marks.get(cell.place, text)
        if fits:
            return text
        text = text.replace(r"$\pm$", r"\allowbreak$\pm$")
        ragged = r"\raggedright" if side == "l" else r"\raggedleft"
        return rf"\parbox[t]{{{int(width)}pt}}{{{ragged} {text}\strut}}"

    header, *body = (" & ".join(map(show, row, sides, widths)) + r" \\" for row in rows)
    lines = [
        rf"\begin{{table}}\centering\{size}\setlength{{\tabcolsep}}{{{COLUMN_GAP / 2}pt}}",
        rf"\caption{{{_escape(caption)}}}\label{{tab:{label}}}",
        rf"\begin{{tabular}}{{@{{}}{''.join(sides)}@{{}}}}",
        *(r"\hline", header, r"\hline", *body, r"\hline"),
        r"\end{tabular}",
        r"\end{table}",
    ]
    return "\n".join(lines) + "\n"


def _escape(text: str) -> str:
    return _SPECIAL.sub(lambda match: _ESCAPES[match[0]], text)


def _width(text: str, place: int = 0) -> float:
    """Estimate a text's width in digits, erring on the wide side."""

    def one(character: str) -> float:
        if character in "±×+%mwMW=<>":
            return 2.5 if character == "±" else 1.7  # ± comes with its spaces
        return 1.5 if character.isupper() else 0.7 if character in " .,:-()fijlrt" else 1.05

    return sum(map(one, text.replace(" ± ", "±"))) * (BOLD if place == 1 else 1)


def _widest_word(cell: Cell, plus_minus: str = "±") -> float:
    """A line can break at a space or after a word's hyphen, and before ± as a last resort."""
    words = re.split(r" |(?<=[a-z]-)", cell.text.replace(" ± ", plus_minus))
    return max(_width(word, cell.place) for word in words)


def _fit(rows: list[list[Cell]]) -> tuple[str, np.ndarray]:
    """Return the largest type at which every word fits its column, and the columns' widths."""
    whole = np.array([[_width(cell.text, cell.place) for cell in row] for row in rows])
    least = np.max([[_widest_word(cell) for cell in row] for row in rows], axis=0)
    most = whole.max(axis=0)
    body = np.maximum(least, whole[1:].max(axis=0, initial=0))
    room = TEXT_WIDTH - COLUMN_GAP * (len(least) - 1)
    # Wrap the headings before any other cell, and both before the type gets tiny.
    *readable, smallest = DIGIT_WIDTHS
    tries = [(size, body, most) for size in readable]
    tries += [(size, least, body) for size in (readable[-1], smallest)]
    halves = np.max([[_widest_word(cell, " ±") for cell in row] for row in rows], axis=0)
    tries += [(size, halves, body) for size in (readable[-1], smallest)]
    size, low, high = next(
        (one for one in tries if one[1].sum() * DIGIT_WIDTHS[one[0]] <= room), tries[-1]
    )
    spare = max(room / DIGIT_WIDTHS[size] - low.sum(), 0)
    share = min(spare / max((high - low).sum(), 1e-9), 1)
    return size, (low + share * (high - low)) * DIGIT_WIDTHS[size]
