"""The pruners that read outputs, against their definitions written out."""

from itertools import combinations

import naive
import numpy as np
import pytest
from sklearn import metrics

from boostprune import BoostedTrees, Problem, load_table, pruner_names, select
from boostprune.pruning import objective
from boostprune.pruning.registry import find_pruner

SCORES = {
    None: lambda y, p: -np.mean((p - y) ** 2),
    "roc_auc": metrics.roc_auc_score,
    "neg_log_loss": lambda y, p: -metrics.log_loss(y, p),
    "f1": lambda y, p: metrics.f1_score(y, p > 0.5),
    "balanced_accuracy": lambda y, p: metrics.balanced_accuracy_score(y, p > 0.5),
    "average_precision": metrics.average_precision_score,
}


def soft_pool(seed, n_members=8, n_rows=120):
    rng = np.random.default_rng(seed)
    y, skill = 1 * (rng.random(n_rows) < 0.3), rng.random((n_members, 1)) / 3
    positive = skill * y + (1 - skill) * rng.random((n_members, n_rows))
    probabilities = np.stack([1 - positive, positive], axis=2)
    return Problem(probabilities.argmax(2), y, probabilities=probabilities), positive


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize("scoring", SCORES)
def test_hill_climb(scoring, seed):
    problem, positive = soft_pool(seed)

    def rating(member):
        mean = positive[[*bag, member]].mean(axis=0)
        return round(SCORES[scoring](problem.y, mean), 12), SCORES[None](problem.y, mean)

    bag = []
    while len(bag) < 3 + 4:
        may_repeat, may_enter = len(bag) - len(set(bag)) < 4, len(set(bag)) < 3
        bag.append(
            max((m for m in range(8) if (may_repeat if m in bag else may_enter)), key=rating)
        )
    chosen = select(problem, 3, "hill_climb", scoring=scoring, max_repeats=4)
    np.testing.assert_array_equal(
        [chosen.indices, chosen.weights], np.unique(bag, return_counts=True)
    )


@pytest.mark.parametrize("seed", range(3))
def test_imitation_finds_the_nearest_mean(seed):
    problem, positive = soft_pool(seed, n_members=12)
    nearest = min(
        map(list, combinations(range(12), 4)),
        key=lambda s: np.sum((positive[s].mean(0) - positive.mean(0)) ** 2),
    )
    assert select(problem, 4, "imitation", 0).indices.tolist() == nearest


@pytest.mark.parametrize("method", ["tabu", "exact"])
def test_the_cost_of_regressors_is_the_squared_error_of_their_mean(method):
    rng = np.random.default_rng(0)
    y, weights = 1e6 + rng.normal(size=50), rng.random(50)
    values = y + rng.normal(size=(10, 50)) + rng.normal(size=(10, 1))
    errors = {
        s: metrics.mean_squared_error(y, values[list(s)].mean(0), sample_weight=weights)
        for s in combinations(range(10), 3)
    }
    problem = Problem(values, y, row_weights=weights, task="regression")
    chosen = select(problem, 3, method, 0)
    assert tuple(chosen.indices) == min(errors, key=errors.get)
    assert chosen.objective / 9 == pytest.approx(min(errors.values()))
    with pytest.raises(ValueError, match=r"needs classes. For regressors, use"):
        select(problem, 3, "reduce_error")


def test_caruana_does_not_hand_the_vote_to_a_faultless_member():
    predictions, y = naive.random_pool(0, n_members=101, n_rows=50)
    predictions[7] = y
    for method in ("caruana", "hill_climb"):
        weights = select(Problem(predictions, y), 21, method, 0).weights
        assert weights is None or weights.max() / weights.sum() < 0.15


def test_nor_on_labor(shared):
    X, y = load_table(shared / "datasets/labor.arff", "class")
    y = np.unique(y, return_inverse=True)[1]
    predictions = BoostedTrees(101, random_state=2).fit(X, y).member_predictions(X)
    assert (predictions == y).all(axis=1).any()
    weights = select(Problem(predictions, y), 21, "caruana", 0).weights
    assert weights.max() / weights.sum() < 0.15


def test_bags_keep_caruana_from_trusting_one_member():
    problem, _ = soft_pool(0, n_members=40)
    one, many = (select(problem, 8, "caruana", 0, bags=bags).weights for bags in (1, 20))
    assert many.max() < one.max()


@pytest.mark.parametrize("method", [n for n in pruner_names() if find_pruner(n).needs != "nothing"])
def test_working_in_blocks_changes_nothing(method, monkeypatch):
    predictions, y = naive.random_pool(1, n_members=70, n_rows=200)
    rng = np.random.default_rng(0)
    extras = {"row_weights": rng.random(200), "out_of_bag": rng.random(predictions.shape) < 0.5}
    options = {"node_limit": 1} if method == "exact" else {}
    whole = select(Problem(predictions, y, **extras), 5, method, 0, **options)
    monkeypatch.setattr(objective, "_CELLS_PER_BLOCK", 1)
    parts = select(Problem(predictions, y, **extras), 5, method, 0, **options)
    np.testing.assert_array_equal(whole.indices, parts.indices)
    assert whole.objective == pytest.approx(parts.objective)
