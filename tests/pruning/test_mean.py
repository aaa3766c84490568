"""A pruner's running vote and a finished model's vote are the same vote."""

import numpy as np
import pytest

from boostprune import Problem
from boostprune.ensemble.voting import mean_vote
from boostprune.pruning.mean import Mean


@pytest.mark.parametrize("is_soft", [False, True])
@pytest.mark.parametrize("own_weights", [None, np.array([3.0, 1, 0.5])])
def test_both_give_the_weighted_mean_of_the_members(is_soft, own_weights):
    rng = np.random.default_rng(0)
    shares, weights, members = rng.dirichlet([1, 1, 1], (6, 30)), rng.random(6), [4, 0, 3]
    codes = shares.argmax(axis=2)
    says = weights[members] if own_weights is None else own_weights
    outputs = shares if is_soft else np.eye(3)[codes]
    expected = sum(say * outputs[m] for m, say in zip(members, says, strict=True)) / says.sum()
    details = {"member_weights": weights, "probabilities": shares if is_soft else None}
    mean = Mean(Problem(codes, rng.integers(0, 3, 30), **details))
    mean.add(1)  # which `of` must forget
    np.testing.assert_allclose(mean.of(members, own_weights), expected)
    answers = shares if is_soft else codes
    np.testing.assert_allclose(mean_vote(answers[members], 3, says), expected)
