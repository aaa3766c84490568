"""A group's rows stay on one side of every split."""

import numpy as np
import pandas as pd
import pytest
from sklearn.model_selection import StratifiedGroupKFold
from test_plan import make, plan  # noqa: F401

from boostprune.core.files import read_archive
from boostprune.study.engine.job import Job
from boostprune.study.folds import load_fold
from boostprune.study.stages import own_data
from boostprune.study.stages.groups import grouped_folds, grouped_hold_out


def visits(n_patients=60):
    """Each patient has a class drawn at random, and nearly the same features at every visit."""
    rng = np.random.default_rng(0)
    patients = rng.permutation(np.repeat(np.arange(n_patients), 5))
    X = rng.normal(size=(n_patients, 3))[patients] + rng.normal(0, 0.01, (len(patients), 3))
    return pd.DataFrame(X, columns=list("abc")).assign(
        patient=[f"P{number}" for number in patients],
        y=rng.choice(["ill", "well"], n_patients)[patients],
    )


def read(table, tmp_path, **reading):
    table.to_csv(tmp_path / "t.csv", index=False)
    reading = {"target": "y", "groups": "patient"} | reading
    settings = {"path": str(tmp_path / "t.csv"), "reading": reading}
    own_data.fetch(Job(settings, "key", {}, {"data": tmp_path / "t.npz"}))
    return read_archive(tmp_path / "t.npz", "data")[0]


@pytest.mark.parametrize("seed", range(20))
def test_groups_stay_whole_and_no_part_is_empty(seed):
    rng = np.random.default_rng(seed)
    n_folds = rng.integers(2, 11)
    sizes = rng.geometric(0.1, n_folds + rng.integers(10))
    groups = rng.permutation(np.repeat(np.arange(len(sizes)), sizes))
    y = rng.integers(3, size=len(groups))
    folds, held = grouped_folds(y, groups, n_folds, rng), grouped_hold_out(y, groups, 0.1, rng)
    assert (set(folds), set(held)) == (set(range(n_folds)), {False, True})
    assert all(len(set(zip(groups, parts, strict=True))) == len(sizes) for parts in (folds, held))


def test_classes_are_spread_about_as_evenly_as_by_scikit_learn_and_repeats_differ():
    rng = np.random.default_rng(0)
    groups = np.repeat(np.arange(200), rng.integers(1, 20, 200))
    y = (rng.random(200) < 0.2)[groups].astype(int)
    first, second = (grouped_folds(y, groups, 5, rng) for _ in range(2))
    theirs = np.empty_like(first)
    for fold, (_, rows) in enumerate(StratifiedGroupKFold(5).split(y, y, groups)):
        theirs[rows] = fold
    ours, theirs = (pd.crosstab(folds, y, normalize="columns") for folds in (first, theirs))
    assert (ours - theirs).abs().max().max() < 0.02
    assert pd.crosstab(first, second).max().max() < 0.1 * len(y)
    held = grouped_hold_out(y, groups, 0.25, rng)
    assert [held[y == code].mean() for code in (0, 1)] == pytest.approx([0.25, 0.25], abs=0.02)


def test_too_few_groups_are_refused():
    with pytest.raises(ValueError, match="3 groups cannot fill 10 folds"):
        grouped_folds(np.arange(30) % 2, np.arange(30) % 3, 10, np.random.default_rng(0))


@pytest.mark.parametrize("ensemble", ["bagging", {"class": "RandomForestClassifier"}])
def test_a_study_cannot_recognise_its_test_patients(plan, ensemble):  # noqa: F811
    table, errors = visits(), {}
    table.to_csv("visits.csv", index=False)
    common = {"folds": 3, "n_estimators": 9, "ks": [3], "methods": ["early_stopping"]}
    for name, extra in {"rows": {"drop": "patient"}, "groups": {"groups": "Patient"}}.items():
        entry = {"name": name, "path": "visits.csv", "target": "y"} | extra
        study = plan(datasets=[entry], ensemble=ensemble, holdout=0.2, **common)
        make(study, study.scores()[0])
        errors[name] = pd.read_csv(study.scores()[0]).query("method == 'full'")["test_error"].mean()
    assert errors["rows"] < 20
    assert errors["groups"] > 35  # the classes are noise
    for row in pd.read_csv(study.indexes()[0]).itertuples():
        fold = load_fold(study.results, "groups", row.split)
        parts = fold.train_rows, fold.validation_rows, fold.test_rows
        assert sum(table["patient"][rows].nunique() for rows in parts) == 60
        assert list(fold.class_names[fold.pool.y_validation]) == list(table["y"][parts[1]])
        sizes = 300 - len(fold.test_rows), len(fold.test_rows)
        assert (row.n_train, row.n_test, row.splitting) == (*sizes, "grouped folds")


def test_a_fold_of_one_class_gives_no_balanced_accuracy(plan):  # noqa: F811
    visits(6).to_csv("visits.csv", index=False)
    entry = {"name": "few", "path": "visits.csv", "target": "y", "groups": "patient"}
    pools = {"ensemble": {"class": "RandomForestClassifier"}, "n_estimators": 3, "folds": 6}
    study = plan(datasets=[entry], ks=[1], methods=["random"], metrics="balanced_accuracy", **pools)
    with pytest.raises(ValueError, match="all have one class, so they give no balanced_accuracy"):
        make(study, study.scores()[0])


@pytest.mark.parametrize("reading", [{}, {"drop": ["patient"]}, {"nominal": ["patient"]}])
def test_the_groups_are_no_feature_and_long_numbers_stay_apart(tmp_path, reading):
    table = visits(1000)
    table["patient"] = 10**18 + table["patient"].str[1:].astype(int)
    data = read(table, tmp_path, **reading)
    assert data["X"].shape == (5000, 3)
    pairs = set(zip(data["groups"], table["patient"][data["source_rows"]], strict=True))
    assert len(pairs) == len(set(data["groups"])) == 1000


@pytest.mark.parametrize(
    ("first", "reading", "message"),
    [
        ("", {}, "1 rows have no group"),
        ("p1", {}, "may be one group"),
        ("P 1", {}, "may be one group"),
        ("P1", {"groups": "patent"}, "Did you mean 'patient'"),
        ("P1", {"groups": "y", "drop": ["patient"]}, "neither the target nor dropped"),
        ("P1", {"groups": "3"}, "not its position"),
    ],
)
def test_doubtful_groups_are_refused(tmp_path, first, reading, message):
    table = visits()
    table.loc[0, "patient"] = first
    with pytest.raises(ValueError, match=message):
        read(table, tmp_path, **reading)
