import pickle

import naive
import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn import ensemble as sk
from sklearn import linear_model
from sklearn.calibration import CalibratedClassifierCV
from sklearn.datasets import make_classification
from sklearn.exceptions import NotFittedError
from sklearn.linear_model import LogisticRegression, Perceptron
from sklearn.metrics import log_loss
from sklearn.model_selection import GridSearchCV
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.tree import DecisionTreeClassifier as Tree

from boostprune import BoostedTrees, DegenerateSelectionWarning, plot_size_curve, prune, size_curve
from boostprune.pruning.adapters import adapt
from boostprune.pruning.evidence import build_problem
from boostprune.pruning.votes import Votes

ALL, CODES = make_classification(600, 6, n_informative=4, n_classes=3, flip_y=0.1, random_state=0)
ALL = pd.DataFrame(ALL, columns=list("abcdef"))
X, X_NEW = ALL[:300], ALL[300:]
TEXT = np.array(["ant", "bee", "cat"])[CODES]
Y, Y_NEW = TEXT[:300], TEXT[300:]
VOTERS = [
    *((f"tree{depth}", Tree(max_depth=depth, random_state=0)) for depth in (2, 3, 4)),
    ("gone", "drop"),
    ("linear", LogisticRegression()),
    ("bayes", GaussianNB()),
]
ENSEMBLES = {
    "forest": sk.RandomForestClassifier(30, oob_score=True, min_samples_leaf=3, random_state=0),
    "extra": sk.ExtraTreesClassifier(10, max_depth=4, random_state=0),
    "bagging": sk.BaggingClassifier(max_features=3, random_state=0),
    "bagged_knn": sk.BaggingClassifier(
        KNeighborsClassifier(1, algorithm="brute"), max_samples=4, random_state=0
    ),
    "bagged_perceptron": sk.BaggingClassifier(Perceptron(), random_state=0),
    "adaboost": sk.AdaBoostClassifier(Tree(max_depth=2), n_estimators=10, random_state=0),
    "hard": sk.VotingClassifier(VOTERS, weights=[1, 2, 3, 9, 2.5, 1.25]),
    "soft": sk.VotingClassifier(VOTERS, voting="soft", weights=[1, 2, 3, 9, 2, 1]),
    "ours": BoostedTrees(10, vote="weighted", random_state=0),
    "pipeline": make_pipeline(StandardScaler(), sk.RandomForestClassifier(10, random_state=0)),
}


@pytest.fixture(scope="module")
def forest():
    return sk.RandomForestClassifier(40, oob_score=True, random_state=0).fit(X, Y)


@pytest.mark.parametrize("labels", [TEXT, CODES + 1], ids=["text", "from 1"])
@pytest.mark.parametrize("kind", ENSEMBLES)
@pytest.mark.filterwarnings("ignore:Using the fractional value")
def test_every_kind_of_ensemble(kind, labels):
    model = ENSEMBLES[kind].fit(X, labels[:300])
    before, y = pickle.dumps(model), labels[300:]
    np.testing.assert_array_equal(
        prune(model, X_NEW, y, 1.0, "caruana").predict(ALL), model.predict(ALL)
    )
    small, selection = prune(model, X_NEW, y, 3, "reduce_error", return_selection=True)
    assert type(small) is type(model)
    assert len(adapt(small).members) == 3
    assert (b"boostprune" in pickle.dumps(small)) == (kind == "ours")
    assert len(pickle.dumps(small)) < len(before)
    # The vote that the pruner optimised is the vote that the model casts.
    votes = Votes(build_problem(adapt(model), X_NEW, y, "held_out", None, None))
    assert votes.error_of(selection.indices) == np.sum(small.predict(X_NEW) != y)
    assert pickle.dumps(model) == before


@pytest.mark.parametrize(("kind", "k"), [("forest", 25), ("adaboost", 5), ("soft", 4), ("ours", 9)])
def test_fitted_weights_reach_the_model(kind, k):
    model = ENSEMBLES[kind].fit(X, Y)
    small, chosen = prune(model, X_NEW, Y_NEW, k, "caruana", random_state=0, return_selection=True)
    adapter = adapt(model)
    probabilities = (
        adapter.probabilities(X_NEW) if adapter.soft else np.eye(3)[adapter.codes(X_NEW)]
    )
    support = np.tensordot(chosen.weights, probabilities[chosen.indices], 1)
    clear = np.diff(np.sort(support))[:, -1] > 1e-9
    assert chosen.weights.max() > 1
    np.testing.assert_array_equal(
        small.predict(X_NEW)[clear], model.classes_[support.argmax(1)][clear]
    )


def test_nothing_describes_the_whole_forest_any_more(forest):
    small = prune(forest, X, Y, 0.25)
    assert small.n_estimators == len(small.estimators_) == 10
    assert not any(
        hasattr(small, name)
        for name in ("oob_score_", "oob_decision_function_", "estimators_samples_")
    )
    assert not {id(tree) for tree in small.estimators_} & {id(tree) for tree in forest.estimators_}
    assert len(prune(small, X, Y, 3).estimators_) == 3


@pytest.mark.xfail(
    not hasattr(linear_model, "PassiveAggressiveClassifier"),
    reason="skl2onnx 1.20 imports a class that scikit-learn 1.10 removed",
    raises=ImportError,
)
@pytest.mark.parametrize("kind", ["forest", "adaboost", "bagging"])
def test_export_to_onnx(kind):
    onnxruntime = pytest.importorskip("onnxruntime")
    from skl2onnx import to_onnx

    rows = ALL.to_numpy(np.float32)
    small = prune(ENSEMBLES[kind].fit(rows[:300], CODES[:300]), rows[300:], CODES[300:], 5)
    exported = onnxruntime.InferenceSession(to_onnx(small, rows[:1]).SerializeToString())
    clear = np.diff(np.sort(small.predict_proba(rows)))[:, -1] > 1e-5
    np.testing.assert_array_equal(
        exported.run(None, {"X": rows})[0].ravel()[clear], small.predict(rows)[clear]
    )


def test_adaboost_by_plain_majority():
    model = sk.AdaBoostClassifier(n_estimators=20, random_state=0).fit(X, Y == "ant")
    small = prune(model, X, Y == "ant", 5, vote="majority")
    expected = naive.vote([tree.predict(ALL.to_numpy()) for tree in small.estimators_])
    np.testing.assert_array_equal(small.predict(ALL), expected)


def test_adaboost_that_stopped_early():
    model = sk.AdaBoostClassifier(Tree(), n_estimators=50).fit(X, Y)
    with pytest.warns(UserWarning, match="stopped early with 1 members"):
        small = prune(model, X, Y, 21)
    np.testing.assert_allclose(small.predict_proba(ALL), model.predict_proba(ALL))


def test_a_list_whose_members_know_different_classes():
    members = [
        Tree(max_depth=3).fit(X[absent != Y], Y[absent != Y])
        for absent in ("ant", "bee", "cat", "")
    ]
    expected = naive.vote([member.predict(ALL) for member in members])
    np.testing.assert_array_equal(prune(members, X, Y, 4, vote="majority").predict(ALL), expected)
    soft = prune(members, X, Y, 1, "early_stopping", vote="soft").predict_proba(ALL)
    np.testing.assert_array_equal(soft[:, 1:], members[0].predict_proba(ALL))


def test_out_of_bag_rows_are_scikit_learns(forest):
    votes = Votes(build_problem(adapt(forest), X, Y, "out_of_bag", None, None))
    assert 1 - votes.error_of(range(40)) / 300 == pytest.approx(forest.oob_score_)
    with pytest.raises(ValueError, match="training rows, in their own order"):
        prune(forest, X[::-1], Y[::-1], 5, rows="out_of_bag")


def test_a_degenerate_matrix_gets_a_warning():
    model = sk.ExtraTreesClassifier(10, random_state=0).fit(X, Y)
    with pytest.warns(DegenerateSelectionWarning, match="held-out"):
        prune(model, X, Y, 3)


@pytest.mark.parametrize(("scoring", "tolerance"), [(None, 0.04), ("neg_log_loss", 0.5)])
def test_auto_is_the_first_size_of_the_curve_whose_bound_is_sufficient(forest, scoring, tolerance):
    curve = size_curve(forest, X, Y, X_NEW, Y_NEW, range(1, 41), "greedy", scoring=scoring)
    students = curve["difference_interval"] * stats.t.ppf(0.95, 39) / stats.t.ppf(0.975, 39)
    unseen = np.log(20) / 300 / 2  # half of the three rows in 300 that may differ, if none does
    expected = curve["k"][
        curve["difference"] - unseen - np.hypot(students, unseen) >= -tolerance
    ].min()
    options = {"validation": (X_NEW, Y_NEW), "scoring": scoring, "tolerance": tolerance}
    small = prune(forest, X, Y, "auto", "greedy", **options)
    assert curve["k"][curve["difference"] >= -tolerance].min() < expected
    assert len(small.estimators_) == expected < 40
    own = -log_loss(Y_NEW, small.predict_proba(X_NEW)) if scoring else small.score(X_NEW, Y_NEW)
    row = curve.iloc[expected - 1]
    assert row["score"] == pytest.approx(own)
    assert row["bytes"] == pytest.approx(len(pickle.dumps(small)), rel=0.05)
    assert curve["latency"].between(0, np.inf, "neither").all()
    assert curve["agreement"].iloc[-1] == 1 > curve["agreement"].iloc[0]
    np.testing.assert_array_equal(
        plot_size_curve(curve).axes[0].lines[0].get_ydata(), curve["score"]
    )


@pytest.mark.filterwarnings("ignore:.*all members are kept")
def test_auto_keeps_its_tolerance_on_new_rows():
    rows, y = make_classification(22_000, 8, n_informative=6, flip_y=0.1, random_state=0)
    model = sk.RandomForestClassifier(30, random_state=0).fit(rows[:500], y[:500])
    curve = size_curve(model, rows[:500], y[:500], rows[500:], y[500:], range(1, 31), "greedy")
    losses = []
    for start in range(500, 8500, 400):
        validation = rows[start : start + 400], y[start : start + 400]
        small = prune(
            model, rows[:500], y[:500], "auto", "greedy", validation=validation, tolerance=0.02
        )
        losses.append(-curve["difference"][small.n_estimators - 1])
    assert np.mean(np.array(losses) <= 0.02) >= 0.9
    assert np.count_nonzero(losses) > 15


def test_too_few_validation_rows_prove_nothing(forest):
    with pytest.warns(UserWarning, match="10 validation rows show no smaller size"):
        small = prune(forest, X, Y, "auto", validation=(X_NEW[:10], Y_NEW[:10]))
    assert small.n_estimators == 40


def test_what_cannot_be_pruned_says_why(forest):
    counted_from_1 = sk.RandomForestClassifier(3).fit(X.to_numpy(), CODES[:300] + 1)
    for model, y, options, error, message in [
        (sk.GradientBoostingClassifier(), Y, {}, TypeError, "gradient boosting"),
        (sk.AdaBoostRegressor(), Y, {}, TypeError, "median.*Pass its estimators_"),
        (CalibratedClassifierCV(forest), Y, {}, TypeError, r"CV\(FrozenEstimator\(small"),
        (GridSearchCV(forest, {}), Y, {}, ValueError, "refit=True"),
        ([forest, linear_model.Ridge()], Y, {}, TypeError, "Member 1 is a regressor"),
        (Tree(), Y, {}, TypeError, "Cannot prune a DecisionTreeClassifier"),
        (sk.RandomForestClassifier(), Y, {}, NotFittedError, "not fitted"),
        ([Tree().fit(X, Y), Tree()], Y, {}, NotFittedError, "Member 1"),
        (counted_from_1.estimators_, CODES[:300] + 1, {}, ValueError, "class positions"),
        (forest, Y, {"k": 41}, ValueError, "from 1 to 40"),
        (forest, Y, {"k": 1.5}, ValueError, "fractional k"),
        (forest, Y, {"k": "auto"}, ValueError, "neither trained nor select"),
        (forest, Y, {"scoring": "f1_macro", "method": "greedy"}, ValueError, "would be ignored"),
        (forest, Y, {"scoring": "f1"}, ValueError, "use 'f1_macro'"),
        (forest, Y, {"scoring": "log_loss"}, ValueError, "Did you mean 'neg_log_loss'"),
        (forest, Y, {"tolerance": 0.1}, ValueError, "would be ignored"),
        (forest, Y, {"vote": "majority"}, ValueError, "vote for RandomForestClassifier"),
        (forest, Y, {"method": "refit"}, ValueError, "fractional vote weights"),
        (forest, Y[:5], {}, ValueError, "300 rows and y has 5"),
    ]:
        with pytest.raises(error, match=message):
            prune(model, X, y, **options)


def test_labels_that_do_not_fit_the_rows_name_their_own_cause(forest):
    rows, y = pd.DataFrame(X), pd.Series(np.asarray(Y), index=X.index)
    for labels, options, message in [
        (y[::-1], {}, "y has the index of X in another order"),
        (y, {"sample_weight": pd.Series(1.0, y.index[::-1])}, "sample_weight has the index"),
        (y, {"k": "auto", "validation": (rows, y[::-1])}, "y of validation has the index"),
        (y.where(np.arange(300) > 3), {}, "y lacks 4 of 300 labels"),
        (np.full(300, "other"), {}, r"never gives; its own are \[.*\]\.$"),
    ]:
        with pytest.raises(ValueError, match=message):
            prune(forest, rows, labels, **options)
