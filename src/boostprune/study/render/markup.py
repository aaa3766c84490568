"""Tables as Markdown and HTML."""

import html
import re
from dataclasses import dataclass

import pandas as pd

NARROW_COLUMNS = 3  # a table with more is set as one card per row on a phone


@dataclass(frozen=True)
class Cell:
    """Text with its place in the row: 1 is set bold and 2 underlined."""

    text: str
    place: int = 0


def ranked_cells(
    means: pd.DataFrame,
    deviations: pd.DataFrame | None = None,
    decimals: int = 2,
    is_loss: bool = True,
) -> pd.DataFrame:
    """Format the means, and mark each row's best and second best as printed."""
    text = means.map(lambda mean: f"{mean:.{decimals}f}")
    places = (
        text.astype(float).rank(axis=1, method="dense", ascending=is_loss).fillna(0).astype(int)
    )
    if deviations is not None:
        text = text + deviations.map(lambda sd: "" if pd.isna(sd) else f" ± {sd:.{decimals}f}")
    cells = {name: list(map(Cell, text[name], places[name])) for name in means}
    return pd.DataFrame(cells, index=means.index)


def to_markdown(table: pd.DataFrame, caption: str = "") -> str:
    """Render a table, leaving out its index."""

    def show(value: object) -> str:
        cell = as_cell(value)
        text = re.sub(r"([\\`*|<>\[\]$&~]|\b_|_\b)", r"\\\1", cell.text)
        return {1: f"**{text}**", 2: f"<ins>{text}</ins>"}.get(cell.place, text)

    rows = [map(show, table), ["---"] * table.shape[1], *(map(show, row) for row in table.values)]
    body = "".join(f"| {' | '.join(row)} |\n" for row in rows)
    return f"{show(caption)}\n\n{body}" if caption else body


def to_html(table: pd.DataFrame, caption: str = "") -> str:
    """Render a table, leaving out its index. Each cell carries its heading, for narrow screens."""

    def show(value: object) -> str:
        cell = as_cell(value)
        text = html.escape(cell.text).replace(" ± ", " ±&nbsp;")
        return {1: f"<b>{text}</b>", 2: f"<u>{text}</u>"}.get(cell.place, text)

    def data(heading: str, value: object) -> str:
        return f'<td data-label="{heading}">{show(value)}</td>'

    headings = [show(name) for name in table]
    lines = [
        f'<table class="{"wide" if len(headings) > NARROW_COLUMNS else "narrow"}">',
        *[f"<caption>{show(caption)}</caption>"] * bool(caption),
        f"<thead><tr>{''.join(f'<th>{heading}</th>' for heading in headings)}</tr></thead>",
        *(f"<tr>{''.join(map(data, headings, row))}</tr>" for row in table.astype(object).values),
        "</table>",
    ]
    return "\n".join(lines) + "\n"


def as_cell(value: object) -> Cell:
    """Return any value as it is printed."""
    if isinstance(value, Cell):
        return value
    if pd.isna(value):
        return Cell("")
    return Cell(f"{value:.2f}" if isinstance(value, float) else " ".join(str(value).split()))
