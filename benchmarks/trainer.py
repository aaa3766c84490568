"""Cross-validated trees against scikit-learn, under the weights of a real boosting run.

The peer only grows its 11 trees and routes the held-out rows, with input checks off. Its pruning
is free, so no use of scikit-learn's API could be faster. The two sides take turns, so that a busy
machine slows both. Name datasets to run only those.
"""

import sys
from itertools import islice

import numpy as np
from common import first_split, plan, show, timed
from sklearn.tree import DecisionTreeClassifier

from boostprune.ensemble.boosting import boost
from boostprune.ensemble.cart.trainer import FOLDS, Cart
from boostprune.ensemble.tree import Tree

MEMBERS, TURN = 101, 10


class RecordingCart(Cart):
    """Remembers the weights that boosting asks for."""

    asked: list[np.ndarray]

    def fit(self, weights: np.ndarray, rng: np.random.Generator, *, drawn: bool = False) -> Tree:
        self.asked.append(weights)
        return super().fit(weights, rng, drawn=drawn)


def ours(cart: Cart, weightings: list[np.ndarray], rng: np.random.Generator) -> None:
    for weights in weightings:
        cart.fit(weights, rng)


def peer(
    X: np.ndarray, y: np.ndarray, weightings: list[np.ndarray], rng: np.random.Generator
) -> None:
    by_column = np.asfortranarray(X)
    for weights in weightings:
        fold = rng.permutation(len(X)) % FOLDS
        for left_out in range(-1, FOLDS):
            tree = DecisionTreeClassifier(min_weight_fraction_leaf=1 / len(X), random_state=0)
            tree.fit(by_column, y, weights * (fold != left_out), check_input=False)
            tree.apply(X[fold == left_out], check_input=False)


def compare(name: str) -> dict:
    split, rng = first_split(name), np.random.default_rng(0)
    recorder = RecordingCart(split.X, split.y, split.n_categories)
    recorder.asked = []
    list(islice(boost(recorder, rng), MEMBERS))
    X, theirs = np.ascontiguousarray(np.nan_to_num(split.X, nan=-1), np.float32), 0.0
    cart, our_seconds = timed(Cart, split.X, split.y, split.n_categories)
    for start in range(0, MEMBERS, TURN):
        weightings = recorder.asked[:MEMBERS][start : start + TURN]
        our_seconds += timed(ours, cart, weightings, rng)[1]
        theirs += timed(peer, X, split.y, weightings, rng)[1]
    return {
        "Dataset": name,
        "Ours (s)": our_seconds,
        "scikit-learn (s)": theirs,
        "Ratio": theirs / our_seconds,
    }


if __name__ == "__main__":
    names = sys.argv[1:] or plan().config["datasets"]
    show(f"Time for {MEMBERS} cross-validated trees.", map(compare, names))
