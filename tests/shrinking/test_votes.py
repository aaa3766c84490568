"""Shrinking boosted trees that vote with labels."""

import numpy as np
import pytest
from sklearn import ensemble as sk
from sklearn.linear_model import LogisticRegression
from sklearn.tree import DecisionTreeClassifier
from tree_models import VIEWS, table, targets

from boostprune import BoostedTrees, PrunedEnsemble, count_leaves, shrink
from boostprune.trees.formats.dispatch import open_model

pytestmark = pytest.mark.filterwarnings("ignore")
X, SIGNAL = table(3000)
MODELS = {
    "ours": (BoostedTrees(40, random_state=0), "frame"),
    "ours, text, by majority": (BoostedTrees(40, vote="majority", random_state=0), "text"),
    "ours, array": (BoostedTrees(40, random_state=0), "array"),
    "pruned": (PrunedEnsemble(BoostedTrees(60), k=21, random_state=0), "text"),
    "stumps": (sk.AdaBoostClassifier(n_estimators=150, random_state=0), "complete"),
    "ada": (sk.AdaBoostClassifier(DecisionTreeClassifier(max_depth=4), random_state=0), "complete"),
}


@pytest.mark.parametrize("task", ["two", "three"])
@pytest.mark.parametrize("kind", MODELS)
def test_a_fraction_of_the_leaves_is_as_accurate(kind, task):
    model, view = MODELS[kind]
    rows, y = VIEWS[view](X), np.array(["c", "a", "b"])[targets(SIGNAL, task)]
    budget = count_leaves(model.fit(rows[:600], y[:600])) // 5
    small = shrink(model, rows[:600], y[:600], max_leaves=budget, form="free", random_state=0)
    assert type(small) is sk.HistGradientBoostingClassifier
    assert count_leaves(small) <= budget
    assert small.score(rows[600:], y[600:]) > model.score(rows[600:], y[600:]) - 0.025


def test_the_trees_read_give_the_models_own_vote():
    rows = VIEWS["text"](X)
    model = BoostedTrees(20, random_state=0).fit(rows[:500], targets(SIGNAL, "three")[:500])
    rows.loc[::7, "level"] = None
    form = open_model(model)
    np.testing.assert_allclose(form.tree_sum.outputs(form.encode(rows)), model.predict_proba(rows))


def test_the_default_tolerance_and_imitation():
    y = targets(SIGNAL, "two")
    model = BoostedTrees(random_state=0).fit(X[:600], y[:600])
    held = X[600:1800], y[600:1800]
    for labels, size in ((y[:600], {"validation": held}), (None, {"max_leaves": 100})):
        small = shrink(model, X[:600], labels, form="free", random_state=0, **size)
        assert count_leaves(small) < count_leaves(model) / 3
        assert small.score(X[1800:], y[1800:]) > model.score(X[1800:], y[1800:]) - 0.025


def test_refusals():
    rows, y = VIEWS["complete"](X)[:200], targets(SIGNAL, "two")[:200]
    with pytest.raises(TypeError, match="Pass form='free'"):
        shrink(BoostedTrees(5).fit(rows, y), rows, y, max_leaves=5)
    linear = sk.AdaBoostClassifier(LogisticRegression(), n_estimators=3).fit(rows, y)
    with pytest.raises(TypeError, match="not plain trees"):
        shrink(linear, rows, y, max_leaves=5, form="free")
