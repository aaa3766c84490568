"""One broken member must neither spoil the choice among the others nor go unnamed."""

from itertools import combinations

import numpy as np
import pytest
from sklearn import ensemble as sk
from sklearn.datasets import make_regression
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.pipeline import make_pipeline
from sklearn.svm import LinearSVC
from sklearn.tree import DecisionTreeRegressor

from boostprune import DivergedMemberWarning, Problem, PrunedEnsemble, prune, select, size_curve

pytestmark = pytest.mark.filterwarnings("ignore")
RNG = np.random.default_rng(0)
TRUTH = RNG.normal(size=200)
SOUND = TRUTH + np.geomspace(3, 0.1, 14)[:, None] * RNG.normal(size=(14, 200))
METHODS = ["caruana", "imitation", "tabu", "exact", "sdp", "genetic", "annealing"]
X, Y = make_regression(600, 5, noise=5, random_state=0)


def regression(predictions, **details):
    return Problem(predictions, TRUTH, task="regression", **details)


@pytest.mark.parametrize("method", [*METHODS, "greedy", "hill_climb"])
@pytest.mark.parametrize("sizes", [[1e3], [1e9], [1e200], [1e8, -1e8 / 3, 1e30]])
def test_the_choice_is_that_without_the_diverged_members(method, sizes):
    wild = np.outer(sizes, np.sin(np.arange(200)))
    alone, beside = (
        select(regression(values), 4, method, random_state=0)
        for values in (SOUND, np.vstack([wild, SOUND]))
    )
    np.testing.assert_array_equal(beside.indices - len(wild), alone.indices)
    np.testing.assert_array_equal(beside.weights, alone.weights)
    assert beside.objective == pytest.approx(alone.objective)


@pytest.mark.parametrize("is_bare", [False, True])
@pytest.mark.parametrize("signs", [[1], [1, 1], [1, -1]])
def test_a_proof_covers_the_members_that_were_set_aside(signs, is_bare):
    wild = TRUTH + 1e3 * np.outer(signs, np.sin(np.arange(200)))
    problem = regression(np.vstack([SOUND, wild]))
    subsets = combinations(range(problem.n_members), 2)
    least = min(problem.cost[np.ix_(subset, subset)].sum() for subset in subsets)
    found = select(problem.cost if is_bare else problem, 2, "exact")
    assert found.lower_bound <= least + 1e-9
    assert found.proven == (found.objective == pytest.approx(least, abs=1e-9))
    assert found.proven or (signs == [1, -1] and not is_bare)


def test_faultless_members_do_not_tie_with_sound_ones():
    values = np.vstack([1e9 * TRUTH, SOUND, TRUTH, TRUTH])
    assert select(regression(values), 2, "caruana", bags=1).indices.tolist() == [15, 16]


def test_weights_and_masks_follow_their_members():
    values = np.vstack([1e9 * TRUTH, SOUND])
    details = {"member_weights": RNG.uniform(1, 2, 15), "out_of_bag": RNG.random((15, 200)) < 0.7}
    beside = select(regression(values, **details), 4, "imitation", random_state=0)
    rest = {name: array[1:] for name, array in details.items()}
    alone = select(regression(SOUND, **rest), 4, "imitation", random_state=0)
    np.testing.assert_array_equal(beside.indices - 1, alone.indices)


def test_caruana_keeps_its_score_beside_a_diverged_regressor():
    members = [Ridge(alpha).fit(X[:200], Y[:200]) for alpha in np.geomspace(1e4, 0.1, 12)]
    members.append(Ridge().fit(X[:200], 1e9 * Y[:200]))
    small = prune(members, X[200:400], Y[200:400], 3, "caruana", rows="held_out", random_state=0)
    assert small.score(X[400:], Y[400:]) > 0.99


class WildOnce(Ridge):
    def predict(self, X):
        return super().predict(X) + 1e9 * (np.arange(len(X)) == 7)


def test_a_budget_does_not_take_a_wild_member_for_being_small():
    members = [WildOnce().fit(X[:200], Y[:200]), sk.ExtraTreesRegressor(5).fit(X[:200], Y[:200])]
    small = prune(members, X[200:], Y[200:], max_bytes=10**7, rows="held_out")
    assert [type(member) for member in small.members] == [sk.ExtraTreesRegressor]


class Scaled(DecisionTreeRegressor):
    def predict(self, X):
        return 1e9 * super().predict(X)


TREES = [
    DecisionTreeRegressor(max_features=2, random_state=seed).fit(X[:100], Y[:100])
    for seed in range(8)
]
HELD, TEST = (X[100:350], Y[100:350]), (X[350:], Y[350:])


@pytest.mark.parametrize("factor", [30, 1e9])
@pytest.mark.parametrize(
    "size",
    [
        {"k": "auto", "validation": TEST, "tolerance": 0.05},
        {"k": "auto", "validation": TEST, "tolerance": 0, "method": "greedy"},
        {"max_bytes": 1e8, "method": "caruana"},
        {"max_leaves": 1e4, "method": "tabu"},
        {"max_leaves": 450, "method": "early_stopping"},
    ],
)
def test_a_size_is_chosen_as_if_the_diverged_member_were_not_there(size, factor):
    wild = DecisionTreeRegressor(max_depth=2).fit(X[:100], factor * Y[:100])
    options = {"rows": "held_out", "random_state": 0, "return_selection": True} | size
    expected, alone = prune(TREES, *HELD, **options)
    with pytest.warns(DivergedMemberWarning, match="1 of 9 members.*left out: 0"):
        small, beside = prune([wild, *TREES], *HELD, **options)
    assert len(alone.indices) > 1
    np.testing.assert_array_equal(beside.indices - 1, alone.indices)
    np.testing.assert_array_equal(small.predict(X), expected.predict(X))


def test_the_curve_and_the_estimator_leave_it_out_too():
    wild = Scaled(max_depth=2).fit(*HELD)
    alone, beside = (
        size_curve(members, *HELD, *TEST, [1, 3, len(members)], rows="held_out")
        for members in (TREES, [wild, *TREES])
    )
    np.testing.assert_array_equal(*(c.drop(columns="latency") for c in (alone, beside)))
    named = [(f"tree {place}", tree) for place, tree in enumerate(TREES)]
    alone, beside = (
        PrunedEnsemble(sk.VotingRegressor(members), "auto", random_state=0).fit(X, Y)
        for members in (named, [*named, ("wild", wild.set_params(random_state=0))])
    )
    assert beside.k_ == alone.k_ > 1
    np.testing.assert_array_equal(beside.predict(X), alone.predict(X))


def test_wild_members_that_cancel_are_kept():
    pair = [Ridge().fit(X, Y + shift) for shift in (1e9, -1e9)]
    small = prune([*TREES, *pair], *HELD, method="tabu", max_bytes=1e8, rows="held_out")
    assert len(small.members) == 10


@pytest.mark.parametrize("vote", ["original", "majority", "soft"])
@pytest.mark.parametrize("kind", [LogisticRegression, LinearSVC])
def test_labels_do_not_hide_nan(kind, vote):
    named = {name: kind().fit(X, Y > 0) for name in ("sure", "broken")}
    named["broken"].coef_[:] = np.nan
    with pytest.raises(ValueError, match="Member 'broken' predicts NaN"):
        prune(named, X, Y > 0, 2, vote=vote)


class Gaps(Ridge):
    def predict(self, X):
        return np.where(np.arange(len(X)) % 100 == 3, np.nan, super().predict(X))


class Unsure(LogisticRegression):
    def predict_proba(self, X):
        return np.where(np.arange(len(X))[:, None] % 100 == 3, np.nan, super().predict_proba(X))


def test_a_member_that_predicts_nan_is_named(monkeypatch):
    named = {"tree": DecisionTreeRegressor(max_depth=2).fit(X, Y), "gaps": Gaps().fit(X, Y)}
    voting = sk.VotingRegressor([("gone", "drop"), *named.items()]).fit(X, Y)
    labelled = {"sure": LogisticRegression().fit(X, Y > 0), "unsure": Unsure().fit(X, Y > 0)}
    monkeypatch.setattr("boostprune.pruning.evidence.FEW_FLOATS", 0)  # so that only labels are held
    for ensemble, y, method, name in [
        (named, Y, "auto", "'gaps'"),
        (list(named.values()), Y, "caruana", "1"),
        (make_pipeline(voting), Y, "auto", "'gaps'"),
        (labelled, Y > 0, "auto", "'unsure'"),
        (labelled, Y > 0, "tabu", "'unsure'"),
    ]:
        with pytest.raises(ValueError, match=f"Member {name} predicts NaN.* 6 of 600.* row 3"):
            prune(ensemble, X, y, 1, method)


def test_a_problem_names_it_too():
    labels, shares = [[0, 1], [1, 1]], np.full((2, 2, 2), 0.5)
    shares[1, 0, 0] = np.inf
    for predictions, details in [
        ([[0, 1], [np.nan, 1]], {}),
        ([[0, 1], [np.nan, 1]], {"task": "regression"}),
        (labels, {"probabilities": shares}),
    ]:
        with pytest.raises(ValueError, match=r"Member 1 .* NaN or infinity"):
            Problem(predictions, [0, 1], **details)
