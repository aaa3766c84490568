"""Choosing k from scores on rows that neither trained nor selected the members."""

from collections.abc import Mapping

import numpy as np

GRID_POINTS = 24


def candidate_sizes(n_members: int, ordered: bool) -> list[int]:
    """Return every size if one ordering serves them all, and otherwise a geometric grid."""
    if ordered or n_members <= GRID_POINTS:
        return list(range(1, n_members + 1))
    odd = np.geomspace(1, n_members, GRID_POINTS).astype(int) | 1
    return sorted({*odd[odd < n_members].tolist(), n_members})


def is_sufficient(score: float, full_score: float, tolerance: float) -> bool:
    """Return whether a score is within `tolerance` of the full ensemble's, up to rounding."""
    return score >= full_score - tolerance - 1e-12


def smallest_sufficient(scores: Mapping[int, float], full_score: float, tolerance: float) -> int:
    """Return the smallest size that scores within `tolerance` of the full ensemble."""
    sufficient = [k for k, score in scores.items() if is_sufficient(score, full_score, tolerance)]
    return min(sufficient, default=max(scores))
