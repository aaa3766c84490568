"""Default calls that must not trail a trivial answer."""

from decimal import Decimal

import numpy as np
import pandas as pd
import pytest
from sklearn import ensemble as sk
from sklearn import metrics
from sklearn.datasets import make_classification, make_friedman1
from sklearn.dummy import DummyRegressor
from sklearn.linear_model import LinearRegression, LogisticRegression, Ridge
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsRegressor
from sklearn.svm import LinearSVC
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from boostprune import BoostedTrees, PrunedEnsemble, prune

X, Y = make_friedman1(6000, noise=4, random_state=0)
TRAIN, HELD, TEST = zip(np.split(X, 3), np.split(Y, 3), strict=True)


def classes(n_rows, **options):
    X, y = make_classification(
        n_rows, 12, n_informative=8, n_clusters_per_class=1, random_state=0, **options
    )
    return zip(np.split(X, 3), np.split(y, 3), strict=True)


@pytest.mark.parametrize("scoring", [None, "roc_auc"])
def test_members_that_all_have_probabilities_are_averaged(scoring):
    train, held, test = classes(4500, flip_y=0.4)
    members = [DecisionTreeClassifier(max_depth=depth, random_state=0) for depth in range(1, 8)]
    members = [model.fit(*train) for model in (*members, GaussianNB(), LogisticRegression())]
    small = prune(members, *held, k=3, scoring=scoring)
    best, ours = (metrics.log_loss(test[1], m.predict_proba(test[0])) for m in (members[-1], small))
    assert small.soft
    assert ours < 1.03 * best
    assert not prune(members, *held, k=3, vote="majority").soft
    assert not prune([*members, LinearSVC().fit(*train)], *held, k=3).soft


@pytest.mark.parametrize(
    "memoriser",
    [
        DecisionTreeRegressor(),
        DecisionTreeRegressor(min_samples_leaf=2),
        sk.RandomForestRegressor(10),
        KNeighborsRegressor(1),
    ],
)
def test_a_member_that_memorises_gains_nothing(memoriser):
    members = [
        LinearRegression(),
        Ridge(9),
        DecisionTreeRegressor(max_depth=3),
        memoriser,
        Ridge(99),
    ]
    voting = sk.VotingRegressor([(f"m{place}", member) for place, member in enumerate(members)])
    first = sk.VotingRegressor(voting.estimators[:3]).fit(*TRAIN)
    pruned = PrunedEnsemble(voting, k=3, random_state=0).fit(*TRAIN)
    assert pruned.score(*TEST) > first.score(*TEST) - 0.01
    with pytest.raises(ValueError, match="Member 3 seems to have memorised"):
        prune(voting.fit(*TRAIN), *TRAIN, k=3)
    assert prune(voting, *HELD, k=3).score(*TEST) > first.score(*TEST) - 0.01


def test_boosted_stumps_on_many_classes_do_not_trail_the_first():
    train, _, test = classes(4500, n_classes=7, class_sep=2)
    model, first = (
        sk.AdaBoostClassifier(n_estimators=n, random_state=0).fit(*train) for n in (100, 20)
    )
    assert prune(model, *train, 20, random_state=0).score(*test) > first.score(*test) - 0.02
    with pytest.warns(UserWarning, match="chosen members score"):
        assert (
            prune(model, *train, 20, "tabu", random_state=0).score(*test)
            < first.score(*test) - 0.05
        )


def test_bad_members_that_must_be_kept_do_not_dilute_the_best():
    members = {f"far {n}": DummyRegressor(strategy="constant", constant=50.0 + n) for n in range(4)}
    members = {name: model.fit(*TRAIN) for name, model in (members | {"best": Ridge()}).items()}
    small = prune(members, *HELD, k=4)
    assert "best" in small.names
    assert len(small.names) == 4
    assert small.score(*TEST) > members["best"].score(*TEST) - 0.01


def test_stacking_says_what_to_do_and_that_works():
    train, held, test = classes(900)
    stack = sk.StackingClassifier(
        [("bayes", GaussianNB()), ("no", "drop"), ("line", LogisticRegression())]
    )
    with pytest.raises(TypeError, match="Pass its named_estimators_"):
        prune(stack.fit(*train), *held, k=1)
    assert prune(stack.named_estimators_, *held, k=1).score(*test) > 0.8


@pytest.mark.parametrize("kind", [float, Decimal])
def test_boosted_trees_read_objects_that_are_numbers_as_numbers(kind):
    (X, y), _, (X_test, _) = classes(600)
    X[::9, 0] = np.nan

    def as_objects(rows):
        return pd.DataFrame(
            [[None if np.isnan(v) else kind(v) for v in row] for row in rows], dtype=object
        )

    plain, read = (BoostedTrees(5, random_state=0).fit(rows, y) for rows in (X, as_objects(X)))
    np.testing.assert_array_equal(read.predict(as_objects(X_test)), plain.predict(X_test))


def test_boosted_trees_on_classes_too_noisy_for_half_right():
    train, _, test = classes(4500, n_classes=10, flip_y=0.5)
    model = BoostedTrees(51, random_state=0).fit(*train)
    forest = sk.RandomForestClassifier(11, random_state=0).fit(*train)
    assert len(model.estimators_) == 51
    assert model.score(*test) > forest.score(*test)
