"""The HTML page of a comparison. It holds its own plots, and runs no script."""

import base64
import io
import warnings
from pathlib import Path
from typing import Any

import jinja2
import matplotlib.style
import numpy as np
from matplotlib.figure import Figure

from boostprune.output import style

PLOTTED_ROWS, PLOTTED_GROUPS, LABEL_LENGTH, BLUE = 3000, 30, 30, "#0072B2"


def page(comparison: Any) -> str:
    """Return the page for one output."""
    return _filled([(None, comparison, _plots(comparison))], None, comparison.verdicts)


def page_of_outputs(several: Any) -> str:
    """Return the page for several outputs."""
    sections = [(name, own, _plots(own)) for name, own in several.outputs.items()]
    return _filled(sections, several.shown_outputs(), several.verdicts)


def _filled(sections: list[tuple], overview: Any, verdicts: tuple) -> str:
    """Fill in the template, which escapes all text."""
    template = Path(__file__).with_name("page.html.j2").read_text("utf-8")
    environment = jinja2.Environment(autoescape=True, undefined=jinja2.StrictUndefined)
    return environment.from_string(template).render(
        sections=sections, overview=overview, verdicts=verdicts
    )


def _plots(comparison: Any) -> dict[str, str]:
    # A group's name may have letters that the plots' font lacks. The tables have them.
    with matplotlib.style.context(["default", style.RC]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph")
        plots = {"rows": _image(_rows_figure(comparison))} if comparison.has_moves else {}
        if comparison.has_moves and len(comparison.changes) > 1:
            plots["groups"] = _image(_groups_figure(comparison))
    return plots


def _rows_figure(comparison: Any) -> Figure:
    rows = comparison.rows
    figure, ((pairs, changes),) = style.panels(1, 2, (9, 3.6))
    some = rows.iloc[:: len(rows) // PLOTTED_ROWS + 1]
    pairs.plot(some["before"], some["after"], ".", color=BLUE, alpha=0.3, ms=3)
    pairs.axline((rows["before"].median(),) * 2, slope=1, color="black", lw=0.8)
    pairs.set(xlabel="Before", ylabel="After", title=f"The {comparison.quantity}"[:60])
    # With zero in it, the range has room for the bins even if all rows change alike.
    ends = min(rows["change"].min(), 0), max(rows["change"].max(), 0)
    changes.hist(rows["change"], 60, range=ends, color=BLUE)
    changes.axvline(0, color="black", lw=0.8)
    changes.set(xlabel="After − before", ylabel="Rows", title="Its change")
    style.plain_log_axes(changes, "y")
    return figure


def _groups_figure(comparison: Any) -> Figure:
    groups = comparison.changes.iloc[1:].nlargest(PLOTTED_GROUPS, "rows")[::-1]
    figure, ((axes,),) = style.panels(1, 1, (9, 1.1 + 0.25 * len(groups)))
    places = np.arange(len(groups))
    axes.axvline(0, color="black", lw=0.8)
    axes.hlines(places, groups["change_5%"], groups["change_95%"], BLUE, lw=1)
    axes.hlines(places, groups["change_25%"], groups["change_75%"], BLUE, lw=5)
    axes.plot(groups["mean_change"], places, "o", color="black")
    axes.set_yticks(places, [" ".join(name.split())[:LABEL_LENGTH] for name in groups["group"]])
    axes.set(xlabel="After − before", ylim=(-0.6, len(groups) - 0.4))
    return figure


def _image(figure: Figure) -> str:
    figure.savefig(content := io.BytesIO(), format="png", dpi=130)
    return f"data:image/png;base64,{base64.b64encode(content.getvalue()).decode()}"
