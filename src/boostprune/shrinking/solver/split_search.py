"""Find a leaf's best split from a histogram of the loss's slopes, as `histograms` makes it."""

import numpy as np

from boostprune.core.kernel import inner_kernel, kernel

CATEGORY_SMOOTHING = 0.25  # in ridges, which draws a rare category's mean towards the leaf's


@kernel
def best_split(
    histogram: np.ndarray,
    first: np.ndarray,
    is_categorical: np.ndarray,
    missing_left: np.ndarray,
    features: np.ndarray,
    signs: np.ndarray,
    favours: np.ndarray,
    ridge: float,
    room: np.ndarray,
    mask: np.ndarray,
) -> tuple[int, float]:
    """Fill in the mask of the best split on any of `features`, and return its feature and gain.

    The last output may only rise with a feature of sign +1, and fall with one of -1. A child's
    value may fall by room[0] and rise by room[1]. A gain is multiplied by its bin's `favours`.
    """
    width = histogram.shape[1] - 1
    whole, side = np.zeros(width + 1), np.zeros(width + 1)
    for place in range(first[1]):
        for k in range(width + 1):
            whole[k] += histogram[place, k]
    in_order = np.arange(len(mask))
    best_feature, best_gain, is_bounded = 0, 0.0, room[0, 0] < np.inf
    bounds = np.full(len(features), np.inf)
    for turn, feature in enumerate(features):
        if not is_categorical[feature]:
            bounds[turn] = _bound(histogram, first[feature], first[feature + 1], whole, ridge, side)
    for _ in range(len(features)):  # the most promising first, which seldom leaves a second
        turn = _largest(bounds)
        if bounds[turn] <= best_gain:
            break
        feature, bounds[turn] = features[turn], 0.0
        sums = histogram[first[feature] : first[feature + 1]]
        other, missing = len(sums) - 2, len(sums) - 1
        order, has_missing = in_order[: other + 1], sums[missing, width] > 0
        if is_categorical[feature]:  # the unlisted categories and the missing values stay together
            for k in range(width + 1):
                sums[other, k] += sums[missing, k]
            order, has_missing = _sorted_categories(sums[:missing], whole, ridge), False
        best_place, with_missing, best_share = -1, False, 0.0
        for takes_missing in range(1 + has_missing):
            for k in range(width + 1):
                side[k] = takes_missing * sums[missing, k]
            for place in range(len(order) - 1):
                is_favoured = (
                    place and favours[first[feature] + place] > favours[first[feature] + place - 1]
                )
                if not sums[order[place], width] and not (is_favoured and side[width]):
                    continue
                for k in range(width + 1):
                    side[k] += sums[order[place], k]
                share = side[width] / whole[width]
                if share > 1 - 1e-9:
                    break
                gain, step, curvature = 0.0, 0.0, side[width] * (1 - share) + ridge
                for k in range(width):
                    slope = side[k] - share * whole[k]
                    step = -slope / curvature  # the left's value less the right's
                    if is_bounded:
                        step = min(step, room[1, k] / (1 - share), room[0, k] / share)
                        step = max(step, -room[0, k] / (1 - share), -room[1, k] / share)
                    gain -= step * (2 * slope + step * curvature)
                gain *= favours[first[feature] + place]
                if gain > best_gain and step * signs[feature] <= 0:
                    best_gain, best_place = gain, place
                    with_missing, best_share = takes_missing > 0, share
        if best_place < 0:
            continue
        best_feature = feature
        mask[: len(sums)] = 0
        for place in range(best_place + 1):
            mask[order[place]] = 1
        if not is_categorical[feature]:
            as_original = missing_left[first[feature] + best_place]
            mask[missing] = with_missing if has_missing else as_original
        elif mask[other] or (not sums[other, width] and best_share > 0.5):
            # What is not listed goes right, which is thus the heavier side if there is a choice.
            for place in range(len(order)):
                mask[order[place]] = place > best_place
    return best_feature, best_gain


@inner_kernel
def _bound(
    histogram: np.ndarray, start: int, stop: int, whole: np.ndarray, ridge: float, side: np.ndarray
) -> float:
    """Return a numeric feature's best gain, as if nothing restricted it. `side` is overwritten."""
    width, missing, most = len(whole) - 1, stop - 1, 0.0
    inverse = 1 / whole[width]
    for takes_missing in range(1 + (histogram[missing, width] > 0)):
        mass = takes_missing * histogram[missing, width]
        if width == 1:
            slope, mean = takes_missing * histogram[missing, 0], whole[0] * inverse
            for place in range(np.uint64(start), np.uint64(missing - 1)):
                slope, mass = slope + histogram[place, 0], mass + histogram[place, 1]
                gain = (slope - mass * mean) ** 2 / (mass * (1 - mass * inverse) + ridge)
                most = gain if gain > most else most
            continue
        for k in range(width):
            side[k] = takes_missing * histogram[missing, k]
        for place in range(np.uint64(start), np.uint64(missing - 1)):
            if histogram[place, width]:
                mass += histogram[place, width]
                share, squares = mass * inverse, 0.0
                for k in range(width):
                    side[k] += histogram[place, k]
                    squares += (side[k] - share * whole[k]) ** 2
                gain = squares / (mass * (1 - share) + ridge)
                most = gain if gain > most else most
    return most


@inner_kernel
def _largest(numbers: np.ndarray) -> int:
    best = 0
    for place in range(len(numbers)):
        if numbers[place] > numbers[best]:
            best = place
    return best


@kernel
def _sorted_categories(sums: np.ndarray, whole: np.ndarray, ridge: float) -> np.ndarray:
    """Return the categories that occur, in the order of their strongest mean gradient."""
    width, present = sums.shape[1] - 1, np.flatnonzero(sums[:, -1] > 0)
    keys, best_keys, most = np.zeros(len(present)), np.zeros(len(present)), -1.0
    for k in range(width):
        energy = 0.0
        for place, category in enumerate(present):
            centred = sums[category, k] - sums[category, width] * whole[k] / whole[width]
            keys[place] = centred / (sums[category, width] + CATEGORY_SMOOTHING * ridge)
            energy += centred * keys[place]
        if energy > most:
            keys, best_keys, most = best_keys, keys, energy
    return present[np.argsort(best_keys)]


@kernel
def gain_of(
    rows: np.ndarray, cells: np.ndarray, mask: np.ndarray, slopes: np.ndarray, ridge: float
) -> float:
    """Return the gain of one split on all of a leaf's rows. `cells` are its feature's."""
    width = slopes.shape[1] - 1
    whole, side = np.zeros(width + 1), np.zeros(width + 1)
    for k in range(width + 1):
        total = left = 0.0
        for row in rows:
            total += slopes[row, k]
            left += slopes[row, k] * mask[cells[row]]
        whole[k], side[k] = total, left
    share, squares = side[width] / whole[width], 0.0
    for k in range(width):
        squares += (side[k] - share * whole[k]) ** 2
    return squares / (side[width] * (1 - share) + ridge)


@kernel
def settle(
    left: np.ndarray,
    right: np.ndarray,
    slopes: np.ndarray,
    ridge: float,
    limit: float,
    coef: np.ndarray,
) -> float:
    """Give a new split its Newton step, update its rows' slopes, and return the left's share."""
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
def add_gains(histogram: np.ndarray, first: np.ndarray, ridge: float, gains: np.ndarray) -> None:
    """Add to `gains`, shaped (bins,), the gain of splitting above each bin."""
    width = histogram.shape[1] - 1
    for feature in range(len(first) - 1):
        start, last = first[feature], first[feature + 1] - 2
        for place in range(start, last):
            for k in range(width + 1):
                histogram[place + 1, k] += histogram[place, k]
        for place in range(start, last if histogram[last, width] > 0 else start):
            share = histogram[place, width] / histogram[last, width]
            for k in range(width):
                slope = histogram[place, k] - share * histogram[last, k]
                gains[place] += slope * slope / (histogram[place, width] * (1 - share) + ridge)
