import numpy as np
import pandas as pd
import pytest
import yaml

from boostprune.core.seeds import stream
from boostprune.core.splits import hold_out, stratified_folds
from boostprune.study.datasets.dataset import Dataset
from boostprune.study.datasets.generators import ringnorm, twonorm, waveform
from boostprune.study.datasets.sources import (
    bundled_wine,
    check_fingerprint,
    read_mirror,
    to_dataset,
)


def test_every_reference_file_has_its_fingerprint(root, shared):
    sources = yaml.safe_load((root / "config/datasets.yaml").read_text())["sources"]
    hashes = {}
    for name, source in sources.items():
        if "openml" in source:
            table = read_mirror(shared / f"datasets/{name}.arff")
            found = to_dataset(
                table, np.atleast_1d(source["target"]), source.get("drop", [])
            ).fingerprint()
            assert check_fingerprint(name, found, source["fingerprint"]) == ""
            hashes[name] = found["content_sha256"]
    assert len(hashes) == 24
    assert (
        hashes["wine"] == to_dataset(bundled_wine(), ["class"], []).fingerprint()["content_sha256"]
    )


def test_a_wrong_shape_is_an_error_and_a_wrong_sum_a_warning():
    found = to_dataset(bundled_wine(), ["class"], []).fingerprint()
    assert "numeric_sum is 159975.296, expected 5" in check_fingerprint(
        "wine", found, found | {"numeric_sum": 5}
    )
    for wrong in ({"rows": 177}, {"features": 12}, {"class_counts": [70, 60, 48]}):
        with pytest.raises(ValueError, match=f"not the study's wine dataset: {next(iter(wrong))}"):
            check_fingerprint("wine", found, found | wrong)


def test_the_order_of_rows_and_levels_changes_nothing():
    table = pd.DataFrame(
        {"n": [1, np.nan, 1, -0.0], "c": ["b", "a", None, "a"], "y": [1.0, 10, 2, 1]}
    )
    other = table[::-1].assign(n=table["n"] + 0.0, y=table["y"].map("{:.0f}".format))
    other["c"] = pd.Categorical(other["c"], ["unused", "b", "a"])
    first, second = (
        Dataset.from_frame(t[["n", "c"]], t["y"]).fingerprint() for t in (table, other)
    )
    assert first == second


@pytest.mark.parametrize("seed", range(5))
def test_folds_are_balanced_even_with_one_member_classes(seed):
    y = np.repeat(np.arange(6), [57, 22, 9, 2, 1, 1])
    folds = stratified_folds(y, 10, np.random.default_rng(seed))
    counts = pd.crosstab(folds, y)
    assert len(counts) == 10
    assert np.ptp(counts.to_numpy(), axis=0).max() == np.ptp(counts.sum(axis=1)) == 1
    held = hold_out(y, 0.5, np.random.default_rng(seed))
    assert set(y[~held]) == set(y)
    assert held.sum() == pytest.approx(46, abs=2)


def test_generators_have_breimans_moments():
    rng, shift = np.random.default_rng(0), 2 / np.sqrt(20)
    for draw, moments in (
        (twonorm, [(-shift, 1), (shift, 1)]),
        (ringnorm, [(0, 2), (shift / 2, 1)]),
    ):
        X, y = draw(20_000, rng)
        found = [(X[y == code].mean(), X[y == code].std()) for code in (0, 1)]
        np.testing.assert_allclose(found, moments, atol=0.02)
    X, y = waveform(30_000, rng)
    peaks = [X[y == code][:, [6, 10, 14]].mean(axis=0) for code in range(3)]
    np.testing.assert_allclose(peaks, [[1, 4, 4], [4, 4, 1], [3, 2, 3]], atol=0.08)


def test_every_part_of_a_streams_name_counts():
    name = [0, "wine", 0, "select", "sdp", 21]
    others = [1, "sonar", 1, "pool", "genetic", 31]
    draws = {stream(*name[:i], other, *name[i + 1 :]).random() for i, other in enumerate(others)}
    assert len(draws | {stream(*name).random(), stream(*name).random()}) == 7
