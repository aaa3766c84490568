"""The trainer's shortcuts must not change a tree: cells, blocks, shared roots, its cache."""

import os
import subprocess
import sys

import naive
import numba
import numpy as np
import pytest
from sklearn.tree import DecisionTreeClassifier

from boostprune.ensemble.cart import growth, sweeps
from boostprune.ensemble.cart.split_search import BLOCK, _as_float
from boostprune.ensemble.cart.trainer import FOLDS, Cart, exact_weights
from boostprune.study.datasets.generators import waveform


def mixed_rows(seed, n_rows):
    """Dense, sparse, constant and categorical features, with gaps; uneven weights with zeros."""
    rng = np.random.default_rng(seed)
    n_categories = np.array([0, 0, 0, 0, 2, 5])
    X = np.column_stack(
        [
            rng.standard_normal(n_rows).round(1),
            rng.integers(-4, 5, n_rows) * (rng.random(n_rows) < 0.3),
            np.full(n_rows, [1.0, np.nan][seed % 2]),
            *(rng.integers(count, size=n_rows) for count in (4, 2, 5)),
        ]
    )
    y = (np.nansum(X, axis=1) + rng.standard_normal(n_rows)).astype(int) % (2 + seed % 4)
    X[rng.random(X.shape) < rng.choice([0, 0.1, 0.6], X.shape[1])] = np.nan
    return X, y, n_categories, rng.exponential(size=n_rows) * (rng.random(n_rows) < 0.8)


def splits(tree, X, weights):
    """Yield each split node's rows, and which of them go left."""
    rows = {0: weights > 0}
    for node in np.flatnonzero(tree.left):
        child = tree.left[node]
        left = tree.left.copy()
        left[child : child + 2] = 0
        reached = tree._replace(left=left, label=np.arange(len(left), dtype=np.int32)).predict(X)
        rows[child], rows[child + 1] = (rows[node] & (reached == c) for c in (child, child + 1))
        yield rows[node], rows[child][rows[node]]


def rules(tree):
    is_split = tree.left > 0
    return [tree.left, tree.label, *(array[is_split] for array in tree[1:5])]


def grown(cart, weights):
    return cart.fit(weights, np.random.default_rng(0))


@pytest.mark.parametrize("seed", range(12))
def test_every_split_is_the_best_by_brute_force(seed):
    X, y, n_categories, weights = mixed_rows(seed, 120)
    cart = Cart(X, y, n_categories, "none", leaf_minimum=0, missing_values="better_side")
    found = list(splits(grown(cart, weights), cart.X, weights))
    assert len(found) > 10
    for here, goes_left in found:
        best = naive.best_gini(X[here], y[here], weights[here], n_categories)
        assert naive.gini_after(y[here], weights[here], goes_left) == pytest.approx(best, abs=1e-9)


@pytest.mark.parametrize("missing", ["largest", "better_side"])
@pytest.mark.parametrize("tree_pruning", ["none", "minimum"])
@pytest.mark.parametrize("seed", range(8))
def test_cells_and_entries_give_the_same_tree(seed, tree_pruning, missing, monkeypatch):
    X, y, n_categories, weights = mixed_rows(seed, 1500)
    carts = []
    for never_or_always in (0, 1):
        monkeypatch.setattr(sweeps, "CELLS_PER_ENTRY", never_or_always)
        carts.append(Cart(X, y, n_categories, tree_pruning, missing_values=missing))
    assert [len(cart._sweeps.cells) > 0 for cart in carts] == [False, True]
    for w in (weights, np.ones(len(y))):  # equal weights bring ties
        np.testing.assert_equal(*(rules(grown(cart, w)) for cart in carts))


@pytest.mark.parametrize("n_classes", [2, 3])
def test_a_step_with_more_entries_than_a_block_is_summed_whole(n_classes, monkeypatch):
    monkeypatch.setattr(sweeps, "CELLS_PER_ENTRY", 0)
    rng = np.random.default_rng(0)
    X, y = rng.integers(3, size=(8 * BLOCK, 3)), rng.integers(n_classes, size=8 * BLOCK)
    weights, n_categories = rng.exponential(size=len(y)), np.array([0, 0, 3])
    cart = Cart(X, y, n_categories, "none", leaf_minimum=0)
    found = list(splits(grown(cart, weights), cart.X, weights))
    assert len(found) == 26
    for here, goes_left in found:
        best = naive.best_gini(X[here], y[here], weights[here], n_categories)
        assert naive.gini_after(y[here], weights[here], goes_left) == pytest.approx(best, abs=1e-9)


def test_every_sum_of_weights_becomes_a_float_exactly():
    convert = numba.njit(lambda weight: _as_float(weight))
    weights = [0, 1, 2**51 + 1, 2**52 - 1, 2**52, 2**52 + 1, 2**53 - 1]
    assert [convert(weight) for weight in weights] == weights


@pytest.mark.parametrize("seed", range(4))
def test_a_folds_tree_equals_one_grown_alone(seed):
    X, y, n_categories, weights = mixed_rows(seed, 800)
    cart, w = Cart(X, y, n_categories, leaf_minimum=0), exact_weights(weights)
    fold = np.arange(len(y)) % FOLDS
    roots, alpha = cart.grow(w, fold, FOLDS)
    for left_out in range(FOLDS):
        alone = cart.grow(w * (fold != left_out), fold, 0)[1]
        np.testing.assert_array_equal(alpha[roots[left_out + 1] : roots[left_out + 2]], alone)


@pytest.mark.parametrize("n_classes", [2, 3])
def test_sweeps_that_span_blocks_split_as_scikit_learn_does(n_classes):
    X, y = waveform(4 * BLOCK, np.random.default_rng(0))
    X, y = X.astype(np.float32), y % n_classes
    weights = np.random.default_rng(1).exponential(size=len(y))
    tree = grown(Cart(X, y, np.zeros(21, int), "none", leaf_minimum=0, max_depth=3), weights)
    theirs = DecisionTreeClassifier(max_depth=3).fit(X, y, weights).tree_
    np.testing.assert_allclose(
        np.sort(tree.threshold[tree.left > 0]), np.sort(theirs.threshold[theirs.feature >= 0])
    )


@pytest.mark.parametrize("n_classes", [2, 3])
def test_the_most_categories_fit_at_the_end_of_a_block(n_classes):
    rng = np.random.default_rng(0)
    category = np.append(np.arange(BLOCK - 1) % 1000, np.nan)  # 1,001 bins, the last one missing
    y = rng.integers(n_classes, size=1001)[np.nan_to_num(category, nan=1000).astype(int)]
    cart = Cart(np.column_stack([rng.random(BLOCK), category]), y, np.array([0, 1000]), "none")
    tree = grown(cart, np.ones(BLOCK))
    assert len(tree.left) == 2 * n_classes - 1
    np.testing.assert_array_equal(tree.predict(cart.X), y)


@pytest.mark.parametrize("value", [0.0, np.nan])
def test_features_that_never_vary_give_a_leaf(value):
    cart = Cart(np.full((30, 2), value), np.arange(30) % 3 > 0, np.array([0, 2]))
    tree = grown(cart, np.ones(30))
    assert (tree.left.tolist(), tree.label.tolist()) == ([0], [1])


def test_a_chain_of_splits_needs_no_deep_stack():
    n_rows = 10 * growth.STACK
    cart = Cart(np.arange(n_rows)[:, None], np.arange(n_rows) % 2, np.zeros(1, int), "none")
    tree = grown(cart, np.ones(n_rows))
    assert len(tree.left) == 2 * n_rows - 1
    np.testing.assert_array_equal(tree.predict(cart.X), cart.y)


def test_data_that_entries_cannot_number_is_refused(monkeypatch):
    monkeypatch.setattr(sweeps, "ENTRY_BITS", 24)
    with pytest.raises(ValueError, match=r"10 rows, 1 features.* takes 25 bits; the limit is 24"):
        Cart(np.arange(10)[:, None], np.arange(10) % 2, np.zeros(1, int))


def test_an_outer_kernel_notices_an_edit_to_another_file(tmp_path):
    head = "from boostprune.core.kernel import *\n"
    (tmp_path / "outer.py").write_text(
        head + "from inner import number\n@outer_kernel\ndef run(): return number()\n"
    )
    script = "from outer import run; print(run(), len(run.stats.cache_hits))"

    def result_and_cache_hits(number):
        (tmp_path / "inner.py").write_text(head + f"@inner_kernel\ndef number(): return {number}\n")
        environment = os.environ | {"PYTHONDONTWRITEBYTECODE": "1"}
        command = [sys.executable, "-c", script]
        return subprocess.check_output(command, cwd=tmp_path, env=environment, text=True).strip()

    assert [result_and_cache_hits(number) for number in (1, 1, 2)] == ["1 0", "1 1", "2 0"]
