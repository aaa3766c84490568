"""The conditions that a smaller model may test: those of the original, as one byte a cell.

A split is a feature and a mask of the bins that go left. So every threshold of the result is one
that the library itself wrote.
"""

from collections import defaultdict
from dataclasses import dataclass

import numpy as np

from boostprune.shrinking.solver.split_search import MISSING, N_BINS, OTHER
from boostprune.trees.tree_sum import Tree, TreeSum


@dataclass
class Feature:
    """A column that the original tests. `edges` are its ascending thresholds or level codes."""

    column: int
    is_categorical: bool
    edges: np.ndarray
    missing_left: np.ndarray  # the original's choice at each threshold
    importance: float

    def bins(self, cells: np.ndarray) -> np.ndarray:
        """Return the bin of each cell."""
        places = np.searchsorted(self.edges, cells)
        if self.is_categorical:
            places[self.edges.take(places, mode="clip") != cells] = OTHER
        return np.where(np.isnan(cells), MISSING, places)


class Bins:
    """The features of a tree sum, and the translation of splits in both directions."""

    def __init__(self, original: TreeSum) -> None:
        codes, parts = defaultdict(list), []
        for tree in original.trees:
            for node, own in tree.categories.items():
                codes[tree.feature[node]].append(own)
            fields = [tree.feature, tree.threshold, tree.missing_left, tree.described()[1]]
            parts.append(np.array(fields)[:, tree.left >= 0])
        splits = np.hstack(parts)
        splits = splits[:, np.argsort(splits[0], kind="stable")]
        columns, starts = np.unique(splits[0].astype(int), return_index=True)
        self.features = [
            _feature(column, own, codes.get(column))
            for column, own in zip(columns, np.split(splits, starts[1:], axis=1), strict=False)
        ]
        self.columns = columns
        self.is_categorical = np.array([feature.is_categorical for feature in self.features], bool)
        self.n_edges = np.array([len(feature.edges) for feature in self.features], np.int64)
        self.missing_left = np.zeros((len(columns), N_BINS), bool)
        for own, feature in zip(self.missing_left, self.features, strict=True):
            own[: len(feature.edges)] = feature.missing_left

    def encode(self, columns: np.ndarray) -> np.ndarray:
        """Return bins shaped (features, rows)."""
        cells = np.empty((len(self.features), columns.shape[1]), np.uint8)
        for own, feature in zip(cells, self.features, strict=True):
            own[:] = feature.bins(columns[feature.column])
        return cells

    def masks(self, tree: Tree) -> tuple[np.ndarray, np.ndarray]:
        """Return each node's feature and mask. A threshold without a bin moves to the next one."""
        places = np.searchsorted(self.columns, tree.feature).clip(max=len(self.columns) - 1)
        masks = np.zeros((len(places), N_BINS), np.uint8)
        for node in np.flatnonzero(tree.left >= 0).tolist():
            edges = self.features[places[node]].edges
            if node in tree.categories:
                masks[node, : len(edges)] = np.isin(edges, tree.categories[node])
            else:
                masks[node, : min(edges.searchsorted(tree.threshold[node]) + 1, len(edges))] = 1
        masks[:, MISSING] = tree.missing_left
        return places, masks

    def conditions(self, places: np.ndarray, masks: np.ndarray, is_split: np.ndarray) -> dict:
        """Do the reverse, and return those fields of a `Tree`."""
        threshold, categories, n_left = np.zeros(len(places)), {}, masks[:, :MISSING].sum(axis=1)
        for node in np.flatnonzero(is_split):
            feature = self.features[places[node]]
            if feature.is_categorical:
                categories[node] = feature.edges[masks[node, : len(feature.edges)] > 0].astype(
                    np.int64
                )
            else:
                threshold[node] = feature.edges[int(n_left[node]) - 1]
        return {
            "feature": self.columns[places] if is_split.any() else places,
            "threshold": threshold,
            "missing_left": masks[:, MISSING],
            "categories": categories,
        }


def _feature(column: int, splits: np.ndarray, codes: list | None) -> Feature:
    _, thresholds, missing_left, gains = splits
    if codes is not None:
        edges, uses = np.unique(np.concatenate(codes), return_counts=True)
        edges = np.sort(edges[np.argsort(-uses, kind="stable")[:OTHER]])
        return Feature(column, True, edges.astype(float), np.zeros(len(edges), bool), gains.sum())
    edges, places = np.unique(thresholds, return_inverse=True)
    missing_left = np.bincount(places, missing_left - 0.5) > 0
    kept = np.arange(len(edges))
    if len(edges) > OTHER:  # the most useful ones, and an even spread of the others
        useful = np.argsort(-np.bincount(places, gains), kind="stable")[: OTHER // 4]
        spread = np.linspace(0, len(edges) - 1, OTHER - len(useful)).astype(int)
        kept = np.union1d(useful, spread)
    return Feature(column, False, edges[kept], missing_left[kept], gains.sum())
