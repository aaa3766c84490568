"""What a pruner proposes, and what `select` returns."""

from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class Proposal:
    """A pruner's answer when a plain array of members is not enough."""

    members: np.ndarray
    lower_bound: float | None = None
    proven: bool = False
    weights: np.ndarray | None = None


@dataclass(frozen=True, eq=False)
class Selection:
    """The k members to keep.

    Attributes
    ----------
    indices : ndarray of shape (k,)
        Ascending positions in the pool.
    objective : float
        Their g̃, with the penalty if there is one.
    proven : bool
        Whether it is proven that no subset of this size has a lower objective.
    lower_bound : float or None
        No subset of this size has a lower objective.
    order : ndarray of shape (k,) or None
        The same members in the order of choice, if every prefix is this method's selection.
    weights : ndarray of shape (k,) or None
        Vote weights that go with `indices`, if the method fits its own.
    """

    indices: np.ndarray
    objective: float
    proven: bool = False
    lower_bound: float | None = None
    order: np.ndarray | None = None
    weights: np.ndarray | None = None
