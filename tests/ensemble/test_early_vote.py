import numpy as np
import pytest
from scipy.special import betainc
from tree_models import table, targets

from boostprune import BoostedTrees, PrunedEnsemble, prune
from boostprune.ensemble.early_vote import replay, stopping_rule

X, SIGNAL = table(900)
Y = targets(SIGNAL, "three")


@pytest.fixture(scope="module", params=["weighted", "majority"])
def model(request):
    return BoostedTrees(60, vote=request.param, random_state=0).fit(X[:300], Y[:300])


def asked_by_the_formula(answers, n_classes, confidence):
    for count in range(1, len(answers) + 1):
        *_, second, first = np.sort(np.bincount(answers[:count], minlength=n_classes))
        is_sure = betainc(first + 1, second + 1, 0.5) < 1 - confidence
        if is_sure or first - second > len(answers) - count:
            return count
    return len(answers)


@pytest.mark.parametrize("confidence", [0.9, 0.99, 1])
@pytest.mark.parametrize("n_classes", [2, 5])
def test_a_majority_stops_where_the_incomplete_beta_function_says(confidence, n_classes):
    rng = np.random.default_rng(0)
    codes = np.where(
        rng.random((40, 200)) < rng.random(200), 1, rng.integers(n_classes, size=(40, 200))
    )
    _, asked = replay(codes, n_classes, stopping_rule(np.ones(40), confidence))
    assert asked.tolist() == [asked_by_the_formula(row, n_classes, confidence) for row in codes.T]


@pytest.mark.parametrize("seed", range(5))
def test_full_confidence_never_changes_an_answer_whatever_the_weights(seed):
    rng = np.random.default_rng(seed)
    weights = rng.choice([0.1, 0.2, 0.3, 23.0], 12, p=[0.3, 0.3, 0.3, 0.1])  # which can tie
    codes = rng.integers(3, size=(12, 2000))
    support, asked = replay(codes, 3, stopping_rule(weights, 1))
    whole = sum(weight * np.eye(3)[answers] for weight, answers in zip(weights, codes, strict=True))
    np.testing.assert_array_equal(support.argmax(axis=1), whole.argmax(axis=1))
    assert asked.mean() < 12


def test_real_trees_before_and_after_pruning(model):
    for ensemble in (model, prune(model, X[:300], Y[:300], k=30)):
        full, n_trees = ensemble.predict(X[300:]), len(ensemble.estimators_)
        np.testing.assert_array_equal(ensemble.predict(X[300:], confidence=1), full)
        assert np.mean(ensemble.predict(X[300:], confidence=0.99) != full) < 0.02
        asked = [ensemble.trees_asked(X[300:], confidence) for confidence in (0.9, 0.99, 1)]
        assert (np.diff(asked, axis=0) >= 0).all()
        assert asked[1].mean() < 0.8 * asked[2].mean() + 0.1 * n_trees
        weights = ensemble.estimator_weights_ if ensemble.vote == "weighted" else np.ones(n_trees)
        stored = replay(ensemble.member_predictions(X[300:]), 3, stopping_rule(weights, 0.99))
        np.testing.assert_array_equal(stored[1], asked[1])


def test_a_pruned_ensemble_passes_the_confidence_on():
    pruned = PrunedEnsemble(BoostedTrees(30), k=15, random_state=0).fit(X[:300], Y[:300])
    np.testing.assert_array_equal(pruned.predict(X, confidence=1), pruned.predict(X))
    assert pruned.trees_asked(X).mean() < 15


@pytest.mark.parametrize("confidence", [0.5, 99, "high", np.nan])
def test_a_confidence_that_is_none(model, confidence):
    with pytest.raises(ValueError, match="confidence must lie"):
        model.predict(X, confidence=confidence)
