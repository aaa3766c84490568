"""Matrices whose sum over a subset of size k is k² times a squared error of its average."""

from collections.abc import Iterator
from typing import Protocol

import numpy as np

from boostprune.pruning.objective import row_blocks


class Outputs(Protocol):
    """The part of a `Problem` that the products need. A regression's cost is made from it."""

    n_members: int
    is_regression: bool
    y: np.ndarray
    member_weights: np.ndarray | None
    row_weights: np.ndarray | None
    out_of_bag: np.ndarray | None

    @property
    def classes(self) -> np.ndarray:
        """The sorted labels."""

    @property
    def y_codes(self) -> np.ndarray:
        """The true labels as positions in `classes`."""

    def outputs_on(self, rows: slice) -> np.ndarray:
        """Return every member's output on some rows, shaped (members, rows, columns)."""


def residual_products(problem: Outputs) -> np.ndarray:
    """Return the mean products of two members' errors, for a Brier score or squared error."""
    return _mean_products(problem, from_whole=False)


def departure_products(problem: Outputs) -> np.ndarray:
    """Return the mean products of two members' departures from the whole ensemble's output."""
    return _mean_products(problem, from_whole=True)


def _mean_products(problem: Outputs, from_whole: bool) -> np.ndarray:
    """Return for every two members their mean product, over the rows on which both vote."""
    products = np.zeros((problem.n_members,) * 2)
    shared = np.zeros((1, 1) if problem.out_of_bag is None else products.shape)
    for rows, outputs in _output_blocks(problem):
        votes_on = np.ones((1, outputs.shape[1]))
        if problem.out_of_bag is not None:
            votes_on = 1.0 * problem.out_of_bag[:, rows]
        outputs -= _whole(problem, outputs, votes_on) if from_whole else _truth(problem, rows)
        scale = votes_on * (1 if problem.row_weights is None else problem.row_weights[rows] ** 0.5)
        outputs *= scale[:, :, None]
        flat = outputs.reshape(len(outputs), -1)
        for members in row_blocks(len(flat), 8 * len(flat)):
            products[members] += flat[members] @ flat.T
        shared += scale @ scale.T
    return np.divide(products, shared, out=products, where=shared > 0)


def _output_blocks(problem: Outputs) -> Iterator[tuple[slice, np.ndarray]]:
    width = 1 if problem.is_regression else len(problem.classes)
    for rows in row_blocks(len(problem.y), problem.n_members * width):
        yield rows, problem.outputs_on(rows)


def _truth(problem: Outputs, rows: slice) -> np.ndarray:
    if problem.is_regression:
        return problem.y[rows, None]
    return problem.y_codes[rows, None] == np.arange(len(problem.classes))


def _whole(problem: Outputs, outputs: np.ndarray, votes_on: np.ndarray) -> np.ndarray:
    weights = np.ones(len(outputs)) if problem.member_weights is None else problem.member_weights
    say = weights[:, None] * votes_on
    mass = say.sum(axis=0)
    return np.einsum("mr,mrc->rc", say, outputs) / np.where(mass > 0, mass, 1)[:, None]
