"""What makes jobs quick must change no number."""

import ast
import subprocess
import sys
from pathlib import Path

import naive
import numpy as np
import pytest
from scipy import stats
from statsmodels.stats.multitest import multipletests

import boostprune
from boostprune.core.pool import Pool, save_pools
from boostprune.ensemble.voting import tally
from boostprune.pruning import registry
from boostprune.study.engine.job import Job
from boostprune.study.engine.messages import statements
from boostprune.study.stages.scores import _percent_wrong
from boostprune.study.stages.selections import make_selections, select_from
from boostprune.study.stages.stored import read_selections
from boostprune.study.statistics.comparisons import holm, wilcoxon_p


def pool_of(seed):
    codes, y = naive.random_pool(seed, n_rows=200, n_classes=2 + seed % 3)
    weights = np.random.default_rng(seed).integers(1, 4, len(codes)) / 10  # with many near ties
    return Pool(codes, codes[:, :0], codes, y, y[:0], y, weights)


@pytest.mark.parametrize(
    ("module", "unwanted"),
    [
        ("stages.generated", {"pandas", "numba"}),
        ("stages.data", {"requests", "numba"}),
        ("stages.scores", {"numba", "scipy", "matplotlib"}),
        ("thesis.variants", {"numba", "scipy", "matplotlib.figure"}),
        ("thesis.timing", {"numba"}),
        ("report", {"numba", "scipy.stats", "matplotlib.figure"}),
    ],
)
def test_a_job_imports_no_large_library_that_it_does_not_use(module, unwanted):
    script = f"import sys, boostprune.study.{module}; print(*sys.modules)"
    assert not unwanted & set(
        subprocess.check_output([sys.executable, "-c", script], text=True).split()
    )


def test_a_tally_adds_in_the_order_of_the_members_across_blocks():
    rng = np.random.default_rng(0)
    codes, weights = rng.integers(200, size=(90, 2000), dtype=np.uint8), rng.random(90)
    expected = np.zeros((2000, 200))
    for answers, weight in zip(codes, weights, strict=True):
        expected[np.arange(2000), answers] += weight
    np.testing.assert_array_equal(tally(codes, 200, weights), expected)


@pytest.mark.parametrize("seed", range(9))
def test_counting_only_the_doubtful_rows_gives_the_error_of_all(seed):
    pool = pool_of(seed)
    for k in (1, 2, 4, 7, 12):
        votes = {"majority": None, "weighted": pool.member_weights[:k]}
        expected = {
            name: 100 * np.mean(tally(pool.test[:k], 4, weights).argmax(axis=1) != pool.y_test)
            for name, weights in votes.items()
        }
        assert _percent_wrong(pool, "test", np.arange(k), votes) == expected


def test_parts_select_together_as_they_do_alone(tmp_path, monkeypatch):
    def vandal(problem, k, rng):
        problem.cost[:] = 0
        return np.arange(k)

    monkeypatch.setitem(registry._PRUNERS, "vandal", registry.Pruner(vandal))
    pools = {0: pool_of(1), 1: pool_of(2)}
    save_pools(tmp_path / "pools.npz", pools, "key")
    common = {"pools": [tmp_path / "pools.npz"], "pool_keys": ["key"], "select_on": "training"}
    common |= {"dataset": "d", "seed": 0, "options": {}, "ks": [3, 5], "weighted": False}
    parts = {
        f"{method} {size} {rule}": common | {"method": method, "size": size, "common_errors": rule}
        for method in ("vandal", "greedy")
        for size in (9, 12)
        for rule in ("any", "same_class")
    }
    path = tmp_path / "selections.npz"
    make_selections(Job({"plugins": [], "parts": parts}, "key", {}, {"selections": path}))
    for name, part in parts.items():
        stored, firsts = (
            read_selections(path, "key")[name],
            [p.first(part["size"]) for p in pools.values()],
        )
        alone = [s.objective for n, pool in enumerate(firsts) for s in select_from(pool, n, part)]
        assert stored["objective"].tolist() == alone
        costs = [
            naive.error_matrix(p.train, p.y_train, common_errors=part["common_errors"])
            for p in firsts
        ]
        np.testing.assert_allclose(stored["full_objective"], np.sum(costs, axis=(1, 2)).repeat(2))


@pytest.mark.parametrize("alternative", ["less", "greater", "two-sided"])
def test_enumerated_p_values_are_scipys(alternative):
    rng = np.random.default_rng(0)
    tied = [rng.choice([-3, -1, 1, 2, 3], n) for n in (2, 3, 4, 5, 7)]
    distinct = [rng.choice([-1, 1], n) * np.arange(1, n + 1) for n in (1, 6, 13, 14)]
    for values in (*tied, *distinct, [0, 0, 1, -2, 2, 5]):
        theirs = stats.wilcoxon(values, zero_method="zsplit", alternative=alternative).pvalue
        assert wilcoxon_p(values, alternative) == theirs


def test_holms_correction_is_that_of_statsmodels():
    p = np.random.default_rng(0).choice([0.001, 0.004, 0.02, 0.3, 0.9], 9)
    np.testing.assert_array_equal(holm(p), multipletests(p, method="holm")[1])
    assert not len(holm([]))


def test_the_walk_over_statements_misses_none():
    for path in Path(boostprune.__file__).parent.glob("study/[de]*/*.py"):
        tree = ast.parse(path.read_bytes())
        walks = statements(tree), ast.walk(tree)
        ours, pythons = ([node for node in walk if isinstance(node, ast.stmt)] for walk in walks)
        assert ours == pythons
