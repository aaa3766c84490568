"""Critical-difference diagrams (Demšar, 2006)."""

import math
from collections.abc import Sequence

from matplotlib.figure import Figure

from boostprune.study import style
from boostprune.study.statistics import Ranking


def joining_bars(ranks: Sequence[float], critical_difference: float) -> list[tuple[float, float]]:
    """Return the ends of each largest group of methods that the test cannot tell apart."""
    ranks = sorted(ranks)
    bars, reach = [], 0
    for first, low in enumerate(ranks):
        last = sum(rank - low <= critical_difference for rank in ranks) - 1
        if last > max(first, reach):
            bars.append((low, ranks[last]))
            reach = last
    return bars


def cd_diagram(ranking: Ranking, title: str) -> Figure:
    """Draw mean ranks on an axis, best on the left. Without a test there are no bars."""
    ranks = ranking.mean_ranks.sort_values(kind="stable")
    m, cd = len(ranks), ranking.critical_difference
    bars = [] if ranking.note else joining_bars(list(ranks), cd)
    if ranking.iman_davenport_p >= ranking.significance:  # then no pair may be called different
        bars = [(ranks.min(), ranks.max())]
    first_label, half = 0.9 + 0.4 * len(bars), math.ceil(m / 2)
    depth, margin = first_label + half, 0.04 * m
    figure, ((axes,),) = style.panels(1, 1, (8, 1.2 + 0.24 * depth))
    axes.set(xlim=(1 - margin, m + margin), ylim=(depth, -2.6))
    axes.axis("off")
    axes.plot([1, m], [0, 0], color="black", lw=1)
    for tick in range(1, m + 1):
        axes.plot([tick, tick], [0, -0.2], color="black", lw=1)
    for tick in range(1, m + 1, math.ceil(m / 12)):  # more labels would collide
        axes.text(tick, -0.35, str(tick), ha="center", va="bottom")
    for place, (method, rank) in enumerate(ranks.items()):
        left = place < half
        edge = 1 - margin if left else m + margin
        height = first_label + (place if left else m - 1 - place)
        axes.plot([rank, rank, edge], [0, height, height], color=style.colour(method))
        text = f" {style.label(method)} ({rank:.2f}) "
        axes.text(edge, height, text, ha="right" if left else "left", va="center")
    for row, (low, high) in enumerate(bars):
        ends = [low - margin / 6, high + margin / 6]
        axes.plot(
            ends, [0.5 + 0.4 * row] * 2, color="black", lw=3.5, gid="bar", solid_capstyle="butt"
        )
    if not ranking.note:
        axes.plot([1, 1 + cd], [-1.6, -1.6], color="black", marker="|")
        axes.text(1, -1.85, f"CD = {cd:.2f}", va="bottom")
    finding = ranking.note or f"Iman-Davenport p = {ranking.iman_davenport_p:.2g}"
    figure.suptitle(f"{title}: mean rank on {ranking.n_datasets} datasets\n{finding}", size=10)
    return figure
