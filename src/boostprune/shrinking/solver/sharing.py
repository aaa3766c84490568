"""What a threshold costs in a C header, where each distinct one is stored once."""

import numpy as np

from boostprune.shrinking.solver.student import Student

SPLIT_BITS, FLOAT_BITS, WHOLE_BITS, FEATURE_BITS = 17, 32, 8, 5  # a split's includes one leaf


def extra_costs(student: Student) -> np.ndarray:
    """Return for each bin what a new test at its edge costs, in splits."""
    costs = []
    for feature in student.bins.features:
        halves = 2 * feature.edges.clip(-1e9, 1e9)
        bits = np.where(abs(halves - np.rint(halves)) < 1e-4, WHOLE_BITS, FLOAT_BITS)
        bits = np.full(len(halves), feature.edges[-1]) if feature.is_categorical else bits
        costs.append(np.pad((bits + FEATURE_BITS) / SPLIT_BITS, (0, 2), "edge"))
    return np.concatenate(costs)


def edges_of(student: Student, splits: np.ndarray) -> np.ndarray:
    """Return the bin at whose edge each split lies, or -1 for a split of categories."""
    bins = student.bins
    return np.array(
        [
            -1 if bins.is_categorical[f] else bins.first[f] + np.count_nonzero(mask[:-2]) - 1
            for f, mask in zip(student.feature[splits], map(student.mask, splits), strict=True)
        ],
        np.int64,
    )


def favours(student: Student) -> np.ndarray:
    """Return for each bin the factor on the gain of a split at its edge."""
    if not student.shares_thresholds:
        return np.ones(student.bins.first[-1])
    factors = 1 / (1 + extra_costs(student))
    used = edges_of(student, student.splits)
    factors[used[used >= 0]] = 1
    return factors


def freed_with(student: Student) -> np.ndarray:
    """Return for each node its part of the test that would go if all its splits went."""
    freed, splits = np.zeros(student.size), student.splits
    if student.shares_thresholds:
        edges = edges_of(student, splits)
        _, places, counts = np.unique(edges, return_inverse=True, return_counts=True)
        is_numeric = edges >= 0
        costs = extra_costs(student)[
            np.where(is_numeric, edges, student.bins.first[student.feature[splits]])
        ]
        freed[splits] = costs / np.where(is_numeric, counts[places], 1) ** 2
    return freed
