"""Translate monotone signs between the user's terms and the trees'.

The user speaks of a column of X and of the prediction. A pipeline's step can move or reverse the
first, and a target transform can reverse the second.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np

from boostprune.core.names import unknown_name
from boostprune.shrinking.features import Features, direction
from boostprune.shrinking.rows import Rows

_PROBED_ANSWERS = 101


def signs_by_column(rows: Rows, monotone: Any) -> dict[int, int]:
    """Turn the argument `monotone` into a sign for some of the trees' columns."""
    if monotone is None:
        return {}
    model, features = rows.reader.format, Features(rows)
    if not isinstance(monotone, Mapping):
        if len(monotone) != len(features.names):
            raise ValueError(
                f"monotone must be a dict, or have a sign for each of {len(features.names)} "
                "features."
            )
        keys = range(len(monotone)) if features.is_piped else features.names
        monotone = dict(zip(keys, monotone, strict=True))
    if model.classes is not None and len(model.classes) > 2:
        raise ValueError(
            "monotone is for a regressor or two classes. With more, nothing is to rise."
        )
    if model.shares_trees:
        raise ValueError("monotone is for outputs with trees of their own, and these share theirs.")
    categorical = {t.feature[node] for t in model.tree_sum.trees for node in t.categories}
    of_target, signs = _target_direction(rows), dict[int, int]()
    for name, sign in monotone.items():
        if sign not in (-1, 0, 1):
            raise ValueError(f"monotone takes 1, -1 or 0 for a feature, but {name!r} has {sign!r}.")
        if sign and not of_target:
            raise ValueError("monotone needs a target transform that only rises or only falls.")
        for column, of_steps in _directions(features, name, bool(sign)).items():
            if sign and (column in categorical or not model.is_numeric(column)):
                raise ValueError(f"The model reads {name!r} as categories, which have no order.")
            wanted = int(sign) * of_steps * of_target
            if signs.setdefault(column, wanted) != wanted:
                raise ValueError(f"monotone gives {name!r} two signs, under two of its names.")
    return signs


def signs_by_name(features: Features, signs: dict[int, int]) -> dict[Any, int]:
    """Return the features in which the whole model is monotone, given its columns' signs."""
    of_target = _target_direction(features.rows)
    if not of_target:
        return {}
    named, rest = {}, dict(sorted(signs.items()))
    for feature in features.behind(set(signs)) if features.is_piped else ():
        directions = features.directions(feature)
        found = {signs.get(column, 0) * of_steps for column, of_steps in directions.items()}
        if found in ({1}, {-1}):
            named[features.names[feature]] = found.pop() * of_target
            rest = {column: sign for column, sign in rest.items() if column not in directions}
    for column, sign in rest.items():
        name = features.last_names[features.format.features_of(column)[0]]
        if not features.is_piped or _means_the_last_step(features, name):
            named[name] = sign * of_target
    return named


def _target_direction(rows: Rows) -> int:
    """Return 1 or -1 if the prediction only rises or falls with the trees' sum, and else 0."""
    transformer = rows.reader.shell.target_transformer
    if transformer is None or not np.ptp(rows.answers):
        return 1
    answers = np.linspace(rows.answers.min(axis=0), rows.answers.max(axis=0), _PROBED_ANSWERS)
    restored = np.reshape(transformer.inverse_transform(answers), answers.shape)
    directions = set(map(direction, answers.T, restored.T))
    return directions.pop() if len(directions) == 1 else 0


def _means_the_last_step(features: Features, name: Any) -> bool:
    """A name that X has too means the column of X, unless that has no order."""
    if not isinstance(name, str) or name not in features.last_names:
        return False
    return name not in features.names or features.order_of(features.names.index(name)) is None


def _directions(features: Features, name: Any, is_signed: bool) -> dict[int, int]:
    """Return the tested columns that a name stands for, with -1 for those that a step reverses."""
    model = features.format
    if not features.is_piped or _means_the_last_step(features, name):
        place = _place(name, features.last_names, features.last_names)
        used = features.rows.reader.used.tolist()
        return {column: 1 for column in used if place in model.features_of(column)}
    # scikit-learn calls the columns of an array x0, x1 and so on.
    own = [name if isinstance(name, str) else f"x{name}" for name in features.names]
    feature = _place(name, own, own + [n for n in features.last_names if isinstance(n, str)])
    places = {place for c in features.columns_of([feature]) for place in model.features_of(c)}
    if name not in own and feature not in places and (places or is_signed):
        raise ValueError(
            f"The position {name} in monotone is ambiguous, since the pipeline reorders or drops "
            f"columns. Give a name, such as {own[feature]!r} for that column of X."
        )
    directions, order = features.directions(feature), features.order_of(feature)
    if is_signed and order is not None and len(np.unique(order[~np.isnan(order)])) < 2:
        raise ValueError(f"monotone names {name!r}, which needs more than one value in X.")
    if is_signed and 0 in directions.values():
        cause = "holds categories, which have no order"
        if order is not None:
            cause = "is mixed with other features, or does not keep its order, in the pipeline"
        made = [features.last_names[place] for place in sorted(places)]
        made = [other for other in made if _means_the_last_step(features, other)]
        advice = f" Name what the last step gets, such as {made[:5]}." * bool(made)
        raise ValueError(f"In monotone, {name!r} {cause}.{advice}")
    return directions


def _place(name: Any, names: list, suggested: list) -> int:
    if name in names:
        return names.index(name)
    if name not in range(len(names)):
        raise ValueError(unknown_name("feature in monotone", name, suggested))
    return int(name)
