"""Store predictions that were made elsewhere, as pools that a study can prune."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import numpy as np

from boostprune.core.checks import check_weights
from boostprune.core.pool import Pool, SoftPool, save_pools

_KEYS = ("selection", "y_selection", "test", "y_test")


def save_predictions(path: str | Path, splits: Iterable[Mapping[str, Any]], classes: Any) -> None:
    """Write one dataset's pools to an `.npz` file.

    Parameters
    ----------
    path : str or Path
    splits : list of dict
        For each split, `selection` and `test` hold the members' labels, shaped (members, rows), or
        their probabilities, shaped (members, rows, classes). `y_selection` and `y_test` hold the
        true labels, and `member_weights` any vote weights.
    classes : array-like
        All labels, in the order of the probabilities' columns.
    """
    classes = np.asarray(classes).tolist()
    if len(set(classes)) < max(len(classes), 2):
        raise ValueError(f"classes must be two or more distinct labels, but is {classes[:20]}.")
    pools = {}
    for number, split in enumerate(splits):
        try:
            pools[number] = _pool(split, classes)
        except ValueError as error:
            raise ValueError(f"Split {number}: {error}") from error
    kinds = {(len(pool.test), isinstance(pool, SoftPool)) for pool in pools.values()}
    if len(kinds) != 1:
        raise ValueError("Give some splits, all with as many members, and all labels or none.")
    n_members, is_soft = kinds.pop()
    names = [str(label) for label in classes]
    save_pools(path, pools, "", members=n_members, probabilities=is_soft, class_names=names)


def _pool(split: Mapping[str, Any], classes: list) -> Pool:
    if set(split) - {"member_weights"} != set(_KEYS):
        raise ValueError(f"it needs the keys {list(_KEYS)}, but has {list(split)}.")
    (codes, y, probabilities), (test, y_test, test_probabilities) = (
        _part(np.asarray(split[name]), split[f"y_{name}"], classes, name) for name in _KEYS[::2]
    )
    if len(codes) != len(test) or (probabilities is None) != (test_probabilities is None):
        raise ValueError("selection and test must have the same members, and both labels or none.")
    weights = check_weights(
        split.get("member_weights", [1] * len(test)), len(test), "member_weights"
    )
    assert weights is not None
    labels = codes, codes[:, :0], test, y, y[:0], y_test, weights
    return (
        Pool(*labels)
        if probabilities is None
        else SoftPool(*labels, probabilities, probabilities[:, :0], test_probabilities)
    )


def _part(answers: np.ndarray, y: Any, classes: list, name: str) -> tuple[Any, Any, Any]:
    y = _codes(np.asarray(y), classes, f"y_{name}")
    if (
        y.ndim != 1
        or answers.shape[1:] not in (y.shape, (*y.shape, len(classes)))
        or not answers.size
    ):
        raise ValueError(
            f"{name} must have shape (members, {len(y)}) or (members, {len(y)}, {len(classes)}), "
            f"but has {answers.shape}."
        )
    if answers.ndim == 2:
        return _codes(answers, classes, name), y, None
    probabilities = answers.astype(np.float32)
    if not (probabilities.min() >= 0 and np.allclose(probabilities.sum(axis=2), 1, atol=0.02)):
        raise ValueError(f"{name} must hold probabilities that add up to 1.")
    return probabilities.argmax(axis=2).astype(y.dtype), y, probabilities


def _codes(labels: np.ndarray, classes: list, name: str) -> np.ndarray:
    distinct, places = np.unique(labels, return_inverse=True)
    if unknown := [label for label in distinct.tolist() if label not in classes]:
        raise ValueError(
            f"{name} has {unknown[:5]}, which are not among the classes {classes[:20]}."
        )
    codes = np.array([*map(classes.index, distinct.tolist())], np.min_scalar_type(len(classes)))
    return codes[places].reshape(labels.shape)
