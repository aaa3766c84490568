"""The structure that a shrunk model keeps: the original's, and what the user asks for."""

from collections.abc import Mapping
from typing import Any

from boostprune.core.names import unknown_name
from boostprune.shrinking.rows import Rows
from boostprune.shrinking.solver.settings import Limits
from boostprune.trees import structure


def feature_names(rows: Rows) -> list:
    """Return the names of the features that the trees' model takes, or else their positions."""
    form = rows.reader.format
    given = list(getattr(rows.inner, "columns", ()))
    is_fitting = len(given) == form.n_features and (
        not form.feature_names or given[0] not in form.feature_names[1:]
    )
    return given if is_fitting else form.feature_names or list(range(form.n_features))


def find_limits(rows: Rows, monotone: Any, max_depth: int | None, max_trees: int | None) -> Limits:
    """Take constraints from the model. Where it does not say, keep all that its trees obey."""
    form, used = rows.reader.format, set(rows.reader.used.tolist())
    original = form.tree_sum
    kept = structure.monotone_columns(original) if form.monotone is None else form.monotone
    asked = _by_column(rows, monotone)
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


def _by_column(rows: Rows, monotone: Any) -> dict[int, int]:
    if monotone is None:
        return {}
    form, names = rows.reader.format, feature_names(rows)
    if not isinstance(monotone, Mapping):
        if len(monotone) != len(names):
            raise ValueError(
                f"monotone must be a dict, or have a sign for each of {len(names)} features."
            )
        monotone = dict(zip(names, monotone, strict=True))
    if form.classes is not None and len(form.classes) > 2:
        raise ValueError(
            "monotone is for a regressor or two classes. With more, nothing is to rise."
        )
    categorical = {t.feature[node] for t in form.tree_sum.trees for node in t.categories}
    signs = {}
    for name, sign in monotone.items():
        is_position = name in range(len(names))
        if name not in names and not is_position:
            raise ValueError(unknown_name("feature in monotone", name, names))
        if sign not in (-1, 0, 1):
            raise ValueError(f"monotone takes 1, -1 or 0 for a feature, but {name!r} has {sign!r}.")
        feature = names.index(name) if name in names else name
        for column in rows.reader.used.tolist():
            if feature in form.features_of(column):
                if sign and (column in categorical or not form.is_numeric(column)):
                    raise ValueError(
                        f"The model reads {name!r} as categories, which have no order."
                    )
                signs[column] = int(sign)
    return signs
