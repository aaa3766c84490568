"""The cost matrix G̃ (Eq. 21) and a subset's objective g̃ (Eq. 22)."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from boostprune.core.checks import check_weights
from boostprune.core.kernel import allow_interrupt, kernel, popcount
from boostprune.core.names import check_choice
from boostprune.pruning.checks import check_mask, check_predictions

COMMON_ERRORS = ("any", "same_class")
_CELLS_PER_BLOCK = 2**24  # bounds the memory beyond the input


def error_matrix(
    predictions: Any,
    y: Any,
    *,
    row_weights: Any = None,
    out_of_bag: Any = None,
    common_errors: str = "any",
) -> np.ndarray:
    """Return G̃: error rates on the diagonal, and shares of common errors off it.

    Parameters
    ----------
    predictions : array-like of shape (members, rows)
        Labels of any type.
    y : array-like of shape (rows,)
    row_weights : array-like of shape (rows,), optional
    out_of_bag : bool array-like of shape (members, rows), optional
        If given, each ratio counts only the rows that are out of bag for both members.
    common_errors : {"any", "same_class"}
        Whether two members' errors on a row are always common, as Zhang et al. define it, or only
        if both name the same wrong class, as the thesis's authors count. With two classes there is
        no difference.

    Returns
    -------
    ndarray of shape (members, members)
        A term with a zero denominator is 0.

    References
    ----------
    Zhang, Burer and Street, "Ensemble pruning via semi-definite programming", JMLR 7, 2006.

    Examples
    --------
    >>> error_matrix([["a", "b", "b", "b"], ["b", "b", "b", "b"]], ["a", "a", "b", "b"])
    array([[0.25, 0.75],
           [0.75, 0.5 ]])
    """
    check_choice("common_errors", common_errors, COMMON_ERRORS)
    predictions, y = check_predictions(predictions, y)
    n_members, n_rows = predictions.shape
    weights = check_weights(row_weights, n_rows, "row_weights")
    mask = check_mask(out_of_bag, predictions.shape)
    common = np.zeros((n_members, n_members))
    errors_on = np.zeros((n_members, 1 if mask is None else n_members))  # i's errors on j's rows
    counted = np.zeros(n_members)
    for rows in row_blocks(n_rows, n_members if weights is None else 8 * n_members):
        wrong = predictions[:, rows] != y[rows]
        block_weights = None if weights is None else weights[rows]
        if mask is not None:
            wrong &= mask[:, rows]
            _add_overlaps(errors_on, wrong, mask[:, rows], block_weights)
            counted += mask[:, rows].sum(1) if weights is None else mask[:, rows] @ weights[rows]
        for errors in [wrong] if common_errors == "any" else _by_class(wrong, predictions[:, rows]):
            _add_overlaps(common, errors, errors, block_weights)
    if mask is None:
        errors_on[:, 0] = common.diagonal()
        counted[:] = n_rows if weights is None else weights.sum()
    elif not counted.all():
        raise ValueError(f"Member {counted.argmin()} has no out-of-bag rows to be scored on.")
    error_rates = common.diagonal() / counted
    cost = np.divide(
        common, errors_on, out=common, where=errors_on > 0
    )  # in place, as it can take gigabytes
    for band in row_blocks(n_members, 8 * n_members):
        later = slice(band.start, None)
        cost[band, later] = mean = (cost[band, later] + cost[later, band].T) / 2
        cost[later, band] = mean.T
    np.fill_diagonal(cost, error_rates)
    return cost


def objective(cost: np.ndarray, indices: np.ndarray) -> float:
    """Return g̃: the sum of `cost` over all ordered pairs of the subset, diagonal included."""
    return float(cost[np.ix_(indices, indices)].sum())


def row_blocks(n_rows: int, cells_per_row: int) -> Iterator[slice]:
    """Cut the rows into blocks of bounded memory."""
    size = max(_CELLS_PER_BLOCK // cells_per_row // 64, 1) * 64
    return (slice(start, start + size) for start in range(0, n_rows, size))


def _by_class(wrong: np.ndarray, predictions: np.ndarray) -> Iterator[np.ndarray]:
    """Divide the errors by the class that they name."""
    for label in np.unique(predictions[wrong]):
        yield wrong & (predictions == label)


def _add_overlaps(
    total: np.ndarray, first: np.ndarray, second: np.ndarray, weights: np.ndarray | None
) -> None:
    if weights is not None:
        others = second.T.astype(np.float64)
        for band in row_blocks(len(first), len(first)):
            total[band] += (first[band] * weights) @ others
    else:
        words = _pack(first)
        _count_overlaps(total, words, words if second is first else _pack(second), second is first)


def _pack(bits: np.ndarray) -> np.ndarray:
    packed = np.zeros((len(bits), -(-bits.shape[1] // 64) * 8), np.uint8)
    packed[:, : -(-bits.shape[1] // 8)] = np.packbits(bits, axis=1)
    return packed.view(np.uint64)


@kernel
def _count_overlaps(total: np.ndarray, first: np.ndarray, second: np.ndarray, same: bool) -> None:
    for i in range(len(first)):
        if i % 256 == 255:
            allow_interrupt()
        for j in range(i + 1 if same else len(second)):
            count = np.uint64(0)
            for word in range(first.shape[1]):
                count += popcount(first[i, word] & second[j, word])
            total[i, j] += count
            if same:
                total[j, i] = total[i, j]
