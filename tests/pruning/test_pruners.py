"""The suite that every registered pruner runs, and the optimisers against brute force."""

from dataclasses import replace

import naive
import numpy as np
import pytest

from boostprune import Problem, error_matrix, pruner_names, register_pruner, select, select_sizes
from boostprune.pruning import registry
from boostprune.pruning.methods.genetic import recombine
from boostprune.pruning.registry import find_pruner

EVERY = pruner_names()
# How far above the optimum each optimiser of g̃ may end, on average over small pools.
MEAN_EXCESS = {
    "greedy": 0.05,
    "sdp": 0.005,
    "genetic": 0.001,
    "annealing": 0.001,
    "tabu": 1e-9,
    "exact": 1e-9,
}


def problems():
    predictions, y = naive.random_pool(0)
    rng = np.random.default_rng(0)
    yield Problem(predictions, y)
    yield Problem(
        predictions,
        y,
        probabilities=0.6 * np.eye(3)[predictions]
        + 0.4 * rng.dirichlet(np.ones(3), predictions.shape),
        member_weights=rng.random(12),
        row_weights=rng.integers(3, size=60),
        out_of_bag=rng.random(predictions.shape) < 0.4,
    )
    yield Problem(np.tile(y, (12, 1)), y)
    yield Problem(np.tile((y + 1) % 3, (12, 1)), y)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("method", EVERY)
def test_selection_is_valid_and_reproducible(method):
    for problem in problems():
        for k in (1, 2, 5, 12):
            chosen = select(problem, k, method, random_state=1)
            assert len(chosen.indices) == k
            assert list(chosen.indices) == sorted(set(chosen.indices) & set(range(12)))
            assert chosen.objective == pytest.approx(naive.objective(problem.cost, chosen.indices))
            assert chosen.objective >= naive.optimum(problem.cost, k) - 1e-9
            np.testing.assert_array_equal(select(problem, k, method, 1).indices, chosen.indices)


@pytest.mark.parametrize("method", EVERY)
def test_a_pool_of_one(method):
    assert select(Problem([[0, 1, 1]], [0, 1, 0]), 1, method).indices.tolist() == [0]


@pytest.mark.parametrize("method", [name for name in EVERY if find_pruner(name).ordered])
def test_one_ordering_serves_every_k(method):
    problem = next(problems())
    for k, together in select_sizes(problem, [1, 4, 9], method, 0).items():
        np.testing.assert_array_equal(select(problem, k, method, 0).order, together.order)
        assert sorted(together.order) == list(together.indices)


@pytest.mark.parametrize("method", [name for name in EVERY if find_pruner(name).needs != "nothing"])
def test_a_row_weight_counts_like_repeated_rows(method):
    predictions, y = naive.random_pool(3, n_rows=300)
    counts = np.random.default_rng(0).integers(4, size=300)
    counts[-1] += -counts.sum() % 300  # a whole mean keeps the sums exact
    repeated = Problem(predictions.repeat(counts, axis=1), y.repeat(counts))
    weighted = Problem(predictions, y, row_weights=counts)
    np.testing.assert_array_equal(*(select(p, 5, method, 0).indices for p in (repeated, weighted)))


@pytest.mark.parametrize("method", [name for name in EVERY if find_pruner(name).needs != "nothing"])
def test_in_bag_predictions_are_never_read(method):
    predictions, y = naive.random_pool(4, n_rows=200)
    mask = np.random.default_rng(0).random(predictions.shape) < 0.5
    twins = (Problem(p, y, out_of_bag=mask) for p in (predictions, np.where(mask, predictions, y)))
    np.testing.assert_array_equal(*(select(p, 5, method, 0).indices for p in twins))


@pytest.mark.parametrize(("method", "allowed"), MEAN_EXCESS.items())
def test_optimisers_come_close_to_brute_force(method, allowed):
    ratios = []
    for seed in range(15):
        cost, k = error_matrix(*naive.random_pool(seed, n_members=16)), 3 + seed % 7
        ratios.append(select(cost, k, method, seed).objective / naive.optimum(cost, k))
    assert min(ratios) >= 1 - 1e-12
    assert np.mean(ratios) <= 1 + allowed


@pytest.mark.parametrize("method", MEAN_EXCESS)
@pytest.mark.parametrize("scale", [2.0**-40, 2.0**40])
def test_scaling_the_matrix_changes_nothing(method, scale):
    cost = error_matrix(*naive.random_pool(0, n_members=40))
    plain, scaled = (select(matrix, 9, method, 0) for matrix in (cost, scale * cost))
    np.testing.assert_array_equal(plain.indices, scaled.indices)


def test_greedy_is_algorithm_3():
    cost = error_matrix(*naive.random_pool(0))
    expected = naive.ordering(12, 12, lambda s: naive.objective(cost, s) / len(s) ** 2)
    assert select(cost, 12, "greedy").order.tolist() == expected


def test_rar_matches_algorithm_5_in_distribution():
    first, second, rng = np.array([0, 1, 2]), np.array([2, 3, 4]), np.random.default_rng(0)

    def literal():
        tickets = [(2, True), (5, False), (6, False)]
        tickets += [(member, enters) for member in (0, 1, 3, 4) for enters in (True, False)]
        child, barred = set(), set()
        for member, enters in (tickets[place] for place in rng.permutation(len(tickets))):
            if len(child) < 3 and enters and member not in barred:
                child.add(member)
            barred |= set() if enters else {member}
        return [*child, *rng.permutation(list(set(range(7)) - child))][:3]

    def compiled():
        child = np.empty(3, np.int64)
        recombine(first, second, child, np.empty(7, np.int8), np.empty(16, np.int64), rng)
        return child

    shares = [np.bincount(np.ravel([f() for _ in range(5000)])) / 5000 for f in (literal, compiled)]
    np.testing.assert_allclose(*shares, atol=0.03)


def test_an_asymmetric_matrix_is_minimised_as_given():
    cost = np.random.default_rng(0).random((9, 9))
    assert select(cost, 4, "exact").objective == pytest.approx(naive.optimum(cost, 4))


@pytest.mark.parametrize(
    ("arguments", "options", "message"),
    [
        ((np.eye(3), 0), {}, "k must be a whole number from 1 to 3"),
        ((np.eye(3), 4), {}, "from 1 to 3, but is 4"),
        ((np.eye(3), 1.5), {}, "whole number"),
        ((np.eye(3), True), {}, "whole number"),
        ((np.ones((2, 3)), 1), {}, "square"),
        (([[0, np.nan], [0, 0]], 1), {}, "NaN or infinity at row 0, column 1"),
        ((np.eye(3), 1, "gredy"), {}, "Did you mean 'greedy'"),
        ((np.eye(3), 1, "greedy"), {"time_limit": 1}, "Unknown option of greedy"),
        ((np.eye(3), 1, "annealing"), {"cooling": 1}, "cooling must lie"),
        ((np.eye(3), 1, "reduce_error"), {}, "needs a Problem"),
        ((Problem([[0, 1]], [0, 1], penalty=[[1]]), 1, "kappa"), {}, "ignore the penalty"),
    ],
)
def test_bad_requests_are_refused(arguments, options, message):
    with pytest.raises(ValueError, match=message):
        select(*arguments, **options)


def test_registered_pruners_are_selectable_and_checked(monkeypatch):
    monkeypatch.setattr(registry, "_PRUNERS", dict(registry._PRUNERS))
    register_pruner("last")(lambda problem, k, rng, *, step=1: 4 - step * np.arange(k))
    assert select(np.eye(5), 2, "last").indices.tolist() == [3, 4]
    with pytest.raises(ValueError, match="last must return 2 distinct members"):
        select(np.eye(5), 2, "last", step=0)
    with pytest.raises(ValueError, match="already registered"):
        register_pruner("greedy")(replace)
