"""Cross-validated trees against scikit-learn, under the weights of a real boosting run.

The peer only grows its 11 trees and routes the held-out rows, with input checks off. Its pruning
is free, so no use of scikit-learn's API could be faster. Both fit every fifth of the 101 members.
"""

from itertools import islice

import numpy as np
from common import dataset, show, timed
from sklearn.tree import DecisionTreeClassifier

from boostprune.data.dataset import Dataset
from boostprune.ensemble.boosting import boost
from boostprune.ensemble.cart import FOLDS, Cart
from boostprune.ensemble.tree import Tree


class RecordingCart(Cart):
    """Remembers the weights that boosting asks for."""

    asked: list[np.ndarray]

    def fit(self, weights: np.ndarray, rng: np.random.Generator) -> Tree:
        self.asked.append(weights)
        return super().fit(weights, rng)


def ours(data: Dataset, weightings: list[np.ndarray]) -> None:
    cart, rng = Cart(data.X, data.y, data.n_levels), np.random.default_rng(0)
    for weights in weightings:
        cart.fit(weights, rng)


def peer(data: Dataset, weightings: list[np.ndarray]) -> None:
    X, rng = np.nan_to_num(data.X, nan=-1).astype(np.float32), np.random.default_rng(0)
    by_column = np.asfortranarray(X)
    for weights in weightings:
        fold = rng.permutation(len(X)) % FOLDS
        for left_out in range(-1, FOLDS):
            tree = DecisionTreeClassifier(min_weight_fraction_leaf=1 / len(X), random_state=0)
            tree.fit(by_column, data.y, weights * (fold != left_out), check_input=False)
            tree.apply(X[fold == left_out], check_input=False)


def compare(name: str) -> dict:
    data = dataset(name)
    cart = RecordingCart(data.X, data.y, data.n_levels)
    cart.asked = []
    list(islice(boost(cart, np.random.default_rng(0)), 101))
    weightings = cart.asked[::5]
    own, theirs = (timed(fit, data, weightings)[1] * 101 / len(weightings) for fit in (ours, peer))
    return {"Dataset": name, "Ours (s)": own, "scikit-learn (s)": theirs, "Ratio": theirs / own}


if __name__ == "__main__":
    names = "wine", "heart", "sonar", "diabetes", "audio", "spam", "satellite", "pendigits"
    show("Time for 101 cross-validated trees.", map(compare, names))
