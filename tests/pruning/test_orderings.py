"""The pruners that read predictions, against their equations written out."""

from itertools import combinations

import naive
import numpy as np
import pytest
from sklearn.metrics import cohen_kappa_score

from boostprune import Problem, select

pytestmark = pytest.mark.parametrize("seed", range(3))


def order_of(method, predictions, y, **extras):
    return select(Problem(predictions, y, **extras), 9, method).order.tolist()


@pytest.mark.parametrize("weights", [None, np.arange(1.0, 13)])
def test_reduce_error(seed, weights):
    predictions, y = naive.random_pool(seed)

    def errors(subset):
        return np.sum(
            naive.vote(predictions[subset], None if weights is None else weights[subset]) != y
        )

    expected = naive.ordering(12, 9, errors)
    assert order_of("reduce_error", predictions, y, member_weights=weights) == expected


def test_reduce_error_averages_probabilities_when_given(seed):
    rng = np.random.default_rng(seed)
    probabilities, y = rng.dirichlet(np.ones(3), (12, 60)), rng.integers(3, size=60)
    expected = naive.ordering(12, 9, lambda s: np.sum(probabilities[s].mean(0).argmax(1) != y))
    assert (
        order_of("reduce_error", probabilities.argmax(2), y, probabilities=probabilities)
        == expected
    )


def test_complementarity(seed):
    predictions, y = naive.random_pool(seed)

    def loss(subset):
        wrong = naive.vote(predictions[subset[:-1]]) != y if subset[:-1] else True
        return -np.sum(wrong & (predictions[subset[-1]] == y))

    assert order_of("complementarity", predictions, y) == naive.ordering(12, 9, loss)


def test_margin_distance(seed):
    predictions, y = naive.random_pool(seed)
    signatures = 2 * (predictions == y) - 1
    expected = naive.ordering(12, 9, lambda s: np.linalg.norm(0.075 - signatures[s].sum(0) / 12))
    assert order_of("margin_distance", predictions, y) == expected


def test_orientation(seed):
    predictions, y = naive.random_pool(seed)
    signatures = 2 * (predictions == y) - 1
    mean = signatures.mean(0)[:, None]
    reference = 1 - mean @ np.linalg.lstsq(mean, np.ones(60), rcond=None)[0]
    expected = naive.ordering(12, 9, lambda s: -signatures[s[-1]] @ reference)
    assert order_of("orientation", predictions, y) == expected


def test_both_kappas(seed):
    predictions, y = naive.random_pool(seed)
    pairs = sorted(
        combinations(range(12), 2), key=lambda p: cohen_kappa_score(*predictions[list(p)])
    )
    mentioned = list(dict.fromkeys(np.ravel(pairs)))
    order = order_of("kappa", predictions, y)
    assert set(order[:2]) == set(pairs[0])
    assert set(order[:8]) <= set(mentioned[:9])
    improved = order_of("improved_kappa", predictions, y)
    assert improved[:2] == order[:2]
    for size in range(2, 9):
        vote = naive.vote(predictions[improved[:size]])
        kappas = [
            cohen_kappa_score(predictions[m], vote) for m in range(12) if m not in improved[:size]
        ]
        assert cohen_kappa_score(predictions[improved[size]], vote) == pytest.approx(min(kappas))


def test_boosting_order(seed):
    predictions, y = naive.random_pool(seed)
    wrong, weights, order = predictions != y, np.full(60, 1 / 60), []
    for _ in range(9):
        rest = [m for m in range(12) if m not in order]
        if (wrong[rest] @ weights).round(9).min() >= 0.5:
            weights = np.full(60, 1 / 60)
        order.append(rest[(wrong[rest] @ weights).round(9).argmin()])
        error = wrong[order[-1]] @ weights
        weights = weights * np.where(wrong[order[-1]], 1, error / (1 - error))
        weights /= weights.sum()
    assert order_of("boosting_order", predictions, y) == order


def test_caruana_selects_with_replacement(seed):
    rng = np.random.default_rng(seed)
    y = rng.integers(3, size=60)
    probabilities = rng.dirichlet(np.ones(3), (12, 60))
    probabilities[:2] = (probabilities[:2] + 0.2 * np.eye(3)[y]) / 1.2
    errors = np.sum((probabilities - np.eye(3)[y]) ** 2, axis=(1, 2))
    bag = list(errors.argsort()[:3])  # the sorted start
    while len(set(bag)) < 9:
        allowed = [m for m in range(12) if m not in bag or len(bag) - len(set(bag)) < 9]
        bag.append(
            min(
                allowed,
                key=lambda m: np.sum((probabilities[[*bag, m]].mean(0) - np.eye(3)[y]) ** 2),
            )
        )
    chosen = select(
        Problem(probabilities.argmax(2), y, probabilities=probabilities), 9, "caruana", bags=1
    )
    np.testing.assert_array_equal(
        [chosen.indices, chosen.weights], np.unique(bag, return_counts=True)
    )
    assert chosen.weights.max() > 1


def test_coded_genetic_algorithms_lower_the_error(seed):
    predictions, y = naive.random_pool(seed, n_rows=200)
    errors = {s: np.sum(naive.vote(predictions[list(s)]) != y) for s in combinations(range(12), 3)}
    binary, real = (
        errors[tuple(select(Problem(predictions, y), 3, method, seed).indices)]
        for method in ("genetic_binary", "genetic_real")
    )
    assert binary == min(errors.values())
    assert real <= np.quantile(list(errors.values()), 0.25)


def test_smooth_margin_ends_where_no_swap_helps_and_refit_is_optimal(seed):
    import cvxpy as cp

    predictions, y = naive.random_pool(seed)
    signatures = 2 * (predictions == y) - 1
    chosen = select(Problem(predictions, y), 5, "refit", sharpness=3)
    kept = set(chosen.indices)

    def loss(subset, weights=None):
        return np.exp(-3 * np.average(signatures[list(subset)], axis=0, weights=weights)).sum()

    assert all(
        loss(kept - {i} | {j}) >= loss(kept) - 1e-9 for i in kept for j in set(range(12)) - kept
    )
    w = cp.Variable(5, nonneg=True)
    goal = cp.Minimize(cp.sum(cp.exp(-3 * w @ signatures[chosen.indices])))
    best = cp.Problem(goal, [cp.sum(w) == 1]).solve()
    assert loss(chosen.indices, chosen.weights) == pytest.approx(best, rel=2e-3)
