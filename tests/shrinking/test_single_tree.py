"""A single decision tree stays one tree."""

import pytest
from sklearn.base import clone
from sklearn.calibration import CalibratedClassifierCV
from sklearn.datasets import make_friedman1
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor, export_text

from boostprune import compare_models, count_leaves, shrink, shrink_curve

pytestmark = pytest.mark.filterwarnings("ignore")
X, Y = make_friedman1(4000, noise=1, random_state=0)
TRAIN, VALID, TEST = (X[:1500], Y[:1500]), (X[1500:2000], Y[1500:2000]), (X[2000:], Y[2000:])


def test_it_beats_a_tree_that_is_trained_to_that_size():
    model = DecisionTreeRegressor(random_state=0).fit(*TRAIN)
    small = shrink(model, *TRAIN, max_leaves=60, max_trees=9, random_state=0)
    assert small.get_n_leaves() == export_text(small, max_depth=99).count("value") == 60
    assert small.score(*TEST) > clone(model).set_params(max_leaf_nodes=60).fit(*TRAIN).score(*TEST)
    assert compare_models(model, small, *TEST).leaves == (1500, 60)


def test_a_classifier_stays_a_tree_in_the_free_form_and_under_a_calibration():
    model, y = DecisionTreeClassifier(random_state=0), TRAIN[1] > 14
    small = shrink(model.fit(TRAIN[0], y), TRAIN[0], y, max_leaves=12, form="free")
    assert type(small) is DecisionTreeClassifier
    calibrated = CalibratedClassifierCV(model, cv=2).fit(TRAIN[0], y)
    assert count_leaves(shrink(calibrated, TRAIN[0], y, max_leaves=12)) <= 12


def test_every_point_of_its_curve_is_one_tree():
    model = DecisionTreeRegressor(max_leaf_nodes=40, random_state=0).fit(*TRAIN)
    curve = shrink_curve(model, *TRAIN, validation=VALID, random_state=0)
    assert {"shrink", "retrained"} <= set(curve["method"])
    assert set(curve["trees"]) == {1}
