"""Find the columns that LightGBM's lists of categories belong to.

A model holds one list for each pandas column of dtype category, in order, but not their positions.
The trees read an ordered column as its codes, so that it looks like any column of small counts.
"""

import re

import numpy as np

from boostprune.trees.formats.base import CategoryPlaces

# How well a column's record of its values suits a list.
_IS_SEEN, _IS_CATEGORICAL, _HAS_ALL_CODES, _HAS_SOME_CODES, _IS_CONSTANT = 1e8, 1e4, 2, 1, 0


def place_lists(lists: list[list], infos: list[str], seen: dict[int, list]) -> CategoryPlaces:
    """Match the lists with the `feature_infos`. `seen` are the columns known to be categories."""
    found: dict[int, list | None] = {
        place: None for place, info in enumerate(infos) if _is_categorical(info)
    }
    if len(seen) == len(lists):
        return CategoryPlaces(found | dict(zip(sorted(seen), lists, strict=True)))
    fits = np.array([[_fit(known, info) for info in infos] for known in lists]).reshape(
        -1, len(infos)
    )
    for order, known in enumerate(lists):
        fits[order, [place for place in seen if seen[place] == known]] = _IS_SEEN
    # The best total of the matches in which one list takes one column.
    totals = _best_up_to(fits) + _best_up_to(fits[::-1, ::-1])[::-1, ::-1] + fits
    unsure, n_unplaced = [], 0
    for known, of_list, own in zip(lists, totals, fits, strict=True):
        best = np.flatnonzero(of_list == of_list.max()).tolist()
        # With `categorical_feature`, even an unordered column can be read as its codes.
        reach = np.where(own == _HAS_ALL_CODES, _IS_SEEN, _IS_CATEGORICAL) / 2
        rivals = np.flatnonzero(of_list > of_list.max() - reach).tolist()
        if len(best) == 1:
            found[best[0]] = known
        if len(rivals) > 1:
            unsure.append((known, rivals))
        n_unplaced += len(best) != 1
    return CategoryPlaces(found, unsure, n_unplaced)


def _is_categorical(info: str) -> bool:
    return info != "none" and not info.startswith("[")


def _fit(known: list, info: str) -> float:
    if info == "none":
        return _IS_CONSTANT
    if _is_categorical(info):
        return _IS_CATEGORICAL if max(map(int, info.split(":"))) < len(known) else -np.inf
    codes = re.fullmatch(r"\[(\d+):(\d+)\]", info)
    if not codes or int(codes[2]) >= len(known):
        return -np.inf
    return _HAS_ALL_CODES if int(codes[2]) - int(codes[1]) == len(known) - 1 else _HAS_SOME_CODES


def _best_up_to(fits: np.ndarray) -> np.ndarray:
    """Return by list and column the best total of the earlier lists in earlier columns."""
    before = np.zeros_like(fits)
    for order in range(1, len(fits)):
        running = np.maximum.accumulate(before[order - 1] + fits[order - 1])
        before[order] = np.append(-np.inf, running[:-1])
    return before
