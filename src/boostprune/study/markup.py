"""Tables as Markdown and LaTeX."""

import re
from dataclasses import dataclass

import pandas as pd

_LATEX = {
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "[": "{[}",
    "±": r"$\pm$",
    "×": r"$\times$",
    "λ": r"$\lambda$",
    "ε": r"$\varepsilon$",
    "−": "$-$",
    "g̃": r"$\tilde{g}$",
    **{character: f"\\{character}" for character in "&%$#_{}"},
}
_LATEX_SPECIAL = re.compile("|".join(map(re.escape, _LATEX)))


@dataclass(frozen=True)
class Cell:
    """Text with its place in the row: 1 is set bold and 2 underlined."""

    text: str
    place: int = 0


def ranked_cells(means: pd.DataFrame, deviations: pd.DataFrame | None = None) -> pd.DataFrame:
    """Format at two decimals, and mark each row's lowest and second lowest as printed."""
    text = means.map("{:.2f}".format)
    places = text.astype(float).rank(axis=1, method="dense").fillna(0).astype(int)
    if deviations is not None:
        text = text + deviations.map(lambda sd: "" if pd.isna(sd) else f" ± {sd:.2f}")
    cells = {name: list(map(Cell, text[name], places[name])) for name in means}
    return pd.DataFrame(cells, index=means.index)


def to_markdown(table: pd.DataFrame, caption: str = "") -> str:
    """Render a table, leaving out its index."""

    def show(value: object) -> str:
        cell = _cell(value)
        text = re.sub(r"([\\`*|<>\[\]$&~]|\b_|_\b)", r"\\\1", cell.text)
        return {1: f"**{text}**", 2: f"<ins>{text}</ins>"}.get(cell.place, text)

    rows = [map(show, table), ["---"] * table.shape[1], *(map(show, row) for row in table.values)]
    body = "".join(f"| {' | '.join(row)} |\n" for row in rows)
    return f"{show(caption)}\n\n{body}" if caption else body


def to_latex(table: pd.DataFrame, caption: str) -> str:
    """Render a table that needs no package."""

    def show(value: object) -> str:
        cell = _cell(value)
        text = _LATEX_SPECIAL.sub(lambda match: _LATEX[match[0]], cell.text)
        return {1: rf"\textbf{{{text}}}", 2: rf"\underline{{{text}}}"}.get(cell.place, text)

    header, *rows = (" & ".join(map(show, row)) + r" \\" for row in [table.columns, *table.values])
    lines = [
        r"\begin{table}\centering\footnotesize",
        rf"\caption{{{show(caption)}}}",
        rf"\begin{{tabular}}{{l{'r' * (table.shape[1] - 1)}}}",
        *(r"\hline", header, r"\hline", *rows, r"\hline"),
        r"\end{tabular}",
        r"\end{table}",
    ]
    return "\n".join(lines) + "\n"


def _cell(value: object) -> Cell:
    if isinstance(value, Cell):
        return value
    if pd.isna(value):
        return Cell("")
    return Cell(f"{value:.2f}" if isinstance(value, float) else " ".join(str(value).split()))
