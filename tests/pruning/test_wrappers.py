"""Models as people hold them."""

import pickle

import numpy as np
import pandas as pd
import pytest
import sklearn
from sklearn import ensemble as sk
from sklearn.datasets import make_classification
from sklearn.frozen import FrozenEstimator
from sklearn.model_selection import GridSearchCV
from sklearn.multiclass import OneVsRestClassifier
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import StandardScaler

from boostprune import PrunedEnsemble, prune, size_curve

ALL, CODES = make_classification(
    1500, 8, n_informative=5, n_classes=3, weights=[0.7, 0.2], random_state=0
)
X, Y, X_NEW, Y_NEW = ALL[:500], CODES[:500] + 5, ALL[500:], CODES[500:] + 5


def forest():
    return sk.RandomForestClassifier(12, min_samples_leaf=3, random_state=0)


def seeds(model):
    return [tree.random_state for tree in model.estimators_]


def test_a_search_and_a_frozen_estimator():
    piped = Pipeline([("scale", StandardScaler()), ("forest", forest())])
    search = GridSearchCV(piped, {"forest__max_depth": [2, 6]}, cv=2).fit(X, Y)
    scaler, best = search.best_estimator_
    expected = prune(best, scaler.transform(X_NEW), Y_NEW, 4, random_state=0)
    small = prune(search, X_NEW, Y_NEW, 4, random_state=0)
    frozen = prune(FrozenEstimator(search), X_NEW, Y_NEW, 4, random_state=0)
    assert (type(small), type(frozen)) == (Pipeline, FrozenEstimator)
    assert seeds(small[-1]) == seeds(frozen.estimator[-1]) == seeds(expected)
    np.testing.assert_array_equal(frozen.predict(ALL), expected.predict(scaler.transform(ALL)))


@pytest.mark.parametrize("y", [CODES + 5, np.where(CODES, "yes", "no")], ids=["three", "two"])
def test_one_vs_rest_prunes_each_class_on_its_own_task(y):
    model = make_pipeline("passthrough", OneVsRestClassifier(forest())).fit(X, y[:500])
    before, y = pickle.dumps(model), y[500:]
    small, chosen = prune(model, X_NEW, y, 4, "greedy", return_selection=True)
    expected = prune(model[-1].estimators_[-1], X_NEW, 1 * (y == model.classes_[-1]), 4, "greedy")
    assert seeds(small[-1].estimators_[-1]) == seeds(expected)
    assert [len(own.indices) for own in chosen] == [4] * len(model[-1].estimators_)
    curve = size_curve(model, X_NEW, y, X_NEW, y, [4, 12], "greedy")
    assert curve["score"].tolist() == pytest.approx([m.score(X_NEW, y) for m in (small, model)])
    auto = prune(model, X_NEW, y, "auto", rows="held_out", tolerance=0.05, random_state=0)
    assert auto[-1].estimators_[0].n_estimators < 12
    assert pickle.dumps(model) == before


@pytest.mark.parametrize("kind", ["pipeline", "forest", "bagging"])
def test_imbalanced_learn(kind):
    imblearn = pytest.importorskip("imblearn", exc_type=ImportError)
    model = {
        "pipeline": imblearn.pipeline.make_pipeline(
            StandardScaler(), imblearn.over_sampling.SMOTE(random_state=0), forest()
        ),
        "forest": imblearn.ensemble.BalancedRandomForestClassifier(12, random_state=0),
        "bagging": imblearn.ensemble.BalancedBaggingClassifier(n_estimators=12, random_state=0),
    }[kind].fit(X, Y)
    np.testing.assert_allclose(prune(model, X, Y, 12).predict_proba(ALL), model.predict_proba(ALL))
    small, chosen = prune(model, X, Y, 4, random_state=0, return_selection=True)
    imitation = prune(model, X, Y, 4, "imitation", random_state=0, return_selection=True)[1]
    assert type(small) is type(model)
    assert chosen.indices.tolist() == imitation.indices.tolist()
    assert len(pickle.dumps(small)) < 0.7 * len(pickle.dumps(model))
    assert small.score(X_NEW, Y_NEW) > 0.6
    if kind != "bagging":  # which balances each sample after drawing it
        with pytest.raises(ValueError, match="rows='held_out'"):
            prune(model, X, Y, 4, rows="out_of_bag")


def test_warm_started_bagging():
    model = sk.BaggingClassifier(n_estimators=4, max_features=5, warm_start=True, random_state=0)
    model.fit(X, Y).set_params(n_estimators=10).fit(X, Y)
    small, chosen = prune(model, X, Y, 3, return_selection=True)
    members = [(model.estimators_[m], model.estimators_features_[m]) for m in chosen.indices]
    expected = np.mean([tree.predict_proba(ALL[:, own]) for tree, own in members], axis=0)
    np.testing.assert_allclose(small.predict_proba(ALL), expected)
    with pytest.raises(ValueError, match=r"warm start. Use rows='held_out'"):
        prune(model, X, Y, 3, rows="out_of_bag")


def test_metadata_routing():
    weights = 1.0 + np.arange(500) % 3

    def fitted(model):
        pruned = PrunedEnsemble(model, 4, scoring="matthews_corrcoef", random_state=0)
        return pruned.fit(X, Y, sample_weight=weights).estimator_

    expected = fitted(make_pipeline(StandardScaler(), forest()))
    with sklearn.config_context(enable_metadata_routing=True):
        scaler = StandardScaler().set_fit_request(sample_weight=False)
        small = fitted(make_pipeline(scaler, forest().set_fit_request(sample_weight=True)))
        np.testing.assert_array_equal(small.predict_proba(ALL), expected.predict_proba(ALL))
        assert small[-1].get_metadata_routing().fit.requests["sample_weight"] is True


@pytest.mark.skipif(
    "categorical_features" not in forest().get_params(), reason="needs scikit-learn 1.10"
)
@pytest.mark.parametrize("rows", ["training", "out_of_bag"])
def test_a_forest_with_nominal_features(rows):
    y, table = Y == 5, pd.DataFrame(X[:, 1:]).add_prefix("x")
    table["level"] = pd.Categorical(np.array(["b", "z", "a"])[np.digitize(X[:, 0], [-1, 1])])
    model = forest().set_params(categorical_features=["level"]).fit(table, y)
    np.testing.assert_allclose(
        prune(model, table, y, 12).predict_proba(table), model.predict_proba(table)
    )
    small, chosen = prune(model, table, y, 1, "greedy", rows=rows, return_selection=True)
    error = np.mean(small.predict(table) != y)
    assert (
        chosen.objective == pytest.approx(error) if rows == "training" else chosen.objective > error
    )
