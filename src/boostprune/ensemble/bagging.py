"""Bagging (Algorithm 1) and subbagging."""

from collections.abc import Iterator

import numpy as np

from boostprune.ensemble.cart.trainer import Cart
from boostprune.ensemble.tree import Tree


def bag(cart: Cart, rng: np.random.Generator, *, replace: bool) -> Iterator[tuple[Tree, float]]:
    """Yield trees of equal vote, each on a bootstrap sample or on half the rows."""
    n_rows = len(cart.y)
    while True:
        drawn = rng.choice(n_rows, size=n_rows if replace else (n_rows + 1) // 2, replace=replace)
        copies = np.bincount(drawn, minlength=n_rows).astype(np.float64)
        yield cart.fit(copies, rng, drawn=True), 1.0
