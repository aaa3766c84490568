"""Find a leaf's best split from a histogram of the loss's slopes."""

import numpy as np

from boostprune.core.kernel import kernel

N_BINS, OTHER, MISSING = 256, 254, 255  # OTHER is any level that has no bin of its own


@kernel
def fill_histogram(
    rows: np.ndarray,
    cells: np.ndarray,
    slopes: np.ndarray,
    n_edges: np.ndarray,
    histogram: np.ndarray,
) -> None:
    """Sum the gradients and the curvature in each bin of each feature."""
    n_features, _, n_sums = histogram.shape
    for feature in range(n_features):
        for k in range(n_sums):
            histogram[feature, OTHER, k] = histogram[feature, MISSING, k] = 0.0
        for own in range(n_edges[feature] + 1):
            for k in range(n_sums):
                histogram[feature, own, k] = 0.0
    flat = histogram.reshape(-1)
    for row in rows:
        if n_sums == 2:
            gradient, curvature = slopes[row, 0], slopes[row, 1]
            for feature in range(np.uint64(n_features)):
                cell = np.uint64(2) * (feature * np.uint64(N_BINS) + cells[row, feature])
                flat[cell] += gradient
                flat[cell + np.uint64(1)] += curvature
        else:
            for feature in range(n_features):
                own = cells[row, feature]
                for k in range(n_sums):
                    histogram[feature, own, k] += slopes[row, k]


@kernel
def best_split(
    histogram: np.ndarray,
    n_edges: np.ndarray,
    is_categorical: np.ndarray,
    missing_left: np.ndarray,
    ridge: float,
    room: np.ndarray,
    mask: np.ndarray,
) -> tuple[int, float]:
    """Fill in the mask of the best split, and return its feature and its gain.

    A child's value may fall by room[0] and rise by room[1].
    """
    width = histogram.shape[2] - 1
    whole, side = np.zeros(width + 1), np.zeros(width + 1)
    order, keys = np.zeros(N_BINS, np.int64), np.zeros(N_BINS)
    for own in range(N_BINS):
        if own <= n_edges[0] or own >= OTHER:
            for k in range(width + 1):
                whole[k] += histogram[0, own, k]
    best_feature, best_gain, is_bounded = 0, 0.0, room[0, 0] < np.inf
    for feature in range(len(histogram)):
        sums, n_bins = histogram[feature], n_edges[feature]
        for own in range(n_bins):
            order[own] = own
        if is_categorical[feature]:  # the unlisted levels and the missing values stay together
            for k in range(width + 1):
                sums[OTHER, k] += sums[MISSING, k]
            n_bins = _sort_levels(sums, n_bins, order, keys) - 1
        best_place, with_missing = -1, False
        has_missing = sums[MISSING, width] > 0 and not is_categorical[feature]
        for takes_missing in range(1 + has_missing):
            for k in range(width + 1):
                side[k] = takes_missing * sums[MISSING, k]
            for place in range(n_bins):
                own = order[place]
                if not sums[own, width]:
                    continue
                for k in range(width + 1):
                    side[k] += sums[own, k]
                share = side[width] / whole[width]
                if share > 1 - 1e-9:
                    break
                gain, curvature = 0.0, side[width] * (1 - share) + ridge
                for k in range(width):
                    slope = side[k] - share * whole[k]
                    step = -slope / curvature
                    if is_bounded:
                        step = min(step, room[1, k] / (1 - share), room[0, k] / share)
                        step = max(step, -room[0, k] / (1 - share), -room[1, k] / share)
                    gain -= step * (2 * slope + step * curvature)
                if gain > best_gain:
                    best_gain, best_place, with_missing = gain, place, takes_missing > 0
        if best_place >= 0:
            best_feature = feature
            for own in range(N_BINS):
                mask[own] = 0
            for place in range(best_place + 1):
                mask[order[place]] = 1
            if not is_categorical[feature]:
                mask[MISSING] = with_missing if has_missing else missing_left[feature, best_place]
            elif mask[OTHER]:
                for place in range(n_bins + 1):
                    mask[order[place]] = place > best_place
    return best_feature, best_gain


@kernel
def _sort_levels(sums: np.ndarray, n_levels: int, order: np.ndarray, keys: np.ndarray) -> int:
    """Order the levels that occur by the mean of their strongest gradient, and count them."""
    width, strongest, most = sums.shape[1] - 1, 0, -1.0
    for k in range(width):
        energy = 0.0
        for level in range(n_levels):
            energy += sums[level, k] ** 2 / (sums[level, width] + 1)
        if energy > most:
            strongest, most = k, energy
    count = 0
    for position in range(n_levels + 1):
        level = position if position < n_levels else OTHER
        if sums[level, width] > 0:
            key, gap = sums[level, strongest] / sums[level, width], count
            while gap and keys[gap - 1] > key:
                keys[gap], order[gap] = keys[gap - 1], order[gap - 1]
                gap -= 1
            keys[gap], order[gap], count = key, level, count + 1
    return count


@kernel
def settle(
    left: np.ndarray,
    right: np.ndarray,
    slopes: np.ndarray,
    ridge: float,
    limit: float,
    coef: np.ndarray,
) -> float:
    """Give a new split its Newton step, update the slopes, and return the left's share."""
    width = len(coef)
    sums = np.zeros((2, width + 1))
    for side, rows in enumerate((left, right)):
        for k in range(width + 1):
            total = 0.0
            for row in rows:
                total += slopes[row, k]
            sums[side, k] = total
    share = (sums[0, width] + 1e-12) / (sums[0, width] + sums[1, width] + 2e-12)
    for k in range(width):
        slope = sums[0, k] - share * (sums[0, k] + sums[1, k])
        coef[k] = min(max(-slope / (sums[0, width] * (1 - share) + ridge), -limit), limit)
        for side, rows in enumerate((left, right)):
            step = coef[k] * (1 - side - share)
            for row in rows:
                slopes[row, k] += step * slopes[row, width]
    return share


@kernel
def add_gains(histogram: np.ndarray, n_edges: np.ndarray, ridge: float, gains: np.ndarray) -> None:
    """Add the gain of each threshold of each feature."""
    width = histogram.shape[2] - 1
    for feature in range(len(histogram)):
        sums, last = histogram[feature], n_edges[feature]
        for own in range(last):
            for k in range(width + 1):
                sums[own + 1, k] += sums[own, k]
        for own in range(last if sums[last, width] > 0 else 0):
            share = sums[own, width] / sums[last, width]
            for k in range(width):
                slope = sums[own, k] - share * sums[last, k]
                gains[feature, own] += slope * slope / (sums[own, width] * (1 - share) + ridge)
