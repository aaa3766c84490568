"""Stored files. Those in tests/stored were written by the first release and must always open."""

import pickle
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from boostprune import load_pools
from boostprune.core import files
from boostprune.core.files import StoredFileError, write_archive
from boostprune.core.pool import save_pools

STORED = Path(__file__).with_name("stored")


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


def test_a_model_saved_by_the_first_release_predicts():
    model = pickle.loads((STORED / "boosted-trees-1.pickle").read_bytes())
    rows = pd.DataFrame({"colour": ["red", "green", "blue"], "size": [3.0, 4, 29]})
    assert model.predict(rows).tolist() == ["stop", "go", "go"]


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
