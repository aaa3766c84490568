"""Critical-difference diagrams (Demšar, 2006)."""

import math

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator
from matplotlib.transforms import offset_copy

from boostprune.output import style
from boostprune.study.render.captions import counted
from boostprune.study.statistics.comparisons import Ranking


def cd_diagram(ranking: Ranking, title: str) -> Figure:
    """Draw mean ranks on an axis, best on the left. Without a test there are no bars."""
    from scikit_posthocs import critical_difference_diagram  # slow to import

    methods = list(ranking.mean_ranks.index)
    labels = [style.label(method) for method in methods]

    def are_joined(one: str, other: str) -> bool:
        differ = ranking.worse(one, other) or ranking.worse(other, one)
        return one == other or not (differ or ranking.note)

    # The library reads p-values, and joins the pairs whose p is high.
    joined = pd.DataFrame([[are_joined(a, b) for a in methods] for b in methods], labels, labels)
    figure, ((axes,),) = style.panels(1, 1, (8, 2.3 + 0.3 * math.ceil(len(methods) / 2)))
    artists = critical_difference_diagram(
        ranking.mean_ranks.set_axis(labels),
        joined.astype(float),
        ax=axes,
        label_fmt_left="{label} ({rank:.2f}) ",
        label_fmt_right=" ({rank:.2f}) {label}",
        color_palette=dict(zip(labels, map(style.colour, methods), strict=True)),
        crossbar_props={"linewidth": 3.5, "solid_capstyle": "butt", "marker": "|", "gid": "bar"},
    )
    for text in artists["labels"]:  # the lighter colours are hard to read
        text.set_color("black")
    axes.spines["top"].set_visible(True)
    axes.xaxis.set_major_locator(MaxNLocator(8, steps=[1, 2, 5, 10]))
    if not ranking.note:
        _draw_ruler(axes, ranking.critical_difference)
    # The ruler can be longer than the range of ranks.
    left, right = axes.get_xlim()
    first, last = max(left, 1), min(right, len(methods))
    axes.set_xticks([tick for tick in axes.get_xticks() if first <= tick <= last])
    axes.spines["top"].set_bounds(first, last)
    finding = ranking.note or (
        f"{ranking.test}: p = {ranking.iman_davenport_p:.2g} "
        f"(Friedman's χ²: p = {ranking.friedman_p:.2g}); "
        f"Nemenyi's CD = {ranking.critical_difference:.2f}"
    )
    datasets = counted(ranking.n_datasets, "dataset")
    figure.suptitle(f"{title}: mean rank on {datasets}\n{finding}", size=10)
    return figure


def _draw_ruler(axes: Axes, length: float) -> None:
    """Show the critical difference above the axis, from its left end."""
    left, right = axes.get_xlim()
    axes.set_xlim(left, max(right, left + length))
    above = offset_copy(axes.get_xaxis_transform(), axes.figure, y=28, units="points")  # type: ignore[arg-type]
    look = {"color": "black", "marker": "|", "ms": 7, "clip_on": False, "gid": "ruler"}
    axes.plot([left, left + length], [1, 1], transform=above, scaley=False, **look)  # type: ignore[arg-type]
    axes.annotate(
        "CD",
        (left + length / 2, 1),
        (0, 3),
        above,
        "offset points",
        ha="center",
        annotation_clip=False,
    )
