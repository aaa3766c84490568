"""The authors' rules for a tree, against a twin that follows their wording."""

import naive
import numpy as np
import pytest

from boostprune.ensemble.cart import trainer
from boostprune.ensemble.cart.trainer import FOLDS, Cart, deal_folds

NUMERIC = np.zeros(3, int)


def rows(seed, n_rows=90):
    """From pure noise, where one leaf would be best, to a clear signal. Some values are missing."""
    rng = np.random.default_rng(seed)
    X = rng.standard_normal((n_rows, 3))
    score = (seed % 4) * X.sum(axis=1) + rng.standard_normal(n_rows)
    y = np.digitize(score, np.quantile(score, [0.6, 0.85][: 1 + seed % 3 // 2]))
    X[rng.random(X.shape) < 0.1 * (seed % 2)] = np.nan
    return X, y.astype(np.int32), rng


@pytest.mark.parametrize("drawn", [False, True])
@pytest.mark.parametrize("seed", range(24))
def test_pruning_matches_its_twin(seed, drawn):
    X, y, rng = rows(seed)
    n_rows = len(y)
    fold = deal_folds(y, np.ones(n_rows), np.random.default_rng(0).permutation(n_rows), FOLDS)
    if drawn:  # the twin gets each copy as a row of its own
        sample = rng.integers(n_rows, size=n_rows)
        given, weights = np.bincount(sample, minlength=n_rows) * 1.0, np.ones(n_rows)
    else:
        sample, weights = np.arange(n_rows), rng.exponential(size=n_rows) ** 2
        given = weights = weights / weights.mean()

    def grow(used):
        leaf_minimum = n_rows / weights[used].sum()  # a weight of 1 in every tree
        whole = Cart(X[sample], y[sample], NUMERIC, "none", leaf_minimum)
        return whole.fit(weights * used, rng)

    splits = naive.authors_pruning(grow, X[sample], y[sample], weights, fold[sample])
    whole = grow(np.ones(n_rows, bool))
    expected = whole.cut(np.isin(np.arange(len(whole.left)), list(splits)))
    tree = Cart(X, y, NUMERIC).fit(given, np.random.default_rng(0), drawn=drawn)
    np.testing.assert_array_equal(tree.left, expected.left)
    np.testing.assert_array_equal(tree.predict(X), expected.predict(X))


def test_a_single_leaf_is_the_last_resort():
    X, y, rng = rows(0)
    ones = np.ones(len(y))
    assert len(Cart(X, y, NUMERIC, single_leaf="allowed").fit(ones, rng).left) == 1
    assert len(Cart(X, y, NUMERIC).fit(ones, rng).left) > 1
    # The only split is purer, but both of its sides have the same label.
    X, y = np.repeat([[0.0], [1.0]], 20, axis=0), np.arange(40) < 8
    assert len(Cart(X, y, NUMERIC[:1], "none").fit(np.ones(40), rng).left) == 3
    assert len(Cart(X, y, NUMERIC[:1]).fit(np.ones(40), rng).left) == 1


@pytest.mark.parametrize(("rule", "deals"), [("once", 1), ("each_tree", 3)])
def test_when_folds_are_dealt(rule, deals, monkeypatch):
    X, y, rng = rows(1)
    used = set()

    def recording(trees, roots, X, y, w, fold, real=trainer.held_out_errors):
        used.add(tuple(fold))
        return real(trees, roots, X, y, w, fold)

    monkeypatch.setattr(trainer, "held_out_errors", recording)
    cart = Cart(X, y, NUMERIC, inner_folds=rule)
    for _ in range(3):
        cart.fit(rng.integers(3, size=len(y)) * 1.0, rng, drawn=True)
    assert len(used) == deals


@pytest.mark.parametrize("seed", range(8))
def test_a_missing_number_is_the_largest(seed):
    X, y, rng = rows(seed, 400)
    X = X.round(1)
    X[rng.random(X.shape) < [0, 0.1, 0.6]] = np.nan
    filled, weights = np.nan_to_num(X, nan=1e9), rng.exponential(size=len(y))
    # Thirty of these rows in a leaf leave no two splits tied.
    with_gaps, without = (Cart(Z, y, NUMERIC, "none", 30).fit(weights, rng) for Z in (X, filled))
    new = np.where(rng.random(X.shape) < 0.3, np.nan, rng.standard_normal(X.shape))
    assert len(with_gaps.left) == len(without.left) > 3
    np.testing.assert_array_equal(
        with_gaps.predict(new), without.predict(np.nan_to_num(new, nan=1e9))
    )


def test_a_sample_that_lies_in_one_fold_gives_a_tree():
    cart = Cart(np.arange(3.0)[:, None], np.array([0, 1, 1]), NUMERIC[:1])
    tree = cart.fit(np.array([0.0, 3, 0]), np.random.default_rng(0), drawn=True)
    assert tree.label.tolist() == [1]
