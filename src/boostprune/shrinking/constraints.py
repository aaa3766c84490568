"""The structure that a shrunk model keeps: the original's, and what the user asks for."""

from typing import Any

from boostprune.shrinking.monotone import signs_by_column
from boostprune.shrinking.rows import Rows
from boostprune.shrinking.solver.settings import Limits
from boostprune.trees import structure


def find_limits(rows: Rows, monotone: Any, max_depth: int | None, max_trees: int | None) -> Limits:
    """Take constraints from the model. Where it does not say, keep all that its trees obey."""
    form, used = rows.reader.format, set(rows.reader.used.tolist())
    original = form.tree_sum
    kept = structure.monotone_columns(original) if form.monotone is None else form.monotone
    asked = signs_by_column(rows, monotone)
    signs = {column: sign for column, sign in (kept | asked).items() if sign and column in used}
    if any(kept.get(column) != sign for column, sign in signs.items()):
        kept = kept | structure.monotone_columns(original)
    if max_trees is not None and max_trees < original.n_groups:
        raise ValueError(
            f"max_trees must be at least {original.n_groups}, for a tree of each class."
        )
    return Limits(
        depth=max_depth or original.depth,
        trees=max_trees,
        monotone=signs,
        keeps_monotone=signs.items() <= kept.items(),
        groups=form.interactions or [],
        partners=structure.partners(original) if form.interactions is None else None,
    )
