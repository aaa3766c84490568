import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_wine
from sklearn.ensemble import GradientBoostingClassifier, RandomForestClassifier
from sklearn.exceptions import ConvergenceWarning
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

from boostprune import BoostedTrees, PrunedEnsemble, estimator

pytestmark = pytest.mark.filterwarnings(
    "ignore::boostprune.pruning.evidence.DegenerateSelectionWarning"
)
# The two that scikit-learn declares for its own AdaBoost.
EXPECTED_FAILURES = {
    f"check_sample_weight_equivalence_on_{kind}_data": "a bootstrap sample depends on the row count"
    for kind in ("dense", "sparse")
}


@parametrize_with_checks(
    [
        BoostedTrees(7),
        PrunedEnsemble(BoostedTrees(7), k=3),
        PrunedEnsemble(RandomForestClassifier(7), k=3),
    ],
    expected_failed_checks=lambda _: EXPECTED_FAILURES,
)
def test_scikit_learns_checks(estimator, check):
    check(estimator)


def test_grid_search_on_a_frame_with_text_gaps_and_weights():
    rng = np.random.default_rng(0)
    X = pd.DataFrame(
        {"shape": rng.choice(["round", "flat", "long", None], 200), "size": rng.random(200)}
    )
    y = np.where(X["shape"].isin(["round", "long"]) ^ (X["size"] > 0.7), "keep", "toss")
    X.loc[::17, "size"] = np.nan
    search = GridSearchCV(PrunedEnsemble(BoostedTrees(15), random_state=0), {"k": [3, 0.5]}, cv=3)
    search.fit(X, y, sample_weight=rng.random(200))
    assert search.best_score_ > 0.85
    unseen = pd.DataFrame({"shape": ["round", "new"], "size": [0.1, 0.1]})
    assert search.predict(unseen)[0] == "keep"


def test_sample_weights_decide_between_conflicting_rows():
    X, y = np.zeros((40, 1)), np.arange(40) % 2
    for heavy in (0, 1):
        model = BoostedTrees(1).fit(X, y, sample_weight=np.where(y == heavy, 3, 1))
        assert model.predict(X[:1]) == heavy


def test_hopeless_data_gives_a_warning_and_a_short_ensemble():
    with pytest.warns(ConvergenceWarning, match="1 of 101 members"):
        BoostedTrees(random_state=0).fit(np.zeros((300, 1)), np.arange(300) % 10)


def test_training_selection_and_validation_rows_are_apart(monkeypatch):
    X, y = load_wine(return_X_y=True)
    seen, fit, prune = {}, BoostedTrees.fit, estimator.prune

    def recording_fit(self, X, y):
        seen["training"] = X
        return fit(self, X, y)

    def recording_prune(model, X, *arguments, **options):
        seen.update(selection=X, validation=options["validation"][0])
        return prune(model, X, *arguments, **options)

    monkeypatch.setattr(BoostedTrees, "fit", recording_fit)
    monkeypatch.setattr(estimator, "prune", recording_prune)
    PrunedEnsemble(BoostedTrees(9), k="auto", rows="held_out", random_state=0).fit(X, y)
    assert len(seen) == 3
    assert sorted(map(tuple, np.vstack(list(seen.values())))) == sorted(map(tuple, X))


def test_a_pipeline_inside_takes_weights_and_the_seed():
    X, y = load_wine(return_X_y=True)
    inner = make_pipeline(StandardScaler(), RandomForestClassifier(10))
    first, second = (PrunedEnsemble(inner, 3, random_state=0).fit(X, y, y + 1.0) for _ in range(2))
    np.testing.assert_array_equal(first.predict_proba(X), second.predict_proba(X))


def test_gradient_boosting_is_refused_before_training():
    with pytest.raises(TypeError, match="does not vote"):
        PrunedEnsemble(GradientBoostingClassifier()).fit(None, None)
