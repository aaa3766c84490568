"""Stored files. Those in tests/stored were written by earlier releases and must always open.

Names that end in -1 are of commit 61d9b81, and those in -2 of commit cfcba76.
"""

import json
import pickle
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.datasets import load_wine

from boostprune import ShrinkReport, load_pools
from boostprune.core import files
from boostprune.core.files import StoredFileError, write_archive
from boostprune.core.pool import save_pools
from boostprune.output.tidy import read_csv

STORED = Path(__file__).parent / "stored"


def test_a_pool_of_format_1_opens_whole():
    assert {
        name: array.tolist()
        for name, array in vars(load_pools(STORED / "pool-1.npz", "abc")[7]).items()
    } == {
        "train": [[0, 1, 2], [0, 0, 2]],
        "validation": [[1], [2]],
        "test": [[2, 2], [1, 0]],
        "y_train": [0, 1, 2],
        "y_validation": [1],
        "y_test": [2, 0],
        "member_weights": [0.5, 1.5],
    }
    assert load_pools(STORED / "pool-1.npz", "abc")[7].first(1).leaves is None


def test_a_model_saved_by_the_first_release_predicts():
    model = pickle.loads((STORED / "boosted-trees-1.pickle").read_bytes())
    rows = pd.DataFrame({"colour": ["red", "green", "blue"], "size": [3.0, 4, 29]})
    assert model.predict(rows).tolist() == ["stop", "go", "go"]


def stored(name):
    return pickle.loads((STORED / f"{name}-1.pickle").read_bytes())


def wine_with_gaps():
    """The stored models were trained on its even rows, and their answers are for the odd ones."""
    X, y = load_wine(return_X_y=True)
    X[::7, 6] = X[::5, 12] = np.nan
    return X, y


@pytest.mark.parametrize("name", ["boosted-trees-wine", "pruned-ensemble", "committee"])
def test_models_of_the_first_release_open_print_and_predict_the_same(name):
    X, _ = wine_with_gaps()
    expected = json.loads((STORED / "predictions-1.json").read_text())[name]
    model = stored(name)
    assert type(model).__name__ in repr(model)
    assert "".join(map(str, model.predict(X[1::2]))) == expected


def test_clones_of_those_models_train_as_they_did():
    (X, y), model, pruned = (
        wine_with_gaps(),
        stored("boosted-trees-wine"),
        stored("pruned-ensemble"),
    )
    assert "pruning_cost='impurity'" in repr(model)
    for old in (model, pruned):
        new = clone(old).fit(X[::2], y[::2])
        np.testing.assert_array_equal(new.predict_proba(X), old.predict_proba(X))


def test_a_selection_of_the_first_release_opens_whole():
    chosen = stored("selection")
    assert (chosen.indices.tolist(), chosen.order.tolist()) == ([0, 2, 3], [2, 0, 3])
    assert (chosen.objective, chosen.proven) == (pytest.approx(1.380774), False)


def test_scores_of_the_first_release_open_whole():
    scores = read_csv(STORED / "scores-1.csv")
    assert len(scores) == 8
    assert {"dataset", "split", "method", "k", "objective", "test_error"} <= set(scores)
    assert scores["test_error"].between(0, 100).all()


def stored_with_answers(name):
    """An object of the second release, and what that release said about it."""
    answers = json.loads((STORED / "answers-2.json").read_text())
    return pickle.loads((STORED / f"{name}-2.pickle").read_bytes()), answers[name]


@pytest.mark.parametrize("name", ["boosted-trees", "tree", "committee", "average", "estimator"])
def test_models_of_the_second_release_predict_the_same(name):
    model, expected = stored_with_answers(name)
    np.testing.assert_allclose(model.predict(wine_with_gaps()[0][1::8].copy()), expected)


@pytest.mark.slow
def test_a_torch_member_of_the_second_release_predicts_the_same():
    pytest.importorskip("torch")
    member, expected = stored_with_answers("torch-member")
    np.testing.assert_allclose(member.predict_proba(np.eye(3)), expected, rtol=1e-5)


@pytest.mark.parametrize("name", ["selection", "proposal", "problem", "pool", "soft-pool", "fold"])
def test_records_of_the_second_release_open_whole(name):
    def assert_holds(found, expected):
        if not isinstance(expected, dict):
            assert np.asarray(found).tolist() == expected
            return
        for field, value in expected.items():
            assert_holds(getattr(found, field), value)

    record, fields = stored_with_answers(name)
    assert len(fields) >= 3
    assert_holds(record, fields)


def test_a_shrink_report_of_the_second_release_opens_whole():
    report, printed = stored_with_answers("shrink-report")
    assert type(report) is ShrinkReport
    assert str(report) == printed


def test_a_shrink_report_of_the_third_release_opens_whole():
    report = pickle.loads((STORED / "shrink-report-3.pickle").read_bytes())
    assert str(report) == (STORED / "shrink-report-3.txt").read_text("utf-8").rstrip("\n")


def test_damaged_and_foreign_files_are_refused(tmp_path, monkeypatch):
    path, whole = tmp_path / "pool.npz", (STORED / "pool-1.npz").read_bytes()

    def refused(message, key="abc"):
        with pytest.raises(StoredFileError, match=message):
            load_pools(path, key)

    for content in (
        b"",
        whole[:100],
        whole[:-5],
        whole[:70] + b"xxxx" + whole[74:],
        pickle.dumps(1),
    ):
        path.write_bytes(content)
        refused("damaged.*Delete it")
    np.savez(path, train=np.zeros(3))
    refused("not a boostprune pool file")
    write_archive(path, "splits", "abc", {})
    refused("is a splits file")
    path.write_bytes(whole)
    refused("other data or settings", key="other")
    with monkeypatch.context() as future:
        future.setattr(files, "FORMAT_VERSION", 99)
        write_archive(path, "pool", "abc", {})
    refused("format 99.*Upgrade")


def test_a_failed_write_keeps_the_old_file_and_leaves_no_other(tmp_path, monkeypatch):
    pools, path = load_pools(STORED / "pool-1.npz"), tmp_path / "pool.npz"
    save_pools(path, pools, "old")
    before = path.read_bytes()

    def full_disk(file, *arguments, **options):
        file.write(b"part")
        raise OSError("No space left on device")

    monkeypatch.setattr(np.lib.format, "write_array", full_disk)
    with pytest.raises(OSError, match="No space"):
        save_pools(path, pools, "new")
    assert list(tmp_path.iterdir()) == [path]
    assert path.read_bytes() == before
