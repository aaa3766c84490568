import naive
import numpy as np
import pytest
from sklearn.datasets import make_classification
from sklearn.tree import DecisionTreeClassifier

from boostprune.ensemble.cart.cost_complexity import collapse_alphas
from boostprune.ensemble.cart.trainer import FOLDS, Cart, deal_folds, exact_weights


def numeric_cart(X, y, **options):
    return Cart(X, y, np.zeros(X.shape[1], int), **options)


def noisy_rows(seed, n_rows=200, n_features=4, n_classes=3):
    """Values that float32 holds exactly, since scikit-learn converts to it."""
    rng = np.random.default_rng(seed)
    X = rng.standard_normal((n_rows, n_features)).astype(np.float32).astype(float)
    score = X.sum(axis=1) + 0.7 * rng.standard_normal(n_rows)
    return X, np.digitize(score, np.quantile(score, np.arange(1, n_classes) / n_classes))


def rows_by_node(tree, X):
    rows = {0: np.ones(len(X), bool)}
    for node in np.flatnonzero(tree.left):
        left = X[:, tree.feature[node]] <= tree.threshold[node]
        rows[tree.left[node]], rows[tree.left[node] + 1] = rows[node] & left, rows[node] & ~left
    return rows


@pytest.mark.parametrize(("seed", "n_classes", "decimals"), [(0, 2, 9), (1, 3, 1), (2, 6, 0)])
def test_every_split_is_as_good_as_scikit_learns(seed, n_classes, decimals):
    X, y = noisy_rows(seed, n_classes=n_classes)
    X, ones = X.round(decimals), np.ones(len(y))
    tree = numeric_cart(X, y, tree_pruning="none").fit(ones, np.random.default_rng(0))
    rows = rows_by_node(tree, X)
    for node in np.flatnonzero(tree.left):
        here = rows[node]
        stump = DecisionTreeClassifier(max_depth=1).fit(X[here], y[here]).tree_
        theirs = stump.impurity[1:] @ stump.n_node_samples[1:]
        assert naive.gini_after(y[here], ones[here], rows[tree.left[node]][here]) == pytest.approx(
            theirs, abs=1e-9
        )
    assert np.mean(tree.predict(X) == y) == DecisionTreeClassifier().fit(X, y).score(X, y)


def test_small_nodes_of_large_data_are_split_as_well():
    X, y = make_classification(20_000, 8, flip_y=0.02, random_state=0)
    tree = numeric_cart(X, y, tree_pruning="none").fit(np.ones(len(y)), np.random.default_rng(0))
    assert (tree.predict(X) == y).all()
    theirs = DecisionTreeClassifier(random_state=0).fit(X, y).tree_.node_count
    assert len(tree.left) == pytest.approx(theirs, rel=0.03)


@pytest.mark.parametrize("seed", range(5))
def test_pruning_path_of_a_scikit_learn_tree_matches_its_own(seed):
    X, y = noisy_rows(seed)
    model = DecisionTreeClassifier(random_state=0).fit(X, y)
    theirs, order, left = model.tree_, [0], []
    for node in order:  # breadth first, so that siblings are neighbours
        left.append(len(order) if theirs.children_left[node] > 0 else 0)
        if left[-1]:
            order += [theirs.children_left[node], theirs.children_right[node]]
    risk = (theirs.impurity * theirs.n_node_samples / len(y))[order]
    ours = collapse_alphas(np.array(left, np.int32), risk)
    expected = model.cost_complexity_pruning_path(X, y).ccp_alphas
    np.testing.assert_allclose(np.unique(ours.round(11)), np.unique(expected.round(11)))


@pytest.mark.parametrize("rule", ["minimum", "one_se"])
@pytest.mark.parametrize("seed", range(3))
def test_cross_validated_tree_equals_scikit_learns(seed, rule):
    X, y = noisy_rows(seed, n_rows=120, n_features=1)  # one feature leaves few ties
    ones = np.ones(len(y))
    shuffled = np.random.default_rng(seed).permutation(len(y))
    fold = deal_folds(y.astype(np.int32), ones, shuffled, FOLDS)
    path = DecisionTreeClassifier().cost_complexity_pruning_path(X, y).ccp_alphas
    path = np.unique(path.round(13))
    candidates = np.append(np.sqrt(path[:-1] * path[1:]), 1.0)

    def fitted(alpha, rows):
        return DecisionTreeClassifier(ccp_alpha=alpha).fit(X[rows], y[rows])

    errors = np.array(
        [
            sum((fitted(a, fold != f).predict(X) != y)[fold == f].sum() for f in range(FOLDS))
            for a in candidates
        ]
    )
    least = errors.min()
    allowed = least + (rule == "one_se") * np.sqrt(least * (1 - least / len(y)))
    expected = fitted(candidates[errors <= allowed][-1], slice(None))
    cart = numeric_cart(X, y, tree_pruning=rule, pruning_cost="impurity", single_leaf="allowed")
    tree = cart.fit(ones, np.random.default_rng(seed))
    assert len(tree.left) == expected.tree_.node_count
    grid = np.linspace(-3, 3, 1000)[:, None]
    np.testing.assert_array_equal(tree.predict(grid), expected.predict(grid))


@pytest.mark.parametrize("seed", range(60))
def test_stump_is_optimal_with_weights_categories_and_missing_values(seed):
    rng = np.random.default_rng(seed)
    n_categories = np.array([[0, 0], [6, 0], [5, 3]][seed % 3])
    X = np.column_stack([rng.integers(n or 8, size=50) for n in n_categories]).astype(float)
    X[rng.random(X.shape) < 0.2 * (seed % 5 > 1)] = np.nan
    y, weights = rng.integers(2 + seed % 4, size=50), rng.exponential(size=50)
    cart = Cart(
        X, y, n_categories, "none", leaf_minimum=0, max_depth=1, missing_values="better_side"
    )
    tree = cart.fit(weights, rng)
    goes_left = tree._replace(label=np.arange(3, dtype=np.int32)).predict(X) == 1
    best = naive.best_gini(X, y, weights, n_categories)
    assert naive.gini_after(y, weights, goes_left) == pytest.approx(best)


@pytest.mark.parametrize("n_classes", [2, 3])
def test_many_categories_are_separated(n_classes):
    rng = np.random.default_rng(0)
    category = np.arange(600) % 150
    y = rng.integers(n_classes, size=150)[category]
    cart = Cart(category[:, None], y, np.array([150]), "none")
    tree = cart.fit(np.ones(600), rng)
    assert len(tree.left) == 2 * n_classes - 1
    np.testing.assert_array_equal(tree.predict(cart.X), y)


@pytest.mark.parametrize("heavy", [0, 1])
def test_unseen_categories_and_missing_values_follow_the_heavier_side(heavy):
    X, y = np.array([[0.0], [0], [1], [1]]), np.array([0, 0, 1, 1])
    weights = np.where(y == heavy, 2.0, 1.0)
    for n_categories, unseen in ((3, [[2], [3], [np.nan]]), (0, [[np.nan]])):
        cart = Cart(X, y, np.array([n_categories]), "none", missing_values="better_side")
        tree = cart.fit(weights, np.random.default_rng(0))
        np.testing.assert_array_equal(tree.predict(X), y)
        assert (tree.predict(np.array(unseen)) == heavy).all()


def test_a_leaf_holds_at_least_an_average_row():
    X, y = noisy_rows(0)
    weights = np.random.default_rng(0).exponential(size=len(y)) ** 3
    tree = numeric_cart(X, y, tree_pruning="none").fit(weights, np.random.default_rng(0))
    lightest = min(weights[rows].sum() for rows in rows_by_node(tree, X).values())
    assert weights.mean() * (1 - 1e-6) <= lightest < 1.5 * weights.mean()


def test_rows_of_zero_weight_change_nothing():
    X, y = noisy_rows(0)
    used, rng = np.arange(len(y)) % 3 > 0, np.random.default_rng(0)
    masked = numeric_cart(X, y, tree_pruning="none").fit(used * 1.0, rng)
    alone = numeric_cart(X[used], y[used], tree_pruning="none").fit(np.ones(used.sum()), rng)
    np.testing.assert_array_equal(masked.predict(X), alone.predict(X))


def test_exact_weights_add_up_in_any_order():
    weights = exact_weights(np.random.default_rng(0).exponential(size=1000) ** 5)
    assert sum(weights) == sum(weights[::-1]) == weights.sum()


def test_too_many_categories_are_refused():
    with pytest.raises(ValueError, match="1001 categories; the limit is 1000"):
        Cart(np.zeros((2, 1)), np.arange(2), np.array([1001]))
