"""Train one repeat's pools with a scikit-learn ensemble or list of classifiers."""

from typing import Any

import numpy as np
from sklearn.compose import make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

from boostprune.core.pool import Pool, SoftPool, save_pools
from boostprune.core.seeds import stream
from boostprune.pruning.adapters import adapt
from boostprune.study.engine.estimators import averages_probabilities, build_ensemble
from boostprune.study.engine.job import Job
from boostprune.study.stages.pools import labels_and_holdout
from boostprune.study.stages.splits import Split, read_splits


def train(job: Job) -> None:
    """Train one pool per split."""
    settings = job.settings
    splits = read_splits(
        job.input["data"], job.input["splits"], settings["splits_key"], settings["repeat"]
    )
    save_pools(job.output["pools"], {s.number: train_pool(s, settings) for s in splits}, job.key)


def train_pool(split: Split, settings: dict[str, Any]) -> Pool:
    """The encoding and the members see the training rows alone."""
    y, held = labels_and_holdout(split.y, split.number, settings, split.groups)
    encoder = _encoder(split.n_categories > 0).fit(split.X[~held])
    model = build_ensemble(settings["ensemble"], settings["n_estimators"])
    is_soft = averages_probabilities(model) and settings["ensemble"].get("probabilities", True)
    rng, X = (
        stream(settings["seed"], settings["dataset"], split.number, "pool"),
        encoder.transform(split.X[~held]),
    )
    for part in model if isinstance(model, list) else [model]:
        unseeded = [
            name
            for name, seed in part.get_params().items()
            if name.endswith("random_state") and seed is None
        ]
        part.set_params(**{name: int(rng.integers(2**31)) for name in unseeded}).fit(X, y[~held])
    adapter = adapt(model, "majority" if isinstance(model, list) else "original")
    assert adapter.classes is not None
    if len(adapter.members) < adapter.planned_size:
        raise ValueError(
            f"{settings['dataset']}, split {split.number}: the ensemble stopped after "
            f"{len(adapter.members)} of {adapter.planned_size} members. Use weaker ones."
        )
    n_classes = int(max(y.max(), split.y_test.max())) + 1
    code, fields = np.min_scalar_type(n_classes), {}
    parts = {"train": (split.X[~held], y[~held]), "validation": (split.X[held], y[held])}
    for name, (rows, truth) in (parts | {"test": (split.X_test, split.y_test)}).items():
        fields[f"y_{name}"], asked = (
            truth.astype(code),
            encoder.transform(rows) if len(rows) else X[:1],
        )
        if is_soft:
            probabilities = np.zeros((len(adapter.members), len(rows), n_classes), np.float32)
            probabilities[:, :, adapter.classes] = adapter.probabilities(asked)[:, : len(rows)]
            fields |= {
                f"{name}_probabilities": probabilities,
                name: probabilities.argmax(axis=2).astype(code),
            }
        else:
            fields[name] = adapter.classes[adapter.codes(asked)[:, : len(rows)]].astype(code)
    if all(hasattr(member, "tree_") for member in adapter.members):
        paths = (
            m.decision_path(rows) for m, rows in adapter.inputs(encoder.transform(split.X_test))
        )
        fields["comparisons"] = np.array([path.nnz / path.shape[0] - 1 for path in paths])
        fields["leaves"] = np.array([member.tree_.n_leaves for member in adapter.members])
    weights = np.ones(len(adapter.members)) if adapter.weights is None else adapter.weights
    return (SoftPool if is_soft else Pool)(member_weights=weights, **fields)


def _encoder(is_categorical: np.ndarray) -> Any:
    """One-hot categories, and standardised numbers with the median where one is missing."""
    numbers = make_pipeline(
        SimpleImputer(strategy="median", keep_empty_features=True), StandardScaler()
    )
    categories = OneHotEncoder(handle_unknown="ignore", sparse_output=False)
    return make_column_transformer((categories, is_categorical), (numbers, ~is_categorical))
