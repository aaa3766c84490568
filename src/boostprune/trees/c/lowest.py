"""What the least integer of a type stands for in each feature: a reading, or a missing value."""

import re
from collections import defaultdict
from typing import NamedTuple

import numpy as np
from sklearn.utils import _safe_indexing as take_rows  # public despite its name

from boostprune.trees.c.features import Features
from boostprune.trees.c.options import HeaderOptions
from boostprune.trees.formats.base import Format

_PLAIN_SPLITS = (0, 2)  # LightGBM's decision_type without categories, and with missing_type None


class Lowest(NamedTuple):
    """In `readings` it is a number like any other. In `markers` the model reads it as missing.

    In all other features it stands for NaN, and the model must never get it as a number.
    """

    readings: frozenset[int] = frozenset()
    markers: frozenset[int] = frozenset()


def read_lowest(features: Features, options: HeaderOptions, is_planned: bool) -> Lowest:
    """It is a reading where the model or the options' rows show that nothing is ever missing.

    If the header `is_planned`, only that counts which the model still shows once it is shrunk.
    """
    lowest, form = options.whole_range[0] - 1, features.format
    low, high = features.markers or (np.nan, np.nan)
    kinds = defaultdict(set)
    for source in features.sources:
        is_bare = source.imputer is None
        if source.marker == lowest or (
            is_bare and source.kind == "itself" and low <= lowest <= high
        ):
            kinds[source.feature].add("marker")
        else:
            is_number = is_bare and source.kind in ("itself", "scaled")
            kinds[source.feature].add("number" if is_number else "other")
    numbers = {feature for feature, own in kinds.items() if own == {"number"}}
    numbers -= {*features.codings, *features.untold}
    readings: set[int] = set()
    if type(features.shell.core) is type(form.model):
        readings |= numbers - set(features.accepting(sorted(numbers), np.nan))
    if not is_planned and (columns := _trained_without_missing(form)):
        others = {s.feature for place, s in enumerate(features.sources) if place not in columns}
        readings |= numbers - others
    if options.X is not None:
        has_lowest, has_missing = np.zeros((2, len(features.names)), bool)
        for block in features.blocks(options.X.shape[0]):
            x = features.coded(take_rows(options.X, block))
            has_lowest |= (x == lowest).any(axis=0)
            has_missing |= np.isnan(x).any(axis=0)
        readings = {f for f in numbers if (f in readings or has_lowest[f]) and not has_missing[f]}
    markers = (feature for feature, own in kinds.items() if own == {"marker"})
    return Lowest(frozenset(readings), frozenset(markers))


def _trained_without_missing(form: Format) -> set[int]:
    """Return the columns of which LightGBM says so in every split. No other library records it."""
    booster = getattr(form, "booster", None)
    if booster is None or not hasattr(booster, "model_to_string"):
        return set()
    text = booster.model_to_string()
    columns, kinds = (
        np.array(" ".join(re.findall(rf"(?m)^{field}=(.*)$", text)).split(), int)
        for field in ("split_feature", "decision_type")
    )
    return set(np.setdiff1d(columns, columns[~np.isin(kinds, _PLAIN_SPLITS)]).tolist())
