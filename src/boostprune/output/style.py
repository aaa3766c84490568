"""One name, colour and marker per method, in every table and figure."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from matplotlib.figure import Figure

# The colours are Okabe and Ito's, which colour-blind readers can tell apart.
_LOOKS = {
    "full": ("Full pool", "#000000", ""),
    "early_stopping": ("Early stopping", "#8C8C8C", "x"),
    "greedy": ("Greedy", "#E69F00", "o"),
    "sdp": ("SDP", "#0072B2", "s"),
    "genetic": ("Genetic", "#009E73", "^"),
    "annealing": ("Annealing", "#D55E00", "v"),
    "exact": ("Exact", "#CC79A7", "+"),
    "tabu": ("Tabu", "#56B4E9", "D"),
}
# Paul Tol's colours, for the pruners that `boostprune compare` shows by default and the rest.
_LOOKS |= {
    "smooth_margin": ("Smooth margin", "#882255", "P"),
    "caruana": ("Caruana", "#999933", "X"),
    "hill_climb": ("Hill climb", "#117733", "*"),
}
# The shrinking study.
_LOOKS |= {
    "shrink": ("Shrunk", "#0072B2", "o"),
    "shrink_free": ("Shrunk, free form", "#56B4E9", "D"),
    "retrained": ("Retrained small", "#D55E00", "s"),
    "rgf": ("RGF", "#882255", "P"),
    "imitator": ("Small imitator", "#E69F00", "^"),
    "tree_selection": ("Selected trees", "#009E73", "v"),
    "early_vote": ("Early vote", "#332288", "*"),
    "first_rounds": ("First rounds", "#8C8C8C", "x"),
}
OWN_LABELS: dict[str, str] = {}  # a study's own names for methods
_SYMBOLS = ("k", "T", "n")
OWN_LATEX: dict[str, str] = {}  # by such a name, what the user marked as its LaTeX
_OTHERS: list[str] = []  # the methods without a look of their own, in the order of their colours
_OTHER_COLOURS = (
    "#332288",
    "#AA4499",
    "#44AA99",
    "#661100",
    "#6699CC",
    "#CC6677",
    "#DDCC77",
    "#555555",
)
OTHER = _OTHER_COLOURS[0]
RC = {
    "font.size": 10,
    "axes.titlesize": 10,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "legend.frameon": False,
    "lines.markersize": 4,
    "lines.linewidth": 1.3,
    "pdf.fonttype": 42,
    "text.parse_math": False,  # a dollar sign in a name stays one
    "axes.formatter.use_mathtext": False,
}


def set_own_methods(methods: list[str], labels: dict[str, Any]) -> None:
    """Give a study's plugins the same colours in all figures, and its methods their names.

    A label is a text, or else has a `text` and its `latex`.
    """
    _OTHERS[:] = methods
    OWN_LABELS.clear()
    OWN_LATEX.clear()
    for method, given in labels.items():
        OWN_LABELS[method] = given["text"] if isinstance(given, dict) else given
        if isinstance(given, dict):
            OWN_LATEX[given["text"]] = given["latex"]


def label(method: str) -> str:
    """Return the name to print for a method or a column."""
    if method in OWN_LABELS or method in _SYMBOLS:
        return OWN_LABELS.get(method, method)
    return _LOOKS[method][0] if method in _LOOKS else method.replace("_", " ").capitalize()


def colour(method: str) -> str:
    """Return the method's colour."""
    if method in _LOOKS:
        return _LOOKS[method][1]
    if method not in _OTHERS:
        _OTHERS.append(method)
    return _OTHER_COLOURS[_OTHERS.index(method) % len(_OTHER_COLOURS)]


def line(method: str) -> dict[str, Any]:
    """Return the arguments that make `plot` draw this method."""
    marker = _LOOKS[method][2] if method in _LOOKS else "*"
    dashes = "--" if method == "full" else "-"
    return {"label": label(method), "color": colour(method), "marker": marker, "ls": dashes}


def band(axes: Any, x: Any, y: Any, ends: tuple[Any, Any], look: dict[str, Any]) -> None:
    """Draw a curve, and shade what lies between two ends."""
    axes.plot(x, y, **look)
    axes.fill_between(x, *ends, color=look["color"], alpha=0.12, linewidth=0)


def in_order(methods: Iterable[str]) -> list[str]:
    """Sort as the thesis's columns are, with other methods after them."""
    present = set(methods)
    return [method for method in _LOOKS if method in present] + sorted(present - set(_LOOKS))


def panels(
    rows: int, columns: int, size: tuple[float, float], **shared: Any
) -> tuple["Figure", Any]:
    """Return a figure and its two-dimensional array of axes."""
    from matplotlib.figure import Figure  # slow to import, and tables do without it

    figure = Figure(figsize=size, layout="constrained")
    return figure, figure.subplots(rows, columns, squeeze=False, **shared)


def legend_below(figure: "Figure", columns: int = 7) -> None:
    """Give the figure one legend with each label once, in as many of the columns as fit."""
    entries = {
        text: handle
        for axes in figure.axes
        for handle, text in zip(*axes.get_legend_handles_labels(), strict=True)
    }
    for count in range(min(columns, len(entries)), 0, -1):
        legend = figure.legend(entries.values(), entries, loc="outside lower center", ncols=count)
        if count == 1 or legend.get_window_extent().width <= figure.bbox.width:
            return
        legend.remove()


def plain_log_axes(axes: Any, which: str = "xy") -> None:
    """Make axes logarithmic with labels such as 0.01, since mathematical text is off."""
    for name in which:
        getattr(axes, f"set_{name}scale")("log")
        getattr(axes, f"{name}axis").set_major_formatter("{x:g}")
        getattr(axes, f"{name}axis").set_minor_formatter("")
