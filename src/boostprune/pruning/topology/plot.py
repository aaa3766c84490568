"""Draw an ensemble's topology graph."""

from typing import Any

import numpy as np

NEIGHBOURS = 3


def plot_topology(similarity: Any, kept: Any = (), ax: Any = None) -> Any:
    """Place similar members close together, join each to its nearest three, and mark `kept`.

    Parameters
    ----------
    similarity : array-like of shape (members, members)
        W, from `topology_matrix`.
    kept : array-like of int
        Such as `Selection.indices`.
    ax : matplotlib Axes, optional

    Returns
    -------
    matplotlib Axes
    """
    if ax is None:
        import matplotlib.pyplot as plt

        ax = plt.subplots(layout="constrained")[1]
    weights = np.asarray(similarity, dtype=float)
    n = len(weights)
    centred = weights - weights.mean(axis=0) - weights.mean(axis=1)[:, None] + weights.mean()
    spreads, axes = np.linalg.eigh(np.pad(centred, (0, 1)))  # kernel PCA; padded for one member
    places = _spread_out((axes * np.sqrt(spreads.clip(0)))[:n, :-3:-1])
    for member, row in enumerate(weights - 2 * np.eye(n)):
        for other in np.argsort(-row)[: min(NEIGHBOURS, n - 1)]:
            ax.plot(*places[[member, other]].T, color="0.7", lw=0.3 + 2 * row[other], zorder=1)
    is_kept = np.isin(np.arange(n), kept)
    for marked, name, fill in ((is_kept, "Kept", "#E69F00"), (~is_kept, "Pruned", "white")):
        ax.scatter(*places[marked].T, s=220, c=fill, edgecolors="black", label=name, zorder=2)
    for member, place in enumerate(places):
        ax.text(*place, str(member), ha="center", va="center", size=8)
    ax.legend(loc="upper center", bbox_to_anchor=(0.5, 0), ncols=2, markerscale=0.7, frameon=False)
    ax.margins(0.08)
    ax.axis("off")
    return ax


def _spread_out(places: np.ndarray) -> np.ndarray:
    """Push apart members that would hide each other."""
    turns = np.arange(len(places))
    places = places / np.maximum(np.ptp(places, axis=0), 1e-9)
    places += 1e-4 * np.column_stack([np.cos(turns), np.sin(turns)])
    room = min(0.09, 0.6 / np.sqrt(len(places)))
    for _ in range(100):
        offsets = places[:, None] - places
        lengths = np.linalg.norm(offsets, axis=2, keepdims=True) + 1e-12
        places += 0.3 * (offsets / lengths * (room - lengths).clip(0)).sum(axis=1)
    return places
