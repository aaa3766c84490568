"""Train the pools of one repeat and store their predictions."""

from itertools import islice
from typing import Any

import numpy as np

from boostprune.core.pool import Pool, save_pools
from boostprune.core.seeds import stream
from boostprune.core.splits import hold_out
from boostprune.ensemble.bagging import bag
from boostprune.ensemble.boosting import BoostingStalled, boost
from boostprune.ensemble.cart.trainer import Cart
from boostprune.ensemble.tree import Tree
from boostprune.study.engine.job import Job
from boostprune.study.stages.groups import grouped_hold_out
from boostprune.study.stages.splits import Split, read_splits


def train(job: Job) -> None:
    """Train one pool per split."""
    settings = job.settings
    files = job.input["data"], job.input["splits"]
    splits = read_splits(*files, settings["splits_key"], settings["repeat"])
    save_pools(job.output["pools"], {s.number: train_pool(s, settings) for s in splits}, job.key)


def train_pool(split: Split, settings: dict[str, Any]) -> Pool:
    """Train on the split's training rows; its test rows are only predicted."""
    y, held = labels_and_holdout(split.y, split.number, settings, split.groups)
    X = np.ascontiguousarray(split.X[~held])
    trees, weights = train_trees(split._replace(X=X, y=y[~held]), settings)
    code = np.min_scalar_type(max(y.max(), split.y_test.max()))
    train, validation = (
        np.array([tree.predict(rows) for tree in trees], dtype=code) for rows in (X, split.X[held])
    )
    answers, comparisons = zip(*(tree.route(split.X_test) for tree in trees), strict=True)
    test = np.array(answers, dtype=code)
    y, y_test = y.astype(code), split.y_test.astype(code)
    costs = {
        "leaves": np.array([tree.n_leaves for tree in trees]),
        "comparisons": np.array(comparisons) / len(split.X_test),
    }
    return Pool(train, validation, test, y[~held], y[held], y_test, weights, **costs)


def train_trees(split: Split, settings: dict[str, Any]) -> tuple[list[Tree], np.ndarray]:
    """Return the members and their vote weights."""
    cart = Cart(split.X, split.y, split.n_categories, **settings["tree"])
    rng = stream(settings["seed"], settings["dataset"], split.number, "pool")
    if settings["ensemble"] == "boosting":
        members = boost(cart, rng, **settings["boosting"])
    else:
        members = bag(cart, rng, replace=settings["ensemble"] == "bagging")
    try:
        trees, weights = zip(*islice(members, settings["n_estimators"]), strict=True)
    except BoostingStalled as error:
        raise BoostingStalled(f"{settings['dataset']}, split {split.number}: {error}") from error
    return list(trees), np.array(weights)


def labels_and_holdout(
    y: np.ndarray, split: int, settings: dict[str, Any], groups: np.ndarray | None = None
) -> tuple[np.ndarray, np.ndarray]:
    """Return a split's training labels with any noise, and which of its rows are held out."""
    use = settings["seed"], settings["dataset"], split
    y = flip_labels(y, settings["label_noise"], stream(*use, "noise"))
    if groups is not None:
        return y, grouped_hold_out(y, groups, settings["holdout"], stream(*use, "holdout"))
    return y, hold_out(y, settings["holdout"], stream(*use, "holdout"))


def flip_labels(y: np.ndarray, share: float, rng: np.random.Generator) -> np.ndarray:
    """Give a share of the rows another class, chosen uniformly."""
    classes, positions = np.unique(y, return_inverse=True)
    rows = rng.permutation(len(y))[: round(share * len(y))]
    if len(rows):
        positions[rows] += rng.integers(1, len(classes), size=len(rows))
    return classes[positions % len(classes)]
