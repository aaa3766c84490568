import pickle

import numpy as np
import pytest
from sklearn import ensemble as sk
from sklearn.base import clone
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import TransformedTargetRegressor
from sklearn.datasets import make_classification, make_friedman1
from sklearn.exceptions import NotFittedError
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.metrics import log_loss
from sklearn.model_selection import TunedThresholdClassifierCV
from sklearn.multiclass import OneVsRestClassifier
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.tree import DecisionTreeClassifier

from boostprune import BoostedTrees, count_leaves, prune

pytestmark = pytest.mark.filterwarnings("ignore")
X, Y = make_classification(3000, 10, n_informative=5, n_classes=3, flip_y=0.05, random_state=0)
TRAIN, SELECT, TEST = ((X[rows], Y[rows]) for rows in np.split(np.arange(3000), [600, 1500]))
FOREST = sk.RandomForestClassifier(30, min_samples_leaf=3, random_state=0)
ENSEMBLES = {
    "forest": FOREST,
    "piped": make_pipeline(StandardScaler(), FOREST),
    "bagging": sk.BaggingClassifier(n_estimators=20, random_state=0),
    "ada": sk.AdaBoostClassifier(DecisionTreeClassifier(max_depth=4), n_estimators=40),
    "ours": BoostedTrees(30, random_state=0),
    "each class": OneVsRestClassifier(FOREST),
}


def leaves(model):
    model = model[-1] if hasattr(model, "steps") else model
    if hasattr(model, "tree_"):
        return int((model.tree_.children_left < 0).sum())
    return sum(map(leaves, model.estimators_)) if hasattr(model, "fit") else (model.left == 0).sum()


def n_bytes(model):
    return len(pickle.dumps(model))


@pytest.mark.parametrize("kind", ENSEMBLES)
@pytest.mark.parametrize(("name", "size"), [("max_leaves", leaves), ("max_bytes", n_bytes)])
def test_the_budget_holds_and_is_used(kind, name, size):
    model = clone(ENSEMBLES[kind]).fit(*TRAIN)
    budget = int(size(model) // 3)
    small = prune(model, *TRAIN, **{name: budget}, random_state=0)
    assert 0.7 * budget < size(small) <= budget
    assert small.score(*TEST) > model.score(*TEST) - 0.08
    assert size(prune(model, *TRAIN, **{name: int(2 * size(model))})) >= 0.95 * size(model)


@pytest.mark.parametrize("kind", ["forest", "piped", "ours"])
def test_a_plain_pickle_fits_to_the_byte(kind):
    model = clone(ENSEMBLES[kind]).fit(TRAIN[0][:200], TRAIN[1][:200])
    options = {"method": "early_stopping", "rows": "held_out"}
    budget = n_bytes(prune(model, *SELECT, 9, **options))
    for allowed in (budget - 1, budget):
        small = prune(model, *SELECT, max_bytes=allowed, **options)
        assert 0.7 * allowed < n_bytes(small) <= allowed
        assert len(pickle.dumps(small, 5)) <= allowed


@pytest.mark.parametrize(("name", "limit"), [("max_bytes", 5e4), ("max_leaves", 3e2)])
def test_a_whole_number_may_be_a_float(name, limit):
    forest = clone(FOREST).fit(*TRAIN)
    as_float, as_int = (
        prune(forest, *TRAIN, method="greedy", **{name: value}) for value in (limit, int(limit))
    )
    assert leaves(as_float) == leaves(as_int) < leaves(forest)
    for wrong in (limit + 0.5, np.inf, np.nan):
        with pytest.raises(ValueError, match=f"{name} must be a whole number"):
            prune(forest, *TRAIN, **{name: wrong})


def test_a_named_method_gives_its_own_selection_of_the_largest_size():
    forest = clone(FOREST).fit(*TRAIN)
    _, chosen = prune(forest, *SELECT, method="greedy", max_leaves=600, return_selection=True)
    same, larger = (prune(forest, *SELECT, len(chosen.indices) + n, "greedy") for n in (0, 1))
    assert leaves(same) <= 600 < leaves(larger)


def test_a_list_keeps_no_large_member_that_adds_nothing():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(6000, 8))
    y = X.sum(axis=1) + rng.logistic(size=6000) > 0
    models = [sk.RandomForestClassifier(30), KNeighborsClassifier(30), LogisticRegression()]
    models = [model.fit(X[:2000], y[:2000]) for model in models]
    small = prune(models, X[2000:4000], y[2000:4000], max_bytes=10_000_000)
    assert n_bytes(small) < 3000 < n_bytes(models[1]) / 10
    found, best = (log_loss(y[4000:], m.predict_proba(X[4000:])) for m in (small, models[2]))
    assert found <= best + 1e-9


def test_a_list_spends_its_bytes_where_they_gain():
    X, y = make_friedman1(3000, noise=0.5, random_state=0)
    models = [Ridge(), KNeighborsRegressor(), sk.RandomForestRegressor(30, random_state=0)]
    models.append(sk.GradientBoostingRegressor(random_state=0))
    models = [model.fit(X[:1000], y[:1000]) for model in models]
    for budget in (5000, 200_000):
        small = prune(models, X[1000:2000], y[1000:2000], max_bytes=budget)
        best = max(m.score(X[2000:], y[2000:]) for m in models if n_bytes(m) < budget)
        assert n_bytes(small) <= budget
        assert small.score(X[2000:], y[2000:]) > best - 0.005


def test_what_cannot_be_met_says_why():
    forest = clone(FOREST).fit(*TRAIN)
    for model, options, message in [
        (forest, {"max_leaves": 3}, "No choice of members is within max_leaves=3"),
        (forest, {"max_leaves": 300, "k": 5}, "Give k, or else"),
        (forest, {"max_bytes": 0.5}, "max_bytes must be a whole number"),
        ([forest, LogisticRegression().fit(*TRAIN)], {"max_leaves": 99}, "has no leaves"),
    ]:
        with pytest.raises(ValueError, match=message):
            prune(model, *SELECT, **options)


def test_count_leaves_and_the_budget_count_alike():
    tree, forest = DecisionTreeClassifier(max_depth=3), sk.RandomForestClassifier(3, max_depth=3)
    pair = [("tree", tree), ("forest", forest)]

    def of_members(model):
        return sum(map(leaves, model.estimators_))

    cases = [(model, leaves) for model in (tree, *ENSEMBLES.values())] + [
        (sk.VotingClassifier(pair), leaves),
        (sk.StackingClassifier(pair, cv=2), of_members),
        (sk.StackingClassifier(pair, tree, cv=2), lambda m: leaves(m) + leaves(m.final_estimator_)),
        (
            sk.GradientBoostingClassifier(n_estimators=3),
            lambda m: sum(map(leaves, m.estimators_.flat)),
        ),
        (
            sk.GradientBoostingClassifier(n_estimators=3, init=forest),
            lambda m: sum(map(leaves, m.estimators_.flat)) + leaves(m.init_),
        ),
        (TunedThresholdClassifierCV(forest, cv=2), lambda m: leaves(m.estimator_)),
        (
            CalibratedClassifierCV(forest, cv=2),
            lambda m: sum(leaves(fold.estimator) for fold in m.calibrated_classifiers_),
        ),
        (
            TransformedTargetRegressor(sk.BaggingRegressor(n_estimators=2)),
            lambda m: leaves(m.regressor_),
        ),
    ]
    rows = TRAIN[0][:150], TRAIN[1][:150] % 2
    for unfitted, count in cases:
        expected = count(model := clone(unfitted).fit(*rows))
        assert count_leaves(model) == count_leaves({"only": model}) == expected
        small = prune([model], SELECT[0], SELECT[1] % 2, max_leaves=expected)
        assert count_leaves(small) == expected
        with pytest.raises(ValueError, match="No choice of members"):
            prune([model], SELECT[0], SELECT[1] % 2, max_leaves=expected - 1)
    with pytest.raises(TypeError, match="A Ridge has no leaves"):
        count_leaves([model, Ridge().fit(*rows)])
    for unfitted in (tree, forest, sk.BaggingClassifier()):
        with pytest.raises(NotFittedError):
            count_leaves(unfitted)


@pytest.mark.parametrize("is_streamed", [False, True])
@pytest.mark.parametrize("method", ["hill_climb", "caruana", "tabu", "greedy", "imitation"])
def test_a_member_over_the_budget_does_not_bar_the_others(method, is_streamed, monkeypatch):
    if is_streamed:
        monkeypatch.setattr("boostprune.pruning.evidence.FEW_FLOATS", 0)
    trees = [DecisionTreeClassifier(max_depth=d, random_state=0).fit(*TRAIN) for d in (1, 2, 3, 4)]
    best = sk.RandomForestClassifier(8, min_samples_leaf=3, random_state=0).fit(*TRAIN)
    options = {"method": method, "max_leaves": 25, "random_state": 0}
    found, expected = (prune(members, *SELECT, **options) for members in ([best, *trees], trees))
    assert count_leaves(found) <= 25
    np.testing.assert_array_equal(found.predict_proba(TEST[0]), expected.predict_proba(TEST[0]))


@pytest.mark.parametrize("method", ["auto", "caruana"])
@pytest.mark.parametrize("kind", ["piped", "each class"])
def test_a_budget_is_refused_only_if_the_smallest_members_exceed_it(kind, method):
    model = clone(ENSEMBLES[kind]).fit(TRAIN[0][:100], TRAIN[1][:100])
    forests = [model[-1]] if kind == "piped" else model.estimators_
    least = sum(min(map(leaves, forest.estimators_)) for forest in forests)
    assert leaves(prune(model, *SELECT, method=method, max_leaves=least)) == least
    with pytest.raises(ValueError, match="No choice of members"):
        prune(model, *SELECT, method=method, max_leaves=least - 1)
