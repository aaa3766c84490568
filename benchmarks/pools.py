"""A pool of 40 unlike models, from strong to useless, as a search over many kinds leaves behind."""

from typing import Any

from sklearn import dummy, ensemble, linear_model, naive_bayes, neighbors, tree
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler


def mixed_models(is_regression: bool, seed: int) -> list[Any]:
    """Return the unfitted models, in the order of their kinds."""
    kind = "Regressor" if is_regression else "Classifier"

    def make(module: Any, name: str, **settings: Any) -> Any:
        model = getattr(module, name + kind)(**settings)
        return model.set_params(**{"random_state": seed} if hasattr(model, "random_state") else {})

    models = [make(tree, "DecisionTree", max_depth=depth) for depth in (1, 2, 3, 4, 6, 8, 12, None)]
    models += [make(neighbors, "KNeighbors", n_neighbors=n) for n in (1, 3, 10, 30, 100)]
    for name in ("RandomForest", "ExtraTrees"):
        models += [
            make(ensemble, name, n_estimators=20, min_samples_leaf=leaf, max_features="sqrt")
            for leaf in (1, 3, 10, 30, 100)
        ]
    models += [
        make(ensemble, "HistGradientBoosting", max_iter=30, learning_rate=rate, max_leaf_nodes=n)
        for rate in (0.03, 0.1, 0.3)
        for n in (4, 16)
    ]
    if is_regression:
        models += [linear_model.Ridge(10.0**power) for power in range(-1, 7)]
        models += [dummy.DummyRegressor(strategy="quantile", quantile=q) for q in (0.1, 0.5, 0.9)]
    else:
        models += [linear_model.LogisticRegression(C=10.0**power) for power in range(-5, 1)]
        models += [naive_bayes.GaussianNB(var_smoothing=s) for s in (1e-9, 1e-2)]
        models += [naive_bayes.BernoulliNB()]
        models += [
            dummy.DummyClassifier(strategy=s, random_state=seed) for s in ("stratified", "uniform")
        ]
    return [make_pipeline(SimpleImputer(), StandardScaler(), model) for model in models]
