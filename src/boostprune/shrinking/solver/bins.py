"""The conditions that a smaller model may test: those of the original, as one small code a cell.

A split is a feature and a mask of the bins that go left. So every threshold of the result is one
that the library itself wrote.
"""

from collections import defaultdict
from dataclasses import dataclass

import numpy as np

from boostprune.trees.tree_sum import TreeSum

MOST_THRESHOLDS = 254  # so that a numeric cell takes one byte


@dataclass
class Feature:
    """A column that the original tests. `edges` are its ascending thresholds or category codes.

    It has a bin for each edge, then one for all larger values or other categories, and last one
    for missing values.
    """

    column: int
    is_categorical: bool
    edges: np.ndarray
    missing_left: np.ndarray  # the original's choice at each edge
    reach: np.ndarray  # (2, edges): the largest share of a tree's rows that went left, and right
    importance: float

    def bins(self, cells: np.ndarray) -> np.ndarray:
        """Return the bin of each cell."""
        places = np.searchsorted(self.edges, cells)
        if self.is_categorical:
            places[self.edges.take(places, mode="clip") != cells] = len(self.edges)
        places[np.isnan(cells)] = len(self.edges) + 1
        return places

    def mask(self, threshold: float, codes: np.ndarray | None, missing_left: bool) -> np.ndarray:
        """Return the bins that a split sends left. A threshold without a bin moves to the next."""
        mask = np.zeros(len(self.edges) + 2, np.uint8)
        if codes is None:
            mask[: min(self.edges.searchsorted(threshold) + 1, len(self.edges))] = 1
        else:
            mask[self.edges.searchsorted(codes)] = 1
        mask[-1] = missing_left
        return mask


class Bins:
    """The features of a tree sum. The bins of all are numbered together, from `first` of each."""

    def __init__(self, original: TreeSum) -> None:
        codes, parts = defaultdict(list), []
        for tree in original.trees:
            for node, listed in tree.categories.items():
                codes[tree.feature[node]].append(listed)
            counted, gain, _ = tree.described()
            reach = counted.count[[tree.left, tree.right]] / counted.count[0]
            fields = [tree.feature, tree.threshold, tree.missing_left, gain, *reach]
            parts.append(np.array(fields)[:, tree.left >= 0])
        splits = np.hstack(parts)
        splits = splits[:, np.argsort(splits[0], kind="stable")]
        self.columns, starts = np.unique(splits[0].astype(int), return_index=True)
        self.features = [
            _categorical(column, part, codes[column]) if column in codes else _numeric(column, part)
            for column, part in zip(
                self.columns, np.split(splits, starts[1:], axis=1), strict=False
            )
        ]
        self.is_categorical = np.array([feature.is_categorical for feature in self.features], bool)
        self.n_bins = np.array([len(feature.edges) + 2 for feature in self.features], np.int64)
        self.first = np.append(0, np.cumsum(self.n_bins))
        self.missing_left = np.concatenate([np.pad(f.missing_left, (0, 2)) for f in self.features])

    def encode(self, columns: np.ndarray) -> np.ndarray:
        """Return the bins of the original's used columns, both shaped (features, rows)."""
        cells = np.empty(columns.shape, np.min_scalar_type(self.n_bins.max() - 1))
        for place, feature in enumerate(self.features):
            cells[place] = feature.bins(columns[place])
        return cells


def _categorical(column: int, splits: np.ndarray, codes: list[np.ndarray]) -> Feature:
    edges = np.unique(np.concatenate([*codes, [0]])).astype(float)  # a list can be empty
    nothing = np.zeros((2, len(edges)))
    return Feature(column, True, edges, nothing[0] > 0, nothing, splits[3].sum())


def _numeric(column: int, splits: np.ndarray) -> Feature:
    _, thresholds, missing_left, gains, *shares = splits
    edges, places = np.unique(thresholds, return_inverse=True)
    missing_left, reach = np.bincount(places, missing_left - 0.5) > 0, np.zeros((2, len(edges)))
    for side, share in zip(reach, shares, strict=True):
        np.maximum.at(side, places, share)
    kept = np.arange(len(edges))
    if len(edges) > MOST_THRESHOLDS:  # the most useful ones, and an even spread of the others
        useful = np.argsort(-np.bincount(places, gains), kind="stable")[: MOST_THRESHOLDS // 4]
        spread = np.linspace(0, len(edges) - 1, MOST_THRESHOLDS - len(useful)).astype(int)
        kept = np.union1d(useful, spread)
    return Feature(column, False, edges[kept], missing_left[kept], reach[:, kept], gains.sum())
