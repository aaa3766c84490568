from itertools import islice

import numpy as np
import pytest
from sklearn.datasets import make_classification
from sklearn.ensemble import AdaBoostClassifier
from sklearn.tree import DecisionTreeClassifier

from boostprune.ensemble.bagging import bag
from boostprune.ensemble.boosting import BoostingStalled, boost
from boostprune.ensemble.cart.trainer import Cart


class Scripted:
    """A learner that errs on given rows, round by round, and records its weights."""

    def __init__(self, n_rows, mistakes):
        self.X, self.y = None, np.zeros(n_rows, int)
        self.mistakes, self.weights, self.drawn = iter(mistakes), [], []

    def fit(self, weights, rng, drawn):
        self.drawn.append(drawn)
        self.weights.append(weights / weights.sum())
        self.answers = np.isin(np.arange(len(self.y)), next(self.mistakes)).astype(int)
        return self

    def predict(self, X):
        return self.answers


def votes(learner, rounds, **options):
    return [vote for _, vote in islice(boost(learner, np.random.default_rng(0), **options), rounds)]


@pytest.mark.parametrize("shrinkage", [1.0, 0.1])
def test_boosted_stumps_equal_scikit_learns_adaboost(shrinkage):
    X, y = make_classification(300, 5, flip_y=0.1, random_state=0)
    cart = Cart(X, y, np.zeros(5, int), "none", leaf_minimum=0, max_depth=1)
    theirs = AdaBoostClassifier(
        DecisionTreeClassifier(max_depth=1), n_estimators=20, learning_rate=shrinkage
    )
    np.testing.assert_allclose(
        votes(cart, 20, shrinkage=shrinkage), theirs.fit(X, y).estimator_weights_
    )


def test_a_repeated_tree_is_discarded_and_boosting_stays_on_the_sample():
    learner = Scripted(70, [range(20), range(20), range(10), range(10, 20)])
    assert len(votes(learner, 3, after_reset="stay")) == 3
    _, reweighted, sample, after = learner.weights
    assert reweighted[:20].sum() == pytest.approx(0.5)
    np.testing.assert_allclose(70 * sample, np.rint(70 * sample))
    assert (sample == 0).any()
    np.testing.assert_array_equal(after == 0, sample == 0)


def test_return_goes_back_to_all_rows():
    learner = Scripted(70, [range(40), range(10), range(5)])
    assert votes(learner, 2)[0] == pytest.approx(np.log(6))
    assert learner.drawn == [False, True, False]
    assert learner.weights[1].min() == 0 < learner.weights[2].min()


@pytest.mark.parametrize(
    ("rule", "first_vote"), [("trust", np.log(1e10)), ("keep", np.log(21)), ("discard", np.log(9))]
)
def test_faultless_trees(rule, first_vote):
    learner = Scripted(10, [[], [0]])
    assert votes(learner, 1, zero_error=rule, after_reset="return") == [pytest.approx(first_vote)]


def test_resampling_trains_on_a_sample_and_measures_on_all_rows():
    learner = Scripted(40, [range(10), range(30), range(4)])
    assert votes(learner, 2, sampling="resampling") == pytest.approx([np.log(3), np.log(9)])
    assert all(weights.min() == 0 for weights in learner.weights)


@pytest.mark.parametrize(("rule", "floor"), [("of_average", 1e-10), ("of_total", 1e-8)])
def test_weights_are_floored(rule, floor):
    learner = Scripted(100, [[row] for row in range(60)])
    votes(learner, 60, weight_floor=rule)
    assert np.min(learner.weights) == pytest.approx(floor, rel=1e-3)


def test_hopeless_data_ends_in_an_error():
    cart = Cart(np.zeros((300, 1)), np.arange(300) % 10, np.zeros(1, int))
    with pytest.raises(BoostingStalled, match="too weak"):
        votes(cart, 1)


def test_bagging_draws_with_replacement_and_subbagging_half_without():
    for replace in (True, False):
        learner = Scripted(1000, [[]])
        next(bag(learner, np.random.default_rng(0), replace=replace))
        seen = np.count_nonzero(learner.weights[0])
        assert seen == (pytest.approx(632, abs=30) if replace else 500)
