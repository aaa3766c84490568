"""What a report says without validation rows is true of new rows."""

import copy

import numpy as np
import pytest
from sklearn import ensemble as sk
from sklearn.datasets import make_classification
from sklearn.model_selection import FixedThresholdClassifier

from boostprune import count_leaves, shrink

pytestmark = pytest.mark.filterwarnings("ignore")
X, Y = make_classification(4000, 6, weights=[0.85], flip_y=0.2, random_state=0)
TRAIN, NEW = (X[:1000], Y[:1000]), X[1000:]


def distance(model, small):
    return np.sqrt(np.mean(np.square(model.predict_proba(NEW) - small.predict_proba(NEW))))


def test_a_forest_is_not_scored_on_the_rows_that_it_has_memorised():
    forest = sk.ExtraTreesClassifier(40, random_state=0).fit(*TRAIN)
    first = copy.copy(forest)
    first.estimators_ = forest.estimators_[:3]
    # On X, any of its trees gives the forest's very answers.
    np.testing.assert_array_equal(first.predict_proba(TRAIN[0]), forest.predict_proba(TRAIN[0]))
    for form in ("same", "free"):
        small, report = shrink(
            forest,
            *TRAIN,
            max_leaves=count_leaves(first),
            form=form,
            random_state=0,
            return_report=True,
        )
        assert "synthetic rows" in report.rows
        assert "the excess over the original" in report.rows
        assert -report.difference == pytest.approx(distance(forest, small), rel=0.4)


@pytest.mark.parametrize("weights", [None, "balanced"])
def test_class_weights_are_claimed_only_for_a_forest_that_has_them(weights):
    forest = sk.RandomForestClassifier(10, class_weight=weights, random_state=0).fit(*TRAIN)
    _, report = shrink(forest, *TRAIN, max_leaves=20, random_state=0, return_report=True)
    assert ("class weights" in report.rows) == bool(weights)


def test_a_model_that_outgrows_an_underfitted_original_is_not_told_to_grow():
    model = sk.GradientBoostingClassifier(learning_rate=0.01, n_estimators=30, random_state=0)
    model.fit(*TRAIN)
    with pytest.warns(UserWarning, match="fits y better than the original does. Leave y out"):
        shrink(model, *TRAIN, max_leaves=60, random_state=0)


def test_a_threshold_around_a_model_gets_a_remedy_that_works():
    model = FixedThresholdClassifier(sk.GradientBoostingClassifier(n_estimators=5)).fit(*TRAIN)
    with pytest.raises(TypeError, match="Pass its `estimator_`"):
        shrink(model, *TRAIN, max_leaves=9)
    assert count_leaves(shrink(model.estimator_, *TRAIN, max_leaves=9)) <= 9
