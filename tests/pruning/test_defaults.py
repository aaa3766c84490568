"""What `prune` does unasked: it chooses well, and is never silently harmful or wrong."""

import warnings

import numpy as np
import pandas as pd
import pytest
from sklearn import ensemble as sk
from sklearn import metrics
from sklearn.datasets import make_classification, make_friedman1
from sklearn.dummy import DummyClassifier
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor
from sklearn.tree import DecisionTreeClassifier as Tree
from sklearn.tree import DecisionTreeRegressor

from boostprune import (
    Average,
    BoostedTrees,
    DegenerateSelectionWarning,
    HarmfulSelectionWarning,
    PrunedEnsemble,
    load_table,
    prune,
    size_curve,
)
from boostprune.pruning import evidence
from boostprune.pruning.adapters.base import Adapter

X, Y = make_classification(6000, 10, n_informative=6, weights=[0.75], flip_y=0.1, random_state=0)
TRAIN, SELECT, TEST = ((X[rows], Y[rows]) for rows in np.split(np.arange(6000), [1000, 2500]))


@pytest.fixture(scope="module")
def mixed():
    models = [sk.ExtraTreesClassifier(15, min_samples_leaf=n, random_state=n) for n in (1, 2, 4, 8)]
    models += [Tree(max_depth=depth, random_state=0) for depth in (1, 2, 4, 8)]
    models += [KNeighborsClassifier(n) for n in (1, 9, 25)] + [LogisticRegression(), GaussianNB()]
    models += [DummyClassifier(strategy="constant", constant=label) for label in (0, 1)]
    return [model.fit(*TRAIN) for model in models]


def auc(model):
    return metrics.roc_auc_score(TEST[1], model.predict_proba(TEST[0])[:, 1])


def test_the_default_matches_a_hill_climb_on_a_mixed_pool(mixed):
    own, new = (np.array([m.predict_proba(x)[:, 1] for m in mixed]) for x, _ in (SELECT, TEST))
    bag = []
    for _ in range(5):
        scores = [metrics.roc_auc_score(SELECT[1], own[[*bag, m]].mean(0)) for m in range(15)]
        bag.append(np.argmax(scores))
    climbed = metrics.roc_auc_score(TEST[1], new[bag].mean(0))
    for scoring in (None, "roc_auc"):
        assert auc(prune(mixed, *SELECT, 5, vote="soft", scoring=scoring)) > climbed - 0.005


def test_a_clearly_harmful_choice_gets_a_warning(mixed):
    with pytest.warns(HarmfulSelectionWarning, match="the first 2 score.*hill_climb") as caught:
        prune(mixed, *SELECT, 2, "tabu")
    assert caught[0].filename == __file__
    with warnings.catch_warnings(action="error"):
        assert prune(mixed, *SELECT, 3, vote="majority").weights is None


def test_a_member_that_memorised_the_rows_is_noticed(mixed):
    with pytest.raises(ValueError, match="Member 0 seems to have memorised"):
        prune(mixed, *TRAIN, 3)
    boosted = sk.AdaBoostClassifier(Tree(max_depth=6), random_state=0).fit(*TRAIN)
    with pytest.warns(DegenerateSelectionWarning, match="hill climb on its training rows"):
        prune(boosted, *TRAIN, 5, scoring="f1")


@pytest.mark.parametrize(
    "scoring",
    [
        "neg_log_loss",
        "f1",
        metrics.make_scorer(metrics.fbeta_score, beta=2),
        lambda model, X, y: -np.abs(X[:, 0])[model.predict(X) != y].sum(),
    ],
)
@pytest.mark.parametrize("kind", [sk.RandomForestClassifier, sk.AdaBoostClassifier])
def test_scoring_picks_members_by_the_real_models_score(kind, scoring):
    from boostprune.pruning.adapters import adapt

    model = kind(n_estimators=8, random_state=0).fit(*TRAIN)
    score, keep = metrics.get_scorer(scoring), adapt(model).keep
    best = max(range(8), key=lambda m: score(keep(np.array([m])), *SELECT))
    pairs = [score(keep(np.array([best, m])), *SELECT) for m in range(8) if m != best]
    small = prune(model, *SELECT, 2, scoring=scoring, max_repeats=0)
    assert score(small, *SELECT) == pytest.approx(max(pairs))


def test_a_balanced_forest_keeps_its_recall(shared):
    X, y = load_table(shared / "tabular/bank-marketing.csv", "Class")
    X, test = pd.get_dummies(X).to_numpy(float), np.random.default_rng(0).random(len(y)) < 0.5
    forest = sk.RandomForestClassifier(150, min_samples_leaf=20, class_weight="balanced")
    forest.set_params(random_state=0).fit(X[~test], y[~test])
    small = prune(forest, X[~test], y[~test], 15, random_state=0)
    whole, kept = (
        metrics.recall_score(y[test], model.predict(X[test]), pos_label=2)
        for model in (forest, small)
    )
    assert kept > whole - 0.015 > 0.8


@pytest.mark.parametrize("class_weight", ["balanced", "balanced_subsample", {1: 3.0}])
def test_class_weights_weigh_the_rows_of_any_method(class_weight):
    forest = sk.RandomForestClassifier(30, max_depth=4, class_weight=class_weight, random_state=0)
    _, own = prune(forest.fit(*TRAIN), *SELECT, 5, "greedy", return_selection=True)
    ratio = 3 if isinstance(class_weight, dict) else (1 - SELECT[1].mean()) / SELECT[1].mean()
    options = {"sample_weight": np.where(SELECT[1], ratio, 1), "return_selection": True}
    _, by_hand = prune(forest.set_params(class_weight=None), *SELECT, 5, "greedy", **options)
    assert own.objective == pytest.approx(by_hand.objective)


REGRESSORS = [DecisionTreeRegressor(max_depth=d, random_state=0) for d in (1, 3, 6)]
REGRESSORS += [Ridge(), KNeighborsRegressor()]


@pytest.mark.parametrize(
    "model",
    [
        sk.RandomForestRegressor(10, random_state=0),
        sk.ExtraTreesRegressor(10, max_depth=5, random_state=0),
        sk.BaggingRegressor(KNeighborsRegressor(), max_features=6, random_state=0),
        sk.VotingRegressor(
            [(f"m{n}", m) for n, m in enumerate(REGRESSORS)], weights=[1, 2, 3, 2, 1]
        ),
        REGRESSORS,
    ],
)
def test_regressors_that_average(model):
    X, y = make_friedman1(900, noise=1, random_state=0)
    is_list = isinstance(model, list)
    model = [m.fit(X[:300], y[:300]) for m in model] if is_list else model.fit(X[:300], y[:300])
    whole = Average(model) if is_list else model
    np.testing.assert_allclose(prune(model, X, y, 1.0).predict(X), whole.predict(X))
    small, chosen = prune(model, X[300:600], y[300:600], 3, return_selection=True)
    assert type(small) is type(whole)
    if chosen.weights is None:
        error = metrics.mean_squared_error(y[300:600], small.predict(X[300:600]))
        assert chosen.objective / 9 == pytest.approx(error)
    curve = size_curve(model, X[300:600], y[300:600], X[600:], y[600:], [3]).iloc[0]
    assert curve["score"] == pytest.approx(small.score(X[600:], y[600:]))
    assert curve["score"] > curve["first_k_score"] - 0.01


def test_the_estimator_follows_a_regressor():
    X, y = make_friedman1(1500, random_state=0)
    forest = sk.RandomForestRegressor(20, max_depth=6)
    model = PrunedEnsemble(forest, "auto", rows="held_out", tolerance=0.05, random_state=0)
    assert model.fit(X, y).k_ < 20
    assert model.score(X, y) == metrics.r2_score(y, model.predict(X)) > 0.7


@pytest.mark.parametrize("labels", [["no", "yes"], [1, 2], [-1, 1]])
def test_members_that_code_labels_differently_are_refused(labels):
    y = np.array(labels)[TRAIN[1]]
    voting = sk.VotingClassifier([("a", Tree(max_depth=2)), ("b", GaussianNB())]).fit(TRAIN[0], y)
    members = [*voting.estimators_, LogisticRegression().fit(TRAIN[0], y)]
    for truth in (y, TRAIN[1]):
        with pytest.raises(ValueError, match="answer in class positions"):
            prune(members, TRAIN[0], truth, 2)


@pytest.mark.parametrize("is_weighted", [False, True])
@pytest.mark.parametrize("member", [LogisticRegression(), KNeighborsClassifier(), Tree()])
def test_out_of_bag_rows_must_be_the_training_rows(member, is_weighted):
    X, y = TRAIN
    weights = None
    if is_weighted and not isinstance(member, KNeighborsClassifier):
        weights = np.arange(1000) % 3
    model = sk.BaggingClassifier(member, 6, max_features=7, random_state=0)
    model.fit(X, y, sample_weight=weights)
    assert prune(model, X, y, 2, rows="out_of_bag", sample_weight=weights).n_estimators == 2
    for rows in ((X[::-1], y[::-1]), SELECT, (X[:500], y[:500])):
        with pytest.raises(ValueError, match="training rows, in their own order"):
            prune(model, *rows, 2, rows="out_of_bag")


def test_levels_match_whether_they_are_text_or_numbers():
    text = pd.DataFrame({"grade": ["1", "2", "3"] * 10})
    y = ["a", "b", "c"] * 10
    numbers = text.astype(int)
    for fitted_on, asked in (
        (text, numbers),
        (text, 1.0 * numbers),
        (numbers.astype("category"), text),
    ):
        assert BoostedTrees(3, random_state=0).fit(fitted_on, y).predict(asked).tolist() == y
    with pytest.raises(ValueError, match=r"'grade' of X, 1 could be any of \['01', '1'\]"):
        BoostedTrees(3).fit(text.replace("2", "01"), y).predict(numbers)


@pytest.mark.parametrize("weights", [np.ones(2000), np.ones(10), np.r_[-1, np.ones(999)]])
def test_bad_weights_are_refused_before_rows_are_split(weights):
    forest = sk.RandomForestClassifier(5)
    with pytest.raises(ValueError, match=r"^sample_weight must"):
        PrunedEnsemble(forest, 2, rows="held_out").fit(*TRAIN, sample_weight=weights)
    for k in (2, "auto"):
        with pytest.raises(ValueError, match=r"^sample_weight must"):
            prune(forest.fit(*SELECT), *TRAIN, k, rows="held_out", sample_weight=weights)


@pytest.mark.parametrize("kind", [sk.RandomForestClassifier, sk.BaggingClassifier])
def test_a_pruned_forest_grows_new_trees(kind):
    small = prune(kind(n_estimators=20, random_state=0).fit(*TRAIN), *SELECT, 10)
    small.set_params(warm_start=True, n_estimators=20).fit(*TRAIN)
    assert len({tree.random_state for tree in small.estimators_}) == 20


@pytest.mark.parametrize("method", ["tabu", "imitation", "caruana", "orientation", "kappa"])
def test_streamed_members_give_the_same_choice(method, monkeypatch):
    forest = sk.RandomForestClassifier(20, min_samples_leaf=5, random_state=0).fit(*TRAIN)
    options = {"random_state": 0, "return_selection": True}
    held = prune(forest, *SELECT, 5, method, **options)[1]
    monkeypatch.setattr(evidence, "FEW_FLOATS", 0)
    monkeypatch.setattr(evidence, "MAX_FLOATS", 20 * 1500)  # too few for all probabilities
    streamed = prune(forest, *SELECT, 5, method, **options)[1]
    np.testing.assert_array_equal(held.indices, streamed.indices)


def test_limits_are_checked_before_any_member_is_asked(monkeypatch):
    forest = sk.RandomForestClassifier(20).fit(*TRAIN)
    monkeypatch.setattr(Adapter, "_stacked", None)
    monkeypatch.setattr(evidence, "MAX_FLOATS", 1000)
    with pytest.raises(ValueError, match=r"1,500 rows, and the limit .* is 25.*method='tabu'"):
        prune(forest, *SELECT, 5, "reduce_error")
    forest.estimators_ *= 1001
    with pytest.raises(ValueError, match="20,020 members exceed the limit of 20,000"):
        prune(forest, *SELECT, 5)
