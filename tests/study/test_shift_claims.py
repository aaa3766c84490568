"""The measures for Figure 1 and Lemma 4.1 of Qiao and Peng, and a counterexample to the lemma."""

from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from boostprune.pruning.objective import error_matrix
from boostprune.pruning.topology.distances import l2, similarity
from boostprune.study.shift.claims import disagreement, gain_on_other_rows, mean_similarity
from boostprune.study.shift.images.findings import REMOVALS, gains_by_case
from boostprune.study.shift.subsets import optimum
from boostprune.study.shift.summary import summarise


def test_the_lemma_fails_for_three_members():
    """Two good members are twins on the target. The third is different, and always wrong."""
    y = np.zeros(10, int)
    cost = error_matrix(np.array([np.eye(10, dtype=int)[0], np.eye(10, dtype=int)[1], y + 1]), y)
    graph = similarity(l2(np.eye(2)[[[0], [0], [1]]]))
    kept = optimum(cost + graph, 2, np.random.default_rng(0)).indices
    assert sorted(kept) == [0, 1]
    assert mean_similarity(graph, kept) == 1
    assert mean_similarity(graph, range(3)) == pytest.approx((1 + 2 * np.exp(-0.5)) / 3)


@pytest.mark.parametrize("seed", range(20))
def test_the_chosen_exceed_the_pools_similarity_by_at_most_what_they_save_in_cost(seed):
    rng, k = np.random.default_rng(seed), 3
    weight = 10 ** rng.uniform(-2, 2)
    cost = error_matrix(1 * (rng.random((7, 40)) < rng.random((7, 1))), np.zeros(40, int))
    graph = similarity(l2(rng.dirichlet([1, 1, 1], (7, 2))))
    kept = optimum(cost + weight * graph, k, rng).indices
    usual = np.mean([cost[np.ix_(subset, subset)].sum() for subset in combinations(range(7), k)])
    saved = usual - cost[np.ix_(kept, kept)].sum()
    excess = mean_similarity(graph, kept) - mean_similarity(graph, range(7))
    assert excess <= saved / (weight * k * (k - 1)) + 1e-9


def test_a_gain_by_chance_does_not_hold_on_other_rows_and_a_real_one_does():
    rng = np.random.default_rng(0)
    placebos = rng.choice([-1, 0, 1], (60, 10, 400), p=[0.05, 0.9, 0.05])
    assert placebos.mean(axis=2).max(axis=1).mean() > 0.02
    assert abs(np.mean([gain_on_other_rows(gains, rng) for gains in placebos])) < 0.004
    placebos[0, 3, :100] = 1
    assert gain_on_other_rows(placebos[0], rng) == pytest.approx(placebos[0, 3].mean())


def test_disagreement_is_a_mean_over_pairs():
    answers = np.array([[0, 0, 0, 0], [0, 0, 0, 1], [2, 2, 0, 1]])
    assert disagreement(np.eye(3)[answers]) == pytest.approx((25 + 75 + 50) / 3)


def test_the_targets_of_one_pool_count_as_one_value():
    errors = np.random.default_rng(0).normal(size=(5, 3))
    scores = pd.DataFrame({"method": "a", "seed": np.repeat(range(5), 3), "error": errors.ravel()})
    (row,) = summarise(scores, ["method"], ["error"]).itertuples()
    low, high = stats.ttest_1samp(errors.mean(axis=1), 0).confidence_interval()
    assert (row.error, row.error_interval, row.n) == pytest.approx(
        (errors.mean(), (high - low) / 2, 5)
    )


def test_removals_are_summarised_by_who_picks_them():
    removals = pd.DataFrame(
        {"dataset": "d", "domain": "a", "seed": 0, "combination": "weights", "gain": [2, 2, -1, 1]}
    ).assign(
        best_on_other_images=0.5,
        removed_by_tep=np.arange(4) == 1,
        removed_by_plain=np.arange(4) == 2,
    )
    (row,) = gains_by_case(removals, "domain")[list(REMOVALS)].to_numpy().tolist()
    assert row == [2, 0.5, 2, -1, 1, 100, 50]
