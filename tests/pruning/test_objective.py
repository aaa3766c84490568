import tracemalloc

import naive
import numpy as np
import pytest

from boostprune import Problem, diversity, error_matrix
from boostprune.ensemble.voting import vote
from boostprune.pruning import objective


@pytest.mark.parametrize("counting", ["any", "same_class"])
@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize("masked", [False, True])
@pytest.mark.parametrize("n_rows", [20, 64, 333])
def test_error_matrix_matches_its_twin(n_rows, masked, weighted, counting, monkeypatch):
    monkeypatch.setattr(objective, "_CELLS_PER_BLOCK", 1000)  # several blocks
    predictions, y = naive.random_pool(n_rows, n_rows=n_rows)
    predictions[0] = y
    rng = np.random.default_rng(0)
    weights = rng.random(n_rows) if weighted else None
    mask = rng.random(predictions.shape) < 0.5 if masked else None
    np.testing.assert_allclose(
        error_matrix(predictions, y, row_weights=weights, out_of_bag=mask, common_errors=counting),
        naive.error_matrix(predictions, y, weights, mask, counting),
    )


def test_any_two_errors_are_common_unless_told_otherwise():
    predictions, y = [["b", "b", "a"], ["b", "c", "a"]], ["a", "a", "a"]
    assert error_matrix(predictions, y)[0, 1] == Problem(predictions, y).cost[0, 1] == 1
    assert Problem(predictions, y, common_errors="same_class").cost[0, 1] == 0.5
    with pytest.raises(ValueError, match="Did you mean 'same_class'"):
        Problem(predictions, y, common_errors="same class")


@pytest.mark.parametrize(
    "names", [np.array(["b", "a", "c"]), np.array(["b", "a", "c"], object), np.array([7.0, -1, 3])]
)
def test_labels_of_any_type_give_the_same_matrix(names):
    predictions, y = naive.random_pool(0)
    problem = Problem(names[predictions], names[y])
    np.testing.assert_array_equal(problem.cost, error_matrix(predictions, y))
    np.testing.assert_array_equal(problem.classes[problem.codes], names[predictions])


def test_memory_beyond_the_input_does_not_grow_with_the_rows():
    peaks = []
    for n_rows in (1000, 400_000, 1_600_000):
        predictions, y = np.zeros((100, n_rows), np.uint8), np.ones(n_rows, np.uint8)
        tracemalloc.start()
        error_matrix(predictions, y)
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[2] < 1.2 * peaks[1] < predictions.nbytes / 2


@pytest.mark.parametrize(
    ("predictions", "y", "message"),
    [
        ([[0, 1], [1, 1], [0, 0]], [0, 1, 1], "Transpose"),
        ([[0, np.nan]], [0, 1], "NaN"),
        ([[0.2, 0.9]], [0, 1], "not scores"),
        ([["0", "1"]], [0, 1], "both hold numbers or both hold text"),
        ([["a", None]], ["a", "b"], "missing labels"),
        ([[0, 1]], [5, 6], "coded differently"),
        ([[]], [], "empty"),
    ],
)
def test_bad_predictions_are_refused(predictions, y, message):
    with pytest.raises(ValueError, match=message):
        error_matrix(predictions, y)


@pytest.mark.parametrize("weights", [None, [1, 2, 3, 0.5, 1, 1.5]])
def test_vote_matches_its_twin_and_ties_go_to_the_lowest_code(weights):
    predictions, _ = naive.random_pool(0, n_members=6, n_rows=200, n_classes=4)
    np.testing.assert_array_equal(vote(predictions, weights), naive.vote(predictions, weights))


def test_pairwise_diversity_matches_scikit_learn_and_numpy():
    from sklearn.metrics import cohen_kappa_score, confusion_matrix

    predictions, y = naive.random_pool(0, n_members=2)
    measures = diversity(predictions, y)
    (n00, n01), (n10, n11) = confusion_matrix(*(predictions == y))
    assert measures["kappa"] == pytest.approx(cohen_kappa_score(*predictions))
    assert measures["correlation"] == pytest.approx(np.corrcoef(predictions == y)[0, 1])
    assert measures["yule_q"] == pytest.approx((n11 * n00 - n01 * n10) / (n11 * n00 + n01 * n10))


def test_ensemble_diversity_on_a_worked_case():
    # Of three members, 0, 1, 2 and 3 fail on the four rows.
    measures = diversity([[0, 1, 1, 1], [0, 0, 1, 1], [0, 0, 0, 1]], [0, 0, 0, 0])
    assert measures["entropy"] == (0 + 1 + 1 + 0) / 4
    one_fails, two_fail = (1 + 2 + 3) / 12, (0 + 2 + 6) / 24
    assert measures["generalised"] == pytest.approx(1 - two_fail / one_fails)
    assert measures["coincident_failure"] == pytest.approx((1 + 0.5 + 0) / 3)
